//! The generated profile of `fixtures/profiles/`, to be changed and read again.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use wavesym_profile::report::{By, Cell, Note, Rank, Report};
use wavesym_profile::{Error, Options};

pub(crate) const OBJECT: &str = "objects/image-gfx942.co";
pub(crate) const CSV: &str = "profiles/image_pc_sampling_stochastic.csv";
pub(crate) const SAMPLES: u64 = 120;
pub(crate) const KINDS: [By; 4] = [By::Kernel, By::Function, By::Line, By::Instruction];

pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name)
}

pub(crate) fn fixture_text(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap()
}

pub(crate) fn file_uri(path: &Path) -> String {
    let path = wavesym::UriPath::new(path.as_os_str().as_encoded_bytes());
    wavesym::FileUri { path, offset: 0, size: None }.to_string()
}

/// The profile's one process, with its object at `uri`.
pub(crate) fn process_with(uri: &str) -> Value {
    let mut results: Value = fixture_text("profiles/image_results.json").parse().unwrap();
    let mut process = results["rocprofiler-sdk-tool"][0].take();
    process["code_objects"][1]["uri"] = uri.into();
    process
}

pub(crate) fn process() -> Value {
    process_with(&file_uri(&fixture(OBJECT)))
}

/// The process with its object only in memory.
pub(crate) fn process_in_memory(pid: u32) -> Value {
    let size = fixture(OBJECT).metadata().unwrap().len();
    process_with(&format!("memory://{pid}#offset=0x7000&size={size}"))
}

pub(crate) fn samples(process: &mut Value) -> &mut Vec<Value> {
    process["buffer_records"]["pc_sample_stochastic"].as_array_mut().unwrap()
}

pub(crate) fn results(process: &Value) -> String {
    json!({ "rocprofiler-sdk-tool": [process] }).to_string()
}

pub(crate) fn searching(paths: &[&Path]) -> Options<'static> {
    let mut options = Options::default();
    options.search.paths = paths.iter().map(PathBuf::from).collect();
    options
}

pub(crate) fn read_text(text: impl AsRef<[u8]>) -> Result<Report, Error> {
    Report::from_reader("profile", text.as_ref(), &Options::default())
}

pub(crate) fn read(process: &Value, options: &Options) -> Report {
    Report::from_reader("profile", results(process).as_bytes(), options).unwrap()
}

pub(crate) fn notes(report: &Report) -> Vec<Note> {
    report.notes().cloned().collect()
}

/// A scratch folder with these files.
pub(crate) fn folder(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

/// The totals of one kind, as JSON.
pub(crate) fn rows(report: &Report, by: By) -> Vec<Value> {
    let columns = report.columns(by);
    let value = |cell| match cell {
        Cell::Null => Value::Null,
        Cell::Bool(value) => value.into(),
        Cell::Integer(value) => value.into(),
        Cell::Float(value) => value.into(),
        Cell::Text(value) => value.into(),
    };
    let row = |total| columns.names().zip(columns.cells(total).map(value)).collect();
    report.totals(by, Rank::Own).iter().map(row).collect()
}

/// The `samples` of each value of `key`, summed.
pub(crate) fn sums(rows: &[Value], key: &str) -> Map<String, Value> {
    let mut sums = Map::new();
    for row in rows {
        let sum = sums.entry(row[key].as_str().unwrap_or("null")).or_insert(0.into());
        *sum = (sum.as_u64().unwrap() + row["samples"].as_u64().unwrap()).into();
    }
    sums
}

/// The generator's own count.
pub(crate) fn true_rows(by: By) -> Vec<Value> {
    let lines = fixture_text(&format!("expected/profiles/{}.jsonl", by.name()));
    lines.lines().map(|line| line.parse().unwrap()).collect()
}

/// Asserts that the report has the generator's totals, `times` over.
#[track_caller]
pub(crate) fn assert_true(report: &Report, kinds: &[By], times: u64) {
    for &by in kinds {
        let (found, expected) = (rows(report, by), true_rows(by));
        assert!(found.is_sorted_by_key(|row| std::cmp::Reverse(row["samples"].as_u64())));
        assert_eq!(found.len(), expected.len(), "by {by:?}: {found:#?}");
        for expected in expected {
            let agrees = |row: &Value, key: &str, value: &Value| match (key, value.as_f64()) {
                ("lanes", Some(mean)) => row[key].as_f64().is_some_and(|n| (n - mean).abs() < 1e-9),
                ("address" | "line", _) | (_, None) => row[key] == *value,
                (_, Some(count)) => row[key] == count as u64 * times,
            };
            let fields = expected.as_object().unwrap();
            let is_it = |row: &Value| fields.iter().all(|(key, value)| agrees(row, key, value));
            assert!(found.iter().any(is_it), "by {by:?}, no {expected} in {found:#?}");
        }
    }
}
