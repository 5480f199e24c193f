//! What LLVM's tools say about the fixtures, in the shape of our JSON rows.

use serde_json::{Value, json};

use crate::support::root;

/// Each fixture that has answers: its path, and a row for each instruction.
pub(crate) fn all() -> Vec<(String, Vec<Value>)> {
    let tables = root().join("fixtures/expected").read_dir().unwrap();
    let names = tables.map(|table| table.unwrap().file_name().into_string().unwrap());
    let objects = names.filter_map(|name| name.strip_suffix(".tsv").map(String::from));
    objects
        .map(|name| (object(&name), of(&name)))
        .filter(|(path, _)| root().join(path).exists())
        .collect()
}

pub(crate) fn object(name: &str) -> String {
    format!("fixtures/objects/{name}")
}

pub(crate) fn of(name: &str) -> Vec<Value> {
    let table =
        std::fs::read_to_string(root().join(format!("fixtures/expected/{name}.tsv"))).unwrap();
    table.lines().map(row).collect()
}

fn row(line: &str) -> Value {
    let number = |digits: &str| digits.parse::<u64>().unwrap();
    let frame = |column: &&str| {
        let (name, place) = column.split_once(' ').unwrap();
        let [file, line, column] = place.split(':').collect::<Vec<_>>()[..] else {
            panic!("{place}")
        };
        json!({ "linkage_name": name, "file": file, "line": number(line), "column": number(column) })
    };
    let columns: Vec<_> = line.split('\t').collect();
    json!({
        "address": u64::from_str_radix(&columns[0][2..], 16).unwrap(),
        "size": number(columns[1]),
        "symbol": columns[2],
        "symbol_offset": number(columns[3]),
        "text": columns[4],
        "frames": columns[5..].iter().map(frame).collect::<Vec<_>>(),
    })
}

/// `row` with only the keys that `like` has, at every depth.
pub(crate) fn shaped(row: &Value, like: &Value) -> Value {
    match (row, like) {
        (_, Value::Object(keys)) => {
            keys.iter().map(|(key, like)| (key.clone(), shaped(&row[key], like))).collect()
        }
        (Value::Array(items), Value::Array(likes)) if items.len() == likes.len() => {
            items.iter().zip(likes).map(|(item, like)| shaped(item, like)).collect()
        }
        _ => row.clone(),
    }
}

/// A fixture's bytes, after `change`, in a temporary file.
pub(crate) fn altered(name: &str, change: impl FnOnce(&mut Vec<u8>)) -> tempfile::TempPath {
    let mut bytes = std::fs::read(root().join(object(name))).unwrap();
    change(&mut bytes);
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, bytes).unwrap();
    path
}

/// Overwrites every `old` with a `new` of the same length.
pub(crate) fn replace(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    for at in 0..bytes.len() {
        if bytes[at..].starts_with(old) {
            bytes[at..at + old.len()].copy_from_slice(new);
        }
    }
}
