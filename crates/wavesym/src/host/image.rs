//! One ELF file of a binary: the binary itself, or its separate debug file.

use std::path::{Path, PathBuf};

use wavesym_dwarf::{Dwarf, build_id};
use wavesym_elf::Elf;
use wavesym_object::names::Symbols;

use crate::Error;
use crate::file::{Bytes, DebugSearch, InputFile, path_from_bytes};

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

    /// The file that this one's debug info was moved to, looked for where GDB looks. One from
    /// another build is never taken.
    pub(super) fn find_debug_file(&self, search: &DebugSearch) -> Option<Self> {
        let elf = self.parts().elf;
        let (id, link) = (build_id(elf), debug_link(elf));
        let mut paths: Vec<_> = id.iter().flat_map(|id| search.by_build_id(id)).collect();
        if let Some((name, _)) = &link {
            for folder in search.folders() {
                paths.extend([folder.join(name), folder.join(".debug").join(name)]);
                let relative = folder.strip_prefix("/").unwrap_or(folder);
                paths.extend(search.roots.iter().map(|root| root.join(relative).join(name)));
            }
        }
        // A debug link may give the binary's own name.
        let others = search.open(paths).filter(|(path, _)| !search.beside.contains(path));
        let mut candidates = others.filter_map(|(path, bytes)| {
            let mut search = search.clone();
            search.beside.insert(0, path.clone());
            Self::parse(path, bytes, &search).ok()
        });
        candidates.find(|candidate| match (id, build_id(candidate.parts().elf), &link) {
            (Some(ours), Some(theirs), _) => ours == theirs,
            (.., Some((_, expected))) => checksum(&candidate.path, search) == Some(*expected),
            _ => false,
        })
    }
}

/// The name and the CRC-32 in `.gnu_debuglink`.
fn debug_link(elf: Elf) -> Option<(PathBuf, u32)> {
    let (name, checksum) =
        elf.section_named(".gnu_debuglink").ok()??.data().ok()?.split_last_chunk()?;
    let name = name.split(|&byte| byte == 0).next()?;
    Some((path_from_bytes(name.into()), u32::from_le_bytes(*checksum)))
}

fn checksum(path: &Path, search: &DebugSearch) -> Option<u32> {
    let bytes = InputFile::open(path).ok()?.all(search.access, &search.limits).ok()?;
    Some(crc32fast::hash(&bytes))
}
