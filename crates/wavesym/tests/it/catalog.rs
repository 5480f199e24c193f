//! Catalogs of the container fixtures, whose objects are those of `fixtures/objects/`.

use std::fs;
use std::io::{Cursor, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use wavesym::catalog::{self, Catalog, Choice, CodeKind, Entry, Extractor, Options};
use wavesym::catalog::{FunctionOffset, Functions};
use wavesym::file::{Access, Bytes};
use wavesym::{Error, Module};

use crate::support::{COUNTDOWN, IMAGE, expected, object_bytes, object_path};

const WHEEL: &str = "image-1.0-py3-none-any.whl";
const LIBRARY: [&str; 7] = [
    "image-gfx1100.co",
    "image-gfx11-generic.co",
    "image-gfx90a-dwarf4.co",
    IMAGE,
    "mixed-waves-gfx1100.co",
    COUNTDOWN,
    "discarded-gfx900.co",
];

fn container(name: &str) -> PathBuf {
    object_path("../containers").join(name)
}

fn open(name: &str) -> Catalog {
    Catalog::open(container(name)).unwrap()
}

fn from_bytes(bytes: Vec<u8>, limits: &[(&str, u64)]) -> Result<Catalog, Error> {
    let mut options = Options::default();
    limits.iter().for_each(|&(name, value)| options.limits.set(name, value).unwrap());
    Catalog::from_bytes("input", Bytes::from_owner(bytes), &options)
}

fn arch(target: &str) -> Choice {
    Choice { arch: Some(target.parse().unwrap()), index: None }
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = zip::CompressionMethod::Stored;
    for (name, bytes) in members {
        zip.start_file(name, zip::write::SimpleFileOptions::DEFAULT.compression_method(stored))
            .unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[track_caller]
fn assert_holds<'c>(entries: impl IntoIterator<Item = &'c Entry>, objects: &[&str]) {
    let entries = Vec::from_iter(entries);
    let is_copy =
        |(entry, name): (&&Entry, &&str)| entry.open().unwrap().bytes() == object_bytes(name);
    assert!(
        entries.len() == objects.len() && entries.iter().zip(objects).all(is_copy),
        "{entries:#?}"
    );
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "no {cause:?} in {message:?}");
}

#[test]
fn a_wheel_has_its_libraries_and_its_loose_objects() {
    let wheel = open(WHEEL);
    assert_holds(wheel.entries(), &[&LIBRARY[..], &[COUNTDOWN]].concat());
    assert_eq!(Vec::from_iter(wheel.entries()[6].members()), ["image/libimage.so"]);
    let has_uri = Vec::from_iter(wheel.entries().iter().map(|entry| entry.uri().is_some()));
    assert_eq!(has_uri, [false, false, false, false, false, false, false, true]);
}

#[test]
fn uris_lead_back_whatever_the_path_holds() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("lib stdc++ #1?&%41é.so");
    fs::copy(container("libimage.so"), &path).unwrap();
    for (entry, name) in Catalog::open(&path).unwrap().entries()[..4].iter().zip(LIBRARY) {
        let uri = entry.uri().unwrap();
        assert!(uri.contains("/lib%20stdc%2B%2B%20%231%3F%26%2541%C3%A9.so#offset="), "{uri}");
        assert!(Module::from_uri(&uri).unwrap().bytes() == object_bytes(name));
        let again = Catalog::open(&uri).unwrap();
        assert_holds(again.entries(), &[name]);
        assert_eq!(again.entries()[0].uri(), Some(uri));
    }
    assert_fails(Catalog::open("memory://1#offset=0x1000&size=8"), "a process's memory");
}

#[test]
fn a_target_takes_the_best_build_of_each_bundle() {
    let library = open("libimage.so");
    let chosen = |target| library.select(arch(target));
    assert_holds(chosen("gfx1100").unwrap(), &[LIBRARY[0], LIBRARY[4]]);
    assert_holds(chosen("gfx1151").unwrap(), &[LIBRARY[1]]);
    assert_holds(chosen("gfx11-generic").unwrap(), &[LIBRARY[1]]);
    assert_holds(chosen("gfx90a").unwrap(), &[LIBRARY[2], COUNTDOWN]);
    assert_holds(chosen("gfx90a:sramecc+:xnack+").unwrap(), &[COUNTDOWN]);
    assert_fails(chosen("gfx1201"), "it has code for gfx11-generic, gfx1100, gfx900,");

    assert_fails(library.one(arch("gfx1100")), "2 code objects that fit");
    assert_holds(library.one(Choice { index: Some(4), ..arch("gfx1100") }), &[LIBRARY[4]]);
    assert_fails(library.one(Choice { index: Some(3), ..arch("gfx1100") }), "has code for gfx942");
    assert_fails(library.one(Choice { index: Some(usize::MAX), arch: None }), "from 0 to 6");
}

#[test]
fn the_header_overrules_the_label() {
    let mut bundle = fs::read(container("plain.hipfb")).unwrap();
    let label = bundle.windows(6).position(|text| text == b"gfx942").unwrap();
    bundle[label..][..6].copy_from_slice(b"gfx950");
    assert_holds(from_bytes(bundle, &[]).unwrap().one(arch("gfx942")), &[IMAGE]);
}

#[test]
fn bitcode_is_listed_but_does_not_open() {
    let object = open("launch-rdc.o");
    let entry = object.select(arch("gfx942")).unwrap()[0];
    assert_eq!((entry.kind(), &entry.bytes().unwrap()[..2]), (CodeKind::Bitcode, &b"BC"[..]));
    assert_fails(object.one(arch("gfx942")), "LLVM bitcode");
    assert_fails(entry.open(), "LLVM bitcode");
}

#[test]
fn a_split_library_has_its_own_code_from_every_archive() {
    let library = open("split/lib/libsplit.so");
    assert_holds(library.entries(), &[LIBRARY[0], LIBRARY[1], LIBRARY[4], IMAGE]);
    assert_holds(library.select(arch("gfx1100")).unwrap(), &[LIBRARY[0], LIBRARY[4]]);

    let folder = open("split");
    assert_holds(folder.entries(), &[LIBRARY[0], LIBRARY[1], LIBRARY[4], LIBRARY[0], IMAGE]);
    assert!(folder.problems().is_empty());

    let read = |name| fs::read(container(name)).unwrap();
    let (host, pack) = (read("split/lib/libsplit.so"), read("split/kpack/image_gfx942.kpack"));
    let wheel = from_bytes(zip(&[("lib/libsplit.so", &host), ("a.kpack", &pack)]), &[]).unwrap();
    assert_holds(wheel.entries(), &[IMAGE]);
    assert!(wheel.problems().is_empty());
    assert_fails(from_bytes(zip(&[("lib/libsplit.so", &host)]), &[]), "image_@GFXARCH@.kpack");
}

#[test]
#[cfg(unix)]
fn a_folder_gives_each_file_once_and_passes_over_the_rest() {
    use std::os::unix::fs::symlink;

    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at("b")).unwrap();
    fs::copy(object_path(IMAGE), at("b/no-extension")).unwrap();
    fs::write(at("b/text.co"), "not what its name says").unwrap();
    fs::write(at("b/empty"), "").unwrap();
    fs::write(at("cut.so"), &fs::read(container("libimage.so")).unwrap()[..5000]).unwrap();
    symlink("b/no-extension", at("a-link")).unwrap();
    symlink(object_path(COUNTDOWN), at("outside")).unwrap();
    symlink(object_path(COUNTDOWN), at("outside-again")).unwrap();
    symlink(".", at("loop")).unwrap();
    symlink("nowhere", at("dangling")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(at("socket")).unwrap();

    let catalog = Catalog::open(folder.path()).unwrap();
    assert_holds(catalog.entries(), &[IMAGE, COUNTDOWN]);
    assert_eq!(catalog.entries()[0].file(), at("b/no-extension"));
    let [problem] = catalog.problems() else { panic!("{:?}", catalog.problems()) };
    assert!(problem.to_string().contains("cut.so: ELF file at offset 0: the file is truncated"));
}

#[test]
fn threads_change_neither_entries_nor_their_order() {
    let listing = |threads| {
        let mut options = Options::default();
        options.threads = NonZeroUsize::new(threads).unwrap();
        let catalog = Catalog::open_with(container(""), &options).unwrap();
        let (entries, mut listed) = (catalog.select(Choice::default()).unwrap(), Vec::new());
        catalog::for_each(&entries, options.threads, Entry::bytes, |entry, bytes| {
            bytes.map(|bytes| listed.push((format!("{entry:?}"), bytes.to_vec())))
        })
        .unwrap();
        listed
    };
    assert!(listing(1).len() > 50 && listing(1) == listing(7));
}

#[test]
fn a_damaged_stream_costs_only_itself() {
    let mut library = fs::read(container("libimage.so")).unwrap();
    let bundle = library.windows(4).position(|magic| magic == b"CCOB").unwrap();
    library[bundle + 12] ^= 1;
    let catalog = from_bytes(library, &[]).unwrap();
    assert_holds(catalog.entries(), &[&LIBRARY[..4], &LIBRARY[6..]].concat());
    let message = catalog.problems()[0].to_string();
    assert!(
        message.starts_with(&format!("input, stream at offset {}: ", bundle + 24)),
        "{message}"
    );

    let mut wheel = fs::read(container(WHEEL)).unwrap();
    let directory = wheel.windows(17).rposition(|name| name == b"image/libimage.so").unwrap() - 46;
    wheel[directory + 16] ^= 1;
    assert!(from_bytes(wheel.clone(), &[]).unwrap().problems()[0].to_string().contains("corrupt"));
    assert_fails(from_bytes(wheel[..directory].into(), &[]), "cut short");
}

#[test]
fn an_input_without_code_says_what_it_is() {
    assert_fails(from_bytes(vec![], &[]), "input: the file is empty");
    assert_fails(from_bytes(b"#!/bin/sh".into(), &[]), "not an ELF file");
    assert_fails(from_bytes(zip(&[("a.py", b"pass")]), &[]), "no GPU code");
    assert_fails(Catalog::open("../../fixtures/host/pie"), "no GPU code");
}

#[test]
fn each_limit_refuses_by_name() {
    let bundle = fs::read(container("zstd-v3.hipfb")).unwrap();
    assert_fails(from_bytes(bundle.clone(), &[("inflated_size", 1000)]), "`inflated_size` limit");
    assert_fails(from_bytes(bundle.clone(), &[("entries", 2)]), "`entries` limit of 2");
    let nested = (0..9).fold(bundle.clone(), |inner, _| zip(&[("inner", &inner)]));
    assert_fails(from_bytes(nested.clone(), &[]), "`nesting` limit of 8");
    assert_eq!(from_bytes(nested, &[("nesting", 9)]).unwrap().entries().len(), 2);

    let mut bomb = bundle;
    bomb[16..24].copy_from_slice(&(2u64 << 30).to_le_bytes());
    assert_fails(from_bytes(bomb.clone(), &[]), "`inflation_ratio` limit of 1000");
    assert_fails(
        from_bytes(bomb, &[("inflation_ratio", u64::MAX)]),
        "does not hold the 2147483648",
    );
}

#[test]
fn a_file_that_changes_is_not_misread() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("library");
    fs::copy(container("libimage.so"), &path).unwrap();
    let catalog = Catalog::open(&path).unwrap();
    let module = catalog.entries()[3].open().unwrap();
    fs::copy(container("plain.hipfb"), &path).unwrap();
    assert_fails(catalog.entries()[0].open(), "changed");
    let output = folder.path().join("output");
    assert_fails(Extractor::write(&catalog.entries()[0], &output), "changed");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert!(module.bytes() == object_bytes(IMAGE));
}

#[test]
fn entries_are_read_even_if_the_search_mapped_their_file() {
    let (file, mut options) = (tempfile::NamedTempFile::new().unwrap(), Options::default());
    fs::copy(container("libimage.so"), &file).unwrap();
    options.search_access = Some(Access::Map);
    // Enough for one object, but not for the library.
    options.limits.read_size = 20_000;
    let module = Catalog::open_with(&file, &options).unwrap().entries()[3].open().unwrap();
    file.as_file().set_len(0).unwrap();
    assert!(module.bytes() == object_bytes(IMAGE));
}

/// Reproducible builds give every file one time.
#[test]
#[cfg(unix)]
fn a_file_that_is_replaced_by_one_of_its_size_and_time_is_not_misread() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| {
        let mut file = fs::File::create(folder.path().join(name)).unwrap();
        file.write_all(bytes).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        folder.path().join(name)
    };
    let mut bytes = object_bytes(IMAGE);
    let path = write("old", &bytes);
    let catalog = Catalog::open(&path).unwrap();
    bytes[0xb60] ^= 1;
    fs::rename(write("new", &bytes), path).unwrap();
    assert_fails(catalog.entries()[0].open(), "changed");
}

#[test]
fn no_error_names_a_flag_or_a_command() {
    let (library, bitcode) = (open("libimage.so"), open("launch-rdc.o"));
    let functions = Functions::new(library.objects(Choice::default()).unwrap(), NonZeroUsize::MIN);
    let locate = |name| functions.locate(FunctionOffset { name, offset: 0 }).err();
    let [several, other] = [&library, &bitcode].map(|input| input.one(Choice::default()).err());
    for error in [several, other, locate("blur"), locate("nothing")] {
        let message = error.unwrap().to_string();
        assert!(!message.contains(" --") && !message.contains("`wavesym "), "{message}");
    }
}

fn extract(catalog: &Catalog, folder: &Path, inputs: &[&Path]) -> Vec<String> {
    let entries = catalog.select(Choice::default()).unwrap();
    let paths = Extractor::new(folder, inputs).plan(catalog, &entries).unwrap();
    let write = |(entry, path): (&Entry, PathBuf)| {
        Extractor::write(entry, &path).unwrap();
        assert!(fs::read(&path).unwrap() == *entry.bytes().unwrap());
        path.strip_prefix(folder).unwrap().to_str().unwrap().to_owned()
    };
    entries.into_iter().zip(paths).map(write).collect()
}

#[test]
fn names_from_the_input_stay_in_the_folder() {
    let object = object_bytes(IMAGE);
    let names = ["../../up", "/etc/root", "..\\..\\back", "..", "-rf \x1b[2J$(x)"];
    let wheel = from_bytes(zip(&names.map(|name| (name, &object[..]))), &[]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let stems = ["up-0", "root-1", "back-2", "object-3", "rf___2J__x_-4"];
    assert_eq!(
        extract(&wheel, &folder.path().join("new"), &[]),
        stems.map(|s| format!("{s}-gfx942.co"))
    );
}

#[test]
#[cfg(unix)]
fn extracting_replaces_no_input_and_follows_no_link() {
    let folder = tempfile::tempdir().unwrap();
    let (out, victim) = (folder.path().join("out"), folder.path().join("victim"));
    let other_input = out.join("plain.hipfb-0-gfx1100.co");
    fs::create_dir(&out).unwrap();
    fs::write(&victim, "kept").unwrap();
    fs::write(&other_input, "kept").unwrap();
    std::os::unix::fs::symlink(&victim, out.join("plain.hipfb-1-gfx942.co")).unwrap();

    let written = extract(&open("plain.hipfb"), &out, &[&other_input]);
    assert_eq!(written, ["plain.hipfb-0-gfx1100.1.co", "plain.hipfb-1-gfx942.co"]);
    assert_eq!([victim, other_input].map(|path| fs::read_to_string(path).unwrap()), ["kept"; 2]);
}

#[test]
fn functions_are_found_by_any_spelling_in_any_object() {
    let library = open("libimage.so");
    let among = |choice| Functions::new(library.objects(choice).unwrap(), NonZeroUsize::MIN);
    let locate = |functions: &Functions, text: &str| {
        let found = functions.locate(FunctionOffset::parse(text).unwrap());
        found.map(|(entry, _, address)| (entry.index(), address.0))
    };

    let (all, gfx942) = (among(Choice::default()), among(arch("gfx942")));
    for row in expected(IMAGE) {
        let place = format!("{}+{}", row.symbol, row.offset);
        assert_eq!(locate(&gfx942, &place).unwrap(), (3, row.address));
    }
    let start = expected(IMAGE).iter().find(|row| row.symbol.contains("blur")).unwrap().address;
    for name in ["blur", "blur<2>", "void blur<2>(float*, float const*, int) [clone .kd]"] {
        assert_eq!(locate(&gfx942, &format!("{name}+0x10")).unwrap(), (3, start + 16));
    }
    let first = &expected(COUNTDOWN)[0];
    assert_eq!(locate(&all, &format!("{}.kd+0", first.symbol)).unwrap(), (5, first.address));

    assert_fails(locate(&all, "blur+0"), "4 functions have this name");
    assert_fails(locate(&all, "blu+0"), "no kernel or function");
    assert_fails(locate(&gfx942, "blur+4096"), "outside the function");
    assert_fails(locate(&gfx942, "blur+0xffffffffffffffff"), "outside the function");
}
