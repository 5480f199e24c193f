//! A guard for readers that walk many sections.

use crate::{Elf, Error, Part, Section};

/// Hands out sections' contents until they add up to more than the file.
///
/// Sections do not share bytes in a sound file. Where thousands of headers name the same bytes,
/// walking each would be quadratic work.
#[derive(Debug)]
pub struct Claims {
    unclaimed: usize,
}

impl Claims {
    /// Starts a walk in which each section of `elf` is claimed at most once.
    pub fn new(elf: &Elf<'_>) -> Self {
        Self { unclaimed: elf.bytes().len() }
    }

    /// The section's [`data`](Section::data).
    pub fn data<'a>(&mut self, section: &Section<'a>) -> Result<&'a [u8], Error> {
        self.claim(section.part(), section.data()?)
    }

    pub(crate) fn claim<'a>(&mut self, part: Part, data: &'a [u8]) -> Result<&'a [u8], Error> {
        self.unclaimed = self.unclaimed.checked_sub(data.len()).ok_or(Error::Overlap(part))?;
        Ok(data)
    }
}
