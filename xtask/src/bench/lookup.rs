//! `wavesym lookup` beside `llvm-symbolizer`.

use anyhow::Result;

use super::{Bench, Job};
use crate::corpus::Library;
use crate::reference::{Reference, one_a_line};

pub(super) fn run(bench: &Bench) -> Result<()> {
    let object = bench.object(Library::Rocrand, "gfx90a")?;
    let ours = bench.wavesym(&["lookup"]).arg(&object);
    let theirs = Job::llvm("llvm-symbolizer").arg("--obj").arg(&object);
    let race = |case: &str, ours, theirs| {
        bench.race(&format!("{case}, rocRAND gfx90a"), ours, "llvm-symbolizer", theirs)
    };

    let reference = Reference::open(&object)?;
    let instructions = reference.instructions()?;
    let mut dice = fastrand::Rng::with_seed(1);
    let draw = |_| instructions[dice.usize(..instructions.len())].address;
    let pcs: Vec<u64> = (0..1_000_000).map(draw).collect();

    let one = format!("{:#x}", pcs[0]);
    race("lookup of one PC", ours.clone().arg(&one), theirs.clone().arg(&one))?;

    let file = bench.scratch("pcs");
    std::fs::write(&file, one_a_line(&pcs))?;
    let (ours, theirs) = (ours.stdin(&file), theirs.stdin(&file));
    race("lookup of a million PCs", ours.clone(), theirs.clone())?;
    race("lookup of a million PCs to a pipe", ours.clone().piped(), theirs.clone().piped())?;
    race("lookup --json of a million PCs", ours.arg("--json"), theirs.arg("--output-style=JSON"))
}
