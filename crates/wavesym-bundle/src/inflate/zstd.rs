//! Zstandard, by the C library or in Rust.

use alloc::vec::Vec;

use scroll::{LE, Pread};

use super::{InflateError, reserve};

const MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
const MAX_BLOCK: u64 = 128 << 10;

/// What the block headers of one frame prove about it, without decoding any (RFC 8878, 3.1.1).
pub(super) struct Frame {
    /// The compressed length.
    pub(super) length: usize,
    /// The most that the blocks can inflate to.
    capacity: u64,
}

impl Frame {
    pub(super) fn measure(input: &[u8]) -> Result<Self, InflateError> {
        let cut_off = |_| InflateError::Truncated;
        let descriptor: u8 = input.pread(MAGIC.len()).map_err(cut_off)?;
        if !input.starts_with(&MAGIC) {
            return Err(InflateError::Corrupt);
        }
        let single_segment = usize::from(descriptor >> 5 & 1);
        let size_field = match descriptor >> 6 {
            0 => single_segment,
            flag => 1 << flag,
        };
        let dictionary_field = (1 << (descriptor & 3)) >> 1;
        let mut at = MAGIC.len() + 1 + (1 - single_segment) + dictionary_field + size_field;
        let stated = (size_field > 0).then(|| {
            let field = input.get(at - size_field..at).unwrap_or_default();
            let value = field.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
            if size_field == 2 { value + 256 } else { value }
        });

        let mut capacity = 0;
        loop {
            let low: u16 = input.gread_with(&mut at, LE).map_err(cut_off)?;
            let high: u8 = input.gread(&mut at).map_err(cut_off)?;
            let size = usize::from(high) << 13 | usize::from(low >> 3);
            let (stored, inflated) = match low >> 1 & 3 {
                0 => (size, size as u64),
                1 => (1, size as u64),
                2 => (size, MAX_BLOCK),
                _ => return Err(InflateError::Corrupt),
            };
            at += stored;
            capacity += inflated.min(MAX_BLOCK);
            if low & 1 == 1 {
                break;
            }
        }
        let length = at + usize::from(descriptor & 4);
        if length > input.len() {
            return Err(InflateError::Truncated);
        }
        Ok(Self { length, capacity: capacity.min(stated.unwrap_or(u64::MAX)) })
    }
}

pub(super) fn inflate(input: &[u8], size: u64) -> Result<Vec<u8>, InflateError> {
    // Linkers compress a large section in parallel, as one frame a thread.
    let mut rest = input;
    let mut capacity = 0;
    loop {
        let frame = Frame::measure(rest)?;
        rest = rest.get(frame.length..).unwrap_or_default();
        capacity += frame.capacity;
        if !rest.starts_with(&MAGIC) {
            break;
        }
    }
    if size > capacity {
        return Err(InflateError::WrongSize(size));
    }
    let mut output = reserve(size)?;
    decode(input.get(..input.len() - rest.len()).unwrap_or_default(), &mut output)?;
    Ok(output)
}

/// Fills the spare capacity of `output`.
#[cfg(feature = "c-zstd")]
fn decode(frames: &[u8], output: &mut Vec<u8>) -> Result<(), InflateError> {
    use zstd_safe::zstd_sys::ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall as TOO_SMALL;

    match zstd_safe::decompress(output, frames) {
        Ok(_) => Ok(()),
        Err(code) if zstd_safe::is_error_kind(code, TOO_SMALL) => {
            Err(InflateError::WrongSize(output.capacity() as u64))
        }
        Err(_) => Err(InflateError::Corrupt),
    }
}

/// Fills the spare capacity of `output`.
#[cfg(not(feature = "c-zstd"))]
fn decode(frames: &[u8], output: &mut Vec<u8>) -> Result<(), InflateError> {
    use ruzstd::decoding::{FrameDecoder, errors::FrameDecoderError};

    let size = output.capacity() as u64;
    let mut decoder = FrameDecoder::new();
    // The window of a compressed bundle is its whole content.
    decoder.set_max_window_size(decoder.max_window_size().max(size.saturating_mul(2)));
    decoder.decode_all_to_vec(frames, output).map_err(|error| match error {
        FrameDecoderError::TargetTooSmall => InflateError::WrongSize(size),
        _ => InflateError::Corrupt,
    })
}
