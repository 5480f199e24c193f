//! What people see of a diff: the totals, and the changes that matter most.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use wavesym::kernels::{Change, Diff, Figure, Listed, Pair, TargetDiff, Verdict};

use super::Args;
use crate::console::Console;
use crate::output::{Align, Style, Table, triton_folder};

/// How many kernels a summary names. With its other lines, that fills a screen.
const ROWS: usize = 14;
/// How many changes a summary shows for each.
const CHANGES: usize = 2;
const LINE_WIDTH: usize = 100;

const VERDICTS: [Verdict; 6] = {
    use Verdict::*;
    [Regressed, Improved, Changed, Added, Removed, Same]
};

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Regressed => Style::Error,
        Verdict::Improved => Style::Good,
        _ => Style::Plain,
    }
}

pub(super) fn print(diff: &Diff, args: &Args, console: &mut Console) -> Result<()> {
    let in_both = |target: &&TargetDiff| target.old.is_some() && target.new.is_some();
    let compared = diff.targets.iter().filter(in_both).flat_map(|target| &target.pairs);
    // An added or removed target would flood the list with added or removed kernels.
    let mut listed =
        if args.all { Vec::from_iter(diff.pairs()) } else { compared.clone().collect() };
    listed.retain(|pair| pair.verdict() != Verdict::Same);
    listed.sort_by_cached_key(|pair| pair.urgency());
    if !listed.is_empty() {
        print_kernels(diff, &listed, args, console)?;
    }

    let targets = |keep: &dyn Fn(&TargetDiff) -> bool| {
        Vec::from_iter(diff.targets.iter().filter(|t| keep(t)))
    };
    print_targets("compared", &targets(&|target| in_both(&target)), console);
    print_targets("only old", &targets(&|target| target.new.is_none()), console);
    print_targets("only new", &targets(&|target| target.old.is_none()), console);
    console.styled(Style::Heading, "kernels ").push(" ");
    for verdict in VERDICTS {
        let count = compared.clone().filter(|pair| pair.verdict() == verdict).count();
        let style = if count > 0 { style(verdict) } else { Style::Faint };
        console.push(" ").styled(style, format_args!("{count} {}", verdict.name()));
        console.push(if verdict == Verdict::Same { "\n" } else { "," });
    }
    Ok(())
}

fn print_kernels(diff: &Diff, listed: &[&Pair], args: &Args, console: &mut Console) -> Result<()> {
    let ambiguous = names_in_several_files(diff);
    let place = |pair: &Pair| {
        let kernel = pair.either();
        if ambiguous.contains(kernel.symbol()) { place_of(kernel) } else { String::new() }
    };
    // A summary shows a kernel once for each verdict, on the target where it is most pressing.
    let (mut rows, mut places) = (Vec::<(&Pair, usize)>::new(), HashMap::<_, usize>::new());
    for &pair in listed {
        let key = (pair.either().symbol(), pair.verdict(), place(pair));
        match places.get(&key).filter(|_| !args.all) {
            Some(&place) => rows[place].1 += 1,
            None => {
                places.insert(key, rows.len());
                rows.push((pair, 0));
            }
        }
    }
    let hidden = if args.all { 0 } else { rows.len().saturating_sub(ROWS) };
    rows.truncate(rows.len() - hidden);

    let kernels = Vec::from_iter(rows.iter().map(|(pair, _)| pair.either()));
    let has_places = rows.iter().any(|(pair, _)| !place(pair).is_empty());
    let headings = ["", "target", "where", "change", "kernel"].map(|name| (name, Align::Left));
    let headings = headings.into_iter().filter(|&(name, _)| name != "where" || has_places);
    let mut table = Table::new(&Vec::from_iter(headings));
    for (&(pair, others), name) in rows.iter().zip(args.names.of(&kernels, console.threads())) {
        let (verdict, target) = (pair.verdict(), pair.either().target);
        table.styled(style(verdict), verdict.name());
        match others {
            0 => table.cell(target),
            _ => table.cell(format_args!("{target} +{others}")),
        };
        if has_places {
            table.cell(place(pair));
        }
        table.cell(changes(pair, if args.all { usize::MAX } else { CHANGES }));
        table.styled(Style::Function, name);
    }
    table.print(console)?;
    if hidden > 0 {
        let note = format_args!(
            "and {hidden} more; --all lists them, and --arch or --kernel narrows them"
        );
        console.styled(Style::Faint, note).push("\n");
    }
    console.push("\n");
    Ok(())
}

/// The kernels that some target has in more than one file.
fn names_in_several_files<'a>(diff: &Diff<'a>) -> HashSet<&'a str> {
    let neighbours = diff.targets.iter().flat_map(|target| target.pairs.windows(2));
    let namesakes = neighbours.map(|two| (two[0].either(), two[1].either())).filter(|(a, b)| {
        a.symbol() == b.symbol() && a.entry.path_in_folder() != b.entry.path_in_folder()
    });
    namesakes.map(|(kernel, _)| kernel.symbol()).collect()
}

/// What tells a kernel from those of its name in other files: its file, and its Triton config.
fn place_of(kernel: &Listed) -> String {
    let path = kernel.entry.path_in_folder().unwrap_or(kernel.entry.file());
    let file = triton_folder(kernel).unwrap_or_else(|| path.display().to_string());
    match &kernel.config {
        Some(config) => format!("{file} {config}"),
        None => file,
    }
}

/// Up to `most` of a kernel's changes, those that earned its verdict first.
fn changes(pair: &Pair, most: usize) -> String {
    let mut changes = Vec::from_iter(pair.changes());
    changes.sort_by_key(|change| change.verdict());
    let shown = |figure, value: Option<u64>, kernel: Option<&Listed>| {
        let occupancy = kernel.and_then(|kernel| kernel.resources.occupancy);
        let is_bound = figure == Figure::Waves && occupancy.is_some_and(|it| it.is_upper_bound);
        value.map_or("?".into(), |value| format!("{}{value}", if is_bound { "≤" } else { "" }))
    };
    let stack =
        pair.stack_change().map(|now| if now { "dynamic stack" } else { "no dynamic stack" });
    let mut parts = Vec::from_iter(stack.map(String::from));
    parts.extend(changes.iter().map(|&Change { figure, old, new, .. }| {
        let (old, new) = (shown(figure, old, pair.before()), shown(figure, new, pair.after()));
        format!("{figure} {old} -> {new}")
    }));
    if parts.is_empty() && pair.code_differs() == Some(true) {
        parts.push("instructions".into());
    }
    if parts.len() > most {
        parts.splice(most.., ["…".into()]);
    }
    parts.join(", ")
}

fn print_targets(heading: &'static str, targets: &[&TargetDiff], console: &mut Console) {
    let mut column = LINE_WIDTH;
    for (number, target) in targets.iter().enumerate() {
        let name = match (target.old, target.new) {
            (Some(old), Some(new)) if old != new => format!("{old}->{new}"),
            (old, new) => new.or(old).map(|target| target.to_string()).unwrap_or_default(),
        };
        if column + 1 + name.len() > LINE_WIDTH {
            match number {
                0 => console.styled(Style::Heading, heading).push(" "),
                _ => console.push("\n").spaces(heading.len() + 1),
            };
            column = heading.len() + 1;
        }
        console.push(" ").name(&name);
        column += 1 + name.len();
    }
    console.push(if targets.is_empty() { "" } else { "\n" });
}
