//! A PC with its time, which a recording can resolve.

use std::str::FromStr;

use crate::{ParsePcError, Pc};

/// A PC and, if that is known, when it was sampled. As text it is a [`Pc`], or `PC@TIME` with a decimal time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sample {
    /// The PC.
    pub pc: Pc,
    /// The time, by the clock that the recorder was given.
    pub time: Option<u64>,
}

/// The text is not a [`Sample`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseSampleError {
    /// The part before `@` is not a PC.
    #[error(transparent)]
    Pc(#[from] ParsePcError),
    /// The part after `@` is not a decimal number.
    #[error("expected a time in decimal after @")]
    Time,
}

impl FromStr for Sample {
    type Err = ParseSampleError;

    #[inline]
    fn from_str(text: &str) -> Result<Self, ParseSampleError> {
        let Some((pc, time)) = text.split_once('@') else {
            return Ok(Self { pc: text.parse()?, time: None });
        };
        let time = time.trim().parse().map_err(|_| ParseSampleError::Time)?;
        Ok(Self { pc: pc.parse()?, time: Some(time) })
    }
}
