//! Why an object cannot be read, or an address has no answer.

use wavesym_elf::{ElfAddress, Machine};

/// Why bytes cannot be read as a code object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// They are not a sound ELF file.
    #[error(transparent)]
    Elf(#[from] wavesym_elf::Error),
    /// They are an ELF file for another machine.
    #[error("not an AMD GPU code object: it is an ELF file for machine {0}")]
    NotAmdgpu(Machine),
    /// They are a GPU core dump.
    #[error("this is a GPU core dump, not a code object; open it with rocgdb")]
    CoreDump,
    /// The section table, which says where code and symbols are, was stripped.
    #[error("its section table was stripped, so its code cannot be found; use an unstripped copy")]
    NoSections,
    /// The code sections have addresses, but no contents.
    #[error(
        "its code was taken out, as in a separate debug file; name the object that it came from"
    )]
    CodeRemoved,
    /// Code sections share addresses, or reach past the last address.
    #[error("the file is corrupt: its code sections overlap")]
    OverlappingCode,
}

/// Why an address is not that of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LookupError {
    /// The address is not a multiple of 4.
    #[error("{0} is not a multiple of 4, so no instruction starts there")]
    Misaligned(ElfAddress),
    /// The object has no code at all.
    #[error("the object has no code")]
    NoCode,
    /// No code section holds the address.
    #[error("{address} is outside the object's code, which lies between {start} and {end}")]
    OutsideCode {
        /// The address asked for.
        address: ElfAddress,
        /// The lowest address of any code.
        start: ElfAddress,
        /// The address after the highest.
        end: ElfAddress,
    },
    /// The address is in the header that comes before a kernel's code in a version 2 object.
    #[error("{0} is in a kernel's header, which is not code")]
    KernelHeader(ElfAddress),
}
