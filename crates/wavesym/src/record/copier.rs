//! Reads a loaded image, from a file or in memory.

use std::borrow::Cow;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

use super::image::{Original, RecordedImage, Source};
use super::{Record, RecordError};
use crate::cache::{Checksum, ModuleCache};
use crate::file::InputFile;
use crate::{Error, Limits, MemoryUri, Module, Uri};

/// Which images a [`Recorder`](crate::Recorder) keeps a copy of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum CopyMode {
    /// Copy no image. Files are read again when they are needed, and objects in memory are lost.
    RecordOnly,
    /// Copy the images that no file holds, such as `memory://` objects. Nothing is lost while the
    /// files stay.
    Memory,
    /// Copy every image, so that a saved recording stands alone.
    #[default]
    All,
}

#[derive(Default)]
pub(super) struct Copier {
    pub(super) modules: Arc<ModuleCache>,
    pub(super) reads_memory: bool,
}

impl Copier {
    /// Reads a record's image, and keeps as much of it as `mode` asks for.
    pub(super) fn keep(
        &self,
        record: &mut Record,
        bytes: Option<&[u8]>,
        mode: CopyMode,
    ) -> Result<(), Error> {
        let uri = Uri::parse(record.uri.as_bytes());
        let open = || self.modules.open_uri(record.uri.as_bytes());
        let is_file = matches!(uri, Ok(Uri::File(_)));
        let is_out_of_reach =
            matches!(uri, Ok(Uri::Memory(_))) && bytes.is_none() && !self.reads_memory;
        if is_out_of_reach && mode == CopyMode::RecordOnly {
            return Ok(());
        }
        if bytes.is_none() && record.unloaded_at.is_some() && !(is_file && record.kept.is_some()) {
            return Err(RecordError::Gone(record.uri.to_string()).into());
        }

        let ((module, checksum), in_file) = match (uri, bytes) {
            (Ok(Uri::Memory(uri)), bytes) => (self.copy_memory(uri, bytes)?, false),
            (_, None) => (open()?, true),
            (_, Some(bytes)) => {
                // A URI may name a file that has been deleted or replaced already.
                let holds = |(file, _): (Module, _)| file.bytes() == bytes;
                let in_file = is_file && mode < CopyMode::All && open().is_ok_and(holds);
                (self.modules.copy(bytes)?, in_file)
            }
        };
        if let Some(earlier) = &record.kept {
            earlier.verify(checksum, &record.uri)?;
        }
        let source = match (mode, in_file) {
            (CopyMode::All, _) | (CopyMode::Memory, false) => Source::Copy(module),
            (_, true) => Source::Original(Original::new(record.uri.clone(), &self.modules)),
            (CopyMode::RecordOnly, false) => Source::Nowhere,
        };
        record.kept = Some(RecordedImage::new(checksum, source));
        Ok(())
    }

    fn copy_memory(
        &self,
        uri: MemoryUri,
        bytes: Option<&[u8]>,
    ) -> Result<(Module, Checksum), Error> {
        let bytes = match bytes {
            Some(bytes) => Cow::Borrowed(bytes),
            None if self.reads_memory => Cow::Owned(read_memory(uri, &self.modules.limits)?),
            None => return Err(RecordError::NoBytes(uri).into()),
        };
        match bytes.len() as u64 {
            size if size < uri.size => Err(RecordError::Short { uri, size }.into()),
            _ => self.modules.copy(&bytes),
        }
    }
}

/// The bytes at `uri`, through `/proc/PID/mem`, where a bad address is an error and not a crash.
///
/// There are fewer than `uri.size` if its range runs into unmapped memory.
fn read_memory(uri: MemoryUri, limits: &Limits) -> Result<Vec<u8>, Error> {
    let path = PathBuf::from(format!("/proc/{}/mem", uri.pid));
    if uri.size > limits.read_size {
        return Err(Error::TooLarge { path, size: uri.size, limit: limits.read_size });
    }
    let mut memory = InputFile::open(&path)?.into_file();
    memory.seek(SeekFrom::Start(uri.address)).map_err(Error::reading(&path))?;
    // The buffer grows with what is there, not with what the URI claims.
    let mut bytes = Vec::new();
    match memory.take(uri.size).read_to_end(&mut bytes) {
        Err(cause) if bytes.is_empty() => Err(Error::Read { path, cause }),
        _ => Ok(bytes),
    }
}
