//! Streams of gzip, zstd and xz, which are known by their first bytes.

use std::cell::Cell;
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::rc::Rc;

use flate2::bufread::MultiGzDecoder;
use lzma_rust2::XzReader;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use twox_hash::XxHash64;

use crate::{Limits, ReadError};

/// The most memory that an xz stream may ask for, in KiB. `xz -9` needs 65 MiB.
const XZ_MEMORY: u32 = 256 << 10;
/// A stream may inflate to this many bytes whatever its size, as a container may.
const FREE_INFLATION: u64 = 1 << 30;

/// The bytes of `source`, inflated if they are compressed.
///
/// A compressed stream that ends early gives its whole blocks, and then fails. Its errors carry a
/// [`ReadError`].
pub(crate) fn decompressed<'a>(
    mut source: impl Read + 'a,
    limits: &Limits,
) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    source.by_ref().take(6).read_to_end(&mut magic)?;
    let source = Cursor::new(magic.clone()).chain(source);
    let taken = Rc::new(Cell::new(0));
    let counted = |source| BufReader::new(Counted { source, taken: taken.clone() });
    let (format, decoder): (_, Box<dyn Read>) = match magic[..] {
        [0x1f, 0x8b, ..] => ("gzip", Box::new(MultiGzDecoder::new(counted(source)))),
        // pzstd starts its files with a frame that is to be skipped.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            ("zstd", Box::new(Zstd::new(counted(source))))
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0] => {
            ("xz", Box::new(XzReader::new_mem_limit(counted(source), true, XZ_MEMORY)))
        }
        _ => return Ok(Box::new(source)),
    };
    Ok(Box::new(Inflating {
        format,
        decoder,
        taken,
        given: 0,
        ratio: limits.files.inflation_ratio,
    }))
}

/// Counts the compressed bytes, since a pipe has no size to ask for.
struct Counted<R> {
    source: R,
    taken: Rc<Cell<u64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.source.read(buffer) {
                // Not every decoder can go on after an error.
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => return read.inspect(|&length| self.taken.update(|n| n + length as u64)),
            }
        }
    }
}

/// Holds a decoder to the limit, and explains its errors.
struct Inflating<'a> {
    format: &'static str,
    decoder: Box<dyn Read + 'a>,
    taken: Rc<Cell<u64>>,
    given: u64,
    ratio: u64,
}

impl Read for Inflating<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(buffer).map_err(|cause| match cause.kind() {
            ErrorKind::UnexpectedEof => io::Error::other(ReadError::CutOff),
            _ if cause.raw_os_error().is_some() => cause,
            _ => io::Error::other(ReadError::Compressed { format: self.format, cause }),
        })?;
        self.given += length as u64;
        if self.given > self.taken.get().saturating_mul(self.ratio).max(FREE_INFLATION) {
            let limit = self.ratio as usize;
            return Err(io::Error::other(ReadError::Limit { name: "inflation_ratio", limit }));
        }
        Ok(length)
    }
}

/// A file's frames in a row. ruzstd's own reader stops after one, and does not compare its checksum.
struct Zstd<R> {
    source: R,
    frame: FrameDecoder,
    checksum: XxHash64,
    is_cut_off: bool,
}

impl<R: BufRead> Zstd<R> {
    fn new(source: R) -> Self {
        Self {
            source,
            frame: FrameDecoder::new(),
            checksum: XxHash64::default(),
            is_cut_off: false,
        }
    }

    fn next_block(&mut self) -> io::Result<()> {
        /// An empty last block and a checksum (RFC 8878, 3.1.1.2).
        const END: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];
        let one = || BlockDecodingStrategy::UptoBlocks(1);
        if let Err(error) = self.frame.decode_blocks(&mut self.source, one()) {
            if !self.source.fill_buf()?.is_empty() {
                return Err(io::Error::other(error));
            }
            // The decoder holds back megabytes of text until its frame ends.
            self.is_cut_off = true;
            self.frame.decode_blocks(&END[..], one()).map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// Checks the frame that has ended, and starts the next if there is one.
    fn next_frame(&mut self) -> io::Result<bool> {
        if self.is_cut_off {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        if self
            .frame
            .get_checksum_from_data()
            .is_some_and(|sum| sum != self.checksum.finish() as u32)
        {
            return Err(io::Error::other("its checksum does not match"));
        }
        while !self.source.fill_buf()?.is_empty() {
            match self.frame.reset(&mut self.source) {
                Ok(()) => {
                    self.checksum = XxHash64::default();
                    return Ok(true);
                }
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => _ = io::copy(&mut (&mut self.source).take(length.into()), &mut io::sink())?,
                Err(_) if self.source.fill_buf()?.is_empty() => {
                    return Err(ErrorKind::UnexpectedEof.into());
                }
                Err(error) => return Err(io::Error::other(error)),
            }
        }
        Ok(false)
    }
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                self.next_block()?;
            } else if !self.next_frame()? {
                return Ok(0);
            }
        }
        let length = self.frame.read(buffer)?;
        self.checksum.write(&buffer[..length]);
        Ok(length)
    }
}
