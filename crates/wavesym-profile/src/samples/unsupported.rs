//! Files that users have at hand and that are not read: what each is, and what to do instead.

use std::path::Path;

use super::names;

pub(super) const SQLITE: &[u8] = b"SQLite format 3";
pub(super) const ELF: &[u8] = b"\x7fELF";
const ZIP: &[u8] = b"PK\x03\x04";
pub(super) const ROCPD: &str =
    "this is a rocpd database, which is not read; run rocprofv3 with --output-format json";

/// A database is known by a table or column in its schema, which its first pages have as text.
const DATABASES: [(&str, &str); 4] = [
    (
        "compute_workload",
        "this is rocprof-compute's analysis database, which is not read; give the workload's \
         folder, which has a results.json if PCs were sampled",
    ),
    ("rocpd_", ROCPD),
    ("\"BeginNs\"", ROCPROF_V1),
    ("\"KernelName\"", ROCPROF_V1),
];
const ROCPROF_V1: &str = "this is a database of rocprof v1, which has no PC samples; take them \
    with rocprofv3 --pc-sampling-beta-enabled --output-format json";
const OTHER_DATABASE: &str =
    "this is an SQLite database, not a profile; run rocprofv3 with --output-format json";

/// The advice for a file that starts with `head`, if it is of a kind that is known and not read.
pub(super) fn advice(head: &[u8], path: &Path) -> Option<&'static str> {
    let has = |name: &str| memchr::memmem::find(head, name.as_bytes()).is_some();
    Some(match head {
        _ if head.starts_with(SQLITE) => {
            DATABASES.iter().find(|(name, _)| has(name)).map_or(OTHER_DATABASE, |known| known.1)
        }
        _ if head.starts_with(ELF) => {
            "this is a binary, not a profile; give it as a code object to be searched"
        }
        _ if head.starts_with(ZIP) => {
            "this is a zip archive or a workbook; unpack it, or save it as CSV"
        }
        [b'B', b'Z', b'h', b'1'..=b'9', ..]
        | [0x04, 0x22, 0x4d, 0x18, ..]
        | [b'7', b'z', 0xbc, 0xaf, ..] => {
            "this file is compressed, but not with gzip, zstd or xz; unpack it, or pipe it in"
        }
        _ if is_tar(head) => "this is a tar archive; unpack it, and give the folder",
        _ if path.extension().is_some_and(|extension| extension == "att") => {
            "this is a raw thread trace, which is not read; give the ui_output folder or the stats \
             CSV that rocprofv3 decodes it to"
        }
        _ => return None,
    })
}

/// Whether `head` starts a tar or zip archive, and names a profile among its first files.
pub(super) fn is_archive_of_profiles(head: &[u8]) -> bool {
    let has = |name: &&str| memchr::memmem::find(head, name.as_bytes()).is_some();
    (is_tar(head) || head.starts_with(ZIP)) && [names::RESULTS, names::SAMPLES].iter().any(has)
}

fn is_tar(head: &[u8]) -> bool {
    matches!(head.get(257..263), Some(b"ustar\0" | b"ustar "))
}
