//! `wavesym check` beside `llvm-objdump`, which only lists the same code.

use anyhow::Result;

use super::{Bench, Job};
use crate::corpus::Library;

pub(super) fn run(bench: &Bench) -> Result<()> {
    for processor in ["gfx942", "gfx1201"] {
        let cub = bench.object(Library::Cub, processor)?;
        let ours = bench.wavesym(&["check"]).arg(&cub);
        let theirs = Job::llvm("llvm-objdump").arg("-d").arg(&cub);
        bench.race(&format!("check, cub {processor}"), ours, "llvm-objdump -d", theirs);
    }
    Ok(())
}
