//! Folded stacks, the input of flame graph tools.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use crate::intern::Map;
use crate::report::{Level, Report};

impl Report {
    /// Writes a line for each stack of functions: the kernel first, then what it called and what
    /// was inlined, joined by `;`, and then the weight. Unresolved samples are a frame in brackets,
    /// and a name that is inferred says so.
    pub fn write_folded(&self, out: impl Write) -> io::Result<()> {
        let mut by_number = Map::default();
        for (site, tally) in self.sites().filter(|(_, tally)| tally.weight() > 0) {
            let (_, weight) = by_number.entry(site.stack_key()).or_insert((site, 0));
            *weight = tally.weight().saturating_add(*weight);
        }

        // Each name is spelled once, and stacks are sorted by the ranks of theirs.
        let mut names = Map::default();
        let mut number = |level: Level<'_>| {
            let entry = names.entry(level.key());
            let index = entry.index();
            entry.or_insert_with(|| level.to_string());
            index
        };
        let stacks = by_number.into_values().map(|(site, weight)| {
            (Vec::from_iter(site.stack().into_iter().map(&mut number)), weight)
        });
        let stacks = Vec::from_iter(stacks);
        let sorted = Vec::from_iter(BTreeSet::from_iter(names.values()));
        let ranks =
            Vec::from_iter(names.values().map(|name| sorted.partition_point(|&n| n < name)));
        let mut by_name = BTreeMap::<Vec<usize>, u64>::new();
        for (stack, weight) in stacks {
            let sum = by_name.entry(stack.into_iter().map(|n| ranks[n]).collect()).or_default();
            *sum = sum.saturating_add(weight);
        }

        let mut out = io::BufWriter::new(out);
        for (stack, weight) in by_name {
            write_line(&mut out, stack.into_iter().map(|rank| sorted[rank].as_str()), weight)?;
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
