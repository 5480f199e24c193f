//! The processors that an ELF header can name, and their wave sizes.

use core::fmt;

/// How many lanes a wave has. The instruction bits do not say, yet lane masks print differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WaveSize {
    /// 32 lanes: a lane mask is one scalar register.
    Wave32,
    /// 64 lanes: a lane mask is a pair of scalar registers.
    Wave64,
}

impl WaveSize {
    /// The wave size with this many lanes.
    pub const fn from_lanes(lanes: u32) -> Option<Self> {
        match lanes {
            32 => Some(Self::Wave32),
            64 => Some(Self::Wave64),
            _ => None,
        }
    }

    /// 32 or 64.
    pub const fn lanes(self) -> u32 {
        match self {
            Self::Wave32 => 32,
            Self::Wave64 => 64,
        }
    }
}

/// A GPU model or generic target: the low byte of an ELF header's `e_flags`.
///
/// Any byte is a `Processor`, so a model newer than this crate survives and still prints.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Processor(u8);

#[rustfmt::skip]
const NAMES: &[(u8, &str)] = &[
    (0x20, "gfx600"), (0x21, "gfx601"), (0x3a, "gfx602"),
    (0x22, "gfx700"), (0x23, "gfx701"), (0x24, "gfx702"), (0x25, "gfx703"), (0x26, "gfx704"),
    (0x3b, "gfx705"),
    (0x28, "gfx801"), (0x29, "gfx802"), (0x2a, "gfx803"), (0x3c, "gfx805"), (0x2b, "gfx810"),
    (0x2c, "gfx900"), (0x2d, "gfx902"), (0x2e, "gfx904"), (0x2f, "gfx906"), (0x30, "gfx908"),
    (0x31, "gfx909"), (0x3f, "gfx90a"), (0x32, "gfx90c"),
    (0x40, "gfx940"), (0x4b, "gfx941"), (0x4c, "gfx942"), (0x4f, "gfx950"),
    (0x33, "gfx1010"), (0x34, "gfx1011"), (0x35, "gfx1012"), (0x42, "gfx1013"),
    (0x36, "gfx1030"), (0x37, "gfx1031"), (0x38, "gfx1032"), (0x39, "gfx1033"),
    (0x3e, "gfx1034"), (0x3d, "gfx1035"), (0x45, "gfx1036"),
    (0x41, "gfx1100"), (0x46, "gfx1101"), (0x47, "gfx1102"), (0x44, "gfx1103"),
    (0x43, "gfx1150"), (0x4a, "gfx1151"), (0x55, "gfx1152"), (0x58, "gfx1153"), (0x57, "gfx1154"),
    (0x5d, "gfx1170"), (0x5e, "gfx1171"), (0x5c, "gfx1172"),
    (0x48, "gfx1200"), (0x4e, "gfx1201"), (0x49, "gfx1250"), (0x5a, "gfx1251"),
    (0x50, "gfx1310"),
    (0x51, "gfx9-generic"), (0x5f, "gfx9-4-generic"), (0x52, "gfx10-1-generic"),
    (0x53, "gfx10-3-generic"), (0x54, "gfx11-generic"), (0x62, "gfx11-7-generic"),
    (0x59, "gfx12-generic"), (0x5b, "gfx12-5-generic"), (0x63, "gfx13-generic"),
];

/// Each generic target, and the models that run its code.
const GENERIC_MEMBERS: &[(&str, &[&str])] = &[
    ("gfx9-generic", &["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"]),
    ("gfx9-4-generic", &["gfx942", "gfx950"]),
    ("gfx10-1-generic", &["gfx101"]),
    ("gfx10-3-generic", &["gfx103"]),
    ("gfx11-generic", &["gfx110", "gfx115"]),
    ("gfx11-7-generic", &["gfx117"]),
    ("gfx12-generic", &["gfx120"]),
    ("gfx12-5-generic", &["gfx125"]),
    ("gfx13-generic", &["gfx131"]),
];

impl Processor {
    /// The processor with this number, known or not.
    pub const fn from_machine(machine: u8) -> Self {
        Self(machine)
    }

    /// The processor's number in `e_flags`.
    pub const fn machine(self) -> u8 {
        self.0
    }

    /// The processor of this name, such as `gfx90a` or `gfx11-generic`, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        NAMES.iter().find(|(_, known)| known.eq_ignore_ascii_case(name)).map(|&(n, _)| Self(n))
    }

    /// The processor's name, unless it is newer than this crate.
    pub fn name(self) -> Option<&'static str> {
        NAMES.iter().find(|(machine, _)| *machine == self.0).map(|&(_, name)| name)
    }

    /// Every processor that has a name, oldest first and generic targets last.
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|&(machine, _)| Self(machine))
    }

    /// The major and minor version: (9, 0) for gfx90a, (10, 3) for gfx1031 and gfx10-3-generic.
    pub fn version(self) -> Option<(u8, u8)> {
        let digits = self.name()?.strip_prefix("gfx")?;
        let (major, minor) = match digits.strip_suffix("-generic") {
            Some(version) => version.split_once('-').unwrap_or((version, "0")),
            None => {
                let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
                (major, rest.get(..1)?)
            }
        };
        Some((major.parse().ok()?, minor.parse().ok()?))
    }

    /// Whether this is a generic target, whose code runs on several models.
    pub fn is_generic(self) -> bool {
        self.name().is_some_and(|name| name.ends_with("-generic"))
    }

    /// Whether code built for this processor runs on `device`.
    pub fn runs_on(self, device: Self) -> bool {
        let covers = |(generic, members): &(&str, &[&str])| {
            self.name() == Some(generic)
                && device.name().is_some_and(|name| members.iter().any(|m| name.starts_with(m)))
        };
        self == device || GENERIC_MEMBERS.iter().any(covers)
    }

    /// Whether its accumulation registers follow the other vector registers in one file.
    pub fn shares_vector_file(self) -> bool {
        matches!(self.version(), Some((9, 4..))) || self.name() == Some("gfx90a")
    }

    /// The wave sizes that the processor can run, its default first.
    pub fn wave_sizes(self) -> &'static [WaveSize] {
        match self.version() {
            Some((..=9, _)) => &[WaveSize::Wave64],
            Some((12, 5)) => &[WaveSize::Wave32],
            _ => &[WaveSize::Wave32, WaveSize::Wave64],
        }
    }

    /// The wave size that compilers choose unless told otherwise.
    pub fn default_wave_size(self) -> WaveSize {
        self.wave_sizes().first().copied().unwrap_or(WaveSize::Wave32)
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.pad(name),
            None => write!(f, "unknown-{:#04x}", self.0),
        }
    }
}

impl fmt::Debug for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
