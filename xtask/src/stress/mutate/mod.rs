//! `cargo xtask mutate`: damaged copies of real files, through every command.
//!
//! A case depends only on the seed and its own number, so any one can be repeated alone.

mod binary;
mod inputs;
mod text;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use self::inputs::Input;
use super::Folder;
use super::process::{Outcome, STDOUT, Watch, cap_memory};
use crate::product;
use crate::tool::Run;

const MEMORY: u64 = 2_000_000_000;
const WATCH: Watch =
    Watch { cpu_seconds: 10, interval: Duration::from_secs(1), quick_looks: 0, keep_output: true };
/// What commands write their files to.
const OUTPUT: &str = "out";

/// Run every command on damaged copies of real files (needs LLVM, and fetches the corpus).
#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many mutations to try.
    #[arg(long, value_name = "N", default_value = "100000")]
    count: u64,
    /// Chooses the mutations.
    #[arg(long, value_name = "S", default_value = "1")]
    seed: u64,
    /// The number of the first; with `--count 1`, this repeats a case.
    #[arg(long, value_name = "N", default_value = "0")]
    first: u64,
    /// Give each mutation to all the commands that read its kind, and not to one of them.
    #[arg(long)]
    every_command: bool,
    /// Mutate this binary or profile instead of the corpus; may be repeated.
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
    /// How many cases run at once [default: one a core].
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    binary: product::Choice,
}

/// How some runs ended.
#[derive(Default)]
struct Tally {
    /// By exit status.
    exits: [u64; 3],
    failed: u64,
    cpu: Duration,
    slowest: Duration,
}

/// By the name of a command, and by that of an input.
type Tallies = [BTreeMap<String, Tally>; 2];

struct Campaign<'a> {
    args: &'a Args,
    wavesym: &'a Path,
    inputs: Vec<Input>,
    tallies: Mutex<Tallies>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let wavesym = &args.binary.or_build("release")?;
    let inputs = match args.file.as_slice() {
        [] => inputs::corpus(wavesym)?,
        files => files.iter().map(|file| inputs::of_file(file)).collect::<Result<_>>()?,
    };
    cap_memory(MEMORY)?;
    let campaign = &Campaign { args, wavesym, inputs, tallies: Mutex::default() };
    campaign.check_originals()?;

    let jobs = args.jobs.map_or_else(thread::available_parallelism, Ok)?.get();
    let share = |job| (args.first..args.first + args.count).skip(job).step_by(jobs);
    thread::scope(|scope| {
        let workers =
            Vec::from_iter((0..jobs).map(|job| scope.spawn(move || campaign.work(share(job)))));
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker panicked"))
    })?;

    let [commands, inputs] = &*campaign.tallies.lock().expect("no worker panicked");
    print_table("input", inputs);
    print_table("command", commands);
    let failed: u64 = commands.values().map(|tally| tally.failed).sum();
    ensure!(failed == 0, "{failed} runs failed");
    println!("{} mutations of seed {}: no run failed", args.count, args.seed);
    Ok(())
}

impl Campaign<'_> {
    /// A command that refused the sound file too would show nothing about the damaged ones.
    fn check_originals(&self) -> Result<()> {
        for input in &self.inputs {
            let folder = input.lay_out(self.wavesym)?;
            for command in &input.commands {
                let outcome = folder.run(command, WATCH)?;
                let is_read = matches!(outcome.status.code(), Some(0 | 1));
                ensure!(is_read, "`{command}` on a sound {}: {}", input.name, outcome.ending());
                folder.remove(OUTPUT);
            }
        }
        Ok(())
    }

    fn work(&self, cases: impl Iterator<Item = u64>) -> Result<()> {
        let weighted = (0..).zip(&self.inputs).flat_map(|(n, input)| vec![n; input.weight]);
        let (weighted, mut folders) = (Vec::<usize>::from_iter(weighted), HashMap::new());
        for case in cases {
            let mut dice = Rng::with_seed(Rng::with_seed(self.args.seed).u64(..) ^ case).fork();
            let index = weighted[dice.usize(..weighted.len())];
            let input = &self.inputs[index];
            if let Entry::Vacant(place) = folders.entry(index) {
                place.insert(input.lay_out(self.wavesym)?);
            }
            let (folder, chosen) = (&folders[&index], dice.usize(..input.commands.len()));
            folder.write(&input.file, input.mutated(&mut dice))?;
            let commands = &input.commands;
            for command in
                if self.args.every_command { commands } else { &commands[chosen..=chosen] }
            {
                self.try_one(case, input, folder, command)?;
            }
        }
        Ok(())
    }

    fn try_one(&self, case: u64, input: &Input, folder: &Folder, command: &str) -> Result<()> {
        let outcome = folder.run(command, WATCH)?;
        let fault = fault(command, &outcome, &fs::read(folder.path(STDOUT))?);
        if let Some(fault) = fault {
            let saved = self.save(case, folder)?;
            let (name, saved, ending) = (&input.name, saved.display(), outcome.ending());
            println!(
                "case {case}, of {name}: {fault}\n  cd {saved}; wavesym {command}\n  {ending}"
            );
        }
        folder.remove(OUTPUT);

        let names = [command.split(' ').next().unwrap_or(command), &input.name];
        for (table, name) in self.tallies.lock().expect("no worker panicked").iter_mut().zip(names)
        {
            let tally = table.entry(name.into()).or_default();
            match outcome.status.code().filter(|_| fault.is_none()) {
                Some(status) => tally.exits[status as usize] += 1,
                None => tally.failed += 1,
            }
            (tally.cpu, tally.slowest) = (tally.cpu + outcome.cpu, tally.slowest.max(outcome.cpu));
        }
        Ok(())
    }

    fn save(&self, case: u64, folder: &Folder) -> Result<PathBuf> {
        let saved = crate::root().join(format!("target/mutate/{}-{case}", self.args.seed));
        fs::create_dir_all(&saved)?;
        folder.remove(STDOUT);
        let copied = Command::new("cp").arg("-a").arg(folder.path(".")).arg(&saved).run();
        copied.context("cannot save the case").map(|()| saved)
    }
}

/// Which promise a run broke, if any.
fn fault(command: &str, outcome: &Outcome, stdout: &[u8]) -> Option<&'static str> {
    let is_json = |row| serde_json::from_slice::<serde::de::IgnoredAny>(row).is_ok();
    let mut rows = stdout.split_inclusive(|&byte| byte == b'\n');
    Some(match outcome.status.code() {
        None => "a signal or a time-out",
        Some(3..) => "a panic",
        Some(2) if outcome.stderr.is_empty() => "a refusal without a reason",
        _ if !is_text(stdout) || !is_text(&outcome.stderr) => "output that a terminal would act on",
        _ if command.contains("--json") && !rows.all(is_json) => "a row that is not JSON",
        _ => return None,
    })
}

/// Whether it is UTF-8 without control characters, but for line ends and tabs.
fn is_text(output: &[u8]) -> bool {
    let is_control = |c: char| c.is_control() && c != '\n' && c != '\t';
    let is_usual = |byte: &u8| matches!(byte, b' '..=b'~' | b'\n');
    output.iter().fold(true, |all, byte| all & is_usual(byte))
        || str::from_utf8(output).is_ok_and(|text| !text.contains(is_control))
}

fn print_table(kind: &str, tallies: &BTreeMap<String, Tally>) {
    println!("| {kind} | answered | in part | refused | failed | CPU | slowest |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (name, Tally { exits: [answered, in_part, refused], failed, cpu, slowest }) in tallies {
        println!(
            "| {name} | {answered} | {in_part} | {refused} | {failed} | {cpu:.1?} | {slowest:.0?} |"
        );
    }
    println!();
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn each_broken_promise_is_noticed() {
        let fault = |wait_status, stdout: &str, stderr: &str| {
            let (status, stderr) = (ExitStatusExt::from_raw(wait_status), stderr.into());
            let outcome = Outcome { status, cpu: Duration::ZERO, memory: 0, stderr };
            fault("ls --json", &outcome, stdout.as_bytes())
        };
        assert_eq!(fault(2 << 8, "{\"é\":1}\n", "error\n"), None);
        for (status, stdout, stderr) in [
            (libc::SIGABRT, "", ""),
            (101 << 8, "", "panicked"),
            (2 << 8, "", ""),
            (0, "", "\x1b[2J"),
            (0, "\"\u{9b}\"\n", ""),
            (0, "{\n", ""),
        ] {
            assert!(fault(status, stdout, stderr).is_some(), "{status} {stdout:?} {stderr:?}");
        }
    }
}
