//! Saving recordings, and asking them.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use wavesym::{
    CopyMode, Limits, ObjectId, Recorder, Recording, ResolveError, RuntimeAddress, Sample,
};

use crate::support::*;

const BASE: u64 = 0x7f00_0000_0000;
const MANIFEST: &str = "wavesym-recording.json";

/// Object 1 is replaced by 3 at time 300; 2 is the image of 1 on another GPU.
fn saved() -> TempDir {
    let (recorder, folder) = (Recorder::new(CopyMode::All), tempfile::tempdir().unwrap());
    let record = |load, name, time| {
        let bytes = object_bytes(name);
        recorder.load(load, &memory_uri(&bytes), Some(&bytes), time).unwrap();
    };
    record(load(1, BASE), IMAGE, 100);
    record(load(2, u64::MAX - 0xffff), IMAGE, 110);
    recorder.unload(ObjectId(1), 200);
    record(load(3, BASE), COUNTDOWN, 300);
    recorder.recording().save(&folder).unwrap();
    folder
}

fn objects_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder.join("objects")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_saved_recording_has_each_image_once_and_opens_anywhere() {
    let (folder, elsewhere) = (saved(), tempfile::tempdir().unwrap());
    assert_eq!(objects_in(folder.path()).len(), 2);
    let moved = elsewhere.path().join("moved");
    fs::rename(&folder, &moved).unwrap();
    assert!(
        Recording::is_at(&moved)
            && Recording::is_at(moved.join(MANIFEST))
            && !Recording::is_at(&elsewhere)
    );

    let recording = Recording::open(&moved).unwrap();
    for row in expected(IMAGE) {
        let [reused, unique] =
            [BASE, u64::MAX - 0xffff].map(|base| RuntimeAddress(base + row.address).into());
        let samples = [(sample(1, row.address), None), (reused, Some(199)), (unique, None)];
        recording
            .resolve_all(samples.map(|(pc, time)| Sample { pc, time }))
            .for_each(|site| row.assert_is(site.unwrap()));
    }
    for row in expected(COUNTDOWN) {
        row.assert_is(recording.resolve(RuntimeAddress(BASE + row.address), Some(300)).unwrap());
    }
}

#[test]
fn a_reused_address_needs_a_time() {
    let folder = saved();
    let recording = Recording::open(&folder).unwrap();
    let at = |time| recording.resolve(RuntimeAddress(BASE + 0x1b60), time).unwrap_err();
    assert!(matches!(
        at(None),
        ResolveError::AddressReused { first: ObjectId(1), last: ObjectId(3), .. }
    ));
    for time in [99, 200, 299] {
        assert!(matches!(at(Some(time)), ResolveError::NotThen { .. }));
    }
}

#[test]
fn saving_what_was_opened_changes_nothing() {
    let (folder, copy) = (saved(), tempfile::tempdir().unwrap());
    let manifest = fs::read(folder.path().join(MANIFEST)).unwrap();
    for destination in [&copy, &folder] {
        Recording::open(&folder).unwrap().save(destination).unwrap();
        assert_eq!(fs::read(destination.path().join(MANIFEST)).unwrap(), manifest);
        assert!(Recording::open(destination).unwrap().address_space(u64::MAX).1.is_empty());
    }
}

#[test]
fn a_save_that_fails_leaves_the_older_recording() {
    let (folder, other) = (saved(), saved());
    let manifest = fs::read(folder.path().join(MANIFEST)).unwrap();
    let recording = Recording::open(&other).unwrap();
    fs::remove_dir_all(other.path().join("objects")).unwrap();
    assert!(recording.save(&folder).is_err());
    assert_eq!(fs::read(folder.path().join(MANIFEST)).unwrap(), manifest);
    assert_eq!(fs::read_dir(&folder).unwrap().count() + objects_in(folder.path()).len(), 4);
}

#[test]
fn a_damaged_object_costs_only_its_own_answers() {
    let folder = saved();
    let mut bytes = object_bytes(IMAGE);
    let path = objects_in(folder.path()).into_iter().find(|path| fs::read(path).unwrap() == bytes);
    bytes[0xb60] ^= 1;
    fs::write(path.unwrap(), bytes).unwrap();
    let recording = Recording::open(&folder).unwrap();
    assert!(
        recording.resolve(sample(1, 0x1b60), None).unwrap_err().to_string().contains("has changed")
    );
    assert!(recording.resolve(sample(3, 0x1400), None).is_ok());
    let (space, missing) = recording.address_space(300);
    assert_eq!((space.snapshot().loaded().count(), missing.len()), (1, 2));
}

#[test]
fn a_file_that_was_not_copied_is_read_where_it_is_or_has_moved_to() {
    let (recorder, folder) = (Recorder::new(CopyMode::Memory), tempfile::tempdir().unwrap());
    let [old, new] = ["old", "new 100%"].map(|name| folder.path().join(name));
    fs::create_dir(&old).unwrap();
    fs::copy(object_path(IMAGE), old.join("a.co")).unwrap();
    recorder.load(load(1, BASE), &file_uri(&old.join("a.co")), None, 1).unwrap();
    recorder.recording().save(&folder).unwrap();
    assert!(objects_in(folder.path()).is_empty());

    let resolve = |remap: &[_]| {
        let recording = Recording::open_with(&folder, remap, &Limits::default()).unwrap();
        recording.resolve(sample(1, 0x1b00), None).map(|site| expected(IMAGE)[0].assert_is(site))
    };
    resolve(&[]).unwrap();
    fs::rename(&old, &new).unwrap();
    assert!(matches!(resolve(&[]), Err(ResolveError::Unreadable { .. })));
    resolve(&[format!("{}={}", old.display(), new.display()).parse().unwrap()]).unwrap();
}

#[test]
fn the_checksum_in_a_version_1_recording_still_fits() {
    let recording = Recording::open(object_path("../recording")).unwrap();
    assert_eq!(recording.records().iter().filter(|record| record.module().is_ok()).count(), 3);
}

#[test]
fn a_bad_manifest_is_refused_with_its_name_and_the_cause() {
    let folder = saved();
    let path = folder.path().join(MANIFEST);
    let good = fs::read_to_string(&path).unwrap();
    for (text, cause) in [
        (r#"{"version": 2, "loads": "anything"}"#.into(), "newer wavesym"),
        (good[..good.len() / 2].into(), "EOF"),
        (good.replace("load_base", "base"), "load_base"),
        (good.replace(r#""id": 1"#, r#""id": 0"#), "id 0"),
        (good.replace("20480", "65536"), "does not fit in 64 bits"),
        (good.replace(r#""checksum": ""#, r#""checksum": "../"#), "needs a checksum"),
    ] {
        fs::write(&path, text).unwrap();
        let message = Recording::open(&folder).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains(MANIFEST), "{message}");
    }
    fs::write(&path, format!("\u{feff}{}", good.replace('\n', "\r\n"))).unwrap();
    assert_eq!(Recording::open(&folder).unwrap().records().len(), 3);
}

/// This test runs itself again as the child, which holds an image in memory until its input closes.
#[cfg(target_os = "linux")]
#[test]
fn an_object_in_a_childs_memory_resolves_after_the_child_has_gone() {
    use std::io::{self, BufRead, BufReader};
    use std::process::{Command, Stdio};

    const AS_CHILD: &str = "WAVESYM_TEST_CHILD";
    if std::env::var_os(AS_CHILD).is_some() {
        let bytes = object_bytes(IMAGE);
        eprintln!("{}", memory_uri(&bytes));
        io::read_to_string(io::stdin()).unwrap();
        return drop(std::hint::black_box(bytes));
    }
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args(["--nocapture", "an_object_in_a_childs_memory"])
        .env(AS_CHILD, "")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let uri = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(uri.starts_with(&format!("memory://{}#", child.id())), "{uri}");

    let (recorder, folder) = (Recorder::new(CopyMode::Memory), tempfile::tempdir().unwrap());
    let recorder = recorder.reading_process_memory();
    recorder.load(load(1, BASE), &uri, None, 1).unwrap();
    assert!(child.wait().unwrap().success());
    recorder.recording().save(&folder).unwrap();
    drop(recorder);

    let recording = Recording::open(&folder).unwrap();
    for row in expected(IMAGE) {
        row.assert_is(recording.resolve(RuntimeAddress(BASE + row.address), None).unwrap());
    }
}
