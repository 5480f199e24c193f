//! `lookup` and `disasm` on a saved recording, which must answer as they do for the object's own file.

use std::fs;

use serde_json::{Value, json};

use crate::support::{root, wavesym, wavesym_with_stdin};

/// Objects 1 and 2 are `IMAGE`, at `FIRST` and `SECOND`. From time 600, object 3 is `COUNTDOWN`, at `FIRST`.
const RECORDING: &str = "fixtures/recording";
const IMAGE: &str = "fixtures/objects/image-gfx942.co";
const COUNTDOWN: &str = "fixtures/objects/countdown-gfx90a.co";
const FIRST: u64 = 0x7f00_0000_0000;
const SECOND: u64 = 0x7f00_0001_0000;

fn loaded(file: &str, id: u64, base: u64, offset: u64) -> Value {
    let mut row =
        wavesym(["lookup", "--json", file, &format!("{offset:x}")]).exits(0).rows().remove(0);
    (row["pc"], row["object"], row["object_offset"]) =
        (json!(base + offset), json!(id), json!(offset));
    row
}

#[test]
fn lookup_takes_addresses_and_samples() {
    let pcs = "1:0x1b60\n7f0000011b10\r\n0:0x7f0000011b10\n\"3:1404\"\n";
    let rows = wavesym_with_stdin(["lookup", "--json", RECORDING], pcs).exits(0).rows();
    let second = loaded(IMAGE, 2, SECOND, 0x1b10);
    assert_eq!(
        rows,
        [
            loaded(IMAGE, 1, FIRST, 0x1b60),
            second.clone(),
            second,
            loaded(COUNTDOWN, 3, FIRST, 0x1404)
        ]
    );
}

#[test]
fn a_time_chooses_among_the_objects_that_held_an_address() {
    let at =
        |time, pc| wavesym(["lookup", "--json", RECORDING, "--time", time, pc]).exits(0).rows();
    assert_eq!(at("499", "7f0000001b60"), [loaded(IMAGE, 1, FIRST, 0x1b60)]);
    assert_eq!(at("499", "7f0000001404@600"), at("600", "7f0000001404"));
    assert_eq!(at("600", "7f0000001404"), [loaded(COUNTDOWN, 3, FIRST, 0x1404)]);
}

#[test]
fn each_pc_without_an_answer_says_why() {
    let cases = [
        ("7f0000001b60", "give a time"),
        ("7f0000014211", "no loaded object"),
        ("4:0", "id 4"),
        ("1:4211", "past the end"),
        ("1:x", "ID:OFFSET"),
        ("1:1b60@noon", "time in decimal"),
    ];
    let args = ["lookup", "--json", RECORDING]
        .into_iter()
        .chain(cases.map(|case| case.0))
        .chain(["1:1b60"]);
    let rows = wavesym(args).fails(1, "no answer for 6 of 7").rows();
    for (row, (_, cause)) in rows.iter().zip(cases) {
        assert!(row["error"].as_str().unwrap().contains(cause), "{row}");
    }
}

#[test]
fn options_that_cannot_apply_are_refused() {
    wavesym(["lookup", RECORDING, "--load-address", "1000", "1:1b60"]).fails(2, "is a recording");
    wavesym(["disasm", RECORDING, "--load-address", "1000"]).fails(2, "is a recording");
    wavesym(["disasm", RECORDING, "--arch", "gfx1100"]).fails(2, "no such object");
    wavesym(["lookup", IMAGE, "--time", "1", "1b60"]).fails(2, "--time is for a saved recording");
}

#[test]
fn disasm_lists_every_load_at_its_run_time_address() {
    let listing = |file, id: u64, base: u64| {
        let mut rows = wavesym(["disasm", "--json", file, "--load-address", &format!("{base:x}")])
            .exits(0)
            .rows();
        rows.iter_mut().for_each(|row| row["object"] = json!(id));
        rows
    };
    let [one, two, three] =
        [listing(IMAGE, 1, FIRST), listing(IMAGE, 2, SECOND), listing(COUNTDOWN, 3, FIRST)];
    let recorded = |options: &[&str]| {
        wavesym([&["disasm", "--json", RECORDING], options].concat()).exits(0).rows()
    };
    assert_eq!(recorded(&["--object", "2"]), two);
    assert_eq!(recorded(&["--arch", "gfx90a"]), three);
    assert_eq!(recorded(&[]), [one, three, two].concat());
}

#[test]
fn a_recording_without_its_objects_names_what_is_missing() {
    let (folder, manifest) = (tempfile::tempdir().unwrap(), "wavesym-recording.json");
    fs::copy(root().join(RECORDING).join(manifest), folder.path().join(manifest)).unwrap();
    let path = folder.path().to_str().unwrap();
    assert!(wavesym(["lookup", path, "1:1b60"]).exits(1).stdout.contains("object 1: cannot read"));
    wavesym(["disasm", path]).fails(1, "object 3: cannot read");
}
