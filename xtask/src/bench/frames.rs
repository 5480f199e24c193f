//! Frames on GPU and host code: the library beside the addr2line crate, and the commands for host
//! code beside LLVM's.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Result, ensure};
use wavesym_dwarf::{Dwarf, Limits};
use wavesym_elf::{Elf, ElfAddress};

use super::peer::{self, Addr2line};
use super::{Bench, Cost, Job};
use crate::corpus::Library;
use crate::host_programs::{HostProgram, addresses_in};
use crate::reference::one_a_line;

const SAMPLES: usize = 200_000;
/// The cost of a first answer depends on its unit, so it is the mean of this many.
const FIRST_ANSWERS: usize = 8;

pub(super) fn run(bench: &Bench) -> Result<()> {
    library(bench, "rocRAND gfx90a", &bench.object(Library::Rocrand, "gfx90a")?)?;
    for program in [HostProgram::Cpp, HostProgram::Rust] {
        let path = program.build(&bench.scratch(""))?;
        library(bench, program.name(), &path)?;
        commands(bench, program.name(), &path)?;
    }
    Ok(())
}

fn library(bench: &Bench, name: &str, path: &Path) -> Result<()> {
    let (bytes, addresses) = (std::fs::read(path)?, addresses_in(path, SAMPLES)?);
    let open =
        || Elf::parse(&bytes).map(|elf| Dwarf::new(elf, Limits::default())).expect("it is ELF");
    let open_peer = || Addr2line::new(&bytes).expect("it has DWARF");
    let ours = |dwarf: &Dwarf, addresses: &[u64]| -> u64 {
        let frames = addresses.iter().map(|&address| dwarf.frames(ElfAddress(address)));
        frames.flatten().map(|frames| u64::from(peer::walk(frames))).sum()
    };
    let theirs = |peer: &Addr2line, addresses: &[u64]| -> u64 {
        addresses.iter().filter_map(|&address| peer.walk(address)).map(u64::from).sum()
    };
    let race = |case: &str, items, ours: &dyn Fn() -> u64, theirs: &dyn Fn() -> u64| {
        let case = format!("{case}, {name}");
        if bench.wants(&case) {
            // The two choose differently among units that claim one address.
            ensure!(
                black_box(ours()).abs_diff(theirs()) <= theirs() / 100,
                "{case}: the answers differ"
            );
            let peer = Some((peer::NAME, Cost::per_item(items, theirs)?));
            bench.record(&case, Cost::per_item(items, ours)?, peer);
        }
        Ok(())
    };

    let singly = || addresses[..FIRST_ANSWERS].chunks(1);
    race(
        "frames: the first answer",
        FIRST_ANSWERS,
        &|| singly().map(|one| ours(&open(), one)).sum(),
        &|| singly().map(|one| theirs(&open_peer(), one)).sum(),
    )?;
    let batch = &addresses[..SAMPLES / 10];
    race("frames: the first 20,000", 1, &|| ours(&open(), batch), &|| theirs(&open_peer(), batch))?;
    let (dwarf, peer) = (open(), open_peer());
    race("frames: warm", SAMPLES, &|| ours(&dwarf, &addresses), &|| theirs(&peer, &addresses))
}

fn commands(bench: &Bench, name: &str, path: &Path) -> Result<()> {
    let (addresses, file) = (addresses_in(path, SAMPLES)?, bench.scratch("addresses"));
    std::fs::write(&file, one_a_line(&addresses))?;
    let one = format!("{:#x}", addresses[0]);
    let ours = bench.wavesym(&["lookup", "--host"]).arg(path);
    let theirs = Job::llvm("llvm-symbolizer").arg("--obj").arg(path);
    for (case, ours, theirs) in [
        ("one PC", ours.clone().arg(&one), theirs.clone().arg(&one)),
        ("200,000 PCs", ours.stdin(&file), theirs.stdin(&file)),
    ] {
        bench.race(&format!("lookup --host of {case}, {name}"), ours, "llvm-symbolizer", theirs)?;
    }
    let nm = Job::llvm("llvm-nm").args(["--demangle", "--print-size", "--line-numbers"]).arg(path);
    bench.race(&format!("host, {name}"), bench.wavesym(&["host"]).arg(path), "llvm-nm", nm)
}
