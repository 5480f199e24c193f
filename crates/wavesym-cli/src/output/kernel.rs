//! Kernels, as `kernels` and `diff` both show them.

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroUsize;

use wavesym::internal::parallel;
use wavesym::kernels::{Figure, Listed, Occupancy, short_names, short_symbols};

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

    /// Like [`of`](Self::of), for functions of which only the mangled names are kept.
    pub(crate) fn of_symbols<'s>(
        self,
        symbols: &[&'s str],
        threads: NonZeroUsize,
    ) -> Vec<Cow<'s, str>> {
        match self {
            Self::Short => short_symbols(symbols, threads).into_iter().map(Cow::Owned).collect(),
            Self::Full => parallel::map(symbols, threads, |symbol| wavesym::demangle(symbol)),
            Self::Mangled => symbols.iter().map(|&symbol| symbol.into()).collect(),
        }
    }
}

/// An occupancy as a table shows it: `3/8`, or `≤3/8` for an upper bound.
pub(crate) struct Waves(pub(crate) Occupancy);

impl fmt::Display for Waves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Occupancy { waves, max_waves, is_upper_bound, .. } = self.0;
        write!(f, "{}{waves}/{max_waves}", if is_upper_bound { "≤" } else { "" })
    }
}

/// For a kernel in a Triton cache, enough of the hash that names its folder to find that by.
pub(crate) fn triton_folder(kernel: &Listed) -> Option<String> {
    const SHORTEST_HASH: usize = 32;
    const SHOWN: usize = 8;
    kernel.config.as_ref()?;
    let folder = kernel.entry.file().parent()?.file_name()?.to_str()?;
    let start = folder.get(..SHOWN)?;
    (folder.len() >= SHORTEST_HASH).then(|| format!("{start}…"))
}

impl Row<'_> {
    /// All that is known of a kernel but its name.
    pub(crate) fn kernel(&mut self, kernel: &Listed) -> &mut Self {
        let resources = &kernel.resources;
        let limiters = resources.occupancy.map(|occupancy| occupancy.limiters);
        self.field("target", Shown(kernel.target));
        for figure in Figure::ALL {
            self.field(figure.key(), figure.of(resources));
        }
        self.field("max_waves_per_simd", resources.occupancy.map(|occupancy| occupancy.max_waves))
            .field("waves_is_upper_bound", resources.occupancy.map(|fit| fit.is_upper_bound))
            .field("limited_by", limiters.filter(|limiters| !limiters.is_empty()).map(Shown))
            .field("dynamic_stack", resources.dynamic_stack)
            .field("max_workgroup_size", resources.max_workgroup_size)
            .field("workgroup_size", resources.workgroup_size)
            .field("config", kernel.config.as_deref())
            .field("origin", Shown(resources.origin))
            .field("address", kernel.address.0)
            .field("object", kernel.entry.index())
            .field("file", Shown(kernel.entry.source()))
    }
}
