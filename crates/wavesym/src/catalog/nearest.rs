//! Finds the names that may have been meant by one that matches nothing.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use wavesym_names::{respelled, spellings};

const SUGGESTIONS: usize = 3;
/// Names that are less alike than this, in percent, are not worth suggesting.
const LEAST_LIKENESS: u8 = 80;
/// Comparing takes quadratic time, and a generated name can have hundreds of characters.
const COMPARED_CHARACTERS: usize = 40;

/// The few names that are nearest to a wanted one, among those that it has been offered.
pub(crate) struct NearestNames {
    wanted: String,
    wanted_identifier: String,
    /// The likeness of the identifiers, the length of the common start, and the symbol.
    best: BTreeSet<(Reverse<u8>, Reverse<usize>, String)>,
}

impl NearestNames {
    pub(crate) fn to(wanted: &str) -> Self {
        let wanted = respelled(wanted);
        Self { wanted_identifier: identifier(&wanted), wanted, best: BTreeSet::new() }
    }

    pub(crate) fn offer(&mut self, symbol: &str, name: &str) {
        let likeness = strsim::jaro_winkler(&self.wanted_identifier, &identifier(name));
        let likeness = (likeness * 100.0) as u8;
        if likeness < LEAST_LIKENESS {
            return;
        }
        // The instances of a template differ only after their identifier.
        let common_start = |spelling: &str| {
            spelling.bytes().zip(self.wanted.bytes()).take_while(|(a, b)| a == b).count()
        };
        let common = spellings(name).into_iter().map(common_start).max().unwrap_or(0);
        self.best.insert((Reverse(likeness), Reverse(common), symbol.into()));
        if self.best.len() > SUGGESTIONS {
            self.best.pop_last();
        }
    }

    /// Their symbols, the nearest first.
    pub(crate) fn symbols(&self) -> Vec<&str> {
        self.best.iter().map(|(.., symbol)| symbol.as_str()).collect()
    }
}

/// The start of a name without its scopes and arguments, in lower case.
fn identifier(name: &str) -> String {
    wavesym_names::identifier(name).to_lowercase().chars().take(COMPARED_CHARACTERS).collect()
}
