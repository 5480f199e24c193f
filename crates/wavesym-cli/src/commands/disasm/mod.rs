//! `wavesym disasm`: every instruction of some code objects.

mod code_json;
mod json;
mod recording;

use std::path::PathBuf;

use anyhow::{Result, bail};
use wavesym::catalog::Alternatives;
use wavesym::internal::parallel;
use wavesym::isa::Unsupported;
use wavesym::listing::{Details, LineFilter, Printer, spans_matching};
use wavesym::source::{Remap, Sources};
use wavesym::{CodeObject, DwarfError, NamePattern, Recording, Span, WaveSize};

use crate::arguments;
use crate::console::{Console, Status};
use crate::input::{self, Selection};
use crate::output::{Progress, Style, Text};

/// A thread takes whole functions, about this many bytes of code at a time.
const CODE_PER_PIECE: u64 = 32 << 10;
/// The listing of more than this is for searching, not for reading. Finding what its waits wait for
/// would double its time, so that is done only on request.
const LARGEST_READ_WHOLE: u64 = 4 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file that holds code objects, a code object URI, or a saved recording
    input: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// List only the functions whose mangled or demangled name matches
    #[arg(long, short, value_name = "REGEX")]
    kernel: Option<NamePattern>,
    /// Show the source line and inline stack of the instructions
    #[arg(long, short)]
    lines: bool,
    /// Show the text of the source lines too
    #[arg(long, short = 'S')]
    source: bool,
    /// Start each instruction with its own source line, instead of showing inline stacks
    #[arg(long, short = 'L', conflicts_with_all = ["lines", "source", "json"])]
    line_column: bool,
    /// List only what this source line became, such as kernels.py:21, with its inlined copies
    #[arg(long, value_name = "FILE:N")]
    line: Option<LineFilter>,
    /// Show how many vector and scalar registers are live at each instruction
    #[arg(long)]
    live: bool,
    /// Say what each wait waits for [default: in text, with --kernel or for inputs of up to 4 MiB]
    #[arg(long, overrides_with = "no_waits")]
    waits: bool,
    /// Do not say what waits wait for
    #[arg(long)]
    no_waits: bool,
    /// Show each instruction's encoding
    #[arg(long, short)]
    bytes: bool,
    /// Show what each instruction reads, writes and waits for
    #[arg(long)]
    effects: bool,
    /// Look for the source files of folder OLD in folder NEW; may be repeated
    #[arg(long, value_name = "OLD=NEW")]
    remap: Vec<Remap>,
    /// Show run-time addresses, for the object loaded here
    #[arg(long, value_name = "HEX", value_parser = arguments::address)]
    load_address: Option<u64>,
    /// Decode with this wave size, whatever each kernel says
    #[arg(long, value_name = "32|64", value_parser = arguments::wave_size)]
    wave: Option<WaveSize>,
    /// Write for another tool; with --source, copy the source files too
    #[arg(long, conflicts_with_all = ["json", "bytes", "effects", "load_address", "line", "line_column", "live", "waits"])]
    format: Option<Format>,
    /// Write code.json into this folder, or to this .json file
    #[arg(long, short, value_name = "PATH", requires = "format")]
    output: Option<PathBuf>,
    /// The object's id in the trace [default: the number that ends its file's name, or 0]
    #[arg(long, value_name = "N", requires = "format")]
    id: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The listing that ROCprof Compute Viewer needs beside a thread trace
    CodeJson,
}

impl Args {
    fn wants_lines(&self) -> bool {
        self.lines || self.source || self.line.is_some() && !self.line_column
    }

    /// Fails if `--kernel` or `--line` matched nothing, and says what there is instead.
    fn require_match(
        &self,
        matched: bool,
        alternatives: impl FnOnce(&NamePattern) -> Alternatives,
    ) -> Result<()> {
        let input = self.input.display();
        match (&self.kernel, &self.line) {
            _ if matched => Ok(()),
            (_, Some(line)) => bail!(
                "no instruction that was chosen from {input} comes from {line}; \
                 --lines shows the lines that there are, if it was compiled with -g"
            ),
            (Some(pattern), None) => {
                bail!("no function of {input} matches '{pattern}'{}", alternatives(pattern))
            }
            (None, None) => Ok(()),
        }
    }

    /// The parts of an object to list.
    fn choose<'a>(&self, object: &'a CodeObject, console: &Console) -> Vec<Span<'a>> {
        let spans = spans_matching(object, self.kernel.as_ref(), console.threads());
        let Some(filter) = &self.line else { return spans };
        let if_wanted = |span: &Span<'a>| filter.matches_in(span).then_some(*span);
        parallel::map(&spans, console.threads(), if_wanted).into_iter().flatten().collect()
    }
}

/// An object to list.
struct Subject<'a> {
    object: &'a CodeObject<'a>,
    /// What the user knows it as.
    name: String,
    /// Its index among several.
    index: Option<usize>,
    /// What is added to each ELF address that is shown.
    displacement: u64,
}

/// Lists one object after another, and remembers what to say at the end.
struct Lister<'a> {
    args: &'a Args,
    sources: Option<Sources>,
    /// Whether any function was chosen, even if it could not be listed.
    matched: bool,
    details: Details,
    listed: usize,
    has_debug_info: bool,
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    let sources = args.source.then(|| Sources::new(args.remap.clone(), &console.limits()));
    let mut details = Details::default();
    details.live = args.live;
    details.waits = args.waits || !args.no_waits && !console.json();
    let mut lister =
        Lister { args, sources, details, matched: false, listed: 0, has_debug_info: false };
    if let Some(Format::CodeJson) = args.format {
        code_json::run(args, lister.sources.as_ref(), console)?;
        lister.warn_of_missing_sources(console);
        return Ok(());
    }
    if Recording::is_at(&args.input) {
        recording::list(&mut lister, console)?;
    } else {
        list_catalog(&mut lister, console)?;
    }
    lister.finish(console);
    Ok(())
}

fn list_catalog(lister: &mut Lister, console: &mut Console) -> Result<()> {
    let args = lister.args;
    let (catalog, choice) = (input::open(&args.input, console)?, args.selection.choice());
    let entries = match args.load_address {
        Some(_) => vec![catalog.one(choice)?],
        None => catalog.objects(choice)?,
    };
    let size: u64 = entries.iter().map(|entry| entry.size()).sum();
    let is_narrowed = args.kernel.is_some() || args.line.is_some();
    lister.details.waits &= args.waits || is_narrowed || size <= LARGEST_READ_WHOLE;
    let progress = Progress::beside_output("listing");
    input::each(entries.iter().zip(0..), console, |(entry, done), console| {
        progress.set(done, entries.len() as u64);
        let module = input::module(entry, args.wave)?;
        let object = module.object();
        let displacement = args.load_address.map_or(0, |start| object.displacement(start));
        let index = (catalog.entries().len() > 1).then_some(entry.index());
        lister.list(&Subject { object, name: entry.to_string(), index, displacement }, console)
    })?;
    args.require_match(lister.matched, |pattern| {
        Alternatives::to_pattern(&[catalog], pattern, |_| true, console.threads())
    })
}

impl Lister<'_> {
    fn list(&mut self, subject: &Subject, console: &mut Console) -> Result<()> {
        let Self { args, .. } = *self;
        let spans = args.choose(subject.object, console);
        if spans.is_empty() {
            return Ok(());
        }
        self.matched = true;
        // One object for a processor that is too new must not cost the others.
        if let Err(cause) = spans[0].instructions() {
            console.error(Status::Unusable, format_args!("{}: {cause}", subject.name));
            return Ok(());
        }
        self.listed += 1;
        self.has_debug_info |= subject.object.has_debug_info();

        let sources = self.sources.as_ref();
        let damage = if console.json() {
            let printer = json::Printer { subject, args, sources, details: self.details };
            print_spans(&spans, console, |span, text| printer.span(span, text))?
        } else {
            let mut printer = Printer::of_object(subject.object, subject.displacement);
            printer.shows_encodings = args.bytes;
            printer.shows_effects = args.effects;
            printer.shows_frames = args.wants_lines();
            printer.shows_line_column = args.line_column;
            printer.details = self.details;
            printer.only = args.line.as_ref();
            printer.sources = sources;
            let heading = format_args!("; {}: {}", subject.name, subject.object.target());
            console.push(if self.listed > 1 { "\n" } else { "" });
            console.styled(Style::Heading, heading).push("\n");
            print_spans(&spans, console, |span, text| printer.span(span, text))?
        };
        if let Some(cause) = damage {
            console.error(
                Status::Failed,
                format_args!("{}: source lines are left out: {cause}", subject.name),
            );
        }
        Ok(())
    }

    fn finish(&self, console: &mut Console) {
        if self.listed > 0
            && (self.args.wants_lines() || self.args.line_column)
            && !self.has_debug_info
        {
            let input = self.args.input.display();
            console.warn(format_args!(
                "{input} has no source lines: compile with -g or -gline-tables-only"
            ));
        }
        self.warn_of_missing_sources(console);
    }

    fn warn_of_missing_sources(&self, console: &mut Console) {
        if let Some(sources) = &self.sources {
            console.warn_of_missing(sources);
        }
    }
}

/// Prints spans in order, on all cores. Gives the first reason that source lines were left out.
fn print_spans<'a>(
    spans: &[Span<'a>],
    console: &mut Console,
    print: impl Fn(&Span<'a>, &mut Text) -> Result<Option<DwarfError>, Unsupported> + Sync,
) -> Result<Option<DwarfError>> {
    let render = |piece: &&[Span<'a>], text: &mut Text| {
        piece.iter().try_fold(None, |first: Option<_>, span| Ok(first.or(print(span, text)?)))
    };
    let mut outcome: Result<_, Unsupported> = Ok(None);
    let pieces = parallel::batches(spans, CODE_PER_PIECE, |span| span.bytes().len() as u64);
    console.in_order(&pieces, render, |_, next: Result<_, Unsupported>| {
        outcome = outcome.and_then(|first| Ok(first.or(next?)));
    })?;
    Ok(outcome?)
}
