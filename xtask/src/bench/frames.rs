//! Frames on GPU and host code, beside the addr2line crate.

use std::path::Path;

use anyhow::{Result, ensure};
use wavesym_dwarf::{Dwarf, Limits};
use wavesym_elf::{Elf, ElfAddress};

use super::peer::{self, Addr2line};
use super::{Bench, Cost};
use crate::corpus::Library;
use crate::host_programs::addresses_in;

const SAMPLES: usize = 200_000;
/// The cost of a first answer depends on its unit, so it is the mean of this many.
const FIRST_ANSWERS: usize = 8;

/// Looks up some addresses, and gives the sum of their lines.
type Work<'a> = &'a dyn Fn() -> u64;

pub(super) fn run(bench: &Bench) -> Result<()> {
    library(bench, "rocRAND gfx90a", &bench.object(Library::Rocrand, "gfx90a")?)?;
    bench.host_programs()?.iter().try_for_each(|(name, path)| library(bench, name, path))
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
    let race = |case: &str, measure: &dyn Fn(Work) -> Result<Cost>, ours: Work, theirs: Work| {
        let case = format!("frames: {case}, {name}");
        if bench.wants(&case) {
            // The two choose differently among units that claim one address.
            let (our_lines, their_lines) = (ours(), theirs());
            ensure!(
                our_lines.abs_diff(their_lines) <= their_lines / 100,
                "{case}: the answers differ"
            );
            bench.record(&case, measure(ours)?, Some((peer::NAME, measure(theirs)?)));
        }
        Ok(())
    };

    let singly = || addresses[..FIRST_ANSWERS].chunks(1);
    race(
        "the first answer",
        &|work| Cost::from_scratch(FIRST_ANSWERS, work),
        &|| singly().map(|one| ours(&open(), one)).sum(),
        &|| singly().map(|one| theirs(&open_peer(), one)).sum(),
    )?;
    let batch = &addresses[..SAMPLES / 10];
    race(
        "the first 20,000",
        &|work| Cost::from_scratch(1, work),
        &|| ours(&open(), batch),
        &|| theirs(&open_peer(), batch),
    )?;
    let (dwarf, peer) = (open(), open_peer());
    race("warm", &|work| Cost::per_item(SAMPLES, work), &|| ours(&dwarf, &addresses), &|| {
        theirs(&peer, &addresses)
    })
}
