//! Every container format: a scan hands out each byte at most once, and every entry that a catalog
//! lists can be chosen, read and extracted.

#![no_main]

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use wavesym::catalog::{Catalog, Choice, Entry, Extractor, FunctionOffset, Functions, Options};
use wavesym::file::{Access, Bytes};
use wavesym::{FileUri, NamePattern, UriPath, WaveSize, check};
use wavesym_bundle::inflate::{inflate, stream_length};
use wavesym_bundle::{CodeKind, Content, Format, Limits, embedded_objects, scan};
use wavesym_fuzz::{Choices, Folder, fixture, or_explained, says_something};

/// How many entries of a catalog are looked into.
const SOME: usize = 8;

libfuzzer_sys::fuzz_target!(
    init: {
        // This takes the place of an input's own search paths, which could lead anywhere.
        let archives = fixture("containers/split/kpack/image_@GFXARCH@.kpack");
        // SAFETY: no other thread runs yet.
        unsafe { std::env::set_var("ROCM_KPACK_PATH", archives) };
    },
    |bytes: &[u8]| {
        let mut choices = Choices::of(bytes);
        let mut options = Options::default();
        options.limits = choices.limits();
        let [summaries, maps, only_scans, ..] = choices.flags();
        options.summaries = summaries;
        options.access = if maps { Access::Map } else { Access::Read };
        if only_scans {
            return walk(bytes, &options.limits.containers, &mut (1 << 20), 0);
        }
        match choices.byte() % 8 {
            place @ 1..=3 => on_disk(bytes, place, &options),
            _ => in_memory(bytes, &options),
        }
    }
);

/// `room` keeps a run quick, however much the streams claim.
fn walk(bytes: &[u8], limits: &Limits, room: &mut u64, depth: usize) {
    let format = Format::detect(bytes);
    assert_eq!(format, Format::detect(&bytes[..bytes.len().min(Format::PREFIX)]));
    let contents = scan(bytes, limits);
    assert!(format.is_some() || contents == Default::default());
    for error in &contents.errors {
        assert!(error.offset <= bytes.len());
        says_something(error);
    }
    // No byte is handed out again and again, so work on the items is linear in the input.
    assert!(contents.items.iter().map(|item| item.bytes.len()).sum::<usize>() <= bytes.len());

    let mut end = 0;
    for item in embedded_objects(bytes) {
        assert!(item.offset >= end && Format::detect(item.bytes) == Some(Format::CodeObject));
        end = item.offset + item.bytes.len();
        assert!(std::ptr::eq(item.bytes, &bytes[item.offset..end]));
    }

    for item in contents.items {
        assert!(std::ptr::eq(item.bytes, &bytes[item.offset..][..item.bytes.len()]));
        match item.content {
            Content::Code(kind) => {
                let is_object = Format::detect(item.bytes) == Some(Format::CodeObject);
                assert_eq!(kind == CodeKind::Object, is_object);
                says_something(kind.name());
            }
            Content::KpackRef(marker) => assert!(marker.search_paths.len() < item.bytes.len()),
            Content::Compressed { method, size } => {
                let limit = std::mem::replace(room, room.saturating_sub(size));
                let Some(inflated) = or_explained(inflate(method, item.bytes, size, limit)) else {
                    continue;
                };
                assert_eq!(inflated.len() as u64, size);
                assert!(stream_length(method, item.bytes, size).unwrap() <= item.bytes.len());
                if depth < 4 {
                    walk(&inflated, limits, room, depth + 1);
                }
            }
        }
    }
}

fn in_memory(bytes: &[u8], options: &Options) {
    let catalog = Catalog::from_bytes("input", Bytes::copy_from_slice(bytes), options);
    let Some(catalog) = or_explained(catalog) else { return };
    catalog.problems().iter().for_each(says_something);
    let first = Vec::from_iter(catalog.entries().iter().take(SOME));
    assert!(!first.is_empty());
    for (index, entry) in first.iter().enumerate() {
        assert_eq!(entry.index(), index);
        can_be_chosen(&catalog, entry);
    }
    assert!(or_explained(catalog.select(Choice { arch: None, index: Some(usize::MAX) })).is_none());
    for arch in [None, "gfx942:xnack-".parse().ok()] {
        let choice = Choice { arch, index: None };
        let objects = or_explained(catalog.objects(choice)).unwrap_or_default();
        assert_eq!(or_explained(catalog.one(choice)).is_some(), objects.len() == 1);
        faults_are_explained(&catalog, choice);
    }
    functions_are_found(&first[..first.len().min(2)]);
}

/// Only whether it loads is checked here. The `flow` target checks code.
fn faults_are_explained(catalog: &Catalog, choice: Choice) {
    static NO_FUNCTION: LazyLock<NamePattern> = LazyLock::new(|| "^no such$".parse().unwrap());
    let mut options = check::Options::default();
    options.choice = choice;
    options.pattern = Some(&NO_FUNCTION);
    let mut report = check::Report::default();
    or_explained(report.add(catalog, &options));
    report.findings.iter().for_each(|finding| says_something(&finding.message));
}

fn can_be_chosen(catalog: &Catalog, entry: &Entry) {
    let choice = Choice { arch: entry.target(), index: Some(entry.index()) };
    assert_eq!(catalog.select(choice).unwrap()[0].index(), entry.index());
    let fitting = catalog.select(Choice { index: None, ..choice }).unwrap();
    assert!(fitting.iter().any(|other| other.index() == entry.index()));
}

fn functions_are_found(entries: &[&Entry]) {
    let functions = Functions::new(entries.to_vec(), NonZeroUsize::MIN);
    let functions = functions.with_wave_size(Some(WaveSize::Wave64));
    for entry in entries {
        assert_eq!(entry.bytes().unwrap().len() as u64, entry.size());
        let Some(module) = or_explained(entry.open()) else { continue };
        let object = module.object();
        assert_eq!((entry.kind(), entry.target()), (CodeKind::Object, Some(object.target())));
        assert_eq!(entry.summary().unwrap().unwrap().kernels, object.kernel_count());
        let Some(function) = object.functions().next() else { continue };
        assert!(functions.has(function.symbol()) && functions.has(function.name()));
        for name in [function.name(), "no such function"] {
            if let Some((_, module, address)) =
                or_explained(functions.locate(FunctionOffset { name, offset: 4 }))
            {
                assert!(module.object().function_at(address).is_some());
            }
        }
    }
}

/// The input as a file, as a folder and by URI.
fn on_disk(bytes: &[u8], place: u8, options: &Options) {
    let folder = Folder::empty();
    let file = folder.write("input", bytes).unwrap();
    let input = match place {
        1 => file.clone(),
        2 => {
            #[cfg(unix)]
            std::os::unix::fs::symlink(&file, folder.path().join("link")).unwrap();
            folder.path()
        }
        _ => {
            let path = UriPath::new(file.as_os_str().as_encoded_bytes());
            FileUri { path, offset: 0, size: Some(bytes.len() as u64) }.to_string().into()
        }
    };
    let Some(catalog) = or_explained(Catalog::open_with(&input, options)) else { return };
    let entries = Vec::from_iter(catalog.entries().iter().take(SOME));
    let paths = Extractor::new(folder.path(), [&input]).plan(&catalog, &entries).unwrap();
    assert_eq!(HashSet::<_>::from_iter(paths.iter().chain([&file])).len(), entries.len() + 1);
    for (entry, path) in entries.iter().zip(&paths) {
        assert_eq!(path.parent(), Some(&*folder.path()));
        says_something(entry.source());
        assert!(entry.uri().is_none_or(|uri| wavesym::Uri::parse(uri.as_bytes()).is_ok()));
    }
    Extractor::write(entries[0], &paths[0]).unwrap();
    assert_eq!(std::fs::read(&paths[0]).unwrap(), *entries[0].bytes().unwrap());
}
