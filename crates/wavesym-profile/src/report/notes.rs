//! What a report says about its own gaps and guesses.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Why samples have no kernel, function, line or instruction to be counted under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Unresolved {
    /// The profile knows of no code object at the PC.
    UnknownObject,
    /// The PC is not at an instruction of its object.
    OutsideCode,
    /// In a recording, several objects had the address or id in turn, and no time was given.
    Reused,
    /// The object was not found, and the profile does not have the answer either.
    ObjectMissing,
    /// No kernel trace names the sample's dispatch.
    UnknownDispatch,
    /// No symbol covers the address.
    NoSymbol,
    /// There is no line information for the address.
    NoLine,
    /// The instruction could not be decoded.
    Undecoded,
    /// The samples do not say whether their waves issued.
    NotStochastic,
}

impl Unresolved {
    /// The reason in a few words.
    pub fn reason(self) -> &'static str {
        match self {
            Self::UnknownObject => "in no known code object",
            Self::OutsideCode => "not at an instruction of its code object",
            Self::Reused => "in one of several objects; a time would tell which",
            Self::ObjectMissing => "code object not found",
            Self::UnknownDispatch => "dispatch not in a kernel trace",
            Self::NoSymbol => "in no function",
            Self::NoLine => "no line information",
            Self::Undecoded => "instruction not decoded",
            Self::NotStochastic => "only stochastic sampling tells stalls",
        }
    }
}

impl fmt::Display for Unresolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.reason())
    }
}

/// A code object that has samples.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Object {
    /// Its URI in the first profile that has it, or else its id there.
    pub name: String,
    /// Where its bytes came from.
    pub origin: Origin,
    /// The major version of its GPU, as 9 for gfx942.
    pub(crate) generation: Option<u8>,
}

/// Says where it came from, or why it is missing.
impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match &self.origin {
            Origin::Named(source) => write!(f, "{name} was read from {source}"),
            Origin::Inferred(source) => {
                write!(f, "{name} is inferred to be {source}, whose size and kernels fit")
            }
            Origin::Missing(why) => write!(f, "{name} was not found: {why}"),
        }
    }
}

/// Where the bytes of a code object came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// It was read from this file, which the profile names or which was saved for it.
    Named(String),
    /// It was read from this file, the only one with the size and kernels that the profile gives.
    Inferred(String),
    /// It was not found, for this reason. The profile's own names, text and lines are used.
    Missing(String),
}

/// A warning about the inputs that affects the totals.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Note {
    /// This file ends early. The samples before the cut are counted.
    #[error(
        "{} is cut off, as by a killed job; only the samples before the cut are counted",
        .0.display()
    )]
    CutOff(PathBuf),
    /// This file is a profile, but has no samples.
    #[error("{} has no samples; rocprofv3 takes them with --pc-sampling-beta-enabled", .0.display())]
    NoSamples(PathBuf),
    /// A file or folder could not be read, so that samples may be missing. The message says why.
    #[error("{0}; it is left out")]
    LeftOut(String),
    /// A file was left out, since its name says that it is an earlier version of another.
    #[error(
        "{} is left out as a backup of {}; rename it if it is another run",
        file.display(), of.display()
    )]
    Backup {
        /// The file that was left out.
        file: PathBuf,
        /// The one that was read.
        of: PathBuf,
    },
    /// Two files seem to have the same samples, but are named as two ranks. Both are counted.
    #[error(
        "{} has the same samples as {}, and both are counted; remove it if it is a copy",
        file.display(), other.display()
    )]
    SameSamples {
        /// The later one.
        file: PathBuf,
        /// The earlier one.
        other: PathBuf,
    },
    /// A file was left out, since it is a copy of another or a listing made from it.
    #[error("{} is left out, since {} has its samples", file.display(), by.display())]
    Superseded {
        /// The file that was left out.
        file: PathBuf,
        /// The one that was read.
        by: PathBuf,
    },
    /// This CSV file has no kernel trace beside it.
    #[error("{} has no kernel trace beside it to name its kernels; rocprofv3 writes one with \
         --kernel-trace", .0.display())]
    NoKernelTrace(PathBuf),
    /// This file has execution masks that have lost digits, so its lanes are not counted.
    #[error("{} has execution masks that were rounded, as by a spreadsheet, so its active lanes are \
         not counted; use the file as the profiler wrote it", .0.display())]
    RoundedMasks(PathBuf),
    /// The object from this file has its inlined calls in a `.dwo` or `.dwp` file that was not found.
    #[error(
        "{0}: inlined calls are unknown, as no .dwo or .dwp was found; a function stands for all \
         that was inlined into it, and is marked as inferred"
    )]
    NoSplitUnit(String),
    /// Something could not be read, with the message that says what and why.
    #[error("{0}")]
    Unreadable(String),
}

impl Note {
    /// Whether it means that part of the input is not in the totals.
    pub(crate) fn is_loss(&self) -> bool {
        matches!(self, Self::CutOff(_) | Self::LeftOut(_))
    }
}
