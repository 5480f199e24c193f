//! Files whose samples another file has too: backups, copies, and listings made from a profile.

use std::cmp::Ordering;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use wavesym::internal::InputFile;

use super::names;
use super::plan::{self, Files, Job};
use crate::intern::Map;
use crate::read::compression::decompressed;
use crate::report::{Note, Report, Site};
use crate::{Limits, ReadError};

/// Words of a path that say how a file is stored, and not which it is.
const FORMAT_WORDS: [&str; 6] = ["json", "csv", "gz", "zst", "zstd", "xz"];
/// A file is compared with at most this many that start the same way, so the time stays linear.
const MOST_COMPARED: usize = 16;

/// Removes the backups and copies of other `files`, and gives a note for each.
pub(super) fn remove(files: &mut Files, limits: &Limits) -> Vec<Note> {
    let mut left_out = Map::default();
    let mut by_head: Map<u64, Vec<usize>> = Map::default();
    for (index, job) in files.values().enumerate() {
        let original = names::backed_up(&job.path).and_then(|path| plan::position(files, &path));
        if let Some(original) = original.filter(|&original| original != index) {
            let (file, of) = (job.path.clone(), files[original].path.clone());
            left_out.insert(index, Note::Backup { file, of });
            continue;
        }
        let Some(alike) = job.head.map(|head| by_head.entry(head).or_default()) else { continue };
        let copy = alike.iter_mut().take(MOST_COMPARED).find_map(|earlier| {
            let order = compare(&files[*earlier], job, limits)?;
            // Of the two, one may have been cut off while it was copied.
            let shorter = if order.is_lt() { std::mem::replace(earlier, index) } else { index };
            Some((shorter, *earlier))
        });
        match copy {
            None => alike.push(index),
            Some((copy, kept)) => {
                let (file, by) = (files[copy].path.clone(), files[kept].path.clone());
                left_out.insert(copy, Note::Superseded { file, by });
            }
        }
    }
    let mut indexes = 0..;
    files.retain(|_, _| indexes.next().is_some_and(|index| !left_out.contains_key(&index)));
    left_out.into_values().collect()
}

/// The words and numbers in a path.
pub(super) fn words(path: &Path) -> Vec<String> {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let path = path.to_string_lossy();
    let words = path.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty() && !FORMAT_WORDS.contains(word)).map(Into::into).collect()
}

/// Which of two files is the longer, if one is a copy of the other.
///
/// The path of a copy adds to that of its original, as in `backup/7_results.json` and
/// `7_results (1).json`. Those of two ranks differ instead.
fn compare(a: &Job, b: &Job, limits: &Limits) -> Option<Ordering> {
    let mut paths = [words(&a.path), words(&b.path)];
    paths.sort_by_key(Vec::len);
    let mut longer = paths[1].iter();
    if !paths[0].iter().all(|word| longer.any(|other| other == word)) {
        return None;
    }
    let open = |job: &Job| {
        let file = InputFile::open(&job.path).ok()?.into_file();
        Some(BufReader::with_capacity(64 << 10, decompressed(file, limits).ok()?))
    };
    let (mut a, mut b) = (open(a)?, open(b)?);
    loop {
        let (left, right) = (until_cut(a.fill_buf())?, until_cut(b.fill_buf())?);
        let length = left.len().min(right.len());
        if length == 0 {
            return Some(left.len().cmp(&right.len()));
        }
        if left[..length] != right[..length] {
            return None;
        }
        a.consume(length);
        b.consume(length);
    }
}

fn until_cut(bytes: io::Result<&[u8]>) -> Option<&[u8]> {
    match bytes.map_err(ReadError::from) {
        Err(ReadError::CutOff) => Some(&[]),
        bytes => bytes.ok(),
    }
}

/// The samples of each instruction, under keys that survive the export of a report as a listing.
pub(super) struct InstructionCounts<'r> {
    /// Tools spell operands differently, so an instruction with an address is known by its mnemonic.
    by_address: Map<(u64, &'r str), u64>,
    by_text: Map<&'r str, u64>,
}

impl<'r> InstructionCounts<'r> {
    pub(super) fn of(report: &'r Report) -> Self {
        let mut counts = Self { by_address: Map::default(), by_text: Map::default() };
        // A listing has its unresolved samples in rows such as `[in no known code object]`.
        let text = |site: Site<'r>| site.text().filter(|text| !text.starts_with('['));
        for (site, tally) in report.sampled_sites() {
            let Some(text) = text(site) else { continue };
            let add = |sum: &mut u64| *sum = sum.saturating_add(tally.weight());
            add(counts.by_text.entry(text).or_default());
            // A CSV file has no addresses, and a listing of one has zeros.
            if let Some(address) = site.address().filter(|address| address.0 > 0) {
                let mnemonic = text.split(' ').next().unwrap_or(text);
                add(counts.by_address.entry((address.0, mnemonic)).or_default());
            }
        }
        counts
    }

    /// Whether each instruction of `listing` has at least as many samples here.
    pub(super) fn include(&self, listing: &InstructionCounts<'_>) -> bool {
        let covers = |here: Option<&u64>, there| here.is_some_and(|here| here >= there);
        if self.by_address.is_empty() || listing.by_address.is_empty() {
            listing.by_text.iter().all(|(text, samples)| covers(self.by_text.get(text), samples))
        } else {
            listing.by_address.iter().all(|(at, samples)| covers(self.by_address.get(at), samples))
        }
    }
}
