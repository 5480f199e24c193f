//! `wavesym fault`.

use std::fs;

use serde_json::json;

use crate::support::{root, wavesym, wavesym_with_stdin};

const LOG: &str = "fixtures/fault/crash.log";

#[test]
fn a_row_has_the_keys_of_lookup() {
    let rows = wavesym(["fault", "--json", LOG]).exits(0).rows();
    assert_eq!([&rows[0]["waves"], &rows[1]["waves"]], [4, 2]);
    assert_eq!(rows[0]["reasons"], json!(["MEMORY_VIOLATION"]));

    let lookup =
        ["lookup", "--json", "fixtures/objects/image-gfx942.co", "--load-address=0x7f0000000000"];
    let answers = wavesym([&lookup[..], &["0x7f0000001b58", "0x7f0000001b50"]].concat()).rows();
    for (row, answer) in [&rows[0], &rows[0]["memory_instruction"]].into_iter().zip(&answers) {
        answer.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&row[key], value));
    }
}

#[test]
fn a_missing_object_leaves_what_the_log_says() {
    let log = fs::read(root().join(LOG)).unwrap();
    let rows = wavesym_with_stdin(["fault", "--json", "-"], &log).fails(1, "--code-objects").rows();
    assert_eq!((&rows[0]["waves"], &rows[0]["text"]), (&json!(4), &json!("s_waitcnt vmcnt(0)")));
    assert!(rows[0]["error"].as_str().unwrap().contains("was not found"));

    let args = ["fault", "-", "--code-objects", "fixtures/containers/image-1.0-py3-none-any.whl"];
    assert!(wavesym_with_stdin(args, &log).exits(0).stdout.contains("object 3 (inferred)"));
}

#[test]
fn a_log_without_waves_gets_advice_and_a_cut_one_says_so() {
    let fault =
        "Memory access fault by GPU node-4 (Agent handle: 0x1) on address 0x1000. Reason: x\n";
    let run =
        wavesym_with_stdin(["fault", "-"], fault).fails(1, "HSA_TOOLS_LIB=librocm-debug-agent");
    assert!(run.stdout.contains("not a PC"));

    let log = fs::read(root().join(LOG)).unwrap();
    let args = ["fault", "--json", "-", "--code-objects", "fixtures/fault"];
    let rows = wavesym_with_stdin(args, &log[..log.len() / 2]).fails(1, "cut off").rows();
    assert_eq!(rows[0]["waves"], 4);
    wavesym(["fault", "no-such.log"]).fails(2, "no-such.log");
}

#[test]
fn the_waves_that_faulted_come_first_for_people() {
    let log = "wave_1: pc=0x10 (running)\nwave_2: pc=0x10 (running)\n\
               wave_3: pc=0x20 (kernel_code_entry=0x0 <\x07k>) (stopped, reason: TRAP)\n";
    let page = wavesym_with_stdin(["fault", "--top", "1", "-"], log).exits(1).stdout;
    assert!(page.starts_with("1 wave: TRAP\n") && !page.contains('\x07'), "{page}");
    assert!(page.ends_with("2 waves at 1 more PC; --top 2 shows all\n"), "{page}");
    assert_eq!(wavesym_with_stdin(["fault", "--json", "-"], log).rows()[0]["pc"], 0x10);
}

#[test]
fn standard_input_works_beside_other_logs() {
    let log = fs::read(root().join(LOG)).unwrap();
    let args = ["fault", "--json", "-", LOG, "--code-objects", "fixtures/fault"];
    let rows = wavesym_with_stdin(args, log).exits(0).rows();
    assert_eq!([&rows[0]["waves"], &rows[1]["waves"]], [8, 4]);
}
