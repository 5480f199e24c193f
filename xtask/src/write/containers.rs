//! Containers of code objects.

use std::io::{Cursor, Write};
use std::ops::Range;

use anyhow::{Result, ensure};
use rmp::encode::{write_array_len, write_map_len, write_str, write_uint};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::words;

/// A name in a kpack archive, and its code for each target.
pub(crate) type Packed<'a> = (String, Vec<(&'a str, Vec<u8>)>);

pub(crate) fn zlib(plain: &[u8]) -> Result<Vec<u8>> {
    let mut room = vec![0; zlib_rs::compress_bound(plain.len())];
    let (stream, status) = zlib_rs::compress_slice(&mut room, plain, Default::default());
    ensure!(status == zlib_rs::ReturnCode::Ok, "zlib failed: {status:?}");
    Ok(stream.into())
}

pub(crate) fn wheel<'a>(
    members: impl IntoIterator<Item = (impl ToString, CompressionMethod, &'a [u8])>,
) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, method, bytes) in members {
        zip.start_file(name.to_string(), SimpleFileOptions::DEFAULT.compression_method(method))?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

/// No tool of LLVM's writes a kpack archive.
pub(crate) fn kpack(members: &[Packed], compress: bool) -> Result<Vec<u8>> {
    let mut table = Vec::new();
    let mut blobs = Vec::new();
    write_map_len(&mut table, if compress { 5 } else { 4 })?;
    write_number(&mut table, "format_version", 1)?;
    write_str(&mut table, "toc")?;
    write_map_len(&mut table, members.len().try_into()?)?;
    for (member, builds) in members {
        write_str(&mut table, member)?;
        write_map_len(&mut table, builds.len().try_into()?)?;
        for (target, blob) in builds {
            write_str(&mut table, target)?;
            write_map_len(&mut table, 3)?;
            write_text(&mut table, "type", "hsaco")?;
            write_number(&mut table, "ordinal", blobs.len())?;
            write_number(&mut table, "original_size", blob.len())?;
            blobs.push(blob);
        }
    }

    let mut file = b"KPAK\x01\0\0\0".to_vec();
    file.resize(64, 0);
    if compress {
        file.extend(u32::try_from(blobs.len())?.to_le_bytes());
        for blob in &blobs {
            let frame = compress_to_vec(&blob[..], CompressionLevel::Fastest);
            file.extend(u32::try_from(frame.len())?.to_le_bytes());
            file.extend(frame);
        }
        write_text(&mut table, "compression_scheme", "zstd-per-kernel")?;
        write_number(&mut table, "zstd_offset", 64)?;
        write_number(&mut table, "zstd_size", file.len() - 64)?;
    } else {
        write_text(&mut table, "compression_scheme", "none")?;
        write_str(&mut table, "blobs")?;
        write_array_len(&mut table, blobs.len().try_into()?)?;
        for blob in &blobs {
            write_map_len(&mut table, 2)?;
            write_number(&mut table, "offset", file.len())?;
            write_number(&mut table, "size", blob.len())?;
            file.extend(*blob);
        }
    }
    let table_offset = file.len() as u64;
    file[8..16].copy_from_slice(&table_offset.to_le_bytes());
    file.extend(table);
    Ok(file)
}

pub(crate) fn write_text(map: &mut Vec<u8>, key: &str, value: &str) -> Result<()> {
    write_str(map, key)?;
    Ok(write_str(map, value)?)
}

pub(crate) fn write_number(map: &mut Vec<u8>, key: &str, value: usize) -> Result<()> {
    write_str(map, key)?;
    Ok(write_uint(map, value as u64).map(drop)?)
}

/// An offload bundle of these targets' code.
pub(crate) fn bundle(builds: &[(&str, &[u8])]) -> Vec<u8> {
    let mut end = 0;
    let places = builds.iter().map(|(target, code)| {
        end += code.len();
        (*target, end - code.len()..end)
    });
    let mut bundle = bundle_table(&Vec::from_iter(places));
    builds.iter().for_each(|(_, code)| bundle.extend(*code));
    bundle
}

/// The start of a bundle, given each target's place in what follows it.
pub(crate) fn bundle_table(entries: &[(&str, Range<usize>)]) -> Vec<u8> {
    const TRIPLE: &str = "hipv4-amdgcn-amd-amdhsa--";
    let size =
        32 + entries.iter().map(|(target, _)| 24 + TRIPLE.len() + target.len()).sum::<usize>();
    let mut table = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &words([entries.len()])].concat();
    for (target, place) in entries {
        table.extend(words([size + place.start, place.len(), TRIPLE.len() + target.len()]));
        table.extend(TRIPLE.bytes().chain(target.bytes()));
    }
    table
}

/// A compressed bundle of version 3, which states that its zlib stream holds `size` bytes.
pub(crate) fn compressed_bundle(stream: &[u8], size: usize) -> Vec<u8> {
    [b"CCOB\x03\0\0\0", &words([32 + stream.len(), size, 0])[..], stream].concat()
}

/// A static archive.
pub(crate) fn archive(members: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<u8> {
    let mut archive = b"!<arch>\n".to_vec();
    for (number, member) in members.into_iter().enumerate() {
        let (name, member) = (format!("{number}.o/"), member.as_ref());
        archive.extend(format!("{name:48}{:<10}`\n", member.len()).bytes());
        archive.extend(member);
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    archive
}
