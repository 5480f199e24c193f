//! Kernels, as `kernels` and `diff` both show them.

use std::borrow::Cow;
use std::num::NonZeroUsize;

use wavesym::kernels::{Figure, Listed, short_names};
use wavesym::parallel;

use super::{Row, Shown};

/// How a table names kernels.
#[derive(clap::ValueEnum, Clone, Copy, Default)]
pub(crate) enum Names {
    /// With only as much as tells them apart
    #[default]
    Short,
    /// Demangled
    Full,
    /// As the symbol table has them
    Mangled,
}

impl Names {
    pub(crate) fn of<'k>(self, kernels: &[&'k Listed], threads: NonZeroUsize) -> Vec<Cow<'k, str>> {
        match self {
            Self::Short => short_names(kernels, threads).into_iter().map(Cow::Owned).collect(),
            Self::Full => parallel::map(kernels, threads, |kernel| kernel.name().into()),
            Self::Mangled => kernels.iter().map(|kernel| kernel.symbol().into()).collect(),
        }
    }
}

impl Row<'_> {
    /// All that is known of a kernel but its name.
    pub(crate) fn kernel(&mut self, kernel: &Listed) -> &mut Self {
        let resources = &kernel.resources;
        self.field("target", Shown(kernel.target));
        for figure in Figure::ALL {
            self.field(figure.key(), figure.of(resources));
        }
        self.field("max_waves_per_simd", resources.occupancy.map(|occupancy| occupancy.max_waves))
            .field("limited_by", resources.occupancy.and_then(|o| o.limiter).map(Shown))
            .field("dynamic_stack", resources.dynamic_stack)
            .field("max_workgroup_size", resources.max_workgroup_size)
            .field("origin", Shown(resources.origin))
            .field("address", kernel.address.0)
            .field("object", kernel.entry.index())
            .field("file", Shown(kernel.entry.source()))
    }
}
