//! `host` and `lookup --host`. The expected addresses and places are in `fixtures/host/pie.*`.

use serde_json::{Value, json};

use crate::support::{wavesym, wavesym_with_stdin};

const PIE: &str = "fixtures/host/pie";
const TOTAL: &str = "_ZN5stats5totalEPVKi";

fn pick(row: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|&key| row.get(key).unwrap_or_else(|| panic!("no {key}")).clone()).collect()
}

fn symbols(args: &[&str]) -> Vec<Value> {
    let rows = wavesym([&["host", "--json", PIE], args].concat()).exits(0).rows();
    rows.iter().map(|row| row["symbol"].clone()).collect()
}

#[test]
fn a_row_has_a_symbols_name_extent_and_place() {
    let rows = wavesym(["host", "--json", PIE]).exits(0).rows();
    let keys = ["symbol", "name", "address", "size", "section", "file", "line", "load_address"];
    let source = "./fixtures/src/tally.cpp";
    assert_eq!(
        pick(&rows[0], &keys),
        json!([TOTAL, "stats::total(int const volatile*)", 0x1320, 26, ".text", source, 10, null])
    );
    assert_eq!(
        pick(&rows[3], &keys),
        json!(["factor", "factor", 0x3430, 4, ".data", null, null, null])
    );
    assert_eq!(rows[0]["inlined"][0]["linkage_name"], "_ZN5stats6spreadEPVKii");
}

#[test]
fn options_choose_the_symbols() {
    assert_eq!((symbols(&[]).len(), symbols(&["--all"]).len()), (5, 7));
    assert_eq!(symbols(&["--function", "stats", "--exclude-source", "scale"]), [TOTAL]);
    assert_eq!(symbols(&["--source", "cpp", "--exclude-function", "stats"]), ["_start"]);
    assert_eq!(symbols(&["--include", "^factor|^samples", "--exclude", "^samples"]), ["factor"]);
    assert!(
        symbols(&["--binary", "^nothing"]).is_empty()
            && symbols(&["--exclude-binary", "pie$"]).is_empty()
    );
    wavesym(["host", PIE, "--function", "("]).fails(2, "unclosed group");
}

#[test]
fn lines_brings_in_a_function_for_a_row_that_passes() {
    let rows =
        wavesym(["host", "--json", "--lines", "--source", r"tally\.h:9$", PIE]).exits(0).rows();
    let lines: Vec<_> = rows[0]["lines"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| pick(row, &["address", "size"]))
        .collect();
    assert_eq!(json!(lines), json!([[0x1321, 2], [0x1326, 3], [0x132c, 2]]));
    assert_eq!((rows.len(), &rows[0]["breakpoints"]), (1, &json!([0x1321])));
}

#[test]
fn a_missing_file_is_reported_and_the_others_are_listed_once() {
    let run = wavesym(["host", "--json", "--summary", "missing", PIE, PIE])
        .fails(2, "cannot read missing");
    let [row] = &run.rows()[..] else { panic!("not one row") };
    assert_eq!(pick(row, &["debug_info", "debug_file", "mappings"]), json!([true, null, []]));
    assert_eq!(
        row["ranges"],
        json!([{"address": 0x1320, "size": 0x6c}, {"address": 0x1390, "size": 13}])
    );
}

#[test]
fn lookup_answers_each_address_or_says_why_not() {
    let run = wavesym_with_stdin(["lookup", "--host", "--json", PIE], "1323\n0x3430\nnonsense\n");
    let rows = run.exits(1).rows();
    let keys = ["pc", "address", "file_offset", "size", "text", "symbol", "symbol_offset"];
    assert_eq!(pick(&rows[0], &keys), json!([0x1323, 0x1323, 0x323, null, null, TOTAL, 3]));
    let frames =
        rows[0]["frames"].as_array().unwrap().iter().map(|frame| pick(frame, &["line", "column"]));
    assert_eq!(frames.collect::<Value>(), json!([[4, 37], [9, 12], [10, 10]]));
    assert_eq!(rows[1]["error"], "0x3430 is outside the binary's code");
    assert!(rows[2]["error"].as_str().unwrap().contains("not an address"));
}

#[test]
fn lookup_takes_a_load_address_and_can_leave_debug_info_alone() {
    let args = ["lookup", "--host", "--json", "--no-debug-info", "--load-address", "7f000000"];
    let rows = wavesym([&args[..], &[PIE, "7f001323", "1323"]].concat()).exits(1).rows();
    assert_eq!(pick(&rows[0], &["address", "symbol", "frames"]), json!([0x1323, TOTAL, []]));
    assert!(rows[1]["error"].as_str().unwrap().contains("below the load address"));
}

#[test]
fn lookup_says_that_inlined_calls_are_unknown_without_their_split_unit() {
    let folder = tempfile::tempdir().unwrap();
    let (whole, alone) = ("fixtures/host/split", folder.path().join("alone"));
    std::fs::copy(format!("{}/../../{whole}", env!("CARGO_MANIFEST_DIR")), &alone).unwrap();
    for (input, mark) in [(whole, json!(null)), (alone.to_str().unwrap(), json!(true))] {
        let rows = wavesym(["lookup", "--host", "--json", input, "1323"]).exits(0).rows();
        assert_eq!(rows[0]["frames_incomplete"], mark);
        let text = wavesym(["lookup", "--host", input, "1323"]).exits(0).stdout;
        assert_eq!(text.contains("inlined calls unknown"), mark == true, "{text}");
    }
}

#[test]
fn the_wrong_kind_of_file_or_option_is_refused() {
    wavesym(["lookup", "--host", "fixtures/objects/image-gfx942.co", "1b60"])
        .fails(2, "a GPU code object");
    wavesym(["lookup", PIE, "1323"]).fails(2, "--host");
    wavesym(["lookup", "--pid", "1", "1323"]).fails(2, "--host");
    wavesym(["lookup", "--host", "--arch", "gfx942", PIE, "1323"]).fails(2, "--arch");
}

#[test]
#[cfg(target_os = "linux")]
fn a_function_pointer_of_a_running_process_is_found_by_both_commands() {
    #[inline(never)]
    fn landmark() -> u32 {
        line!()
    }
    let (pid, pointer) = (std::process::id().to_string(), landmark as *const () as u64);
    let (pc, program) = (format!("{pointer:x}"), std::env::current_exe().unwrap());
    for input in [&[][..], &[program.to_str().unwrap()]] {
        let rows =
            wavesym([&["lookup", "--json", "--host", "--pid", &pid], input, &[&pc]].concat())
                .exits(0)
                .rows();
        assert!(
            rows[0]["symbol"].as_str().unwrap().contains("landmark")
                && rows[0]["symbol_offset"] == 0
        );
    }
    wavesym(["lookup", "--host", "--pid", &pid, PIE, &pc]).fails(2, "has not loaded");

    let name = program.file_name().unwrap().to_str().unwrap();
    let args = [
        "host",
        "--json",
        "--no-debug-info",
        "--pid",
        &pid,
        "--binary",
        name,
        "--function",
        "landmark$",
    ];
    let rows = wavesym(args).exits(0).rows();
    assert_eq!(
        rows[0]["address"].as_u64().unwrap() + rows[0]["load_address"].as_u64().unwrap(),
        pointer
    );
}
