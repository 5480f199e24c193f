//! `wavesym explain`: each kernel's loops, register pressure, spills and waits.

mod overview;

use std::path::PathBuf;

use anyhow::{Result, bail};
use wavesym::NamePattern;
use wavesym::catalog::{Alternatives, Entry};
use wavesym::explain::{Explanation, Subject};
use wavesym::internal::parallel;
use wavesym::kernels::ModuleKernels;

use self::overview::Overview;
use crate::arguments::LaunchOptions;
use crate::console::{Console, Status};
use crate::input::{self, Selection};
use crate::output::{JsonLines, Names, Progress, Shown, Style, Text};

/// A thread takes whole functions, about this many bytes of code at a time.
const CODE_PER_PIECE: u64 = 32 << 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders that hold GPU code, or code object URIs
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Explain the functions whose mangled or demangled name matches [default: a line for each]
    #[arg(long, short, value_name = "REGEX")]
    kernel: Option<NamePattern>,
    #[command(flatten)]
    launch: LaunchOptions,
    /// Explain every function, with all its loops, spills and waits, and not just a screenful
    #[arg(long, short)]
    all: bool,
    /// How to show names in the table of many kernels
    #[arg(long, value_enum, default_value_t)]
    names: Names,
}

/// Explains one object after another, and remembers what to say at the end.
struct Explainer<'a> {
    args: &'a Args,
    /// Whether the output must say which object a function is in.
    has_several_objects: bool,
    overview: Overview,
    explained: usize,
    has_matched: bool,
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    let (catalogs, entries) = input::objects(&args.inputs, &args.selection, console)?;
    let mut explainer = Explainer {
        args,
        has_several_objects: entries.len() > 1,
        overview: Overview::default(),
        explained: 0,
        has_matched: false,
    };
    let progress = Progress::beside_output("explaining");
    input::each(entries.iter().zip(0..), console, |(entry, done), console| {
        progress.set(done, entries.len() as u64);
        explainer.object(entry, console)
    })?;
    drop(progress);
    match &args.kernel {
        _ if explainer.has_matched || entries.is_empty() => {
            explainer.overview.print(args.names, console)
        }
        Some(pattern) => {
            let instead = Alternatives::to_pattern(&catalogs, pattern, |_| true, console.threads());
            bail!("no function's name matches '{pattern}'{instead}")
        }
        None => bail!("the code has no function with a symbol; `wavesym disasm` lists it"),
    }
}

impl Explainer<'_> {
    fn object(&mut self, entry: &Entry, console: &mut Console) -> Result<()> {
        let args = self.args;
        let module = entry.open()?;
        let ModuleKernels { kernels, config, .. } = module.kernels(args.launch.launch());
        if let Some(cause) = kernels.problem {
            console.error(Status::Failed, format_args!("{entry}: {cause}"));
        }
        let config =
            config.map_err(|error| console.error(Status::Failed, error)).unwrap_or_default();
        let subjects = Subject::matching(
            module.object(),
            &kernels.all,
            args.kernel.as_ref(),
            console.threads(),
        );
        let Some(first) = subjects.first() else { return Ok(()) };
        self.has_matched = true;
        // One object for a processor that is too new must not cost the others.
        if let Err(cause) = first.span.code() {
            let status = if self.has_several_objects { Status::Failed } else { Status::Unusable };
            console.error(status, format_args!("{entry}: {cause}"));
            return Ok(());
        }

        let json = console.json();
        let is_alone = !self.has_several_objects && kernels.all.len() <= 1;
        let gives_screens = args.all || args.kernel.is_some() || is_alone;
        let source =
            Source { entry, config: config.as_deref(), is_shown: self.has_several_objects };
        let first_address = (self.explained == 0).then(|| first.function.address());
        let render = |piece: &&[Subject], text: &mut Text| {
            let mut lines = Vec::new();
            for explanation in piece.iter().flat_map(|subject| subject.explain()) {
                if json {
                    source.row(&explanation, text);
                } else if gives_screens {
                    let is_first = first_address == Some(explanation.subject.function.address());
                    source.heading(&explanation, text.push(if is_first { "" } else { "\n" }));
                    explanation.write(args.all, text);
                } else {
                    lines.push(overview::FunctionLine::of(&explanation, entry, source.config));
                }
            }
            lines
        };
        let pieces =
            parallel::batches(&subjects, CODE_PER_PIECE, |one| one.span.bytes().len() as u64);
        console.in_order(&pieces, render, |_, lines| self.overview.extend(lines))?;
        self.explained += subjects.len();
        Ok(())
    }
}

/// The object that some functions are in.
struct Source<'a> {
    entry: &'a Entry,
    config: Option<&'a str>,
    is_shown: bool,
}

impl Source<'_> {
    fn heading(&self, explanation: &Explanation, text: &mut Text) {
        let Subject { function, span, .. } = explanation.subject;
        text.styled(Style::Function, function.name())
            .show(format_args!("  {}", span.object().target()));
        if let Some(config) = self.config {
            text.push("  ").name(config);
        }
        if self.is_shown {
            text.push("  ").styled(Style::Faint, self.entry);
        }
        text.push("\n");
    }

    fn row(&self, explanation: &Explanation, text: &mut Text) {
        let Subject { function, span, .. } = explanation.subject;
        text.row(|row| {
            row.field("symbol", function.symbol()).field("name", function.name());
            row.field("target", Shown(span.object().target()))
                .field("address", function.address().0);
            row.field("object", self.entry.index()).field("file", Shown(self.entry.source()));
            row.field("config", self.config).explanation(explanation);
        });
    }
}
