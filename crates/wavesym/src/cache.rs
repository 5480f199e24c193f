//! One module for each distinct image, however often it is loaded.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::Mutex;

use crate::file::{Access, Bytes, Reads};
use crate::internal::parallel::lock;
use crate::module::{DebugReach, WeakModule};
use crate::{Error, FileUri, Limits, Module, Uri, UriPath};

/// The hash of a code object's bytes, which tells objects apart in any process. It guards against
/// accidents, not forgery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Checksum(pub(crate) u128);

impl Checksum {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(twox_hash::XxHash3_128::oneshot(bytes))
    }

    /// Its 128 bits.
    pub fn to_bytes(self) -> [u8; 16] {
        self.0.to_be_bytes()
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// Opens modules, and reuses one for the same bytes unless the new one can reach more debug files.
/// It holds only weak references.
#[derive(Debug, Default)]
pub(crate) struct ModuleCache {
    modules: Mutex<HashMap<Checksum, WeakModule>>,
    pub(crate) limits: Limits,
    pub(crate) access: Access,
    /// This limits the files that an input names. What a live process loads is not limited.
    reads: Option<Reads>,
}

impl ModuleCache {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    /// A cache for the files that a saved recording, a profile or a log names.
    pub(crate) fn for_manifest(limits: Limits) -> Self {
        Self { reads: Some(Reads::default()), ..Self::new(limits) }
    }

    /// The bytes are copied only if they are new.
    pub(crate) fn copy(&self, bytes: &[u8]) -> Result<(Module, Checksum), Error> {
        let make = || Module::from_bytes_with(Bytes::copy_from_slice(bytes), &self.limits);
        self.find_or(bytes, DebugReach::default(), make)
    }

    pub(crate) fn open(&self, path: &Path) -> Result<(Module, Checksum), Error> {
        let whole = UriPath::new(path.as_os_str().as_encoded_bytes());
        self.claim(FileUri { path: whole, offset: 0, size: None })?;
        self.share(&Module::open_with(path, self.access, &self.limits)?)
    }

    pub(crate) fn open_uri(&self, uri: &[u8]) -> Result<(Module, Checksum), Error> {
        if let Ok(Uri::File(file)) = Uri::parse(uri) {
            self.claim(file)?;
        }
        self.share(&Module::from_uri_with(uri, self.access, &self.limits)?)
    }

    fn claim(&self, uri: FileUri<'_>) -> Result<(), Error> {
        self.reads.iter().try_for_each(|reads| reads.claim(uri, &self.limits))
    }

    pub(crate) fn share(&self, module: &Module) -> Result<(Module, Checksum), Error> {
        self.find_or(module.bytes(), module.debug_reach(), || Ok(module.clone()))
    }

    fn find_or(
        &self,
        bytes: &[u8],
        reach: DebugReach,
        make: impl FnOnce() -> Result<Module, Error>,
    ) -> Result<(Module, Checksum), Error> {
        let checksum = Checksum::of(bytes);
        let mut modules = lock(&self.modules);
        let known = modules.get(&checksum).and_then(WeakModule::upgrade);
        let serves = |known: &Module| known.debug_reach() >= reach && known.bytes() == bytes;
        if let Some(module) = known.filter(serves) {
            return Ok((module, checksum));
        }
        let module = make()?;
        if modules.len() == modules.capacity() {
            // Doubling the room keeps the amortised cost of removing dead entries constant.
            modules.retain(|_, module| module.upgrade().is_some());
            let alive = modules.len();
            modules.reserve(alive);
        }
        modules.insert(checksum, module.downgrade());
        Ok((module, checksum))
    }
}
