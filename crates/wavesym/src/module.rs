//! A code object that owns its bytes.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use wavesym_dwarf::Dwarf;
use wavesym_elf::{Elf, Header};

use crate::file::{Access, Bytes, DebugSearch, InputFile, SYSTEM_DEBUG_FOLDER};
use crate::{CodeObject, ElfAddress, Error, Limits, LookupError, ObjectError, Site, WaveSize};

const HEADER_SIZE: u64 = size_of::<Header>() as u64;

self_cell::self_cell! {
    struct Parsed {
        owner: Source,
        #[covariant]
        dependent: CodeObject,
    }
}

#[derive(Clone)]
struct Source {
    bytes: Bytes,
    /// The file that has these bytes and no others, as it was named and as it really is.
    paths: Vec<PathBuf>,
    search: DebugSearch,
    debug_file: Option<Bytes>,
}

impl Source {
    /// `file` is the one that has these bytes and no others, which its debug files may lie beside.
    fn new(bytes: Bytes, file: Option<&Path>, access: Access, limits: &Limits) -> Self {
        let beside = Vec::from_iter(file.and_then(|file| file.canonicalize().ok()));
        let paths = Vec::from_iter(file.map(Into::into).into_iter().chain(beside.clone()));
        let roots = Vec::from_iter(file.map(|_| SYSTEM_DEBUG_FOLDER.into()));
        let mut search = DebugSearch { beside, roots, access, limits: *limits };
        let lacks_lines = |elf: &Elf| !Dwarf::new(*elf, limits.debug_info).is_present();
        let stripped = file.and_then(|_| Elf::parse(&bytes).ok()).filter(lacks_lines);
        let (path, debug_file) = stripped.and_then(|elf| search.debug_files(elf).next()).unzip();
        search.beside.splice(..0, path);
        Self { bytes, paths, search, debug_file }
    }
}

/// How much debug info a module can reach outside its own bytes, from the least.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DebugReach {
    /// Only files that its debug info names in full.
    #[default]
    Named,
    /// Those beside its own file too.
    Beside,
    /// A separate debug file has been found.
    Separate,
}

/// A code object that owns its bytes. Clones share them and every index, between threads too.
#[derive(Clone)]
pub struct Module(Arc<Parsed>);

impl Module {
    /// Reads the code object at `path` into memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, Access::Read, &Limits::default())
    }

    /// Like [`open`](Self::open), with a choice of access and limits.
    pub fn open_with(
        path: impl AsRef<Path>,
        access: Access,
        limits: &Limits,
    ) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = InputFile::open(path)?;
        Self::from_file(0..file.size(), file, &path.display(), access, limits)
    }

    /// Reads the range that a `file://` URI names into memory. A `memory://` URI is refused.
    pub fn from_uri(uri: impl AsRef<[u8]>) -> Result<Self, Error> {
        Self::from_uri_with(uri, Access::Read, &Limits::default())
    }

    /// Like [`from_uri`](Self::from_uri), with a choice of access and limits.
    pub fn from_uri_with(
        uri: impl AsRef<[u8]>,
        access: Access,
        limits: &Limits,
    ) -> Result<Self, Error> {
        let (file, range) = InputFile::open_uri(uri.as_ref())?;
        Self::from_file(range, file, &String::from_utf8_lossy(uri.as_ref()), access, limits)
    }

    /// Keeps `owner`, such as a `Vec<u8>` or a `&'static [u8]`, without copying its bytes.
    pub fn from_bytes(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self, Error> {
        Self::from_bytes_with(Bytes::from_owner(owner), &Limits::default())
    }

    /// Like [`from_bytes`](Self::from_bytes), with a choice of limits.
    pub fn from_bytes_with(bytes: Bytes, limits: &Limits) -> Result<Self, Error> {
        Self::from_file_bytes(bytes, None, Access::Read, limits)
            .map_err(|cause| Error::Object { origin: None, cause })
    }

    /// A module over `bytes`, which are all of `file` if one is given.
    pub(crate) fn from_file_bytes(
        bytes: Bytes,
        file: Option<&Path>,
        access: Access,
        limits: &Limits,
    ) -> Result<Self, ObjectError> {
        Self::parse(Source::new(bytes, file, access, limits), None)
    }

    /// A module over the same bytes that decodes all code with this wave size.
    pub fn with_wave_size(&self, wave_size: WaveSize) -> Result<Self, Error> {
        Self::parse(self.0.borrow_owner().clone(), Some(wave_size))
            .map_err(|cause| Error::Object { origin: None, cause })
    }

    /// The code object: its target, functions, kernels and code.
    #[inline]
    pub fn object(&self) -> &CodeObject<'_> {
        self.0.borrow_dependent()
    }

    /// The ELF image.
    pub fn bytes(&self) -> &[u8] {
        self.object().elf().bytes()
    }

    /// What lies at `address`; see [`CodeObject::lookup`].
    #[inline]
    pub fn lookup(&self, address: ElfAddress) -> Result<Site<'_>, LookupError> {
        self.object().lookup(address)
    }

    pub(crate) fn downgrade(&self) -> WeakModule {
        WeakModule(Arc::downgrade(&self.0))
    }

    pub(crate) fn debug_reach(&self) -> DebugReach {
        match self.0.borrow_owner() {
            Source { debug_file: Some(_), .. } => DebugReach::Separate,
            Source { search, .. } if !search.beside.is_empty() => DebugReach::Beside,
            _ => DebugReach::Named,
        }
    }

    /// The paths of the file that has this object and nothing else, if there is one.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.borrow_owner().paths.iter().map(PathBuf::as_path)
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.0.borrow_owner().search.limits
    }

    fn from_file(
        range: Range<u64>,
        mut file: InputFile,
        origin: &dyn fmt::Display,
        access: Access,
        limits: &Limits,
    ) -> Result<Self, Error> {
        let invalid = |cause| Error::Object { origin: Some(origin.to_string()), cause };
        // A library given by mistake can have gigabytes.
        let header = range.start..range.end.min(range.start.saturating_add(HEADER_SIZE));
        CodeObject::check_header(&file.range(header, Access::Read, limits)?).map_err(invalid)?;
        let bytes = file.range(range.clone(), access, limits)?;
        let whole = (range == (0..file.size())).then_some(file.path());
        Self::from_file_bytes(bytes, whole, access, limits).map_err(invalid)
    }

    fn parse(source: Source, wave_size: Option<WaveSize>) -> Result<Self, ObjectError> {
        let parsed = Parsed::try_new(source, |Source { bytes, search, debug_file, .. }| {
            let mut object = CodeObject::parse_with(bytes, &search.limits.debug_info)?;
            if let Some(debug_file) = debug_file {
                object = object.with_debug_file(Elf::parse(debug_file)?);
            }
            let object = object.with_companions(search.clone().into_finder());
            Ok::<_, ObjectError>(match wave_size {
                Some(wave_size) => object.with_wave_size(wave_size),
                None => object,
            })
        })?;
        Ok(Self(Arc::new(parsed)))
    }
}

/// A handle that does not keep its module alive.
#[derive(Debug)]
pub(crate) struct WeakModule(Weak<Parsed>);

impl WeakModule {
    pub(crate) fn upgrade(&self) -> Option<Module> {
        self.0.upgrade().map(Module)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Module").field(self.object()).finish()
    }
}
