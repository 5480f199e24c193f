//! `funcmap`, `markers` and `disasm --format code-json`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{root, wavesym};

const RUN: &str = "fixtures/traces/run";
const TRACED: &str = "fixtures/traces/run/77_gfx942_code_object_id_2.out";
const IMAGE: &str = "fixtures/objects/image-gfx942.co";

fn fields(rows: &[Value], keys: &[&str]) -> Value {
    rows.iter().map(|row| keys.iter().map(|&key| row[key].clone()).collect::<Value>()).collect()
}

fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn funcmap_rows_have_null_for_what_is_unknown() {
    let rows = wavesym(["funcmap", "--json", TRACED]).exits(0).rows();
    let expected = json!([
        ["function", 5, "_Z5clampf", "fixtures/src/traced.hip:20", null],
        ["kernel", null, "_Z6smoothPfi", "fixtures/src/traced.hip:33", 0x1800],
        ["scope", 2, "load", null, null],
    ]);
    assert_eq!(fields(&rows[1..4], &["kind", "id", "name", "location", "address"]), expected);
}

#[test]
fn funcmap_tells_of_shared_ids_and_of_a_missing_section() {
    let linked = wavesym(["funcmap", "--json", "fixtures/traces/two-modules.co"]);
    let linked = linked.fails(0, "row 6 makes id 1 ambiguous").rows();
    assert_eq!(fields(&linked[..2], &["ambiguous"]), json!([[false], [true]]));
    assert_eq!(wavesym(["funcmap", IMAGE]).fails(0, "no .sqtt_funcmap section").stdout, "");
}

#[test]
fn a_damaged_object_does_not_cost_the_other_answers() {
    let (folder, object) = (tempfile::tempdir().unwrap(), fs::read(root().join(TRACED)).unwrap());
    let (objects, cut) = (folder.path().to_str().unwrap(), folder.path().join("a.co"));
    let clean = wavesym(["markers", RUN]).exits(0).stdout;
    let funcmap = wavesym(["funcmap", "--json", TRACED]).exits(0).rows();
    for length in [40, object.len() / 2, object.len() - 8] {
        fs::write(&cut, &object[..length]).unwrap();
        for given in [objects, cut.to_str().unwrap()] {
            let run = wavesym(["markers", RUN, "--code-objects", given]).fails(1, "a.co");
            assert_eq!(run.stdout, clean);
        }
        fs::write(folder.path().join("b.co"), &object).unwrap();
        let rows = wavesym(["funcmap", "--json", objects]).fails(1, "a.co").rows();
        assert_eq!(fields(&rows, &["name"]), fields(&funcmap, &["name"]));
    }
    wavesym(["markers", RUN, "--code-objects", "no/such"]).fails(2, "no/such");
}

#[test]
fn one_object_serves_a_trace_without_occupancy() {
    let folder = tempfile::tempdir().unwrap();
    let words = [(100, 0x0a), (160, 0x0f), (170, 6), (180, 0x10), (181, 7), (230, 1), (250, 1)];
    let records = json!({ "records": words.map(|(time, word)| [time, word, 0, 1, 2, 0]) });
    fs::write(folder.path().join("shaderdata_0_0.json"), records.to_string()).unwrap();
    let trace = folder.path().to_str().unwrap();

    let run = wavesym(["markers", "--json", trace, "--code-objects", TRACED]).exits(0);
    let expected = json!([[["compute", "blur"], 60, 1], [["load"], 60, 1], [["compute"], 30, 1]]);
    assert_eq!((fields(&run.rows(), &["stack", "cycles", "count"]), &*run.stderr), (expected, ""));
    wavesym(["markers", trace]).fails(1, "--code-objects");
}

#[test]
fn points_have_their_payload_or_their_lanes() {
    let rows = wavesym(["markers", RUN, "--format=points", "--json"]).exits(0).rows();
    assert_eq!(fields(&rows, &["time", "payload"]), json!([[180, [7]], [250, [9]], [282, null]]));
    let lanes = rows[2]["lanes"].as_array().unwrap();
    assert_eq!(fields(lanes, &["lane", "address"]), json!([[0, 256], [2, 264]]));
}

#[test]
fn markers_obeys_its_limit_and_keeps_its_inputs() {
    wavesym(["markers", RUN, "--limit=marker_depth=1"]).fails(1, "marker_depth");
    let folder = tempfile::tempdir().unwrap();
    let records = folder.path().join("shaderdata_0_0.json");
    fs::write(&records, r#"{"records":[]}"#).unwrap();
    let [trace, output] = [folder.path(), &records].map(|path| path.to_str().unwrap());
    wavesym(["markers", trace, "--format=chrome", "-o", output]).fails(2, "also an input");
}

#[test]
fn code_json_has_llvms_text_and_lines() {
    let run = wavesym(["disasm", IMAGE, "--format=code-json", "--id=7"]).exits(0);
    let listing: Value = serde_json::from_str(&run.stdout).unwrap();
    let code = listing["code"].as_array().unwrap();
    assert!(code.iter().enumerate().all(|(index, row)| row[2] == index && row[4] == 7));

    let expected =
        fs::read_to_string(root().join("fixtures/expected/image-gfx942.co.tsv")).unwrap();
    for line in expected.lines() {
        let cells: Vec<_> = line.split('\t').collect();
        let address = u64::from_str_radix(cells[0].trim_start_matches("0x"), 16).unwrap();
        let places = cells[5..].iter().map(|frame| frame.split_once(' ').unwrap().1);
        let source = Vec::from_iter(places.map(|place| place.rsplit_once(':').unwrap().0));
        let at = code.iter().rposition(|row| row[5] == address).unwrap();
        assert_eq!(code[at], json!([cells[4], 0, at, source.join(" -> "), 7, address, 0, 0, 0, 0]));
        assert_eq!(code[at - 1][0] == format!("; {}", cells[2]), cells[3] == "0", "{line}");
    }
}

#[test]
fn sources_are_copied_only_when_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let args = ["disasm", RUN, "--format=code-json", "-o", folder.path().to_str().unwrap()];
    wavesym(args).exits(0);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let listing = read_json(folder.path().join("code.json"));
    assert_eq!(
        listing["sqtt_funcmap"][0],
        json!([2, 1, "F", "blur", "fixtures/src/traced.hip:26", 0x1700])
    );
    assert_eq!(listing["sqtt_funcmap_payloads"], json!([[2, 4, 1], [2, 6, 66]]));

    wavesym([&args[..], &["--source"]].concat()).exits(0);
    let snapshots = read_json(folder.path().join("snapshots.json"));
    let copy = snapshots["."]["fixtures"]["src"]["traced.hip"].as_str().unwrap();
    let original = fs::read(root().join("fixtures/src/traced.hip")).unwrap();
    assert_eq!(fs::read(folder.path().join(copy)).unwrap(), original);

    fs::write(folder.path().join("filenames.json"), "{}").unwrap();
    wavesym(args).fails(2, "the profiler's own counts");
}

#[test]
fn damaged_debug_info_costs_a_listing_only_its_lines() {
    let mut bytes = fs::read(root().join("fixtures/objects/image-gfx942-zlib.co")).unwrap();
    let object = wavesym::Module::from_bytes(bytes.clone()).unwrap();
    let lines =
        object.object().elf().section_named(".debug_line").unwrap().unwrap().data().unwrap();
    let start = bytes.windows(lines.len()).position(|window| window == lines).unwrap();
    bytes[start + 24..start + lines.len()].fill(0xff);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let run = wavesym(["disasm", file.path().to_str().unwrap(), "--format=code-json"]);
    assert!(run.fails(1, "source lines are left out").stdout.contains(r#"["s_endpgm",0,"#));
}

#[test]
fn objects_cannot_share_an_id() {
    wavesym(["disasm", "fixtures/containers/libimage.so", "--format=code-json"]).fails(2, "--id");
}
