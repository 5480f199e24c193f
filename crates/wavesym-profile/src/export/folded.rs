//! Folded stacks, the input of flame graph tools.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::intern::Map;
use crate::report::Report;

impl Report {
    /// Writes a line for each stack of functions: the kernel first, then what it called and what
    /// was inlined, joined by `;`, and then the weight. Unresolved samples are a frame in brackets,
    /// and a name that is inferred says so.
    pub fn write_folded(&self, out: impl Write) -> io::Result<()> {
        let mut by_key = Map::default();
        for (site, tally) in self.sampled_sites() {
            let (_, weight) = by_key.entry(site.stack_key()).or_insert_with(|| (site.stack(), 0));
            *weight = tally.weight().saturating_add(*weight);
        }
        let mut names = Map::default();
        for &level in by_key.values().flat_map(|(stack, _)| stack) {
            names.entry(level).or_insert_with(|| level.name(&self.tables));
        }
        let mut by_names = BTreeMap::<Vec<&str>, u64>::new();
        for (stack, weight) in by_key.values() {
            let sum =
                by_names.entry(stack.iter().map(|level| &*names[level]).collect()).or_default();
            *sum = sum.saturating_add(*weight);
        }

        let mut out = io::BufWriter::new(out);
        for (stack, weight) in by_names {
            write_line(&mut out, stack.into_iter(), weight)?;
        }
        out.flush()
    }
}

/// Writes one stack, outermost frame first.
pub(crate) fn write_line<'f>(
    out: &mut impl Write,
    frames: impl Iterator<Item = &'f str>,
    weight: u64,
) -> io::Result<()> {
    for (depth, frame) in frames.enumerate() {
        write!(out, "{}{}", if depth == 0 { "" } else { ";" }, super::printable(frame, &[';']))?;
    }
    writeln!(out, " {weight}")
}
