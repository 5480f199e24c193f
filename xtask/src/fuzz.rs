//! Runs the fuzz targets, each under a cap on memory and on the time for one input.

use std::fs::{self, File};
use std::num::NonZero;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result, bail, ensure};

use crate::root;

const MEMORY_CAP_MB: u32 = 2048;
const SECONDS_PER_INPUT: u32 = 10;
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
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let targets = if args.targets.is_empty() {
        cargo_fuzz(&["build"])?;
        all_targets()?
    } else {
        args.targets.iter().try_for_each(|target| cargo_fuzz(&["build", target]))?;
        args.targets.clone()
    };
    // libFuzzer takes 0 to mean for ever.
    let seconds = ((args.minutes * 60.0).round() as u64).max(1);
    let jobs = args.jobs.map_or_else(thread::available_parallelism, Ok)?;

    let host = output(Command::new("rustc").arg("--print=host-tuple"))?;
    let binaries = root().join("fuzz/target").join(host.trim()).join("release");
    let queue = Mutex::new(targets.iter());
    let next = || queue.lock().expect("no worker panics").next();
    let worker = || {
        let mut failures = 0;
        while let Some(target) = next() {
            match fuzz(&binaries, target, seconds, args.seed) {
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

/// Runs cargo-fuzz without a sanitizer: the parsers have no unsafe code, and stable Rust will do.
fn cargo_fuzz(args: &[&str]) -> Result<()> {
    let status = Command::new("cargo")
        .arg("fuzz")
        .args(args)
        .args(["--sanitizer=none", "--codegen-units=16", "--target-dir=fuzz/target"])
        .current_dir(root())
        .status()?;
    ensure!(status.success(), "cargo fuzz failed; `cargo install cargo-fuzz --locked` installs it");
    Ok(())
}

fn all_targets() -> Result<Vec<String>> {
    let list = output(Command::new("cargo").args(["fuzz", "list"]).current_dir(root()))?;
    let targets: Vec<_> = list.lines().map(str::to_owned).collect();
    let files = fs::read_dir(root().join("fuzz/fuzz_targets"))?.count();
    ensure!(files == targets.len(), "fuzz/Cargo.toml does not list every file in fuzz_targets");
    Ok(targets)
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs one target, and gives libFuzzer's last line of statistics.
///
/// It starts from `fuzz/seeds/TARGET` or, without that folder, from the fixtures, and from what
/// earlier runs left in `fuzz/corpus/TARGET`.
fn fuzz(binaries: &Path, target: &str, seconds: u64, seed: u32) -> Result<String> {
    let [corpus, artifacts, seeds] = ["corpus", "artifacts", "seeds"]
        .map(|folder| root().join("fuzz").join(folder).join(target));
    fs::create_dir_all(&corpus)?;
    fs::create_dir_all(&artifacts)?;
    let log_path = artifacts.with_extension("log");
    let status = Command::new(binaries.join(target))
        .arg(format!("-max_total_time={seconds}"))
        .arg(format!("-seed={seed}"))
        .arg(format!("-timeout={SECONDS_PER_INPUT}"))
        .arg(format!("-rss_limit_mb={MEMORY_CAP_MB}"))
        .arg(format!("-max_len={MAX_INPUT_BYTES}"))
        .arg(format!("-artifact_prefix={}/", artifacts.display()))
        .arg(corpus)
        .args([seeds, root().join("fixtures")].iter().find(|folder| folder.is_dir()))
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
