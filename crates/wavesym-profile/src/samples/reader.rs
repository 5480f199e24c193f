//! From one file to a [`Report`] of its own.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use wavesym::find::Finder;
use wavesym::{Record, Recording};

use super::format::{self, Format};
use super::listing::{self, ListingReader};
use super::pcs::PcList;
use super::plan::{self, Job, Plan};
use super::profile::Profile;
use super::table::SampleTable;
use super::{Options, names, results, symbolize};
use crate::intern::Set;
use crate::objects::Search;
use crate::read::{self, Text, json};
use crate::report::{Note, Report};
use crate::{Error, ReadError};

/// What the files of one report share. They may be read on any threads.
pub(super) struct Reader<'a> {
    options: &'a Options<'a>,
    plan: &'a Plan,
    finder: Finder,
    done: AtomicU64,
    total: u64,
}

/// What one file holds.
#[derive(Default)]
struct Contents {
    profiles: Vec<Profile>,
    notes: Vec<Note>,
    /// The other files that were read with it, such as its kernel trace.
    related_files: Vec<PathBuf>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(plan: &'a Plan, options: &'a Options<'a>) -> Result<Self, Error> {
        let sizes = plan.jobs.iter().filter_map(|job| Some(job.path.metadata().ok()?.len()));
        let finder = options.search.finder()?;
        Ok(Self { options, plan, finder, done: AtomicU64::new(0), total: sizes.sum() })
    }

    /// Adds what the search for objects came across.
    pub(super) fn finish(self, report: &mut Report) {
        for problem in self.finder.problems() {
            report.note(Note::Unreadable(problem.to_string()));
        }
        report.related_files.extend_from_slice(&self.options.search.paths);
        report.related_files.extend(self.finder.files());
    }

    pub(super) fn job(&self, job: &Job) -> Result<Report, Error> {
        let mut json = self.file(&job.path);
        let weight = json.as_ref().map_or(0, |report| report.total().weight());
        // Both are written at the end of a run, so a kill may cut one off and leave the other whole.
        if weight == 0 || !json.as_ref().is_ok_and(Report::is_complete) {
            let mut tables = Report::default();
            job.tables.iter().try_for_each(|table| tables.merge(or_left_out(self.file(table))))?;
            if tables.total().weight() > weight {
                tables.notes.extend(or_left_out(json).notes);
                json = Ok(tables);
            } else if let Ok(report) = &mut json {
                report.notes.extend(tables.notes.into_iter().filter(Note::is_loss));
            }
        }
        let mut report = json?;
        report.related_files.extend(job.tables.iter().chain([&job.path]).cloned());
        Ok(report)
    }

    fn file(&self, path: &Path) -> Result<Report, Error> {
        let text =
            Text::new(WithProgress(self.plan.open(path)?, self), &self.options.search.limits);
        self.report(path, text, self.plan.is_on_disk(path))
    }

    pub(super) fn report(
        &self,
        path: &Path,
        text: Text<'_>,
        on_disk: bool,
    ) -> Result<Report, Error> {
        let mut contents = Contents::default();
        let outcome = self.contents(path, text, &mut contents);
        let Contents { profiles, mut notes, related_files } = contents;
        match outcome {
            Err(Error::Read { cause: ReadError::CutOff, .. }) => {
                notes.push(Note::CutOff(path.into()))
            }
            Err(error) => return Err(error),
            Ok(()) if profiles.iter().any(Profile::has_samples) => {}
            Ok(()) => notes.push(Note::NoSamples(path.into())),
        }

        let mut report = Report::default();
        report.notes.extend(notes);
        report.related_files = related_files;
        for mut profile in profiles.into_iter().filter(Profile::has_samples) {
            for (&id, loaded) in &mut profile.objects {
                loaded.wanted.id.get_or_insert(id);
                loaded.wanted.mentioned_in = on_disk.then(|| path.into());
            }
            // The masks that survived are those with few lanes, so their mean would mislead.
            if profile.rounded {
                profile.raw_sites.iter_mut().for_each(|raw| raw.tally.forget_lanes());
                report.note(Note::RoundedMasks(path.into()));
            }
            report.merge(symbolize::report(profile, &self.finder, self.options))?;
            report.files = vec![path.into()];
        }
        if report.files.is_empty() {
            report.related_files.push(path.into());
        }
        let listing = names::main_file(path);
        if on_disk && listing.ends_with(names::LISTING) {
            report.add_snapshots(&listing, &self.options.search);
        }
        Ok(report)
    }

    /// Reads a file of any format. What came before an error is still added to `contents`.
    fn contents(
        &self,
        path: &Path,
        mut text: Text<'_>,
        contents: &mut Contents,
    ) -> Result<(), Error> {
        let in_file = |cause: ReadError| cause.in_file(path);
        let outcome = match Format::of(&mut text, path).map_err(in_file)? {
            Format::Json => read_json(text, &mut contents.profiles),
            Format::Stats => {
                let mut listing = ListingReader::default();
                let outcome = listing.read_csv(text);
                contents.profiles.push(listing.into_profile());
                outcome
            }
            Format::Samples => {
                let trace = self.plan.kernel_trace(path);
                let mut table = self.table(trace.as_deref(), &mut contents.notes);
                contents.notes.extend(trace.is_none().then(|| Note::NoKernelTrace(path.into())));
                contents.related_files.extend(trace);
                let outcome = table.read_samples(text);
                contents.profiles.push(table.into_profile());
                outcome
            }
            Format::Pcs => {
                let recording = self.recording(path, &mut contents.related_files)?;
                let mut list = PcList::new(&recording);
                let outcome = list.read(text);
                contents.notes.extend(list.unreadable.drain(..).map(Note::Unreadable));
                contents.profiles.push(list.into_profile());
                outcome
            }
            Format::KernelTrace => Err(ReadError::Content(plan::NO_SAMPLES_OF_ITS_OWN.into())),
        };
        outcome.map_err(in_file)
    }

    /// A table for samples, which knows the kernels in `trace`.
    fn table(&self, trace: Option<&Path>, notes: &mut Vec<Note>) -> SampleTable {
        let mut table = SampleTable::default();
        let Some(trace) = trace else { return table };
        let outcome = self.plan.open(trace).and_then(|source| {
            let mut text = Text::new(source, &self.options.search.limits);
            text.end_at_padding();
            table.read_kernels(text).map_err(|cause| cause.in_file(trace))
        });
        if let Err(Error::Read { cause: ReadError::CutOff, .. }) = outcome {
            notes.push(Note::CutOff(trace.into()));
        } else if let Err(error) = outcome {
            notes.push(Note::LeftOut(error.to_string()));
            return SampleTable::default();
        }
        table
    }

    /// The recording for a list of PCs: the one that was given, or that the list is in.
    fn recording(&self, list: &Path, files: &mut Vec<PathBuf>) -> Result<Recording, Error> {
        let given = self.plan.recordings.iter().chain(&self.options.search.paths);
        let given: Set<_> =
            given.filter(|path| Recording::is_at(path)).map(|path| &**path).collect();
        let around = list.parent().filter(|folder| Recording::is_at(folder));
        let path = if given.len() == 1 { Some(given[0]) } else { around };
        let Some(path) = path else {
            let advice =
                "a list of PCs needs the one recording of its process; give its folder too";
            return Err(ReadError::Content(advice.into()).in_file(list));
        };
        let Search { remap, limits, .. } = &self.options.search;
        let recording = Recording::open_with(path, remap, &limits.files)?;
        files.push(Recording::manifest_path(path));
        files.extend(recording.records().iter().filter_map(Record::file).collect::<Set<_>>());
        Ok(recording)
    }
}

/// The report, or an empty one that says why there is none.
fn or_left_out(report: Result<Report, Error>) -> Report {
    report.unwrap_or_else(|error| {
        let mut empty = Report::default();
        empty.note(Note::LeftOut(error.to_string()));
        empty
    })
}

fn read_json(text: Text<'_>, profiles: &mut Vec<Profile>) -> read::Result<()> {
    let mut json = json::Reader::new(text);
    let mut listing = ListingReader::default();
    let mut known = false;
    let outcome = json.object(|json, key| {
        known |= [results::KEY, listing::KEY].contains(&key);
        match key {
            results::KEY => json.array(|json| results::read_process(json, profiles)),
            listing::KEY if json.peek()? == b'[' => listing.read_json(json),
            _ => json.skip(),
        }
    });
    profiles.push(listing.into_profile());
    outcome?;
    if known { json.finish() } else { Err(ReadError::Content(format::UNKNOWN.into())) }
}

/// A file whose reading counts as progress.
struct WithProgress<'a>(Box<dyn Read + Send>, &'a Reader<'a>);

impl Read for WithProgress<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, Reader { options, done, total, .. }) = self;
        let length = file.read(buffer)?;
        let done = done.fetch_add(length as u64, Relaxed) + length as u64;
        (options.progress)(done, done.max(*total));
        Ok(length)
    }
}
