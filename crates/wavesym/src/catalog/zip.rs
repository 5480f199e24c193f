//! Wheels and other zip files.

use std::io::Cursor;

use wavesym_bundle::Format;
use wavesym_bundle::inflate::{Inflater, Method};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::CatalogError;
use super::discover::{Discovered, Discovery, Region};
use super::store::Stream;

pub(super) fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// Searches the members that are stored, and finds the deflated ones that are worth inflating.
pub(super) fn search(discovery: &Discovery<'_>, zip: &Region, bytes: &[u8]) -> Vec<Discovered> {
    let mut found = Vec::new();
    if let Err(cause) = members(discovery, zip, bytes, &mut found) {
        found.push(Discovered::Problem(cause.at(&zip.label)));
    }
    found
}

fn members(
    discovery: &Discovery<'_>,
    zip: &Region,
    bytes: &[u8],
    found: &mut Vec<Discovered>,
) -> Result<(), CatalogError> {
    let damaged = |cause: &str| CatalogError::Zip(cause.into());
    let unreadable = |error: ZipError| damaged(&format!("{error}; was its download cut short?"));
    discovery.check_nesting(zip.label.members.len())?;
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    discovery.count(zip, archive.len())?;
    let (mut room, mut inflater) = (bytes.len() as u64, Inflater::default());
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index).map_err(unreadable)?;
        let (offset, length) = (member.data_start().unwrap_or(u64::MAX), member.compressed_size());
        room = room.checked_sub(length).ok_or_else(|| damaged("its members overlap"))?;
        let data = bytes.get(offset as usize..).and_then(|rest| rest.get(..length as usize));
        let data = data.ok_or_else(|| damaged("a member is cut off"))?;

        let region = zip.part(offset, length, zip.label.member(member.name_raw()));
        let problem = |cause: CatalogError| Discovered::Problem(cause.at(&region.label));
        let is_wanted = |head: &[u8]| Format::detect(head).is_some() || is_zip(head);
        match member.compression() {
            _ if member.size() == 0 => {}
            _ if member.encrypted() => found.push(problem(damaged("the member is encrypted"))),
            CompressionMethod::STORE if is_wanted(data) => {
                found.extend(discovery.search_bytes(&region, data));
            }
            CompressionMethod::STORE => {}
            CompressionMethod::DEFLATE => match inflater.prefix(data, Format::PREFIX) {
                Ok(head) if is_wanted(&head) => {
                    let (place, checksum) = (region.place.clone(), Some(member.crc32()));
                    let (method, size) = (Method::Deflate, member.size());
                    found.push(discovery.stream(region, Stream { place, method, size, checksum }));
                }
                Ok(_) => {}
                Err(cause) => found.push(problem(cause.into())),
            },
            _ => found.push(problem(damaged("the member is not deflated; unzip it first"))),
        }
    }
    Ok(())
}
