//! Every limit can be changed, and is named when it is passed. `cargo xtask limits` passes each
//! one's default, which takes larger inputs than a test should write.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{Run, in_shell, root, wavesym, wavesym_with_stdin};

const OBJECT: &str = "fixtures/objects/image-gfx942.co";
const PROFILE: &str = "fixtures/profiles/image_results.json";

/// What a command says with this limit. It is killed once it has had a second of CPU.
fn said_within(limit: &str, value: u64, args: &[&str]) -> String {
    let mut command = in_shell("ulimit -t 1", args);
    let run = Run::of(command.arg(format!("--limit={limit}={value}")), b"");
    run.stdout + &run.stderr
}

#[test]
fn each_limit_refuses_by_name_within_a_second_until_it_is_raised() {
    let bomb = tempfile::NamedTempFile::new().unwrap();
    let mut bundle = fs::read(root().join("fixtures/containers/zstd-v3.hipfb")).unwrap();
    // The size that it states it inflates to.
    bundle[16..24].copy_from_slice(&u64::to_le_bytes(2 << 30));
    fs::write(&bomb, bundle).unwrap();

    let cases: &[(&str, u64, &[&str])] = &[
        ("read_size", 100, &["lookup", "fixtures/recording", "1:0x1b60"]),
        ("source_size", 100, &["disasm", "--source", OBJECT]),
        ("inflated_size", 100, &["ls", "fixtures/containers/zstd-v3.hipfb"]),
        ("inflation_ratio", 1000, &["ls", bomb.path().to_str().unwrap()]),
        ("nesting", 1, &["ls", "fixtures/containers/libgnu.a"]),
        ("entries", 2, &["ls", "fixtures/containers/libimage.so"]),
        ("shared_code", 0, &["diff", "--instructions", OBJECT, OBJECT]),
        ("line_bytes", 10, &["report", PROFILE]),
        ("json_depth", 3, &["report", PROFILE]),
        ("log_places", 1, &["fault", "fixtures/fault/crash.log"]),
        ("marker_depth", 1, &["markers", "fixtures/traces/run"]),
        ("debug_section_size", 100, &["lookup", "fixtures/objects/image-gfx942-zstd.co", "0x1b60"]),
        ("debug_expansion", 0, &["lookup", OBJECT, "0x1b60"]),
        ("inline_depth", 1, &["lookup", OBJECT, "0x1b60"]),
        ("demangled_length", 10, &["lookup", OBJECT, "0x1b60"]),
    ];
    let tested = BTreeSet::from_iter(cases.iter().map(|(limit, ..)| *limit));
    assert_eq!(tested, BTreeSet::from_iter(wavesym_profile::Limits::names()));

    for &(limit, too_low, args) in cases {
        // A name is no reason to refuse a file, so it is shown as it is.
        let sign = if limit == "demangled_length" { "_Z4fadePfPKffi" } else { limit };
        let [refusal, answer] = [too_low, u64::MAX].map(|value| said_within(limit, value, args));
        assert!(refusal.contains(sign), "{limit}: {refusal}");
        assert!(!answer.contains(sign), "{limit}: {answer}");
    }
}

#[test]
fn a_listing_names_a_limit_that_is_passed_in_the_middle_of_a_function() {
    let args = ["disasm", "--lines", "--limit=inline_depth=1", "--kernel=fade", OBJECT];
    wavesym(args).fails(1, "`inline_depth`");
    wavesym(args.into_iter().chain(["--json"])).fails(1, "`inline_depth`");
}

#[test]
fn the_lines_that_overlapping_functions_list_are_limited() {
    wavesym(["host", "--lines", "--limit=shared_code=1", "fixtures/host/pie"]).exits(0);
    wavesym(["host", "--lines", "--limit=shared_code=0", "fixtures/host/pie"])
        .fails(2, "`shared_code`");
}

#[test]
fn a_line_is_measured_whatever_ends_it_and_however_it_is_read() {
    let args = ["decode", "--arch=gfx942", "--limit=line_bytes=100"];
    let run = wavesym_with_stdin(args, "bf810000\r".repeat(1000)).exits(0);
    assert_eq!(run.stdout.lines().count(), 1000);

    let rows = |length| format!("Dispatch_Id,Instruction\n1,s_nop 0\n1,{}\n", "a".repeat(length));
    let args = ["report", "-", "--limit=line_bytes=150000"];
    wavesym_with_stdin(args, rows(149_990)).exits(0);
    wavesym_with_stdin(args, rows(150_010)).fails(2, "line_bytes");
}

#[test]
fn how_often_a_file_is_read_for_the_objects_said_to_be_in_it_is_limited() {
    for args in [&["lookup", "fixtures/recording", "1:0x1b60"][..], &["report", PROFILE]] {
        let [refusal, answer] = [0, 1].map(|value| said_within("shared_code", value, args));
        assert!(
            refusal.contains("`shared_code`") && !answer.contains("`shared_code`"),
            "{refusal}"
        );
    }
}
