//! Tells a file's format from its first bytes.

use std::path::Path;

use super::{listing, pcs, plan, results, table};
use crate::ReadError;
use crate::read::csv::has_columns;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    /// `results.json` or `code.json`; the keys tell which.
    Json,
    Samples,
    Stats,
    KernelTrace,
    Pcs,
}

/// Files that users have at hand and that are no profile, with what to do instead.
const OTHERS: [(&[u8], &str); 5] = [
    (
        b"SQLite format 3",
        "this is a rocpd database, which is not read; run rocprofv3 with --output-format json",
    ),
    (b"\x7fELF", "this is a binary, not a profile; give it as a code object to be searched"),
    (b"\x1f\x8b", "this file is compressed; unpack it, or pipe it in and give -"),
    (b"\x28\xb5\x2f\xfd", "this file is compressed; unpack it, or pipe it in and give -"),
    (b"PK\x03\x04", "this is a zip archive or a workbook; unpack it, or save it as CSV"),
];
pub(super) const UNKNOWN: &str = "this is none of rocprofv3's results.json or PC-sampling CSV \
    (which has the columns Dispatch_Id and Instruction), a thread trace's code.json or stats CSV \
    (CodeObj, Vaddr, Instruction and Latency), or a list of PCs";

impl Format {
    pub(super) fn of(head: &[u8], path: &Path) -> Result<Self, ReadError> {
        let other = OTHERS.iter().find(|(magic, _)| head.starts_with(magic));
        Ok(match head.trim_ascii_start() {
            _ if let Some((_, advice)) = other => return Err(ReadError::Content((*advice).into())),
            // rocprofv3 makes its files before it fills them.
            [] if plan::is_named_as_profile(path) => return Err(ReadError::CutOff),
            [] => return Err(ReadError::Content("the file is empty, or holds no text".into())),
            [b'{', ..] => Self::Json,
            _ if has_columns(head, table::SAMPLE_COLUMNS) => Self::Samples,
            _ if has_columns(head, listing::COLUMNS) => Self::Stats,
            _ if has_columns(head, table::KERNEL_COLUMNS) => Self::KernelTrace,
            _ if pcs::is_list(head) => Self::Pcs,
            _ => return Err(ReadError::Content(UNKNOWN.into())),
        })
    }
}

/// What a file that was merely found in a folder is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Find {
    Profile,
    /// A `code.json`, which may have been made from a profile beside it.
    Listing,
    /// A trace folder has many other JSON files, and any list of numbers looks like PCs.
    Other,
}

impl Find {
    pub(super) fn of(head: &[u8], path: &Path) -> Self {
        let after = |key: &str| {
            let mut parts = head.split(|&byte| byte == b'"');
            let rest = parts.find(|part| *part == key.as_bytes()).and(parts.next())?;
            Some(Vec::from_iter(rest.iter().copied().filter(|byte| !byte.is_ascii_whitespace())))
        };
        match Format::of(head, path) {
            Ok(Format::Json) if after(results::KEY).is_some() => Self::Profile,
            Ok(Format::Json) if path.ends_with("code.json") => Self::Listing,
            Ok(Format::Json) if after(listing::KEY).is_some_and(|rest| rest == b":[[") => {
                Self::Listing
            }
            Ok(Format::Samples | Format::Stats) | Err(ReadError::CutOff) => Self::Profile,
            _ => Self::Other,
        }
    }
}
