//! Static archives, with the long names of GNU, BSD and Windows.

use super::{Part, Visit};
use crate::region::{Region, decimal};
use crate::{Cause, Origin};

pub(super) const MAGIC: &[u8] = b"!<arch>\n";
pub(super) const THIN_MAGIC: &[u8] = b"!<thin>\n";
const HEADER_SIZE: u64 = 60;

/// Visits each member, leaving out the tables of symbols and names.
pub(crate) fn members<'a>(archive: Region<'a>, visit: &mut impl Visit<'a>) -> Result<(), Cause> {
    if archive.bytes.starts_with(THIN_MAGIC) {
        return Err(Cause::ThinArchive);
    }
    let number = |field| decimal(field).ok_or(Cause::Malformed("member header"));
    let mut long_names = archive.range(0, 0)?;
    let mut at = MAGIC.len() as u64;
    while at < archive.len() {
        let header = archive.range(at, HEADER_SIZE)?;
        let data = archive.range(at + HEADER_SIZE, number(header.range(48, 10)?.bytes)?)?;
        at = (at + HEADER_SIZE + data.len()).next_multiple_of(2);

        let (name, data) = match header.range(0, 16)?.bytes.trim_ascii_end() {
            b"//" => {
                long_names = data;
                continue;
            }
            [b'/', offset @ ..] => match decimal(offset) {
                Some(offset) => (long_names.name(offset, b'\n')?, data),
                None => continue,
            },
            [b'#', b'1', b'/', length @ ..] => {
                let length = number(length)?;
                (data.range(0, length)?.name(0, 0)?, data.from(length)?)
            }
            name => (name, data),
        };
        if !name.starts_with(b"__.SYMDEF") {
            visit(Part::file(data, Origin::member(name.strip_suffix(b"/").unwrap_or(name))))?;
        }
    }
    Ok(())
}
