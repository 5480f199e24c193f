//! The Python package's batch call, beside the Rust one that it wraps.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use wavesym::{ElfAddress, Module};

use super::{Bench, Cost};
use crate::corpus::Library;
use crate::tool::Run;

const PCS: usize = 1_000_000;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let cases = [
        ("Python: a million PCs to columns, from all of rocRAND gfx90a", usize::MAX),
        ("Python: a million PCs to columns, from 2,000 hot instructions", 2000),
    ];
    if !cases.iter().any(|(case, _)| bench.wants(case)) {
        return Ok(());
    }
    let (python, object) = (install(bench)?, bench.object(Library::Rocrand, "gfx90a")?);
    let module = Module::open(&object)?;
    let code = module.object().functions().flat_map(|function| function.instructions()).flatten();
    let mut starts: Vec<_> = code.map(|decoded| decoded.address).collect();
    let mut dice = fastrand::Rng::with_seed(1);
    dice.shuffle(&mut starts);

    for (case, distinct) in cases.into_iter().filter(|(case, _)| bench.wants(case)) {
        let pick = |_| starts[dice.usize(..distinct.min(starts.len()))];
        let pcs: Vec<_> = (0..PCS).map(pick).collect();
        let rust = Cost::per_item(1, || module.lookup_columns(pcs.iter().copied()))?;
        let [call, to_pandas, frame] = time(bench, &python, &object, &pcs)?;
        bench.record(case, call, Some(("wavesym in Rust", rust)));
        bench.record(
            "those columns' `to_pandas()`",
            to_pandas,
            Some(("`DataFrame(columns)`", frame)),
        );
    }
    Ok(())
}

/// Installs the package into a new environment, built as this program is, and gives its interpreter.
fn install(bench: &Bench) -> Result<PathBuf> {
    let environment = bench.scratch("python");
    Command::new("python3").args(["-m", "venv"]).arg(&environment).run()?;
    let python = environment.join("bin/python");
    let mut pip = Command::new(&python);
    pip.args(["-m", "pip", "install", "--quiet", ".[pandas]"]).current_dir(crate::root());
    pip.env("MATURIN_PEP517_ARGS", "--profile xtask").run()?;
    Ok(python)
}

fn time(bench: &Bench, python: &Path, object: &Path, pcs: &[ElfAddress]) -> Result<[Cost; 3]> {
    let file = bench.scratch("pcs");
    std::fs::write(&file, Vec::from_iter(pcs.iter().flat_map(|pc| pc.0.to_ne_bytes())))?;
    let script = include_str!("python.py");
    let printed = Command::new(python).args(["-c", script]).arg(object).arg(file).text()?;
    let seconds: Vec<f64> = printed.lines().map(str::parse).collect::<Result<_, _>>()?;
    let Ok(seconds) = <[f64; 3]>::try_from(seconds) else { bail!("python.py printed {printed}") };
    Ok(seconds.map(|seconds| Cost { seconds, memory: None }))
}
