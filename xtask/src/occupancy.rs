//! `cargo xtask check-occupancy`: holds our occupancy against clang's, on generated kernels.

use std::fmt::Write;

use anyhow::{Result, ensure};
use fastrand::Rng;
use wavesym::{CodeObject, Target};

use crate::tool::{Run, clang_23};

/// One processor for each set of sizes that decide occupancy.
const TARGETS: &str = "gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1102 \
    gfx1151 gfx1154 gfx1170 gfx1171 gfx1172 gfx11-7-generic gfx1201 gfx1250 gfx12-5-generic \
    gfx1310 gfx13-generic";

/// Hold occupancy against what clang 23 reports for kernels with random resources.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many kernels to generate for each target.
    #[arg(long, default_value_t = 300)]
    kernels: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut rng = Rng::with_seed(args.seed);
    let (mut checked, mut differences) = (0, 0);
    for target in TARGETS.split_whitespace() {
        let processor = target.parse::<Target>()?.processor;
        let (major, minor) = processor.version().unwrap_or_default();
        let has_modes = (10..12).contains(&major) || (major, minor) == (12, 0);
        let modes: &[&[&str]] = match has_modes {
            true => &[&[], &["-mwavefrontsize64"], &["-mcumode"]],
            false => &[&[]],
        };
        for flags in modes {
            let count = args.kernels.div_ceil(modes.len());
            let sources = Vec::from_iter((0..count).map(|n| kernel(n, target, &mut rng)));
            for (source, (ours, theirs)) in sources.iter().zip(waves(&sources, target, flags)?) {
                checked += 1;
                if ours != Some(theirs) {
                    differences += 1;
                    println!(
                        "{target} {flags:?}: {ours:?} waves, and clang says {theirs}: {source}"
                    );
                }
            }
        }
    }
    println!("{checked} kernels, {differences} differences");
    ensure!(differences == 0, "occupancy differs from clang's");
    Ok(())
}

/// An OpenCL kernel that does nothing but hold LDS and registers.
fn kernel(number: usize, target: &str, rng: &mut Rng) -> String {
    let items = rng.u32(1..=16) * 64 - if rng.u8(..4) == 0 { rng.u32(..64) } else { 0 };
    let mut text = match rng.u8(..3) {
        0 => format!("__attribute__((reqd_work_group_size({items}, 1, 1)))"),
        _ => format!("__attribute__((amdgpu_flat_work_group_size(1, {items})))"),
    };
    let _ = write!(text, " kernel void k{number}() {{");

    let most_lds = match target {
        "gfx950" => 160 << 10,
        "gfx1250" | "gfx12-5-generic" => 320 << 10,
        _ => 64 << 10,
    };
    if rng.u8(..4) > 0 {
        let scale = most_lds >> rng.u32(..6);
        let bytes = rng.u32(1..=scale);
        let _ = write!(text, r#" local char lds[{bytes}]; __asm__ volatile("" :: "v"(lds));"#);
    }

    // Naming a register makes the kernel need all those below it. A large workgroup leaves each
    // wave few of them.
    let most_vgprs = 256 / items.div_ceil(256).next_power_of_two();
    let mut registers = format!(r#""v{}", "s{}""#, rng.u32(..most_vgprs), rng.u32(..100));
    if ["gfx908", "gfx90a", "gfx942", "gfx950"].contains(&target) && rng.bool() {
        let _ = write!(registers, r#", "a{}""#, rng.u32(..most_vgprs));
    }
    let _ = write!(text, r#" __asm__ volatile("" ::: {registers}); }}"#);
    text
}

/// For each kernel, our figure and clang's.
fn waves(sources: &[String], target: &str, flags: &[&str]) -> Result<Vec<(Option<u8>, u8)>> {
    let source = sources.join("\n");
    let clang = |stage: &str| {
        let mut clang = clang_23()?;
        clang.args(["--target=amdgcn-amd-amdhsa", &format!("-mcpu={target}")]).args(flags);
        clang
            .args(["-O1", "-w", "-nogpulib", "-x", "cl", stage, "-", "-o", "-"])
            .pipe(source.as_bytes())
    };
    let assembly = String::from_utf8(clang("-S")?)?;
    let theirs = assembly.lines().filter_map(|line| line.strip_prefix("; Occupancy: "));
    let theirs = theirs.map(str::parse).collect::<Result<Vec<u8>, _>>()?;

    let bytes = clang("-c")?;
    let object = CodeObject::parse(&bytes)?;
    let kernels = object.kernels().all;
    ensure!(kernels.len() == sources.len() && theirs.len() == sources.len(), "a kernel is missing");
    let ours = kernels.iter().map(|kernel| Some(kernel.resources().occupancy?.waves));
    Ok(ours.zip(theirs).collect())
}
