//! After any loads and unloads, an address space and a recorder find the object that a naive model
//! does, and never with another object's bytes. Any `/proc/PID/maps` loads, and then stays loaded.

#![no_main]

#[path = "../../crates/wavesym/tests/it/recorder_model.rs"]
mod recorder_model;

use std::sync::LazyLock;

use arbitrary::Arbitrary;
use wavesym::host::{self, Filters, Process};
use wavesym::{
    AddressSpace, CopyMode, FileUri, Load, MemoryUri, ObjectId, Pc, Recorder, Recording,
    RuntimeAddress, UriPath,
};
use wavesym_fuzz::{Folder, fixture, or_explained, says_something};
use wavesym_ranges::Translator;

const MOST_STEPS: usize = 40;
/// Enough for a recording to index its history in several parts.
const MOST_TIMES: usize = 200;

#[derive(Arbitrary, Debug)]
enum Input<'a> {
    Times(Vec<recorder_model::Step>),
    Images { mode: u8, reads_memory: bool, steps: Vec<Step> },
    Maps([Vec<MapsLine<'a>>; 2]),
}

libfuzzer_sys::fuzz_target!(|input: Input| match input {
    Input::Times(steps) => recorder_model::check(&steps[..steps.len().min(MOST_TIMES)]),
    Input::Images { mode, reads_memory, steps } => {
        let recorder = Recorder::new(copy_mode(mode)).with_limits(Default::default());
        images(if reads_memory { recorder.reading_process_memory() } else { recorder }, &steps);
    }
    Input::Maps(readings) => process(&readings),
});

/// Two small objects, and a file that is none.
const IMAGES: [&str; 3] = ["objects/countdown-gfx90a.co", "objects/jumps-gfx900.co", "src/hip.h"];
static BYTES: LazyLock<[Vec<u8>; 3]> =
    LazyLock::new(|| IMAGES.map(|name| std::fs::read(fixture(name)).unwrap()));
const LOAD_SIZE: u64 = 0x3000;

#[derive(Arbitrary, Debug, Clone, Copy)]
enum Step {
    Load { id: u8, page: u8, image: u8, source: Source },
    Unload { id: u8 },
    UnloadAt { page: u8 },
    Forget { id: u8 },
    Supply { id: u8 },
    Raise { mode: u8 },
    StartOrStop,
    ForgetUnloaded,
    Clear,
}

#[derive(Arbitrary, Debug, Clone, Copy)]
enum Source {
    File {
        with_bytes: bool,
    },
    /// This process's own copy of the image.
    Memory {
        with_bytes: bool,
        is_cut: bool,
    },
    Bytes,
}

fn copy_mode(number: u8) -> CopyMode {
    [CopyMode::RecordOnly, CopyMode::Memory, CopyMode::All][usize::from(number % 3)]
}

fn object_id(id: u8) -> ObjectId {
    ObjectId(u64::from(id % 6) + 1)
}

fn address(page: u8) -> RuntimeAddress {
    RuntimeAddress(u64::from(page % 12) * 0x1000)
}

fn images(recorder: Recorder, steps: &[Step]) {
    let (space, mut model) = (AddressSpace::with_limits(Default::default()), Translator::new());
    // The id and the image of the load at each time.
    let (mut loads, mut capture) = (Vec::new(), None);
    for (time, &step) in (0..).zip(steps).take(MOST_STEPS) {
        match step {
            Step::Load { id, page, image, source } => {
                let load = Load::new(object_id(id), address(page), LOAD_SIZE).unwrap();
                let image = usize::from(image) % IMAGES.len();
                loads.push((time, load.id(), image));
                let displaced = load_both(&space, &recorder, load, image, source, time);
                assert_eq!(displaced, (image < 2).then(|| model.load(load, image)));
            }
            Step::Unload { id } => {
                assert_eq!(space.unload(object_id(id)), model.unload(object_id(id)));
                recorder.unload(object_id(id), time);
            }
            Step::UnloadAt { page } => {
                let unloaded = recorder.unload_at(address(page), time);
                assert!(unloaded.is_none_or(|load| load.range().contains(&address(page).0)));
            }
            Step::Forget { id } => {
                assert_eq!(space.forget(object_id(id)), model.forget(object_id(id)))
            }
            Step::Supply { id } => {
                let image =
                    loads.iter().rfind(|load| load.1 == object_id(id)).map_or(0, |load| load.2);
                or_explained(recorder.supply(object_id(id), &BYTES[image]));
            }
            Step::Raise { mode } => {
                recorder.raise(copy_mode(mode)).iter().for_each(|(_, error)| says_something(error));
            }
            Step::StartOrStop => match capture.take() {
                Some(capture) => has_its_own_bytes(&recorder.stop(capture), &loads),
                None => capture = Some(recorder.start()),
            },
            Step::ForgetUnloaded => recorder.forget_unloaded(),
            Step::Clear => {
                space.clear();
                model = Translator::new();
            }
        }
    }
    has_its_own_bytes(&recorder.recording(), &loads);
    agrees(&space, &model);
}

/// Gives what the load displaced in `space`, unless that refused it.
fn load_both(
    space: &AddressSpace,
    recorder: &Recorder,
    load: Load,
    image: usize,
    source: Source,
    time: u64,
) -> Option<Vec<Load>> {
    let (path, bytes) = (fixture(IMAGES[image]), &BYTES[image][..]);
    let (uri, given, displaced) = match source {
        Source::File { with_bytes } => {
            let file = UriPath::new(path.as_os_str().as_encoded_bytes());
            let uri = FileUri { path: file, offset: 0, size: None }.to_string();
            let displaced =
                if with_bytes { space.load_path(load, path) } else { space.load_uri(load, &uri) };
            (uri, with_bytes.then_some(bytes), displaced)
        }
        Source::Memory { with_bytes, is_cut } => {
            let (address, size) = (bytes.as_ptr() as u64, bytes.len() as u64);
            let uri = MemoryUri { pid: std::process::id(), address, size }.to_string();
            let given = with_bytes.then_some(&bytes[usize::from(is_cut)..]);
            (uri, given, space.load_bytes(load, bytes))
        }
        Source::Bytes => (String::new(), Some(bytes), space.load_bytes(load, bytes)),
    };
    or_explained(recorder.load(load, &uri, given, time));
    or_explained(displaced)
}

fn has_its_own_bytes(recording: &Recording, loads: &[(u64, ObjectId, usize)]) {
    for record in recording.records() {
        let &(_, id, image) = loads.iter().find(|load| load.0 == record.loaded_at()).unwrap();
        assert_eq!(record.load().id(), id);
        match or_explained(record.module()) {
            Some(module) => assert!(module.bytes() == BYTES[image]),
            None => assert!(!record.is_copied()),
        }
    }
}

fn agrees(space: &AddressSpace, model: &Translator<usize>) {
    let view = space.snapshot().clone();
    says_something(format_args!("{space:?}"));
    assert!(view.loaded().map(|object| object.load).eq(model.live().map(|object| object.load)));
    for object in model.known() {
        let id = object.load.id();
        assert!(
            view.object(id).unwrap().payload.module().unwrap().bytes() == BYTES[object.payload]
        );
        let symbol = view.symbols_of(id).unwrap().next().unwrap();
        let offset = symbol.address().0 - object.load.base().0;
        let site = view.resolve(Pc::InObject { id, offset }).unwrap();
        assert!(site.host().is_none());
        assert_eq!(
            (site.function().unwrap().name(), site.function_offset()),
            (symbol.name(), Some(0))
        );
    }
    let starts = Vec::from_iter(view.symbols().map(|symbol| symbol.address()));
    let columns = view.resolve_columns(starts.iter().copied());
    for (&start, &row) in starts.iter().zip(&columns.rows) {
        let symbol = view.symbol_at(start).unwrap();
        assert_eq!(columns.symbol.get(row), Some(symbol.symbol()));
        assert_eq!(columns.object.get(row), Some(symbol.id().0));
    }
}

/// The only files that a made-up process can have mapped.
const MAPPED: [&str; 6] = ["pie", "fixed", "pie.stripped", "merged", "pie.rows", "missing"];

#[derive(Arbitrary, Debug)]
enum MapsLine<'a> {
    File {
        page: u8,
        pages: u8,
        offset: u8,
        is_code: bool,
        file: u8,
        has_inode: bool,
        is_deleted: bool,
    },
    /// Any text before a file's path.
    Fields(&'a str, u8),
    SharedMemory,
}

fn maps(lines: &[MapsLine]) -> String {
    let path = |file: u8| fixture("host").join(MAPPED[usize::from(file) % MAPPED.len()]);
    let line = |line: &MapsLine| match *line {
        MapsLine::File { page, pages, offset, is_code, file, has_inode, is_deleted } => {
            let [start, size, offset] = [page, pages % 4, offset % 4].map(|n| u64::from(n) << 12);
            let (end, rights) = (start + size, if is_code { "r-xp" } else { "r--p" });
            let metadata = path(file).metadata().ok().filter(|_| has_inode);
            let inode = metadata.map_or(1, |file| std::os::unix::fs::MetadataExt::ino(&file));
            let (path, suffix) = (path(file), if is_deleted { " (deleted)" } else { "" });
            format!(
                "{start:x}-{end:x} {rights} {offset:x} 0:1 {inode} {}{suffix}\n",
                path.display()
            )
        }
        MapsLine::Fields(text, file) => {
            format!("{} {}\n", text.replace('/', ""), path(file).display())
        }
        MapsLine::SharedMemory => "1000-2000 r-xs 0 0:1 1 /memfd:jit (deleted)\n".into(),
    };
    lines.iter().take(8).map(line).collect()
}

fn process(readings: &[Vec<MapsLine>]) {
    let (folder, space, mut options) =
        (Folder::empty(), AddressSpace::new(), host::Options::default());
    options.debug_folders.clear();
    std::os::unix::fs::symlink("/", folder.path().join("root")).unwrap();
    for lines in readings {
        let mut process = Process::parse(folder.path(), maps(lines).as_bytes());
        process.retain(&Filters::default());
        let binaries = Vec::from_iter(process.binaries(&options).filter_map(or_explained));
        for loaded in &binaries {
            let extent = loaded.binary.load_range().unwrap();
            assert_eq!(loaded.elf_address(loaded.range.start), extent.start);
        }
        space.load_process(&process, &options);
        let view = space.snapshot();
        for symbol in view.symbols() {
            let site = view.resolve(symbol.address()).unwrap();
            assert_eq!(site.host().unwrap().function_offset(), Some(0));
            assert_eq!(view.symbol_at(symbol.address()).unwrap().size(), symbol.size());
            or_explained(site.frames());
        }
        let starts = Vec::from_iter(view.symbols().map(|symbol| symbol.address()));
        let columns = view.resolve_columns(starts.iter().copied());
        for (symbol, &row) in view.symbols().zip(&columns.rows) {
            assert_eq!(columns.object.get(row), Some(symbol.id().0));
            assert!(columns.symbol.get(row).is_some() && columns.text.get(row).is_none());
            says_something(format_args!("{} {}", symbol.symbol(), symbol.name()));
        }
        // A binary starts with its headers, which are no code.
        view.loaded().for_each(|object| _ = or_explained(view.resolve(object.load.base())));
        let mut ranges = Vec::from_iter(binaries.into_iter().map(|loaded| loaded.range));
        ranges.sort_by_key(|range| range.start);
        if ranges.is_sorted_by(|a, b| a.end <= b.start) {
            assert_eq!(space.load_process(&process, &options).0, []);
        }
    }
}
