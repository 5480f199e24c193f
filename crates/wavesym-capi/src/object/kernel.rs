//! What kernels need of the GPU.

use std::mem::MaybeUninit;

use wavesym::kernels::{Kernel, Launch, ModuleKernels, Origin};

use crate::boundary::{BatchFailures, List, growable, guard, required};
use crate::{wavesym_error, wavesym_module, wavesym_status, wavesym_str};

/// The value of a figure that an object does not state.
pub const WAVESYM_UNKNOWN: u64 = 0xffff_ffff_ffff_ffff;

/// A function that the host can launch. A figure that is not stated is WAVESYM_UNKNOWN.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_kernel {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// Its mangled name, without ".kd".
    pub symbol: wavesym_str,
    /// The ELF address of its function.
    pub address: u64,
    /// The size of its own code in bytes.
    pub code_size: u64,
    /// Vector registers. From gfx90a on, this includes the accumulation registers.
    pub vgprs: u64,
    /// Accumulation registers.
    pub agprs: u64,
    /// Scalar registers.
    pub sgprs: u64,
    /// How many vector registers the compiler had to spill.
    pub vgpr_spills: u64,
    /// How many scalar registers the compiler had to spill.
    pub sgpr_spills: u64,
    /// Bytes of local data share for each workgroup, without what a launch adds.
    pub lds_bytes: u64,
    /// Bytes of scratch memory for each lane, without any dynamic stack.
    pub scratch_bytes: u64,
    /// The most work-items that one of its workgroups may have.
    pub max_workgroup_size: u64,
    /// How many of its waves fit on a SIMD.
    pub waves_per_simd: u64,
    /// How many lanes its waves have.
    pub wave_size: u32,
    /// Whether it needs a stack whose size the compiler could not bound.
    pub dynamic_stack: bool,
    /// Whether the figures are the compiler's. Otherwise they are the kernel descriptor's, which
    /// has no spills, and rounds registers up.
    pub has_metadata: bool,
    /// Bytes of local data share that a launch adds, from Triton's JSON beside the module's file.
    /// It is WAVESYM_UNKNOWN if the kernel uses some and the size is not known. `waves_per_simd` is
    /// then an upper bound.
    pub dynamic_lds_bytes: u64,
}

growable!(wavesym_kernel);

impl From<Kernel<'_>> for wavesym_kernel {
    fn from(kernel: Kernel<'_>) -> Self {
        let needs = kernel.resources();
        let stated = |figure: Option<u64>| figure.unwrap_or(WAVESYM_UNKNOWN);
        Self {
            struct_size: size_of::<Self>(),
            symbol: kernel.symbol().into(),
            address: kernel.function().address().0,
            code_size: needs.code_size,
            vgprs: stated(needs.vgprs),
            agprs: stated(needs.agprs),
            sgprs: stated(needs.sgprs),
            vgpr_spills: stated(needs.vgpr_spills),
            sgpr_spills: stated(needs.sgpr_spills),
            lds_bytes: needs.lds_bytes,
            scratch_bytes: needs.scratch_bytes,
            max_workgroup_size: stated(needs.max_workgroup_size),
            waves_per_simd: stated(needs.occupancy.map(|occupancy| occupancy.waves.into())),
            wave_size: needs.wave_size.lanes(),
            dynamic_stack: needs.dynamic_stack,
            has_metadata: needs.origin == Origin::Metadata,
            dynamic_lds_bytes: stated(needs.dynamic_lds_bytes),
        }
    }
}

/// Lists a module's kernels, by address. If its metadata or Triton's JSON is damaged they are still
/// all listed, and the status is INCOMPLETE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_module_kernels(
    module: Option<&wavesym_module>,
    kernels: *mut wavesym_kernel,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rule for lists.
        let out = unsafe { List::new(kernels, capacity, count) }?;
        let ModuleKernels { kernels, config, .. } = required!(module).0.kernels(Launch::default());
        out.fill(kernels.all)?;
        let mut failures = BatchFailures::of(&kernels.problem);
        if let Err(error) = config {
            failures.note(&error);
        }
        failures.finish()
    })
}
