//! Any profile is refused, or gives a report whose every kind of total adds up, that merges with
//! its own serialised copy, and that can be exported.

#![no_main]

use std::io::sink;

use wavesym::source::Remap;
use wavesym_profile::Options;
use wavesym_profile::report::{By, Rank, Report};

const OBJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/objects/image-gfx942.co");

libfuzzer_sys::fuzz_target!(|profile: &[u8]| {
    let mut options = Options::default();
    options.unsampled = true;
    options.search.paths.push(OBJECT.into());
    // Made-up URIs must not lead to this machine's files: nothing can lie under a regular file.
    options.search.remap =
        ["", "/"].map(|old| Remap { old: old.into(), new: OBJECT.into() }).into();
    let Ok(mut report) = Report::from_reader("profile", profile, &options) else { return };

    let weight = report.total().weight();
    check(&report, weight);
    report.write_folded(sink()).unwrap();
    let mut listing = Vec::new();
    report.write_code_json(&mut listing).unwrap();
    let again = Report::from_reader("listing", &listing[..], &options).unwrap();
    assert!(again.total().weight() <= weight);

    let copy = serde_json::to_vec(&report).unwrap();
    report.merge(serde_json::from_slice(&copy).unwrap()).unwrap();
    check(&report, weight.saturating_mul(2));
});

fn check(report: &Report, weight: u64) {
    for by in By::ALL {
        let totals = report.totals(by, Rank::Inclusive);
        assert!(
            totals.iter().all(|total| (total.own.weight()..=weight).contains(&total.inclusive))
        );
        assert_eq!(
            totals.iter().fold(0, |sum, total| total.own.weight().saturating_add(sum)),
            weight
        );
        report.write_csv(by, Rank::Own, sink()).unwrap();
    }
}
