//! `wavesym kernels` beside `llvm-readelf --notes`, and `wavesym diff` beside `diff` of LLVM's text.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Bench, Job, fixture};
use crate::corpus::Library;
use crate::tool::LLVM_RELEASE;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let race = |case: &str, object: &Path, flags: &[&str]| {
        let readelf = Job::llvm("llvm-readelf").arg("--notes").arg(object);
        let ours = bench.wavesym(&["kernels"]).args(flags).arg(object);
        bench.race(case, ours, "llvm-readelf --notes", readelf);
    };
    race("kernels, a 10 kB object", &fixture("objects/image-gfx942.co"), &[]);
    let cub = bench.object(Library::Cub, "gfx942")?;
    race("kernels, cub gfx942", &cub, &[]);
    race("kernels --json, cub gfx942", &cub, &["--json"]);
    race("kernels --names mangled, cub gfx942", &cub, &["--names", "mangled"]);
    if bench.huge() {
        let largest = bench.object(Library::Rocsparse, "gfx1030")?;
        race("kernels, rocSPARSE's largest for gfx1030", &largest, &[]);
        let everything = bench.wavesym(&["kernels"]).arg(Library::Rocsparse.path()?);
        bench.alone("kernels, all 777 objects of rocSPARSE", everything);
    }
    diff(bench)
}

fn diff(bench: &Bench) -> Result<()> {
    let ours = |flags: &[&str], builds: &[PathBuf]| {
        bench.wavesym(&["diff"]).args(flags).args(builds).exits(1)
    };
    let race = |case: &str, builds: &[PathBuf], flags: &[&str], tool: &str, tool_flags: &str| {
        let print = format!("{tool}-{LLVM_RELEASE} {tool_flags}");
        let script = format!(r#"diff <({print} "$0") <({print} "$1")"#);
        let theirs = Job::shell(&script).args(builds).exits(1);
        bench.race(case, ours(flags, builds), &format!("diff of {tool}"), theirs);
    };
    let tiny = ["old", "new"].map(|age| fixture(&format!("kernels/{age}/tuning-gfx942.co")));
    race("diff, two small objects", &tiny, &[], "llvm-readelf", "--notes");

    let [old, new] = [Library::BnbRocm64, Library::BnbRocm715];
    let objects = [bench.object(old, "gfx942")?, bench.object(new, "gfx942")?];
    race("diff, two builds of bitsandbytes gfx942", &objects, &[], "llvm-readelf", "--notes");
    race("diff --instructions of those", &objects, &["-i"], "llvm-objdump", "-d");
    bench.alone("diff, both whole libraries", ours(&[], &[old.path()?, new.path()?]));
    if bench.huge() {
        let library = Library::Rocsparse.path()?;
        bench.alone("diff, rocSPARSE with itself", ours(&[], &[library.clone(), library]).exits(0));
    }
    Ok(())
}
