//! Any manifest is refused, or gives answers that lie inside their loads and survive another save;
//! and a report on a list of PCs beside it counts each of them.

#![no_main]

use wavesym::{Pc, Recording, RuntimeAddress, Sample};
use wavesym_fuzz::{Folder, confinement, or_explained, says_something};
use wavesym_profile::Options;
use wavesym_profile::report::Report;

/// How many loads are looked into.
const SOME: usize = 6;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = Folder::unpack(input);
    let open = || Recording::open_with(folder.path(), &confinement(), &folder.limits.files);
    let Some(recording) = or_explained(open()) else { return };
    assert!(recording.records().is_sorted_by_key(|record| record.loaded_at()));

    let list = folder.path().join("pcs");
    if let Ok(pcs) = std::fs::read(&list) {
        let mut options = Options::default();
        (options.search.remap, options.search.limits) = (confinement(), folder.limits);
        let Some(report) = or_explained(Report::read(&[list], &options)) else { return };
        report.notes().for_each(says_something);
        // Without a byte order mark or padding, and in no other format, the lines are easily counted.
        if pcs.iter().all(|byte| byte.is_ascii_hexdigit() || b"x:@ \n".contains(byte)) {
            let lines =
                pcs.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
            assert_eq!(report.total().weight(), lines.count() as u64);
        }
        return;
    }

    let before = answers(&recording);
    if input.len().is_multiple_of(2) && or_explained(recording.save(folder.path())).is_some() {
        assert_eq!(answers(&open().unwrap()), before);
    }
});

fn answers(recording: &Recording) -> Vec<Result<String, String>> {
    let (space, missing) = recording.address_space(u64::MAX);
    assert!(space.snapshot().known().count() + missing.len() <= recording.records().len());

    let samples = recording.records().iter().take(SOME).flat_map(|record| {
        let (id, base) = (record.load().id(), record.load().base().0);
        let pcs =
            [Pc::InObject { id, offset: 0x1400 }, RuntimeAddress(base.wrapping_add(0x1b60)).into()];
        pcs.into_iter().flat_map(|pc| {
            [None, Some(record.loaded_at()), record.unloaded_at()].map(|time| Sample { pc, time })
        })
    });
    let answers = recording.resolve_all(samples).map(|answer| {
        let site = answer.map_err(|error| error.to_string())?;
        assert!(site.load().range().contains(&site.address().0));
        Ok(format!("{:?} {} {:?}", site.load(), site.elf_address(), site.function()))
    });
    answers.collect()
}
