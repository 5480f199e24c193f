//! The streaming readers of lines, CSV and JSON give the same wherever the edges of their window
//! fall, and the same as a simple split, the `csv` crate and `serde_json`.

use serde_json::Value;
use wavesym_fuzz::{or_explained, says_something};
use wavesym_profile::read::{Lines, Text, csv as table, json};
use wavesym_profile::{Limits, ReadError};

const WINDOWS: [usize; 3] = [1, 61, 1 << 12];

pub(crate) fn check(document: &[u8]) {
    match document.first() {
        // A byte order mark makes the text another than its bytes.
        Some(0x80..) => same_in_any_window(document, lines),
        Some(b'{' | b'[' | b' ') => json_agrees_with_serde(document),
        _ => {
            lines_agree_with_a_split(document);
            same_in_any_window(document, rows);
            written_cells_are_read_back(document);
        }
    }
}

fn text(document: &[u8], window: usize) -> Text<'_> {
    Text::new(document, &Limits::default()).with_window(window)
}

fn same_in_any_window<T: PartialEq + std::fmt::Debug>(document: &[u8], read: fn(Text) -> T) {
    let [first, others @ ..] = WINDOWS.map(|window| read(text(document, window)));
    others.iter().for_each(|other| assert_eq!(*other, first));
}

fn lines(text: Text) -> Vec<Vec<u8>> {
    let mut lines = Lines::new(text);
    std::iter::from_fn(|| lines.next_line().unwrap().map(Vec::from)).collect()
}

fn lines_agree_with_a_split(document: &[u8]) {
    let latin = String::from_iter(document.iter().copied().map(char::from));
    let unix = latin.replace("\r\n", "\n").replace('\r', "\n");
    let expected =
        Vec::from_iter(unix.lines().map(|line| Vec::from_iter(line.chars().map(|c| c as u8))));
    WINDOWS.iter().for_each(|&window| assert_eq!(lines(text(document, window)), expected));
}

type Cell = (String, Option<u64>);

/// The cells of the columns `a` and `b`, and the error that ends them.
fn rows(text: Text) -> (Vec<[Cell; 2]>, Result<(), String>) {
    let mut rows = Vec::new();
    let read = || {
        let mut table = table::Reader::new(text, &["a"])?;
        let columns = [table.required("a")?, table.required("b")?];
        while table.next_row()? {
            rows.push(columns.map(|column| {
                let (text, number) = (table.text(column), or_explained(table.number(column)));
                if text.bytes().all(|byte| byte.is_ascii_digit()) {
                    assert_eq!(number, text.parse().ok());
                }
                (text.into_owned(), number)
            }));
        }
        Ok(())
    };
    let outcome = { read }().map_err(|error: ReadError| error.to_string());
    (rows, outcome)
}

/// Takes the input's words as cells, and has a conforming writer quote them.
fn written_cells_are_read_back(document: &[u8]) {
    let Ok(words) = str::from_utf8(document) else { return };
    // The reader trims cells, evens out line ends and spaces, and skips comments and headers.
    let is_kept = |cell: &&str| !["", "a", "b"].contains(cell) && !cell.starts_with('#');
    let words = words.replace(['\r', '\u{a0}'], "");
    let cells = Vec::from_iter(words.split('/').map(str::trim).filter(is_kept));
    let expected = cells.as_chunks::<2>().0;

    let separator = b",;\t|"[document.len() % 4];
    let mut writer =
        csv::WriterBuilder::new().delimiter(separator).buffer_capacity(256).from_writer(Vec::new());
    [["a", "b"]].iter().chain(expected).for_each(|row| writer.write_record(row).unwrap());
    let written = writer.into_inner().unwrap();
    assert!(table::has_columns(&written, &["a", "b"]));
    let (found, outcome) = rows(text(&written, WINDOWS[1]));
    assert_eq!(outcome, Ok(()));
    assert_eq!(Vec::from_iter(found.iter().map(|[a, b]| [a.0.as_str(), b.0.as_str()])), expected);
}

fn json_agrees_with_serde(document: &[u8]) {
    const PATHS: [(&str, &str); 3] = [("", ""), ("a", "/a"), ("b.a", "/b/a")];
    // A number that ends the file might have been cut.
    let document = [document, b"\n"].concat();
    let is_valid = serde_json::from_slice::<serde::de::IgnoredAny>(&document).is_ok();
    // JSON lacks these words, which are accepted on purpose.
    let is_extended = [&b"NaN"[..], b"Infinity"]
        .iter()
        .any(|word| memchr::memmem::find(&document, word).is_some());
    let value = serde_json::from_slice(&document);

    for window in WINDOWS {
        let reader = || json::Reader::new(text(&document, window));
        let mut json = reader();
        match json.skip().and_then(|()| json.finish()) {
            Err(error @ ReadError::Limit { .. }) => return says_something(error),
            Ok(()) => assert!(is_valid || is_extended),
            Err(error) => assert!(!is_valid, "{error}"),
        }

        let Ok(Value::Array(elements)) = &value else { continue };
        let mut elements = elements.iter();
        let each = reader().records(&PATHS.map(|(path, _)| path), |record| {
            let element = elements.next().unwrap();
            for (field, (_, pointer)) in PATHS.into_iter().enumerate() {
                let expected = element.pointer(pointer).filter(|v| !v.is_array() && !v.is_object());
                // Of a repeated key, serde_json keeps the last value, and this the last scalar.
                let Some(expected) = expected else { continue };
                let found = record.get(field).unwrap();
                assert_eq!(serde_json::from_slice::<Value>(found.raw()).unwrap(), *expected);
                assert_eq!(
                    (found.u64(), found.str().as_deref()),
                    (expected.as_u64(), expected.as_str())
                );
            }
            Ok(())
        });
        assert!(each.is_ok() && elements.next().is_none());
    }
}
