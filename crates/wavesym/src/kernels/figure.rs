//! A kernel's resources by name, for sorting, filtering and comparing them.

use std::fmt;
use std::str::FromStr;

use super::Resources;

/// One of the numbers in a kernel's [`Resources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Figure {
    /// Waves on a SIMD.
    Waves,
    /// Vector registers spilled.
    VgprSpills,
    /// Scalar registers spilled.
    SgprSpills,
    /// Bytes of scratch memory for each lane.
    Scratch,
    /// Vector registers.
    Vgprs,
    /// Accumulation registers.
    Agprs,
    /// Scalar registers.
    Sgprs,
    /// Bytes of local data share, without what a launch adds.
    Lds,
    /// Bytes of local data share that a launch adds.
    DynamicLds,
    /// Lanes in a wave.
    WaveSize,
    /// Bytes of code.
    Size,
}

/// No figure has this name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no figure is called {0}; there are {names}", names = Figure::ALL.map(Figure::label).join(", "))]
pub struct UnknownFigure(pub String);

impl Figure {
    /// Every figure, those that matter most for speed first.
    pub const ALL: [Self; 11] = [
        Self::Waves,
        Self::VgprSpills,
        Self::SgprSpills,
        Self::Scratch,
        Self::Vgprs,
        Self::Agprs,
        Self::Sgprs,
        Self::Lds,
        Self::DynamicLds,
        Self::WaveSize,
        Self::Size,
    ];

    /// Its value for a kernel, if that is known.
    pub fn of(self, resources: &Resources) -> Option<u64> {
        match self {
            Self::Waves => resources.occupancy.map(|occupancy| occupancy.waves.into()),
            Self::VgprSpills => resources.vgpr_spills,
            Self::SgprSpills => resources.sgpr_spills,
            Self::Scratch => Some(resources.scratch_bytes),
            Self::Vgprs => resources.vgprs,
            Self::Agprs => resources.agprs,
            Self::Sgprs => resources.sgprs,
            Self::Lds => Some(resources.lds_bytes),
            Self::DynamicLds => resources.dynamic_lds_bytes,
            Self::WaveSize => Some(resources.wave_size.lanes().into()),
            Self::Size => Some(resources.code_size),
        }
    }

    /// Its name in JSON, such as `waves_per_simd`.
    pub fn key(self) -> &'static str {
        self.names().0
    }

    /// Its name for people, such as `waves`.
    pub fn label(self) -> &'static str {
        self.names().1
    }

    /// A key that sorts the worst first: the fewest waves, and the most of anything else. What is
    /// unknown comes last.
    pub fn worst_first(self, resources: &Resources) -> impl Ord + use<> {
        let value = self.of(resources);
        (value.is_none(), value.map(|value| if self == Self::Waves { value } else { !value }))
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Waves => ("waves_per_simd", "waves"),
            Self::VgprSpills => ("vgpr_spills", "vspills"),
            Self::SgprSpills => ("sgpr_spills", "sspills"),
            Self::Scratch => ("scratch_bytes", "scratch"),
            Self::Vgprs => ("vgprs", "vgprs"),
            Self::Agprs => ("agprs", "agprs"),
            Self::Sgprs => ("sgprs", "sgprs"),
            Self::Lds => ("lds_bytes", "lds"),
            Self::DynamicLds => ("dynamic_lds_bytes", "dynlds"),
            Self::WaveSize => ("wave_size", "lanes"),
            Self::Size => ("code_size", "size"),
        }
    }
}

/// Takes either name, in any letter case and with `-` for `_`.
impl FromStr for Figure {
    type Err = UnknownFigure;

    fn from_str(text: &str) -> Result<Self, UnknownFigure> {
        let name = text.trim().to_ascii_lowercase().replace('-', "_");
        let figure = Self::ALL.into_iter().find(|f| name == f.key() || name == f.label());
        figure.ok_or_else(|| UnknownFigure(text.into()))
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.label())
    }
}
