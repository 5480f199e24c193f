//! How many of a kernel's waves fit on a SIMD at once, and what keeps out more.

use core::fmt;

use wavesym_isa::{Processor, WaveSize};

use super::Resources;
use crate::descriptor::Registers;

const KIB: u64 = 1024;
/// No processor launches a larger workgroup.
const LARGEST_WORKGROUP: u64 = 1024;
/// Each wave is given this many more scalar registers than it asks for, for the trap handler.
const TRAP_HANDLER_SGPRS: u64 = 16;

/// How many of a kernel's waves fit on a SIMD at once.
///
/// This is the figure that clang 23 prints as `Occupancy`, with the LDS that the launch adds
/// counted too. Where the workgroup's size is not known, it is for the size that suits the kernel
/// best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Occupancy {
    /// How many fit. It is 0 for a launch that would fail, since its workgroup is larger than the
    /// kernel allows, or needs more LDS than a workgroup can have.
    pub waves: u8,
    /// Whether fewer may fit, because the launch adds LDS whose size is not known.
    pub is_upper_bound: bool,
    /// How many the processor has slots for.
    pub max_waves: u8,
    /// What keeps out more; nothing if every slot is used. Where there are several, another wave
    /// fits only once all of them are eased.
    pub limiters: Limiters,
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
    /// Registers that it reserves and does not use, as `amdgpu_waves_per_eu` makes it do.
    Reserved,
}

/// A set of [`Limiter`]s. It prints as their names, joined by `+`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Limiters(u8);

/// The SIMDs that one workgroup can spread over, and what they have.
struct ComputeUnit {
    simds: u64,
    slots_per_simd: u64,
    /// A workgroup of more than one wave takes one.
    barriers: u64,
    lds: Pool,
    /// The most LDS that one workgroup can address, in bytes.
    lds_per_workgroup: u64,
    /// Each SIMD's vector registers.
    vgprs: Pool,
    /// Each SIMD's scalar registers. From gfx10 on, every slot has its own.
    sgprs: Option<Pool>,
}

/// Something that is handed out in whole blocks.
#[derive(Clone, Copy)]
struct Pool {
    size: u64,
    block: u64,
}

impl Pool {
    /// How many users it is enough for, if each asks for `amount`.
    fn users(self, amount: u64) -> u64 {
        (self.size / self.block).checked_div(amount.div_ceil(self.block)).unwrap_or(u64::MAX)
    }
}

impl ComputeUnit {
    /// From gfx10 on, `whole_wgp` says whether a workgroup may use both halves of a workgroup
    /// processor.
    fn of(processor: Processor, wave_size: WaveSize, whole_wgp: bool) -> Option<Self> {
        let gcn = Self {
            simds: 4,
            slots_per_simd: 10,
            barriers: 16,
            lds: Pool { size: 64 * KIB, block: 512 },
            lds_per_workgroup: 64 * KIB,
            vgprs: Pool { size: 256, block: 4 },
            sgprs: Some(Pool { size: 800, block: 16 }),
        };
        let early_gcn = Self { sgprs: Some(Pool { size: 512, block: 8 }), ..gcn };
        let cdna = Self { slots_per_simd: 8, vgprs: Pool { size: 512, block: 8 }, ..gcn };
        // For gfx13, clang does not record the mode, and its default is the whole processor.
        let halves = if whole_wgp || processor.version()?.0 == 13 { 2 } else { 1 };
        // The registers are counted for a wave of 32. One of a wave of 64 takes the room of two.
        let width = u64::from(wave_size.lanes()) / 32;
        let rdna = |slots_per_simd, vgprs: u64, block: u64| Self {
            simds: 2 * halves,
            slots_per_simd,
            barriers: 16 * halves,
            lds: Pool { size: 64 * KIB * halves, ..gcn.lds },
            vgprs: Pool { size: vgprs / width, block: block / width },
            sgprs: None,
            ..gcn
        };
        Some(match (processor.version()?, processor.name()?) {
            ((6, _), _) => early_gcn.with_lds(32 * KIB, 256),
            ((7, _), _) => early_gcn,
            ((9, 5), _) => cdna.with_lds(160 * KIB, 1280),
            _ if processor.shares_vector_file() => cdna,
            ((8 | 9, _), _) => gcn,
            ((10, 1), _) => rdna(20, 1024, 8),
            ((12, 0) | (13, 0 | 1), _) | (_, "gfx1100" | "gfx1101" | "gfx1151") => {
                rdna(16, 1536, 24)
            }
            ((10, 3) | (11, 0 | 5 | 7), _) => rdna(16, 1024, 16),
            ((12, 5), _) => {
                Self { simds: 4, barriers: 16, ..rdna(16, 1024, 16) }.with_lds(320 * KIB, 2048)
            }
            _ => return None,
        })
    }

    fn with_lds(self, size: u64, block: u64) -> Self {
        Self { lds: Pool { size, block }, lds_per_workgroup: size, ..self }
    }

    // A wave that could not be given its registers could not have been assembled, so one fits.
    fn waves_by_vgprs(&self, vgprs: u64) -> u64 {
        self.vgprs.users(vgprs).max(1)
    }

    fn waves_by_sgprs(&self, sgprs: Option<u64>) -> u64 {
        let waves =
            |(pool, sgprs): (Pool, u64)| pool.users(sgprs.saturating_add(TRAP_HANDLER_SGPRS));
        self.sgprs.zip(sgprs).map_or(u64::MAX, waves).max(1)
    }

    /// Waves on the fullest SIMD, when there is LDS for `groups` workgroups of `size` waves or, if
    /// `may_shrink`, of fewer.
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
    pub(super) fn of(
        processor: Processor,
        kernel: &Resources,
        allocated: Registers,
        whole_wgp: bool,
    ) -> Option<Self> {
        let unit = ComputeUnit::of(processor, kernel.wave_size, whole_wgp)?;
        let largest = kernel.max_workgroup_size.filter(|&items| items > 0);
        let largest = largest.unwrap_or(LARGEST_WORKGROUP).min(LARGEST_WORKGROUP);
        let items = kernel.workgroup_size.unwrap_or(largest);
        let size = items.min(largest).div_ceil(kernel.wave_size.lanes().into());
        let lds = kernel.lds_bytes.saturating_add(kernel.dynamic_lds_bytes.unwrap_or(0));
        let groups = if lds > unit.lds_per_workgroup { 0 } else { unit.lds.users(lds) };

        let may_shrink = kernel.workgroup_size.is_none();
        let with_lds = unit.waves_by_groups(groups, size, may_shrink);
        let without_lds = unit.waves_by_groups(u64::MAX, size, may_shrink).max(with_lds);
        // Where the workgroup's size is the limit, LDS ties with it only if it has run out too.
        let by_lds = match with_lds < without_lds {
            true => with_lds,
            false => groups.saturating_mul(size).div_ceil(unit.simds),
        };
        let used_vgprs = kernel.vgprs?.min(allocated.vgprs?);
        let used_sgprs = kernel.sgprs.min(allocated.sgprs);
        let bounds = [
            (Limiter::Workgroup, if items > largest { 0 } else { without_lds }),
            (Limiter::Lds, by_lds),
            (Limiter::Vgprs, unit.waves_by_vgprs(used_vgprs)),
            (Limiter::Sgprs, unit.waves_by_sgprs(used_sgprs)),
        ];
        let by_use = bounds.iter().map(|&(_, waves)| waves).min()?;
        let by_reserve =
            unit.waves_by_vgprs(allocated.vgprs?).min(unit.waves_by_sgprs(allocated.sgprs));

        let waves = by_use.min(by_reserve);
        let limiters = if waves == unit.slots_per_simd {
            Limiters::default()
        } else if by_reserve < by_use {
            // The compiler reserves registers up to any other limit, so a tie would say nothing.
            Limiters::from_iter([Limiter::Reserved])
        } else {
            bounds.iter().filter(|&&(_, bound)| bound == waves).map(|&(name, _)| name).collect()
        };
        Some(Self {
            waves: waves as u8,
            is_upper_bound: kernel.dynamic_lds_bytes.is_none(),
            max_waves: unit.slots_per_simd as u8,
            limiters,
        })
    }

    pub(super) fn vgprs_for_one_more_wave(
        self,
        processor: Processor,
        wave_size: WaveSize,
    ) -> Option<u64> {
        if self.limiters != Limiters::from_iter([Limiter::Vgprs]) {
            return None;
        }
        // Each SIMD has its own registers, so how far a workgroup spreads does not matter.
        let Pool { size, block } = ComputeUnit::of(processor, wave_size, false)?.vgprs;
        Some(size / block / (u64::from(self.waves) + 1) * block)
    }
}

impl Limiters {
    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether `limiter` is among them.
    pub fn contains(self, limiter: Limiter) -> bool {
        self.0 & 1 << limiter as u8 != 0
    }

    /// Each of them.
    pub fn iter(self) -> impl Iterator<Item = Limiter> {
        use Limiter::*;
        [Workgroup, Lds, Vgprs, Sgprs, Reserved].into_iter().filter(move |&one| self.contains(one))
    }
}

impl FromIterator<Limiter> for Limiters {
    fn from_iter<I: IntoIterator<Item = Limiter>>(limiters: I) -> Self {
        Self(limiters.into_iter().fold(0, |set, limiter| set | 1 << limiter as u8))
    }
}

impl fmt::Display for Limiters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for limiter in self.iter() {
            write!(f, "{separator}{limiter}")?;
            separator = "+";
        }
        Ok(())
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
