//! `wavesym report`. The totals themselves are tested in wavesym-profile.

use std::fs;

use serde_json::Value;

use crate::support::{Run, root, wavesym, wavesym_with_stdin};

const PROFILE: &str = "fixtures/profiles/image_results.json";

fn report(args: &[&str]) -> Run {
    wavesym([&["report", PROFILE], args].concat())
}

fn profile() -> String {
    fs::read_to_string(root().join(PROFILE)).unwrap()
}

fn piped(profile: &str, args: &[&str]) -> Run {
    wavesym_with_stdin([&["report", "-"], args].concat(), profile)
}

#[test]
fn json_rows_have_the_generators_totals() {
    let kinds = [
        ("kernel", &["symbol"][..]),
        ("function", &["linkage_name", "inclusive"]),
        ("line", &["file", "line"]),
        ("instruction", &["address", "text"]),
    ];
    for (kind, keys) in kinds {
        let cells = |rows: Vec<Value>| {
            let cells = |row: &Value| {
                Vec::from_iter(keys.iter().chain(&["samples"]).map(|key| row[key].to_string()))
            };
            rows.iter().map(cells).collect::<std::collections::BTreeSet<_>>()
        };
        let expected =
            fs::read_to_string(root().join(format!("fixtures/expected/profiles/{kind}.jsonl")));
        let expected = expected.unwrap().lines().map(|line| line.parse().unwrap()).collect();
        assert_eq!(cells(report(&["--json", "--by", kind]).exits(0).rows()), cells(expected));
    }
}

#[test]
fn the_summary_fits_a_screen_and_each_table_adds_up() {
    let summary = report(&[]).exits(0).stdout;
    assert!(
        summary.lines().count() <= 40 && summary.lines().all(|line| line.chars().count() <= 120)
    );
    let tables: Vec<_> = summary.split("\n\n").skip(1).collect();
    assert_eq!(tables.len(), 4);
    for table in tables {
        let samples = |row: &str| row.split_whitespace().find_map(|cell| cell.parse::<u64>().ok());
        assert_eq!(table.lines().filter_map(samples).sum::<u64>(), 120, "{table}");
    }
}

#[test]
fn a_cut_is_told_and_is_status_1() {
    let cut = &profile()[..60_000];
    let rows = piped(cut, &["--json"]).fails(1, "is cut off").rows();
    let samples: u64 = rows.iter().map(|row| row["samples"].as_u64().unwrap()).sum();
    assert_eq!(samples, cut.matches("\"inst_index\"").count() as u64);
}

#[test]
fn what_is_inferred_or_missing_is_said() {
    let in_memory = profile()
        .replace("file://fixtures/objects/image-gfx942.co", "memory://1#offset=0x10&size=10944");
    piped(&in_memory, &[]).fails(0, "--code-objects");
    piped(&in_memory, &["--code-objects", "fixtures/kernels/old"]).fails(0, "rebuilt");
    let run = piped(&in_memory, &["--code-objects", "fixtures/containers/zstd-v3.hipfb"]);
    assert!(run.fails(0, "is inferred to be").stdout.contains("lerp<float> (inferred)"));
}

#[test]
fn a_name_cannot_reach_the_terminal() {
    let hostile =
        profile().replace("brightness.kd", r"\u001b[2Jk").replace("image.hip", r"\u0007.hip");
    for args in
        [&[][..], &["--annotate"], &["--by", "line"], &["--format", "csv"], &["--format", "folded"]]
    {
        let run = piped(&hostile, args).exits(0);
        assert!(!(run.stdout + &run.stderr).contains(['\x1b', '\x07']), "{args:?}");
    }
}

#[test]
fn exports_go_to_files_but_never_over_an_input() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    report(&["--by", "line", "-o", &path("lines.CSV")]).exits(0);
    assert_eq!(
        fs::read_to_string(path("lines.CSV")).unwrap(),
        report(&["--by", "line", "--format", "csv"]).stdout
    );
    report(&["-o", &path("lines.txt")]).fails(2, "--format");

    for name in ["image_pc_sampling_stochastic.csv", "image_kernel_trace.csv"] {
        fs::copy(root().join("fixtures/profiles").join(name), path(name)).unwrap();
    }
    for name in ["image_pc_sampling_stochastic.csv", "image_kernel_trace.csv"] {
        wavesym(["report", &path(""), "-o", &path(name)]).fails(2, "is also an input");
    }
}

#[test]
fn the_viewers_folder_can_be_made_again_but_a_profilers_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let export = || report(&["--format", "code-json", "-o", folder.path().to_str().unwrap()]);
    export().exits(0);
    export().exits(0);
    let index = folder.path().join("filenames.json");
    assert_eq!(fs::read_to_string(&index).unwrap().parse::<Value>().unwrap()["pc_sampling"], true);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "sources are only copied when asked for");

    fs::write(&index, r#"{"thread_trace":true}"#).unwrap();
    export().exits(2);
    assert_eq!(fs::read_to_string(&index).unwrap(), r#"{"thread_trace":true}"#);
}

#[test]
fn bad_usage_names_the_cause() {
    wavesym(["report", "no/such.json"]).fails(2, "no/such.json");
    wavesym(["report", "fixtures/src"]).fails(2, "this folder has no");
    wavesym(["report", "fixtures/profiles/image_kernel_trace.csv"])
        .fails(2, "no samples of its own");
    report(&["--kernel", "nothing"]).fails(2, "no kernel with samples matches 'nothing'");
    report(&["--limit", "json_depth=3"]).fails(2, "json_depth");
}

#[test]
fn an_export_never_replaces_an_object_or_a_source() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let object = fs::read(root().join("fixtures/objects/image-gfx942.co")).unwrap();
    let in_memory = profile()
        .replace("file://fixtures/objects/image-gfx942.co", "memory://1#offset=0x10&size=10944");
    let moved = format!("fixtures/objects={}", path(""));
    let sources = format!("./fixtures/src={}", path(""));
    for (profile, name, args) in [
        (profile(), "image-gfx942.co", &["--remap", &moved][..]),
        (profile(), "image.hip", &["--remap", &sources]),
        (in_memory.clone(), "found.co", &["--code-objects", &path("")]),
        (in_memory, "memory___1_offset_0x10_size_10944", &[]),
    ] {
        fs::write(path("1_results.json"), profile).unwrap();
        fs::write(path(name), &object).unwrap();
        let export = ["report", &path("1_results.json"), "--format", "csv", "-o", &path(name)];
        wavesym([&export, args].concat()).fails(2, "is also an input");
        fs::remove_file(path(name)).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_is_read_by_its_path_too() {
    let run = wavesym_with_stdin(["report", "/dev/stdin"], profile());
    assert_eq!(run.exits(0).stdout, report(&[]).stdout);
}

#[test]
fn standard_input_works_beside_other_inputs() {
    let [samples, kernels] = ["pc_sampling_stochastic", "kernel_trace"]
        .map(|name| format!("fixtures/profiles/image_{name}.csv"));
    let read = |path: &str| fs::read(root().join(path)).unwrap();
    let from_files = wavesym(["report", &samples]).exits(0);
    assert_eq!(wavesym_with_stdin(["report", "-", &kernels], read(&samples)), from_files);

    let folder = tempfile::tempdir().unwrap();
    let alone = folder.path().join("samples.csv");
    fs::write(&alone, read(&samples)).unwrap();
    let run = wavesym_with_stdin(["report", alone.to_str().unwrap(), "-"], read(&kernels));
    assert_eq!(run, from_files);

    let compressed = read("fixtures/compressed/image_results.json.zst");
    let both = wavesym_with_stdin(["report", "-", PROFILE, "-"], compressed).exits(0);
    assert!(both.stdout.starts_with("240 samples from 2 files"));
}

#[test]
fn a_dash_is_standard_output() {
    for args in [
        &["report", PROFILE, "--format=csv"][..],
        &["report", PROFILE, "--format=code-json"],
        &["report", PROFILE, "--by=line"],
        &["markers", "fixtures/traces/run", "--format=folded"],
        &["disasm", "fixtures/objects/image-gfx942.co", "--format=code-json"],
    ] {
        assert_eq!(wavesym([args, &["-o", "-"]].concat()), wavesym(args).exits(0));
    }
    wavesym(["extract", "fixtures/containers/plain.hipfb", "-o", "-"]).fails(2, "is a folder");
    assert!(!root().join("-").exists());
}

#[test]
fn a_damaged_rank_is_told_and_is_status_1() {
    let run = wavesym_with_stdin(["report", PROFILE, "-"], "{]");
    assert_eq!(run.fails(1, "standard input: expected a key").stdout, report(&[]).stdout);
    wavesym(["report", PROFILE, "no/such.json"]).fails(2, "no/such.json");
}

#[test]
fn an_export_never_replaces_a_profilers_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    fs::write(path("1_results.json"), profile()).unwrap();
    for name in ["1_kernel_trace.csv", "1_agent_info.csv", "1_results.db", "se0_sm0_sl0_wv0.json"] {
        fs::write(path(name), "the profiler's").unwrap();
        for args in [
            ["report", &path(""), "--format=csv"],
            ["report", &path("1_results.json"), "--format=html"],
            ["markers", "fixtures/traces/run", "--format=chrome"],
        ] {
            wavesym([&args[..], &["-o", &path(name)]].concat()).fails(2, "is a profiler's file");
        }
        assert_eq!(fs::read_to_string(path(name)).unwrap(), "the profiler's");
    }
    for _ in 0..2 {
        wavesym(["report", &path(""), "-o", &path("1_line_stats.csv")]).exits(0);
    }
}

/// LLVM has `s_cbranch_scc0 65522` at 0x2160, which goes back to the start of a loop at 0x212c.
#[test]
fn every_listing_shows_a_branch_and_its_loop_alike() {
    const OBJECT: &str = "fixtures/objects/image-gfx942.co";
    let log = format!(
        "wave_1: pc=0x2160 (stopped, reason: ASSERT_TRAP)\nDisassembly:\n\
         code object: file://{OBJECT}\nloaded at: [0x0-0x5000]\nEnd of disassembly.\n"
    );
    let code_json = report(&["--format=code-json"]).exits(0).stdout;
    assert!(code_json.contains("\"s_cbranch_scc0 65522\""));
    for run in [
        wavesym(["disasm", OBJECT, "--kernel=blur"]),
        wavesym(["lookup", OBJECT, "0x2160", "--context=20"]),
        wavesym_with_stdin(["fault", "-", "--context=20"], log),
        report(&["--annotate", "--kernel=blur"]),
        piped(&code_json, &["--annotate", "--kernel=blur"]),
    ] {
        let listing = run.exits(0).stdout;
        let (_, body) = listing.split_once("\n.L0:  ; loop\n").expect(&listing);
        let first = body.lines().find(|line| !line.trim_start().starts_with(';')).unwrap();
        assert!(first.contains(" 212c    v_add_u32_e32"), "{listing}");
        assert!(body.contains(" 2160    s_cbranch_scc0 .L0"), "{listing}");
    }
}

#[test]
fn a_function_with_holes_has_branch_targets_and_no_loops() {
    let stats = "CodeObj,Vaddr,Instruction,Latency\n1,4096,; k,0\n1,4096,s_nop 0,4\n\
                 1,4196,s_cbranch_scc1 65510,4\n";
    let listing = piped(stats, &["--annotate"]).exits(0).stdout;
    assert!(listing.contains("1064  s_cbranch_scc1 0x1000\n") && !listing.contains("loop"));
}
