//! Totals of `results.json`, against those that the generator counted.

use std::num::NonZeroUsize;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use wavesym_profile::report::{By, Note, Rank, Report, Subject};
use wavesym_profile::{Error, Options};

use crate::profiles::*;

fn plain(process: &Value) -> Report {
    read(process, &Options::default())
}

#[test]
fn every_kind_equals_the_generators() {
    // The fixture's URI is relative, and is found from a folder above the profile.
    let report =
        Report::read(&[fixture("profiles/image_results.json")], &Options::default()).unwrap();
    assert_true(&report, &KINDS, 1);
    assert_eq!(notes(&report), []);
    for by in By::ALL {
        let sum: u64 = report.totals(by, Rank::Own).iter().map(|total| total.own.weight()).sum();
        assert_eq!(sum, SAMPLES, "{by:?}");
    }
}

#[test]
fn the_order_of_keys_and_white_space_do_not_matter() {
    let mut process = process();
    let records = process["buffer_records"].take();
    let members = |object: &Value| {
        let members = object.as_object().unwrap().iter().filter(|(_, value)| !value.is_null());
        Vec::from_iter(members.rev().map(|(key, value)| format!("\"{key}\"\t: {value:#}")))
            .join(" ,\r\n")
    };
    let (records, tables) = (members(&records), members(&process));
    assert!(records.find("pc_sample") < records.find("kernel_dispatch"));
    let text = format!(
        "\u{feff} {{\"rocprofiler-sdk-tool\": [{{\"buffer_records\": {{{records}}}, {tables}}}]}}\n"
    );
    assert_true(&read_text(&text).unwrap(), &KINDS, 1);
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_true(&read_text(utf16).unwrap(), &KINDS, 1);
}

#[test]
fn stall_reasons_count_only_for_samples_that_did_not_issue() {
    let mut process = process();
    let name = |sample: &Value| match &sample["record"] {
        record if record["wave_issued"] == 1 => "issued".into(),
        record => record["snapshot"]["stall_reason"].as_str().unwrap()[54..].to_lowercase(),
    };
    let each =
        samples(&mut process).iter().map(|sample| json!({"stall": name(sample), "samples": 1}));
    let expected = sums(&Vec::from_iter(each), "stall");
    assert_eq!(sums(&rows(&plain(&process), By::Stall), "stall"), expected);
}

#[test]
fn host_trap_samples_have_no_stall_columns() {
    let mut process = process();
    let mut samples = std::mem::take(samples(&mut process));
    for record in samples.iter_mut().map(|sample| sample["record"].as_object_mut().unwrap()) {
        record.retain(|key, _| key != "wave_issued" && key != "snapshot");
    }
    process["buffer_records"]["pc_sample_host_trap"] = samples.into();
    let report = plain(&process);
    assert_eq!(sums(&rows(&report, By::Kernel), "symbol"), sums(&true_rows(By::Kernel), "symbol"));
    assert!(
        report.columns(By::Line).names().all(|name| !name.contains("stall") && name != "issued")
    );
    assert_eq!(rows(&report, By::Stall)[0]["unresolved"], "only stochastic sampling tells stalls");
}

#[test]
fn masks_that_went_through_floating_point_are_not_counted() {
    let text = results(&process()).replace("18446744073709551615", "18446744073709552000");
    let report = read_text(text).unwrap();
    assert_eq!((report.total().weight(), report.total().mean_lanes()), (SAMPLES, None));
    assert_eq!(notes(&report), [Note::RoundedMasks("profile".into())]);
}

#[test]
fn offsets_count_from_the_load_base_and_not_the_delta() {
    let mut process = process();
    let base = &mut process["code_objects"][1]["load_base"];
    *base = (base.as_u64().unwrap() + 0x1000).into();
    for sample in samples(&mut process) {
        let offset = &mut sample["record"]["pc"]["code_object_offset"];
        *offset = (offset.as_u64().unwrap() - 0x1000).into();
    }
    assert_true(&plain(&process), &KINDS, 1);
}

#[test]
fn what_cannot_be_resolved_has_a_row_with_the_reason() {
    let mut process = process();
    let at = |id: u64, offset: u64| json!({"record": {"pc": {"code_object_id": id, "code_object_offset": offset}}});
    *samples(&mut process) =
        vec![at(0, 9), at(77, 0x1b00), at(2, 0x1b02), at(2, 0), at(2, u64::MAX), at(2, 0x1b00)];
    let report = plain(&process);
    let expected = json!({"in no known code object": 2, "not at an instruction of its code object": 3, "null": 1});
    for by in KINDS {
        assert_eq!(Value::from(sums(&rows(&report, by), "unresolved")), expected, "{by:?}");
    }
}

#[test]
fn without_a_dispatch_a_device_function_stands_for_its_kernel() {
    let mut process = process();
    process["buffer_records"].as_object_mut().unwrap().remove("kernel_dispatch");
    let by_symbol = sums(&true_rows(By::Instruction), "symbol");
    assert!(by_symbol.contains_key("_ZL10tone_curvef"));
    assert_eq!(sums(&rows(&plain(&process), By::Kernel), "symbol"), by_symbol);
}

#[test]
fn ranks_merge_by_content_though_their_ids_differ() {
    let mut other = process_in_memory(2);
    other["code_objects"][1]["code_object_id"] = 5.into();
    other["kernel_symbols"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|k| k["code_object_id"] = 5.into());
    let ids =
        samples(&mut other).iter_mut().map(|sample| &mut sample["record"]["pc"]["code_object_id"]);
    ids.filter(|id| **id == 2).for_each(|id| *id = 5.into());
    let both = json!({"rocprofiler-sdk-tool": [process(), other]}).to_string();
    let folder = folder(&[
        ("a/1_results.json", results(&process()).as_bytes()),
        ("a/1_results.csv", b"not,a,profile"),
        ("a/wave.json", br#"{"code": 3}"#),
        ("b/renamed", results(&other).as_bytes()),
        ("both.json", both.as_bytes()),
    ]);

    let mut options = searching(&[&fixture(OBJECT)]);
    options.search.threads = NonZeroUsize::new(3).unwrap();
    let twice = [folder.path().into(), folder.path().join("a/../both.json")];
    let report = Report::read(&twice, &options).unwrap();
    assert_true(&report, &KINDS, 4);
    assert_eq!((report.objects().len(), report.files().len()), (1, 3));
}

#[test]
fn a_file_that_is_cut_off_gives_the_samples_before_the_cut() {
    let text = fixture_text("profiles/image_results.json");
    let first_sample = text.find("{\"record\"").unwrap();
    let cuts = (1..first_sample).step_by(211).chain((first_sample..text.len()).step_by(4999));
    for cut in cuts.chain([text.len() - 1]) {
        let report = read_text(&text[..cut]).unwrap();
        let whole = text[..cut].split("\"inst_index\"").skip(1).filter(|rest| rest.contains('}'));
        assert_eq!(report.total().weight(), whole.count() as u64, "cut at {cut}");
        assert_eq!(notes(&report), [Note::CutOff("profile".into())]);
    }
}

#[test]
fn inclusive_rank_puts_callers_first_and_adds_the_lines_of_calls() {
    let report = plain(&process());
    let (own, inclusive) =
        (report.totals(By::Line, Rank::Own), report.totals(By::Line, Rank::Inclusive));
    assert!(inclusive.is_sorted_by_key(|total| std::cmp::Reverse(total.inclusive)));
    let calls = inclusive.iter().filter(|total| total.own.weight() == 0).count();
    assert!(calls > 0 && inclusive.len() == own.len() + calls);
}

#[test]
fn a_listing_has_every_instruction_of_a_sampled_function() {
    let mut options = Options::default();
    options.unsampled = true;
    let report = read(&process(), &options);
    assert_true(&report, &KINDS, 1);

    let llvm = fixture_text("expected/image-gfx942.co.tsv");
    let llvm: Vec<Vec<_>> = llvm.lines().map(|line| line.split('\t').collect()).collect();
    assert_eq!(report.listings().len(), 4);
    for listing in report.listings() {
        let expected = llvm.iter().filter(|row| row[2] == listing.function.unwrap().symbol);
        let listed =
            listing.lines().map(|it| (it.site.address().unwrap().to_string(), it.site.text()));
        assert!(listed.eq(expected.map(|row| (row[0].into(), Some(row[4])))));
    }
}

#[test]
fn labels_and_loops_survive_serde_and_a_merge() {
    let mut options = Options::default();
    options.unsampled = true;
    let json = serde_json::to_string(&read(&process(), &options)).unwrap();
    // This other object and function come first, so that the ids change in the merge.
    let other = r#"{"code":[["; k",0,0,"",1,256,0,0,0,0],["s_endpgm",0,1,"",1,256,0,0,0,0,1,0]]}"#;
    let mut report = Report::from_reader("code.json", other.as_bytes(), &options).unwrap();
    report.merge(serde_json::from_str(&json).unwrap()).unwrap();

    let listings = report.listings();
    let blur = listings.iter().find(|it| it.function.unwrap().name.contains("blur")).unwrap();
    let line_at = |at| blur.lines().filter_map(|it| it.line).find(|it| it.address.0 == at).unwrap();
    // LLVM has `s_cbranch_scc0 65522` at 0x2160, which goes 14 words back from 0x2164.
    let label = line_at(0x212c).label.unwrap();
    assert_eq!(label.heads.unwrap().depth, 1);
    assert_eq!(line_at(0x2160).branch.unwrap().label, Some(label.name));
}

#[test]
fn kernels_can_be_left_out() {
    let mut report = plain(&process());
    report.retain_kernels(|kernel| kernel.name.starts_with("fade("));
    let totals = report.totals(By::Kernel, Rank::Own);
    assert!(matches!(totals[..], [ref only] if matches!(only.subject, Subject::Function(_))));
    assert_eq!(report.total().weight(), sums(&true_rows(By::Kernel), "symbol")["_Z4fadePfPKffi"]);
}

#[test]
fn a_report_that_refers_to_nothing_is_not_deserialised() {
    let report = serde_json::to_value(plain(&process())).unwrap();
    for (path, value) in [("/tables/strings", json!([])), ("/tables/calls/0/caller", json!(1))] {
        let mut broken = report.clone();
        *broken.pointer_mut(path).unwrap() = value;
        assert!(serde_json::from_value::<Report>(broken).is_err(), "{path}");
    }
}

#[test]
fn what_is_no_profile_is_refused_with_the_cause() {
    for (text, cause) in [
        (&b""[..], "is empty"),
        (b"SQLite format 3\0", "--output-format json"),
        (b"\x7fELF\x02", "as a code object"),
        (b"BZh9", "compressed"),
        (b"hello", "none of"),
        (br#"{"traceEvents": []}"#, "none of"),
        (br#"{"rocprofiler-sdk-tool": {}}"#, "an array at byte 25"),
        (br#"{"rocprofiler-sdk-tool": []} x"#, "the end of the file"),
        (
            br#"{"rocprofiler-sdk-tool": [{"buffer_records": {"pc_sample_host_trap": [{}]}}]}"#,
            "a sample with",
        ),
        (b"0x7f0000001b00\n", "recording"),
    ] {
        let error = read_text(text).unwrap_err();
        assert!(
            matches!(error, Error::Read { .. }) && error.to_string().contains(cause),
            "{error}"
        );
    }
    let empty = read_text(r#"{"rocprofiler-sdk-tool": [{}]}"#).unwrap();
    assert_eq!(notes(&empty), [Note::NoSamples("profile".into())]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 4, failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_split_merges_to_the_whole_across_serialisation(
        shares in prop::collection::vec(0..4usize, SAMPLES as usize),
        order in Just([0, 1, 2, 3]).prop_shuffle(),
    ) {
        let (whole, mut merged) = (process(), Report::default());
        for share in order {
            let (mut part, mut shares) = (whole.clone(), shares.iter());
            samples(&mut part).retain(|_| shares.next() == Some(&share));
            let sent = serde_json::to_string(&plain(&part)).unwrap();
            merged.merge(serde_json::from_str(&sent).unwrap()).unwrap();
        }
        for by in By::ALL {
            prop_assert_eq!(rows(&merged, by), rows(&plain(&whole), by));
        }
    }
}

#[test]
fn the_top_is_the_start_of_all_totals_and_loses_nothing() {
    let report = read(&process(), &Options::default());
    let text = |rows: &[_]| format!("{rows:?}");
    for (by, count) in By::ALL.into_iter().flat_map(|by| [0, 1, 3].map(|count| (by, count))) {
        let (all, top) = (report.totals(by, Rank::Own), report.top(by, Rank::Own, count));
        assert_eq!(text(&top.rows[..count]), text(&all[..count]));
        assert_eq!(top.rows.len() + top.more, all.len());
        let mut sum = top.rest;
        top.rows.iter().for_each(|row| sum += &row.own);
        assert_eq!((sum.weight(), sum.stalls()), (SAMPLES, report.total().stalls()));
    }
}
