//! The loops of two kernels, side by side.

use anyhow::Result;
use wavesym::explain::{Explanation, LoopSummary, Mix};

use crate::console::Console;
use crate::output::{Align, Style, Table};

/// How many loops of each kernel fit a screen.
const LOOPS: usize = 3;

/// Prints the mix of both kernels, and then of their loops, the largest of each first.
pub(super) fn print(kernels: &[Explanation; 2], all: bool, console: &mut Console) -> Result<()> {
    let mut table = Table::new(&[("", Align::Left), ("old", Align::Right), ("new", Align::Right)]);
    table.styled(Style::Heading, "peak VGPRs");
    kernels.iter().for_each(|kernel| _ = table.maybe(kernel.peak.map(|peak| peak.vgprs)));
    let loops = kernels.each_ref().map(|kernel| kernel.largest_loops());
    let count = loops[0].len().max(loops[1].len());
    if count == 0 {
        table.styled(Style::Heading, "no loop").cell("").cell("");
        add_mixes(&mut table, kernels.each_ref().map(|kernel| Some(&kernel.mix)));
    }
    let shown = if all { count } else { count.min(LOOPS) };
    for rank in 0..shown {
        let both = loops.each_ref().map(|loops| loops.get(rank).copied());
        table.styled(Style::Heading, "loop");
        both.iter().for_each(|found| _ = table.maybe(found.map(LoopSummary::title)));
        add_mixes(&mut table, both.map(|found| Some(&found?.mix)));
    }
    table.print(console)?;
    if count > shown {
        console
            .styled(Style::Faint, format_args!("and {} smaller; --all lists them", count - shown))
            .push("\n");
    }
    console.push("\n");
    Ok(())
}

/// A row for each kind of instruction that either has.
fn add_mixes(table: &mut Table, mixes: [Option<&Mix>; 2]) {
    table.cell("  instructions");
    mixes.iter().for_each(|mix| _ = table.maybe(mix.map(|mix| mix.instructions)));
    for (index, (_, name, _)) in Mix::default().kinds().into_iter().enumerate() {
        let [old, new] = mixes.map(|mix| Some(mix?.kinds()[index].2));
        if old.max(new) > Some(0) {
            table.cell(format_args!("  {name}")).maybe(old).maybe(new);
        }
    }
}
