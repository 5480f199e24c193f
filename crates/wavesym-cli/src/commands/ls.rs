//! `wavesym ls`.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wavesym::catalog::{self, Entry, Summary};

use crate::console::{Console, Status};
use crate::input::{self, Selection};
use crate::output::{Align, JsonLines, Progress, Shown, Style, Table};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders that hold GPU code, or code object URIs
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Give a row for each target, with its totals
    #[arg(long)]
    targets: bool,
}

/// An entry, with its summary if it is a sound code object.
type Listed<'c> = (&'c Entry, Option<Summary>);

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    let mut separator = "";
    input::each(&args.inputs, console, |input, console| {
        let catalog = input::open_with(input, console, |options| options.summaries = true)?;
        let listed = summarize(&catalog.select(args.selection.choice())?, console);
        if args.inputs.len() > 1 && !console.json() {
            console.push(separator).styled(Style::Heading, input.display()).push(":\n");
            separator = "\n";
        }
        match (args.targets, console.json()) {
            (true, _) => print_targets(input, &listed, console),
            (false, true) => print_rows(input, &listed, console),
            (false, false) => print_table(&listed, console),
        }
    })
}

fn summarize<'c>(entries: &[&'c Entry], console: &mut Console) -> Vec<Listed<'c>> {
    let (mut listed, mut errors) = (Vec::new(), Vec::new());
    let progress = Progress::new("listing");
    let Ok(()) = catalog::for_each(entries, console.threads(), Entry::summary, |entry, summary| {
        listed.push((entry, summary.map_err(|error| errors.push(error)).unwrap_or(None)));
        progress.set(listed.len() as u64, entries.len() as u64);
        Ok::<(), Infallible>(())
    });
    drop(progress);
    let status = if errors.len() == entries.len() { Status::Unusable } else { Status::Failed };
    errors.iter().for_each(|error| console.error(status, error));
    listed
}

fn print_rows(input: &Path, listed: &[Listed<'_>], console: &mut Console) -> Result<()> {
    for (entry, summary) in listed {
        console.row(|row| {
            row.field("index", entry.index())
                .field("target", entry.target_name().as_deref())
                .field("size", entry.size())
                .field("uri", entry.uri().as_deref())
                .field("kernels", summary.map(|summary| summary.kernels))
                .field("debug_info", summary.map(|summary| summary.debug_info))
                .field("version", summary.and_then(|summary| summary.version))
                .field("kind", entry.kind().name())
                .field("input", Shown(input.display()))
                .field("file", Shown(entry.file().display()))
                .values("members", entry.members());
        });
        console.spill()?;
    }
    Ok(())
}

fn print_table(listed: &[Listed<'_>], console: &mut Console) -> Result<()> {
    let mut table = Table::new(&[
        ("index", Align::Right),
        ("target", Align::Left),
        ("kind", Align::Left),
        ("version", Align::Right),
        ("size", Align::Right),
        ("kernels", Align::Right),
        ("debug", Align::Left),
    ]);
    for (entry, summary) in listed {
        table.cell(entry.index()).maybe(entry.target_name()).cell(entry.kind().name());
        table.maybe(summary.and_then(|summary| summary.version));
        table.cell(entry.size()).maybe(summary.map(|summary| summary.kernels));
        table.maybe(summary.map(|summary| if summary.debug_info { "yes" } else { "no" }));
    }
    let locations = listed.iter().map(|(entry, _)| (Style::Plain, entry.location()));
    Ok(table.print_with(console, "location", locations)?)
}

#[derive(Default)]
struct Totals {
    objects: usize,
    size: u64,
    kernels: Option<usize>,
}

fn print_targets(input: &Path, listed: &[Listed<'_>], console: &mut Console) -> Result<()> {
    let mut targets = BTreeMap::<_, Totals>::new();
    for (entry, summary) in listed {
        let version = entry.target().and_then(|target| target.processor.version());
        let order = version.unwrap_or((u8::MAX, 0));
        let totals = targets.entry((order, entry.target_name(), entry.kind().name())).or_default();
        totals.objects += 1;
        totals.size += entry.size();
        if let Some(summary) = summary {
            *totals.kernels.get_or_insert(0) += summary.kernels;
        }
    }
    let mut table = Table::new(&[
        ("target", Align::Left),
        ("kind", Align::Left),
        ("objects", Align::Right),
        ("kernels", Align::Right),
        ("size", Align::Right),
    ]);
    for ((_, target, kind), Totals { objects, size, kernels }) in targets {
        if console.json() {
            console.row(|row| {
                row.field("target", target.as_deref())
                    .field("kind", kind)
                    .field("objects", objects);
                row.field("kernels", kernels).field("size", size);
                row.field("input", Shown(input.display()));
            });
        } else {
            table.maybe(target).cell(kind).cell(objects).maybe(kernels).cell(size);
        }
    }
    if console.json() { Ok(()) } else { Ok(table.print(console)?) }
}
