//! A recorded image, and where its bytes can be found again.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::{CopyMode, RecordError};
use crate::cache::{Checksum, ModuleCache};
use crate::file::path_of;
use crate::{Error, Module, Uri};

/// An image that has been seen: its checksum, and the source of its bytes.
#[derive(Debug)]
pub(super) struct RecordedImage {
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
    /// The file that it was loaded from.
    Original(Arc<Original>),
    /// It was in memory, and was not copied.
    Nowhere,
}

/// Part of a file, which is read once however many images are said to have been there.
#[derive(Debug)]
pub(super) struct Original {
    uri: Arc<str>,
    modules: Arc<ModuleCache>,
    opened: OnceLock<(Module, Checksum)>,
}

impl Original {
    pub(super) fn new(uri: Arc<str>, modules: &Arc<ModuleCache>) -> Arc<Self> {
        Arc::new(Self { uri, modules: modules.clone(), opened: OnceLock::new() })
    }

    fn open(&self) -> Result<(Module, Checksum), Error> {
        let known = self.opened.get().cloned();
        let opened = known.map_or_else(|| self.modules.open_uri(self.uri.as_bytes()), Ok)?;
        Ok(self.opened.get_or_init(|| opened).clone())
    }
}

impl RecordedImage {
    pub(super) fn new(checksum: Checksum, source: Source) -> Arc<Self> {
        Arc::new(Self { checksum, source, opened: OnceLock::new() })
    }

    /// Whether this is all that `mode` asks for.
    pub(super) fn satisfies(&self, mode: CopyMode) -> bool {
        match self.source {
            Source::Copy(_) | Source::Saved(..) => true,
            Source::Original(..) => mode < CopyMode::All,
            Source::Nowhere => mode < CopyMode::Memory,
        }
    }

    pub(super) fn file(&self) -> Option<PathBuf> {
        match &self.source {
            Source::Saved(path, _) => Some(path.clone()),
            Source::Original(original) => match Uri::parse(original.uri.as_bytes()) {
                Ok(Uri::File(file)) => Some(path_of(file.path)),
                _ => None,
            },
            Source::Copy(_) | Source::Nowhere => None,
        }
    }

    /// Like [`open`](Self::open), but the first call's outcome is kept.
    #[inline]
    pub(super) fn module(&self) -> Option<Result<&Module, &Arc<Error>>> {
        let opened = self.opened.get().or_else(|| {
            let module = self.open()?;
            Some(self.opened.get_or_init(|| module.map_err(Arc::new)))
        });
        opened.map(Result::as_ref)
    }

    /// The image, or `None` if it was in memory and was not copied.
    pub(super) fn open(&self) -> Option<Result<Module, Error>> {
        let (opened, name) = match &self.source {
            Source::Nowhere => return None,
            Source::Copy(module) => return Some(Ok(module.clone())),
            Source::Saved(path, modules) => (modules.open(path), path.to_string_lossy()),
            Source::Original(original) => (original.open(), (*original.uri).into()),
        };
        Some(opened.and_then(|(module, checksum)| {
            self.verify(checksum, &name)?;
            Ok(module)
        }))
    }

    /// Refuses bytes other than those that were loaded, since they would give wrong answers.
    pub(super) fn verify(&self, checksum: Checksum, name: &str) -> Result<(), RecordError> {
        if checksum == self.checksum { Ok(()) } else { Err(RecordError::Changed(name.into())) }
    }
}
