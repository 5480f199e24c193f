//! `cargo xtask bench`: wavesym and its peer on the same input, as Markdown tables of ratios.
//!
//! Each topic has a file here.

mod c;
mod check;
mod containers;
mod decode;
mod decoder;
mod disasm;
mod fault;
mod frames;
mod funcmap;
mod host;
mod job;
mod kernels;
mod lookup;
mod markers;
mod measure;
mod peer;
mod python;
mod report;
mod space;
mod table;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use wavesym::Module;

use self::job::Job;
use self::measure::Cost;
use self::table::Table;
use crate::corpus::Library;
use crate::host_programs::HostProgram;
use crate::product;

type Topic = (&'static str, fn(&Bench) -> Result<()>);

/// Each table's title, whether its cases are commands, and its topics.
const TABLES: &[(&str, bool, &[Topic])] = &[
    ("The decoder", false, &[("decoder", decoder::run)]),
    (
        "Listings and lookups",
        true,
        &[("decode", decode::run), ("disasm", disasm::run), ("lookup", lookup::run)],
    ),
    (
        "Containers and kernels",
        true,
        &[("kernels", kernels::run), ("check", check::run), ("containers", containers::run)],
    ),
    (
        "Profiles, logs and traces",
        true,
        &[
            ("funcmap", funcmap::run),
            ("markers", markers::run),
            ("report", report::run),
            ("fault", fault::run),
        ],
    ),
    (
        "The library and its bindings",
        false,
        &[("space", space::run), ("frames", frames::run), ("c", c::run), ("python", python::run)],
    ),
    ("Host code", true, &[("host", host::run)]),
];

/// Time wavesym beside its peers, warm and cold (needs LLVM's tools, and fetches the corpus).
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only these topics.
    #[arg(value_parser = Vec::from_iter(TABLES.iter().flat_map(|table| table.2).map(|topic| topic.0)))]
    topics: Vec<String>,
    /// Run only the cases whose names contain this.
    #[arg(long, value_name = "TEXT", default_value = "")]
    case: String,
    /// Also run the cases with inputs of a gigabyte or more.
    #[arg(long)]
    huge: bool,
    /// Also time `frames` and `host` on this program, which has uncompressed debug info.
    #[arg(long = "program", value_name = "PATH")]
    programs: Vec<PathBuf>,
    /// Use this interpreter, which has pandas and wavesym (in the profile `xtask`), and install nothing.
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    #[command(flatten)]
    binary: product::Choice,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let (binary, programs) = (&args.binary.or_build("release")?, tempfile::tempdir()?);
    let failures = &Cell::new(0);
    for &(title, has_cold, topics) in TABLES {
        let table = &Table::new(title, has_cold);
        for &(name, run) in topics {
            if args.topics.is_empty() || args.topics.iter().any(|topic| topic == name) {
                let (scratch, start) = (tempfile::tempdir()?, Instant::now());
                let (programs, peers) = (programs.path(), RefCell::default());
                let binary = binary.clone();
                let bench = Bench { args, binary, scratch, programs, table, peers, failures };
                bench.go_on_after(name, run(&bench));
                eprintln!("{name} took {:.0?}", start.elapsed());
            }
        }
    }
    ensure!(failures.get() == 0, "{} benchmarks failed", failures.get());
    Ok(())
}

/// What a topic runs its cases with.
struct Bench<'a> {
    args: &'a Args,
    binary: PathBuf,
    /// Commands run here, and it is deleted after each topic.
    scratch: tempfile::TempDir,
    /// Host programs are built here, once for all topics.
    programs: &'a Path,
    table: &'a Table,
    /// A peer that several cases have is run once, so no input may be written twice.
    peers: RefCell<HashMap<Job, Cost>>,
    failures: &'a Cell<usize>,
}

impl Bench<'_> {
    fn wavesym(&self, args: &[&str]) -> Job {
        Job::new(&self.binary).args(args)
    }

    /// A library's largest code object for this processor, as a file.
    fn object(&self, library: Library, processor: &str) -> Result<PathBuf> {
        library.object(&self.binary, processor)
    }

    /// Programs with debug info, each with its name.
    fn host_programs(&self) -> Result<Vec<(String, PathBuf)>> {
        let usual = [HostProgram::Cpp, HostProgram::LargeCpp, HostProgram::LargeRust];
        let usual = usual.map(|program| Ok((program.name().into(), program.path(self.programs)?)));
        let named = self.args.programs.iter().map(|path| {
            Ok((path.file_name().unwrap_or_default().display().to_string(), path.canonicalize()?))
        });
        usual.into_iter().chain(named).collect()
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
    fn race(&self, case: &str, ours: Job, peer: &str, theirs: Job) {
        self.commands(case, &ours, Some((peer, theirs)));
    }

    /// Measures a command that has no peer, and prints its row.
    fn alone(&self, case: &str, ours: Job) {
        self.commands(case, &ours, None);
    }

    fn commands(&self, case: &str, ours: &Job, peer: Option<(&str, Job)>) {
        let (folder, mut peers) = (self.scratch.path(), self.peers.borrow_mut());
        let measure = || {
            let ours = ours.measure(folder)?;
            if let Some((_, job)) = peer.as_ref().filter(|(_, job)| !peers.contains_key(job)) {
                peers.insert(job.clone(), job.measure_as_peer(folder)?);
            }
            self.record(case, ours, peer.map(|(name, job)| (name, peers[&job])));
            Ok(())
        };
        if self.wants(case) {
            self.go_on_after(case, measure());
        }
    }

    fn record(&self, case: &str, ours: Cost, peer: Option<(&str, Cost)>) {
        self.table.row(case, ours, peer);
    }

    /// One failure must not cost the minutes that the other cases take.
    fn go_on_after(&self, what: &str, outcome: Result<()>) {
        if let Err(cause) = outcome {
            eprintln!("{what} failed: {cause:#}");
            self.failures.update(|count| count + 1);
        }
    }
}

/// A file under `fixtures/`.
fn fixture(name: &str) -> PathBuf {
    crate::root().join("fixtures").join(name)
}

/// `count` ELF addresses, drawn evenly and always alike from at most `distinct` instructions.
fn draw_pcs(module: &Module, count: usize, distinct: usize) -> Vec<u64> {
    let code = module.object().functions().flat_map(|function| function.instructions()).flatten();
    let mut starts = Vec::from_iter(code.map(|decoded| decoded.address.0));
    let mut dice = fastrand::Rng::with_seed(1);
    dice.shuffle(&mut starts);
    starts.truncate(distinct);
    (0..count).map(|_| starts[dice.usize(..starts.len())]).collect()
}
