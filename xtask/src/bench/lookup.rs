//! `wavesym lookup` beside `llvm-symbolizer`.

use std::path::Path;

use anyhow::Result;
use wavesym::Module;

use super::{Bench, Job, draw_pcs, fixture};
use crate::corpus::Library;
use crate::reference::one_a_line;

const PEER: &str = "llvm-symbolizer";

pub(super) fn run(bench: &Bench) -> Result<()> {
    let pcs = |object: &Path, count| Module::open(object).map(|m| draw_pcs(&m, count, usize::MAX));
    let race =
        |name: &str, object: &Path, pcs: &[u64]| race_on(bench, &["lookup"], name, object, pcs);
    let tiny = fixture("objects/image-gfx942.co");
    race("one PC, a 10 kB object", &tiny, &pcs(&tiny, 1)?)?;

    let rocrand = bench.object(Library::Rocrand, "gfx90a")?;
    let many = pcs(&rocrand, 1_000_000)?;
    race("one PC, rocRAND gfx90a", &rocrand, &many[..1])?;
    let (ours, theirs) = race("a million PCs, rocRAND gfx90a", &rocrand, &many)?;
    let case = "lookup of a million PCs to a pipe, rocRAND gfx90a";
    bench.race(case, ours.clone().piped(), PEER, theirs.clone().piped());
    let case = "lookup --json of a million PCs, rocRAND gfx90a";
    bench.race(case, ours.arg("--json"), PEER, theirs.arg("--output-style=JSON"));

    let cub = bench.object(Library::Cub, "gfx1100")?;
    let many = pcs(&cub, 100_000)?;
    race("one PC, cub gfx1100", &cub, &many[..1])?;
    race("100,000 PCs with long names, cub gfx1100", &cub, &many).map(drop)
}

/// Races `command` on one PC as an argument, or on more as standard input, and gives both jobs.
pub(super) fn race_on(
    bench: &Bench,
    command: &[&str],
    name: &str,
    file: &Path,
    pcs: &[u64],
) -> Result<(Job, Job)> {
    let jobs = [bench.wavesym(command).arg(file), Job::llvm(PEER).arg("--obj").arg(file)];
    let [ours, theirs] = if let [pc] = pcs {
        jobs.map(|job| job.arg(format!("{pc:#x}")))
    } else {
        let list = bench.scratch(name);
        std::fs::write(&list, one_a_line(pcs))?;
        jobs.map(|job| job.stdin(&list))
    };
    bench.race(&format!("{} of {name}", command.join(" ")), ours.clone(), PEER, theirs.clone());
    Ok((ours, theirs))
}
