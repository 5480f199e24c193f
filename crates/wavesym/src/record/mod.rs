//! Remembering loads, so that PCs can be resolved after their objects, or their process, have gone.

mod copier;
mod error;
mod folder;
mod image;
mod recorder;
mod recording;
mod sample;
mod timeline;

use std::path::PathBuf;
use std::sync::Arc;

pub use copier::CopyMode;
pub use error::RecordError;
use image::RecordedImage;
pub use recorder::{Capture, Recorder};
pub use recording::Recording;
pub use sample::{ParseSampleError, Sample};

use crate::{Load, Module, ResolveError};

/// One load of a code object: where it was, when, and what was kept of it.
#[derive(Clone, Debug)]
pub struct Record {
    load: Load,
    uri: Arc<str>,
    loaded_at: u64,
    unloaded_at: Option<u64>,
    /// `None` if the image has never been seen.
    kept: Option<Arc<RecordedImage>>,
}

impl Record {
    /// Its id and addresses.
    pub fn load(&self) -> &Load {
        &self.load
    }

    /// The URI that the runtime gave it.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// When it was loaded, by the caller's clock.
    pub fn loaded_at(&self) -> u64 {
        self.loaded_at
    }

    /// When it was unloaded or displaced, if it was.
    pub fn unloaded_at(&self) -> Option<u64> {
        self.unloaded_at
    }

    /// Whether the recording has a copy of its image, and so needs no other file.
    pub fn is_copied(&self) -> bool {
        self.kept.as_ref().is_some_and(|kept| kept.satisfies(CopyMode::All))
    }

    /// The file that its code object is read from, if it is in one.
    pub fn file(&self) -> Option<PathBuf> {
        self.kept.as_ref()?.file()
    }

    /// Its code object: the copy, or else the file that its URI names, if that is unchanged. A file is read once.
    #[inline]
    pub fn module(&self) -> Result<&Module, ResolveError> {
        let id = self.load.id();
        let opened = self.kept.as_ref().and_then(|kept| kept.module());
        let opened = opened.ok_or_else(|| ResolveError::NotCopied { id, uri: self.uri.clone() })?;
        opened.map_err(|cause| ResolveError::Unreadable { id, cause: Arc::clone(cause) })
    }

    fn is_live_at(&self, time: u64) -> bool {
        self.loaded_at <= time && self.unloaded_at.is_none_or(|end| time < end)
    }
}
