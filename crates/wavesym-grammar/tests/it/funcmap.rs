//! The rows of a funcmap.

use proptest::prelude::*;
use wavesym_grammar::funcmap::{EntryRow, FuncmapRow, Kind, RowError, lines};
use wavesym_grammar::marker::ClockPacking;

fn entry<'a>(
    kind: Kind,
    id: Option<u32>,
    name: &'a str,
    location: Option<&'a str>,
) -> FuncmapRow<'a> {
    FuncmapRow::Entry(EntryRow {
        kind,
        id,
        name: name.as_bytes(),
        location: location.map(str::as_bytes),
    })
}

#[test]
fn every_kind_of_row_parses() {
    let chain = "a@b.h:2 -> k.hip:9";
    for (text, expected) in [
        ("F:1:_Z1fv@k.hip:4", entry(Kind::Function, Some(1), "_Z1fv", Some("k.hip:4"))),
        ("K:7:k", entry(Kind::Kernel, None, "7:k", None)),
        ("U:007: a::b c@", entry(Kind::Scope, Some(7), " a::b c", None)),
        ("P:4294967295:p@a@b.h:2 -> k.hip:9", entry(Kind::Point, Some(u32::MAX), "p", Some(chain))),
        ("W:64", FuncmapRow::WaveSize(64)),
        ("R:4:new=x;flag;extra_payload_count=130", FuncmapRow::Payload { id: 4, count: 130 }),
        (
            "M:shader_clock_shift=4;new=x;shader_clock_bits=12",
            FuncmapRow::Clock(ClockPacking::new(12, 4).unwrap()),
        ),
        ("M:shader_clock_bits=0", FuncmapRow::Clock(ClockPacking::default())),
    ] {
        assert_eq!(FuncmapRow::parse(text.as_bytes()), Ok(expected), "{text}");
    }
}

#[test]
fn bad_rows_say_why() {
    for (text, expected) in [
        ("F", RowError::NoColon),
        (" F:1:f", RowError::NoColon),
        ("f:1:f", RowError::Prefix(b'f')),
        ("F:1", RowError::Id),
        ("F::f", RowError::Id),
        ("F:+1:f", RowError::Id),
        ("U:0x1:f", RowError::Id),
        ("P:4294967296:p", RowError::Id),
        ("F:1:", RowError::EmptyName),
        ("K:@k.hip:1", RowError::EmptyName),
        ("W:64 lanes", RowError::Number("the wave size")),
        ("R:x:extra_payload_count=1", RowError::Id),
        ("R:1:extra_payload_count=-1", RowError::Number("extra_payload_count")),
        ("M:shader_clock_bits=12", RowError::Number("shader_clock_shift")),
        ("M:shader_clock_bits=30;shader_clock_shift=0", RowError::Clock),
        ("M:shader_clock_bits=12;shader_clock_shift=21", RowError::Clock),
    ] {
        assert_eq!(FuncmapRow::parse(text.as_bytes()), Err(expected), "{text}");
    }
}

#[test]
fn rows_end_at_line_feed_nul_or_the_end() {
    let found: Vec<_> = lines(b"\0K:a \t\r\n\r\nbad\n\0\0K:b\0K:c")
        .map(|line| (line.number, line.module, line.row))
        .collect();
    let kernel = |name| Ok(entry(Kind::Kernel, None, name, None));
    let bad = Err(RowError::NoColon);
    assert_eq!(found, [(2, 0, kernel("a")), (4, 0, bad), (7, 1, kernel("b")), (8, 2, kernel("c"))]);
}

#[test]
fn a_name_need_not_be_utf8() {
    assert_eq!(
        FuncmapRow::parse(b"U:1:gr\xf6\xdfe").unwrap().to_string(),
        "U:1:gr\u{fffd}\u{fffd}e"
    );
}

#[test]
fn kinds_have_names() {
    let names = ['F', 'K', 'U', 'P', 'W'].map(|letter| Kind::from_letter(letter).map(Kind::name));
    assert_eq!(names, [Some("function"), Some("kernel"), Some("scope"), Some("point"), None]);
}

type Parts = (u8, u32, u32, String, Option<String>);

fn row((choice, id, number, name, location): &Parts) -> FuncmapRow<'_> {
    let named = |kind, id| entry(kind, id, name, location.as_deref());
    match choice {
        0 => named(Kind::Function, Some(*id)),
        1 => named(Kind::Scope, Some(*id)),
        2 => named(Kind::Point, Some(*id)),
        3 => named(Kind::Kernel, None),
        4 => FuncmapRow::WaveSize(*number),
        5 => FuncmapRow::Payload { id: *id, count: *number },
        _ => FuncmapRow::Clock(ClockPacking::new(id % 30, number % 4).unwrap()),
    }
}

fn parts() -> impl Strategy<Value = Parts> {
    let location = prop::option::of("[ -~é]{0,20}[0-9]");
    (0..7_u8, any::<u32>(), any::<u32>(), "[ -?A-~é]{0,20}[a-z:]", location)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn printed_rows_parse_back(rows in prop::collection::vec((parts(), "[ \t\r]{0,2}[\n\0]"), 0..12)) {
        let text: String = rows.iter().map(|(parts, end)| format!("{}{end}", row(parts))).collect();
        let found: Vec<_> = lines(text.as_bytes()).map(|line| (line.number, line.row)).collect();
        let expected: Vec<_> = (1..).zip(rows.iter().map(|(parts, _)| Ok(row(parts)))).collect();
        prop_assert_eq!(found, expected);
    }
}
