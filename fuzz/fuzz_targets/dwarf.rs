//! Any ELF file's debug info gives frames and rows or an error, and the same again.

#![no_main]

use std::sync::Arc;

use wavesym_dwarf::{CompanionBytes, Dwarf, Limits};
use wavesym_elf::{Elf, ElfAddress};

/// The fixtures' split units, so that their skeletons have something to find.
const COMPANIONS: [&[u8]; 2] = [
    include_bytes!("../../fixtures/host/split.package"),
    include_bytes!("../../fixtures/host/split4-tally.dwo"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(elf) = Elf::parse(bytes) else { return };
    let mut limits = Limits::default();
    limits.debug_section_size = 1 << 20;
    let mut files: Vec<CompanionBytes> = COMPANIONS.map(|file| Arc::new(file) as _).into();
    files.push(Arc::new(bytes.to_vec()));
    let dwarf = Dwarf::new(elf, limits).with_companions(Arc::new(move |_| files.clone()));

    let ranges: Vec<_> = dwarf.ranges().into_iter().flatten().collect();
    assert!(ranges.iter().all(|range| range.start < range.end));
    assert!(ranges.is_sorted_by(|a, b| a.end <= b.start));
    let rows = dwarf.rows().unwrap_or_default();
    assert!(rows.iter().all(|row| row.address < row.end));
    assert!(rows.is_sorted_by_key(|row| row.address));

    let edges = ranges.iter().flat_map(|range| [range.start, range.end]);
    let addresses = edges.chain(rows.iter().map(|row| row.address)).take(500);
    for address in addresses.chain([ElfAddress(0), ElfAddress(u64::MAX)]) {
        let frames = dwarf.frames(address);
        if let Ok(frames) = frames.clone() {
            let is_described = ranges.iter().any(|range| range.contains(&address));
            assert!(frames.is_empty() || is_described || ranges.is_empty());
            assert!(frames.clone().count() <= limits.inline_depth as usize + 1);
            for frame in frames {
                assert_eq!(frame.function().is_some(), frame.linkage_name().is_some());
            }
        }
        assert_eq!(format!("{frames:?}"), format!("{:?}", dwarf.frames(address)));
    }
});
