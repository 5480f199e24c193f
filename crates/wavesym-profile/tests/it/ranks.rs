//! Folders as they are after a real job: no rank is dropped or counted twice without a word.

use serde_json::json;
use wavesym_profile::Options;
use wavesym_profile::report::{Note, Report};

use crate::compressed::gzip;
use crate::profiles::*;

/// The profile of a rank that has the first `count` samples.
fn rank(count: usize) -> Vec<u8> {
    let mut process = process();
    samples(&mut process).truncate(count);
    results(&process).into()
}

fn listing(profile: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    read_text(profile).unwrap().write_code_json(&mut out).unwrap();
    out
}

/// The report of a rank of 100 samples in `run/`, and of these files.
fn beside_a_rank(files: &[(&str, &[u8])]) -> Report {
    let first = rank(100);
    let folder = folder(&[&[("run/1_results.json", &first[..])], files].concat());
    Report::read(&[folder.path()], &Options::default()).unwrap()
}

fn outcome(report: &Report) -> (u64, bool) {
    (report.total().weight(), report.is_complete())
}

#[test]
fn a_compressed_rank_counts() {
    for name in ["run/2_results.json.gz", "run/1_results.json.gz", "other/renamed"] {
        let report = beside_a_rank(&[(name, &gzip(rank(20)))]);
        assert_eq!((outcome(&report), notes(&report)), ((120, true), vec![]), "{name}");
    }
}

#[test]
fn a_copy_counts_once() {
    let same = rank(100);
    for (name, bytes) in [
        ("run/1_results.json.gz", &gzip(&same)[..]),
        ("run/1_results (1).json", &same),
        ("run/Copy of 1_results.json", &same),
        ("run/1_results.bak", &same),
        ("run/1_results.json.part", &same[..same.len() / 2]),
        ("backup/run/1_results.json", &same),
        ("run.old/1_results.json", &same),
    ] {
        let report = beside_a_rank(&[(name, bytes)]);
        assert_eq!(outcome(&report), (100, true), "{name}");
        assert!(
            matches!(&notes(&report)[..], [Note::Superseded { file, .. }] if file.ends_with(name))
        );
    }
}

#[test]
fn a_backup_is_left_out_only_if_its_original_is_there() {
    for name in [
        "run/1_results.json.bak",
        "run/1_results.json~",
        "run/1_results.json.~2~",
        "run/.ipynb_checkpoints/1_results-checkpoint.json",
    ] {
        let report = beside_a_rank(&[(name, &rank(20))]);
        assert_eq!(outcome(&report), (100, true), "{name}");
        assert!(matches!(notes(&report)[..], [Note::Backup { .. }]));
        assert_eq!(outcome(&beside_a_rank(&[(&name.replace("1_", "2_"), &rank(20))])), (120, true));
    }
    let table = fixture_text(CSV);
    let report = beside_a_rank(&[("run/1_pc_sampling_stochastic.csv.bak", table.as_bytes())]);
    assert_eq!(outcome(&report), (100, true));
}

#[test]
fn two_ranks_with_the_same_samples_are_both_counted_with_a_word() {
    let report = beside_a_rank(&[("run/2_results.json", &rank(100))]);
    assert_eq!(outcome(&report), (200, true));
    assert!(matches!(notes(&report)[..], [Note::SameSamples { .. }]));
}

#[test]
fn a_damaged_rank_costs_only_itself() {
    let mut in_the_middle = rank(20);
    let at = in_the_middle.len() - 500;
    in_the_middle[at..at + 100].fill(b'"');
    let mut in_its_checksum = gzip(rank(20));
    let at = in_its_checksum.len() - 6;
    in_its_checksum[at] ^= 1;
    for (name, bytes) in [
        ("2_results.json", &in_the_middle[..]),
        ("2_results.json", b"Disk quota exceeded\n"),
        ("2/results.json", b"{\"rocprof\x01\x02"),
        ("2_results.json.gz", &in_its_checksum),
        ("renamed.json.gz", b"\x1f\x8b and then no gzip at all"),
        ("renamed.txt", b"Dispatch_Id,Instruction\nx,s_nop 0\n1,s_nop 0\n1,s_nop 0\n"),
        ("2_results.json.bz2", b"BZh91AY&SY"),
        ("2_pc_sampling_host_trap.csv", b"Dispatch_Id,Instruction\n1,s_nop 0\nx,s_nop 0\n"),
    ] {
        let report = beside_a_rank(&[(name, bytes)]);
        assert_eq!(outcome(&report), (100, false), "{name}");
        assert!(matches!(&notes(&report)[..], [Note::LeftOut(why)] if why.contains(name)));
        assert!(Report::read(&[folder(&[(name, bytes)]).path()], &Options::default()).is_err());
    }
}

#[test]
fn a_damaged_file_costs_no_samples_that_another_has() {
    let table = fixture_text(CSV);
    let table = ("2_pc_sampling_stochastic.csv", table.as_bytes());
    for damaged in ["2_results.json", "2_kernel_trace.csv"] {
        assert_eq!(outcome(&beside_a_rank(&[table, (damaged, b"{]")])), (100 + SAMPLES, false));
    }
}

#[test]
#[cfg(unix)]
fn a_link_to_nothing_is_a_loss_if_it_may_have_been_a_rank() {
    for (link, is_complete) in [("2_results.json", false), ("rank2", false), ("libm.so.6", true)] {
        let run = folder(&[("1_results.json", &rank(100))]);
        std::os::unix::fs::symlink("gone", run.path().join(link)).unwrap();
        let report = Report::read(&[run.path()], &Options::default()).unwrap();
        assert_eq!(outcome(&report), (100, is_complete));
        assert_eq!(report.caveats().any(|caveat| caveat.contains(link)), !is_complete);
    }
}

#[test]
fn the_files_of_other_programs_are_ignored() {
    let report = beside_a_rank(&[
        ("run/plot.py", b"columns = [\n    \"Dispatch_Id\", \"Instruction\",\n]\nprint(columns)\n"),
        ("run/make.sh", b"cat <<END\nDispatch_Id,Instruction\n1,s_nop 0\nEND\n"),
        ("run/notes.md", b"| CodeObj | Vaddr | Instruction | Latency |\n|---|---|---|---|\n"),
        ("run/eval_results.json", br#"{"loss": NaN}"#),
        ("run/test_results.json", b"[1, 2]"),
        ("run/code.json", br#"{"code": ["print(1)"]}"#),
        ("run/stats_summary.csv", b"a,b\n1,2\n"),
        ("run/1_results.json.md5", b"d41d8cd98f00b204e9800998ecf8427e  1_results.json\n"),
        ("run/1_results.db", b"SQLite format 3\0rocpd_"),
    ]);
    assert_eq!((outcome(&report), notes(&report)), ((100, true), vec![]));
}

#[test]
fn a_listing_is_left_out_only_if_it_was_made_from_the_profiles() {
    let row = json!(["s_nop 0", 0, 1, "", 2, 0x100, 0, 0, 0, 0, 7, 0]);
    let foreign = json!({ "code": [row] }).to_string().into_bytes();
    for (listing, together, apart) in [
        (listing(&rank(100)), 100, 100),
        (listing(&rank(20)), 100, 120),
        (listing(&rank(120)), 220, 220),
        (foreign, 107, 107),
    ] {
        let all = folder(&[("a/1_results.json", &rank(100)), ("b/code.json", &listing)]);
        let read = |folders: &[&str]| {
            let paths = Vec::from_iter(folders.iter().map(|name| all.path().join(name)));
            Report::read(&paths, &Options::default()).unwrap().total().weight()
        };
        assert_eq!((read(&["."]), read(&["a", "b"])), (together, apart));
    }
}

#[test]
fn a_database_is_named_alone_and_in_its_folder() {
    for (schema, what) in [
        (r#"CREATE TABLE "rocpd_metadata_0a1b" ("id" INTEGER)"#, "a rocpd database"),
        (r#"CREATE TABLE KERN ("Index" INTEGER, "KernelName" TEXT)"#, "rocprof v1"),
        ("CREATE TABLE compute_workload (workload_id INTEGER)", "rocprof-compute"),
        ("CREATE TABLE notes (id INTEGER)", "an SQLite database"),
    ] {
        let bytes = [&b"SQLite format 3"[..], &[0; 20_000], schema.as_bytes()].concat();
        let run = folder(&[("host/2_results.db", &bytes)]);
        for path in [run.path(), &run.path().join("host/2_results.db")] {
            let error = Report::read(&[path], &Options::default()).unwrap_err().to_string();
            assert!(error.contains(what), "{error}");
        }
    }
    let report = beside_a_rank(&[("run/2_results.db", b"SQLite format 3\0rocpd_")]);
    assert!(report.caveats().any(|caveat| caveat.contains("2_results.db")));
}

#[test]
fn an_archive_of_profiles_is_named_and_another_archive_is_not() {
    let tar = |member: &str| gzip(format!("{member:\0<257}ustar\0").into_bytes());
    let report = beside_a_rank(&[
        ("run/rank2.tar.gz", &tar("2_results.json")),
        ("run/sources.tar.gz", &tar("kernel.hip")),
    ]);
    let caveats = Vec::from_iter(report.caveats());
    assert!(caveats.iter().any(|caveat| caveat.contains("rank2.tar.gz")), "{caveats:?}");
    assert!(!caveats.iter().any(|caveat| caveat.contains("sources.tar.gz")), "{caveats:?}");
}
