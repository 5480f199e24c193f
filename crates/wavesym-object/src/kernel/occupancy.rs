//! How many of a kernel's waves fit on a SIMD at once, and what keeps out more.

use core::fmt;

use wavesym_isa::{Processor, WaveSize};

use super::Resources;

const KIB: u64 = 1024;
/// No processor launches a larger workgroup.
const LARGEST_WORKGROUP: u64 = 1024;

/// How many of a kernel's waves fit on a SIMD at once.
///
/// This is the figure that clang prints as `Occupancy`: the best case, with the workgroup size that
/// suits the kernel best and no LDS added at the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Occupancy {
    /// How many fit.
    pub waves: u8,
    /// How many the processor has slots for.
    pub max_waves: u8,
    /// What keeps out more, unless every slot is used. Of several that tie, the first is named.
    pub limiter: Option<Limiter>,
}

/// What a kernel has too much of for more waves to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Limiter {
    /// Its workgroups' size: they do not fill the slots evenly, or run out of barriers.
    Workgroup,
    /// Local data share.
    Lds,
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// Vector registers that it reserves and does not use, as `amdgpu_waves_per_eu` makes it do.
    Reserved,
}

/// What decides occupancy besides a kernel's [`Resources`].
pub(super) struct Launch {
    pub(super) allocated_vgprs: u64,
    pub(super) required_workgroup_size: Option<u64>,
    /// From gfx10 on, whether a workgroup may use both halves of a workgroup processor.
    pub(super) whole_wgp: bool,
}

/// The SIMDs that one workgroup can spread over, and what they have.
struct Unit {
    simds: u64,
    lds_bytes: u64,
    /// A workgroup of more than one wave takes one.
    barriers: u64,
    slots_per_simd: u64,
    /// How many blocks of vector registers a SIMD has, and how many registers make a block.
    vgpr_blocks: (u64, u64),
    /// How many waves a SIMD's scalar registers are enough for, given the number for one.
    sgpr_waves: fn(u64) -> u64,
}

impl Unit {
    fn of(processor: Processor, wave_size: WaveSize, whole_wgp: bool) -> Option<Self> {
        let gcn = Self {
            simds: 4,
            lds_bytes: 64 * KIB,
            barriers: 16,
            slots_per_simd: 10,
            vgpr_blocks: (64, 4),
            sgpr_waves: |sgprs| (800 / sgprs).max(7),
        };
        let early = Self { sgpr_waves: |sgprs| (512 / sgprs.next_multiple_of(8)).max(5), ..gcn };
        let cdna = Self { slots_per_simd: 8, vgpr_blocks: (64, 8), ..gcn };
        let halves = if whole_wgp { 2 } else { 1 };
        // A register of a wave of 64 takes the room of two.
        let rdna = |slots_per_simd, blocks, block: u64| Self {
            simds: 2 * halves,
            lds_bytes: 64 * KIB * halves,
            barriers: 16 * halves,
            slots_per_simd,
            vgpr_blocks: (blocks, block * 32 / u64::from(wave_size.lanes())),
            sgpr_waves: |_| u64::MAX,
        };
        Some(match (processor.version()?, processor.name()?) {
            ((6, _), _) => Self { lds_bytes: 32 * KIB, ..early },
            ((7, _), _) => early,
            ((9, 4), _) | (_, "gfx90a") => cdna,
            ((9, 5), _) => Self { lds_bytes: 160 * KIB, ..cdna },
            ((8 | 9, _), _) => gcn,
            ((10, 1), _) => rdna(20, 128, 8),
            ((12, 0), _) | (_, "gfx1100" | "gfx1101" | "gfx1151") => rdna(16, 64, 24),
            (_, "gfx1154") => return None,
            ((10, 3) | (11, 0 | 5), _) => rdna(16, 64, 16),
            (_, "gfx1250" | "gfx1251") => {
                Self { simds: 4, lds_bytes: 320 * KIB, barriers: 16, ..rdna(16, 64, 16) }
            }
            _ => return None,
        })
    }

    fn waves_by_vgprs(&self, vgprs: u64) -> u64 {
        let (blocks, block) = self.vgpr_blocks;
        blocks / vgprs.div_ceil(block).max(1)
    }

    /// Waves on the fullest SIMD, when there is LDS for `groups` workgroups of `size` waves or, if
    /// `may_shrink`, fewer.
    fn waves_by_groups(&self, groups: u64, size: u64, may_shrink: bool) -> u64 {
        let slots = self.simds * self.slots_per_simd;
        let groups = groups.min(slots);
        let barriers = if size > 1 { self.barriers } else { slots };
        let mut waves = size * groups.min(barriers).min(slots / size);
        if may_shrink && groups > waves {
            waves = groups * size.min(slots / groups);
        }
        waves.div_ceil(self.simds)
    }
}

impl Occupancy {
    /// `None` if the processor is newer than these facts.
    pub(super) fn of(processor: Processor, kernel: &Resources, launch: &Launch) -> Option<Self> {
        let unit = Unit::of(processor, kernel.wave_size, launch.whole_wgp)?;
        let items = launch.required_workgroup_size.or(kernel.max_workgroup_size);
        let items = items.filter(|items| (1..LARGEST_WORKGROUP).contains(items));
        let size = items.unwrap_or(LARGEST_WORKGROUP).div_ceil(kernel.wave_size.lanes().into());
        let by_groups =
            |groups| unit.waves_by_groups(groups, size, launch.required_workgroup_size.is_none());

        let by_lds = by_groups(unit.lds_bytes / kernel.lds_bytes.max(1));
        let sgprs = kernel.sgprs.unwrap_or(0).clamp(1, u16::MAX.into());
        let bounds = [
            (Limiter::Workgroup, by_groups(u64::MAX).max(by_lds)),
            (Limiter::Lds, by_lds),
            (Limiter::Vgprs, unit.waves_by_vgprs(kernel.vgprs?.min(launch.allocated_vgprs))),
            (Limiter::Sgprs, (unit.sgpr_waves)(sgprs)),
            (Limiter::Reserved, unit.waves_by_vgprs(launch.allocated_vgprs)),
        ];
        let (limiter, waves) = bounds.into_iter().min_by_key(|&(_, waves)| waves)?;
        Some(Self {
            waves: waves.max(1) as u8,
            max_waves: unit.slots_per_simd as u8,
            limiter: (waves < unit.slots_per_simd).then_some(limiter),
        })
    }
}

impl fmt::Display for Limiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Workgroup => "workgroup",
            Self::Lds => "lds",
            Self::Vgprs => "vgprs",
            Self::Sgprs => "sgprs",
            Self::Reserved => "reserved",
        })
    }
}
