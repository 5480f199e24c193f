//! Where the time goes: samples merged by object content and address, and their totals.

mod activity;
mod cells;
mod listings;
mod notes;
mod site;
mod sources;
mod tables;
mod tally;
mod totals;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use activity::{Activity, Stall};
pub use cells::{Cell, Columns};
pub(crate) use listings::control_flow;
pub use listings::{CountedLine, Listing};
pub use notes::{Note, Object, Origin, Unresolved};
pub(crate) use site::Level;
pub use site::{Frame, Function, Site};
pub use sources::SampledFile;
pub(crate) use tables::{Call, CodePlace, Tables};
pub use tally::{Tally, Traced};
pub use totals::{By, Rank, Subject, Top, Total};

use crate::Error;
use crate::intern::Set;

/// What a report's weights count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    /// PC samples.
    #[default]
    Samples,
    /// A thread trace's cycles of latency, which include those spent stalled.
    Cycles,
}

impl Unit {
    /// `samples` or `cycles`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Samples => "samples",
            Self::Cycles => "cycles",
        }
    }
}

/// The samples of one or many processes, each with its instruction, function and inline stack.
///
/// A report is plain data that holds no file open. It can be serialised with serde, sent to
/// another process and [merged](Self::merge) there.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub(crate) unit: Unit,
    pub(crate) files: Vec<PathBuf>,
    /// Kernel traces, the files of objects, and profiles that were left out.
    pub(crate) related_files: Vec<PathBuf>,
    pub(crate) notes: Set<Note>,
    pub(crate) tables: Tables,
    /// The profiler's copy of each source file that it saved beside a listing.
    pub(crate) snapshots: BTreeMap<String, String>,
    /// Whether exports may carry the source files that they leave out by default.
    pub(crate) allows_withheld_sources: bool,
}

impl Report {
    /// What the weights count.
    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// The files that the samples came from.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }

    /// Every file that an export must not replace: the profiles, the other files of the same runs,
    /// and their objects and sources.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let copies = self.snapshots.values().map(String::as_str);
        let sources = self.sampled_files().into_keys().chain(copies).map(Path::new);
        self.files().chain(self.related_files.iter().map(PathBuf::as_path)).chain(sources)
    }

    /// The distinct code objects that have samples, found or not.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = &Object> {
        self.tables.objects.values()
    }

    /// What the reader of the report should know about its inputs.
    pub fn notes(&self) -> impl ExactSizeIterator<Item = &Note> + Clone {
        self.notes.iter()
    }

    /// A sentence for each of the [notes](Self::notes), and for each object that is missing or inferred.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        let doubtful = self.objects().filter(|object| !matches!(object.origin, Origin::Named(_)));
        self.notes().map(ToString::to_string).chain(doubtful.map(ToString::to_string))
    }

    /// Whether every file could be read, and to its proper end.
    pub fn is_complete(&self) -> bool {
        !self.notes.iter().any(Note::is_loss)
    }

    /// The sum of everything, resolved or not.
    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.tables.sites.values().for_each(|tally| total += tally);
        total
    }

    /// Every site and its tally, in no particular order. Some may have no samples.
    ///
    /// An instruction of a device function is one site for each kernel that called it.
    pub fn sites(&self) -> impl ExactSizeIterator<Item = (Site<'_>, &Tally)> {
        self.tables.sites.iter().map(|(place, tally)| (Site { tables: &self.tables, place }, tally))
    }

    pub(crate) fn sampled_sites(&self) -> impl Iterator<Item = (Site<'_>, &Tally)> {
        self.sites().filter(|(_, tally)| tally.weight() > 0)
    }

    /// Forgets all samples but those of the kernels that `keep` accepts.
    pub fn retain_kernels(&mut self, keep: impl FnMut(Function<'_>) -> bool) {
        let kept: Vec<_> = self.tables.functions().map(keep).collect();
        for (place, tally) in &mut self.tables.sites {
            if !place.kernel.is_some_and(|id| kept[id.index()]) {
                *tally = Tally::default();
            }
        }
    }

    /// Adds the samples of another report. Objects are the same if their bytes are.
    ///
    /// The totals do not depend on the order in which reports are merged. It is an error, which
    /// changes nothing, if one report counts samples and the other cycles.
    pub fn merge(&mut self, other: Self) -> Result<(), Error> {
        if self.tables.sites.is_empty() {
            (self.unit, self.tables) = (other.unit, other.tables);
        } else if self.unit == other.unit || other.tables.sites.is_empty() {
            self.tables.merge(other.tables);
        } else {
            return Err(Error::MixedUnits);
        }
        self.files.extend(other.files);
        self.related_files.extend(other.related_files);
        self.notes.extend(other.notes);
        for (path, copy) in other.snapshots {
            self.snapshots.entry(path).or_insert(copy);
        }
        Ok(())
    }

    pub(crate) fn note(&mut self, note: Note) {
        self.notes.insert(note);
    }
}
