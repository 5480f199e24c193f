//! From the files that profilers write to a [`Report`].
//!
//! Each file is read into a `Profile` for each process, in one pass and without its objects.
//! Then the objects are found, each distinct place is looked up once, and the result is merged.

mod describe;
mod format;
mod listing;
mod pcs;
mod plan;
mod profile;
mod reader;
mod results;
mod symbolize;
mod table;

use std::io::Read;
use std::path::{Path, PathBuf};

use wavesym::parallel;

use crate::objects::Search;
use crate::read::Text;
use crate::report::{Note, Report, Unit};
use crate::{Error, ReadError};
use plan::{Job, Plan};
use reader::Reader;

/// How to read profiles.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Where to look for code objects. Its limits and threads apply to the profiles too.
    pub search: Search,
    /// Whether to add the instructions without samples of each function that has some, for
    /// [`Report::listings`].
    pub unsampled: bool,
    /// Is told now and then how many bytes have been read, and how many there are in all.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { search: Search::default(), unsampled: false, progress: &|_, _| () }
    }
}

impl Report {
    /// Reads and merges profiles, each known by its content. A folder stands for the profiles
    /// under it, and a saved recording explains the lists of PCs that are given with it.
    ///
    /// A file that is cut off is no error: see [`is_complete`](Self::is_complete).
    pub fn read(paths: &[impl AsRef<Path>], options: &Options<'_>) -> Result<Self, Error> {
        let plan = Plan::new(paths, &options.search.limits)?;
        let reader = Reader::new(&plan, options)?;
        let (mut report, mut listings) = (Self::default(), Self::default());
        let merge = |job: &Job, part: Result<Self, Error>| match part? {
            part if job.is_found_listing && part.unit == Unit::Samples => listings.merge(part),
            part => report
                .merge(part)
                .map_err(|mixed| ReadError::Content(mixed.to_string()).in_file(&job.path)),
        };
        parallel::in_order(&plan.jobs, options.search.threads, |job| reader.job(job), merge)?;

        // A listing of samples is only ever made from a profile.
        match report.files.first().filter(|_| report.unit == Unit::Samples).cloned() {
            Some(by) => listings.files.into_iter().for_each(|file| report.leave_out(file, &by)),
            None => report.merge(listings)?,
        }
        // Of many processes, some may well have run nothing on a GPU.
        if report.total().weight() > 0 {
            report.notes.retain(|note| !matches!(note, Note::NoSamples(_)));
        }
        reader.finish(&mut report);
        Ok(report)
    }

    /// Like [`read`](Self::read), for one profile that is in no file. `name` stands for it in
    /// messages, and no kernel trace or recording is looked for.
    pub fn from_reader(
        name: &str,
        source: impl Read,
        options: &Options<'_>,
    ) -> Result<Self, Error> {
        let plan = Plan::default();
        let reader = Reader::new(&plan, options)?;
        let text = Text::new(source, &options.search.limits);
        let mut report = reader.report(Path::new(name), text, false)?;
        reader.finish(&mut report);
        Ok(report)
    }

    fn leave_out(&mut self, file: PathBuf, by: &Path) {
        self.companions.push(file.clone());
        self.note(Note::Superseded { file, by: by.into() });
    }
}
