//! Trace folders on disk.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use wavesym::Module;
use wavesym_profile::Error;
use wavesym_profile::markers::TraceFolder;
use wavesym_profile::viewer::CodeJson;

use super::*;

const LOAD: &str = r#"{"records":[[10,10,1,2,3,0],[30,1,1,2,3,0]]}"#;

fn folder(files: &[(&str, &str)]) -> TempDir {
    crate::profiles::folder(&Vec::from_iter(
        files.iter().map(|&(name, text)| (name, text.as_bytes())),
    ))
}

fn read(folder: impl AsRef<Path>, given: &Funcmaps) -> Result<(Totals, Tally), Error> {
    let (stacks, tally) = TraceFolder::open(&folder, &Options::default())?.stacks(given)?;
    Ok((totals(&stacks), tally))
}

#[test]
fn objects_are_found_beside_a_trace_and_above_it() {
    for start in ["run", "run/ui_output_agent_9_dispatch_1"] {
        let (found, tally) = read(fixture(start), &Funcmaps::default()).unwrap();
        assert_eq!(found["smooth(float*, int);load"], (60 + 120, 2));
        assert_eq!((tally.warnings(), tally.failures()), (vec![], vec![]));
    }
}

#[test]
fn each_folder_and_each_shader_engine_has_waves_of_its_own() {
    let files = ["a/shaderdata_0_0.json", "a/shaderdata_1_0.json", "b/shaderdata_0_0.json"];
    let (found, tally) =
        read(folder(&files.map(|name| (name, LOAD))), &objects(&[TRACED])).unwrap();
    assert_eq!((found, tally.waves), (expected(&[("load", 60, 3)]), 3));
}

#[test]
#[cfg(unix)]
fn a_linked_trace_counts_once() {
    let all = folder(&[("run/a/shaderdata_0_0.json", LOAD), ("far/shaderdata_0_0.json", LOAD)]);
    let run = all.path().join("run");
    for (link, target) in [("b", "../far"), ("c", "b"), ("latest", "a"), ("b/back", "../run")] {
        std::os::unix::fs::symlink(target, run.join(link)).unwrap();
    }
    assert_eq!(read(run, &objects(&[TRACED])).unwrap().0, expected(&[("load", 40, 2)]));
}

#[test]
fn a_wave_goes_on_from_file_to_file_in_their_numbers_order() {
    let folder = folder(&[
        (
            "shaderdata_0_9.json",
            r#"{"type":"S_TTRACEDATA","records":[[5,10,0,0,0,0],[7,16,0,0,0,0]]}"#,
        ),
        (
            "shaderdata_0_10.json",
            r#"{"records":[[7,1,0,0,0,0],[9,18446744069414584321,0,0,0,0,77]]}"#,
        ),
    ]);
    assert_eq!(read(folder, &objects(&[TRACED])).unwrap().0["load"], (4, 1));
}

#[test]
fn the_list_of_files_gives_the_engine_and_never_leads_outside() {
    let list = r#"{"shaderdata_filenames":{"3":[["words.json",0,9],["./words.json",0,9],["../outside.json",0,9]]}}"#;
    let occupancy =
        r#"{"3":[[0,1,2,3,1,4,0,0,false]],"events":{},"dispatches":{"4":"_Z6smoothPfi"}}"#;
    let folder = folder(&[
        ("outside.json", LOAD),
        ("t/filenames.json", list),
        ("t/occupancy.json", occupancy),
        ("t/words.json", LOAD),
        ("t/shaderdata_0_0.json", LOAD),
    ]);
    let (found, tally) = read(folder, &objects(&[TRACED])).unwrap();
    assert_eq!(found, expected(&[("smooth(float*, int);load", 20, 1)]));
    assert!(tally.failures()[0].contains("outside.json"));
}

#[test]
fn layout_changes_nothing() {
    let spaced = LOAD.replace(',', " ,\r\n\t").replace('[', "[\n  ").replace(']', "\n]");
    let signed = LOAD.replace("[10,", "[-10,").replace("[30,", "[10,");
    for text in [format!("\u{feff}{spaced}"), signed] {
        let found = read(folder(&[("shaderdata_0_0.json", &text)]), &objects(&[TRACED]));
        assert_eq!(found.unwrap().0, expected(&[("load", 20, 1)]));
    }
}

#[test]
fn a_file_that_is_cut_off_gives_what_it_has() {
    let promising = LOAD.replace("]]}", r#"]],"records_count":3}"#);
    for text in [&LOAD.replace("]]}", "],[40,1"), &LOAD.replace("]]}", "],\0\0"), &promising] {
        let (found, tally) =
            read(folder(&[("shaderdata_0_0.json", text)]), &objects(&[TRACED])).unwrap();
        assert_eq!(found, expected(&[("load", 20, 1)]));
        assert!(tally.failures()[0].contains("cut off"));
    }
}

#[test]
fn what_is_no_trace_is_refused_with_the_cause() {
    for (name, text, cause) in [
        ("code.json", "{}", "no shaderdata"),
        ("shaderdata_0_0.json", "{}", "no `records`"),
        ("shaderdata_0_0.json", r#"{"records":[[1,2,3]]}"#, "six numbers"),
        ("shaderdata_0_0.json", r#"{"records":[[01,2,0,0,0,0]]}"#, "at byte 13"),
        ("shaderdata_0_0.json", r#"{"records":[[1,18446744073709551616,0,0,0,0]]}"#, "whole"),
        ("shaderdata_0_0.json", r#"{"records":[[1,2,256,0,0,0]]}"#, "from 0 to 255"),
        (
            "shaderdata_0_0.json",
            r#"{"records":[],"records_schema":["value","time"]}"#,
            "time, value",
        ),
    ] {
        let error = read(folder(&[(name, text)]), &Funcmaps::default()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_copy_in_code_json_stands_in_for_a_missing_object() {
    let packed = r#"{"records":[[0,4293918726,0,0,0,0],[1,12,0,0,0,0],[2,1,0,0,0,0],[3,1,0,0,0,0],[9,1048577,0,0,0,0]]}"#;
    for (object, records) in
        [(TRACED, LOAD), ("odd-rows.o", packed), ("two-modules-call.co", packed)]
    {
        let mut code = CodeJson::for_trace(Vec::new()).unwrap();
        code.object(2, Module::open(fixture(object)).unwrap().object(), None, |_| false).unwrap();
        let code = String::from_utf8(code.finish().unwrap()).unwrap();
        let folder = folder(&[("shaderdata_0_0.json", records), ("code.json", &code)]);
        let (copied, tally) = read(&folder, &Funcmaps::default()).unwrap();
        assert_eq!(copied, read(&folder, &objects(&[object])).unwrap().0, "{object}");
        assert_eq!(tally.failures(), [""; 0]);
    }
}

#[test]
fn each_rank_s_trace_is_named_by_its_own_dump() {
    let ranks = ["0", "1"];
    let traces = ranks.map(|rank| format!("{rank}/ui_output_1/shaderdata_0_0.json"));
    let folder = folder(&[(&traces[0], LOAD), (&traces[1], LOAD)]);
    let mut object = fs::read(fixture(TRACED)).unwrap();
    let row = object.windows(8).position(|row| row == b"U:2:load").unwrap();
    for (rank, letter) in ranks.into_iter().zip(*b"lr") {
        object[row + 4] = letter;
        fs::write(folder.path().join(rank).join("7_code_object_id_2.out"), &object).unwrap();
    }
    let (found, _) = read(folder, &Funcmaps::default()).unwrap();
    assert_eq!(found, expected(&[("load", 20, 1), ("road", 20, 1)]));
}
