//! `wavesym extract`.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use wavesym::catalog::{self, Entry, Extractor, Location};

use crate::console::{Console, Status};
use crate::input::{self, Selection};
use crate::output::{JsonLines, Progress, Shown};
use crate::stdin;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders that hold GPU code, or code object URIs [default: URIs on standard input,
    /// as `wavesym ls` and roc-obj-ls print them]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The folder to write to, which is made if need be
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    ensure!(args.output != Path::new("-"), "--output is a folder for the files, so it cannot be -");
    let mut inputs = args.inputs.clone();
    let mut listed = Vec::new();
    let is_dash = |input: &PathBuf| input == Path::new("-");
    let has_listing = (inputs.is_empty() || inputs.iter().any(is_dash)) && !stdin_has_code()?;
    if has_listing {
        inputs.retain(|input| !is_dash(input));
        listed = listed_on_stdin(console)?;
    } else if inputs.is_empty() {
        inputs.push("-".into());
    }
    let named = inputs.len();
    inputs.append(&mut listed);
    let mut extractor = Extractor::new(&args.output, &inputs);
    let choice = args.selection.choice();
    let mut written = 0;
    input::each(inputs.iter().enumerate(), console, |(position, input), console| {
        let catalog = input::open(input, console)?;
        let entries = match catalog.select(choice) {
            // A listing has every target, so there --arch is a filter.
            Err(_) if position >= named => return Ok(()),
            selected => selected?,
        };
        let paths = extractor.plan(&catalog, &entries)?;
        let paths: HashMap<_, _> = entries.iter().map(|entry| entry.index()).zip(paths).collect();

        let progress = Progress::beside_output("extracting");
        let before = written;
        let write = |entry: &Entry| Extractor::write(entry, &paths[&entry.index()]);
        catalog::for_each(&entries, console.threads(), write, |entry, result| {
            result?;
            written += 1;
            progress.set(written - before, entries.len() as u64);
            print(entry, &paths[&entry.index()], console);
            Ok(())
        })
    })?;
    ensure!(written > 0 || !has_listing, "standard input has no URI of a code object that fits");
    Ok(())
}

/// A reader that leaves early, as `head` does, must not stop the files from being written.
fn print(entry: &Entry, path: &Path, console: &mut Console) {
    if console.json() {
        console.row(|row| {
            row.field("path", Shown(path.display()))
                .field("target", entry.target_name().as_deref());
            row.field("index", entry.index()).field("size", entry.size());
        });
    } else {
        console.line(path.display());
    }
    let _ = console.spill();
}

/// Whether standard input brings a file that holds code, rather than a list of URIs.
fn stdin_has_code() -> Result<bool> {
    ensure!(!io::stdin().is_terminal(), "give an INPUT, or pipe URIs to standard input");
    let mut stdin = io::stdin().lock();
    let head = stdin.fill_buf().context("cannot read standard input")?;
    let is_utf16 = head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff");
    Ok(head.contains(&0) && !is_utf16)
}

/// The inputs that a list of objects names.
fn listed_on_stdin(console: &mut Console) -> Result<Vec<PathBuf>> {
    let (mut inputs, mut compressed) = (Vec::new(), 0);
    stdin::for_each_batch(console.all_limits(), |batch| {
        for location in stdin::lines(batch).filter_map(Location::in_line) {
            match location {
                Location::Input(input) => inputs.push(input.into()),
                Location::Compressed => compressed += 1,
            }
        }
        Ok(())
    })?;
    if compressed > 0 {
        let cause = "are compressed and have no URI; give their file as INPUT to extract them";
        console.error(Status::Failed, format_args!("{compressed} of the listed objects {cause}"));
    }
    // rocgdb lists an object once for each GPU.
    let mut seen = HashSet::new();
    inputs.retain(|input: &PathBuf| seen.insert(input.clone()));
    Ok(inputs)
}
