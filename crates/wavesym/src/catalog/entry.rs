//! One piece of GPU code in a catalog.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::label::Label;
use super::store::{ByteRange, Store};
use super::{CatalogError, CodeKind};
use crate::file::Bytes;
use crate::{CodeObject, Error, FileUri, Module, Target, UriPath};

/// A code object, or GPU code in another form, and where it is.
#[derive(Clone)]
pub struct Entry {
    pub(super) index: usize,
    pub(super) kind: CodeKind,
    pub(super) target: Option<Target>,
    pub(super) label: Label,
    pub(super) path_in_folder: Option<Arc<Path>>,
    pub(super) place: ByteRange,
    pub(super) summary: Option<Summary>,
    pub(super) store: Arc<Store>,
}

/// What a listing says about a code object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// How many kernels it has.
    pub kernels: usize,
    /// Whether it has source lines.
    pub debug_info: bool,
    /// Its code object version, which only ROCm's objects have.
    pub version: Option<u32>,
}

impl Summary {
    pub(super) fn of(object: &CodeObject<'_>) -> Self {
        Self {
            kernels: object.kernel_count(),
            debug_info: object.has_debug_info(),
            version: object.version(),
        }
    }
}

impl Entry {
    /// Its place among the catalog's entries, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The form that the code is in. Only a [`CodeKind::Object`] can be [opened](Self::open).
    pub fn kind(&self) -> CodeKind {
        self.kind
    }

    /// What it was built for: as a code object's header says, and otherwise as its container does.
    pub fn target(&self) -> Option<Target> {
        self.target
    }

    /// The target as text. For a processor that has no name here, that is the container's.
    pub fn target_name(&self) -> Option<String> {
        let label = self.label.target.as_deref().filter(|label| !label.is_empty());
        match (self.target, label) {
            (Some(target), Some(label)) if target.processor.name().is_none() => Some(label.into()),
            (Some(target), _) => Some(target.to_string()),
            (None, label) => label.map(Into::into),
        }
    }

    /// Its size in bytes, inflated.
    pub fn size(&self) -> u64 {
        self.place.size()
    }

    /// The file that holds it, as the input spelled it.
    pub fn file(&self) -> &Path {
        &self.label.file
    }

    /// If the input is a folder, the path from there to the file that it was found through.
    pub fn path_in_folder(&self) -> Option<&Path> {
        self.path_in_folder.as_deref()
    }

    /// Its names in the archives inside that file, outermost first.
    pub fn members(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.label.members.iter().map(|member| &**member)
    }

    /// The file and the members, as `file(member)`.
    pub fn source(&self) -> impl fmt::Display {
        &self.label
    }

    /// A `file://` URI for it, with an absolute path. Inside compression there is none.
    pub fn uri(&self) -> Option<String> {
        let (path, offset) = self.place.in_file()?;
        let path = UriPath::new(path.as_os_str().as_encoded_bytes());
        Some(FileUri { path, offset, size: Some(self.size()) }.to_string())
    }

    /// Its bytes. Inside a compressed bundle, they keep the whole of it in memory.
    pub fn bytes(&self) -> Result<Bytes, Error> {
        self.store.bytes(self.store.access, &self.place, self)
    }

    /// The code object, which does not depend on the catalog.
    pub fn open(&self) -> Result<Module, Error> {
        let bytes = self.object_bytes()?;
        let is_part_of_stream = self.place.depth() > 0 && !self.place.is_whole();
        self.parse(if is_part_of_stream { Bytes::copy_from_slice(&bytes) } else { bytes })
    }

    /// What a listing says about it, if it is a code object.
    pub fn summary(&self) -> Result<Option<Summary>, Error> {
        if self.summary.is_some() || self.kind != CodeKind::Object {
            return Ok(self.summary);
        }
        Ok(Some(Summary::of(self.open_in_place()?.object())))
    }

    /// The code object for a short use: it is not copied, and keeps its whole stream in memory.
    pub(crate) fn open_in_place(&self) -> Result<Module, Error> {
        self.parse(self.object_bytes()?)
    }

    /// A line for a list of choices.
    pub(super) fn as_choice(&self) -> String {
        let target = self.target_name().unwrap_or_else(|| "unknown".into());
        format!("{:>3}  {target}  {} bytes  {}", self.index, self.size(), self.label)
    }

    fn object_bytes(&self) -> Result<Bytes, Error> {
        match self.kind {
            CodeKind::Object => self.bytes(),
            kind => Err(CatalogError::NotMachineCode(kind).at(self)),
        }
    }

    fn parse(&self, bytes: Bytes) -> Result<Module, Error> {
        let file = self.place.in_file().filter(|_| self.place.is_whole()).map(|(path, _)| path);
        Module::from_file_bytes(bytes, file, self.store.access, &self.store.limits)
            .map_err(|cause| Error::Object { origin: Some(self.to_string()), cause })
    }
}

/// Names it for a person: its source and, unless it is all of that file, its index.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.place.depth() == 0 && self.place.is_whole() {
            self.label.fmt(f)
        } else {
            write!(f, "{}, object {}", self.label, self.index)
        }
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entry({})", self.as_choice().trim_start())
    }
}
