//! Finds and counts instructions by their text.

use std::collections::HashMap;
use std::str::FromStr;

use regex::bytes::{Regex, RegexBuilder};

use crate::isa::{TEXT_CAPACITY, Unsupported};
use crate::{CodeObject, ElfAddress};

/// A regular expression that is searched for in the text of each instruction, in any letter case.
#[derive(Clone, Debug)]
pub struct InstructionPattern(Regex);

impl InstructionPattern {
    /// How many instructions match in each kernel's own code, by the address of its function.
    pub fn count_by_kernel(
        &self,
        object: &CodeObject<'_>,
    ) -> Result<HashMap<ElfAddress, u64>, Unsupported> {
        // Threads that share an expression contend for its scratch space.
        let expression = self.0.clone();
        let mut text = [0; TEXT_CAPACITY];
        let mut counts = HashMap::new();
        for span in object.spans() {
            let Some(kernel) = span.function().filter(|function| function.is_kernel()) else {
                continue;
            };
            let matching = span.instructions()?.filter(|decoded| {
                let length = decoded.write(&mut text);
                expression.is_match(&text[..length])
            });
            *counts.entry(kernel.address()).or_default() += matching.count() as u64;
        }
        Ok(counts)
    }
}

impl FromStr for InstructionPattern {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Self, regex::Error> {
        RegexBuilder::new(text).case_insensitive(true).unicode(false).build().map(Self)
    }
}
