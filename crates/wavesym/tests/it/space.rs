//! The address space, from one thread and from many.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::{fs, ptr, thread};

use wavesym::{
    AddressSpace, Error, Load, LookupError, Module, ObjectId, ResolveError, RuntimeAddress, Symbol,
};

use crate::support::*;

const BASE: u64 = 0x7f00_0000_0000;

fn space_with(name: &str) -> AddressSpace {
    let space = AddressSpace::new();
    assert_eq!(space.load_path(load(1, BASE), object_path(name)).unwrap(), []);
    space
}

#[test]
fn every_form_of_pc_gives_llvms_answer() {
    for name in [IMAGE, COUNTDOWN, "mixed-waves-gfx1100.co"] {
        let view = space_with(name).snapshot();
        for row in expected(name) {
            let address = BASE + row.address;
            let pcs = [RuntimeAddress(address).into(), sample(0, address), sample(1, row.address)];
            view.resolve_all(pcs).for_each(|site| row.assert_is(site.unwrap()));
        }
    }
}

#[test]
fn an_offset_counts_from_the_base_when_the_delta_differs() {
    let space = AddressSpace::new();
    // As if the lowest segment were at ELF address 0x1000.
    let load = load(1, BASE).with_delta(BASE as i64 - 0x1000);
    space.load_path(load, object_path(IMAGE)).unwrap();
    let view = space.snapshot();
    for row in expected(IMAGE) {
        row.assert_is(view.resolve(sample(1, row.address - 0x1000)).unwrap());
    }
    assert_eq!(view.symbols().next().unwrap().address(), RuntimeAddress(BASE + 0xb00));
}

#[test]
fn every_byte_of_a_function_has_its_name_and_padding_has_none() {
    let view = space_with(IMAGE).snapshot();
    let name = |offset| view.symbol_at(sample(1, offset)).map(|symbol| symbol.name());
    assert!((0x1b70..0x1b70 + 24).all(|offset| name(offset) == Some("tone_curve(float)")));
    let padding = view.resolve(sample(1, 0x1b70 + 24)).unwrap();
    assert!(padding.function().is_none() && name(0x1b70 + 24).is_none());
    assert!(padding.frames().unwrap().is_empty(), "padding inherits no line");
}

#[test]
fn a_bad_pc_says_why_and_does_not_cost_the_rest_of_a_batch() {
    let view = space_with(IMAGE).snapshot();
    let pcs = [(0, BASE + LOAD_SIZE), (2, 0), (1, LOAD_SIZE), (1, 0x1b62), (1, 0x40), (1, 0x1b60)];
    let answers: Vec<_> = view.resolve_all(pcs.map(|(id, offset)| sample(id, offset))).collect();
    let causes =
        ["no loaded object", "id 2", "past the end", "multiple of 4", "outside the object's code"];
    for (answer, cause) in answers.iter().zip(causes) {
        let message = answer.as_ref().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(matches!(
        answers[3],
        Err(ResolveError::NotCode { cause: LookupError::Misaligned(_), .. })
    ));
    assert!(answers[5].is_ok());
}

#[test]
fn both_symbol_maps_go_by_run_time_address() {
    let space = space_with(IMAGE);
    space.load_path(load(2, 0x10000), object_path(COUNTDOWN)).unwrap();
    fn row(symbol: Symbol<'_>) -> (u64, &str, u64) {
        (symbol.id().0, symbol.symbol(), symbol.address().0)
    }
    // From llvm-readelf.
    let all = [
        (2, "countdown", 0x11400),
        (2, "skip_data", 0x11500),
        (1, "_Z4fadePfPKffi", BASE + 0x1b00),
        (1, "_ZL10tone_curvef", BASE + 0x1b70),
        (1, "brightness", BASE + 0x1c00),
        (1, "_Z4blurILi2EEvPfPKfi", BASE + 0x2100),
    ];
    assert_eq!(space.snapshot().symbols().map(row).collect::<Vec<_>>(), all);

    space.unload(ObjectId(2));
    let view = space.snapshot();
    assert_eq!(view.symbols().map(row).collect::<Vec<_>>(), all[2..]);
    assert_eq!(view.symbols_of(ObjectId(2)).unwrap().map(row).collect::<Vec<_>>(), all[..2]);
    assert!(view.symbols_of(ObjectId(3)).is_err());
}

#[test]
fn a_view_and_an_id_outlive_an_unload() {
    let space = space_with(IMAGE);
    let address = RuntimeAddress(BASE + 0x1b60);
    let before = space.snapshot();
    assert_eq!(space.unload(ObjectId(1)), Some(load(1, BASE)));
    assert!(space.snapshot().resolve(address).is_err());
    assert!(space.snapshot().resolve(sample(1, 0x1b60)).is_ok());
    space.clear();
    assert_eq!(space.snapshot().known().count(), 0);
    assert!(before.resolve(address).is_ok());
}

#[test]
fn forgetting_frees_the_bytes() {
    let bytes: Arc<[u8]> = object_bytes(IMAGE).into();
    let space = AddressSpace::new();
    space.load(load(1, BASE), Module::from_bytes(bytes.clone()).unwrap());
    space.unload(ObjectId(1));
    assert!(space.snapshot().resolve(sample(1, 0x1b60)).is_ok());
    assert_eq!(Arc::strong_count(&bytes), 2);
    space.forget(ObjectId(1));
    assert_eq!(Arc::strong_count(&bytes), 1);
}

#[test]
fn one_image_is_held_once_however_it_is_loaded() {
    let space = space_with(IMAGE);
    space.load_bytes(load(2, 0x10000), &object_bytes(IMAGE)).unwrap();
    space.load_uri(load(3, 0x20000), file_uri(&object_path(IMAGE))).unwrap();
    space.load_bytes(load(4, 0x30000), &object_bytes(COUNTDOWN)).unwrap();
    let view = space.snapshot();
    let objects: Vec<_> =
        view.known().map(|object| object.payload.module().unwrap().object()).collect();
    let shared: Vec<_> = objects.iter().map(|&object| ptr::eq(object, objects[0])).collect();
    assert_eq!(shared, [true, true, true, false]);
}

#[test]
fn an_image_that_was_loaded_as_bytes_before_still_finds_its_debug_file() {
    let (space, path) = (AddressSpace::new(), fixtures().join("host/image-gfx942.stripped"));
    space.load_bytes(load(1, 0x10000), &fs::read(&path).unwrap()).unwrap();
    space.load_path(load(2, BASE), path).unwrap();
    let (view, row) = (space.snapshot(), &expected(IMAGE)[0]);
    row.assert_is(view.resolve(sample(2, row.address)).unwrap());
}

#[test]
fn loading_reads_no_debug_info() {
    let mut bytes = object_bytes(IMAGE);
    let module = Module::open(object_path(IMAGE)).unwrap();
    let section = module.object().elf().section_named(".debug_info").unwrap().unwrap();
    bytes[section.offset().0 as usize..][4..6].fill(0xff); // The unit's version.
    let space = AddressSpace::new();
    space.load_bytes(load(1, BASE), &bytes).unwrap();
    let view = space.snapshot();
    let site = view.resolve(sample(1, 0x1b60)).unwrap();
    assert_eq!(site.function().unwrap().symbol(), "_Z4fadePfPKffi");
    assert!(site.frames().is_err());
}

#[test]
fn a_uri_is_opened_as_a_uri_whatever_it_ends_in() {
    let folder = tempfile::tempdir().unwrap();
    let (path, bytes) = (folder.path().join("a+b.out"), object_bytes(IMAGE));
    fs::write(&path, [&[0; 8], &bytes[..], &[0; 8]].concat()).unwrap();
    let space = AddressSpace::new();
    space
        .load_uri(load(1, BASE), format!("{}?size={}&offset=010", file_uri(&path), bytes.len()))
        .unwrap();
    fs::write(&path, &bytes).unwrap();
    space.load_uri(load(2, 0x10000), file_uri(&path)).unwrap();
    fs::write(&path, "").unwrap();
    assert!(
        space
            .snapshot()
            .resolve_all([sample(1, 0x1b60), sample(2, 0x1b60)])
            .all(|site| site.is_ok())
    );
}

#[test]
fn a_load_that_fails_says_why_and_changes_nothing() {
    let space = space_with(IMAGE);
    let (path, bytes) = (object_path(IMAGE), object_bytes(IMAGE));
    let file = file_uri(&path);
    for (uri, cause) in [
        (path.display().to_string(), "starts with file://"),
        (file.replace("file:", "other:"), "starts with file://"),
        (format!("{file}#size=64k"), "junk"),
        (format!("{file}#offset=-1"), "not a number"),
        (format!("{file}#size=0"), "empty"),
        (format!("{file}#size=0x7000000000000000"), "past the file's end"),
        (memory_uri(&bytes), "process's memory"),
    ] {
        let message = space.load_uri(load(1, 0x10000), &uri).unwrap_err().to_string();
        assert!(message.contains(cause), "{uri}: {message}");
    }
    assert!(matches!(space.load_bytes(load(1, 0x10000), &bytes[..99]), Err(Error::Object { .. })));
    assert!(space.snapshot().resolve(RuntimeAddress(BASE + 0x1b60)).is_ok());
}

/// A few ranges keep changing hands between two images. A load's id says which image and range it has.
#[test]
fn readers_see_no_wrong_answer_while_a_loader_works() {
    const SLOTS: u64 = 41;
    const LOADS: u64 = 3000;
    let load_of = |id: u64| load(id, BASE + id % SLOTS * LOAD_SIZE);
    let images = [(IMAGE, 0x1b60, "_Z4fadePfPKffi"), (COUNTDOWN, 0x1404, "countdown")];
    let bytes = images.map(|(name, ..)| object_bytes(name));
    let (space, latest) = (AddressSpace::new(), AtomicU64::new(0));

    let check = |id: u64| {
        let view = space.snapshot();
        let (_, offset, symbol) = images[id as usize % 2];
        assert_eq!(view.resolve(sample(id, offset)).unwrap().function().unwrap().symbol(), symbol);
        for slot in 0..SLOTS.min(id) {
            // The last loads before `id` are still there, or later ones have replaced them.
            let holder = view.translate(load_of(id - slot).base()).unwrap().object.load;
            assert!(holder.id().0 >= id - slot && holder == load_of(holder.id().0));
            let (_, offset, symbol) = images[holder.id().0 as usize % 2];
            let site = view.resolve(RuntimeAddress(holder.base().0 + offset)).unwrap();
            assert_eq!((site.load(), site.function().unwrap().symbol()), (&holder, symbol));
        }
    };
    thread::scope(|scope| {
        // The channels keep the loader from finishing before the readers start, and end them if it panics.
        let readers = [(); 2].map(|()| {
            let (wake, woken) = mpsc::sync_channel(4);
            let (check, latest) = (&check, &latest);
            scope.spawn(move || woken.iter().for_each(|()| check(latest.load(Ordering::Acquire))));
            wake
        });
        for id in 1..=LOADS {
            let displaced = space.load_bytes(load_of(id), &bytes[id as usize % 2]).unwrap();
            assert_eq!(displaced, Vec::from_iter((id > SLOTS).then(|| load_of(id - SLOTS))));
            latest.store(id, Ordering::Release);
            readers[id as usize % 2].send(()).unwrap();
        }
    });
}

#[test]
fn loaders_on_several_threads_lose_nothing() {
    let (space, module) = (AddressSpace::new(), Module::open(object_path(IMAGE)).unwrap());
    let loads: Vec<Load> = (1..=2000).map(|id| load(id, id * LOAD_SIZE)).collect();
    thread::scope(|scope| {
        for share in loads.chunks(500) {
            scope.spawn(|| share.iter().for_each(|&load| drop(space.load(load, module.clone()))));
        }
    });
    assert!(space.snapshot().loaded().map(|object| object.load).eq(loads));
}

#[cfg(target_os = "linux")]
#[test]
fn one_space_answers_for_host_and_gpu_and_follows_the_process() {
    use wavesym::host::{Filters, Options, Process, Scope};

    const GPU_BASE: u64 = 0xffff_0000_0000;
    let space = AddressSpace::new();
    space.load_path(load(1, GPU_BASE), object_path(IMAGE)).unwrap();
    let mut options = Options::default();
    options.debug_info = false;
    let mut process = Process::read(std::process::id()).unwrap();
    let (displaced, errors) = space.load_process(&process, &options);
    assert!(displaced.is_empty() && errors.is_empty(), "{displaced:?} {errors:?}");

    let pointer = RuntimeAddress(space_with as *const () as u64);
    let view = space.snapshot();
    let site = view.resolve(RuntimeAddress(pointer.0 + 1)).unwrap();
    let function = site.function().unwrap();
    assert_eq!((function.name(), function.address()), ("it::space::space_with", pointer));
    assert!(site.gpu().is_none() && site.host().is_some());
    assert!(view.symbols().any(|symbol| symbol.address() == pointer));
    expected(IMAGE)[0].assert_is(view.resolve(RuntimeAddress(GPU_BASE + 0x1b00)).unwrap());

    // As if the C library had been closed.
    process.retain(&Filters::default().exclude(Scope::Binary, r"/libc[.-]").unwrap());
    let (gone, _) = space.load_process(&process, &options);
    let view = space.snapshot();
    assert!(gone.len() == 1 && view.translate(gone[0].base()).is_err());
    assert_eq!(view.resolve(pointer).unwrap().load(), site.load());
    assert!(view.resolve(RuntimeAddress(GPU_BASE + 0x1b00)).is_ok());
}

#[test]
fn a_warm_reader_allocates_nothing() {
    let space = space_with(IMAGE);
    let pcs: Vec<_> = expected(IMAGE).iter().map(|row| sample(0, BASE + row.address)).collect();
    let read = || {
        for site in space.snapshot().resolve_all(pcs.iter().copied()).map(Result::unwrap) {
            assert!(!site.function().unwrap().name().is_empty());
            assert!(site.frames().unwrap().all(|frame| frame.function().is_some()));
        }
    };
    assert_ne!(allocation_counter::measure(read).count_total, 0);
    assert_eq!(allocation_counter::measure(read).count_total, 0);
}
