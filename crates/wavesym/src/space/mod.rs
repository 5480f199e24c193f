//! The objects of a whole process, shared between the threads that load and those that resolve.

mod image;
mod process;
mod resolved;
mod view;

use std::fmt;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use arc_swap::ArcSwap;
use wavesym_ranges::Translator;

pub use image::{Image, Symbol};
pub use resolved::{ResolveError, Resolved};
pub use view::View;

use crate::cache::ModuleCache;
use crate::internal::parallel::lock;
use crate::{Error, Limits, Load, ObjectId};

/// The code loaded into a process, on its GPUs and on the host.
///
/// The caller reports loads and unloads, from any thread: nothing here attaches to the GPU runtime. Readers take a
/// [`snapshot`](Self::snapshot), and wait neither for a loader nor for each other.
///
/// ```
/// use wavesym::{AddressSpace, Load, ObjectId, Pc, RuntimeAddress};
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/objects/image-gfx942.co");
/// let space = AddressSpace::new();
/// let id = ObjectId(1);
/// space.load_path(Load::new(id, RuntimeAddress(0x7f00_0000_0000), 0x5000)?, path)?;
///
/// let view = space.snapshot();
/// let site = view.resolve(RuntimeAddress(0x7f00_0000_1b60))?;
/// assert_eq!(site.frames()?.count(), 3);
///
/// // A sample may arrive after its object has gone.
/// space.unload(id);
/// assert!(space.snapshot().resolve(Pc::InObject { id, offset: 0x1b60 }).is_ok());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct AddressSpace {
    current: ArcSwap<Translator<Image>>,
    /// Held while the next state is made from the current one, so that no change is lost.
    changing: Mutex<()>,
    modules: ModuleCache,
    host_loads: AtomicU64,
}

impl AddressSpace {
    /// An address space with nothing loaded.
    pub fn new() -> Self {
        Self::default()
    }

    /// Like [`new`](Self::new), with a choice of limits for the objects that it opens.
    pub fn with_limits(limits: Limits) -> Self {
        Self { modules: ModuleCache::new(limits), ..Self::default() }
    }

    /// Loads an image that is already open, and returns the loads that it displaced.
    ///
    /// The new load always takes over. An object that had its id is forgotten, and comes first; the objects that it
    /// overlaps are unloaded. Clones of an image share its indexes.
    pub fn load(&self, load: Load, image: impl Into<Image>) -> Vec<Load> {
        let image = image.into();
        self.change(|objects| objects.load(load, image))
    }

    /// [Loads](Self::load) a copy of a code object's ELF image.
    ///
    /// This, [`load_path`](Self::load_path) and [`load_uri`](Self::load_uri) read no debug info.
    /// Given an image that one of them has loaded before, such as for another GPU, they share its
    /// bytes and indexes. If they fail, nothing has changed.
    pub fn load_bytes(&self, load: Load, bytes: &[u8]) -> Result<Vec<Load>, Error> {
        Ok(self.load(load, self.modules.copy(bytes)?.0))
    }

    /// [Loads](Self::load_bytes) the code object in a file.
    pub fn load_path(&self, load: Load, path: impl AsRef<Path>) -> Result<Vec<Load>, Error> {
        Ok(self.load(load, self.modules.open(path.as_ref())?.0))
    }

    /// [Loads](Self::load_bytes) the code object at a `file://` URI. For a `memory://` URI, pass the runtime's bytes to
    /// [`load_bytes`](Self::load_bytes).
    pub fn load_uri(&self, load: Load, uri: impl AsRef<[u8]>) -> Result<Vec<Load>, Error> {
        Ok(self.load(load, self.modules.open_uri(uri.as_ref())?.0))
    }

    /// Frees an object's addresses; its id still resolves. Returns its load, or `None` if it was not loaded.
    pub fn unload(&self, id: ObjectId) -> Option<Load> {
        self.change(|objects| objects.unload(id))
    }

    /// Unloads an object and forgets its id. Its memory is freed with the last view that has it.
    pub fn forget(&self, id: ObjectId) -> Option<Load> {
        self.change(|objects| objects.forget(id))
    }

    /// Forgets every object.
    pub fn clear(&self) {
        self.change(|objects| *objects = Translator::new());
    }

    /// The objects as they are now. It takes nanoseconds; one for each batch of samples is usual.
    #[inline]
    pub fn snapshot(&self) -> View {
        View(self.current.load())
    }

    fn change<R>(&self, change: impl FnOnce(&mut Translator<Image>) -> R) -> R {
        let _changing = lock(&self.changing);
        let mut next = Translator::clone(&self.current.load());
        let result = change(&mut next);
        self.current.store(Arc::new(next));
        result
    }
}

impl fmt::Debug for AddressSpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AddressSpace").field(&self.current.load()).finish()
    }
}
