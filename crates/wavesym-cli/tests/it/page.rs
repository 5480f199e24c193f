//! What the HTML report carries. `.ci/exports` tests how it behaves in a browser.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Run, root, wavesym};

const PROFILE: &str = "fixtures/profiles/image_results.json";

/// The page's tables, and the run that wrote it.
fn page(args: &[&str]) -> (Value, Run) {
    let run = wavesym([&["report", "--format=html"], args].concat()).exits(0);
    let (_, data) = run.stdout.split_once(r#"type="application/json">"#).unwrap();
    (serde_json::from_str(data.split_once('<').unwrap().0).unwrap(), run)
}

/// Each embedded file's name, and whether it is marked as changed.
fn sources(data: &Value) -> Vec<(&str, bool)> {
    let path = |row: &Value| data["strings"][row[0].as_u64().unwrap() as usize].as_str().unwrap();
    let rows = data["sources"].as_array().unwrap().iter();
    rows.map(|row| (path(row).rsplit('/').next().unwrap(), row[2] == true)).collect()
}

#[test]
fn embedded_sources_are_named_and_can_be_left_out() {
    let (data, run) = page(&[PROFILE]);
    assert_eq!(sources(&data), [("blend.h", false), ("hip.h", false), ("image.hip", false)]);
    assert_eq!(run.stderr.matches("the output has a copy of").count(), 3);
    assert_eq!(sources(&page(&[PROFILE, "--no-source"]).0), []);
}

#[test]
fn a_source_that_was_edited_after_the_build_is_marked() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("image.hip"), "// Something else\n").unwrap();
    let remap = format!("--remap=./fixtures/src={}", folder.path().display());
    assert_eq!(sources(&page(&[PROFILE, &remap]).0), [("image.hip", true)]);
}

#[test]
fn a_profile_cannot_have_just_any_file_embedded() {
    let folder = tempfile::tempdir().unwrap();
    let mut csv = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n".to_owned();
    for (address, name) in [(4, "k.hip"), (8, "id_rsa")] {
        let file = folder.path().join(name);
        fs::write(&file, "</script>\n").unwrap();
        csv += &format!("1,{address},s_nop 0,1,4,0,0,{}:1\n", file.display());
    }
    let profile = folder.path().join("stats.csv");
    fs::write(&profile, csv).unwrap();
    let (data, run) = page(&[profile.to_str().unwrap()]);
    assert_eq!(sources(&data), []);
    run.fails(0, "--source adds them");

    let (data, _) = page(&[profile.to_str().unwrap(), "--source"]);
    assert_eq!(
        (sources(&data), &data["strings"][data["sources"][0][1].as_u64().unwrap() as usize]),
        (vec![("k.hip", false)], &"</script>".into())
    );
}

#[test]
fn debug_info_cannot_have_just_any_file_embedded() {
    let folder = tempfile::tempdir().unwrap();
    let mut object = fs::read(root().join("fixtures/objects/image-gfx942.co")).unwrap();
    while let Some(at) = object.windows(9).position(|name| name == b"image.hip") {
        object[at..at + 9].copy_from_slice(b"passwords");
    }
    fs::write(folder.path().join("image-gfx942.co"), object).unwrap();
    let [objects, files] = ["fixtures/objects", "./fixtures/src"]
        .map(|old| format!("--remap={old}={}", folder.path().display()));

    let named = folder.path().join("passwords");
    fs::write(&named, "hunter2\n").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&named, folder.path().join("blend.h")).unwrap();
    let (data, run) = page(&[PROFILE, &objects, &files]);
    assert_eq!(sources(&data), []);
    assert!(!run.fails(0, "--source adds them").stdout.contains("hunter2"));

    // With the compiler's digest it is source, whatever its name.
    fs::copy(root().join("fixtures/src/image.hip"), &named).unwrap();
    assert_eq!(sources(&page(&[PROFILE, &objects, &files]).0), [("passwords", false)]);
}

#[test]
fn the_source_copies_of_a_trace_are_used_and_nothing_else_that_it_lists() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("ui_output_agent_1_dispatch_1");
    fs::create_dir(&trace).unwrap();
    let copies = [
        ("kern.py", "source_0_kern.py", "# The saved copy\n"),
        ("credentials", "source_1_credentials", "hunter2\n"),
        ("outside.py", "../source_2_outside.py", "hunter2\n"),
        ("other.py", "notes", "hunter2\n"),
    ];
    let (mut code, mut listed) = (Vec::new(), serde_json::Map::new());
    for (address, (name, copy, text)) in copies.into_iter().enumerate() {
        code.push(json!(["s_nop 0", 0, 0, format!("/gone/{name}:1"), 1, 4 * address, 1, 4, 0, 0]));
        listed.insert(name.into(), copy.into());
        fs::write(trace.join(copy), text).unwrap();
    }
    fs::write(trace.join("code.json"), json!({ "code": code }).to_string()).unwrap();
    fs::write(trace.join("snapshots.json"), json!({"/": {"gone": listed}}).to_string()).unwrap();

    let folder = folder.path().to_str().unwrap();
    let (data, run) = page(&[folder]);
    assert_eq!(sources(&data), [("kern.py", false)]);
    assert!(run.stdout.contains("# The saved copy") && !run.stdout.contains("hunter2"));
    let listing = wavesym(["report", folder, "--annotate", "--source", "--remap=/gone=/moved"]);
    assert!(listing.exits(0).stdout.contains("# The saved copy  // kern.py:1"));
}
