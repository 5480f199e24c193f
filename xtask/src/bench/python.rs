//! The Python package's batch call, beside the Rust one that it wraps.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use wavesym::{ElfAddress, Module};

use super::{Bench, Cost, draw_pcs};
use crate::corpus::Library;
use crate::tool::Run;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let cases = [
        ("Python: 100 PCs to columns", 100, usize::MAX),
        ("Python: a million PCs to columns, from all of rocRAND gfx90a", 1_000_000, usize::MAX),
        ("Python: ten million PCs to columns, from 2,000 hot instructions", 10_000_000, 2000),
    ];
    if !cases.iter().any(|(case, ..)| bench.wants(case)) {
        return Ok(());
    }
    let python = bench.args.python.clone().map_or_else(|| install(bench), Ok)?;
    let object = bench.object(Library::Rocrand, "gfx90a")?;
    let module = Module::open(&object)?;
    for (case, count, distinct) in cases.into_iter().filter(|(case, ..)| bench.wants(case)) {
        let pcs = draw_pcs(&module, count, distinct);
        let in_rust = || module.lookup_columns(pcs.iter().copied().map(ElfAddress));
        let rust = Cost::per_item(1, in_rust)?;
        let [call, to_pandas, frame] = time(bench, &python, &object, &pcs)?;
        bench.record(case, call, Some(("wavesym in Rust", rust)));
        let peer = Some(("`DataFrame(columns)`", frame));
        bench.record("those columns' `to_pandas()`", to_pandas, peer);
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

fn time(bench: &Bench, python: &Path, object: &Path, pcs: &[u64]) -> Result<[Cost; 3]> {
    let file = bench.scratch("pcs");
    std::fs::write(&file, Vec::from_iter(pcs.iter().flat_map(|pc| pc.to_ne_bytes())))?;
    let script = include_str!("python.py");
    let printed = Command::new(python).args(["-c", script]).arg(object).arg(file).text()?;
    let seconds: Vec<f64> = printed.lines().map(str::parse).collect::<Result<_, _>>()?;
    let Ok(seconds) = <[f64; 3]>::try_from(seconds) else { bail!("python.py printed {printed}") };
    Ok(seconds.map(|seconds| Cost { seconds, ..Cost::default() }))
}
