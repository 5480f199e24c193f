//! Gives a report the labels, loops and branches of the functions that it lists in full.

use wavesym::flow::Graph;
use wavesym::isa::MAX_SIZE;
use wavesym::listing::Outline;
use wavesym::{ElfAddress, Function};
use wavesym_ranges::IntervalIndex;

use super::describe::Describer;
use super::profile::RawSite;
use crate::intern::Id;
use crate::report::control_flow;

impl Describer<'_> {
    /// Adds the outline of a function from its bytes.
    pub(super) fn outline_function(&mut self, object: Id, function: Function<'_>) {
        let span = function.span();
        let Ok(outline) = span.outline() else { return };
        let symbol_at = |address| {
            let callee = span.object().function_at(address)?;
            (callee.address() == address).then(|| callee.symbol())
        };
        self.add_outline(object, function.symbol(), outline, symbol_at);
    }

    /// Adds an outline from the text of each sampled function that a profile lists in full.
    /// `functions` has the start and the symbol of the function at each address.
    pub(super) fn outline_text(
        &mut self,
        object: Id,
        raw_sites: &[RawSite],
        functions: &IntervalIndex<(u64, &str)>,
    ) {
        let start_of = |raw: &RawSite| functions.get(raw.address).map(|&(start, _)| start);
        let symbol_at = |address: ElfAddress| {
            let &(start, symbol) = functions.get(address.0)?;
            (start == address.0).then_some(symbol)
        };
        for code in raw_sites.chunk_by(|a, b| start_of(a) == start_of(b)) {
            let Some(symbol) = symbol_at(ElfAddress(code[0].address)) else { continue };
            // A listing that was made from samples alone has holes, which could hide a loop's exit.
            let mut steps = code.windows(2).map(|pair| pair[1].address - pair[0].address);
            let is_whole = steps.all(|step| (1..=MAX_SIZE as u64).contains(&step));
            if is_whole && code.iter().any(|raw| raw.tally.weight() > 0) {
                let summary = |raw: &RawSite| control_flow(&self.strings[raw.text?]);
                let summaries = Vec::from_iter(code.iter().map(|raw| (raw.address, summary(raw))));
                let outline = Outline::of_graph(&Graph::of_summaries(&summaries));
                self.add_outline(object, symbol, outline, symbol_at);
            }
        }
    }

    fn add_outline<'s>(
        &mut self,
        object: Id,
        symbol: &str,
        outline: Outline,
        symbol_at: impl Fn(ElfAddress) -> Option<&'s str>,
    ) {
        for address in outline.outside_destinations() {
            let callee = symbol_at(address).map(|symbol| self.function(symbol));
            self.report.tables.callees.extend(callee.map(|callee| ((object, address.0), callee)));
        }
        let listing = (Some(object), Some(self.function(symbol)));
        self.report.tables.outlines.entry(listing).or_insert(outline);
    }
}
