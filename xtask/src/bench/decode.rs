//! `wavesym decode` beside `llvm-mc`.

use std::fs;

use anyhow::Result;
use wavesym::Module;

use super::{Bench, Job};
use crate::corpus::Library;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let module = Module::open(bench.object(Library::Cub, "gfx942")?)?;
    let code = module.object().functions().flat_map(|function| function.instructions()).flatten();
    let line =
        |bytes: &[u8]| Vec::from_iter(bytes.iter().map(|byte| format!("{byte:#04x}"))).join(",");
    let lines = Vec::from_iter(code.take(200_000).map(|decoded| line(decoded.bytes) + "\n"));
    for (case, lines) in [("one instruction", &lines[..1]), ("200,000 lines of cub", &lines)] {
        let file = bench.scratch(case);
        fs::write(&file, lines.concat())?;
        let ours = bench.wavesym(&["decode", "--arch=gfx942"]).stdin(&file);
        let theirs =
            Job::llvm("llvm-mc").args(["--disassemble", "--triple=amdgcn", "--mcpu=gfx942"]);
        bench.race(&format!("decode, {case}"), ours, "llvm-mc", theirs.stdin(&file));
    }
    Ok(())
}
