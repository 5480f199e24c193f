//! `wavesym disasm` beside `llvm-objdump`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Bench, Job, fixture};
use crate::corpus::Library;
use crate::tool::{Run, llvm};

pub(super) fn run(bench: &Bench) -> Result<()> {
    let jobs = |object: &Path, ours: &[&str], theirs: &[&str]| {
        let objdump = Job::llvm("llvm-objdump").args(theirs).arg(object);
        (bench.wavesym(&["disasm"]).args(ours).arg(object), objdump)
    };
    let race = |case: &str, object: &Path, ours: &[&str], theirs: &[&str]| {
        let peer = format!("llvm-objdump {}", theirs.join(" "));
        let (ours, theirs) = jobs(object, ours, theirs);
        bench.race(case, ours, &peer, theirs);
    };
    let plain = |name: &str, object: &Path| race(&format!("disasm, {name}"), object, &[], &["-d"]);

    plain("a 10 kB object", &fixture("objects/image-gfx942.co"));
    let cub = bench.object(Library::Cub, "gfx942")?;
    plain("cub gfx942", &cub);
    race("disasm --json, cub gfx942", &cub, &["--json"], &["-d"]);
    let (ours, theirs) = jobs(&cub, &[], &["-d"]);
    bench.race("disasm to a pipe, cub gfx942", ours.piped(), "llvm-objdump -d", theirs.piped());
    plain("cub gfx1201", &bench.object(Library::Cub, "gfx1201")?);
    plain("rocRAND gfx803", &bench.object(Library::Rocrand, "gfx803")?);
    plain("bitsandbytes gfx1250", &bench.object(Library::BnbRocm715, "gfx1250")?);
    let assembly = assembled(bench)?;
    plain("one kernel in assembly, with 20,000 labels", &assembly);
    for (name, object) in [("cub gfx942", &cub), ("the kernel with 20,000 labels", &assembly)] {
        let ours = bench.wavesym(&["explain", "--json"]).arg(object);
        let theirs = Job::llvm("llvm-objdump").arg("-d").arg(object);
        bench.race(&format!("explain --json, {name}"), ours, "llvm-objdump -d", theirs);
    }

    let rocrand = bench.object(Library::Rocrand, "gfx90a")?;
    race("disasm --lines, rocRAND gfx90a", &rocrand, &["--lines"], &["-d", "-l"]);
    race("disasm --source, rocRAND gfx90a", &rocrand, &["--source"], &["-d", "-S"]);

    if bench.huge() {
        plain("rocSPARSE's largest for gfx1030", &bench.object(Library::Rocsparse, "gfx1030")?);
        let everything = bench.wavesym(&["disasm"]).arg(Library::Rocsparse.path()?);
        bench.alone("disasm, all 777 objects of rocSPARSE", everything);
        let everything = bench.wavesym(&["explain", "--json"]).arg(Library::Rocsparse.path()?);
        bench.alone("explain --json, all of rocSPARSE", everything);
    }
    Ok(())
}

/// As generators of matrix kernels write them: no size, no metadata, and labels that are symbols.
fn assembled(bench: &Bench) -> Result<PathBuf> {
    let block = |label: u32| {
        let (a, v, next) = (label % 16 * 4, label % 60 * 4, label + 1);
        format!(
            "label_{label}:
            buffer_load_dwordx4 v[{v}:{v}+3], v250, s[8:11], 0 offen offset:{v}
            ds_read_b128 v[{a}:{a}+3], v251 offset:{label}
            s_waitcnt lgkmcnt(1)
            v_mfma_f32_16x16x16_f16 a[{a}:{a}+3], v[{v}:{v}+1], v[{a}:{a}+1], a[{a}:{a}+3]
            v_add_u32_dpp v{v}, v{a}, v{v} row_shr:1
            s_cmp_eq_u32 s4, {label}
            s_cbranch_scc1 label_{next}\n"
        )
    };
    let blocks: String = (0..20_000).map(block).collect();
    let source =
        format!(".globl gemm\n.type gemm,@function\ngemm:\n{blocks}label_20000: s_endpgm\n");
    let (mut assembler, object) = (llvm("llvm-mc"), bench.scratch("gemm.o"));
    assembler.args(["--triple=amdgcn-amd-amdhsa", "--mcpu=gfx942", "--filetype=obj", "-o"]);
    assembler.arg(&object).pipe(source.as_bytes())?;
    Ok(object)
}
