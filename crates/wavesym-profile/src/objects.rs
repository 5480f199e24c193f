//! Where to look for the code objects of a profile or a log. [`wavesym::find`] does the looking.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use wavesym::catalog;
use wavesym::file::Access;
use wavesym::find::Finder;
pub use wavesym::find::{Found, Missing};
use wavesym::source::Remap;

/// Where to look for code objects, besides where a profile says that they are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// Files and folders of any kind that a [`Catalog`](catalog::Catalog) opens.
    pub paths: Vec<PathBuf>,
    /// Rules that rewrite another machine's paths, both of objects and of sources.
    pub remap: Vec<Remap>,
    /// Whether the objects' files are read or mapped.
    pub access: Access,
    /// How much a profile, a log or an object may ask for.
    pub limits: crate::Limits,
    /// How many threads may work at once. One, the default, starts none.
    pub threads: NonZeroUsize,
}

impl Default for Search {
    fn default() -> Self {
        let (paths, remap, access, limits) = Default::default();
        Self { paths, remap, access, limits, threads: NonZeroUsize::MIN }
    }
}

impl Search {
    pub(crate) fn finder(&self) -> Result<Finder, wavesym::Error> {
        let mut options = catalog::Options::default();
        options.access = self.access;
        options.limits = self.limits.files;
        options.threads = self.threads;
        options.pipes = true;
        Finder::new(&self.paths, &self.remap, options)
    }
}
