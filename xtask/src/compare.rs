//! `cargo xtask compare`: holds the command line's answers against those of LLVM's tools.

use std::collections::HashMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::corpus::{Library, files_in};
use crate::host_programs::{HostProgram, addresses_in};
use crate::product;
use crate::reference::{Frame, Instruction, Reference, host_frames, kernel_metadata, one_a_line};
use crate::tool::Run;

/// `llvm-symbolizer` is asked about this many of an object's instructions, evenly spread.
const LOOKUPS: usize = 20_000;
const DIFFERENCES_SHOWN: usize = 20;

/// Hold `disasm`, `lookup` and `kernels` against LLVM's decoder, llvm-symbolizer, llvm-readelf and c++filt.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Bare code objects [default: the fixtures, rocrand, bnb-rocm715 and a host program].
    objects: Vec<PathBuf>,
    /// Also the corpus's bnb-rocm64, cub, cephfs and symbolic, and our own binary, which takes minutes.
    #[arg(long, conflicts_with = "objects")]
    all: bool,
    #[command(flatten)]
    binary: product::Choice,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let wavesym = args.binary.or_build("xtask")?;
    let mut objects =
        args.objects.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
    if objects.is_empty() {
        // The fixtures that have no answers are those that LLVM's tools get wrong.
        let fixtures = crate::root().join("fixtures");
        let answers = files_in(&fixtures.join("expected"))?;
        let names = answers.iter().filter(|path| path.extension().is_some_and(|e| e == "tsv"));
        for object in
            names.filter_map(|path| Some(fixtures.join("objects").join(path.file_stem()?)))
        {
            // LLVM 22's tools cannot read LLVM 23's targets. The tests hold those against their answers.
            if Reference::processor_of(&object)?.is_some() {
                objects.push(object);
            }
        }
        let libraries = [Library::Rocrand, Library::BnbRocm715, Library::BnbRocm64, Library::Cub];
        for library in &libraries[..if args.all { 4 } else { 2 }] {
            objects.extend(library.objects(&wavesym)?);
        }
    }

    let [mut listings, mut lookups, mut kernels, mut names] = <[Tally; 4]>::default();
    for object in &objects {
        let mut compare = || {
            let reference = Reference::open(object)?;
            let expected = reference.instructions()?;
            compare_listing(&wavesym, object, &expected, &mut listings)?;
            compare_kernels(&wavesym, object, &mut kernels)?;
            compare_names(&wavesym, object, &mut names)?;
            compare_lookups(&wavesym, object, &reference, &expected, &mut lookups)
        };
        compare().with_context(|| format!("cannot compare {}", object.display()))?;
    }
    let programs =
        [HostProgram::Cpp, HostProgram::LargeCpp, HostProgram::LargeRust, HostProgram::Own];
    let count = if args.all { programs.len() } else { usize::from(args.objects.is_empty()) };
    let scratch = tempfile::tempdir()?;
    for program in &programs[..count] {
        compare_host_lookups(&wavesym, &program.path(scratch.path())?, &mut lookups)?;
    }
    println!("disasm: {} of {} instructions differ", listings.different, listings.checked);
    println!("lookup: {} of {} answers differ", lookups.different, lookups.checked);
    println!("kernels: {} of {} kernels differ", kernels.different, kernels.checked);
    println!("names: {} of {} differ from c++filt's", names.different, names.checked);
    ensure!(listings.checked > 0, "the {} objects have no instructions", objects.len());
    ensure!(
        listings.different + lookups.different + kernels.different + names.different == 0,
        "wavesym and the reference tools disagree"
    );
    Ok(())
}

#[derive(Default)]
struct Tally {
    checked: usize,
    different: usize,
}

impl Tally {
    fn check<T: Debug + PartialEq>(&mut self, object: &Path, address: u64, ours: T, llvm: T) {
        self.checked += 1;
        if ours != llvm {
            self.different += 1;
            if self.different <= DIFFERENCES_SHOWN {
                println!(
                    "{} {address:#x}\n  wavesym: {ours:?}\n  theirs:  {llvm:?}",
                    object.display()
                );
            }
        }
    }
}

fn compare_listing(
    wavesym: &Path,
    object: &Path,
    expected: &[Instruction],
    tally: &mut Tally,
) -> Result<()> {
    #[derive(Deserialize)]
    struct Row {
        address: u64,
        size: u64,
        text: String,
    }
    let rows: Vec<Row> = product::rows(wavesym, "disasm", object, "")?;
    let rows: HashMap<_, _> = rows.iter().map(|row| (row.address, (row.size, &row.text))).collect();
    for llvm in expected {
        tally.check(object, llvm.address, rows.get(&llvm.address), Some(&(llvm.size, &llvm.text)));
    }
    Ok(())
}

#[derive(Deserialize)]
struct OurFrame {
    linkage_name: Option<String>,
    file: Option<String>,
    line: u64,
    column: Option<u64>,
}

impl From<OurFrame> for Frame {
    fn from(frame: OurFrame) -> Self {
        Self {
            function_name: frame.linkage_name.unwrap_or_default(),
            file_name: frame.file.unwrap_or_default().into(),
            line: frame.line,
            column: frame.column.unwrap_or(0),
        }
    }
}

fn compare_host_lookups(wavesym: &Path, program: &Path, tally: &mut Tally) -> Result<()> {
    #[derive(Deserialize)]
    struct Row {
        frames: Vec<OurFrame>,
    }
    let addresses = addresses_in(program, LOOKUPS)?;
    let rows: Vec<Row> = product::rows(wavesym, "lookup --host", program, &one_a_line(&addresses))?;
    ensure!(rows.len() == LOOKUPS, "{} answers for {LOOKUPS} addresses", rows.len());
    for ((row, &address), llvm) in
        rows.into_iter().zip(&addresses).zip(host_frames(program, &addresses)?)
    {
        let has_line = row.frames.iter().any(|frame| frame.line > 0);
        let ours = row.frames.into_iter().filter(|_| has_line).map(Frame::from);
        tally.check(program, address, ours.collect(), llvm);
    }
    Ok(())
}

fn compare_kernels(wavesym: &Path, object: &Path, tally: &mut Tally) -> Result<()> {
    /// Our names for those of [`crate::reference::KERNEL_KEYS`] that follow the symbol.
    const KEYS: [&str; 8] = [
        "wave_size",
        "vgprs",
        "agprs",
        "sgprs",
        "vgpr_spills",
        "sgpr_spills",
        "lds_bytes",
        "scratch_bytes",
    ];
    let rows: Vec<serde_json::Value> = product::rows(wavesym, "kernels", object, "")?;
    let rows: HashMap<_, _> = rows.iter().map(|row| (row["symbol"].as_str(), row)).collect();
    for [symbol, llvm @ ..] in kernel_metadata(object)? {
        let row = rows.get(&Some(&symbol));
        let address = row.and_then(|row| row["address"].as_u64()).unwrap_or(0);
        tally.check(
            object,
            address,
            row.map(|row| KEYS.map(|key| row[key].to_string())),
            Some(llvm),
        );
    }
    Ok(())
}

/// The spelling of names is GNU's, not LLVM's.
fn compare_names(wavesym: &Path, object: &Path, tally: &mut Tally) -> Result<()> {
    #[derive(Deserialize)]
    struct Row {
        address: u64,
        symbol: String,
        name: String,
    }
    let mut rows: Vec<Row> = product::rows(wavesym, "kernels", object, "")?;
    // GNU's tools cut a suffix into several clones.
    rows.retain(|row| !row.symbol.contains('.'));
    let symbols = String::from_iter(rows.iter().flat_map(|row| [&row.symbol, "\n"]));
    let mut command = Command::new("c++filt");
    let names = command.args(["--no-verbose", "--no-recurse-limit"]).pipe(symbols.as_bytes())?;
    for (row, name) in rows.iter().zip(String::from_utf8(names)?.lines()) {
        tally.check(object, row.address, &*row.name, name);
    }
    Ok(())
}

fn compare_lookups(
    wavesym: &Path,
    object: &Path,
    reference: &Reference,
    instructions: &[Instruction],
    tally: &mut Tally,
) -> Result<()> {
    #[derive(Deserialize)]
    struct Row {
        text: String,
        symbol_offset: u64,
        frames: Vec<OurFrame>,
    }

    let sample: Vec<_> = instructions.iter().step_by(instructions.len() / LOOKUPS + 1).collect();
    let addresses: Vec<u64> = sample.iter().map(|instruction| instruction.address).collect();
    let rows: Vec<Row> = product::rows(wavesym, "lookup", object, &one_a_line(&addresses))?;
    ensure!(rows.len() == sample.len(), "{} answers for {} addresses", rows.len(), sample.len());
    for ((row, llvm), llvm_frames) in
        rows.into_iter().zip(sample).zip(reference.frames(&addresses)?)
    {
        let frames = row.frames.into_iter().map(Frame::from);
        let ours = (&row.text, row.symbol_offset, frames.collect());
        tally.check(object, llvm.address, ours, (&llvm.text, llvm.symbol_offset, llvm_frames));
    }
    Ok(())
}
