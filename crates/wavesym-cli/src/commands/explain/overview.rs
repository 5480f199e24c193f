//! The table that `explain` gives for many functions: a line for each.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use wavesym::Target;
use wavesym::catalog::Entry;
use wavesym::explain::Explanation;
use wavesym::kernels::Occupancy;

use crate::console::Console;
use crate::output::{Align, Names, Style, Table, Waves};

/// What is kept of a function's explanation once its object is closed.
pub(super) struct FunctionLine {
    symbol: Arc<str>,
    target: Target,
    /// The index of its object, or its Triton config.
    origin: String,
    instructions: u64,
    loops: usize,
    largest_loop: Option<u64>,
    peak: Option<u16>,
    occupancy: Option<Occupancy>,
    spills: u64,
    spills_in_loops: u64,
    is_approximate: bool,
}

impl FunctionLine {
    pub(super) fn of(explanation: &Explanation, entry: &Entry, config: Option<&str>) -> Self {
        let outermost = || explanation.loops.iter().filter(|found| found.depth == 1);
        Self {
            symbol: explanation.subject.function.symbol().into(),
            target: explanation.subject.span.object().target(),
            origin: config.map_or_else(
                || entry.index().to_string(),
                |config| format!("{} {config}", entry.index()),
            ),
            instructions: explanation.mix.instructions,
            loops: explanation.loops.len(),
            largest_loop: outermost().map(|found| found.mix.instructions).max(),
            peak: explanation.peak.map(|peak| peak.vgprs),
            occupancy: explanation.resources.and_then(|resources| resources.occupancy),
            spills: explanation.mix.spills,
            spills_in_loops: outermost().map(|found| found.mix.spills).sum(),
            is_approximate: explanation.is_approximate,
        }
    }
}

#[derive(Default)]
pub(super) struct Overview {
    lines: Vec<FunctionLine>,
    /// A library has each long name once for every target.
    symbols: HashSet<Arc<str>>,
}

impl Overview {
    pub(super) fn extend(&mut self, lines: Vec<FunctionLine>) {
        for mut line in lines {
            match self.symbols.get(&line.symbol) {
                Some(known) => line.symbol = known.clone(),
                None => _ = self.symbols.insert(line.symbol.clone()),
            }
            self.lines.push(line);
        }
    }

    pub(super) fn print(&self, names: Names, console: &mut Console) -> Result<()> {
        let Some(first) = self.lines.first() else { return Ok(()) };
        let has_origins = self.lines.iter().any(|line| line.origin != first.origin);
        let mut headings = Vec::from_iter(has_origins.then_some(("object", Align::Left)));
        headings.push(("target", Align::Left));
        let figures = ["instructions", "loops", "largest", "peak", "waves", "spills", "in loops"];
        headings.extend(figures.map(|heading| (heading, Align::Right)));
        headings.push(("function", Align::Left));

        let mut table = Table::new(&headings);
        let symbols = Vec::from_iter(self.lines.iter().map(|line| &*line.symbol));
        for (line, name) in self.lines.iter().zip(names.of_symbols(&symbols, console.threads())) {
            if has_origins {
                table.cell(&line.origin);
            }
            table
                .cell(line.target)
                .cell(line.instructions)
                .cell(line.loops)
                .maybe(line.largest_loop);
            let mark = if line.is_approximate { "~" } else { "" };
            table
                .maybe(line.peak.map(|peak| format!("{mark}{peak}")))
                .maybe(line.occupancy.map(Waves));
            for spills in [line.spills, line.spills_in_loops] {
                table.styled(if spills > 0 { Style::Warning } else { Style::Plain }, spills);
            }
            table.styled(Style::Function, name);
        }
        table.print(console)?;
        if self.lines.iter().any(|line| line.is_approximate) {
            console
                .push("\n")
                .styled(Style::Faint, "~: approximate, as some of the code cannot be followed");
        }
        console
            .push("\n")
            .styled(Style::Faint, "--kernel NAME explains a function in full")
            .push("\n");
        Ok(())
    }
}
