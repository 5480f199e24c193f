//! What the hardware is told about a kernel when it is launched.

use wavesym_isa::{Processor, RegisterFile, RegisterId, RegisterSet, WaveSize};
use zerocopy::little_endian::{I64, U16, U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout, Unaligned};

/// The size of a kernel descriptor, from version 3 on.
pub(crate) const DESCRIPTOR_SIZE: u64 = size_of::<Modern>() as u64;
/// Where both kinds keep the distance from their own address to the first instruction.
pub(crate) const ENTRY_FIELD: u64 = 16;
/// What a descriptor's symbol adds to its kernel's name.
pub(crate) const SUFFIX: &[u8] = b".kd";

const WAVE32: u16 = 1 << 10;
const DYNAMIC_STACK: u16 = 1 << 11;
const VERSION_2_DYNAMIC_STACK: u32 = 1 << 20;
const PRELOAD_LENGTH: u16 = 0x7f;
const WGP_MODE: u32 = 1 << 29;
/// Each of these bits of `rsrc2` asks for one scalar register: the wave's offset in scratch memory,
/// the workgroup's three ids, and facts about the workgroup.
const SYSTEM_SGPRS: u32 = 1 | 0xf << 7;

/// A kernel's name, given its own or its descriptor's.
pub(crate) fn without_suffix(symbol: &[u8]) -> &[u8] {
    symbol.strip_suffix(SUFFIX).unwrap_or(symbol)
}

/// The 64 bytes that a `.kd` symbol names.
#[derive(FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Modern {
    lds_bytes: U32,
    scratch_bytes: U32,
    _argument_bytes: U32,
    _reserved: U32,
    entry_offset: I64,
    _more_reserved: [u8; 20],
    rsrc3: U32,
    rsrc1: U32,
    rsrc2: U32,
    properties: U16,
    preload: U16,
    _last_reserved: U32,
}

/// The 256 bytes that come before a kernel's code in version 2.
#[derive(FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Version2 {
    _versions: [u8; 16],
    entry_offset: I64,
    _prefetch: [u8; 24],
    rsrc1: U32,
    rsrc2: U32,
    properties: U32,
    scratch_bytes: U32,
    lds_bytes: U32,
    _gds_bytes: U32,
    _argument_bytes: U64,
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
    pub(crate) lds_bytes: u32,
    pub(crate) scratch_bytes: u32,
    pub(crate) dynamic_stack: bool,
    /// Whether firmware may load its first arguments into registers, and then skip its prologue.
    pub(crate) preloads_arguments: bool,
    /// The exact counts, which only version 2 has.
    pub(crate) used: Registers,
    rsrc1: u32,
    rsrc2: u32,
    rsrc3: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Registers {
    pub(crate) vgprs: Option<u64>,
    pub(crate) sgprs: Option<u64>,
}

impl Descriptor {
    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        let (raw, _) = Modern::ref_from_prefix(bytes).ok()?;
        Some(Self {
            entry_offset: raw.entry_offset.get(),
            wave_size: wave_size(raw.properties.get() & WAVE32 != 0),
            lds_bytes: raw.lds_bytes.get(),
            scratch_bytes: raw.scratch_bytes.get(),
            dynamic_stack: raw.properties.get() & DYNAMIC_STACK != 0,
            preloads_arguments: raw.preload.get() & PRELOAD_LENGTH != 0,
            used: Registers::default(),
            rsrc1: raw.rsrc1.get(),
            rsrc2: raw.rsrc2.get(),
            rsrc3: Some(raw.rsrc3.get()),
        })
    }

    pub(crate) fn parse_version_2(bytes: &[u8]) -> Option<Self> {
        let (raw, _) = Version2::ref_from_prefix(bytes).ok()?;
        // Assembly may leave these out: the hardware reads only the counts in `rsrc1`.
        let count = |count: U16| Some(count.get().into()).filter(|&count| count > 0);
        let used = Registers { vgprs: count(raw.vgprs), sgprs: count(raw.sgprs) };
        Some(Self {
            entry_offset: raw.entry_offset.get(),
            wave_size: wave_size(raw.wave_size_log2 == 5),
            lds_bytes: raw.lds_bytes.get(),
            scratch_bytes: raw.scratch_bytes.get(),
            dynamic_stack: raw.properties.get() & VERSION_2_DYNAMIC_STACK != 0,
            preloads_arguments: false,
            used,
            rsrc1: raw.rsrc1.get(),
            rsrc2: raw.rsrc2.get(),
            rsrc3: None,
        })
    }

    /// The registers that each wave is given, which come in blocks.
    pub(crate) fn allocated(&self, processor: Processor, wave_size: WaveSize) -> Registers {
        let Some(version) = processor.version() else { return Registers::default() };
        let block = match (version, wave_size) {
            ((12, 5), _) => 16,
            (_, WaveSize::Wave32) => 8,
            _ if processor.shares_vector_file() => 8,
            _ => 4,
        };
        let (vgpr_blocks, sgpr_blocks) = ((self.rsrc1 & 0x3f) + 1, (self.rsrc1 >> 6 & 0xf) + 1);
        Registers {
            vgprs: Some(u64::from(vgpr_blocks * block)),
            // From gfx10 on every wave gets them all, and the field is not used.
            sgprs: (version.0 < 10).then_some(u64::from(sgpr_blocks * 8)),
        }
    }

    /// Where the accumulation registers start, on a processor that keeps them in the same file as
    /// the other vector registers.
    pub(crate) fn accumulator_offset(&self, processor: Processor) -> Option<u64> {
        let rsrc3 = self.rsrc3.filter(|_| processor.shares_vector_file())?;
        Some(u64::from((rsrc3 & 0x3f) + 1) * 4)
    }

    /// The registers that may have values when a wave starts.
    pub(crate) fn launch_registers(&self, processor: Processor) -> RegisterSet {
        let version = processor.version();
        let user_sgprs = self.rsrc2 >> 1 & if version >= Some((12, 5)) { 0x3f } else { 0x1f };
        let sgprs = user_sgprs + (self.rsrc2 & SYSTEM_SGPRS).count_ones();
        let packs_ids = processor.shares_vector_file() || version >= Some((11, 0));
        let work_item_ids = if packs_ids { 1 } else { 1 + (self.rsrc2 >> 11 & 3) };
        let first = |file, count| (0..count as u16).filter_map(move |n| RegisterId::new(file, n));
        first(RegisterFile::Scalar, sgprs)
            .chain(first(RegisterFile::Vector, work_item_ids))
            .collect()
    }

    /// From gfx10 on, whether a workgroup may use both halves of a workgroup processor.
    pub(crate) fn uses_whole_wgp(&self) -> bool {
        self.rsrc1 & WGP_MODE != 0
    }
}

/// The wave size of a processor that has just one, and so ignores the descriptor's.
pub(crate) fn only_wave_size(processor: Processor) -> Option<WaveSize> {
    let [only] = *processor.wave_sizes() else { return None };
    Some(only)
}

fn wave_size(is_32: bool) -> WaveSize {
    if is_32 { WaveSize::Wave32 } else { WaveSize::Wave64 }
}
