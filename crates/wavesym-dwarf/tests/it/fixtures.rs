use std::sync::Arc;

use wavesym_dwarf::{Companion, CompanionBytes, Dwarf, Error, Name};
use wavesym_elf::{Elf, ElfAddress};

use crate::{fixture, open, spelled};

const IMAGE: &str = "objects/image-gfx942.co";

/// Each address of a code object, with its symbol and llvm-symbolizer's frames.
fn answers(name: &str) -> Vec<(ElfAddress, String, Vec<String>)> {
    let table = String::from_utf8(fixture(&format!("expected/{name}.tsv"))).unwrap();
    let row = |line: &str| {
        let cells: Vec<String> = line.split('\t').map(Into::into).collect();
        (
            ElfAddress(u64::from_str_radix(&cells[0][2..], 16).unwrap()),
            cells[2].clone(),
            cells[5..].into(),
        )
    };
    table.lines().map(row).collect()
}

#[track_caller]
fn assert_answers(dwarf: &Dwarf, name: &str) {
    for (address, _, frames) in answers(name) {
        assert_eq!(spelled(dwarf.frames(address).unwrap()), frames, "{name} at {address}");
    }
}

#[test]
fn frames_are_those_of_llvm_symbolizer() {
    for name in [
        "image-gfx803.co",
        "image-gfx90a-dwarf4.co",
        "image-gfx942.co",
        "image-gfx1201.co",
        "image-gfx11-generic.co",
        "mixed-waves-gfx1100.co",
        "threshold-gfx942.o",
    ] {
        assert_answers(&open(&fixture(&format!("objects/{name}"))), name);
    }
}

#[test]
fn compressed_sections_give_the_same_frames() {
    for method in ["zlib", "zstd"] {
        assert_answers(
            &open(&fixture(&format!("objects/image-gfx942-{method}.co"))),
            "image-gfx942.co",
        );
    }
}

#[test]
fn each_section_of_an_unlinked_object_has_the_frames_that_it_has_when_linked() {
    let bytes = fixture("objects/image-gfx942.o");
    let (elf, dwarf) = (Elf::parse(&bytes).unwrap(), open(&bytes));
    let layout: Vec<_> = elf.layout().map(|(_, start)| start.0).collect();
    let symbols = elf.symbols(wavesym_elf::SectionKind::SYMTAB).unwrap();
    for function in answers("image-gfx942.co").chunk_by(|a, b| a.1 == b.1) {
        let (linked_start, name, _) = &function[0];
        let symbol = symbols.iter().find(|symbol| symbol.name() == Ok(name.as_bytes())).unwrap();
        let start = layout[symbol.section().unwrap().as_usize()] + symbol.value();
        for (address, _, frames) in function {
            let unlinked = ElfAddress(start + (address.0 - linked_start.0));
            assert_eq!(&spelled(dwarf.frames(unlinked).unwrap()), frames);
        }
    }
}

#[test]
fn an_unlinked_host_object_with_a_table_of_ranges_has_the_frames_of_llvm_symbolizer() {
    let bytes = fixture("host/scale.o");
    let (dwarf, table) = (open(&bytes), String::from_utf8(fixture("host/scale.o.frames")).unwrap());
    assert!(table.contains("square"));
    for (address, row) in (0..).zip(table.lines()) {
        let expected: Vec<_> = row.split('\t').skip(1).collect();
        assert_eq!(spelled(dwarf.frames(ElfAddress(address)).unwrap()), expected);
    }
}

#[test]
fn line_zero_keeps_its_file_and_its_callers() {
    let bytes = fixture(IMAGE);
    let is_unlined =
        |frames: &[String]| frames.len() > 1 && frames[0].rsplit(':').nth(1) == Some("0");
    let (address, ..) =
        answers("image-gfx942.co").into_iter().find(|row| is_unlined(&row.2)).unwrap();
    let dwarf = open(&bytes);
    let frames: Vec<_> = dwarf.frames(address).unwrap().collect();
    assert!(frames[0].line() == 0 && frames[0].file().is_some() && frames.len() > 1);
}

#[test]
fn nothing_is_inherited_past_the_end_of_a_sequence() {
    let bytes = fixture(IMAGE);
    let dwarf = open(&bytes);
    let ranges: Vec<_> = dwarf.ranges().unwrap().collect();
    let gaps = ranges.windows(2).filter(|pair| pair[0].end < pair[1].start).map(|pair| pair[0].end);
    let beyond = [ranges.last().unwrap().end, ElfAddress(0), ElfAddress(u64::MAX)];
    for address in gaps.chain(beyond) {
        assert!(dwarf.frames(address).unwrap().is_empty(), "{address}");
    }
}

#[test]
fn a_discarded_function_does_not_cover_the_one_that_was_kept() {
    let bytes = fixture("objects/discarded-gfx900.co");
    let (elf, dwarf) = (Elf::parse(&bytes).unwrap(), open(&bytes));
    let start = elf.section_named(".text").unwrap().unwrap().address();
    let outermost = dwarf.frames(start).unwrap().last().unwrap();
    assert!(outermost.linkage_name().unwrap().ends_with("kept") && outermost.line() >= 8);
    assert!(dwarf.frames(ElfAddress(0)).unwrap().is_empty());
    assert!(
        dwarf.rows().unwrap().iter().all(|row| row.address >= start && !(1..8).contains(&row.line))
    );
}

#[test]
fn frames_print_as_amds_tools_print_them_and_take_the_symbols_name() {
    let bytes = fixture(IMAGE);
    let dwarf = open(&bytes);
    let symbol = Name::from("_Z4fadePfPKffi.cold");
    let frames = dwarf.frames(ElfAddress(0x1b00)).unwrap().in_symbol(Some(&symbol));
    assert_eq!(frames.to_string(), "./fixtures/src/hip.h:11 -> ./fixtures/src/image.hip:5");
    let names: Vec<_> = frames.map(|frame| frame.function().unwrap()).collect();
    assert_eq!(names, ["thread_in_grid()", "fade(float*, float const*, float, int) [clone .cold]"]);
}

#[test]
fn a_split_unit_is_read_from_the_companion_that_has_its_id() {
    let bytes = fixture("host/threshold.o");
    let find = |companion: Companion| match companion {
        Companion::SplitUnit { path: b"threshold.dwo", directory: b"." } => {
            let files =
                [b"junk".to_vec(), fixture("host/split-tally.dwo"), fixture("host/threshold.dwo")];
            files.map(|bytes| Arc::new(bytes) as CompanionBytes).into()
        }
        _ => Vec::new(),
    };
    assert_answers(&open(&bytes).with_companions(Arc::new(find)), "threshold-gfx942.o");

    let alone = open(&bytes);
    for (address, _, frames) in answers("threshold-gfx942.o") {
        let place = frames[0].split_once(' ').unwrap().1;
        assert_eq!(spelled(alone.frames(address).unwrap()), [format!(" {place}")]);
    }
}

#[test]
fn embedded_source_comes_with_the_frame() {
    let bytes = fixture("host/merged");
    let dwarf = open(&bytes);
    let row = dwarf
        .rows()
        .unwrap()
        .into_iter()
        .find(|row| row.file.unwrap().ends_with("tally.h"))
        .unwrap();
    let frame = dwarf.frames(row.address).unwrap().next().unwrap();
    assert_eq!(frame.embedded_source().unwrap().as_bytes(), fixture("src/tally.h"));
}

#[test]
fn opening_and_a_warm_lookup_allocate_nothing() {
    let (bytes, answers) = (fixture(IMAGE), answers("image-gfx942.co"));
    assert_eq!(allocation_counter::measure(|| drop(open(&bytes))).count_total, 0);
    let dwarf = open(&bytes);
    let walk = || {
        for (address, _, expected) in &answers {
            let frames = dwarf.frames(*address).unwrap();
            assert_eq!(frames.filter(|frame| frame.function().is_some()).count(), expected.len());
        }
    };
    assert_ne!(allocation_counter::measure(walk).count_total, 0);
    assert_eq!(allocation_counter::measure(walk).count_total, 0);
}

#[test]
fn threads_that_race_to_build_the_index_agree() {
    let bytes = fixture(IMAGE);
    let dwarf = open(&bytes);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_answers(&dwarf, "image-gfx942.co"));
        }
    });
}

#[test]
fn a_corrupt_unit_costs_only_its_own_addresses() {
    let mut bytes = fixture("objects/mixed-waves-gfx1100.co");
    let start = Elf::parse(&bytes).unwrap().section_named(".debug_info").unwrap().unwrap().offset();
    // The first unit's first entry follows a header of 12 bytes.
    bytes[start.0 as usize + 12] = 0x7f;
    let dwarf = open(&bytes);
    for (address, symbol, frames) in answers("mixed-waves-gfx1100.co") {
        match dwarf.frames(address) {
            Ok(found) => assert_eq!((spelled(found), symbol.contains("wide")), (frames, true)),
            Err(error) => {
                assert!(symbol.contains("narrow"));
                assert!(matches!(
                    error,
                    Error::Malformed { section: ".debug_info", offset: 0, .. }
                ));
            }
        }
    }
}
