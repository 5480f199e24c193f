use std::fs;

use wavesym::file::Access;
use wavesym::host::{Binary, Binding, Filters, NotCode, Options, Scope};
use wavesym::{ElfAddress, Error};

use super::{TOTAL, assert_frames, hex, open, path, symbol, table};

#[test]
fn frames_are_those_of_llvm_symbolizer_whether_read_or_mapped() {
    let mut mapped = Options::default();
    mapped.access = Access::Map;
    for name in ["pie", "fixed", "merged"] {
        assert_frames(&open(name), name);
        assert_frames(&Binary::open_with(path(name), &mapped).unwrap(), name);
    }
}

#[test]
fn symbols_are_those_of_llvm_nm_without_labels() {
    for name in ["pie", "fixed"] {
        let rows = table(&format!("{name}.symbols"), ' ').into_iter();
        let rows = rows.filter(|row| row[0] != "inner_label" && row[0] != "_DYNAMIC");
        let expected: Vec<_> =
            rows.map(|row| (row[0].clone(), row[1] == "T", hex(&row[2]), hex(&row[3]))).collect();
        let binary = open(name);
        assert!(binary.symbols().is_sorted_by_key(|symbol| symbol.address()));
        let found = binary
            .symbols()
            .map(|s| (s.symbol().to_owned(), s.is_function(), s.address().0, s.size()));
        let mut found: Vec<_> = found.collect();
        found.sort();
        assert_eq!(found, expected);
    }
}

#[test]
fn a_symbol_keeps_its_own_name_and_place_when_a_call_is_inlined_at_its_start() {
    let binary = open("pie");
    let total = symbol(&binary, TOTAL);
    assert_eq!(
        (total.name(), total.binding()),
        ("stats::total(int const volatile*)", Binding::GLOBAL)
    );
    let frames: Vec<_> =
        total.frames().unwrap().map(|f| (f.linkage_name().unwrap(), f.line())).collect();
    assert_eq!(frames, [("_ZN5stats6spreadEPVKii", 9), (TOTAL, 10)]);
}

#[test]
fn a_range_stops_before_the_byte_after_its_symbol() {
    let binary = open("pie");
    let total = symbol(&binary, TOTAL);
    let end = ElfAddress(total.address().0 + total.size());
    assert_eq!(total.range(), total.address()..end);
    assert_eq!(
        binary.lookup(ElfAddress(end.0 - 1)).unwrap().function_offset(),
        Some(total.size() - 1)
    );
    assert!(binary.lookup(end).unwrap().function().is_none());
}

#[test]
fn a_function_without_a_size_runs_over_its_labels_to_the_next() {
    let binary = open("pie");
    let (bare, next) = (symbol(&binary, "bare"), symbol(&binary, "_ZN5stats5scaleEi"));
    assert_eq!(bare.range(), bare.address()..next.address());
    assert_eq!(symbol(&binary, "bare_alias").range(), bare.range());
    assert_eq!(binary.lookup(ElfAddress(bare.address().0 + 1)).unwrap().function_offset(), Some(1));
    assert_eq!(binary.functions().len(), 4);
}

#[test]
fn a_label_names_code_that_no_function_holds() {
    let mut bytes = fs::read(path("pie")).unwrap();
    let elf = wavesym_elf::Elf::parse(&bytes).unwrap();
    let table = elf.section_named(".symtab").unwrap().unwrap().offset().0 as usize;
    let symbols = elf.symbols(wavesym_elf::SectionKind::SYMTAB).unwrap().iter().enumerate();
    let bare = symbols.filter(|(_, symbol)| symbol.name().unwrap().starts_with(b"bare"));
    for record in bare.map(|(index, _)| table + 24 * index).collect::<Vec<_>>() {
        bytes[record..record + 24].fill(0);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let binary = Binary::open(&file).unwrap();
    let label = symbol(&binary, "inner_label").address();
    assert_eq!(binary.function_at(label).unwrap().symbol(), "inner_label");
}

#[test]
fn data_has_a_section_but_is_not_code() {
    let binary = open("fixed");
    for (name, section) in [("factor", ".data"), ("samples", ".bss")] {
        let symbol = symbol(&binary, name);
        assert_eq!(symbol.section().unwrap().name().unwrap(), section);
        assert_eq!(binary.lookup(symbol.address()).unwrap_err(), NotCode(symbol.address()));
    }
    assert!(binary.section_at(ElfAddress(0)).is_none());
}

#[test]
fn a_file_offset_leads_to_the_code() {
    let (binary, bytes) = (open("fixed"), fs::read(path("fixed")).unwrap());
    let offset = binary.lookup(symbol(&binary, "bare").address()).unwrap().file_offset().unwrap();
    assert_eq!(bytes[offset.0 as usize..][..2], [0x90, 0xc3]);
}

#[test]
fn two_sections_may_have_the_same_range() {
    let mut bytes = fs::read(path("pie")).unwrap();
    let elf = wavesym_elf::Elf::parse(&bytes).unwrap();
    let [text, data] = [".text", ".data"].map(|name| {
        elf.header().section_table().0 as usize
            + 64 * elf.section_named(name).unwrap().unwrap().index().as_usize()
    });
    // Address, offset and size.
    bytes.copy_within(text + 16..text + 40, data + 16);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let binary = Binary::open(&file).unwrap();
    assert_eq!(symbol(&binary, TOTAL).section().unwrap().name().unwrap(), ".text");
    assert_frames(&binary, "pie");
}

#[test]
fn rows_are_those_of_llvm_dwarfdump_and_the_end_of_a_sequence_is_not_code() {
    let dump = table("pie.rows", ' ');
    let has = |row: &[String], flag: &str| row.iter().any(|cell| cell == flag);
    let expected = dump.windows(2).filter(|pair| !has(&pair[0], "end_sequence")).map(|pair| {
        let (row, next) = (&pair[0], &pair[1]);
        let flags = [
            has(row, "is_stmt"),
            has(row, "prologue_end"),
            has(row, "epilogue_begin"),
            has(next, "end_sequence"),
        ];
        (hex(&row[0])..hex(&next[0]), row[1].parse().unwrap(), row[2].parse().unwrap(), flags)
    });
    let binary = open("pie");
    let lines = binary.line_table().unwrap();
    let found = lines.rows().iter().map(|row| {
        let flags = [row.is_statement, row.ends_prologue, row.starts_epilogue, row.ends_sequence];
        (row.address.0..row.end.0, row.line, row.column, flags)
    });
    assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    // It starts where a sequence ends.
    assert_eq!(lines.rows_of(&symbol(&binary, "bare")).count(), 0);
}

#[test]
fn a_functions_rows_cover_it_exactly() {
    let binary = open("pie");
    let lines = binary.line_table().unwrap();
    for function in binary.functions().filter(|function| function.size() > 0) {
        let covered = lines.rows_of(&function).flat_map(|row| row.address.0..row.end.0);
        assert!(covered.eq(function.range().start.0..function.range().end.0), "{function:?}");
    }
}

#[test]
fn entry_breakpoints_are_where_prologues_end() {
    let binary = open("pie");
    let lines = binary.line_table().unwrap();
    let marked =
        table("pie.rows", ' ').into_iter().filter(|row| row.contains(&"prologue_end".into()));
    let mut expected: Vec<_> = marked.map(|row| ElfAddress(hex(&row[0]))).collect();
    expected.insert(2, symbol(&binary, "bare").address());
    let found: Vec<_> =
        binary.functions().flat_map(|function| lines.entry_breakpoints(&function)).collect();
    assert_eq!(found, expected);
    assert_eq!(lines.entry_breakpoints(&symbol(&binary, "factor")), []);
}

#[test]
fn source_paths_are_the_compilers_and_are_not_resolved_here() {
    let binary = open("pie");
    let frame = symbol(&binary, "_start").frames().unwrap().next().unwrap();
    assert_eq!(frame.file(), Some("./fixtures/src/tally.cpp"));
}

#[test]
fn ranges_come_from_units_or_without_debug_info_from_symbols() {
    let binary = open("pie");
    let [total, start, scale] =
        [TOTAL, "_start", "_ZN5stats5scaleEi"].map(|name| symbol(&binary, name).range());
    assert_eq!(binary.ranges().unwrap(), [total.start..start.end, scale.clone()]);

    let mut options = Options::default();
    options.debug_info = false;
    let plain = Binary::open_with(path("pie"), &options).unwrap();
    assert_eq!(plain.ranges().unwrap(), [total.clone(), start.start..scale.end]);
    assert!(!plain.has_debug_info() && plain.line_table().unwrap().rows().is_empty());
    assert!(plain.lookup(total.start).unwrap().frames().unwrap().is_empty());
}

#[test]
fn a_list_of_files_keeps_its_order_drops_repeats_and_reports_what_is_missing() {
    let folder = path("pie").parent().unwrap().to_owned();
    let names = [
        "pie",
        "missing",
        "../host/pie",
        "merged",
        "fixed",
        "pie.rows",
        "../objects/image-gfx942.co",
    ];
    let filters = Filters::default().exclude(Scope::Binary, "merged$").unwrap();
    let opened: Vec<_> =
        Binary::open_all(names.map(|name| folder.join(name)), &filters, &Options::default())
            .collect();
    let [
        Ok(pie),
        Err(Error::Read { .. }),
        Ok(fixed),
        Err(Error::Binary { .. }),
        Err(Error::NotHost(..)),
    ] = &opened[..]
    else {
        panic!("{opened:?}");
    };
    assert_eq!([pie.path(), fixed.path()], [path("pie"), path("fixed")]);
}

#[test]
fn a_file_that_is_emptied_after_opening_still_answers() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::copy(path("pie"), &file).unwrap();
    let binary = Binary::open(&file).unwrap();
    fs::write(&file, "").unwrap();
    assert_frames(&binary, "pie");
}
