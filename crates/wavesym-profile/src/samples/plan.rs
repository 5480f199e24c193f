//! Which files to read, and which of them belong together.

use std::io::Read;
use std::path::{Path, PathBuf};

use wavesym::Recording;
use wavesym::internal::InputFile;

use super::folder::Folder;
use super::format::{Format, Head};
use super::pipes::Pipes;
use super::{copies, names, unsupported};
use crate::intern::{Map, Set};
use crate::read::input::{self, plain_name};
use crate::report::Note;
use crate::{Error, Limits, ReadError};

pub(super) const NO_SAMPLES_OF_ITS_OWN: &str =
    "a kernel trace or a recording has no samples of its own; give it together with them";

/// A file to read.
#[derive(Clone)]
pub(super) struct Job {
    pub(super) path: PathBuf,
    /// A hash of the start of its text.
    pub(super) head: Option<u64>,
    /// The CSV files with the same samples, to read only if this one lacks some.
    pub(super) tables: Vec<PathBuf>,
    /// Whether it is a `code.json` that was found in a folder.
    pub(super) is_found_listing: bool,
    /// Whether it was found in a folder that has other profiles than listings.
    pub(super) was_found_with_profiles: bool,
}

impl Job {
    pub(super) fn new(path: PathBuf, head: &Head) -> Self {
        let head = head.hash();
        let tables = Vec::new();
        Self { path, head, tables, is_found_listing: false, was_found_with_profiles: false }
    }
}

/// Profiles by their real paths, so that one that is given twice counts once.
pub(super) type Files = Map<PathBuf, Job>;

fn add(files: &mut Files, job: Job) {
    files.entry(job.path.canonicalize().unwrap_or_else(|_| job.path.clone())).or_insert(job);
}

/// The index in `files` of the file at `path`, as it was written or compressed.
pub(super) fn position(files: &Files, path: &Path) -> Option<usize> {
    input::possible_names(path).find_map(|path| files.get_index_of(&path.canonicalize().ok()?))
}

/// A job for each file, except that a CSV file joins the job of the JSON that has its samples.
fn jobs(files: &Files) -> Vec<Job> {
    let main_files = files.values().zip(0..).filter(|(job, _)| names::json_of(&job.path).is_none());
    let by_name =
        Map::from_iter(main_files.map(|(job, index)| (names::main_file(&job.path), index)));
    let index_of = |json: PathBuf| by_name.get(&json).copied().or_else(|| position(files, &json));
    let mut jobs: Map<usize, Job> = Map::default();
    for (index, file) in files.values().enumerate() {
        let owner = names::json_of(&file.path).and_then(index_of).unwrap_or(index);
        let job = jobs.entry(owner).or_insert_with(|| files[owner].clone());
        job.tables.extend((owner != index).then(|| file.path.clone()));
    }
    jobs.into_values().collect()
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) jobs: Vec<Job>,
    pub(super) recordings: Vec<PathBuf>,
    /// The copies that are left out.
    pub(super) copies: Vec<Note>,
    /// The archives of profiles, and the processes that left only a database.
    pub(super) unread: Vec<Note>,
    pipes: Pipes,
    /// The kernel traces that were named, by their names.
    kernel_traces: Map<String, Vec<PathBuf>>,
    /// The only kernel trace, if there is just one and all the files are of one process.
    sole_trace: Option<PathBuf>,
}

impl Plan {
    /// The plan, and an error for each profile or folder that could not be added to it.
    pub(super) fn new(
        paths: &[impl AsRef<Path>],
        limits: &Limits,
    ) -> Result<(Self, Vec<Error>), Error> {
        let mut plan = Self::default();
        let mut files = Files::default();
        let mut failures = Vec::new();
        let mut databases = Vec::new();
        for path in paths.iter().map(AsRef::as_ref).collect::<Set<_>>() {
            let label = input::label(path);
            let failed = |error| ReadError::from(error).in_file(label);
            let head = if Pipes::is_pipe(path) {
                plan.pipes.add(path, limits).map_err(failed)?
            } else if Recording::is_at(path) {
                plan.recordings.push(path.into());
                continue;
            } else if path.is_dir() {
                let folder = Folder::search(path, limits);
                folder.profiles.into_iter().for_each(|job| add(&mut files, job));
                failures.extend(folder.failures);
                databases.extend(folder.databases);
                plan.unread.extend(folder.archives.iter().map(|path| {
                    let advice =
                        "the profiles in this archive are not counted; unpack it to add them";
                    Note::Unreadable(format!("{}: {advice}", path.display()))
                }));
                continue;
            } else {
                // A path that is not there is a slip of the user's, and not a damaged rank.
                path.symlink_metadata().map_err(failed)?;
                Head::of_file(path, limits)
            };
            if head.format == Some(Format::KernelTrace) {
                plan.kernel_traces.entry(plain_name(label).into()).or_default().push(label.into());
            } else {
                add(&mut files, Job::new(label.into(), &head));
            }
        }
        plan.copies = copies::remove(&mut files, limits);
        plan.jobs = jobs(&files);

        let processes: Set<_> = plan.jobs.iter().map(|job| names::main_file(&job.path)).collect();
        databases.retain(|(_, json)| !processes.contains(json));
        let note = |(path, _): &(PathBuf, _)| format!("{}: {}", path.display(), unsupported::ROCPD);
        plan.unread.extend(databases.iter().map(note).map(Note::Unreadable));

        let traces = Vec::from_iter(plan.kernel_traces.values().flatten());
        if traces.len() == 1 && processes.len() == 1 {
            plan.sole_trace = Some(traces[0].clone());
        }
        match traces.first().copied().or(plan.recordings.first()) {
            Some(path) if plan.jobs.is_empty() && failures.is_empty() => {
                Err(ReadError::Content(NO_SAMPLES_OF_ITS_OWN.into()).in_file(path))
            }
            _ => Ok((plan, failures)),
        }
    }

    /// Opens a profile or a kernel trace. It waits on a pipe only if the user named that.
    pub(super) fn open(&self, path: &Path) -> Result<Box<dyn Read + Send>, Error> {
        if let Some(pipe) = self.pipes.open(path) {
            return pipe.map_err(|error| ReadError::from(error).in_file(path));
        }
        if path.is_symlink() && !path.exists() {
            return Err(ReadError::BrokenLink.in_file(path));
        }
        Ok(Box::new(InputFile::open(path)?.into_file()))
    }

    /// Whether other files of the same run may be beside this one.
    pub(super) fn is_on_disk(&self, path: &Path) -> bool {
        path != input::STANDARD_INPUT || !self.pipes.contains(path)
    }

    /// The kernel trace of the process that wrote a CSV file. Dispatch ids belong to a process,
    /// so one with another name is only taken if there is no other process that it could be from.
    pub(super) fn kernel_trace(&self, samples: &Path) -> Option<PathBuf> {
        // A profile that came as a stream has no plan, and its name is no path.
        if self.jobs.is_empty() {
            return None;
        }
        let own = names::kernel_trace_of(samples);
        let same_name = own.as_deref().and_then(|own| self.kernel_traces.get(plain_name(own)));
        let only_same_name = same_name.filter(|all| all.len() == 1).map(|only| &only[0]);
        let beside = own.as_deref().and_then(input::stored);
        beside.or(self.sole_trace.as_ref().or(only_same_name).cloned())
    }
}
