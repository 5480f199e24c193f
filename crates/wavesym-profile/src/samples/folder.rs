//! The profiles among the files of a folder.

use std::path::{Path, PathBuf};

use wavesym::internal::{InputFile, Walk};

use super::format::{Format, Head};
use super::plan::{self, Job};
use super::{copies, listing, names, results, table, unsupported};
use crate::read::input::{broken_links, plain_name};
use crate::read::{Text, csv, json};
use crate::{Error, Limits, ReadError};

#[derive(Default)]
pub(super) struct Folder {
    /// An original comes before its copies.
    pub(super) profiles: Vec<Job>,
    /// The errors that may have hidden more profiles.
    pub(super) failures: Vec<Error>,
    /// The rocpd databases, each with the name that its process's `results.json` would have.
    pub(super) databases: Vec<(PathBuf, PathBuf)>,
    /// The archives of profiles. Each may hold other ranks, or only what was unpacked from it.
    pub(super) archives: Vec<PathBuf>,
}

impl Folder {
    pub(super) fn search(root: &Path, limits: &Limits) -> Self {
        let walk = Walk::new(root, |_, _| true);
        let mut folder = Self::default();
        for path in &walk.files {
            let head = Head::of_file(path, limits);
            if let Some(kind) = Kind::of(&head, path, limits) {
                let mut job = Job::new(path.clone(), &head);
                job.is_found_listing = kind == Kind::Listing;
                folder.profiles.push(job);
            } else if head.text.starts_with(unsupported::SQLITE) {
                folder.databases.extend(names::json_of_database(path).map(|j| (path.clone(), j)));
            } else if unsupported::is_archive_of_profiles(&head.text) {
                folder.archives.push(path.clone());
            }
        }
        folder.profiles.sort_by_cached_key(|job| copies::words(&job.path).len());
        let has_others = folder.profiles.iter().any(|job| !job.is_found_listing);
        folder.profiles.iter_mut().for_each(|job| job.was_found_with_profiles = has_others);

        folder.failures.extend(broken_links(&walk));
        folder.failures.extend(walk.problems.into_iter().map(Error::from));
        if folder.profiles.is_empty() {
            folder.failures.push(why_empty(root, &walk.files, limits));
        }
        folder
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Profile,
    /// A `code.json`, which may have been made from a profile beside it.
    Listing,
}

impl Kind {
    /// A trace folder has many other JSON files, and any list of numbers looks like PCs. But a file
    /// that is named as a profile and is damaged is taken, so that reading it says what is wrong.
    fn of(head: &Head, path: &Path, limits: &Limits) -> Option<Self> {
        let after = |key: &str| {
            let mut parts = head.text.split(|&byte| byte == b'"');
            let rest = parts.find(|part| *part == key.as_bytes()).and(parts.next())?;
            Some(Vec::from_iter(rest.iter().copied().filter(|byte| !byte.is_ascii_whitespace())))
        };
        let name = plain_name(path).to_ascii_lowercase();
        let is_csv = name.ends_with(".csv") || name.ends_with(".tsv");
        let is_table = |columns| is_csv || has_mostly_rows(&head.text, columns, limits);
        match head.format {
            Some(Format::Json) if after(results::KEY).is_some() => Some(Self::Profile),
            Some(Format::Json) if after(listing::KEY).is_some_and(|rest| rest == b":[[") => {
                Some(Self::Listing)
            }
            Some(Format::Samples) if is_table(table::SAMPLE_COLUMNS) => Some(Self::Profile),
            Some(Format::Stats) if is_table(listing::COLUMNS) => Some(Self::Profile),
            _ if head.is_unreadable && (is_csv || name.ends_with(".json")) => Some(Self::Profile),
            _ if names::is_profile(path) && !is_another_programs_json(path, limits) => {
                Some(if name == names::LISTING { Self::Listing } else { Self::Profile })
            }
            _ => None,
        }
    }
}

/// Whether most lines below the header are rows with a number in the first of the `columns`. A
/// script or a note may name the columns too.
fn has_mostly_rows(head: &[u8], columns: &[&str], limits: &Limits) -> bool {
    let Ok(mut csv) = csv::Reader::new(Text::new(head, limits), columns) else { return false };
    let Some(column) = csv.column(columns[0]) else { return false };
    let (mut rows, mut others) = (0, 0);
    loop {
        match csv.next_row() {
            Ok(true) if csv.try_number(column).is_some() => rows += 1,
            Ok(true) | Err(ReadError::Line { .. }) => others += 1,
            Ok(false) | Err(_) => return rows > others,
        }
    }
}

/// Whether it is sound JSON without a profile's keys. Many programs write a `results.json`.
fn is_another_programs_json(path: &Path, limits: &Limits) -> bool {
    let Ok(file) = InputFile::open(path) else { return false };
    let mut json = json::Reader::new(Text::new(file.into_file(), limits));
    if matches!(json.peek(), Ok(b'[')) {
        return json.skip().is_ok();
    }
    let mut is_profile = false;
    let outcome = json.object(|json, key| {
        is_profile |= key == results::KEY;
        if key != listing::KEY || json.peek()? != b'[' {
            return json.skip();
        }
        json.array(|row| {
            is_profile |= row.peek()? == b'[';
            row.skip()
        })
    });
    outcome.is_ok() && !is_profile
}

/// The error for a folder without profiles, with advice on the file that the user likely meant.
fn why_empty(root: &Path, files: &[PathBuf], limits: &Limits) -> Error {
    let advice = |path: &Path| {
        let mut text = Text::new(InputFile::open(path).ok()?.into_file(), limits);
        let head = text.head().ok().filter(|head| !head.starts_with(unsupported::ELF))?;
        match unsupported::advice(head, path) {
            Some(advice) => Some((!head.starts_with(unsupported::SQLITE), advice)),
            None => csv::has_columns(&head[..head.len().min(1 << 10)], table::KERNEL_COLUMNS)
                .then_some((true, plan::NO_SAMPLES_OF_ITS_OWN)),
        }
    };
    let lack = "this folder has no results.json, PC-sampling CSV, code.json or stats CSV";
    let advised = files.iter().filter_map(|path| Some((advice(path)?, path)));
    let message = match advised.min_by_key(|((is_no_database, _), _)| *is_no_database) {
        Some(((_, advice), path)) => format!("{lack}. {}: {advice}", path.display()),
        None => lack.into(),
    };
    ReadError::Content(message).in_file(root)
}
