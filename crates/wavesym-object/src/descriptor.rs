//! What the hardware is told about a kernel when it is launched.

use wavesym_isa::WaveSize;
use zerocopy::little_endian::{I64, U16, U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout, Unaligned};

/// The size of a kernel descriptor, from version 3 on.
pub(crate) const DESCRIPTOR_SIZE: u64 = size_of::<Modern>() as u64;
/// Where both kinds keep the distance from their own address to the first instruction.
pub(crate) const ENTRY_FIELD: u64 = 16;
/// What a descriptor's symbol adds to its kernel's name.
pub(crate) const SUFFIX: &str = ".kd";

const WAVE32: u16 = 1 << 10;

/// The 64 bytes that a `.kd` symbol names.
#[derive(FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Modern {
    lds_bytes: U32,
    scratch_bytes: U32,
    argument_bytes: U32,
    _reserved: U32,
    entry_offset: I64,
    _more_reserved: [u8; 20],
    rsrc3: U32,
    rsrc1: U32,
    _rsrc2: U32,
    properties: U16,
    _preload: [u8; 6],
}

/// The 256 bytes that come before a kernel's code in version 2.
#[derive(FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Version2 {
    _versions: [u8; 16],
    entry_offset: I64,
    _prefetch: [u8; 24],
    rsrc1: U32,
    _rsrc2: U32,
    properties: U32,
    scratch_bytes: U32,
    lds_bytes: U32,
    _gds_bytes: U32,
    argument_bytes: U64,
    _barriers: U32,
    sgprs: U16,
    vgprs: U16,
    _reserved_registers_and_alignments: [u8; 15],
    wave_size_log2: u8,
    _rest: [u8; 152],
}

/// The fields of either kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Descriptor {
    pub(crate) entry_offset: i64,
    /// Meaningful only on a processor that has two wave sizes.
    pub(crate) wave_size: WaveSize,
}

impl Descriptor {
    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        let (raw, _) = Modern::ref_from_prefix(bytes).ok()?;
        Some(Self {
            entry_offset: raw.entry_offset.get(),
            wave_size: wave_size(raw.properties.get() & WAVE32 != 0),
        })
    }

    pub(crate) fn parse_version_2(bytes: &[u8]) -> Option<Self> {
        let (raw, _) = Version2::ref_from_prefix(bytes).ok()?;
        Some(Self {
            entry_offset: raw.entry_offset.get(),
            wave_size: wave_size(raw.wave_size_log2 == 5),
        })
    }
}

fn wave_size(is_32: bool) -> WaveSize {
    if is_32 { WaveSize::Wave32 } else { WaveSize::Wave64 }
}
