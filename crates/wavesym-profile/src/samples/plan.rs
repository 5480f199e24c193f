//! Which files to read, and which of them belong together.

use std::io::Read;
use std::ops::Index;
use std::path::{Path, PathBuf};

use wavesym::Recording;
use wavesym::file::InputFile;

use super::folder::Folder;
use super::format::{Format, Head};
use super::pipes::Pipes;
use super::{copies, names, unread};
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
        let (head, tables) = (head.hash(), Vec::new());
        Self { path, head, tables, is_found_listing: false, was_found_with_profiles: false }
    }
}

/// Profiles by their real paths, so that one that is given twice counts once.
#[derive(Default)]
pub(super) struct Files(Map<PathBuf, Job>);

impl Files {
    fn add(&mut self, job: Job) {
        let real = job.path.canonicalize().unwrap_or_else(|_| job.path.clone());
        self.0.entry(real).or_insert(job);
    }

    pub(super) fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.0.values()
    }

    /// Where the file at `path` is among them, as it was written or compressed.
    pub(super) fn position(&self, path: &Path) -> Option<usize> {
        input::spellings(path).find_map(|path| self.0.get_index_of(&path.canonicalize().ok()?))
    }

    pub(super) fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let mut indexes = 0..;
        self.0.retain(|_, _| indexes.next().is_some_and(&keep));
    }

    /// A job for each, but for the CSV files whose JSON is there too.
    fn into_jobs(self) -> Vec<Job> {
        let is_main = |(_, file): &(usize, &Job)| names::json_of(&file.path).is_none();
        let main_files = self.jobs().enumerate().filter(is_main);
        let by_name: Map<_, _> =
            main_files.map(|(index, file)| (names::main_file(&file.path), index)).collect();
        let position = |json: PathBuf| by_name.get(&json).copied().or_else(|| self.position(&json));
        let mut jobs: Map<usize, Job> = Map::default();
        for (index, file) in self.jobs().enumerate() {
            let owner = names::json_of(&file.path).and_then(position).unwrap_or(index);
            let job = jobs.entry(owner).or_insert_with(|| self[owner].clone());
            job.tables.extend((owner != index).then(|| file.path.clone()));
        }
        jobs.into_values().collect()
    }
}

impl Index<usize> for Files {
    type Output = Job;

    fn index(&self, index: usize) -> &Job {
        &self.0[index]
    }
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) jobs: Vec<Job>,
    pub(super) recordings: Vec<PathBuf>,
    /// The copies that are left out.
    pub(super) copies: Vec<Note>,
    /// The processes that left only a database.
    pub(super) databases: Vec<Note>,
    pipes: Pipes,
    /// The kernel traces that were named, by their names.
    kernel_traces: Map<String, Vec<PathBuf>>,
    /// The only one, if all the files are of one process.
    sole_trace: Option<PathBuf>,
}

impl Plan {
    /// The plan, and what kept profiles out of it.
    pub(super) fn new(
        paths: &[impl AsRef<Path>],
        limits: &Limits,
    ) -> Result<(Self, Vec<Error>), Error> {
        let (mut plan, mut files) = (Self::default(), Files::default());
        let (mut failures, mut databases) = (Vec::new(), Vec::new());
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
                folder.profiles.into_iter().for_each(|job| files.add(job));
                failures.extend(folder.failures);
                databases.extend(folder.databases);
                continue;
            } else {
                // A path that is not there is a slip of the user's, and not a damaged rank.
                path.symlink_metadata().map_err(failed)?;
                Head::of_file(path, limits)
            };
            if head.format == Some(Format::KernelTrace) {
                plan.kernel_traces.entry(plain_name(label).into()).or_default().push(label.into());
            } else {
                files.add(Job::new(label.into(), &head));
            }
        }
        plan.copies = copies::remove(&mut files, limits);
        plan.jobs = files.into_jobs();

        let processes: Set<_> = plan.jobs.iter().map(|job| names::main_file(&job.path)).collect();
        databases.retain(|(_, json)| !processes.contains(json));
        let note = |(path, _): &(PathBuf, _)| format!("{}: {}", path.display(), unread::ROCPD);
        plan.databases = databases.iter().map(note).map(Note::Unreadable).collect();

        let mut traces = plan.kernel_traces.values().flatten();
        let first = traces.next();
        plan.sole_trace =
            first.filter(|_| traces.next().is_none() && processes.len() == 1).cloned();

        let helper = first.or(plan.recordings.first());
        match helper.filter(|_| plan.jobs.is_empty() && failures.is_empty()) {
            Some(path) => Err(ReadError::Content(NO_SAMPLES_OF_ITS_OWN.into()).in_file(path)),
            None => Ok((plan, failures)),
        }
    }

    /// The bytes of a profile or a kernel trace. No pipe is waited on but those that were given.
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
        let namesakes = own.as_deref().and_then(|own| self.kernel_traces.get(plain_name(own)));
        let namesake = namesakes.filter(|all| all.len() == 1).map(|only| &only[0]);
        let beside = own.as_deref().and_then(input::stored);
        beside.or(self.sole_trace.as_ref().or(namesake).cloned())
    }
}
