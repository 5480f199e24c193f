//! `wavesym markers`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use wavesym::file::Access;
use wavesym_profile::create_output;
use wavesym_profile::markers::{
    ChromeTrace, Event, Funcmaps, Mark, Options, Slot, Stack, Stacks, Tally, TraceFolder,
};

use crate::console::{Console, Status};
use crate::input::{self, Selection};
use crate::output::{Align, JsonLines, Row, Style, Table};
use crate::{advice, arguments};

/// Indentation stops here, because a trace that has lost its exits nests very deeply.
const DEEPEST_INDENT: usize = 32;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder with shaderdata_*.json files, or one above such folders
    trace_dir: PathBuf,
    /// A file or folder with the traced code, if it was not saved beside the trace
    #[arg(long, value_name = "PATH")]
    code_objects: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// What to print
    #[arg(long, default_value = "table")]
    format: Format,
    /// Write the folded stacks or the timeline to this file, or - for standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Take out each marker's delay on its way to the trace, where its word has clock bits
    #[arg(long)]
    correct_clock: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Own and total cycles of each stack
    Table,
    /// Each point event, with its payload or its lanes' addresses
    Points,
    /// Folded stacks, for a flame graph
    Folded,
    /// A timeline for Perfetto, in Chrome's trace event format
    #[value(alias = "perfetto")]
    Chrome,
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    let is_export = matches!(args.format, Format::Folded | Format::Chrome);
    let output = arguments::output_file(&args.output);
    ensure!(is_export || output.is_none(), "--output needs --format folded or chrome");
    ensure!(!is_export || !console.json(), "--json needs --format table or points");

    let mut options = Options::default();
    options.correct_clock = args.correct_clock;
    options.threads = console.threads();
    options.access = Access::Map;
    options.limits = console.all_limits();
    let folder = TraceFolder::open(&args.trace_dir, &options)?;
    let mut given = Funcmaps::default();
    let mut inputs = Vec::from_iter(folder.files());
    for path in &args.code_objects {
        inputs.push(path.clone());
        let added = input::open(path, console).and_then(|catalog| {
            inputs.extend(catalog.entries().iter().map(|entry| entry.file().to_owned()));
            Ok(given.add_entries(&catalog.objects(args.selection.choice())?, options.threads))
        });
        // Other objects may still name the markers, so only a path that does not exist is fatal.
        match added {
            Ok(problems) => problems.iter().for_each(|why| console.error(Status::Failed, why)),
            Err(why) if path.exists() => console.error(Status::Failed, why),
            Err(why) => return Err(why),
        }
    }

    let tally = match (args.format, output) {
        (Format::Table, _) => {
            let (stacks, tally) = folder.stacks(&given)?;
            if console.json() { rows(&stacks, console) } else { table(&stacks, console) }?;
            tally
        }
        (Format::Points, _) => points(&folder, &given, console)?,
        (format, None) => export(format, &folder, &given, &mut *console)?,
        (format, Some(path)) => {
            let mut file = create_output(path, &inputs)?;
            let tally = export(format, &folder, &given, &mut file)?;
            file.finish().map(|()| tally)?
        }
    };
    tally.warnings().iter().for_each(|warning| console.warn(warning));
    tally.failures().iter().for_each(|failure| console.error(Status::Failed, failure));
    if tally.unnamed_waves() > 0 {
        console.help(advice::SEARCH);
    }
    Ok(())
}

fn export(
    format: Format,
    folder: &TraceFolder,
    given: &Funcmaps,
    out: impl Write,
) -> Result<Tally> {
    if format == Format::Folded {
        let (stacks, tally) = folder.stacks(given)?;
        return Ok(stacks.write_folded(out).map(|()| tally)?);
    }
    let mut timeline = ChromeTrace::new(out)?;
    let tally = folder.replay(given, |event| anyhow::Ok(timeline.add(event)?))?;
    Ok(timeline.finish().map(|_| tally)?)
}

fn rows(stacks: &Stacks, console: &mut Console) -> Result<()> {
    let counts = |row: &mut Row, stack: &Stack<'_>| {
        row.field("cycles", stack.cycles).field("total_cycles", stack.total_cycles);
        row.field("count", stack.count);
    };
    for (whole, parts) in stacks.across_kernels() {
        console.row(|row| {
            counts(row.values("stack", &whole.names), &whole);
            row.objects("kernels", &parts, |row, part| {
                counts(row.field("name", part.kernel), part)
            });
        });
        console.spill()?;
    }
    Ok(())
}

fn table(stacks: &Stacks, console: &mut Console) -> Result<()> {
    let numbers = ["total", "share", "own", "count", "mean"].map(|name| (name, Align::Right));
    let mut table = Table::new(&numbers);
    let mut kernel_cycles = 0;
    for stack in stacks.tree() {
        if stack.names.is_empty() {
            kernel_cycles = stack.total_cycles;
        }
        let total = (!stack.is_point).then_some(stack.total_cycles);
        let share = total.map(|total| 100.0 * total as f64 / kernel_cycles.max(1) as f64);
        table.maybe(total).maybe(share.map(|share| format!("{share:.1}%")));
        table.maybe(stack.is_scope().then_some(stack.cycles)).cell(stack.count);
        table.maybe(total.and_then(|total| total.checked_div(stack.count)));
    }
    Ok(table.print_with(console, "scope", stacks.tree().map(scope))?)
}

fn scope(stack: Stack<'_>) -> (Style, String) {
    let indent = match stack.names.len() {
        depth @ ..=DEEPEST_INDENT => "  ".repeat(depth),
        depth => format!("{}(at depth {depth}) ", "  ".repeat(DEEPEST_INDENT)),
    };
    match stack.names.last() {
        None => (Style::Heading, stack.kernel.unwrap_or("(unknown kernel)").into()),
        Some(name) if stack.is_point => (Style::Faint, format!("{indent}{name} (point)")),
        Some(name) => (Style::Plain, format!("{indent}{name}")),
    }
}

fn points(folder: &TraceFolder, given: &Funcmaps, console: &mut Console) -> Result<Tally> {
    let mut trace = String::new();
    let mut kernel = None;
    let mut slot = None;
    folder.replay(given, |event| {
        match (event, slot) {
            (Event::Dispatch { trace: name, kernel: running }, _) => {
                trace = name.to_owned();
                kernel = running.map(str::to_owned);
            }
            (Event::Wave(place), _) => slot = Some(place),
            (Event::Point(point), Some(slot)) if console.json() => {
                console.row(|row| {
                    point_row(row.field("trace", &trace).field("kernel", &kernel), slot, &point)
                });
            }
            (Event::Point(point), Some(slot)) => point_line(slot, &point, console),
            _ => {}
        }
        anyhow::Ok(console.spill()?)
    })
}

fn point_row(row: &mut Row, slot: Slot, point: &Mark<'_>) {
    row.field("se", slot.engine).field("cu", slot.cu).field("simd", slot.simd);
    row.field("slot", slot.wave).field("time", point.time).field("id", point.id);
    row.field("name", point.name()).field("location", point.location());
    match point.lanes() {
        None => row.values("payload", point.payload()).null("lanes"),
        Some(lanes) => row.null("payload").objects("lanes", lanes, |row, lane| {
            row.field("lane", lane.lane).field("address", lane.address);
            row.field("offset", lane.offset).field("index", lane.index);
        }),
    };
}

fn point_line(slot: Slot, point: &Mark<'_>, console: &mut Console) {
    console.show(format_args!("{slot}  {}  {}", point.time, point.name()));
    match point.lanes() {
        None => point.payload().for_each(|word| _ = console.push(" ").hex(word.into())),
        Some(lanes) => lanes.for_each(|lane| {
            console.push(" ").decimal(lane.lane).push(":");
            match lane.address {
                Some(address) => console.hex(address),
                None => {
                    let [index, offset] = [lane.index, lane.offset].map(Option::unwrap_or_default);
                    console.show(format_args!("[{index}]+{offset:#x}"))
                }
            };
        }),
    }
    console.push("\n");
}
