//! What the HTML report carries. `.ci/exports` tests how it behaves in a browser.

use std::fs;

use serde_json::Value;

use crate::support::{Run, wavesym};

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
