//! What is left of a recorded image.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::{CopyMode, RecordError};
use crate::cache::{Checksum, ModuleCache};
use crate::{Error, Module};

/// An image that has been seen: its checksum, and the way back to its bytes.
#[derive(Debug)]
pub(super) struct Kept {
    pub(super) checksum: Checksum,
    source: Source,
    opened: OnceLock<Result<Module, Arc<Error>>>,
}

#[derive(Debug)]
pub(super) enum Source {
    /// A copy in memory.
    Copy(Module),
    /// A copy in a recording's folder.
    Saved(PathBuf, Arc<ModuleCache>),
    /// The `file://` URI that it was loaded from.
    Original(Arc<str>, Arc<ModuleCache>),
    /// It was in memory, and was not copied.
    Nowhere,
}

impl Kept {
    pub(super) fn new(checksum: Checksum, source: Source) -> Arc<Self> {
        Arc::new(Self { checksum, source, opened: OnceLock::new() })
    }

    /// Whether this is all that `mode` asks for.
    pub(super) fn suits(&self, mode: CopyMode) -> bool {
        match self.source {
            Source::Copy(_) | Source::Saved(..) => true,
            Source::Original(..) => mode < CopyMode::All,
            Source::Nowhere => mode < CopyMode::Memory,
        }
    }

    /// Like [`open`](Self::open), but only the first call does any work.
    #[inline]
    pub(super) fn module(&self) -> Option<Result<&Module, &Arc<Error>>> {
        let opened = self.opened.get().or_else(|| {
            let module = self.open()?;
            Some(self.opened.get_or_init(|| module.map_err(Arc::new)))
        });
        opened.map(Result::as_ref)
    }

    /// The image, or `None` if there is no way back to it.
    pub(super) fn open(&self) -> Option<Result<Module, Error>> {
        let (opened, name) = match &self.source {
            Source::Nowhere => return None,
            Source::Copy(module) => return Some(Ok(module.clone())),
            Source::Saved(path, modules) => (modules.open(path), path.to_string_lossy()),
            Source::Original(uri, modules) => (modules.open_uri(uri.as_bytes()), (**uri).into()),
        };
        Some(opened.and_then(|(module, checksum)| {
            self.verify(checksum, &name)?;
            Ok(module)
        }))
    }

    /// Refuses other bytes than those that were loaded: they would give wrong answers, not none.
    pub(super) fn verify(&self, checksum: Checksum, name: &str) -> Result<(), RecordError> {
        if checksum == self.checksum { Ok(()) } else { Err(RecordError::Changed(name.into())) }
    }
}
