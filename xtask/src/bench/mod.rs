//! `cargo xtask bench`: wavesym and its peer on the same input, as a Markdown table of ratios.
//!
//! Each topic has a file here.

mod c;
mod containers;
mod decoder;
mod disasm;
mod fault;
mod frames;
mod kernels;
mod lookup;
mod measure;
mod peer;
mod python;
mod report;
mod space;
mod traces;

use std::path::PathBuf;

use anyhow::{Context, Result};

use self::measure::{Cost, Job};
use crate::corpus::Library;
use crate::product;

type Topic = fn(&Bench) -> Result<()>;

const TOPICS: &[(&str, Topic)] = &[
    ("decoder", decoder::run),
    ("disasm", disasm::run),
    ("kernels", kernels::run),
    ("lookup", lookup::run),
    ("traces", traces::run),
    ("frames", frames::run),
    ("report", report::run),
    ("space", space::run),
    ("c", c::run),
    ("containers", containers::run),
    ("fault", fault::run),
    ("python", python::run),
];

/// Time wavesym beside its peers (needs LLVM's tools, and fetches the corpus).
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only these topics.
    #[arg(value_parser = TOPICS.iter().map(|(name, _)| *name).collect::<Vec<_>>())]
    topics: Vec<String>,
    /// Run only the cases whose names contain this.
    #[arg(long, value_name = "TEXT", default_value = "")]
    case: String,
    /// Also run the cases with inputs of a gigabyte or more.
    #[arg(long)]
    huge: bool,
    /// Drop a command's input files from the page cache before each run.
    #[arg(long)]
    cold: bool,
    #[command(flatten)]
    binary: product::Choice,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let binary = args.binary.or_build("release")?;
    println!("| case | wavesym | memory | peer | time | memory | ratio |");
    println!("|---|--:|--:|---|--:|--:|--:|");
    for (name, run) in TOPICS {
        if args.topics.is_empty() || args.topics.iter().any(|topic| topic == name) {
            let bench = Bench { args, binary: binary.clone(), scratch: tempfile::tempdir()? };
            run(&bench).with_context(|| format!("the {name} benchmarks failed"))?;
        }
    }
    Ok(())
}

/// What a topic runs its cases with.
struct Bench<'a> {
    args: &'a Args,
    binary: PathBuf,
    /// Commands run here, and it is deleted after each topic.
    scratch: tempfile::TempDir,
}

impl Bench<'_> {
    fn wavesym(&self, args: &[&str]) -> Job {
        Job::new(&self.binary).args(args)
    }

    /// A library's largest code object for this processor, as a file.
    fn object(&self, library: Library, processor: &str) -> Result<PathBuf> {
        library.object(&self.binary, processor)
    }

    /// A path for an input that the topic generates.
    fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Whether to run the cases with inputs of a gigabyte or more.
    fn huge(&self) -> bool {
        self.args.huge
    }

    /// Whether the user asked for this case.
    fn wants(&self, case: &str) -> bool {
        case.contains(&self.args.case)
    }

    /// Measures two commands that do the same job, and prints their row.
    fn race(&self, case: &str, ours: Job, peer: &str, theirs: Job) -> Result<()> {
        if self.wants(case) {
            self.record(case, self.measure(&ours)?, Some((peer, self.measure(&theirs)?)));
        }
        Ok(())
    }

    /// Measures a command that has no peer, and prints its row.
    fn alone(&self, case: &str, ours: Job) -> Result<()> {
        if self.wants(case) {
            self.record(case, self.measure(&ours)?, None);
        }
        Ok(())
    }

    fn measure(&self, job: &Job) -> Result<Cost> {
        job.measure(self.scratch.path(), self.args.cold)
    }

    /// Prints a row. The ratio says how many times faster wavesym is.
    fn record(&self, case: &str, ours: Cost, peer: Option<(&str, Cost)>) {
        let beside = peer.map_or("| | |".to_owned(), |(peer, theirs)| {
            format!("{peer} | {} | {:.1}", cells(theirs), theirs.seconds / ours.seconds)
        });
        println!("| {case} | {} | {beside} |", cells(ours));
    }
}

fn cells(Cost { seconds, memory }: Cost) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) =
        units.into_iter().find(|(scale, _)| seconds >= *scale).unwrap_or((1e-9, "ns"));
    let time = seconds / scale;
    let decimals = usize::from(time < 100.0) + usize::from(time < 10.0);
    let memory = memory.map(|bytes| format!("{:.1} MB", bytes as f64 / 1e6));
    format!("{time:.decimals$} {unit} | {}", memory.unwrap_or_default())
}
