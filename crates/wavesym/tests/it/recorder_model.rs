//! Holds a recorder, and its recording, against a list of lifetimes. The fuzz target uses this too.

use wavesym::{CopyMode, Load, ObjectId, Pc, Recorder, ResolveError, Resolved, RuntimeAddress};

const IMAGE: &[u8] = include_bytes!("../../../../fixtures/objects/countdown-gfx90a.co");
/// An ELF address of code in it.
const CODE: u64 = 0x1400;
const PAGE: u64 = 16;
const PAGES: u64 = 32;
const IDS: u64 = 24;

/// A kind of step, an id, a first page, and a number of pages.
pub(crate) type Step = (u8, u8, u8, u8);

struct Lifetime {
    load: Load,
    start: u64,
    end: Option<u64>,
}

pub(crate) fn check(steps: &[Step]) {
    let recorder = Recorder::new(CopyMode::All);
    let mut model: Vec<Lifetime> = Vec::new();
    let mut time = 0;
    for &(kind, id, page, pages) in steps {
        // Some events share a time.
        time += u64::from(kind >> 6);
        let id = ObjectId(u64::from(id) % IDS + 1);
        let mut live = model.iter_mut().filter(|life| life.end.is_none());
        if kind % 4 == 0 {
            let expected = live.find(|life| life.load.id() == id).map(|life| {
                life.end = Some(time);
                life.load
            });
            assert_eq!(recorder.unload(id, time), expected);
            continue;
        }
        let (base, size) = (u64::from(page) % PAGES * PAGE, (u64::from(pages) % 4 + 1) * PAGE);
        let load = Load::new(id, RuntimeAddress(base), size).unwrap();
        // Every address of the load is then code.
        let load = load.with_delta(base as i64 - CODE as i64);
        let overlaps = |old: &Load| old.range().start < base + size && base < old.range().end;
        for life in live.filter(|life| life.load.id() == id || overlaps(&life.load)) {
            life.end = Some(time);
        }
        model.push(Lifetime { load, start: time, end: None });
        recorder.load(load, "", Some(IMAGE), time).unwrap();
    }

    let recording = recorder.recording();
    let records = recording.records().iter().map(|r| (*r.load(), r.loaded_at(), r.unloaded_at()));
    assert!(records.eq(model.iter().map(|life| (life.load, life.start, life.end))));

    let found = |answer: Result<Resolved<'_>, ResolveError>| answer.ok().map(|site| *site.load());
    let only =
        |lives: &[&Lifetime]| lives.first().filter(|_| lives.len() == 1).map(|life| life.load);
    let times = || (0..=time + 1).rev().step_by(time as usize / 32 + 1);
    let spaces: Vec<_> =
        times().step_by(8).map(|t| (t, recording.address_space(t).0.snapshot())).collect();
    for address in (0..PAGES + 4).map(|page| RuntimeAddress(page * PAGE)) {
        let holders =
            Vec::from_iter(model.iter().filter(|life| life.load.range().contains(&address.0)));
        assert_eq!(found(recording.resolve(address, None)), only(&holders));
        let holder_at = |t| {
            let live = |life: &&&Lifetime| life.start <= t && life.end.is_none_or(|end| t < end);
            holders.iter().find(live).map(|life| life.load)
        };
        for t in times() {
            assert_eq!(found(recording.resolve(address, Some(t))), holder_at(t));
        }
        for (t, view) in &spaces {
            assert_eq!(found(view.resolve(address)), holder_at(*t));
        }
    }
    for id in (1..=IDS).map(ObjectId) {
        let (pc, lives) = (
            Pc::InObject { id, offset: 0 },
            Vec::from_iter(model.iter().filter(|l| l.load.id() == id)),
        );
        assert_eq!(found(recording.resolve(pc, None)), only(&lives));
        for t in times() {
            let latest = lives.iter().rfind(|life| life.start <= t).map(|life| life.load);
            assert_eq!(found(recording.resolve(pc, Some(t))), only(&lives).or(latest));
        }
    }
}
