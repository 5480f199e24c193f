//! Finding a profile's objects, and doing without them.

use std::fs;
use std::path::Path;

use serde_json::Value;
use wavesym_profile::Options;
use wavesym_profile::report::{By, Note, Origin, Report};

use crate::profiles::*;

fn object() -> Vec<u8> {
    fs::read(fixture(OBJECT)).unwrap()
}

/// Another build, of the same size and with the same kernels at the same addresses.
fn lookalike() -> Vec<u8> {
    let mut bytes = object();
    let name = bytes.windows(7).position(|window| window == b"blend.h").unwrap();
    bytes[name] = b'B';
    bytes
}

fn origin(report: &Report) -> &Origin {
    assert_eq!(report.objects().len(), 1);
    &report.objects().next().unwrap().origin
}

#[track_caller]
fn assert_missing(report: &Report, why: &str) {
    assert!(
        matches!(origin(report), Origin::Missing(text) if text.contains(why)),
        "{:?}",
        origin(report)
    );
}

/// So that no answer can come from the profile.
fn undecoded(mut process: Value) -> Value {
    samples(&mut process).iter_mut().for_each(|sample| sample["inst_index"] = (-1).into());
    process
}

#[test]
fn an_object_in_memory_is_inferred_from_a_compressed_bundle_a_wheel_or_a_folder() {
    for path in ["containers/zstd-v3.hipfb", "containers/image-1.0-py3-none-any.whl", "objects"] {
        let report = read(&undecoded(process_in_memory(1)), &searching(&[&fixture(path)]));
        assert_true(&report, &KINDS, 1);
        assert!(matches!(origin(&report), Origin::Inferred(source) if source.contains(path)));
        let rows = rows(&report, By::Line);
        assert!(rows.iter().all(|row| row["inferred"] == row["unresolved"].is_null()));
    }
}

#[test]
fn two_different_objects_that_fit_are_refused_but_copies_are_not() {
    let (process, different) = (undecoded(process_in_memory(1)), lookalike());
    let copies = folder(&[("a", &object()), ("b", &object())]);
    assert_true(&read(&process, &searching(&[copies.path()])), &KINDS, 1);

    let rivals = folder(&[("a", &object()), ("b", &object()), ("c", &different)]);
    let report = read(&process, &searching(&[rivals.path()]));
    assert_missing(&report, "fit it, but they differ");
    assert!(rows(&report, By::Instruction).iter().all(|row| row["text"].is_null()));
}

#[test]
fn the_gpu_tells_apart_builds_that_differ_in_nothing_else() {
    const FLAGS: usize = 48;
    let mut gfx950 = object();
    gfx950[FLAGS] = 0x4f;
    let both = folder(&[("a", &gfx950), ("b", &object())]);
    let report = read(&process_in_memory(1), &searching(&[both.path()]));
    assert!(matches!(origin(&report), Origin::Inferred(source) if source.ends_with('b')));
    assert_missing(
        &read(&process_in_memory(1), &searching(&[&both.path().join("a")])),
        "has its size and kernels",
    );
}

#[test]
fn a_uri_may_name_a_range_of_a_file_that_has_moved() {
    let host = folder(&[("lib/app", &[&[0; 4096], &object()[..], &[0; 99]].concat())]);
    let process =
        undecoded(process_with(&format!("file:///gone/app#offset=4096&size={}", object().len())));
    assert_missing(&read(&process, &Options::default()), "cannot read /gone/app");

    let mut options = Options::default();
    options.search.remap.push(format!("/gone={}/lib", host.path().display()).parse().unwrap());
    let report = read(&process, &options);
    assert_true(&report, &KINDS, 1);
    assert!(matches!(origin(&report), Origin::Named(_)));
}

#[test]
fn sources_are_remapped_too() {
    for process in [process(), process_in_memory(1)] {
        let mut options = Options::default();
        options.search.remap.push("./fixtures/src=/here".parse().unwrap());
        let files = sums(&rows(&read(&process, &options), By::Line), "file");
        assert!(files.contains_key("/here/image.hip"), "{files:?}");
    }
}

#[test]
fn a_rebuilt_file_is_not_used() {
    let host = folder(&[("app", &[&[0; 4096], &object()[..], &[0; 4096]].concat())]);
    let in_host = |offset: usize, size: usize| {
        process_with(&format!("{}#offset={offset}&size={size}", file_uri(&host.path().join("app"))))
    };
    let mut moved = process();
    let entry = &mut moved["kernel_symbols"][1]["kernel_address"]["handle"];
    *entry = (entry.as_u64().unwrap() + 0x100).into();
    let mut renamed = process();
    renamed["kernel_symbols"][1]["kernel_name"] = "gone.kd".into();
    let size = object().len();

    for (process, difference) in [
        (process_with(&file_uri(&fixture("objects/image-gfx942-zlib.co"))), "bytes, not"),
        (moved, "brightness is at 0x1c00, not 0x1d00"),
        (renamed, "no function gone"),
        (in_host(4096, size + 64), "smaller than it was"),
        (in_host(4096, size - 64), "no object of that size"),
        (in_host(0, size), "no object of that size"),
        (in_host(8192, 2 * size), "no object of that size"),
    ] {
        let report = read(&process, &Options::default());
        assert_missing(&report, "was rebuilt");
        assert_missing(&report, difference);
    }
}

#[test]
fn the_right_build_is_used_instead_and_the_rebuilt_one_is_named() {
    let process = process_with(&file_uri(&fixture("objects/image-gfx942-zlib.co")));
    let report = read(&undecoded(process), &searching(&[&fixture(OBJECT)]));
    assert_true(&report, &KINDS, 1);
    assert!(notes(&report)[0].to_string().contains("image-gfx942-zlib.co was rebuilt"));
}

/// Another build, which differs in one register of one sampled instruction.
fn with_another_instruction() -> Vec<u8> {
    let module = wavesym::Module::open(fixture(OBJECT)).unwrap();
    let site = module.lookup(wavesym::ElfAddress(0x1b50)).unwrap();
    let mut bytes = object();
    bytes[site.file_offset().0 as usize + 7] = 9;
    bytes
}

#[test]
fn a_build_with_another_memory_operation_is_not_used() {
    let module = wavesym::Module::open(fixture(OBJECT)).unwrap();
    let site = module.lookup(wavesym::ElfAddress(0x2190)).unwrap();
    // The opcode is in bits 18 to 24. That of `global_atomic_smax` on gfx942 is 0x46.
    let mut bytes = object();
    bytes[site.file_offset().0 as usize + 2..][..2].copy_from_slice(&[0x18, 0xdd]);
    let rebuilt = folder(&[("k.co", &bytes)]);

    let sampled = |mnemonic| {
        let process = process_with(&file_uri(&rebuilt.path().join("k.co"))).to_string();
        let process = process.replace("global_store_dword", mnemonic);
        read(&serde_json::from_str(&process).unwrap(), &Options::default())
    };
    assert_missing(&sampled("global_atomic_add"), "`global_atomic_smax v[2:3], v0, off` at 0x2190");
    assert!(!matches!(origin(&sampled("global_atomic_smax")), Origin::Missing(_)));
}

#[test]
fn a_build_with_one_other_instruction_is_not_used() {
    let rebuilt = folder(&[("k.co", &with_another_instruction())]);
    let named = process_with(&file_uri(&rebuilt.path().join("k.co")));
    for process in [named, process_in_memory(1)] {
        let report = read(&process, &searching(&[rebuilt.path()]));
        assert_missing(&report, "k.co was rebuilt");
        assert_missing(&report, "at 0x1b50, not `global_load_dword v5, v[0:1], off`");
        assert_true(&report, &[By::Kernel, By::Line], 1);

        let both = searching(&[rebuilt.path(), &fixture(OBJECT)]);
        assert_true(&read(&process, &both), &KINDS, 1);
    }
}

#[test]
fn another_spelling_is_no_other_build() {
    let mut process = process();
    for text in process["strings"]["pc_sample_instructions"].as_array_mut().unwrap() {
        let respelled = text.as_str().unwrap().replace("_e32", "").replace("_dword", "_b32");
        *text = respelled.replace("vmcnt(0)", "0xf70").replace("ds_read", "ds_load").into();
    }
    assert_true(&read(&process, &Options::default()), &KINDS, 1);
}

#[test]
fn a_kernel_that_may_stand_for_a_device_function_is_inferred() {
    let csv = Report::read(&[fixture(CSV)], &Options::default()).unwrap();
    for report in [read(&process_in_memory(1), &Options::default()), csv] {
        for (by, key) in [(By::Function, "function"), (By::Instruction, "symbol")] {
            let rows = rows(&report, by);
            assert!(rows.iter().any(|row| row[key] == "brightness"));
            assert!(rows.iter().all(|row| row["inferred"] == row[key].is_string()), "{rows:?}");
        }
        for by in [By::Kernel, By::Line] {
            assert!(rows(&report, by).iter().all(|row| row["inferred"] == false));
        }
    }
}

#[test]
fn each_rank_gets_its_own_dump() {
    let profile = results(&undecoded(process_in_memory(1)));
    let mut named = undecoded(process_in_memory(1));
    named["strings"]["code_object_snapshot_filenames"] =
        serde_json::json!(["", "", "1_gfx942_code_object_id_2.out"]);
    let folder = folder(&[
        ("1_results.json", profile.as_bytes()),
        ("renamed.json", results(&named).as_bytes()),
        ("unknown.json", profile.as_bytes()),
        ("1_gfx942_code_object_id_2.out", &object()),
        ("11_gfx942_code_object_id_2.out", &lookalike()),
    ]);
    let read = |name| Report::read(&[folder.path().join(name)], &Options::default()).unwrap();
    for report in ["1_results.json", "renamed.json"].map(read) {
        assert_true(&report, &KINDS, 1);
        assert!(matches!(origin(&report), Origin::Named(_)));
    }
    assert!(matches!(origin(&read("unknown.json")), Origin::Missing(_)));
}

#[test]
fn the_debug_agents_copy_is_known_by_its_name() {
    let name = format!("3_memory___1_offset_0x7000_size_{}", object().len());
    let saved = folder(&[(&name, &object()), ("other", &lookalike())]);
    let report = read(&undecoded(process_in_memory(1)), &searching(&[saved.path()]));
    assert!(matches!(origin(&report), Origin::Named(source) if source.ends_with(&name)));
}

#[test]
fn with_no_object_the_profile_stands_in() {
    let mut report = read(&process_in_memory(1), &Options::default());
    report.merge(read(&process_in_memory(2), &Options::default())).unwrap();
    assert_missing(&report, "give its library");
    assert_true(&report, &[By::Kernel, By::Line], 2);

    let (found, expected) = (rows(&report, By::Instruction), true_rows(By::Instruction));
    for row in expected.iter().filter(|row| row["address"].is_u64()) {
        let at: Vec<_> =
            found.iter().filter(|found| found["address"] == row["address"]).cloned().collect();
        assert_eq!(
            sums(&at, "text")[row["text"].as_str().unwrap()],
            2 * row["samples"].as_u64().unwrap()
        );
        assert_eq!(at.len(), 1, "{at:#?}");
    }
}

#[test]
fn with_no_object_a_place_that_two_kernels_ran_is_in_neither() {
    let mut process = process_in_memory(1);
    let pc = serde_json::json!({"code_object_id": 2, "code_object_offset": 0x1b70});
    let from = |dispatch| serde_json::json!({"record": {"pc": pc, "dispatch_id": dispatch}});
    *samples(&mut process) = vec![from(1), from(2)];
    let report = read(&process, &Options::default());
    assert_eq!(rows(&report, By::Kernel).len(), 2);
    let instructions = rows(&report, By::Instruction);
    assert_eq!(
        (&instructions[0]["samples"], &instructions[0]["symbol"]),
        (&2.into(), &Value::Null)
    );
}

#[test]
fn with_no_dispatch_either_the_nearest_kernel_is_inferred() {
    let mut process = undecoded(process_in_memory(1));
    process["buffer_records"]["kernel_dispatch"] = Value::Array(Vec::new());
    let report = read(&process, &Options::default());
    let kernels = rows(&report, By::Kernel);
    assert_eq!(
        sums(&kernels, "symbol")["brightness"],
        sums(&true_rows(By::Instruction), "symbol")["brightness"]
    );
    assert!(kernels.iter().all(|row| row["inferred"] == row["symbol"].is_string()));
    assert_eq!(rows(&report, By::Line)[0]["unresolved"], "code object not found");
}

#[test]
fn a_search_path_that_does_not_exist_is_an_error() {
    let options = searching(&[Path::new("no/such/library")]);
    let error = Report::read(&[fixture(CSV)], &options).unwrap_err();
    assert!(error.to_string().contains("no/such/library"));
}

#[test]
fn with_no_object_code_before_every_kernel_is_not_its_callers() {
    let mut process = process_in_memory(1);
    samples(&mut process).retain(|sample| sample["record"]["pc"]["code_object_id"] != 0);
    samples(&mut process).truncate(1);
    samples(&mut process)[0]["record"]["pc"]["code_object_offset"] = 0x100.into();
    let report = read(&process, &Options::default());
    assert!(rows(&report, By::Kernel)[0]["symbol"].is_string());
    assert!(rows(&report, By::Function)[0]["function"].is_null());
}

#[test]
fn a_build_with_another_wait_count_or_modifier_is_not_used() {
    for (ours, told) in [("lgkmcnt(0)", "lgkmcnt(1)"), ("v[0:1], off", "v[0:1], off nt")] {
        let report = read_text(results(&process()).replace(ours, told)).unwrap();
        assert_missing(&report, told);
    }
}

#[test]
fn a_function_without_its_split_debug_info_is_inferred() {
    let alone = folder(&[("k.o", &fs::read(fixture("host/threshold.o")).unwrap())]);
    for (object, is_missing) in
        [(fixture("host/threshold.o"), false), (alone.path().join("k.o"), true)]
    {
        let loaded = serde_json::json!({"code_object_id": 1, "uri": file_uri(&object)});
        let sample =
            serde_json::json!({"record": {"pc": {"code_object_id": 1, "code_object_offset": 0}}});
        let process = serde_json::json!({"code_objects": [loaded], "buffer_records": {"pc_sample_host_trap": [sample]}});
        let report = read(&process, &Options::default());
        assert_eq!(rows(&report, By::Function)[0]["inferred"], is_missing);
        assert_eq!(rows(&report, By::Line)[0]["inferred"], false);
        assert_eq!(matches!(notes(&report)[..], [Note::NoSplitUnit(_)]), is_missing);
    }
}
