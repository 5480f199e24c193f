//! `wavesym check`: missing waits and wait states, and code that will not load.

use std::path::PathBuf;

use anyhow::{Result, bail};
use wavesym::NamePattern;
use wavesym::catalog::Alternatives;
use wavesym::check::{Accepted, Finding, Options, Quote, Report};
use wavesym::listing::SourceLine;
use wavesym::source::{Remap, Sources};

use crate::console::{Console, Status};
use crate::input::{self, Selection};
use crate::output::{Progress, Row, Shown};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders that hold GPU code, or code object URIs
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Only the functions whose mangled or demangled name matches
    #[arg(long, short, value_name = "REGEX")]
    kernel: Option<NamePattern>,
    /// Add the rules that LLVM keeps to and AMD's guides do not have
    #[arg(long)]
    strict: bool,
    /// Leave out the findings in this file: an id a line, or what --json printed
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// Show the text of source lines
    #[arg(long, short = 'S')]
    source: bool,
    /// Look for source files under NEW where the debug info says OLD; may be repeated
    #[arg(long, value_name = "OLD=NEW", requires = "source")]
    remap: Vec<Remap>,
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    let limits = console.limits();
    let accepted = args.accept.as_ref().map(|path| Accepted::read(path, &limits)).transpose()?;
    let sources = args.source.then(|| Sources::new(args.remap.clone(), &limits));
    let mut options = Options::default();
    options.choice = args.selection.choice();
    options.pattern = args.kernel.as_ref();
    options.strict = args.strict;
    options.accepted = accepted.as_ref();
    options.sources = sources.as_ref();
    options.threads = console.threads();

    let mut report = Report::default();
    let mut catalogs = Vec::new();
    input::each(&args.inputs, console, |input, console| {
        let catalog = input::open(input, console)?;
        let progress = Progress::new("checking");
        let progress = |done, total| progress.set(done, total);
        let mut options = options;
        options.progress = &progress;
        report.add(&catalog, &options)?;
        catalogs.push(catalog);
        Ok(())
    })?;

    let is_empty = report.is_empty();
    let status = if is_empty { Status::Unusable } else { Status::Failed };
    input::report(report.problems.iter(), status, console);
    if catalogs.is_empty() || (is_empty && !report.problems.is_empty()) {
        return Ok(());
    }
    if is_empty && let Some(pattern) = &args.kernel {
        let instead = Alternatives::to_pattern(&catalogs, pattern, |_| true, console.threads());
        bail!("no function's name matches '{pattern}'{instead}");
    }
    print(&report, console)?;
    report.caveats().iter().for_each(|caveat| console.note(caveat));
    sources.iter().for_each(|sources| console.warn_of_missing(sources));
    Ok(())
}

fn print(report: &Report, console: &mut Console) -> Result<()> {
    if !report.findings.is_empty() {
        console.raise(Status::Failed);
    }
    if console.json() {
        return Ok(console.rows(&report.findings, fill)?);
    }
    for finding in &report.findings {
        console.finding(finding).push("\n");
        console.spill()?;
    }
    console.check_summary(report);
    Ok(())
}

fn fill(row: &mut Row, finding: &Finding) {
    row.field("kind", finding.kind.name())
        .field("id", &finding.id)
        .field("message", &finding.message)
        .field("fix", &finding.fix)
        .field("symbol", finding.symbol.as_deref())
        .field("name", finding.name.as_deref())
        .field("file", &finding.file)
        .field("object", finding.object)
        .field("target", finding.target.map(Shown));
    let Some(too_early) = &finding.too_early else { return };
    row.field("register", too_early.register.map(Shown));
    quote(row, &too_early.instruction, ["address", "text", "frames", "source"]);
    quote(row, &too_early.cause, ["cause", "cause_text", "cause_frames", "cause_source"]);
    match &too_early.path {
        Some(path) => row.objects("path", path, |row, branch| {
            row.field("address", branch.address.0).field("taken", branch.is_taken);
        }),
        None => row.null("path"),
    };
}

fn quote(row: &mut Row, quote: &Quote, [address, text, frames, source]: [&'static str; 4]) {
    row.field(address, quote.address.0).field(text, &quote.text);
    row.objects(frames, &quote.frames, |row, frame| {
        row.field("file", &frame.file).field("line", frame.line);
    });
    if let Some((line, _)) = quote.source.as_ref().and_then(SourceLine::text) {
        row.field(source, line);
    }
}
