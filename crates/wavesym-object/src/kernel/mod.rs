//! Kernels, and what each needs of the GPU.

mod lds;
mod metadata;
mod occupancy;

use alloc::vec::Vec;
use core::fmt;
use core::num::NonZeroU64;

use wavesym_isa::{Processor, WaveSize};

pub use self::metadata::{Argument, MetadataError};
use self::metadata::{Metadata, Stated};
pub use self::occupancy::{Limiter, Limiters, Occupancy};
use crate::descriptor::{Descriptor, only_wave_size};
use crate::{CodeObject, Function};

/// An object's kernels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernels<'a> {
    /// Every kernel, in the order of their addresses.
    pub all: Vec<Kernel<'a>>,
    /// Why some metadata could not be read. The kernels that it was for are still listed, with
    /// what their descriptors say.
    pub problem: Option<MetadataError>,
}

/// A function that the host can launch.
#[derive(Clone, Copy, Debug)]
pub struct Kernel<'a> {
    symbol: &'a str,
    function: Function<'a>,
    descriptor: &'a Descriptor,
    stated: Option<Stated<'a>>,
    /// Whether its arguments or its code show that a launch must add LDS.
    needs_dynamic_lds: bool,
    launch: Launch,
}

/// What is known of how a kernel is launched. A code object records neither figure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// Bytes of local data share that the launch adds for each workgroup.
    pub dynamic_lds_bytes: Option<u64>,
    /// Work-items in each workgroup.
    pub workgroup_size: Option<NonZeroU64>,
}

/// What a kernel needs of the GPU. What the object does not say is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Resources {
    /// The size of its own code in bytes, without the functions that it calls.
    pub code_size: u64,
    /// How many lanes its waves have.
    pub wave_size: WaveSize,
    /// Vector registers. From gfx90a on, this includes the accumulation registers.
    pub vgprs: Option<u64>,
    /// Accumulation registers: 0 on a processor that has none.
    pub agprs: Option<u64>,
    /// Scalar registers.
    pub sgprs: Option<u64>,
    /// How many vector registers the compiler had to spill.
    pub vgpr_spills: Option<u64>,
    /// How many scalar registers the compiler had to spill.
    pub sgpr_spills: Option<u64>,
    /// Bytes of local data share for each workgroup, without what a launch adds.
    pub lds_bytes: u64,
    /// Bytes of local data share that the [`Launch`] adds. Where that does not say, this is `None`
    /// if the kernel plainly uses some, and otherwise 0.
    pub dynamic_lds_bytes: Option<u64>,
    /// Bytes of scratch memory for each lane, without any dynamic stack.
    pub scratch_bytes: u64,
    /// Whether it needs a stack whose size the compiler could not bound.
    pub dynamic_stack: bool,
    /// The most work-items that one of its workgroups may have.
    pub max_workgroup_size: Option<u64>,
    /// Work-items in each workgroup, if the [`Launch`] says or the kernel allows only one size.
    pub workgroup_size: Option<u64>,
    /// How many of its waves fit on a SIMD.
    pub occupancy: Option<Occupancy>,
    /// Where the figures come from.
    pub origin: Origin,
}

impl Resources {
    /// Whether it spills registers, or keeps anything else in scratch memory.
    pub fn spills_or_uses_scratch(&self) -> bool {
        let amounts = [self.vgpr_spills, self.sgpr_spills, Some(self.scratch_bytes)];
        self.dynamic_stack || amounts.into_iter().flatten().any(|amount| amount > 0)
    }
}

/// Where a kernel's [`Resources`] come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// The compiler's metadata note.
    Metadata,
    /// The kernel descriptor, as there is no metadata to go by. Spills are then unknown, and from
    /// version 3 on, register counts are rounded up to whole blocks.
    Descriptor,
}

impl CodeObject<'_> {
    /// Reads the metadata, of which linking leaves several notes, and pairs it with the kernels.
    pub fn kernels(&self) -> Kernels<'_> {
        let mut metadata = Metadata::of(self.elf());
        let kernels = self.kernel_symbols().zip(&self.index().kernels);
        let kernels = kernels.filter_map(|((symbol, address), record)| {
            Some(Kernel {
                symbol,
                function: self.function_at(address)?,
                descriptor: &record.descriptor,
                stated: metadata.take(symbol),
                needs_dynamic_lds: false,
                launch: Launch::default(),
            })
        });
        let mut all = Vec::with_capacity(self.kernel_count());
        all.extend(kernels);
        lds::mark_users_of_dynamic_lds(&mut all);
        Kernels { all, problem: metadata.problem }
    }
}

impl<'a> Kernel<'a> {
    /// Its mangled name, without `.kd`.
    pub fn symbol(&self) -> &'a str {
        self.symbol
    }

    /// Its code.
    pub fn function(&self) -> Function<'a> {
        self.function
    }

    /// Its arguments, with those that the runtime adds; `None` without metadata.
    pub fn arguments(&self) -> Option<Vec<Argument>> {
        self.stated.as_ref()?.arguments()
    }

    /// Makes [`resources`](Self::resources) count what `launch` says. What that leaves open stays
    /// as it was.
    pub fn set_launch(&mut self, launch: Launch) {
        self.launch = Launch {
            dynamic_lds_bytes: launch.dynamic_lds_bytes.or(self.launch.dynamic_lds_bytes),
            workgroup_size: launch.workgroup_size.or(self.launch.workgroup_size),
        };
    }

    /// What it needs of the GPU.
    pub fn resources(&self) -> Resources {
        let processor = self.function.object.target().processor;
        let descriptor = self.descriptor;
        let stated = self.stated.unwrap_or_default();
        let wave_size = only_wave_size(processor).unwrap_or(descriptor.wave_size);
        let allocated = descriptor.allocated(processor, wave_size);
        let (vgprs, agprs) = self.vector_registers(processor, allocated.vgprs);
        let assumed_dynamic_lds = if self.needs_dynamic_lds { None } else { Some(0) };
        let launched_size = self.launch.workgroup_size.map(NonZeroU64::get);
        let code = self.function.code_range();
        let mut resources = Resources {
            code_size: code.end.0 - code.start.0,
            wave_size,
            vgprs,
            agprs,
            sgprs: stated.sgprs.or(descriptor.used.sgprs).or(allocated.sgprs),
            vgpr_spills: stated.vgpr_spills,
            sgpr_spills: stated.sgpr_spills,
            lds_bytes: self.static_lds_bytes(),
            dynamic_lds_bytes: self.launch.dynamic_lds_bytes.or(assumed_dynamic_lds),
            scratch_bytes: stated.scratch_bytes.unwrap_or(descriptor.scratch_bytes.into()),
            dynamic_stack: stated.dynamic_stack || descriptor.dynamic_stack,
            max_workgroup_size: stated.max_workgroup_size,
            workgroup_size: launched_size.or(stated.required_workgroup_size),
            occupancy: None,
            origin: if stated.vgprs.is_some() { Origin::Metadata } else { Origin::Descriptor },
        };
        resources.occupancy =
            Occupancy::of(processor, &resources, allocated, descriptor.uses_whole_wgp());
        resources
    }

    /// The highest count of vector registers at which one more of its waves would fit on a SIMD.
    /// It is `None` unless they are all that keeps that wave out.
    pub fn vgprs_for_one_more_wave(&self) -> Option<u64> {
        let processor = self.function.object.target().processor;
        let resources = self.resources();
        resources.occupancy?.vgprs_for_one_more_wave(processor, resources.wave_size)
    }

    fn static_lds_bytes(&self) -> u64 {
        self.stated.and_then(|stated| stated.lds_bytes).unwrap_or(self.descriptor.lds_bytes.into())
    }

    /// The counts of all its vector registers, and of the accumulation registers.
    fn vector_registers(
        &self,
        processor: Processor,
        allocated: Option<u64>,
    ) -> (Option<u64>, Option<u64>) {
        let stated = self.stated.unwrap_or_default();
        let vgprs = stated.vgprs.or(self.descriptor.used.vgprs).or(allocated);
        let offset = self.descriptor.accumulator_offset(processor);
        let (None, Some(offset), Some(vgprs), Some(allocated)) =
            (stated.agprs, offset, vgprs, allocated)
        else {
            return (vgprs, stated.agprs.or(lacks_agprs(processor).then_some(0)));
        };
        // Metadata that is written by hand, as Tensile's is, may leave the accumulation registers
        // out of its count. A whole block that is allocated past their offset shows that.
        let leaves_them_out = vgprs <= offset && allocated > offset.next_multiple_of(8);
        let total = if leaves_them_out { allocated } else { vgprs };
        (Some(total), Some(total.saturating_sub(offset)))
    }
}

fn lacks_agprs(processor: Processor) -> bool {
    match processor.version() {
        Some((9, 0)) => !matches!(processor.name(), Some("gfx908" | "gfx90a")),
        Some((9, _)) | None => false,
        Some(_) => true,
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Metadata => "metadata",
            Self::Descriptor => "descriptor",
        })
    }
}
