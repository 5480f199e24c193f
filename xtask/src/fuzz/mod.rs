//! Runs the fuzz targets, each under a cap on memory and on the time for one input.

mod coverage;
mod target;

use std::fs::{self, File};
use std::num::NonZero;
use std::process::Command;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result, bail, ensure};

use crate::root;
use crate::tool::Run;
use target::Target;

/// Holds most fixtures whole; longer inputs only slow the search.
const MAX_INPUT_BYTES: u32 = 64 << 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The targets to run [default: all]
    targets: Vec<String>,
    /// How long each target runs; fractions are allowed
    #[arg(long, default_value_t = 1.0)]
    minutes: f64,
    /// Where the random choices start; 0 picks anew for each run
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// How many targets run at once [default: one a core]
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
    /// Do not fuzz, but print how many lines the seeds and the inputs of earlier runs reach
    #[arg(long, conflicts_with_all = ["minutes", "seed", "jobs"])]
    coverage: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let targets = Target::named(&args.targets)?;
    if args.coverage {
        return coverage::report(&targets);
    }
    match &args.targets[..] {
        [] => build(None)?,
        names => names.iter().try_for_each(|name| build(Some(name)))?,
    }
    // libFuzzer takes 0 to mean for ever.
    let seconds = ((args.minutes * 60.0).round() as u64).max(1);
    let jobs = args.jobs.map_or_else(thread::available_parallelism, Ok)?;

    let queue = Mutex::new(targets.iter());
    let next = || queue.lock().expect("no worker panics").next();
    let worker = || {
        let mut failures = 0;
        while let Some(target) = next() {
            match fuzz(target, seconds, args.seed) {
                Ok(summary) => println!("{target:<16} {summary}"),
                Err(error) => {
                    println!("{target:<16} FAILED: {error:#}");
                    failures += 1;
                }
            }
        }
        failures
    };
    let failures: usize = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().map(|worker| worker.join().expect("no worker panics")).sum()
    });
    ensure!(failures == 0, "{failures} of {} fuzz targets failed", targets.len());
    Ok(())
}

/// Builds without a sanitizer: the parsers have no unsafe code, and stable Rust will do.
fn build(only: Option<&str>) -> Result<()> {
    Command::new("cargo")
        .args([
            "fuzz",
            "build",
            "--sanitizer=none",
            "--codegen-units=16",
            "--target-dir=fuzz/target",
        ])
        .args(only)
        .current_dir(root())
        .run()
        .context("cannot build the targets; they need `cargo install cargo-fuzz --locked`")
}

/// Runs one target, and gives libFuzzer's last line of statistics.
fn fuzz(target: &Target, seconds: u64, seed: u32) -> Result<String> {
    let log_path = target.folder("artifacts").with_extension("log");
    let status = target
        .command(&root().join("fuzz/target"))?
        .arg(format!("-max_total_time={seconds}"))
        .arg(format!("-seed={seed}"))
        .arg(format!("-max_len={MAX_INPUT_BYTES}"))
        // Otherwise a few slow inputs would take most of the time.
        .arg("-entropic_scale_per_exec_time=1")
        .args(target.inputs()?)
        .stderr(File::create(&log_path)?)
        .status()?;

    let log = String::from_utf8_lossy(&fs::read(&log_path)?).into_owned();
    let lines: Vec<_> = log.lines().collect();
    let last = lines.iter().rposition(|line| line.contains(" exec/s: ")).unwrap_or_default();
    if !status.success() {
        let end = lines[last..].join("\n");
        bail!("{status}\n{end}\nTo repeat it: cargo fuzz run --sanitizer=none {target} FILE");
    }
    Ok(lines.get(last).unwrap_or(&"").replace('\t', " "))
}
