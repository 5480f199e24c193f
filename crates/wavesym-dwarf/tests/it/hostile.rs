//! Files that ask for more work than their size accounts for, and the limits that refuse them.

use std::sync::Arc;

use gimli::write::{
    self, Address, AttributeValue, FileInfo, LineProgram, LineString, Unit, UnitEntryId,
};
use gimli::{Encoding, Format};
use wavesym_dwarf::{CompanionBytes, Dwarf, Error, Limits};
use wavesym_elf::{Elf, ElfAddress};

use crate::program::{CODE_SIZE, elf_of, elf_with, set_ranges};
use crate::{fixture, open};

/// A file of one unit with one function, which `fill` completes.
fn with_function(fill: impl FnOnce(&mut Unit, &mut write::StringTable, UnitEntryId)) -> Vec<u8> {
    let encoding = Encoding { version: 5, format: Format::Dwarf32, address_size: 8 };
    let (mut dwarf, mut unit) = (write::Dwarf::new(), Unit::new(encoding, LineProgram::none()));
    let root = unit.root();
    let function = unit.add(root, gimli::DW_TAG_subprogram);
    for entry in [root, function] {
        set_ranges(&mut unit, entry, std::slice::from_ref(&(0..CODE_SIZE)));
    }
    fill(&mut unit, &mut dwarf.strings, function);
    dwarf.units.add(unit);
    elf_with(&mut dwarf)
}

fn depth_within(bytes: &[u8], change: impl FnOnce(&mut Limits)) -> Result<usize, Error> {
    let mut limits = Limits::default();
    change(&mut limits);
    Ok(Dwarf::new(Elf::parse(bytes).unwrap(), limits).frames(ElfAddress(0))?.count())
}

#[track_caller]
fn assert_names(result: Result<usize, Error>, limit: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(&format!("`{limit}`")), "{message}");
}

#[test]
fn inline_depth_is_limited() {
    let bytes = with_function(|unit, _, mut parent| {
        for _ in 0..300 {
            parent = unit.add(parent, gimli::DW_TAG_inlined_subroutine);
            set_ranges(unit, parent, std::slice::from_ref(&(0..4)));
        }
    });
    assert_eq!(depth_within(&bytes, |limits| limits.inline_depth = 300), Ok(301));
    assert_names(depth_within(&bytes, |limits| limits.inline_depth = 299), "inline_depth");
}

#[test]
fn the_size_of_an_inflated_section_is_limited() {
    let bytes = fixture("objects/image-gfx942-zstd.co");
    assert_names(
        depth_within(&bytes, |limits| limits.debug_section_size = 100),
        "debug_section_size",
    );
}

#[test]
fn a_small_file_may_not_inflate_to_a_large_section() {
    let mut bytes = fixture("objects/image-gfx942-zstd.co");
    let info = Elf::parse(&bytes).unwrap().section_named(".debug_info").unwrap().unwrap().offset();
    bytes[info.0 as usize + 8..][..8].copy_from_slice(&u64::to_le_bytes(1 << 30));
    assert_names(depth_within(&bytes, |_| {}), "debug_expansion");
}

/// Units of four bytes of code each, from one source file whose text is embedded.
fn units_of_one_file(count: u64, path: &str, text: &str) -> Vec<u8> {
    let encoding = Encoding { version: 5, format: Format::Dwarf32, address_size: 8 };
    let mut dwarf = write::Dwarf::new();
    let [folder, path, text] =
        ["/", path, text].map(|string| LineString::LineStringRef(dwarf.line_strings.add(string)));
    for start in (0..count).map(|unit| 4 * unit) {
        let info = Some(FileInfo { source: Some(text.clone()), ..FileInfo::default() });
        let mut lines = LineProgram::new(
            encoding,
            Default::default(),
            folder.clone(),
            None,
            path.clone(),
            info.clone(),
        );
        lines.file_has_source = true;
        lines.begin_sequence(Some(Address::Constant(start)));
        lines.row().file = lines.add_file(path.clone(), lines.default_directory(), info);
        lines.generate_row();
        lines.end_sequence(4);
        let mut unit = Unit::new(encoding, lines);
        let root = unit.root();
        set_ranges(&mut unit, root, std::slice::from_ref(&(start..start + 4)));
        dwarf.units.add(unit);
    }
    elf_with(&mut dwarf)
}

#[test]
fn many_units_may_embed_one_large_header() {
    let text = "// A line of a large header.\n".repeat(10_000);
    let bytes = units_of_one_file(200, "large.h", &text);
    let dwarf = open(&bytes);
    for address in (0..800).step_by(4).map(ElfAddress) {
        let frame = dwarf.frames(address).unwrap().next().unwrap();
        assert!(frame.embedded_source() == Some(&text), "at {address}");
    }
}

#[test]
fn a_path_that_no_system_could_open_is_cut() {
    let bytes = units_of_one_file(1, &"p".repeat(5000), "int x;");
    let dwarf = open(&bytes);
    let frame = dwarf.frames(ElfAddress(0)).unwrap().next().unwrap();
    assert_eq!(frame.file(), Some(&*format!("/{}…", "p".repeat(4095))));
}

#[test]
fn a_file_whose_name_is_in_a_missing_supplement_has_no_digest_either() {
    let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes()[..], bytes].concat();
    // One folder, and two files that each have the offset of a name and a digest.
    let header = [&[1, 1, 1, 0, 1, 2, 0, 1, 1, 8, 1, 0, 2, 1, 0x1d, 5, 0x1e, 2][..], &[7; 40]];
    // A row at address 0, and the end of its sequence 4 bytes on.
    let rows = [1, 6, 0, 1, 1];
    let lines = sized(&[&[5, 0, 8, 0][..], &sized(&header.concat()), &rows].concat());
    let bytes = elf_of(&[
        (".debug_abbrev", vec![1, 0x11, 0, 0x11, 1, 0x12, 0xb, 0x10, 0x17, 0, 0, 0]),
        (
            ".debug_info",
            sized(&[&[5, 0, 1, 8, 0, 0, 0, 0, 1][..], &[0; 8], &[4], &[0; 4]].concat()),
        ),
        (".debug_line", lines),
    ]);
    let dwarf = open(&bytes);
    let frame = dwarf.frames(ElfAddress(0)).unwrap().next().unwrap();
    assert_eq!((frame.line(), frame.file(), frame.source_md5()), (1, None, None));
}

#[test]
fn many_units_may_name_one_split_file() {
    const UNITS: u64 = 1000;
    let unit = |kind: u8, number: u64, entries: &[u8]| {
        // Ids fall, so that they are not in the order of the units.
        let body = [&[5, 0, kind, 8, 0, 0, 0, 0][..], &(!number).to_le_bytes(), entries].concat();
        [&(body.len() as u32).to_le_bytes()[..], &body].concat()
    };
    let extent = |number: u64| [&(4 * number).to_le_bytes()[..], &[4]].concat();
    let skeleton = |n| unit(4, n, &[&[1][..], &extent(n), b"all.dwo\0"].concat());
    let split = |n| unit(5, n, &[&[1, 2][..], &extent(n), format!("f{n}\0\0").as_bytes()].concat());
    // A skeleton with an extent and a file's name; a bare unit, and a function with an extent and a name.
    let bytes = elf_of(&[
        (".debug_abbrev", vec![1, 0x4a, 0, 0x11, 1, 0x12, 0xb, 0x76, 8, 0, 0, 0]),
        (".debug_info", (0..UNITS).flat_map(skeleton).collect()),
    ]);
    let file: CompanionBytes = Arc::new(elf_of(&[
        (
            ".debug_abbrev.dwo",
            vec![1, 0x11, 1, 0, 0, 2, 0x2e, 0, 0x11, 1, 0x12, 0xb, 3, 8, 0, 0, 0],
        ),
        (".debug_info.dwo", (0..UNITS).flat_map(split).collect()),
    ]));
    // Reading the file once for each unit would pass the limit.
    let dwarf = open(&bytes).with_companions(Arc::new(move |_| vec![file.clone()]));
    for number in 0..UNITS {
        let frame = dwarf.frames(ElfAddress(4 * number)).unwrap().next().unwrap();
        assert_eq!(frame.linkage_name(), Some(&*format!("f{number}")));
    }
}

#[test]
fn many_calls_that_share_one_long_range_list_are_refused() {
    let bytes = with_function(|unit, _, function| {
        let ranges: Vec<_> = (0..1000).map(|at| 2 * at..2 * at + 1).collect();
        let first = unit.add(function, gimli::DW_TAG_inlined_subroutine);
        set_ranges(unit, first, &ranges);
        let list = unit.get(first).get(gimli::DW_AT_ranges).unwrap().clone();
        for _ in 0..200 {
            let call = unit.add(function, gimli::DW_TAG_inlined_subroutine);
            unit.get_mut(call).set(gimli::DW_AT_ranges, list.clone());
        }
    });
    assert_names(depth_within(&bytes, |_| {}), "debug_expansion");
    assert_eq!(depth_within(&bytes, |limits| limits.debug_expansion = 1000), Ok(2));
}

#[test]
fn many_entries_that_share_one_long_name_are_refused() {
    let bytes = with_function(|unit, strings, mut call| {
        let name = strings.add("x".repeat(100_000));
        for _ in 0..1000 {
            call = unit.add(call, gimli::DW_TAG_inlined_subroutine);
            set_ranges(unit, call, std::slice::from_ref(&(0..4)));
            unit.get_mut(call).set(gimli::DW_AT_name, AttributeValue::StringRef(name));
        }
    });
    assert_names(depth_within(&bytes, |_| {}), "debug_expansion");
}

#[test]
fn an_entry_that_is_its_own_origin_has_no_name() {
    let bytes = with_function(|unit, _, function| {
        unit.get_mut(function).set(gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(function));
    });
    let dwarf = open(&bytes);
    let names: Vec<_> =
        dwarf.frames(ElfAddress(0)).unwrap().map(|frame| frame.function()).collect();
    assert_eq!(names, [None]);
}

#[test]
fn of_calls_that_overlap_without_nesting_the_last_shows() {
    let calls = [("a", 4..12), ("b", 0..6), ("c", 2..3), ("d", 10..14), ("e", 1..5)];
    let bytes = with_function(|unit, _, function| {
        for (name, range) in &calls {
            let call = unit.add(function, gimli::DW_TAG_inlined_subroutine);
            set_ranges(unit, call, std::slice::from_ref(range));
            unit.get_mut(call).set(gimli::DW_AT_name, AttributeValue::String((*name).into()));
        }
    });
    let dwarf = open(&bytes);
    for address in 0..16 {
        let last = calls.iter().rfind(|(_, range)| range.contains(&address));
        let innermost = dwarf.frames(ElfAddress(address)).unwrap().next().unwrap();
        assert_eq!(innermost.linkage_name(), last.map(|&(name, _)| name), "at {address}");
    }
}

#[test]
fn units_whose_addresses_differ_in_size_may_share_abbreviations_with_gaps_in_their_codes() {
    // A unit, and a function with a name; each has an address and a length.
    let table = [
        &[9, 0x11, 1, 0x11, 1, 0x12, 0xb, 0, 0][..],
        &[5, 0x2e, 0, 0x11, 1, 0x12, 0xb, 3, 8, 0, 0, 0],
    ];
    let unit = |size: u8, start: u64, name: u8| {
        let extent = [&start.to_le_bytes()[..size.into()], &[4]].concat();
        let body =
            [&[4, 0, 0, 0, 0, 0, size, 9][..], &extent, &[5], &extent, &[name, 0, 0]].concat();
        [&(body.len() as u32).to_le_bytes()[..], &body].concat()
    };
    let info = [unit(8, 0, b'a'), unit(4, 4, b'b')].concat();
    let bytes = elf_of(&[(".debug_abbrev", table.concat()), (".debug_info", info)]);
    let dwarf = open(&bytes);
    let name = |address| dwarf.frames(ElfAddress(address)).unwrap().next()?.linkage_name();
    assert_eq!([0, 4, 8].map(name), [Some("a"), Some("b"), None]);
}

/// Units of one bare entry, whose abbreviations start at these offsets into one long table.
fn tiny_units(offsets: impl Iterator<Item = u32>) -> Vec<u8> {
    // Every abbreviation takes six bytes, and the units use the last.
    let code = |code: u16| [code as u8 | 0x80, (code >> 7) as u8];
    let abbreviation = |number| [&code(number)[..], &[0x11, 0, 0, 0]].concat();
    let table = (1..=10_000).flat_map(abbreviation).chain([0]).collect();
    let unit = |offset: u32| {
        [&[9, 0, 0, 0, 4, 0][..], &offset.to_le_bytes(), &[8], &code(10_000)].concat()
    };
    elf_of(&[(".debug_abbrev", table), (".debug_info", offsets.flat_map(unit).collect())])
}

#[test]
fn many_units_may_share_one_table_of_abbreviations() {
    assert_eq!(depth_within(&tiny_units((0..50_000).map(|_| 0)), |_| {}), Ok(0));
}

#[test]
fn many_tables_of_abbreviations_that_overlap_are_refused() {
    let bytes = tiny_units((0..10_000).map(|unit| unit * 6));
    assert_names(depth_within(&bytes, |limits| limits.debug_expansion = 4), "debug_expansion");
}
