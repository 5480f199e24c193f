//! `wavesym diff`, on two builds whose differences `fixtures/src/tuning.hip` spells out.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Run, root, wavesym};

const OLD: &str = "fixtures/kernels/old/tuning-gfx942.co";
const NEW: &str = "fixtures/kernels/new/tuning-gfx942.co";
const TRANSPOSE: &str = "_ZN5tiles9transposeIdNS_5ShapeILi32ELi64EEELi2048EEEvPT_";

fn diff(args: &[&str]) -> Run {
    wavesym([&["diff", "--json"], args].concat())
}

fn verdicts(run: &Run) -> Value {
    run.rows().iter().map(|row| (row["symbol"].as_str().unwrap(), row["verdict"].clone())).collect()
}

/// A folder with copies of these fixtures.
fn folder_of(fixtures: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (number, fixture) in fixtures.iter().enumerate() {
        fs::copy(root().join(fixture), folder.path().join(format!("{number}.co"))).unwrap();
    }
    folder
}

fn text(path: &impl AsRef<Path>) -> &str {
    path.as_ref().to_str().unwrap()
}

#[test]
fn a_regression_fails_and_its_reverse_passes() {
    let run = diff(&[OLD, NEW]).exits(1);
    let expected = json!({TRANSPOSE: "regressed", "stencil": "regressed", "clear": "removed", "fill": "added"});
    assert_eq!(verdicts(&run), expected);
    let rows = run.rows();
    let of = |symbol: &str, key: &str| {
        let row = rows.iter().find(|row| row["symbol"] == symbol).unwrap();
        json!([row["target"], row["old"][key], row["new"][key]])
    };
    assert_eq!(of("stencil", "vgpr_spills"), json!(["gfx942", 0, 7]));
    assert_eq!(of(TRANSPOSE, "waves_per_simd"), json!(["gfx942", 4, 2]));
    assert_eq!(of("fill", "vgprs"), json!(["gfx942", null, 3]));

    let expected =
        json!({TRANSPOSE: "improved", "stencil": "improved", "clear": "added", "fill": "removed"});
    assert_eq!(verdicts(&diff(&[NEW, OLD]).exits(0)), expected);
    assert_eq!(diff(&[NEW, NEW, "--instructions"]).exits(0).stdout, "");
}

#[test]
fn instructions_are_compared_without_their_addresses() {
    for arch in ["gfx942", "gfx1201"] {
        let args = ["fixtures/kernels/old", "fixtures/kernels/new", "-i", "--arch", arch];
        let rows = diff(&[&args[..], &["-k", "^(activate|iterate)$"]].concat()).exits(0).rows();
        assert_eq!(rows.len(), 1, "{rows:?}");
        assert_eq!(json!([rows[0]["symbol"], rows[0]["verdict"]]), json!(["iterate", "changed"]));
        let lines = rows[0]["hunks"][0]["lines"].as_array().unwrap();
        let changed = lines.iter().filter(|line| line["side"] != "both");
        let ends = changed
            .map(|line| json!([line["side"], line["text"].as_str().unwrap().rsplit(' ').next()]));
        assert_eq!(Value::from_iter(ends), json!([["old", "3"], ["new", "5"]]));
    }
}

#[test]
fn one_copy_of_a_kernel_cannot_hide_anothers_regression() {
    let (old, new) = (folder_of(&[OLD, OLD]), folder_of(&[OLD, NEW, OLD]));
    let expected = json!({TRANSPOSE: "regressed", "stencil": "regressed", "fill": "added"});
    assert_eq!(verdicts(&diff(&[text(&old), text(&new)]).exits(1)), expected);
    assert_eq!(diff(&[text(&old), OLD]).exits(0).stdout, "");
    assert_eq!(diff(&[text(&old), text(&new), "--object", "1,2"]).exits(0).stdout, "");
}

#[test]
fn a_copy_that_is_dropped_is_no_regression_unless_it_became_another() {
    let both = folder_of(&[OLD, NEW]);
    let dropped = diff(&[text(&both), NEW]).exits(0);
    assert_eq!(verdicts(&dropped), json!({"clear": "removed"}));
    diff(&[text(&both), text(&folder_of(&[NEW, NEW]))]).exits(1);
}

#[test]
fn a_kernel_whose_name_ends_in_its_builds_hash_is_still_compared() {
    let with_hash = |fixture: &str, digit: &str| {
        let (mut bytes, tail) = (fs::read(root().join(fixture)).unwrap(), b"2048EEEvPT_");
        for at in 0..bytes.len() {
            if bytes[at..].starts_with(tail) {
                bytes[at..][..tail.len()].copy_from_slice(format!(".intern.{digit}").as_bytes());
            }
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        file
    };
    let (old, new) = (with_hash(OLD, "a01"), with_hash(NEW, "b02"));
    let run = diff(&[text(&old), text(&new), "-k", "intern"]).exits(1);
    assert_eq!(
        verdicts(&run),
        json!({TRANSPOSE.replace("2048EEEvPT_", ".intern.b02"): "regressed"})
    );
}

#[test]
fn targets_pair_by_the_gpu_that_runs_them() {
    let mut bytes = fs::read(root().join(NEW)).unwrap();
    // From `xnack` any to off.
    bytes[49] ^= 0b11;
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let summary = wavesym(["diff", OLD, text(&file)]).exits(1).stdout;
    assert!(summary.contains("gfx942->gfx942:xnack-"), "{summary}");

    let run =
        diff(&[OLD, "fixtures/kernels/new/tuning-gfx1201.co"]).fails(2, "nothing was compared");
    assert_eq!(run.rows().len(), 12);
}

#[test]
fn what_cannot_be_read_is_not_a_pass() {
    let damaged = folder_of(&[OLD]);
    fs::write(damaged.path().join("cut.co"), &fs::read(root().join(NEW)).unwrap()[..999]).unwrap();
    diff(&[OLD, text(&damaged)]).fails(2, "cut.co");
    diff(&[OLD, "no-such-file"]).fails(2, "no-such-file");
    diff(&[OLD, NEW, "-k", "misspelled"]).fails(2, "in either build");
}

#[test]
fn a_file_that_cannot_be_read_fails_only_if_it_may_hold_gpu_code() {
    let library = fs::read(root().join("fixtures/containers/libimage.so")).unwrap();
    let (old, new) = (folder_of(&[OLD]), folder_of(&[OLD]));
    fs::write(new.path().join("libother.so"), &library[..999]).unwrap();
    fs::write(new.path().join("data.npz"), b"PK\x03\x04 and no more").unwrap();
    diff(&[text(&old), text(&new)]).fails(0, "passed over");

    fs::write(old.path().join("libimage.so.1"), &library).unwrap();
    fs::write(new.path().join("libimage.so.2"), &library[..999]).unwrap();
    diff(&[text(&old), text(&new)]).fails(2, "libimage.so.2");
}

/// A Triton cache of the kernel `stencil`. Each config has a folder, an object and its warps.
fn cache_of(configs: &[(&str, &str, u32)]) -> tempfile::TempDir {
    let cache = tempfile::tempdir().unwrap();
    for (folder, fixture, warps) in configs {
        let folder = cache.path().join(folder);
        fs::create_dir(&folder).unwrap();
        fs::copy(root().join(fixture), folder.join("stencil.hsaco")).unwrap();
        let json = json!({"name": "stencil", "shared": 0, "num_warps": warps});
        fs::write(folder.join("stencil.json"), json.to_string()).unwrap();
    }
    cache
}

/// The verdict of each config that is not the same, by its folder.
fn verdicts_by_folder(old: &tempfile::TempDir, new: &tempfile::TempDir, status: i32) -> Value {
    let rows = diff(&[text(old), text(new), "-k", "stencil"]).exits(status).rows();
    let verdict = |row: &Value| {
        let file = row["new"]["file"].as_str().or(row["old"]["file"].as_str()).unwrap();
        (file.rsplit('/').nth(1).unwrap().to_owned(), row["verdict"].clone())
    };
    rows.iter().map(verdict).collect()
}

#[test]
fn configs_of_one_kernel_pair_by_path_and_then_by_their_options() {
    let old = cache_of(&[("a", OLD, 1), ("b", NEW, 1)]);
    let swapped = cache_of(&[("a", NEW, 1), ("b", OLD, 1)]);
    assert_eq!(verdicts_by_folder(&old, &swapped, 1), json!({"a": "regressed", "b": "improved"}));
    let summary = wavesym(["diff", text(&old), text(&swapped), "-k", "stencil"]).stdout;
    assert!(summary.lines().nth(1).unwrap().contains("a/stencil.hsaco warps=1"), "{summary}");

    let (one, two) = (cache_of(&[("a", OLD, 1)]), cache_of(&[("a", OLD, 1), ("c", NEW, 1)]));
    assert_eq!(verdicts_by_folder(&one, &two, 0), json!({"c": "added"}));
    assert_eq!(verdicts_by_folder(&two, &one, 0), json!({"c": "removed"}));

    // An edit of the source changes every folder's hash.
    let old = cache_of(&[("a", OLD, 1), ("b", NEW, 2)]);
    let edited = cache_of(&[("x", OLD, 2), ("y", NEW, 1), ("z", NEW, 4)]);
    let expected = json!({"x": "improved", "y": "regressed", "z": "added"});
    assert_eq!(verdicts_by_folder(&old, &edited, 1), expected);
    let renamed = cache_of(&[("x", NEW, 1), ("y", OLD, 1)]);
    assert_eq!(verdicts_by_folder(&one, &renamed, 0), json!({"x": "added"}));
}

#[test]
fn an_upper_bound_above_an_exact_figure_is_no_regression() {
    let build = tempfile::tempdir().unwrap();
    let unknown = "fixtures/kernels/dynamic-gfx942.co";
    fs::copy(root().join(unknown), build.path().join("k.hsaco")).unwrap();
    let json = json!({"name": "only_added", "shared": 32768, "num_warps": 4});
    fs::write(build.path().join("k.json"), json.to_string()).unwrap();
    let run = diff(&[unknown, text(&build), "-k", "only_added"]).exits(0);
    assert_eq!(verdicts(&run), json!({"only_added": "changed"}));
    let summary = wavesym(["diff", unknown, text(&build), "-k", "only_added"]).exits(0).stdout;
    assert!(summary.contains("waves ≤8 -> 2"), "{summary}");
}

#[test]
fn an_object_that_is_no_binary_any_more_fails_the_gate() {
    let old = folder_of(&[OLD, "fixtures/objects/image-gfx942.co"]);
    for junk in [&b""[..], &[0; 4096]] {
        let new = folder_of(&[OLD]);
        diff(&[text(&old), text(&new)]).exits(0);
        fs::write(new.path().join("1.co"), junk).unwrap();
        diff(&[text(&old), text(&new)]).fails(2, "1.co");
    }
}
