//! Any ELF file's debug info gives frames and rows or an error, and the same again.

#![no_main]

mod frames;
mod host;

use std::sync::{Arc, LazyLock};

use wavesym::file::Access;
use wavesym::host::Options;
use wavesym_dwarf::{CompanionBytes, Dwarf, Frames, Limits};
use wavesym_elf::{Elf, ElfAddress, Header, Machine};
use wavesym_fuzz::{Choices, fixture, or_explained};

/// How many addresses and symbols are looked up.
const SOME: usize = 100;
/// Any other input than an ELF file is the dice that make up a program.
const MOST_DICE: usize = 512;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !bytes.starts_with(&wavesym_elf::MAGIC) {
        return frames::check(&bytes[..bytes.len().min(MOST_DICE)]);
    }
    let mut choices = Choices::of(bytes);
    let limits = choices.limits();
    let [only_debug_info, maps, without_debug_info, ..] = choices.flags();
    let is_host = Header::parse(bytes).is_ok_and(|header| header.machine() != Machine::AMDGPU);
    let input: CompanionBytes = Arc::new(bytes.to_vec());
    // The input is a program among the fixtures' companions, or a companion of one of their programs.
    match choices.pick(&[None, Some("split"), Some("split4"), Some("threshold.o")]) {
        Some(program) => debug_info(&read(program), vec![input], limits.debug_info),
        None if is_host && !only_debug_info => {
            let mut options = Options::default();
            (options.limits, options.debug_info) = (limits, !without_debug_info);
            options.access = if maps { Access::Map } else { Access::Read };
            host::check(bytes, options);
        }
        None => debug_info(bytes, [&COMPANIONS[..], &[input]].concat(), limits.debug_info),
    }
});

fn read(name: &str) -> Vec<u8> {
    std::fs::read(fixture("host").join(name)).unwrap()
}

static COMPANIONS: LazyLock<[CompanionBytes; 3]> = LazyLock::new(|| {
    ["split.package", "split4-tally.dwo", "pie"].map(|name| Arc::new(read(name)) as _)
});

fn debug_info(bytes: &[u8], companions: Vec<CompanionBytes>, limits: Limits) {
    let Some(elf) = or_explained(Elf::parse(bytes)) else { return };
    let dwarf = Dwarf::new(elf, limits).with_companions(Arc::new(move |_| companions.clone()));

    let ranges = Vec::from_iter(or_explained(dwarf.ranges()).into_iter().flatten());
    assert!(ranges.iter().all(|range| range.start < range.end));
    assert!(ranges.is_sorted_by(|a, b| a.end <= b.start));
    let rows = or_explained(dwarf.rows()).unwrap_or_default();
    assert!(rows.iter().all(|row| row.address < row.end));
    assert!(rows.is_sorted_by_key(|row| row.address));

    let edges = ranges.iter().flat_map(|range| [range.start, range.end]).take(SOME);
    let inside = rows.iter().step_by(rows.len() / SOME + 1).map(|row| row.address);
    let spelled = |address| dwarf.frames(address).map(|frames| frames.to_string());
    for address in edges.chain(inside).chain([ElfAddress(0), ElfAddress(u64::MAX)]) {
        let first = spelled(address);
        if let Some(frames) = or_explained(dwarf.frames(address)) {
            let is_described = ranges.iter().any(|range| range.contains(&address));
            assert!(frames.is_empty() || is_described || ranges.is_empty());
            stack(frames, &limits);
        }
        assert_eq!(first, spelled(address));
    }
}

fn stack(frames: Frames, limits: &Limits) {
    assert!(frames.clone().count() <= limits.inline_depth as usize + 1);
    assert_eq!(frames.is_empty(), frames.clone().next().is_none());
    for frame in frames {
        assert_eq!(frame.function().is_some(), frame.linkage_name().is_some());
        let has_contents = frame.embedded_source().is_some() || frame.source_md5().is_some();
        assert!(frame.file().is_some() || !has_contents);
    }
}
