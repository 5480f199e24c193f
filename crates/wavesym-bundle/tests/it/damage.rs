//! Damage and hostile layouts are named, and cost only what they touch.

use proptest::prelude::*;
use wavesym_bundle::inflate::{InflateError, Method};
use wavesym_bundle::{Cause, Format, Limits, scan};

use crate::{fixture, seeded, unpack, write};

const ID: &str = "hip-amdgcn-amd-amdhsa--gfx942";
const BITCODE: &[u8] = b"BC\xc0\xde";

/// How many items are found, and the cause of each error.
fn outcome(bytes: &[u8], limits: &Limits) -> (usize, Vec<Cause>) {
    let contents = scan(bytes, limits);
    (contents.items.len(), contents.errors.iter().map(|error| error.cause).collect())
}

#[track_caller]
fn assert_outcome(bytes: &[u8], items: usize, cause: Cause) {
    assert_eq!(outcome(bytes, &Limits::default()), (items, vec![cause]));
}

#[test]
fn an_error_names_the_bundle_that_has_it() {
    let good = write::bundle(&[(ID, BITCODE)]);
    let mut newer = write::compressed_bundle(3, Method::Zstd, &good);
    newer[4] = 4;
    let (code, errors) = unpack(&[&good[..], &[0; 3], &newer].concat());
    assert_eq!(code.len(), 1);
    assert_eq!((errors[0].format, errors[0].offset), (Format::CompressedBundle, good.len() + 3));
    assert_eq!(errors[0].cause, Cause::Version(4));

    (newer[4], newer[6]) = (3, 2);
    assert_outcome(&newer, 0, Cause::Method);
    assert_outcome(&[&good[..], b"junk"].concat(), 1, Cause::Junk(good.len()));
}

#[test]
fn a_damaged_member_does_not_hide_the_next() {
    let good = write::bundle(&[(ID, BITCODE)]);
    let cut = good[..good.len() - 1].to_vec();
    let cause = Cause::Truncated { needed: good.len() as u64, available: cut.len() as u64 };
    assert_outcome(&write::archive(&[cut, good]), 1, cause);
}

#[test]
fn a_damaged_section_does_not_hide_the_next() {
    let mut library = fixture("containers/libimage.so");
    let table = u64::from_le_bytes(library[40..48].try_into().unwrap()) as usize;
    // The name of the first section.
    library[table + 64..][..4].fill(0xff);
    let (code, errors) = unpack(&library);
    assert_eq!((code.len(), errors.len()), (7, 1));
}

#[test]
fn finding_the_ends_of_old_bundles_inflates_no_more_than_is_stated_and_allowed() {
    let mut old = write::compressed_bundle(1, Method::Zlib, &[0; 1000]);
    let mut limits = Limits::default();
    limits.inflated_size = 2500;
    assert_eq!(outcome(&old.repeat(3), &limits), (2, vec![Cause::Declined(1000)]));
    old[8..12].copy_from_slice(&u32::to_le_bytes(999));
    assert_outcome(&old, 0, InflateError::WrongSize(999).into());
}

#[test]
fn the_blobs_of_a_kpack_archive_are_counted_before_they_are_listed() {
    let mut limits = Limits::default();
    limits.entries = 3;
    let archive = fixture("containers/split/kpack/image_gfx1100.kpack");
    assert_eq!(outcome(&archive, &limits), (0, vec![Cause::TooMany(3)]));
}

#[test]
fn a_reference_to_countless_kpack_archives_is_refused() {
    let marker = |count: u16| {
        let head = b"\x82\xabkernel_name\xa1k\xb2kpack_search_paths\xdc";
        let marker = [&head[..], &count.to_be_bytes(), &vec![0xa0; count.into()]].concat();
        outcome(&write::big_coff(".kpackrf", &marker), &Limits::default())
    };
    assert_eq!(marker(256), (1, vec![]));
    assert!(matches!(marker(257), (0, causes) if matches!(causes[..], [Cause::Malformed(_)])));
}

#[test]
fn entries_over_the_same_bytes_are_refused() {
    let table = write::bundle_table(&[(ID, 0, 100_000); 1000]);
    assert_outcome(&[&table, BITCODE, &[1; 99_996]].concat(), 1, Cause::Overlap);
}

#[test]
fn a_bundle_that_holds_itself_is_refused_whatever_the_nesting_limit() {
    let mut bundle = write::bundle_table(&[(ID, 0, 0)]);
    let whole = write::words(&[0, bundle.len()]);
    bundle[32..48].copy_from_slice(&whole);
    let mut limits = Limits::default();
    limits.nesting = usize::MAX;
    assert_eq!(outcome(&bundle, &limits), (0, vec![Cause::Overlap]));
}

#[test]
fn the_entries_limit_is_reported_once() {
    let mut limits = Limits::default();
    limits.entries = 4;
    let bundle = write::bundle(&[(ID, BITCODE); 2]);
    assert_eq!(outcome(&write::archive(&vec![bundle; 3]), &limits), (2, vec![Cause::TooMany(4)]));
}

#[test]
fn a_count_that_lies_allocates_nothing() {
    let bundle = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &[0xff; 8]].concat();
    assert_outcome(&bundle, 0, Cause::Truncated { needed: 40, available: 32 });
}

#[test]
fn files_that_lack_their_code_say_so() {
    assert_outcome(b"!<thin>\n", 0, Cause::ThinArchive);

    let mut library = fixture("containers/split/lib/libsplit.so");
    let marker = library.windows(9).position(|name| name == b"kpack_ref").unwrap();
    library[marker] = b'x';
    assert_outcome(&library, 0, Cause::CodeRemoved);

    library[40..48].fill(0);
    library[60..64].fill(0);
    assert_outcome(&library, 0, Cause::NoSections);
}

proptest! {
    #![proptest_config(seeded())]

    /// Headers and tables lie at a file's two ends, so that is where the damage goes.
    #[test]
    fn no_damage_causes_a_panic(
        name in prop::sample::select(&[
            "plain.hipfb", "zlib-v1.hipfb", "zstd-v1.hipfb", "image.offload", "image.dll",
            "launch-rdc.o", "launch-rdc.obj", "libgnu.a", "libbsd.a", "split/lib/libsplit.so",
            "split/kpack/image_gfx942.kpack", "split/kpack/image_gfx1100.kpack",
        ]),
        changes in prop::collection::vec((0..400usize, any::<bool>(), any::<u8>()), 1..6),
    ) {
        let mut bytes = fixture(&format!("containers/{name}"));
        for (distance, from_end, value) in changes {
            let at = if from_end { bytes.len() - 1 - distance } else { distance };
            bytes[at] = value;
        }
        let stored: usize = scan(&bytes, &Limits::default()).items.iter().map(|i| i.bytes.len()).sum();
        prop_assert!(stored <= bytes.len());
        unpack(&bytes);
    }
}
