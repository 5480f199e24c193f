//! Program counters, and how they are written.

use core::fmt;
use core::str::FromStr;

/// An address in a running process, on the host or on a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuntimeAddress(pub u64);

/// The number of one load of an object. The GPU runtime counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub u64);

impl ObjectId {
    /// What a sample carries in place of an id when the runtime knows no object at its PC.
    pub const NONE: Self = Self(0);
}

/// A program counter, in either form that a profiler gets.
///
/// As text it is `ADDRESS` or `ID:OFFSET`. The id is decimal; the others are hex, with or without
/// `0x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pc {
    /// An address, which only means something until its object is unloaded.
    Loaded(RuntimeAddress),
    /// An offset into one load, which keeps its meaning after the object is unloaded.
    InObject {
        /// The load. With [`ObjectId::NONE`], `offset` is an address.
        id: ObjectId,
        /// The distance from the load's [base](crate::Load::base). It is not a file offset.
        offset: u64,
    },
}

impl Pc {
    /// The same PC, in the form [`Pc::Loaded`] if it names no object.
    #[inline]
    pub fn normalized(self) -> Self {
        match self {
            Self::InObject { id: ObjectId::NONE, offset } => Self::Loaded(RuntimeAddress(offset)),
            pc => pc,
        }
    }
}

impl From<RuntimeAddress> for Pc {
    #[inline]
    fn from(address: RuntimeAddress) -> Self {
        Self::Loaded(address)
    }
}

/// The text is not a [`Pc`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a run-time address in hex, or ID:OFFSET with a decimal id and a hex offset")]
#[non_exhaustive]
pub struct ParsePcError;

impl FromStr for Pc {
    type Err = ParsePcError;

    fn from_str(text: &str) -> Result<Self, ParsePcError> {
        let number = |digits: &str, radix| {
            if digits.starts_with('+') {
                return Err(ParsePcError);
            }
            u64::from_str_radix(digits, radix).map_err(|_| ParsePcError)
        };
        let hex = |text: &str| {
            number(text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).unwrap_or(text), 16)
        };
        Ok(match text.split_once(':') {
            Some((id, offset)) => {
                Self::InObject { id: ObjectId(number(id.trim(), 10)?), offset: hex(offset.trim())? }
            }
            None => Self::Loaded(RuntimeAddress(hex(text.trim())?)),
        })
    }
}

impl fmt::Display for Pc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Loaded(address) => address.fmt(f),
            Self::InObject { id, offset } => write!(f, "{id}:{offset:#x}"),
        }
    }
}

impl fmt::Display for RuntimeAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
