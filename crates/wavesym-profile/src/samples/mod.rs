//! From the files that profilers write to a [`Report`].
//!
//! Each file is read into a `Profile` for each process, in one pass and without its objects.
//! Then the objects are found, each distinct place is looked up once, and the result is merged.

mod copies;
mod describe;
mod folder;
mod format;
mod listing;
mod names;
mod outlines;
mod pcs;
mod pipes;
mod plan;
mod profile;
mod reader;
mod results;
mod sum;
mod symbolize;
mod table;
mod unsupported;

use std::io::Read;
use std::path::Path;

use wavesym::internal::parallel;

use crate::Error;
use crate::objects::Search;
use crate::read::Text;
use crate::report::Report;
use plan::Plan;
use reader::Reader;
use sum::Sum;

/// How to read profiles.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Where to look for code objects. Its limits and threads apply to the profiles too.
    pub search: Search,
    /// Whether to add all instructions of each sampled function, with its labels and loops, for
    /// [`Report::listings`].
    pub unsampled: bool,
    /// This is called now and then with the bytes that have been read, and the bytes in all.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { search: Search::default(), unsampled: false, progress: &|_, _| () }
    }
}

impl Report {
    /// Reads and merges profiles, each known by its content and perhaps compressed. A folder stands
    /// for the profiles under it, `-` for standard input, and a saved recording explains the lists
    /// of PCs that are given with it.
    ///
    /// A file that is cut off is no error, nor one that cannot be read while others have samples:
    /// see [`is_complete`](Self::is_complete).
    pub fn read(paths: &[impl AsRef<Path>], options: &Options<'_>) -> Result<Self, Error> {
        let (plan, failures) = Plan::new(paths, &options.search.limits)?;
        let reader = Reader::new(&plan, options)?;
        let mut sum = Sum::new(failures);
        let read = |job| reader.job(job);
        parallel::in_order(&plan.jobs, options.search.threads, read, |job, part| {
            sum.add(job, part)
        })?;
        let mut report = sum.finish(&plan)?;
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
}
