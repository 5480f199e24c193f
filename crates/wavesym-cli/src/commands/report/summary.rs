//! The default output: one screen that says where the time goes.

use std::io;

use wavesym_profile::report::{Activity, By, Rank, Report, Subject, Unit};

use super::Args;
use super::table::{self, Share};
use crate::console::Console;
use crate::output::Style;

/// The rows of each table, and the items of each line above them.
const TOP: usize = 5;

pub(super) fn print(report: &Report, args: &Args, console: &mut Console) -> io::Result<()> {
    headline(report, console);
    let mut kernels = 0;
    for by in [By::Kernel, By::Function, By::Line, By::Instruction] {
        let top = report.top(by, args.rank(), args.top.unwrap_or(TOP));
        let resolved = top.rows.iter().filter(|row| !matches!(row.subject, Subject::Unresolved(_)));
        let says_something = match (by, resolved.count() + top.more) {
            (By::Kernel, count) => {
                kernels = count;
                count + top.rows.len() > 0
            }
            // With nothing called or inlined, this table would repeat that of the kernels.
            (By::Function, count) => count != kernels,
            (_, count) => count > 0,
        };
        if says_something {
            console.push("\n");
            table::print(report, by, &top, args, console)?;
        }
    }
    Ok(())
}

fn headline(report: &Report, console: &mut Console) {
    let total = report.total();
    let weight = total.weight();
    let files = report.files().len();
    console.styled(Style::Heading, format_args!("{weight} {}", report.unit().name()));
    if files > 1 {
        console.show(format_args!(" from {files} files"));
    }
    if report.unit() == Unit::Cycles {
        let traced = total.traced();
        let stalled = Share(traced.stall, weight);
        console.show(format_args!(", {stalled:.0} stalled, {} instructions run", traced.hits));
    }
    if total.stochastic() > 0 {
        let issued = Share(total.count(Activity::Issued), total.stochastic());
        console.show(format_args!(", {issued:.0} issued"));
    }
    if let Some(lanes) = total.mean_lanes() {
        console.show(format_args!(", {lanes:.1} lanes active"));
    }
    console.push("\n");

    let stalls =
        total.stalls().into_iter().take(TOP - 1).map(|(stall, count)| (stall.name(), count));
    shares("stalls: ", stalls, total.stochastic(), console);
    let classes = report.totals(By::Class, Rank::Own);
    let classes = classes.iter().filter_map(|row| match row.subject {
        Subject::Class(name) => Some((name, row.own.weight())),
        _ => None,
    });
    shares("classes:", classes.take(TOP), weight, console);
}

/// A line of names and their shares, unless there are none.
fn shares<'a>(
    title: &'static str,
    parts: impl Iterator<Item = (&'a str, u64)>,
    whole: u64,
    console: &mut Console,
) {
    let parts: Vec<_> =
        parts.map(|(name, part)| format!("{:.0} {name}", Share(part, whole))).collect();
    if !parts.is_empty() {
        console.styled(Style::Faint, title).push(" ").line(parts.join(", "));
    }
}
