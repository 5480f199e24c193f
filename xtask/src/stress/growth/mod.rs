//! `cargo xtask growth`: each kind of input at its largest usual size and at ten times that.
//!
//! Each file here has the cases of one topic.

mod containers;
mod debug_info;
mod objects;
mod profiles;

use std::time::Duration;

use anyhow::{Context, Result, ensure};

pub(super) use self::debug_info::overlapping_abbreviations;
pub(super) use self::objects::{exploding_name, lines};
pub(super) use self::profiles::markers;
use super::Folder;
use super::process::{Watch, cap_memory};
use crate::product;
use crate::reference::one_a_line;
use crate::write::object::TEXT;

const SCALE: usize = 10;
/// This leaves room for tables that outgrow the cache. Quadratic work grows a hundred times.
const MOST_GROWTH: f64 = 20.0;
/// A busy machine only adds time, and sampling only misses memory. So each input is run this often,
/// and its least time and most memory count.
const RUNS: usize = 5;
const WATCH: Watch = Watch {
    cpu_seconds: 30,
    interval: Duration::from_millis(1),
    quick_looks: 400,
    keep_output: false,
};

/// Check that ten times the input costs at most twenty times the time and memory (needs LLVM).
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only the cases whose names contain one of these.
    cases: Vec<String>,
    /// Leave the larger inputs behind, and say where.
    #[arg(long)]
    keep: bool,
    #[command(flatten)]
    binary: product::Choice,
}

/// One kind of input.
struct Case {
    /// What it has many of.
    name: &'static str,
    /// How many, in the largest usual input.
    usual: usize,
    /// Writes the input with this many.
    write: fn(&Folder, usize) -> Result<()>,
    /// What reads it, each with the exit status that it must have.
    commands: &'static [(&'static str, i32)],
}

#[derive(Clone, Copy)]
struct Cost {
    cpu: Duration,
    memory: u64,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let wavesym = args.binary.or_build("release")?;
    cap_memory(8 << 30)?;
    println!("| input | usual size | command | CPU | grows by | memory | grows by |");
    println!("|---|--:|---|--:|--:|--:|--:|");
    let is_wanted = |case: &&Case| {
        args.cases.is_empty() || args.cases.iter().any(|part| case.name.contains(part))
    };
    let topics = [objects::CASES, debug_info::CASES, containers::CASES, profiles::CASES];
    let (mut rows, mut failed) = (0, 0);
    for case in topics.into_iter().flatten().filter(is_wanted) {
        let mut folders = [Folder::new(&wavesym)?, Folder::new(&wavesym)?];
        for (folder, count) in folders.iter().zip([case.usual, SCALE * case.usual]) {
            (case.write)(folder, count).with_context(|| format!("cannot write {}", case.name))?;
        }
        for &(command, status) in case.commands {
            let (cells, holds) = compare(&folders, command, status)
                .unwrap_or_else(|error| (error.to_string(), false));
            let mark = if holds { "" } else { " FAILED" };
            println!("| {} | {} | `{command}` | {cells} |{mark}", case.name, case.usual);
            (rows, failed) = (rows + 1, failed + usize::from(!holds));
        }
        if args.keep {
            folders[1].temporary.disable_cleanup(true);
            eprintln!("kept {}", folders[1].path("").display());
        }
    }
    ensure!(rows > 0, "no case has such a name");
    ensure!(
        failed == 0,
        "{failed} of {rows} commands failed, or grew more than {MOST_GROWTH} times"
    );
    Ok(())
}

/// A command's cells in the table, and whether it grows little enough.
fn compare(folders: &[Folder; 2], command: &str, status: i32) -> Result<(String, bool)> {
    let mut costs = [Cost { cpu: Duration::MAX, memory: 1 }; 2];
    for _ in 0..RUNS {
        for (folder, cost) in folders.iter().zip(&mut costs) {
            let outcome = folder.run(command, WATCH)?;
            folder.remove("out");
            ensure!(outcome.status.code() == Some(status), "{}", outcome.ending());
            *cost =
                Cost { cpu: cost.cpu.min(outcome.cpu), memory: cost.memory.max(outcome.memory) };
        }
    }
    let [usual, large] = costs;
    let (time, memory) =
        (large.cpu.div_duration_f64(usual.cpu), large.memory as f64 / usual.memory as f64);
    // A run that ends before its memory is sampled has used next to none.
    let memory = if usual.memory == 1 && large.memory < 4 << 20 { 1.0 } else { memory };
    let megabytes = usual.memory as f64 / 1e6;
    let cells = format!("{:.0?} | {time:.1} | {megabytes:.1} MB | {memory:.1}", usual.cpu);
    Ok((cells, time.max(memory) <= MOST_GROWTH))
}

impl Folder {
    /// Writes `pcs`: `count` addresses, spread evenly over `words` words of generated code.
    fn write_pcs(&self, count: usize, words: usize) -> Result<()> {
        let pcs = (0..count).map(|n| (TEXT + n * words / count * 4) as u64);
        self.write("pcs", one_a_line(&Vec::from_iter(pcs)))
    }
}
