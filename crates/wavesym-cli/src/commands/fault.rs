//! `wavesym fault`: where the waves of a crashed job had stopped.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use wavesym::listing;
use wavesym::source::Sources;
use wavesym::{Site, Target};
use wavesym_profile::fault::{Diagnosis, Stop};

use crate::advice::{REMAP, SEARCH};
use crate::console::{Console, Status};
use crate::output::{JsonLines, Progress, Row, Shown, Style, Text};
use crate::search::SearchArgs;

/// Instructions after the PC have not run, so a few are enough to find one's way.
const AFTER: usize = 2;
/// How many prefixes a heading lists. A job can have thousands of ranks.
const PREFIXES_SHOWN: usize = 8;

const ADVICE: &str = "To get one, run the job again with ROCr's debug agent, which saves the \
    code objects too:\n  HSA_TOOLS_LIB=librocm-debug-agent.so.2 HSA_ENABLE_DEBUG=1 \\\n  \
    ROCM_DEBUG_AGENT_OPTIONS=\"--save-code-objects --precise-memory\" ./app 2> fault.log";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Output of a job that ran with ROCr's debug agent, or - for standard input
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    #[command(flatten)]
    search: SearchArgs,
    /// The GPU that the job ran on, for a library whose objects for several all fit the log
    #[arg(long, value_name = "TARGET")]
    arch: Option<Target>,
    /// Show this many instructions before each PC
    #[arg(long, short = 'C', value_name = "N", default_value = "8")]
    context: usize,
    /// Show the text of the source lines too
    #[arg(long, short = 'S')]
    source: bool,
    /// Show this many PCs; --json has them all
    #[arg(long, value_name = "N", default_value = "10")]
    top: usize,
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    let search = args.search.search(console);
    let processor = args.arch.map(|arch| arch.processor);
    let diagnosis = {
        let progress = Progress::new("reading");
        Diagnosis::read(&args.logs, &search, processor, &|done, total| progress.set(done, total))?
    };
    let sources = args.source.then(|| Sources::new(search.remap.clone(), &search.limits.files));
    let printer = Printer { context: args.context, sources: sources.as_ref() };
    if !diagnosis.is_complete() {
        console.raise(Status::Failed);
    }

    if console.json() {
        for stop in &diagnosis.stops {
            console.row(|row| printer.row(stop, row));
            console.spill()?;
        }
    } else {
        printer.page(&diagnosis, args.top, console)?;
    }
    explain(args, &diagnosis, console);
    if let Some(sources) = &sources {
        console.warn_of_missing(sources);
    }
    Ok(())
}

/// Warns once of each reason why the answer is incomplete.
fn explain(args: &Args, diagnosis: &Diagnosis, console: &mut Console) {
    if diagnosis.stops.is_empty() {
        let logs = Vec::from_iter(args.logs.iter().map(|log| log.display().to_string())).join(", ");
        let cause = "there is no dump of waves, so no PC";
        console.error(Status::Failed, format_args!("{logs}: {cause}. {ADVICE}"));
    }
    for log in &diagnosis.cut_off {
        let cause = "the log is cut off, so there may have been more waves";
        console.error(Status::Failed, format_args!("{}: {cause}", log.display()));
    }
    diagnosis.problems.iter().for_each(|problem| console.warn(problem));

    let mut warnings = BTreeSet::new();
    for (stop, found) in diagnosis.stops.iter().filter_map(|stop| Some((stop, stop.object()?))) {
        warnings.extend(found.passed_over.as_ref().map(ToString::to_string));
        let Ok(site) = stop.site() else { continue };
        let lacks_lines = !site.object().has_debug_info();
        let causes = [
            site.instruction().err().map(|cause| format!("instructions are left out: {cause}")),
            site.frames().err().map(|cause| format!("source lines are left out: {cause}")),
            lacks_lines
                .then(|| "it has no source lines; compile with -g or -gline-tables-only".into()),
        ];
        warnings.extend(causes.into_iter().flatten().map(|c| format!("{}: {c}", found.source)));
    }
    warnings.iter().for_each(|warning| console.warn(warning));
    if diagnosis.stops.iter().any(|stop| stop.uri().is_some() && stop.object().is_none()) {
        console.help(format_args!("{SEARCH}, {REMAP}, and --arch which GPU ran the job"));
    }
}

struct Printer<'a> {
    context: usize,
    sources: Option<&'a Sources>,
}

impl Printer<'_> {
    fn page(&self, diagnosis: &Diagnosis, top: usize, console: &mut Console) -> Result<()> {
        for event in &diagnosis.events {
            console.line(&event.message);
        }
        if diagnosis.events.iter().any(|event| event.address.is_some()) {
            console.styled(Style::Faint, "The fault's address is that of data, and is not a PC.");
            console.push("\n");
        }
        // The waves that faulted can be few among thousands that were merely halted.
        let mut stops = Vec::from_iter(&diagnosis.stops);
        stops.sort_by_key(|stop| stop.is_bystander());
        let (shown, others) = stops.split_at(top.min(stops.len()));
        for (number, stop) in shown.iter().enumerate() {
            console.push(if number > 0 || !diagnosis.events.is_empty() { "\n" } else { "" });
            heading(stop, console);
            self.code(stop, console);
            console.spill()?;
        }
        if !others.is_empty() {
            let waves = counted(others.iter().map(|stop| stop.waves()).sum(), "wave");
            let pcs = counted(others.len() as u64, "more PC");
            console
                .push("\n")
                .line(format_args!("{waves} at {pcs}; --top {} shows all", stops.len()));
        }
        Ok(())
    }

    fn code(&self, stop: &Stop, text: &mut Text) {
        let site = match stop.site() {
            Ok(site) => site,
            Err(cause) => {
                address(stop.pc, text).name(stop.logged_text.as_deref().unwrap_or("(not known)"));
                if let Some(function) = &stop.logged_function {
                    text.push("\n  in ").styled(Style::Function, function).push(", says the log");
                }
                text.push("\n  ").styled(Style::Error, "error: ").line(cause);
                return;
            }
        };
        let displacement = stop.pc.wrapping_sub(site.address().0);
        lookup(&site, displacement, text);
        if let Ok(context) = site.context(self.context, AFTER.min(self.context))
            && self.context > 0
        {
            let mut printer = listing::Printer::of_object(site.object(), displacement);
            printer.sources = self.sources;
            printer.context(&context, text.push("\n"));
        }
        if let Some(access) = stop.memory_access() {
            let title = match access.distance {
                1 => "Nearest memory instruction, just before the PC:".into(),
                distance => format!("Nearest memory instruction, {distance} before the PC:"),
            };
            text.push("\n").styled(Style::Warning, title).push("\n");
            lookup(&access.site, displacement, text);
        }
    }

    fn row(&self, stop: &Stop, row: &mut Row) {
        row.field("pc", stop.pc).field("waves", stop.waves()).values("reasons", stop.reasons());
        row.objects("states", stop.states(), |row, (state, waves)| {
            row.field("state", state).field("waves", waves);
        });
        row.values("kernels", stop.kernels().into_iter().map(|(kernel, _)| kernel));
        row.values("prefixes", stop.prefixes.iter().map(String::as_str));
        row.field("uri", stop.uri()).field("inferred", stop.inferred);
        let site = match stop.site() {
            Ok(site) => site,
            Err(cause) => {
                row.field("address", stop.address.map(|address| address.0));
                row.field("text", stop.logged_text.as_deref());
                row.field("function", stop.logged_function.as_deref()).field("error", Shown(cause));
                return;
            }
        };
        let displacement = stop.pc.wrapping_sub(site.address().0);
        let fields = |site: &Site, row: &mut Row| {
            let decoded = site.containing_instruction().ok();
            row.site(site, decoded.as_ref(), site.frames().unwrap_or_default());
        };
        row.field("source", stop.object().map(|found| found.source.as_str()));
        fields(&site, row);
        if let Ok(context) = site.context(self.context, AFTER.min(self.context)) {
            row.context(&context, displacement, self.sources);
        }
        match stop.memory_access() {
            None => row.null("memory_instruction"),
            Some(access) => row.object("memory_instruction", |row| {
                row.field("pc", access.site.address().0.wrapping_add(displacement));
                fields(&access.site, row.field("distance", access.distance));
            }),
        };
    }
}

/// How many waves, why they stopped, and whose they are.
fn heading(stop: &Stop, text: &mut Text) {
    let states = stop.states();
    let state = |&(state, waves): &(&str, u64)| match states.len() {
        1 => state.to_owned(),
        _ => format!("{waves} {state}"),
    };
    let states = Vec::from_iter(states.iter().map(state)).join(", ");
    let title = format_args!("{}: {states}", counted(stop.waves(), "wave"));
    text.styled(Style::Heading, title).push("\n");

    for (kernel, _) in stop.kernels() {
        text.push("  kernel  ").line(kernel);
    }
    if !stop.prefixes.is_empty() {
        let shown = Vec::from_iter(
            stop.prefixes.iter().take(PREFIXES_SHOWN).map(|p| p.trim_end_matches(':')),
        );
        text.push("  from    ").name(shown.join(", "));
        match stop.prefixes.len() - shown.len() {
            0 => text.push("\n"),
            more => text.line(format_args!(" and {more} more")),
        };
    }
    if let Some(object) = stop.object().map(|found| &*found.source).or(stop.uri()) {
        text.push("  object  ").name(object).push(if stop.inferred {
            " (inferred)\n"
        } else {
            "\n"
        });
    }
}

/// What `lookup` prints.
fn lookup(site: &Site, displacement: u64, text: &mut Text) {
    let decoded = site.containing_instruction().ok();
    let frames = site.frames().unwrap_or_default();
    address(site.address().0.wrapping_add(displacement), text).site(site, decoded.as_ref(), frames);
}

fn address(pc: u64, text: &mut Text) -> &mut Text {
    text.style(Style::Address).hex(pc).style(Style::Plain).push(": ")
}

fn counted(count: u64, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
