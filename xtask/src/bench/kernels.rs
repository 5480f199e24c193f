//! `wavesym kernels` beside `llvm-readelf --notes`, and `wavesym diff`, which has no peer.

use std::path::Path;

use anyhow::Result;

use super::{Bench, Job};
use crate::corpus::Library;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let race = |case: &str, object: &Path, flags: &[&str]| {
        let readelf = Job::llvm("llvm-readelf").arg("--notes").arg(object);
        let ours = bench.wavesym(&["kernels"]).args(flags).arg(object);
        bench.race(case, ours, "llvm-readelf --notes", readelf)
    };
    race("kernels, a 10 kB object", &crate::root().join("fixtures/objects/image-gfx942.co"), &[])?;
    let cub = bench.object(Library::Cub, "gfx942")?;
    race("kernels, cub gfx942", &cub, &[])?;
    race("kernels --json, cub gfx942", &cub, &["--json"])?;
    race("kernels --names mangled, cub gfx942", &cub, &["--names", "mangled"])?;

    let builds = [Library::BnbRocm64.path()?, Library::BnbRocm715.path()?];
    let diff = |flags: &[&str]| bench.wavesym(&["diff"]).args(flags).args(&builds).exits(1);
    bench.alone("diff, two builds of bitsandbytes", diff(&[]))?;
    bench.alone("diff --instructions, their gfx942 code", diff(&["-i", "--arch", "gfx942"]))?;

    if bench.huge() {
        let everything = bench.wavesym(&["kernels"]).arg(Library::Rocsparse.path()?);
        bench.alone("kernels, all 777 objects of rocSPARSE", everything)?;
    }
    Ok(())
}
