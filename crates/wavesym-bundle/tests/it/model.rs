//! Random containers, nested in each other, give back what was put in.

use proptest::prelude::*;
use wavesym_bundle::CodeKind;
use wavesym_bundle::inflate::Method;

use crate::{Code, fixture, seeded, unpack, write};

/// A file, and the code in it.
type Packed = (Vec<u8>, Vec<Code>);

/// Ids as compilers have written them, and the target in each.
const IDS: &[(&str, &str)] = &[
    ("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", "gfx90a:xnack-"),
    ("hipv4-amdgcn-amd-amdhsa-unknown-gfx942", "gfx942"),
    ("hip-amdgcn-amd-amdhsa-gfx906", "gfx906"),
    ("hcc-amdgcn-amd-amdhsa--gfx803", "gfx803"),
    ("hip-amdgpu-amd-amdhsa--gfx10-3-generic", "gfx10-3-generic"),
    ("hip-spirv64-amd-amdhsa--amdgcnspirv", "amdgcnspirv"),
];

/// Code whose bytes hold the magics of containers, which must not be taken for any.
fn code() -> impl Strategy<Value = (CodeKind, Vec<u8>)> + Clone {
    let heads = vec![
        (CodeKind::Object, fixture("objects/countdown-gfx90a.co")[..64].to_vec()),
        (CodeKind::Bitcode, b"BC\xc0\xde".into()),
        (CodeKind::SpirV, b"\x03\x02\x23\x07".into()),
        (CodeKind::Unknown, b"\t.amdgcn_target".into()),
    ];
    let decoys = [&b"CCOB"[..], b"__CLANG_OFFLOAD_BUNDLE__", b"\0\0\0", b"\x10\xff\x10\xad", b"x"];
    let tail = prop::collection::vec(prop::sample::select(decoys.to_vec()), 0..4);
    (prop::sample::select(heads), tail)
        .prop_map(|((kind, head), tail)| (kind, [head, tail.concat()].concat()))
}

fn bundle() -> impl Strategy<Value = Packed> {
    let plain =
        prop::collection::vec((prop::sample::select(IDS), code()), 0..4).prop_map(|builds| {
            let mut entries: Vec<_> =
                builds.iter().map(|((id, _), (_, b))| (*id, &b[..])).collect();
            entries.push(("hip-nvptx64-nvidia-cuda--sm_90", b"BC\xc0\xde"));
            let bytes = write::bundle(&entries);
            let code = builds.into_iter().map(|((_, target), (k, b))| (k, Some(target.into()), b));
            (bytes, code.collect())
        });
    let method = prop::sample::select(&[Method::Zlib, Method::Zstd]);
    let compressed = (1..=3u8, method, plain.clone()).prop_map(|(version, method, (b, code))| {
        (write::compressed_bundle(version, method, &b), code)
    });
    let offload = (1..=2u8, any::<bool>(), code()).prop_map(|(version, is_amd, (kind, image))| {
        let triple = if is_amd { "amdgcn-amd-amdhsa" } else { "nvptx64-nvidia-cuda" };
        let bytes = write::offload_binary(version, triple, "gfx950", &image);
        (bytes, Vec::from_iter(is_amd.then_some((kind, Some("gfx950".into()), image))))
    });
    prop_oneof![plain, compressed, offload]
}

fn sequence() -> impl Strategy<Value = Packed> {
    prop::collection::vec((bundle(), 0..9usize), 1..5).prop_map(|bundles| {
        let (mut bytes, mut code) = (Vec::new(), Vec::new());
        for ((bundle, inside), padding) in bundles {
            bytes.extend(bundle.into_iter().chain(vec![0; padding]));
            code.extend(inside);
        }
        (bytes, code)
    })
}

fn file() -> impl Strategy<Value = Packed> {
    let host = sequence().prop_map(|(bytes, code)| (write::big_coff(".hip_fatbin", &bytes), code));
    prop_oneof![sequence(), host].prop_recursive(3, 8, 3, |inner| {
        prop::collection::vec(inner, 0..3).prop_map(|members| {
            let (files, code): (Vec<_>, Vec<_>) = members.into_iter().unzip();
            (write::archive(&files), code.concat())
        })
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_packed_is_found((bytes, code) in file()) {
        prop_assert_eq!(unpack(&bytes), (code, vec![]));
    }

    #[test]
    fn a_file_that_is_cut_off_gives_only_whole_code((bytes, code) in file(), cut: prop::sample::Index) {
        let (found, _) = unpack(&bytes[..cut.index(bytes.len())]);
        prop_assert!(code.starts_with(&found));
    }
}
