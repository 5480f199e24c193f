//! One ELF file of a binary: the binary itself, or its separate debug file.

use std::path::PathBuf;

use wavesym_dwarf::Dwarf;
use wavesym_elf::Elf;
use wavesym_object::names::Symbols;

use crate::Error;
use crate::file::{Bytes, DebugSearch};

pub(super) struct Parts<'a> {
    pub(super) elf: Elf<'a>,
    pub(super) symbols: Symbols<'a>,
    pub(super) dwarf: Dwarf<'a>,
}

self_cell::self_cell! {
    struct Parsed {
        owner: Bytes,
        #[covariant]
        dependent: Parts,
    }
}

pub(super) struct Image {
    pub(super) path: PathBuf,
    parsed: Parsed,
}

impl Image {
    pub(super) fn parse(path: PathBuf, bytes: Bytes, search: &DebugSearch) -> Result<Self, Error> {
        let limits = search.limits.debug_info;
        let parsed = Parsed::try_new(bytes, |bytes| {
            let elf = Elf::parse(bytes)?;
            let dwarf = Dwarf::new(elf, limits).with_companions(search.clone().into_finder());
            Ok(Parts { elf, symbols: Symbols::of(&elf, &limits)?, dwarf })
        });
        match parsed {
            Ok(parsed) => Ok(Self { path, parsed }),
            Err(cause) => Err(Error::Binary { path, cause }),
        }
    }

    #[inline]
    pub(super) fn parts(&self) -> &Parts<'_> {
        self.parsed.borrow_dependent()
    }

    /// The file that this one's debug info was moved to.
    pub(super) fn find_debug_file(&self, search: &DebugSearch) -> Option<Self> {
        search.debug_files(self.parts().elf).find_map(|(path, bytes)| {
            let mut search = search.clone();
            search.beside.insert(0, path.clone());
            Self::parse(path, bytes, &search).ok()
        })
    }
}
