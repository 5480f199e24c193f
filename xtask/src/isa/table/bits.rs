//! Where a field's bits come from.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result};

/// One bit of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Bit {
    /// The instruction's bit at this position.
    At(u8),
    /// A bit that the encoding implies.
    Is(bool),
}

/// A field's bits, lowest first. Written as runs: `=00,48:5` is two zeros, then five bits from 48.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Bits(pub(crate) Vec<Bit>);

impl Bits {
    pub(crate) fn run(position: u8, width: u8) -> Self {
        Self((position..position + width).map(Bit::At).collect())
    }

    pub(crate) fn constant(value: u32) -> Self {
        Self((0..32 - value.leading_zeros()).map(|n| Bit::Is(value >> n & 1 == 1)).collect())
    }

    /// Bit `n`; those past the end are zero.
    pub(crate) fn bit(&self, n: usize) -> Bit {
        self.0.get(n).copied().unwrap_or(Bit::Is(false))
    }

    pub(crate) fn slice(&self, first: usize, width: usize) -> Self {
        Self((first..first + width).map(|n| self.bit(n)).collect())
    }

    /// These bits, with others above them.
    pub(crate) fn then(mut self, higher: impl IntoIterator<Item = Bit>) -> Self {
        self.0.extend(higher);
        self
    }

    /// Without the zeros at the top.
    pub(crate) fn trimmed(mut self) -> Self {
        while self.0.pop_if(|bit| *bit == Bit::Is(false)).is_some() {}
        self
    }

    /// The positions of the bits that are stored.
    pub(crate) fn positions(&self) -> impl Iterator<Item = u8> + Clone {
        self.0.iter().filter_map(|bit| if let Bit::At(at) = bit { Some(*at) } else { None })
    }

    /// The field's value when its stored bits, side by side, are `stored`.
    pub(crate) fn value(&self, mut stored: u32) -> u32 {
        let mut next = |bit: &Bit| match *bit {
            Bit::Is(set) => u32::from(set),
            Bit::At(_) => (stored & 1, stored >>= 1).0,
        };
        self.0.iter().enumerate().map(|(n, bit)| next(bit) << n).sum()
    }
}

impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let continues = |a: &Bit, b: &Bit| match (a, b) {
            (Bit::At(a), Bit::At(b)) => a + 1 == *b,
            _ => matches!((a, b), (Bit::Is(_), Bit::Is(_))),
        };
        let digit = |bit: &Bit| if *bit == Bit::Is(true) { '1' } else { '0' };
        let runs = self.0.chunk_by(continues).map(|run| match run {
            [Bit::At(position)] => position.to_string(),
            [Bit::At(position), ..] => format!("{position}:{}", run.len()),
            _ => format!("={}", run.iter().rev().map(digit).collect::<String>()),
        });
        f.pad(&if self.0.is_empty() { "-".into() } else { runs.collect::<Vec<_>>().join(",") })
    }
}

impl FromStr for Bits {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.split(',').filter(|run| *run != "-").try_fold(Self::default(), |bits, run| {
            Ok(match (run.strip_prefix('='), run.split_once(':').unwrap_or((run, "1"))) {
                (Some(digits), _) => bits.then(digits.bytes().rev().map(|d| Bit::Is(d == b'1'))),
                (None, (position, width)) => {
                    bits.then(Self::run(position.parse()?, width.parse()?).0)
                }
            })
        })
    }
}
