//! Which files to read, and which of them belong together.
//!
//! rocprofv3 writes the same samples in each format that it is asked for, and only the names of
//! its files say so. Reading them all would count every sample twice.

use std::io::Read;
use std::path::{Path, PathBuf};

use wavesym::Recording;
use wavesym::file::{InputFile, Walk};

use super::format::{Find, Format};
use crate::intern::Map;
use crate::read::Text;
use crate::{Error, Limits, ReadError};

const RESULTS: &str = "results.json";
const SAMPLES: &str = "pc_sampling_";
const KERNEL_TRACE: &str = "kernel_trace.csv";
const STATS: &str = "stats_";
pub(super) const NO_SAMPLES_OF_ITS_OWN: &str =
    "a kernel trace or a recording has no samples of its own; give it together with them";
/// How much of a file in a folder is read to tell whether it is a profile.
const SNIFFED: u64 = 8 << 10;

/// A file to read.
pub(super) struct Job {
    pub(super) path: PathBuf,
    /// Files with the same samples, to read only if this one has none.
    pub(super) copies: Vec<PathBuf>,
    /// Whether it is a `code.json` that was found in a folder.
    pub(super) is_found_listing: bool,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) jobs: Vec<Job>,
    pub(super) recordings: Vec<PathBuf>,
    /// The kernel traces that were named, by their names.
    kernel_traces: Map<String, Vec<PathBuf>>,
    /// The only one, if all the files are of one process.
    sole_trace: Option<PathBuf>,
}

impl Plan {
    pub(super) fn new(paths: &[impl AsRef<Path>], limits: &Limits) -> Result<Self, Error> {
        let mut plan = Self::default();
        // By real path, so that a file that is given twice counts once.
        let mut files = Map::default();
        for path in paths.iter().map(AsRef::as_ref) {
            let found = if Recording::is_at(path) {
                plan.recordings.push(path.into());
                continue;
            } else if path.is_dir() {
                profiles_under(path, limits)?
            } else if sniff(path, limits, |head| Format::of(head, path).ok())
                == Some(Some(Format::KernelTrace))
            {
                plan.kernel_traces.entry(name(path).into()).or_default().push(path.into());
                continue;
            } else {
                vec![(path.into(), Find::Profile)]
            };
            for (path, find) in found {
                files.entry(real(&path)).or_insert((path, find));
            }
        }

        let original = |path: &PathBuf| files.get_index_of(&real(&original_of(path)?));
        let mut jobs: Map<usize, Job> = Map::default();
        for (index, (path, _)) in files.values().enumerate() {
            let owner = original(path).unwrap_or(index);
            let job = jobs.entry(owner).or_insert_with(|| {
                let (path, find) = files[owner].clone();
                Job { path, copies: Vec::new(), is_found_listing: find == Find::Listing }
            });
            job.copies.extend((owner != index).then(|| path.clone()));
        }
        plan.jobs = jobs.into_values().collect();

        let process = |job: &Job| original_of(&job.path).unwrap_or_else(|| job.path.clone());
        let is_alone = || plan.jobs.windows(2).all(|pair| process(&pair[0]) == process(&pair[1]));
        let mut traces = plan.kernel_traces.values().flatten();
        let first = traces.next();
        plan.sole_trace = first.filter(|_| traces.next().is_none() && is_alone()).cloned();

        let helper = first.or(plan.recordings.first());
        match helper.filter(|_| plan.jobs.is_empty()) {
            Some(path) => Err(ReadError::Content(NO_SAMPLES_OF_ITS_OWN.into()).in_file(path)),
            None => Ok(plan),
        }
    }

    /// The kernel trace of the process that wrote a CSV file. Dispatch ids belong to a process,
    /// so one with another name is only taken if there is no other process that it could be from.
    pub(super) fn kernel_trace(&self, samples: &Path) -> Option<PathBuf> {
        let prefix = name(samples).rsplit_once(SAMPLES).map(|(prefix, _)| prefix);
        let beside = prefix.map(|prefix| samples.with_file_name(format!("{prefix}{KERNEL_TRACE}")));
        let namesakes = beside.as_deref().and_then(|beside| self.kernel_traces.get(name(beside)));
        let namesake = namesakes.filter(|all| all.len() == 1).map(|only| &only[0]);
        beside.filter(|beside| beside.is_file()).or(self.sole_trace.as_ref().or(namesake).cloned())
    }
}

pub(super) fn is_named_as_profile(path: &Path) -> bool {
    name(path).ends_with(&format!("_{RESULTS}")) || original_of(path).is_some()
}

/// The file that has the same samples as this one, and says more about them.
fn original_of(path: &Path) -> Option<PathBuf> {
    let stem = name(path).strip_suffix(".csv")?;
    match stem.rsplit_once(SAMPLES) {
        Some((prefix, _)) => Some(path.with_file_name(format!("{prefix}{RESULTS}"))),
        None => Some(path.with_file_name(stem.strip_prefix(STATS)?).join("code.json")),
    }
}

fn profiles_under(folder: &Path, limits: &Limits) -> Result<Vec<(PathBuf, Find)>, Error> {
    let mut profiles = Vec::new();
    let Walk { files, problems, .. } = Walk::new(folder, |_, _| true);
    if let Some(problem) = problems.into_iter().next() {
        return Err(problem.into());
    }
    for path in files {
        match sniff(&path, limits, |head| Find::of(head, &path)) {
            Some(Find::Other) => {}
            Some(find) => profiles.push((path, find)),
            // One that cannot be opened must not go unnoticed.
            None if is_named_as_profile(&path) => profiles.push((path, Find::Profile)),
            None => {}
        }
    }
    if profiles.is_empty() {
        let advice = "this folder has no results.json, PC-sampling CSV, code.json or stats CSV";
        return Err(ReadError::Content(advice.into()).in_file(folder));
    }
    Ok(profiles)
}

/// Looks at the start of a regular file. A pipe cannot be read twice, so it is left alone.
fn sniff<T>(path: &Path, limits: &Limits, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let file = InputFile::open(path).ok()?.into_file();
    Text::new(file.take(SNIFFED), limits).until_padding().head().ok().map(look)
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
