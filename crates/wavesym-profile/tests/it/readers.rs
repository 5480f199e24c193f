//! The readers of lines, CSV and JSON, against libraries that do the same more slowly.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use wavesym_profile::read::{Lines, Result, Text, csv, json::Reader};
use wavesym_profile::{Limits, ReadError};

fn text(bytes: &[u8], window: usize) -> Text<'_> {
    Text::new(bytes, &Limits::default()).with_window(window)
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(|value| json!(value)),
        any::<u64>().prop_map(Value::from),
        any::<i8>().prop_map(Value::from),
        Just(json!(-2.5e18)),
        r#"[a-c"\\\n{},é𝄞]{0,20}"#.prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 20, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec(("[ab]", inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// Arrays in which most elements have the shape of the one before.
fn like_elements() -> impl Strategy<Value = Vec<Value>> {
    let like = (value(), any::<u32>())
        .prop_map(|(a, n)| json!({"b": {"a": n, "long key of b": 1}, "a": a}));
    prop::collection::vec(prop_oneof![4 => like, 1 => value()], 0..12)
}

fn pull(json: &mut Reader) -> Result<Value> {
    let (mut members, mut elements) = (serde_json::Map::new(), Vec::new());
    Ok(match json.peek()? {
        b'{' => {
            json.object(|json, key| pull(json).map(|value| _ = members.insert(key.into(), value)))?;
            members.into()
        }
        b'[' => {
            json.array(|json| pull(json).map(|value| elements.push(value)))?;
            elements.into()
        }
        b'"' => json.string()?.into(),
        _ => serde_json::from_slice(json.scalar()?.raw()).unwrap(),
    })
}

fn fields(bytes: &[u8], window: usize) -> (Vec<[Option<Value>; 2]>, Result<()>) {
    let mut found = Vec::new();
    let outcome = Reader::new(text(bytes, window)).records(&["a", "b.a"], |record| {
        let field = |n| record.get(n).map(|value| serde_json::from_slice(value.raw()).unwrap());
        found.push([field(0), field(1)]);
        Ok(())
    });
    (found, outcome)
}

fn table(bytes: &[u8], window: usize) -> Result<Vec<[String; 2]>> {
    let mut csv = csv::Reader::new(text(bytes, window), &["Left", "Right"])?;
    let (columns, mut rows) = ([csv.required("Left")?, csv.required("Right")?], Vec::new());
    while csv.next_row()? {
        rows.push(columns.map(|column| csv.text(column).into()));
    }
    Ok(rows)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, failure_persistence: None, ..Default::default() })]

    #[test]
    fn json_reads_back(value in value(), indented: bool, window in 1..40usize) {
        let document = if indented { format!("[{value:#}]\r\n") } else { format!("[{value}]") };
        let mut json = Reader::new(text(document.as_bytes(), window));
        prop_assert_eq!(pull(&mut json).unwrap(), document.parse::<Value>().unwrap());
        json.finish().unwrap();
    }

    #[test]
    fn records_have_their_fields_up_to_any_cut(
        elements in like_elements(), indented: bool, window in 1..400usize, cut: prop::sample::Index,
    ) {
        let scalar = |value: Option<&Value>| value.filter(|v| !v.is_object() && !v.is_array()).cloned();
        let expected: Vec<_> =
            elements.iter().map(|e| ["/a", "/b/a"].map(|path| scalar(e.pointer(path)))).collect();
        let document = if indented { format!("{:#}", json!(elements)) } else { json!(elements).to_string() };
        let (found, outcome) = fields(document.as_bytes(), window);
        outcome.unwrap();
        prop_assert_eq!(&found, &expected);

        let (found, outcome) = fields(&document.as_bytes()[..cut.index(document.len())], window);
        prop_assert!(matches!(outcome, Err(ReadError::CutOff)), "{:?}", outcome);
        prop_assert!(expected.starts_with(&found));
    }

    #[test]
    fn a_changed_byte_is_refused_if_serde_json_refuses_it(
        elements in like_elements(), at: prop::sample::Index, byte in r#"[ 0-9e+.,:"\\\t{}\[\]x-]"#,
    ) {
        let mut document = json!(elements).to_string().into_bytes();
        *at.get_mut(&mut document) = byte.as_bytes()[0];
        let mut json = Reader::new(text(&document, 1000));
        let ours = json.skip().and_then(|()| json.finish());
        prop_assert_eq!(ours.is_ok(), serde_json::from_slice::<serde::de::IgnoredAny>(&document).is_ok());
    }

    #[test]
    fn lines_end_in_any_way(text_in in "[a\r\n]{0,30}", window in 1..8usize) {
        let (mut lines, mut found) = (Lines::new(text(text_in.as_bytes(), window)), Vec::new());
        while let Some(line) = lines.next_line().unwrap() {
            found.push(String::from_utf8(line.to_vec()).unwrap());
        }
        let expected = text_in.replace("\r\n", "\n").replace('\r', "\n");
        prop_assert_eq!(found, Vec::from_iter(expected.lines()));
    }

    #[test]
    fn conforming_csv_reads_back(
        rows in prop::collection::vec(prop::array::uniform2(r#"[a"é]([a",;\t\n é]{0,8}[a",;])?"#), 0..5),
        separator in prop::sample::select(&b",;\t"[..]),
        window in 1..40usize,
    ) {
        let mut writer = ::csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        writer.write_record(["left", " RIGHT "]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        prop_assert_eq!(table(&writer.into_inner().unwrap(), window).unwrap(), rows);
    }
}

#[test]
fn decoded_text_keeps_its_end_wherever_the_window_s_edge_falls() {
    // UTF-16: two halves of pairs without their other halves, and U+3A22.
    for window in 1..12 {
        let mut lines = Lines::new(text(b"\xff\xfe\x00\xdb\xdb\xdb\x22\x3a", window));
        assert_eq!(lines.next_line().unwrap(), Some("\u{fffd}\u{fffd}\u{3a22}".as_bytes()));
    }
}

#[test]
fn quotes_that_rocprofv3_does_not_escape_are_kept() {
    let swizzle = r#"ds_swizzle_b32 v1, v0 offset:swizzle(BITMASK_PERM,"01pi0")"#;
    let file = format!("\"Left\",\"Right\"\n\"{swizzle}\",\"/a \"b\" c.hip:4\"\n");
    assert_eq!(table(file.as_bytes(), 99).unwrap(), [[swizzle, "/a \"b\" c.hip:4"]]);
}

#[test]
fn a_quote_in_a_comment_opens_no_cell() {
    assert_eq!(table(b"Left,Right\n# a 5\" disk\n1,2\n\n\n", 99).unwrap(), [["1", "2"]]);
}

#[test]
fn a_row_of_another_length_is_named() {
    let error = table(b"Left,Right\n1,2\n\n1,2,3\n", 99).unwrap_err();
    assert!(error.to_string().starts_with("line 4: the header has 2 cells, but this row has 3"));
}

#[test]
fn formatted_numbers_are_read_unless_they_are_ambiguous_or_rounded() {
    let number = |cell: &str| {
        let file = format!("Left;Right\n1;{cell}\n");
        let mut csv = csv::Reader::new(text(file.as_bytes(), 99), &["Left", "Right"]).unwrap();
        assert!(csv.next_row().unwrap());
        csv.try_number(1)
    };
    for cell in ["6912.0", "6,912", "6.912", "6\u{a0}912", "6.912,00", "6.912E+03", "6,91200e3"] {
        assert_eq!(number(cell), Some(6912), "{cell}");
    }
    assert_eq!(number("1,000,000"), Some(1_000_000));
    for cell in ["", "1.000", "0.500", "6912.500", "69.12", "6.9E+03", "6.9125E+03", "1E-1", "-1"] {
        assert_eq!(number(cell), None, "{cell}");
    }
}

#[test]
fn numbers_keep_all_their_bits() {
    let document = b"[18446744073709551615, 18446744073709551616, -9223372036854775808, 1.0, NaN]";
    let mut found = Vec::new();
    let each = |json: &mut Reader| json.scalar().map(|n| found.push((n.u64(), n.i64())));
    Reader::new(text(document, 99)).array(each).unwrap();
    let neither = (None, None);
    assert_eq!(found, [(Some(u64::MAX), None), neither, (None, Some(i64::MIN)), neither, neither]);
}

#[test]
fn endless_input_is_refused_by_a_limit() {
    use std::io::{Read, repeat};
    let mut limits = Limits::default();
    limits.line_bytes = 1 << 20;
    let endless = |start: &'static [u8], byte| Text::new(start.chain(repeat(byte)), &limits);
    let name = |error| match error {
        ReadError::Limit { name, .. } => name,
        other => panic!("{other}"),
    };
    assert_eq!(name(Reader::new(endless(b"", b'[')).skip().unwrap_err()), "json_depth");
    assert_eq!(name(Reader::new(endless(b"\"", b'a')).skip().unwrap_err()), "line_bytes");
    assert_eq!(name(Lines::new(endless(b"", b'a')).next_line().unwrap_err()), "line_bytes");
    let mut open_cell = csv::Reader::new(endless(b"Left\n\"", b'\n'), &["Left"]).unwrap();
    assert_eq!(name(open_cell.next_row().unwrap_err()), "line_bytes");
}
