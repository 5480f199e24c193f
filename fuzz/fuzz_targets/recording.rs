//! Any manifest is refused, or gives answers that lie inside their loads and survive another save.

#![no_main]

use std::fs;
use std::path::Path;

use wavesym::{Pc, Record, Recording, Sample};

const SEED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/recording");

libfuzzer_sys::fuzz_target!(|manifest: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("wavesym-recording.json"), manifest).unwrap();
    let Ok(recording) = Recording::open(&folder) else { return };
    // Made-up URIs must not lead to this machine's files.
    let names_file = |record: &Record| record.uri().to_lowercase().starts_with("file:");
    if recording.records().iter().any(|record| !record.is_copied() && names_file(record)) {
        return;
    }
    fs::create_dir(folder.path().join("objects")).unwrap();
    for object in fs::read_dir(Path::new(SEED).join("objects")).unwrap().map(Result::unwrap) {
        fs::copy(object.path(), folder.path().join("objects").join(object.file_name())).unwrap();
    }

    let before = answers(&recording);
    if recording.save(&folder).is_ok() {
        assert_eq!(answers(&Recording::open(&folder).unwrap()), before);
    }
});

fn answers(recording: &Recording) -> Vec<Result<String, String>> {
    let _ = recording.address_space(u64::MAX).0.snapshot().symbols().count();
    let samples = recording.records().iter().flat_map(|record| {
        let (id, base) = (record.load().id(), record.load().base().0);
        let pcs = [0x1400, 0x1b60].into_iter().flat_map(move |offset| {
            [Pc::InObject { id, offset }, wavesym::RuntimeAddress(base.wrapping_add(offset)).into()]
        });
        pcs.flat_map(|pc| {
            [None, Some(record.loaded_at()), record.unloaded_at()].map(|time| Sample { pc, time })
        })
    });
    let answers = recording.resolve_all(samples).map(|answer| {
        let site = answer.map_err(|error| error.to_string())?;
        assert!(site.load().range().contains(&site.address().0));
        Ok(format!("{:?} {:?} {:?}", site.load(), site.function(), site.frames()))
    });
    answers.collect()
}
