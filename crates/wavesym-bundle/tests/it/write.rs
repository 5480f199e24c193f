//! Writers of the formats, as plain as their descriptions.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use wavesym_bundle::inflate::Method;

pub(crate) fn words(words: &[usize]) -> Vec<u8> {
    words.iter().flat_map(|&word| (word as u64).to_le_bytes()).collect()
}

pub(crate) fn compress(method: Method, bytes: &[u8]) -> Vec<u8> {
    if method == Method::Zstd {
        return compress_to_vec(bytes, CompressionLevel::Fastest);
    }
    let mut room = vec![0; zlib_rs::compress_bound(bytes.len())];
    let zlib = &*zlib_rs::compress_slice(&mut room, bytes, Default::default()).0;
    if method == Method::Zlib { zlib } else { &zlib[2..zlib.len() - 4] }.into()
}

/// A bundle whose table has these ids, offsets from the table's end, and sizes.
pub(crate) fn bundle_table(rows: &[(&str, usize, usize)]) -> Vec<u8> {
    let start = 32 + rows.iter().map(|(id, ..)| 24 + id.len()).sum::<usize>();
    let mut table = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &words(&[rows.len()])].concat();
    for &(id, offset, size) in rows {
        table.extend(words(&[start + offset, size, id.len()]));
        table.extend(id.bytes());
    }
    table
}

pub(crate) fn bundle(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let (mut rows, mut data) = (vec![("host-x86_64-unknown-linux-gnu-", 0, 0)], Vec::new());
    for &(id, bytes) in entries {
        rows.push((id, data.len(), bytes.len()));
        data.extend(bytes);
    }
    [bundle_table(&rows), data].concat()
}

pub(crate) fn compressed_bundle(version: u8, method: Method, bundle: &[u8]) -> Vec<u8> {
    let stream = compress(method, bundle);
    let short = |size: usize| (size as u32).to_le_bytes();
    let sizes = match version {
        1 => short(bundle.len()).into(),
        2 => [short(24 + stream.len()), short(bundle.len())].concat(),
        _ => words(&[32 + stream.len(), bundle.len()]),
    };
    [b"CCOB", &[version, 0, u8::from(method == Method::Zstd), 0], &sizes[..], &[7; 8], &stream]
        .concat()
}

pub(crate) fn offload_binary(version: u8, triple: &str, arch: &str, image: &[u8]) -> Vec<u8> {
    let text = format!("arch\0triple\0{arch}\0{triple}\0");
    let fields = usize::from(version) + 1;
    let text_at = 72 + 2 * 8 * fields;
    let image_at = text_at + text.len();
    [
        &[0x10, 0xff, 0x10, 0xad, version, 0, 0, 0][..],
        &words(&[image_at + image.len(), 32, if version == 1 { 40 } else { 1 }]),
        &[1, 0, 1, 0, 0, 0, 0, 0],
        &words(&[72, 2, image_at, image.len()]),
        &words(&[text_at, text_at + 12, arch.len()][..fields]),
        &words(&[text_at + 5, text_at + 13 + arch.len(), triple.len()][..fields]),
        text.as_bytes(),
        image,
    ]
    .concat()
}

pub(crate) fn archive(members: &[Vec<u8>]) -> Vec<u8> {
    let mut archive = b"!<arch>\n".to_vec();
    for member in members {
        archive.extend(format!("{:48}{:<10}`\n", "member.o/", member.len()).bytes());
        archive.extend(member);
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    archive
}

/// A COFF object of the kind that has 32-bit section numbers, whose one section has a long name.
pub(crate) fn big_coff(name: &str, contents: &[u8]) -> Vec<u8> {
    let short = |numbers: &[usize]| -> Vec<u8> {
        numbers.iter().flat_map(|&number| (number as u32).to_le_bytes()).collect()
    };
    [
        &b"\0\0\xff\xff\x02\0\x64\x86\0\0\0\0"[..],
        b"\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8",
        &short(&[0, 0, 0, 0, 1, 96 + contents.len(), 1]),
        b"//AAAAAE",
        &short(&[0, 0, contents.len(), 96, 0, 0, 0, 0]),
        contents,
        &[0; 20],
        &short(&[5 + name.len()]),
        name.as_bytes(),
        b"\0",
    ]
    .concat()
}
