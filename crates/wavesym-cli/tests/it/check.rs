//! `wavesym check`.

use std::fs;

use serde_json::{Value, json};

use crate::expected::{replace, shaped};
use crate::support::{root, wavesym, wavesym_with_stdin};

const HAZARDS: &str = "fixtures/check/hazards-gfx942.co";
const PIPELINE: &str = "fixtures/check/pipeline-gfx90a.co";

#[test]
fn inline_assembly_is_caught_at_its_source_lines() {
    let rows = wavesym(["check", HAZARDS, "--json"]).exits(1).rows();
    // The addresses are llvm-objdump's.
    let expected = json!([
        { "kind": "hazard", "symbol": "_Z4racyPKDv4_DF16_Pf", "register": "v2", "path": [],
          "cause": 0x1c20, "cause_frames": [{ "line": 17 }],
          "address": 0x1c2c, "frames": [{ "line": 18 }] },
        { "kind": "wait", "symbol": "_Z8unwaitedPKfPf", "register": "v1", "path": [],
          "cause": 0x1d1c, "cause_frames": [{ "line": 24 }],
          "address": 0x1d28, "frames": [{ "line": 25 }] },
    ]);
    assert_eq!(shaped(&Value::Array(rows), &expected), expected);
    wavesym(["check", HAZARDS, "--kernel", "safe"]).exits(0);
    wavesym(["check", HAZARDS, "--kernel", "sane"]).fails(2, "no function's name matches");
}

#[test]
fn findings_that_need_no_branch_come_first() {
    let rows = wavesym(["check", PIPELINE, HAZARDS, "--json"]).exits(1).rows();
    let paths = Value::from_iter(rows.iter().map(|row| row["path"].clone()));
    assert_eq!(paths, json!([[], [], [{ "address": 0x1270, "taken": true }]]));
}

#[test]
fn compiled_code_is_clean_on_every_generation() {
    let targets = ["gfx803", "gfx90a-dwarf4", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"];
    let objects = targets.map(|target| format!("fixtures/objects/image-{target}.co"));
    let run = wavesym(["check", "--strict"].into_iter().chain(objects.iter().map(String::as_str)));
    let run =
        run.fails(0, "hazards were not checked for gfx803, gfx1030, gfx1100, gfx1201, gfx1250");
    assert!(run.stdout.starts_with("no findings in "));
}

#[test]
fn a_word_that_is_no_instruction_is_owned_up_to() {
    let folder = tempfile::tempdir().unwrap();
    let mut bytes = fs::read(root().join(PIPELINE)).unwrap();
    // This was `v_add_f32_e32 v5, v5, v2`.
    replace(&mut bytes, &0x020a_0505u32.to_le_bytes(), &[0xff; 4]);
    fs::write(folder.path().join("k.co"), bytes).unwrap();
    wavesym(["check".as_ref(), folder.path().as_os_str()]).fails(0, "not checked, in pipeline");
}

#[test]
fn accepted_findings_are_left_out_and_new_ones_are_not() {
    let known = wavesym(["check", HAZARDS, "--json"]).exits(1);
    let accepting = |list: &str, inputs: &[&str]| {
        wavesym_with_stdin([&["check", "--accept", "-"], inputs].concat(), list)
    };
    let run = accepting(&known.stdout, &[HAZARDS]).exits(0);
    assert_eq!(run.stdout, "no findings in 3 functions, beside 2 accepted\n");
    assert_eq!(accepting(&known.stdout, &[HAZARDS, PIPELINE, "--json"]).exits(1).rows().len(), 1);
    // The same faults once more are not the ones that were accepted.
    assert_eq!(accepting(&known.stdout, &[HAZARDS, HAZARDS, "--json"]).exits(1).rows().len(), 2);

    let list = format!("# Known.\n\n{} # racy\n", known.rows()[0]["id"].as_str().unwrap());
    assert_eq!(accepting(&list, &[HAZARDS, "--json"]).exits(1).rows(), known.rows()[1..]);
    accepting("\nracy\n", &[HAZARDS]).fails(2, "-:2: this is no finding");
}

#[test]
fn names_stay_text() {
    let mut bytes = fs::read(root().join(HAZARDS)).unwrap();
    replace(&mut bytes, b"racy", b"\x1b[2J");
    replace(&mut bytes, b"hazards.hip", b"\x1b[2Jrds.hip");
    let run = wavesym_with_stdin(["check", "-", "--source"], bytes).exits(1);
    assert!(run.stdout.contains("[2J(") && run.stdout.contains("[2Jrds.hip:17"), "{}", run.stdout);
    assert!(!run.stdout.contains('\x1b') && !run.stderr.contains('\x1b'));
}
