//! Taking down loads, and copying their images.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wavesym::{
    CopyMode, Error, ObjectId, RecordError, Recorder, Recording, ResolveError, RuntimeAddress,
};

use crate::recorder_model;
use crate::support::*;

fn copied(recorder: &Recorder) -> Vec<bool> {
    recorder.recording().records().iter().map(|record| record.is_copied()).collect()
}

fn resolves(recorder: &Recorder, id: u64) -> Result<(), ResolveError> {
    recorder.recording().resolve(sample(id, 0x1b60), None).map(drop)
}

fn ids(recording: &Recording) -> Vec<u64> {
    recording.records().iter().map(|record| record.load().id().0).collect()
}

#[track_caller]
fn record_error(result: Result<(), Error>) -> RecordError {
    match result {
        Err(Error::Record(error)) => error,
        other => panic!("{other:?}"),
    }
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn agrees_with_a_naive_model(steps in prop::collection::vec(any::<recorder_model::Step>(), 0..240)) {
        recorder_model::check(&steps);
    }
}

#[test]
fn each_mode_copies_what_it_says() {
    let bytes = object_bytes(IMAGE);
    let file = file_uri(&object_path(IMAGE));
    for (mode, memory, files) in [
        (CopyMode::RecordOnly, false, false),
        (CopyMode::Memory, true, false),
        (CopyMode::All, true, true),
    ] {
        let recorder = Recorder::new(mode);
        recorder.load(load(1, 0x10000), &memory_uri(&bytes), Some(&bytes), 1).unwrap();
        recorder.load(load(2, 0x20000), &file, None, 2).unwrap();
        // The runtime may have the bytes of a file's object too.
        recorder.load(load(3, 0x30000), &file, Some(&bytes), 3).unwrap();
        assert_eq!(copied(&recorder), [memory, files, files], "{mode:?}");
        assert_eq!([1, 2, 3].map(|id| resolves(&recorder, id).is_ok()), [memory, true, true]);
    }
}

#[test]
fn an_object_that_its_file_does_not_hold_is_copied_as_one_in_memory() {
    let (recorder, bytes) = (Recorder::new(CopyMode::Memory), object_bytes(IMAGE));
    let uris =
        [file_uri(&object_path("deleted.co")), file_uri(&object_path(COUNTDOWN)), String::new()];
    for (uri, id) in uris.iter().zip(1..) {
        recorder.load(load(id, id << 16), uri, Some(&bytes), id).unwrap();
        resolves(&recorder, id).unwrap();
    }
    assert_eq!(copied(&recorder), [true; 3]);
}

#[test]
fn memory_is_not_read_unasked() {
    let (recorder, bytes) = (Recorder::new(CopyMode::All), object_bytes(IMAGE));
    let error = record_error(recorder.load(load(1, 0x10000), &memory_uri(&bytes), None, 1));
    assert!(matches!(error, RecordError::NoBytes(_)));
    assert!(matches!(resolves(&recorder, 1), Err(ResolveError::NotCopied { .. })));
}

#[test]
fn a_short_copy_is_an_error_and_can_be_made_again() {
    let (recorder, bytes) = (Recorder::new(CopyMode::Memory), object_bytes(IMAGE));
    let short = &bytes[..bytes.len() - 1];
    let error = record_error(recorder.load(load(1, 0x10000), &memory_uri(&bytes), Some(short), 1));
    assert!(matches!(error, RecordError::Short { size, .. } if size == short.len() as u64));
    assert_eq!(copied(&recorder), [false]);
    assert!(matches!(
        record_error(recorder.supply(ObjectId(2), &bytes)),
        RecordError::UnknownId(_)
    ));
    recorder.supply(ObjectId(1), &bytes).unwrap();
    resolves(&recorder, 1).unwrap();
}

#[test]
fn a_failed_copy_reaches_the_caller_and_is_tried_again_in_the_same_mode() {
    let folder = tempfile::tempdir().unwrap();
    let (recorder, path) = (Recorder::new(CopyMode::All), folder.path().join("late.co"));
    assert!(matches!(
        recorder.load(load(1, 0x10000), &file_uri(&path), None, 1),
        Err(Error::Read { .. })
    ));
    assert!(matches!(
        recorder.load(load(2, 0x20000), "other://x", None, 2),
        Err(Error::Uri { .. })
    ));
    assert_eq!(recorder.raise(CopyMode::All).len(), 2);
    fs::copy(object_path(IMAGE), &path).unwrap();
    assert!(matches!(recorder.raise(CopyMode::All)[..], [(ObjectId(2), _)]));
    assert_eq!(copied(&recorder), [true, false]);
}

#[test]
fn the_mode_only_rises_and_a_copy_is_never_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let (recorder, path) = (Recorder::new(CopyMode::RecordOnly), folder.path().join("a.co"));
    fs::copy(object_path(IMAGE), &path).unwrap();
    recorder.load(load(1, 0x10000), &file_uri(&path), None, 1).unwrap();
    recorder.unload(ObjectId(1), 2);
    assert!(recorder.raise(CopyMode::All).is_empty());
    assert!(recorder.raise(CopyMode::RecordOnly).is_empty());
    recorder.load(load(2, 0x20000), &file_uri(&path), None, 3).unwrap();
    fs::remove_file(&path).unwrap();
    assert!(recorder.raise(CopyMode::All).is_empty());
    assert_eq!(copied(&recorder), [true, true]);
    resolves(&recorder, 1).unwrap();
}

#[test]
fn a_file_that_was_rebuilt_is_neither_copied_nor_used() {
    let folder = tempfile::tempdir().unwrap();
    let (recorder, path) = (Recorder::new(CopyMode::Memory), folder.path().join("a.co"));
    let mut bytes = object_bytes(IMAGE);
    fs::write(&path, &bytes).unwrap();
    recorder.load(load(1, 0x10000), &file_uri(&path), None, 1).unwrap();
    bytes[0xb60] ^= 1;
    fs::write(&path, &bytes).unwrap();
    assert!(matches!(
        recorder.raise(CopyMode::All)[..],
        [(_, Error::Record(RecordError::Changed(_)))]
    ));
    assert!(resolves(&recorder, 1).unwrap_err().to_string().contains("has changed"));
    assert!(matches!(record_error(recorder.supply(ObjectId(1), &bytes)), RecordError::Changed(_)));
}

#[cfg(target_os = "linux")]
#[test]
fn memory_is_copied_late_only_while_it_is_loaded_and_unchanged() {
    let recorder = Recorder::new(CopyMode::RecordOnly).reading_process_memory();
    let mut images = [(); 3].map(|()| object_bytes(IMAGE));
    for (bytes, id) in images.iter().zip(1..) {
        recorder.load(load(id, id << 16), &memory_uri(bytes), None, id).unwrap();
    }
    assert_eq!(recorder.unload_at(RuntimeAddress(0x20004), 5), Some(load(2, 0x20000)));
    assert_eq!(recorder.unload_at(RuntimeAddress(0x20004), 6), None);
    images[2][0xb60] ^= 1;
    let failures = recorder.raise(CopyMode::Memory);
    std::hint::black_box(&images);
    assert!(matches!(
        failures[..],
        [
            (ObjectId(2), Error::Record(RecordError::Gone(_))),
            (ObjectId(3), Error::Record(RecordError::Changed(_)))
        ]
    ));
    assert_eq!(copied(&recorder), [true, false, false]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_memory_uri_that_lies_is_an_error_and_no_crash() {
    let mut limits = wavesym::Limits::default();
    limits.read_size = 1 << 20;
    let recorder = Recorder::new(CopyMode::All).reading_process_memory().with_limits(limits);
    let record = |range| {
        let uri = format!("memory://{}#{range}", std::process::id());
        recorder.load(load(1, 0x10000), &uri, None, 1)
    };
    assert!(matches!(record("offset=8&size=4096"), Err(Error::Read { .. })));
    assert!(matches!(record("offset=8&size=0x100001"), Err(Error::TooLarge { .. })));
}

#[test]
fn a_capture_has_what_was_loaded_while_it_ran() {
    let (recorder, uri) = (Recorder::new(CopyMode::All), file_uri(&object_path(IMAGE)));
    let record = |id| recorder.load(load(id, id << 16), &uri, None, 0).unwrap();
    record(1);
    record(2);
    recorder.unload(ObjectId(1), 0);
    let outer = recorder.start();
    recorder.unload(ObjectId(2), 0);
    record(3);
    let inner = recorder.start();
    record(4);
    assert_eq!(ids(&recorder.stop(inner)), [3, 4]);

    recorder.forget_unloaded();
    let stopped = recorder.stop(outer);
    record(5);
    assert_eq!(ids(&stopped), [2, 3, 4]);
    assert_eq!(ids(&recorder.recording()), [2, 3, 4, 5]);
    recorder.forget_unloaded();
    assert_eq!(ids(&recorder.recording()), [3, 4, 5]);
    assert!(stopped.resolve(sample(2, 0x1b60), None).is_ok());
}
