//! Funcmaps, from sections that LLVM's tools wrote and linked.

use wavesym_elf::ElfAddress;
use wavesym_isa::WaveSize;
use wavesym_object::CodeObject;
use wavesym_object::funcmap::{ClockPacking, Funcmap, Kind, Marker, Problem, RowError};

use crate::support::section_header;

const TRACED: &[u8] =
    include_bytes!("../../../../fixtures/traces/run/77_gfx942_code_object_id_2.out");
const TWO_MODULES: &[u8] = include_bytes!("../../../../fixtures/traces/two-modules.co");
const ODD_ROWS: &[u8] = include_bytes!("../../../../fixtures/traces/odd-rows.o");
const PLAIN: &[u8] = include_bytes!("../../../../fixtures/objects/image-gfx942.co");

fn funcmap(object: &[u8]) -> Funcmap<'_> {
    CodeObject::parse(object).unwrap().funcmap().unwrap().unwrap()
}

fn problems(funcmap: &Funcmap<'_>) -> Vec<(usize, Problem)> {
    funcmap.warnings().iter().map(|warning| (warning.row, warning.problem)).collect()
}

#[test]
fn entries_come_in_row_order_with_their_symbols_addresses() {
    let funcmap = funcmap(TRACED);
    let entries = funcmap.entries().iter();
    let found: Vec<_> =
        entries.map(|e| (e.kind, e.id, e.demangled(), e.address.map(|a| a.0), e.payload)).collect();
    // The addresses are those that llvm-readelf gives the symbols.
    let expected = [
        (Kind::Function, Some(1), "blur".into(), Some(0x1700), 0),
        (Kind::Function, Some(5), "clamp(float)".into(), None, 0),
        (Kind::Kernel, None, "smooth(float*, int)".into(), Some(0x1800), 0),
        (Kind::Scope, Some(2), "load".into(), None, 0),
        (Kind::Scope, Some(3), "compute".into(), None, 0),
        (Kind::Point, Some(4), "tile".into(), None, 1),
        (Kind::Point, Some(6), "addr_trace_lds_load".into(), None, 66),
    ];
    assert_eq!(found, expected);
    assert_eq!(funcmap.get(5).unwrap().location, Some(&b"fixtures/src/traced.hip:20"[..]));
    assert_eq!((funcmap.get(0), funcmap.get(7)), (None, None));
    assert!(funcmap.ids().eq(1..=6));
    assert_eq!((funcmap.wave_size(), funcmap.clock().bits()), (Some(WaveSize::Wave64), 0));
    assert_eq!(problems(&funcmap), []);
}

#[test]
fn ids_that_linked_modules_share_are_ambiguous() {
    let funcmap = funcmap(TWO_MODULES);
    let meanings =
        |id| Vec::from_iter(funcmap.all(id).map(|e| (e.module, e.name, e.payload, e.ambiguous)));
    assert_eq!(meanings(1), [(0, &b"gather_step"[..], 0, true), (1, b"scatter_step", 0, true)]);
    assert_eq!(meanings(2), [(0, &b"barrier"[..], 0, true), (1, b"barrier", 1, true)]);
    assert_eq!(funcmap.get(1).unwrap().name, b"scatter_step");
    assert_eq!(funcmap.wave_size(), None);
    // Row 4 is the empty one between the first module's last line feed and its NUL.
    let ambiguous = |id, earlier_row| Problem::Ambiguous { id, earlier_row };
    assert_eq!(problems(&funcmap), [(6, ambiguous(1, 2)), (7, ambiguous(2, 3))]);
}

#[test]
fn bad_rows_give_warnings_and_cost_no_others() {
    let funcmap = funcmap(ODD_ROWS);
    let expected = [
        (6, Problem::Duplicate { id: 2, earlier_row: 5 }),
        (8, Problem::Syntax(RowError::NoColon)),
        (9, Problem::Syntax(RowError::Prefix(b'X'))),
        (10, Problem::Syntax(RowError::Id)),
        (11, Problem::Syntax(RowError::EmptyName)),
        (12, Problem::Syntax(RowError::Number("the wave size"))),
        (13, Problem::Syntax(RowError::Clock)),
    ];
    assert_eq!(problems(&funcmap), expected);

    let names = Vec::from_iter(funcmap.entries().iter().map(|entry| entry.demangled()));
    assert_eq!(names, ["at_zero", "first", "ns::second try", "at_zero", "unterminated"]);
    let second = funcmap.get(2).unwrap();
    assert_eq!((second.location, second.ambiguous), (Some(&b"a@b.h:2"[..]), false));
    assert_eq!(funcmap.clock(), ClockPacking::new(12, 4).unwrap(), "the invalid M is ignored");
    assert_eq!(funcmap.wave_size(), Some(WaveSize::Wave32), "the last W wins");
    assert_eq!(funcmap.get(3).unwrap().payload, 2, "R may come first");
    assert_eq!(funcmap.get(u32::MAX).unwrap().module, 1, "every section is read");
}

#[test]
fn a_word_has_clock_bits_only_if_the_rest_of_it_has_a_row() {
    let (funcmap, enter) = (funcmap(ODD_ROWS), |id| Marker { id, enter: true, exit: false });
    assert_eq!(funcmap.marker(0xabc0_000a), (enter(2), Some(0xabc0)));
    assert_eq!(funcmap.marker(0xabc0_0026), (enter(0xabc0_0026 >> 2), None));
}

#[test]
fn address_zero_is_an_address_and_points_have_none() {
    let funcmap = funcmap(ODD_ROWS);
    assert_eq!([1, 3].map(|id| funcmap.get(id).unwrap().address), [Some(ElfAddress(0)), None]);
}

#[test]
fn rows_that_apply_to_nothing_are_reported() {
    let funcmap =
        Funcmap::parse(b"W:48\nR:9:extra_payload_count=1\nP:1:p\0R:1:extra_payload_count=3");
    assert_eq!(problems(&funcmap), [(1, Problem::WaveSize(48)), (2, Problem::NoEntry(9))]);
    assert_eq!((funcmap.wave_size(), funcmap.get(1).unwrap().payload), (None, 3));
}

/// `object`, with a change to the header of its first funcmap section.
fn with_header_field(object: &[u8], field: usize, value: u64) -> Vec<u8> {
    let mut changed = object.to_vec();
    changed[section_header(object, ".sqtt_funcmap") + field..][..8]
        .copy_from_slice(&value.to_le_bytes());
    changed
}

#[test]
fn absent_empty_and_corrupt_are_three_answers() {
    let (offset, size) = (24, 32);
    let rows = |object: &[u8]| {
        let funcmap = CodeObject::parse(object).unwrap().funcmap();
        funcmap.map(|found| found.map(|funcmap| funcmap.entries().len())).map_err(drop)
    };
    assert_eq!(rows(PLAIN), Ok(None));
    assert_eq!(rows(&with_header_field(TRACED, size, 0)), Ok(Some(0)));
    assert_eq!(rows(&with_header_field(TRACED, offset, 1 << 40)), Err(()));
}

#[test]
fn without_kernels_the_w_row_gives_functions_their_wave_size() {
    let mut object = ODD_ROWS.to_vec();
    let row = object.windows(5).position(|bytes| bytes == b"W:32\0").unwrap();
    object[row..][..4].copy_from_slice(b"W:64");
    let object = CodeObject::parse(&object).unwrap();
    assert_eq!(object.function_named("at_zero").unwrap().wave_size(), WaveSize::Wave64);
}

#[test]
fn rows_past_a_million_are_left_out_with_a_warning() {
    let rows = "K:a\n".repeat((1 << 20) + 5);
    let funcmap = Funcmap::parse(rows.as_bytes());
    assert_eq!(funcmap.entries().len(), 1 << 20);
    let warnings = Vec::from_iter(funcmap.warnings().iter().map(|one| (one.row, one.problem)));
    assert_eq!(warnings, [((1 << 20) + 1, Problem::TooMany)]);
}
