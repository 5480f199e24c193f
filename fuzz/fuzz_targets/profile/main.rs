//! Any profile, or folder of them, is refused, or gives a report whose every kind of total adds up,
//! that merges with its own serialised copy, and whose every export is well-formed.

#![no_main]

mod readers;

use std::io::Read;

use wavesym::source::Sources;
use wavesym_fuzz::{Folder, IMAGE, confinement, fixture, or_explained, says_something};
use wavesym_profile::read::{Lines, Text};
use wavesym_profile::report::{By, Rank, Report};
use wavesym_profile::{Limits, Options};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut options = Options::default();
    options.search.remap = confinement();
    options.search.paths.push(fixture(IMAGE));
    options.unsampled = input.len().is_multiple_of(5);
    let report = if input.starts_with(Folder::HEADING) {
        let folder = Folder::unpack(input);
        options.search.limits = folder.limits;
        if input.len().is_multiple_of(3) {
            options.search.paths = vec![folder.path()];
        }
        let paths =
            if input.len().is_multiple_of(2) { &[folder.path()] } else { &folder.files[..] };
        Report::read(paths, &options).inspect(|r| assert!(r.files().all(|file| folder.holds(file))))
    } else {
        // The models of both take the input for plain text.
        if !may_be_compressed(input) {
            readers::check(input);
            compression_changes_nothing(input);
        }
        Report::from_reader("profile", input, &options)
    };
    let Some(report) = or_explained(report) else { return };
    report.notes().for_each(says_something);
    report.objects().for_each(says_something);

    // Each of these costs more than the reading, so an input gets one.
    let checks = [totals, merged, csv, folded, pprof, html, viewer];
    checks[input.len() % checks.len()](report);
});

fn may_be_compressed(input: &[u8]) -> bool {
    input.first().is_some_and(|first| matches!(first, 0x1f | 0x28 | 0x50..=0x5f | 0xfd))
}

/// gzip of any text gives that text's lines. The seeds lead into the decoders of zstd and xz.
fn compression_changes_nothing(input: &[u8]) {
    let lines = |source: &mut dyn Read| {
        let (mut lines, mut all) = (Lines::new(Text::new(source, &Limits::default())), Vec::new());
        while let Some(line) = lines.next_line().unwrap() {
            all.push(line.to_vec());
        }
        all
    };
    let mut gzip = flate2::read::GzEncoder::new(input, flate2::Compression::fast());
    assert_eq!(lines(&mut gzip), lines(&mut &*input));
}

fn sum(weights: impl Iterator<Item = u64>) -> u64 {
    weights.fold(0, u64::saturating_add)
}

fn totals(report: Report) {
    let weight = report.total().weight();
    for by in By::ALL {
        let totals = report.totals(by, Rank::Inclusive);
        assert!(totals.iter().all(|row| (row.own.weight()..=weight).contains(&row.inclusive)));
        assert_eq!(sum(totals.iter().map(|row| row.own.weight())), weight, "{}", by.name());
        let top = report.top(by, Rank::Own, 2);
        assert_eq!(
            sum(top.rows.iter().map(|row| row.own.weight()).chain([top.rest.weight()])),
            weight
        );
    }
    assert!(sum(report.listings().iter().map(|listing| listing.total.weight())) <= weight);
}

fn merged(mut report: Report) {
    let (weight, copy) = (report.total().weight(), serde_json::to_vec(&report).unwrap());
    report.merge(serde_json::from_slice(&copy).unwrap()).unwrap();
    assert_eq!(report.total().weight(), weight.saturating_mul(2));
    report.retain_kernels(|kernel| kernel.name.contains("fade"));
    totals(report);
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Vec<u8> {
    let mut out = Vec::new();
    write(&mut out).unwrap();
    out
}

fn csv(report: Report) {
    for by in By::ALL {
        let table = written(|out| report.write_csv(by, Rank::Own, out));
        let rows = csv::Reader::from_reader(&table[..]).into_records().map(Result::unwrap);
        let is_text = |cell: &str| {
            let is_formula = |part: &str| part.trim_start().starts_with(['=', '+', '-', '@']);
            !cell.split(';').any(is_formula) && !cell.contains(char::is_control)
        };
        let rows = rows.inspect(|row| assert!(row.iter().all(is_text), "{row:?}"));
        assert_eq!(rows.count(), report.totals(by, Rank::Own).len());
    }
}

fn folded(report: Report) {
    let stacks = String::from_utf8(written(|out| report.write_folded(out))).unwrap();
    let weights = stacks.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse().unwrap());
    assert_eq!(sum(weights), report.total().weight());
}

/// The message is whole, and has a sample for each site with a weight.
fn pprof(report: Report) {
    const SAMPLE: u64 = 2;
    let (gzip, mut message) = (written(|out| report.write_pprof(out)), Vec::new());
    flate2::read::GzDecoder::new(&gzip[..]).read_to_end(&mut message).unwrap();
    let varint = |rest: &mut &[u8]| {
        let length = rest.iter().position(|byte| byte & 0x80 == 0).unwrap() + 1;
        let digits = rest.split_off(..length).unwrap().iter().rev();
        digits.fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f))
    };
    let (mut rest, mut samples) = (&message[..], 0);
    while !rest.is_empty() {
        let (key, value) = (varint(&mut rest), varint(&mut rest));
        match key & 7 {
            0 => {}
            2 => rest = &rest[value as usize..],
            kind => panic!("wire type {kind}"),
        }
        samples += usize::from(key >> 3 == SAMPLE);
    }
    assert_eq!(samples, report.sites().filter(|(_, tally)| tally.weight() > 0).count());
}

/// No name adds an element to the page, or ends one.
fn html(report: Report) {
    let sources = Sources::new(confinement(), &Default::default());
    let tags = |report: &Report| {
        let page = written(|out| report.write_html(out, Some(&sources)).map(drop));
        memchr::memchr_iter(b'<', &page).count()
    };
    assert_eq!(tags(&report), tags(&Report::default()));
}

fn viewer(report: Report) {
    let folder = Folder::empty();
    let inputs = Vec::from_iter(report.inputs().map(Into::into));
    report.write_viewer_folder(&folder.path(), &inputs).unwrap();
    let mut options = Options::default();
    options.search.remap = confinement();
    let again = Report::read(&[folder.path().join("code.json")], &options).unwrap();
    assert!(again.total().weight() <= report.total().weight());
}
