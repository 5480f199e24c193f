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
        let mut by_number = Map::default();
        for (site, tally) in self.sites().filter(|(_, tally)| tally.weight() > 0) {
            let (_, weight) = by_number.entry(site.stack_key()).or_insert((site, 0));
            *weight = tally.weight().saturating_add(*weight);
        }

        let mut by_name = BTreeMap::<Vec<String>, u64>::new();
        for (site, weight) in by_number.into_values() {
            let frames = site.stack().iter().map(ToString::to_string).collect();
            let sum = by_name.entry(frames).or_default();
            *sum = sum.saturating_add(weight);
        }

        let mut out = io::BufWriter::new(out);
        for (frames, weight) in by_name {
            write_line(&mut out, frames.iter().map(|frame| &**frame), weight)?;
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
