//! Files that LLVM's tools wrote give back the objects that the tools were handed.

use wavesym_bundle::{CodeKind, Content, Format, KpackRef, Limits, scan};

use crate::{Code, fixture, unpack};

const GFX1100: (&str, &str) = ("gfx1100", "image-gfx1100.co");
const GFX942: (&str, &str) = ("gfx942", "image-gfx942.co");

fn code_in(name: &str) -> Vec<Code> {
    let (code, errors) = unpack(&fixture(&format!("containers/{name}")));
    assert_eq!(errors, [], "{name}");
    code
}

#[track_caller]
fn assert_holds(name: &str, builds: &[(&str, &str)]) {
    let object = |&(target, file): &(&str, &str)| {
        let label = Some(target.to_owned()).filter(|target| !target.is_empty());
        (CodeKind::Object, label, fixture(&format!("objects/{file}")))
    };
    assert!(code_in(name) == Vec::from_iter(builds.iter().map(object)), "{name}");
}

#[test]
fn every_form_of_one_bundle() {
    for form in ["plain", "zstd-v1", "zstd-v2", "zstd-v3", "zlib-v1", "zlib-v2"] {
        assert_holds(&format!("{form}.hipfb"), &[GFX1100, GFX942]);
    }
    assert_holds("image.offload", &[GFX1100, GFX942]);
    assert_holds("image.dll", &[GFX1100, GFX942]);
}

#[test]
fn plain_and_compressed_bundles_in_one_section() {
    let builds = [
        GFX1100,
        ("gfx11-generic", "image-gfx11-generic.co"),
        ("gfx90a:xnack-", "image-gfx90a-dwarf4.co"),
        GFX942,
        ("gfx1100", "mixed-waves-gfx1100.co"),
        ("gfx90a", "countdown-gfx90a.co"),
        ("gfx900", "discarded-gfx900.co"),
    ];
    assert_holds("libimage.so", &builds);
}

#[test]
fn what_the_compiler_driver_writes() {
    for (name, kind) in [
        ("launch.o", CodeKind::Object),
        ("launch.obj", CodeKind::Object),
        ("launch-rdc.o", CodeKind::Bitcode),
        ("launch-rdc.obj", CodeKind::Bitcode),
        ("launch-new-driver.o", CodeKind::Bitcode),
    ] {
        let found = code_in(name).into_iter().map(|(kind, target, _)| (kind, target.unwrap()));
        let expected = [(kind, "gfx1100".into()), (kind, "gfx942".into())];
        assert_eq!(Vec::from_iter(found), expected, "{name}");
    }
}

#[test]
fn the_section_of_a_partial_link() {
    let image = fixture("containers/image.offload");
    let object = crate::write::big_coff(".llvm.offloading.relocatable", &image);
    assert!(unpack(&object) == (code_in("image.offload"), vec![]));
}

#[test]
fn archives_name_their_members() {
    for name in ["libgnu.a", "libbsd.a"] {
        let countdown = ("", "countdown-gfx90a.co");
        let archive = fixture(&format!("containers/{name}"));
        let items = scan(&archive, &Limits::default()).items;
        let members = items.iter().map(|item| str::from_utf8(item.origin.member.unwrap()).unwrap());
        let long = "a_long_member_name.o";
        assert_eq!(Vec::from_iter(members), [long, long, countdown.1]);
        // The BSD format pads what it stores, so only a member's start is its file's.
        let code = code_in(name);
        assert_eq!(code.len(), 5);
        assert!(code[3].2 == fixture("objects/image-gfx942.co"));
        assert!(code[4].2.starts_with(&fixture("objects/countdown-gfx90a.co")));
    }
}

#[test]
fn kpack_archives_of_both_schemes() {
    assert_holds("split/kpack/image_gfx942.kpack", &[GFX942]);
    let generic = ("gfx11-generic", "image-gfx11-generic.co");
    let waves = ("gfx1100", "mixed-waves-gfx1100.co");
    assert_holds("split/kpack/image_gfx1100.kpack", &[GFX1100, generic, waves, GFX1100]);

    let archive = fixture("containers/split/kpack/image_gfx1100.kpack");
    let origins = Vec::from_iter(scan(&archive, &Limits::default()).items.iter().map(|i| i.origin));
    assert_eq!(origins[2].packed, Some(("lib/libsplit.so#1", "gfx1100")));
    assert_eq!(origins[0].group, origins[1].group);
    assert_ne!(origins[1].group, origins[2].group);
    assert_eq!(KpackRef::binary_of("lib/libsplit.so#1"), "lib/libsplit.so");
    assert_eq!(KpackRef::binary_of("lib/c#.so"), "lib/c#.so");
}

#[test]
fn a_split_library_points_to_its_archives() {
    let library = fixture("containers/split/lib/libsplit.so");
    let contents = scan(&library, &Limits::default());
    assert_eq!((contents.items.len(), contents.errors.len()), (1, 0));
    let Content::KpackRef(marker) = &contents.items[0].content else { panic!("{contents:?}") };
    assert_eq!(marker.name, "lib/libsplit.so");
    assert_eq!(marker.search_paths, ["../kpack/image_@GFXARCH@.kpack"]);
}

#[test]
fn a_prefix_is_enough_to_tell_each_format() {
    for (name, format) in [
        ("objects/image-gfx942.co", Format::CodeObject),
        ("containers/plain.hipfb", Format::Bundle),
        ("containers/zstd-v3.hipfb", Format::CompressedBundle),
        ("containers/image.offload", Format::OffloadBinary),
        ("containers/libimage.so", Format::HostElf),
        ("containers/image.dll", Format::Pe),
        ("containers/launch.obj", Format::Coff),
        ("containers/libgnu.a", Format::Archive),
        ("containers/split/kpack/image_gfx942.kpack", Format::Kpack),
    ] {
        assert_eq!(Format::detect(&fixture(name)[..Format::PREFIX]), Some(format));
    }
    assert_eq!(Format::detect(&fixture("src/image.hip")), None);
    assert_eq!(unpack(b"MZ is how this text starts"), (vec![], vec![]));
}
