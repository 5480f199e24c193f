//! Profiles, logs and traces in gzip, zstd and xz.

use std::fs;
use std::io::Write;

use flate2::write::GzEncoder;
use wavesym_profile::fault::Diagnosis;
use wavesym_profile::markers::{Funcmaps, TraceFolder};
use wavesym_profile::objects::Search;
use wavesym_profile::read::{Lines, Text};
use wavesym_profile::report::{By, Origin, Report};
use wavesym_profile::{Limits, Options, ReadError};

use crate::profiles::*;

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// The profile as each compressor's own command wrote it.
fn compressed() -> [Vec<u8>; 3] {
    let read = |end| fs::read(fixture(&format!("compressed/image_results.json.{end}"))).unwrap();
    ["gz", "zst", "xz"].map(read)
}

fn text(bytes: &[u8], limits: &Limits) -> Result<Vec<u8>, ReadError> {
    let (mut lines, mut text) = (Lines::new(Text::new(bytes, limits)), Vec::new());
    while let Some(line) = lines.next_line()? {
        text.extend(line);
    }
    Ok(text)
}

#[test]
fn each_format_gives_the_generators_totals() {
    for bytes in compressed() {
        let report = read_text(bytes).unwrap();
        assert_true(&report, &[By::Kernel, By::Line], 1);
        assert!(report.is_complete());
    }
}

#[test]
fn streams_in_a_row_are_one_text() {
    let plain = fixture_text("profiles/image_results.json").replace('\n', "").repeat(2);
    let [gzip, zstd, xz] = compressed();
    let skipped = b"\x50\x2a\x4d\x18\x03\0\0\0abc";
    for bytes in [gzip.repeat(2), [skipped, &zstd[..]].concat().repeat(2), xz.repeat(2)] {
        assert!(text(&bytes, &Limits::default()).unwrap() == plain.as_bytes());
    }
}

#[test]
fn a_cut_is_never_taken_for_the_end() {
    for bytes in compressed() {
        for cut in (6..bytes.len()).step_by(397).chain([bytes.len() - 1]) {
            let outcome = text(&bytes[..cut], &Limits::default());
            assert!(matches!(outcome, Err(ReadError::CutOff)), "cut at {cut}: {:?}", outcome.err());
        }
    }
    for bytes in &compressed()[..2] {
        let report = read_text(&bytes[..bytes.len() - 100]).unwrap();
        assert!((SAMPLES / 2..SAMPLES).contains(&report.total().weight()));
        assert!(!report.is_complete());
    }
}

#[test]
fn damage_is_never_taken_for_text() {
    for mut bytes in compressed() {
        for at in (20..bytes.len()).step_by(499) {
            bytes[at] ^= 4;
            assert!(text(&bytes, &Limits::default()).is_err(), "damage at {at}");
            bytes[at] ^= 4;
        }
    }
}

#[test]
fn a_compressed_run_still_has_its_kernel_trace_and_its_dumps() {
    let (samples, kernels) = (fixture_text(CSV), fixture_text("profiles/image_kernel_trace.csv"));
    let (samples, kernels) = (gzip(samples), gzip(kernels));
    let (json, object) = (gzip(results(&process_in_memory(1))), fs::read(fixture(OBJECT)).unwrap());
    let files = [
        ("1_pc_sampling_stochastic.csv.gz", &samples[..]),
        ("1_kernel_trace.csv.gz", &kernels),
        ("1_results.json.gz", &json),
        ("1_gfx942_code_object_id_2.out", &object),
    ];
    let read = |files| Report::read(&[folder(files).path()], &Options::default()).unwrap();
    for report in [read(&files[..2]), read(&files)] {
        assert_true(&report, &[By::Kernel, By::Line], 1);
        assert!(report.objects().all(|object| matches!(object.origin, Origin::Named(_))));
        assert_eq!(notes(&report), []);
    }
}

#[test]
fn a_compressed_log_has_its_waves_and_tells_of_a_cut() {
    let (name, log) = (fixture("fault/crash.log"), gzip(fixture_text("fault/crash.log")));
    for (log, is_whole) in [(&log[..], true), (&log[..log.len() - 4], false)] {
        let diagnosis = Diagnosis::from_reader(&name, log, &Search::default(), None).unwrap();
        assert_eq!(Vec::from_iter(diagnosis.stops.iter().map(|stop| stop.waves())), [4, 2]);
        assert_eq!(diagnosis.is_complete(), is_whole);
    }
}

#[test]
fn a_compressed_trace_has_the_same_stacks() {
    let folded = |root: &std::path::Path| {
        let trace = TraceFolder::open(root, &Default::default()).unwrap();
        let (stacks, tally) = trace.stacks(&Funcmaps::default()).unwrap();
        assert_eq!((tally.warnings(), tally.failures()), (vec![], vec![]));
        let mut out = Vec::new();
        stacks.write_folded(&mut out).unwrap();
        String::from_utf8(out).unwrap()
    };
    let dump = "77_gfx942_code_object_id_2.out";
    let run = folder(&[(dump, &fs::read(fixture("traces/run").join(dump)).unwrap())]);
    for name in ["shaderdata_0_0.json", "occupancy.json", "filenames.json"] {
        let text = fixture_text(&format!("traces/run/ui_output_agent_9_dispatch_1/{name}"));
        fs::write(run.path().join(format!("{name}.gz")), gzip(text)).unwrap();
        if name != "shaderdata_0_0.json" {
            assert_eq!(folded(run.path()), folded(&fixture("traces/run")));
        }
    }
}
