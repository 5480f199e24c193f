//! On-disk codes. Each is a newtype, so a value from a newer compiler survives and still prints.

use core::fmt;

macro_rules! codes {
    ($(
        $(#[$doc:meta])*
        $name:ident($raw:ty) { $($(#[$code_doc:meta])* $code:ident = $value:expr,)* }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $raw);

        impl $name {
            $($(#[$code_doc])* pub const $code: Self = Self($value);)*
        }

        /// The constant's name, or else the number.
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Self::$code => f.pad(stringify!($code)),)*
                    Self(other) => fmt::Display::fmt(&other, f),
                }
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({self})", stringify!($name))
            }
        }
    )*};
}

codes! {
    /// What a file is for: `e_type`.
    FileKind(u16) {
        /// An object that has not been linked.
        REL = 1,
        /// A program at a fixed address.
        EXEC = 2,
        /// A library, a position-independent program or a loadable code object.
        DYN = 3,
        /// A core dump.
        CORE = 4,
    }

    /// The instruction set: `e_machine`.
    Machine(u16) {
        /// 64-bit PowerPC.
        PPC64 = 21,
        /// 64-bit x86.
        X86_64 = 62,
        /// 64-bit Arm.
        AARCH64 = 183,
        /// NVIDIA GPUs.
        CUDA = 190,
        /// AMD GPUs.
        AMDGPU = 224,
        /// RISC-V.
        RISCV = 243,
    }

    /// The runtime that a file is built for: `EI_OSABI`.
    OsAbi(u8) {
        /// None in particular.
        NONE = 0,
        /// ROCm.
        AMDGPU_HSA = 64,
        /// AMD's graphics drivers.
        AMDGPU_PAL = 65,
        /// Mesa.
        AMDGPU_MESA3D = 66,
    }

    /// What a section holds: `sh_type`.
    SectionKind(u32) {
        /// Nothing: an unused header.
        NULL = 0,
        /// Code or data.
        PROGBITS = 1,
        /// The full symbol table.
        SYMTAB = 2,
        /// Names.
        STRTAB = 3,
        /// Relocations with addends.
        RELA = 4,
        /// Notes.
        NOTE = 7,
        /// Memory that takes no room in the file.
        NOBITS = 8,
        /// Relocations whose addends are in the relocated bytes.
        REL = 9,
        /// The symbols that a loader sees.
        DYNSYM = 11,
        /// The section numbers that do not fit in a symbol table.
        SYMTAB_SHNDX = 18,
        /// LLVM's compact relocations, which are recognised but not read.
        CREL = 0x4000_0014,
        /// LLVM offload binaries.
        LLVM_OFFLOADING = 0x6fff_4c0b,
    }

    /// What a segment is for: `p_type`.
    SegmentKind(u32) {
        /// It is loaded into memory.
        LOAD = 1,
        /// It holds notes.
        NOTE = 4,
    }

    /// What a symbol names: the low half of `st_info`.
    SymbolKind(u8) {
        /// A label.
        NOTYPE = 0,
        /// Data.
        OBJECT = 1,
        /// A function.
        FUNC = 2,
        /// A section.
        SECTION = 3,
        /// A source file.
        FILE = 4,
        /// Thread-local data.
        TLS = 6,
        /// On a host, a function that picks an implementation at load time.
        GNU_IFUNC = 10,
    }

    /// Who can link to a symbol: the high half of `st_info`.
    Binding(u8) {
        /// Only its own object.
        LOCAL = 0,
        /// Every object.
        GLOBAL = 1,
        /// Every object, unless a global symbol has the same name.
        WEAK = 2,
        /// Every object, with one definition in the whole process.
        GNU_UNIQUE = 10,
    }

    /// Who can see a symbol after linking: the low bits of `st_other`.
    Visibility(u8) {
        /// As its binding says.
        DEFAULT = 0,
        /// No other module, and it is never called from one.
        INTERNAL = 1,
        /// No other module.
        HIDDEN = 2,
        /// Other modules, which cannot replace it.
        PROTECTED = 3,
    }

    /// How a relocation computes its value. The meaning depends on the [`Machine`].
    RelocationKind(u32) {
        /// Symbol + addend, in 8 bytes.
        AMDGPU_ABS64 = 3,
        /// Symbol + addend - place, in 8 bytes.
        AMDGPU_REL64 = 5,
        /// Symbol + addend, in 4 bytes.
        AMDGPU_ABS32 = 6,
    }

    /// How a section is compressed: `ch_type`.
    Compression(u32) {
        /// An RFC 1950 stream.
        ZLIB = 1,
        /// Zstandard frames.
        ZSTD = 2,
    }
}

impl SymbolKind {
    /// In a version 2 code object, a kernel. Hosts use the number for [`Self::GNU_IFUNC`].
    pub const AMDGPU_HSA_KERNEL: Self = Self(10);
}
