//! `wavesym report`: where the time goes, from PC samples or a thread trace.

mod export;
mod listing;
mod summary;
mod table;

use std::fmt::Display;
use std::mem::discriminant;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use wavesym::NamePattern;
use wavesym::catalog::Alternatives;
use wavesym::source::Sources;
use wavesym_profile::Options;
use wavesym_profile::report::{By, Cell, Origin, Rank, Report};

use crate::advice::{REMAP, SEARCH};
use crate::console::{Console, Status};
use crate::output::{JsonLines, Names, Progress, Text, Value};
use crate::search::SearchArgs;
use export::Format;

/// How many warnings of one kind are shown. A job can have thousands of ranks and objects.
const WARNINGS: usize = 5;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Profiles or folders that have them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// List every total of one kind, instead of the summary
    #[arg(long, value_name = "KIND", value_parser = by(), ignore_case = true)]
    by: Option<By>,
    /// Rank functions and lines with all that was inlined into them
    #[arg(long)]
    inclusive: bool,
    /// Show only this many of the largest totals, or of the annotated functions
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Count only the kernels whose mangled or demangled name matches
    #[arg(long, short, value_name = "REGEX")]
    kernel: Option<NamePattern>,
    /// How tables name kernels and functions
    #[arg(long, value_name = "FORM", default_value = "short")]
    names: Names,
    /// List the sampled functions instruction by instruction, hottest first
    #[arg(long, short, conflicts_with_all = ["by", "format", "output", "json"])]
    annotate: bool,
    /// Add source text to --annotate or a code-json folder, and to the HTML page the files that it
    /// leaves out by default
    #[arg(long, short = 'S', short_alias = 's')]
    source: bool,
    /// Leave the source files out of the HTML page
    #[arg(long, conflicts_with = "source")]
    no_source: bool,
    /// Export for another tool [default: by the extension of --output]
    #[arg(long, conflicts_with_all = ["json", "top"])]
    format: Option<Format>,
    /// Write the export to this file, or for code-json to this folder; - is standard output
    #[arg(long, short, value_name = "PATH", conflicts_with_all = ["json", "top"])]
    output: Option<PathBuf>,
    #[command(flatten)]
    search: SearchArgs,
}

fn by() -> impl TypedValueParser<Value = By> {
    PossibleValuesParser::new(By::ALL.map(By::name)).try_map(|name| {
        By::ALL.into_iter().find(|by| by.name().eq_ignore_ascii_case(&name)).ok_or("no such kind")
    })
}

impl Args {
    fn rank(&self) -> Rank {
        if self.inclusive { Rank::Inclusive } else { Rank::Own }
    }
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    let format = Format::chosen(args)?;
    let annotate = args.annotate || args.source && format.is_none();
    let mut report = read(args, annotate || format.is_some_and(Format::lists_code), console)?;
    if !report.is_complete() {
        console.raise(Status::Failed);
    }
    warn(&report, console);
    if let Some(pattern) = &args.kernel {
        let mut symbols = Vec::new();
        report.retain_kernels(|kernel| {
            symbols.push(kernel.symbol.to_owned());
            pattern.matches(kernel.symbol, || kernel.name)
        });
        let instead = || Alternatives::among(symbols.iter().map(String::as_str), pattern);
        ensure!(
            report.total().weight() > 0,
            "no kernel with samples matches '{pattern}'{}",
            instead()
        );
    }
    if args.source {
        report.allow_withheld_sources();
    }

    // A report's paths have been remapped already.
    let sources = Sources::new(Vec::new(), &console.limits());
    match (format, args.by) {
        (Some(format), _) => format.export(&report, args, &sources, console)?,
        (None, by) if console.json() => rows(&report, by.unwrap_or(By::Kernel), args, console)?,
        (None, Some(by)) => {
            let top = report.top(by, args.rank(), args.top.unwrap_or(usize::MAX));
            table::print(&report, by, &top, args, console)?;
        }
        (None, None) if annotate => {
            listing::print(&report, args.top, args.source.then_some(&sources), console)?;
        }
        (None, None) => summary::print(&report, args, console)?,
    }
    console.warn_of_missing(&sources);
    Ok(())
}

fn read(args: &Args, unsampled: bool, console: &Console) -> Result<Report> {
    let progress = Progress::new("reading");
    let tell = |done, total| progress.set(done, total);
    let mut options = Options::default();
    options.search = args.search.search(console);
    options.unsampled = unsampled;
    options.progress = &tell;
    Ok(Report::read(&args.files, &options)?)
}

fn warn(report: &Report, console: &mut Console) {
    let mut kinds = Vec::new();
    for kind in report.notes().map(discriminant) {
        if !kinds.contains(&kind) {
            kinds.push(kind);
            warn_of_some(report.notes().filter(|note| discriminant(*note) == kind), console);
        }
    }
    let objects = || report.objects();
    warn_of_some(objects().filter(|object| matches!(object.origin, Origin::Inferred(_))), console);
    warn_of_some(objects().filter(|object| matches!(object.origin, Origin::Missing(_))), console);
    if objects().any(|object| matches!(object.origin, Origin::Missing(_))) {
        console.help(format_args!("{SEARCH}, and {REMAP}"));
    }
}

fn warn_of_some(mut warnings: impl Iterator<Item: Display>, console: &mut Console) {
    warnings.by_ref().take(WARNINGS).for_each(|warning| console.warn(warning));
    if let more @ 1.. = warnings.count() {
        console.warn(format_args!("and {more} more like that"));
    }
}

fn rows(report: &Report, by: By, args: &Args, console: &mut Console) -> Result<()> {
    let columns = report.columns(by);
    let count = args.top.unwrap_or(usize::MAX);
    for total in report.top(by, args.rank(), count).rows.iter().take(count) {
        console.row(|row| {
            columns
                .names()
                .zip(columns.cells(total))
                .for_each(|(key, cell)| _ = row.field(key, cell));
        });
        console.spill()?;
    }
    Ok(())
}

impl Value for Cell<'_> {
    fn write(&self, text: &mut Text) {
        match self {
            Self::Null => None::<bool>.write(text),
            Self::Bool(value) => value.write(text),
            Self::Integer(value) => value.write(text),
            Self::Float(value) => value.write(text),
            Self::Text(value) => value.write(text),
        }
    }
}
