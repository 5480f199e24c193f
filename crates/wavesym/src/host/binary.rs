//! A program or shared library.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use wavesym_dwarf::Dwarf;
use wavesym_elf::{Elf, FileKind, Machine};

use super::Filters;
use super::image::Image;
use super::section::Sections;
use super::symbol_index::SymbolIndex;
use crate::file::{
    Access, DebugSearch, SYSTEM_DEBUG_FOLDER, Stamp, is_pipe, read_pipe, read_tables,
};
use crate::{DwarfError, ElfAddress, Error, Limits};

/// How binaries are opened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Whether to read DWARF, and look for separate debug files. Without it there are only symbols.
    pub debug_info: bool,
    /// Where separate debug files are installed. By default, `/usr/lib/debug`.
    pub debug_folders: Vec<PathBuf>,
    /// Whether files are read or mapped.
    pub access: Access,
    /// Whether a binary may be a pipe, or `-` for standard input.
    pub pipes: bool,
    /// The limits on what a file may ask for.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            debug_info: true,
            debug_folders: vec![SYSTEM_DEBUG_FOLDER.into()],
            access: Access::default(),
            pipes: false,
            limits: Limits::default(),
        }
    }
}

/// A 64-bit little-endian ELF file for any CPU. Opening it builds no index and looks for no debug
/// file. Clones share everything, between threads too.
#[derive(Clone)]
pub struct Binary(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub(super) own: Image,
    /// The stamp that its file had just before it was read.
    pub(super) stamp: Option<Stamp>,
    pub(super) sections: Sections,
    pub(super) symbols: OnceLock<SymbolIndex>,
    /// `None` if debug info is not wanted.
    search: Option<DebugSearch>,
    debug_file: OnceLock<Option<Image>>,
}

impl Binary {
    /// Reads the symbols and debug info of the file at `path` into memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, &Options::default())
    }

    /// Like [`open`](Self::open), with options.
    pub fn open_with(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let path = real_path(path.as_ref(), options)?;
        Self::open_through(&path, &path, options)
    }

    /// Opens, in order, the files whose real paths pass `filters`, each once however often it is
    /// named. A file that cannot be read gives an error, and the rest are still opened.
    pub fn open_all<P: AsRef<Path>>(
        paths: impl IntoIterator<Item = P>,
        filters: &Filters,
        options: &Options,
    ) -> impl Iterator<Item = Result<Self, Error>> {
        let mut seen = HashSet::new();
        paths.into_iter().filter_map(move |path| match real_path(path.as_ref(), options) {
            Ok(path) => (filters.admit_binary(&path) && seen.insert(path.clone()))
                .then(|| Self::open_through(&path, &path, options)),
            Err(error) => Some(Err(error)),
        })
    }

    /// Opens the binary that is known as `path` and can be read at `readable`.
    pub(super) fn open_through(
        readable: &Path,
        path: &Path,
        options: &Options,
    ) -> Result<Self, Error> {
        let &Options { access, limits, .. } = options;
        let beside = vec![path.into(), readable.into()];
        let search = DebugSearch { beside, roots: options.debug_folders.clone(), access, limits };
        let stamp = Stamp::at(readable);
        let (path, bytes) = match options.pipes && is_pipe(readable) {
            true => read_pipe(readable, &limits)?,
            false => (path, read_tables(readable, access, &limits)?),
        };
        let own = Image::parse(path.into(), bytes, &search)?;
        let elf = own.parts().elf;
        match (elf.header().machine(), elf.header().kind()) {
            (Machine::AMDGPU, _) => return Err(Error::NotHost(own.path, "a GPU code object")),
            (_, FileKind::CORE) => return Err(Error::NotHost(own.path, "a core dump")),
            _ => {}
        }
        Ok(Self(Arc::new(Shared {
            sections: Sections::of(elf),
            own,
            stamp,
            symbols: OnceLock::new(),
            search: options.debug_info.then_some(search),
            debug_file: OnceLock::new(),
        })))
    }

    /// Its real path.
    pub fn path(&self) -> &Path {
        &self.0.own.path
    }

    /// The id that the linker gave it.
    pub fn build_id(&self) -> Option<&[u8]> {
        wavesym_dwarf::build_id(self.elf())
    }

    /// The addresses from its lowest loaded byte to its highest; `None` if it is unlinked.
    pub fn load_range(&self) -> Option<Range<ElfAddress>> {
        self.elf().load_range()
    }

    /// What turns its ELF addresses into run-time ones, if its lowest byte is at `load_address`.
    pub fn displacement(&self, load_address: u64) -> u64 {
        load_address.wrapping_sub(self.load_range().map_or(0, |range| range.start.0))
    }

    /// The separate file that its debug info is read from.
    pub fn debug_file(&self) -> Option<&Path> {
        Some(&self.debug_image()?.path)
    }

    /// Whether it has debug info, of its own or in a separate file. It is `false` if the options
    /// turned debug info off.
    pub fn has_debug_info(&self) -> bool {
        self.dwarf().is_some_and(Dwarf::is_present)
    }

    /// The code that is described, as sorted ranges that do not touch: by the debug info if there is
    /// any, and else by function symbols.
    pub fn ranges(&self) -> Result<Vec<Range<ElfAddress>>, DwarfError> {
        let mut ranges: Vec<_> = match self.dwarf().filter(|dwarf| dwarf.is_present()) {
            Some(dwarf) => dwarf.ranges()?.collect(),
            None => self.functions().map(|function| function.range()).collect(),
        };
        ranges.dedup_by(|next, merged| {
            let touches = next.start <= merged.end;
            merged.end = if touches { merged.end.max(next.end) } else { merged.end };
            touches
        });
        Ok(ranges)
    }

    /// Whether both were read from one file, which did not change in between.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.0.stamp.is_some() && (self.0.stamp, self.path()) == (other.0.stamp, other.path())
    }

    pub(super) fn elf(&self) -> Elf<'_> {
        self.0.own.parts().elf
    }

    #[inline]
    pub(super) fn debug_image(&self) -> Option<&Image> {
        let Shared { own, search, debug_file, .. } = &*self.0;
        let search = search.as_ref()?;
        let find =
            || if own.parts().dwarf.is_present() { None } else { own.find_debug_file(search) };
        debug_file.get_or_init(find).as_ref()
    }

    #[inline]
    pub(super) fn dwarf(&self) -> Option<&Dwarf<'_>> {
        self.0.search.as_ref()?;
        Some(&self.debug_image().unwrap_or(&self.0.own).parts().dwarf)
    }
}

fn real_path(path: &Path, options: &Options) -> Result<PathBuf, Error> {
    if options.pipes && is_pipe(path) {
        return Ok(path.into());
    }
    path.canonicalize().map_err(Error::reading(path))
}

impl fmt::Debug for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Binary").field(&self.path()).finish()
    }
}
