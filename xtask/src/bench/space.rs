//! The address space and recordings, beside a `BTreeMap` and the addr2line crate.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::thread;

use anyhow::{Context, Result, ensure};
use wavesym::{
    AddressSpace, CopyMode, ElfAddress, Load, Module, ObjectId, Pc, Recorder, Recording, Resolved,
    RuntimeAddress,
};

use super::peer::{self, Addr2line};
use super::{Bench, Cost, draw_pcs, fixture};
use crate::corpus::Library;

const SAMPLES: usize = 200_000;
const OBJECTS: u64 = 10_000;
const LOAD_SIZE: u64 = 0x5000;
const TOP: u64 = 0x7f00_0000_0000;

type Case<'a> = &'a dyn Fn(&str) -> Result<()>;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let small = Module::open(fixture("objects/image-gfx942.co"))?;
    let cases: [(&str, Case); 5] = [
        ("open", &|_| opening(bench)),
        ("load", &|_| loading(bench, &small)),
        ("address to object and offset, among 10,000", &|case| translating(bench, case, &small)),
        ("address to function and frames, rocRAND gfx90a", &|case| resolving(bench, case)),
        ("recording", &|_| recording(bench, &small)),
    ];
    cases.iter().filter(|(case, _)| bench.wants(case)).try_for_each(|(case, run)| run(case))
}

/// Each below the last, as the kernel hands out addresses. That leaves a tree's nodes half empty.
fn loads(count: u64) -> impl Iterator<Item = Load> {
    (1..=count).map(|id| {
        Load::new(ObjectId(id), RuntimeAddress(TOP - (id << 16)), LOAD_SIZE)
            .expect("it is in range")
    })
}

fn space_with(count: u64, module: &Module) -> AddressSpace {
    let space = AddressSpace::new();
    loads(count).for_each(|load| drop(space.load(load, module.clone())));
    space
}

/// Addresses of code, spread evenly over all objects.
fn scattered() -> Vec<u64> {
    let mut dice = fastrand::Rng::with_seed(1);
    (0..SAMPLES)
        .map(|_| TOP - (dice.u64(1..=OBJECTS) << 16) + 0x1b00 + dice.u64(..28) * 4)
        .collect()
}

fn opening(bench: &Bench) -> Result<()> {
    for (name, path) in [
        ("a 10 kB object", fixture("objects/image-gfx942.co")),
        ("rocRAND gfx90a", bench.object(Library::Rocrand, "gfx90a")?),
        ("cub gfx942", bench.object(Library::Cub, "gfx942")?),
    ] {
        let pc = ElfAddress(draw_pcs(&Module::open(&path)?, 1, usize::MAX)[0]);
        let answer = || -> Result<_> {
            let module = Module::open(&path)?;
            let site = module.object().lookup(pc)?;
            black_box(site.containing_instruction()?);
            Ok(peer::walk(site.frames()?))
        };
        answer()?;
        bench.record(
            &format!("open {name} and answer one PC"),
            Cost::from_scratch(1, answer)?,
            None,
        );
    }
    Ok(())
}

fn loading(bench: &Bench, module: &Module) -> Result<()> {
    for (case, count) in [
        ("load 10,000 objects one by one", OBJECTS),
        ("load 100,000 objects one by one", 10 * OBJECTS),
    ] {
        bench.record(case, Cost::from_scratch(1, || space_with(count, module))?, None);
    }
    Ok(())
}

fn translating(bench: &Bench, case: &str, module: &Module) -> Result<()> {
    let (view, addresses) = (space_with(OBJECTS, module).snapshot(), scattered());
    let mut map = BTreeMap::new();
    map.extend(loads(OBJECTS).map(|load| (load.base().0, (load.size(), load.id()))));
    let ours = |address| {
        let place = view.translate(RuntimeAddress(address)).ok()?;
        Some((place.object.load.id(), place.offset()))
    };
    let theirs = |address| {
        let (base, &(size, id)) = map.range(..=address).next_back()?;
        (address - base < size).then_some((id, address - base))
    };
    ensure!(
        addresses
            .iter()
            .all(|&address| ours(address).is_some() && ours(address) == theirs(address))
    );
    bench.record(case, each(&addresses, ours)?, Some(("BTreeMap", each(&addresses, theirs)?)));
    Ok(())
}

fn resolving(bench: &Bench, case: &str) -> Result<()> {
    let module = Module::open(bench.object(Library::Rocrand, "gfx90a")?)?;
    let (object, space) = (module.object(), AddressSpace::new());
    let size = object.elf().load_range().context("it is not linked")?.end.0;
    space.load(Load::new(ObjectId(1), RuntimeAddress(TOP), size)?, module.clone());

    let addresses = draw_pcs(&module, SAMPLES, usize::MAX);

    let peer = Addr2line::new(module.bytes())?;
    let theirs = |address| peer.walk(address);
    let view = space.snapshot();
    let ours = |address| walk(view.resolve(RuntimeAddress(TOP + address)).ok()?);
    ensure!(
        addresses
            .iter()
            .all(|&address| ours(address).is_some() && ours(address) == theirs(address))
    );
    bench.record(case, each(&addresses, ours)?, Some((peer::NAME, each(&addresses, theirs)?)));

    let with_readers = |readers: usize| {
        let read = || {
            for batch in addresses.chunks(16) {
                let view = space.snapshot();
                let pcs = batch.iter().map(|address| RuntimeAddress(TOP + address));
                view.resolve_all(pcs).flatten().for_each(|site| _ = black_box(walk(site)));
            }
        };
        Cost::per_item(readers * SAMPLES, || {
            thread::scope(|scope| (0..readers).for_each(|_| drop(scope.spawn(read))))
        })
    };
    let case = "the same on two threads, a snapshot every 16 samples";
    bench.record(case, with_readers(2)?, Some(("one thread", with_readers(1)?)));
    Ok(())
}

fn recording(bench: &Bench, module: &Module) -> Result<()> {
    let (recorder, folder) = (Recorder::new(CopyMode::All), bench.scratch("recording"));
    // Each range is used twice, so that a lookup needs its time.
    for (load, time) in loads(OBJECTS).chain(loads(OBJECTS)).zip(1..) {
        let load = Load::new(ObjectId(time), load.base(), load.size())?;
        recorder.load(load, "", Some(module.bytes()), time)?;
    }
    recorder.recording().save(&folder)?;
    bench.record(
        "open a recording of 20,000 loads",
        Cost::from_scratch(1, || Recording::open(&folder))?,
        None,
    );

    let (recording, addresses) = (Recording::open(&folder)?, scattered());
    let ours = |address| {
        walk(
            recording
                .resolve(Pc::Loaded(RuntimeAddress(address)), Some(OBJECTS + address / 4 % OBJECTS))
                .ok()?,
        )
    };
    ensure!(addresses.iter().all(|&address| ours(address).is_some()));
    bench.record(
        "address and time to function and frames in that recording",
        each(&addresses, ours)?,
        None,
    );
    Ok(())
}

/// Reads the function and every frame, and gives the sum of the lines.
#[inline]
fn walk(site: Resolved<'_>) -> Option<u32> {
    black_box(site.function()?.symbol());
    site.frames().ok().map(peer::walk)
}

fn each<T>(addresses: &[u64], answer: impl Fn(u64) -> T) -> Result<Cost> {
    Cost::per_item(addresses.len(), || {
        addresses.iter().for_each(|&address| drop(black_box(answer(address))))
    })
}
