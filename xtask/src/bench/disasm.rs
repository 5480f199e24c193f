//! `wavesym disasm` beside `llvm-objdump`.

use std::path::Path;

use anyhow::Result;

use super::{Bench, Job};
use crate::corpus::Library;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let jobs = |object: &Path, ours: &[&str], theirs: &[&str]| {
        let objdump = Job::llvm("llvm-objdump").args(theirs).arg(object);
        (bench.wavesym(&["disasm"]).args(ours).arg(object), objdump)
    };
    let race = |case: &str, object: &Path, ours: &[&str], theirs: &[&str]| {
        let peer = format!("llvm-objdump {}", theirs.join(" "));
        let (ours, theirs) = jobs(object, ours, theirs);
        bench.race(case, ours, &peer, theirs)
    };

    let tiny = crate::root().join("fixtures/objects/image-gfx942.co");
    race("disasm, a 10 kB object", &tiny, &[], &["-d"])?;

    let cub = bench.object(Library::Cub, "gfx942")?;
    race("disasm, cub gfx942", &cub, &[], &["-d"])?;
    race("disasm --json, cub gfx942", &cub, &["--json"], &["-d"])?;
    let (ours, theirs) = jobs(&cub, &[], &["-d"]);
    bench.race("disasm to a pipe, cub gfx942", ours.piped(), "llvm-objdump -d", theirs.piped())?;
    race("disasm, cub gfx1201", &bench.object(Library::Cub, "gfx1201")?, &[], &["-d"])?;

    let rocrand = bench.object(Library::Rocrand, "gfx90a")?;
    race("disasm --lines, rocRAND gfx90a", &rocrand, &["--lines"], &["-d", "-l"])?;
    race("disasm --source, rocRAND gfx90a", &rocrand, &["--source"], &["-d", "-S"])?;

    if bench.huge() {
        let everything = bench.wavesym(&["disasm"]).arg(Library::Rocsparse.path()?);
        bench.alone("disasm, all 777 objects of rocSPARSE", everything)?;
    }
    Ok(())
}
