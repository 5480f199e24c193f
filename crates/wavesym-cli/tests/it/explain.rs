//! `wavesym explain`, and what `disasm`, `kernels` and `diff` show of the same analyses.

use serde_json::{Value, json};

use crate::support::wavesym;

const IMAGE: &str = "fixtures/objects/image-gfx942.co";
const BEFORE: &str = "fixtures/triton/before";
const AFTER: &str = "fixtures/triton/after";

fn rows(args: &[&str]) -> Vec<Value> {
    wavesym([args, &["--json"]].concat()).exits(0).rows()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().unwrap().iter()
}

fn has_text(row: &Value, start: &str) -> bool {
    row["text"].as_str().unwrap().starts_with(start)
}

#[test]
fn a_loop_has_the_line_of_its_statement_and_the_instructions_up_to_its_branch() {
    for (input, name, file, line) in
        [(IMAGE, "blur", "image.hip", 18), (BEFORE, "matmul", "matmul.py", 13)]
    {
        let loops = &rows(&["explain", input, "-k", name])[0]["loops"];
        let [found] = &loops.as_array().unwrap()[..] else { panic!("{loops}") };
        assert!(found["file"].as_str().unwrap().ends_with(file));
        assert_eq!(
            json!([found["line"], found["depth"], found["irreducible"]]),
            json!([line, 1, false])
        );

        // Both loops are one block.
        let code = rows(&["disasm", input, "-k", name]);
        let first = code.iter().position(|row| row["address"] == found["header"]).unwrap();
        let last = code.iter().rposition(|row| row["branch_target"] == found["header"]).unwrap();
        let count = |start| code[first..=last].iter().filter(|row| has_text(row, start)).count();
        assert_eq!(found["instructions"], count(""));
        assert_eq!(found["classes"]["wait"], count("s_waitcnt"));
        let mix = ["matrix", "loads", "lds", "spills"].map(|kind| &found["mix"][kind]);
        assert_eq!(json!(mix), json!(["v_mfma", "global_load", "ds_", "scratch_"].map(count)));
    }
}

#[test]
fn spills_are_the_accesses_to_scratch_of_a_kernel_that_has_no_stack_array() {
    let explanation = &rows(&["explain", BEFORE])[0];
    let code = rows(&["disasm", BEFORE]);
    let accesses = code.iter().filter(|row| has_text(row, "scratch_"));
    let expected =
        accesses.clone().map(|row| json!([row["address"], has_text(row, "scratch_load")]));
    assert!(
        items(&explanation["spills"]).map(|it| json!([it["address"], it["reload"]])).eq(expected)
    );
    assert!(explanation["peak_vgprs"].as_u64() <= explanation["vgprs"].as_u64());
    assert_eq!(rows(&["explain", AFTER])[0]["spills"], json!([]));

    let using = rows(&["kernels", "fixtures/triton", "--uses", "^SCRATCH_"]);
    assert_eq!(Vec::from_iter(using.iter().map(|row| &row["uses"])), [accesses.count()]);
}

#[test]
fn a_wait_names_its_load_everywhere() {
    // In `fade`, these two loads are followed by one wait for both.
    let code = rows(&["disasm", IMAGE, "-k", "fade", "--waits"]);
    let loads = code.iter().filter(|row| has_text(row, "global_load")).map(|row| &row["address"]);
    let loads = Value::from_iter(loads.rev().cloned());
    let wait = code.iter().find(|row| has_text(row, "s_waitcnt vmcnt(0)")).unwrap();
    assert_eq!(wait["waits_for"], loads);
    let explanation = &rows(&["explain", IMAGE, "-k", "fade"])[0];
    assert!(
        items(&explanation["waits"])
            .any(|it| it["address"] == wait["address"] && it["for"] == loads)
    );

    let note = "s_waitcnt vmcnt(0)  ; for global_load_dword at 1b50, image.hip:7, and 1 more\n";
    for args in [&["disasm", IMAGE][..], &["lookup", IMAGE, "0x1b60", "-C", "2"]] {
        let text = wavesym(args).exits(0).stdout;
        assert!(text.contains(note), "{text}");
    }
    assert!(!wavesym(["disasm", IMAGE, "--no-waits"]).exits(0).stdout.contains("; for"));
}

#[test]
fn a_line_lists_its_inlined_copies_and_what_was_inlined_into_it() {
    let all = rows(&["disasm", IMAGE, "--lines"]);
    for (file, line) in [("blend.h", 8), ("image.hip", 7)] {
        let is_it = |frame: &Value| {
            frame["line"] == line && frame["file"].as_str().unwrap().ends_with(file)
        };
        let expected = Vec::from_iter(all.iter().filter(|row| items(&row["frames"]).any(is_it)));
        let listed = rows(&["disasm", IMAGE, "--line", &format!("{file}:{line}")]);
        assert!(expected.len() > 1);
        assert!(
            listed.iter().map(|row| &row["address"]).eq(expected.iter().map(|row| &row["address"]))
        );
    }
    wavesym(["disasm", IMAGE, "--line", "end.h:8"]).fails(2, "comes from end.h:8");
}

#[test]
fn the_column_of_live_registers_peaks_where_the_explanation_says() {
    let explanation = &rows(&["explain", BEFORE])[0];
    let code = rows(&["disasm", BEFORE, "--live"]);
    let peak = code.iter().rev().max_by_key(|row| row["live_vgprs"].as_u64()).unwrap();
    assert_eq!(
        [&peak["address"], &peak["live_vgprs"]],
        [&explanation["peak_address"], &explanation["peak_vgprs"]]
    );
}

#[test]
fn two_single_kernels_are_compared_whatever_their_names_and_targets() {
    let new = "fixtures/kernels/new/tuning-gfx1201.co";
    let row = &rows(&["diff", IMAGE, new, "-k", "blur", "--new-kernel", "iterate"])[0];
    assert_eq!([&row["old"]["target"], &row["new"]["target"]], ["gfx942", "gfx1201"]);
    assert_eq!(row["old"]["loops"], rows(&["explain", IMAGE, "-k", "blur"])[0]["loops"]);
    assert_eq!(row["new"]["loops"], rows(&["explain", new, "-k", "iterate"])[0]["loops"]);
}

#[test]
fn code_that_cannot_be_followed_is_marked_and_costs_no_other_its_answer() {
    let rows = rows(&["explain", "fixtures/objects/flow-gfx942.co"]);
    let marks = Vec::from_iter(rows.iter().map(|row| json!([row["symbol"], row["approximate"]])));
    assert_eq!(json!(marks), json!([["computed", false], ["through_a_pointer", true]]));

    let run = wavesym(["explain", "Cargo.toml", IMAGE]).fails(2, "Cargo.toml");
    assert!(run.stdout.contains("blur<2>"), "{}", run.stdout);
    wavesym(["explain", IMAGE, "-k", "brihgtness"]).fails(2, "did you mean 'brightness'");
}
