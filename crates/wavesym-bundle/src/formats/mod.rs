//! The container formats, each in its own file. A reader only cuts its container into parts; the
//! scan looks into them.

pub(crate) mod archive;
pub(crate) mod bundle;
pub(crate) mod coff;
pub(crate) mod host;
pub(crate) mod kpack;
pub(crate) mod offload_binary;

use core::fmt;

use wavesym_elf::{Header, Machine};

use crate::region::Region;
use crate::{Cause, Content, Origin};

/// A kind of file that is, or may hold, GPU code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// An AMDGPU ELF file.
    CodeObject,
    /// LLVM bitcode.
    Bitcode,
    /// A SPIR-V module.
    SpirV,
    /// A clang offload bundle.
    Bundle,
    /// A clang offload bundle, compressed: `CCOB`.
    CompressedBundle,
    /// An LLVM offload binary, as OpenMP and clang's new driver write.
    OffloadBinary,
    /// A 64-bit little-endian ELF file for another machine.
    HostElf,
    /// A Windows program or library.
    Pe,
    /// A Windows object file.
    Coff,
    /// A static archive.
    Archive,
    /// A ROCm kernel pack.
    Kpack,
}

impl Format {
    /// How many of a file's first bytes [`detect`](Self::detect) looks at.
    pub const PREFIX: usize = 64;

    /// Tells a file's format by its first bytes.
    pub fn detect(bytes: &[u8]) -> Option<Self> {
        const MAGICS: &[(&[u8], Format)] = &[
            (bundle::MAGIC, Format::Bundle),
            (b"CCOB", Format::CompressedBundle),
            (b"\x10\xff\x10\xad", Format::OffloadBinary),
            (archive::MAGIC, Format::Archive),
            (archive::THIN_MAGIC, Format::Archive),
            (b"KPAK", Format::Kpack),
            (b"BC\xc0\xde", Format::Bitcode),
            (b"\x03\x02\x23\x07", Format::SpirV),
            (b"MZ", Format::Pe),
        ];
        match Header::parse(bytes) {
            Ok(header) if header.machine() == Machine::AMDGPU => Some(Self::CodeObject),
            Ok(_) | Err(wavesym_elf::Error::Truncated { .. }) => Some(Self::HostElf),
            Err(_) if coff::is_object(bytes) => Some(Self::Coff),
            Err(_) => MAGICS.iter().find(|(magic, _)| bytes.starts_with(magic)).map(|row| row.1),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CodeObject => "code object",
            Self::Bitcode => "LLVM bitcode",
            Self::SpirV => "SPIR-V module",
            Self::Bundle => "offload bundle",
            Self::CompressedBundle => "compressed offload bundle",
            Self::OffloadBinary => "offload binary",
            Self::HostElf => "ELF file",
            Self::Pe => "PE file",
            Self::Coff => "COFF object",
            Self::Archive => "static archive",
            Self::Kpack => "kpack archive",
        })
    }
}

/// A piece of a container.
pub(crate) struct Part<'a> {
    pub(crate) region: Region<'a>,
    pub(crate) role: Role<'a>,
    pub(crate) origin: Origin<'a>,
}

/// What a container says that its part is.
pub(crate) enum Role<'a> {
    /// A file of any format.
    File,
    /// Bundles, one after another.
    Bundles,
    /// Something that the scan does not look into.
    Item(Content<'a>),
}

impl<'a> Part<'a> {
    pub(crate) fn file(region: Region<'a>, origin: Origin<'a>) -> Self {
        Self { region, role: Role::File, origin }
    }
}

/// Takes a container's parts one by one; an error stops the reader.
pub(crate) trait Visit<'a>: FnMut(Part<'a>) -> Result<(), Cause> {}

impl<'a, F: FnMut(Part<'a>) -> Result<(), Cause>> Visit<'a> for F {}

/// Visits the parts that a table's rows stand for, if any. A damaged row does not hide those after
/// it: the first damage is reported at the end.
fn visit_undamaged<'a>(
    rows: impl Iterator<Item = Result<Option<Part<'a>>, Cause>>,
    visit: &mut impl Visit<'a>,
) -> Result<(), Cause> {
    let mut damage = Ok(());
    for row in rows {
        match row {
            Ok(Some(part)) => visit(part)?,
            Ok(None) => {}
            Err(cause) => damage = damage.and(Err(cause)),
        }
    }
    damage
}

/// Whether a triple, or its first field, is for code that an AMD GPU runs.
fn is_for_gpu(triple: &str) -> bool {
    triple.starts_with("amdg") || triple.starts_with("spirv")
}
