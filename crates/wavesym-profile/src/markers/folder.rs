//! The folder that `rocprofv3 --att` writes: its traces, and the objects saved beside them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use wavesym::Module;
use wavesym::find::dumps_near;
use wavesym::internal::{InputFile, Walk, parallel};

use super::files::read_file_names;
use super::{Event, Funcmaps, Options, Stacks, Tally, Trace};
use crate::intern::Map;
use crate::read::input::{self, plain_name, stored};
use crate::read::json::Reader;
use crate::read::{self, Text};
use crate::{Error, Limits, ReadError};

const FILE_NAMES: &str = "filenames.json";
const OCCUPANCY: &str = "occupancy.json";
const LISTING: &str = "code.json";
/// How far below the given folder a trace may be. Each MPI rank can have a folder of its own.
const DEPTH: usize = 4;

/// One trace or many, on disk.
#[derive(Clone, Debug)]
pub struct TraceFolder {
    /// Each trace's folder, and its files of records with their shader engines.
    traces: Vec<(PathBuf, Vec<(u8, PathBuf)>)>,
    /// The dumps are sorted, so that those of one folder are together.
    dumps: Vec<PathBuf>,
    /// A message for each link to nothing that may have stood for a trace.
    broken_links: Vec<String>,
    options: Options,
}

impl TraceFolder {
    /// Finds the traces in or below `folder`: the folders that have `shaderdata_*.json` files.
    pub fn open(folder: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let folder = folder.as_ref();
        let refuse = |why: &str| Err(ReadError::Content(why.to_owned()).in_file(folder));
        let failed = |error| ReadError::from(error).in_file(folder);
        if folder == "-" || !folder.metadata().map_err(failed)?.is_dir() {
            return refuse("this is not a folder; give the one that has the shaderdata files");
        }
        let mut traces = Vec::new();
        let mut walk = Walk::new(folder, |_, depth| depth <= DEPTH);
        // A trace's own files are reported when they are read.
        walk.broken_links.retain(|link| !plain_name(link).ends_with(".json"));
        let broken_links = input::broken_links(&walk).map(|link| link.to_string()).collect();
        let Walk { folders, problems, .. } = walk;
        if let Some(problem) = problems.into_iter().next() {
            return Err(problem.into());
        }
        for trace in folders {
            let files = record_files(&trace, &options.limits)?;
            if !files.is_empty() {
                traces.push((trace, files));
            }
        }
        if traces.is_empty() {
            return refuse(
                "there is no shaderdata_*.json here; rocprofv3 --att writes them into its \
                 ui_output folders when the traced code has markers",
            );
        }
        Ok(Self { traces, dumps: dumps_near(folder, DEPTH), broken_links, options: *options })
    }

    /// The files that a replay may read, so that no output replaces one.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let of_traces = self.traces.iter().flat_map(|(folder, records)| {
            let others = [FILE_NAMES, OCCUPANCY, LISTING].map(|name| stored(&folder.join(name)));
            records.iter().map(|(_, path)| path.clone()).chain(others.into_iter().flatten())
        });
        of_traces.chain(self.dumps.iter().cloned())
    }

    /// Reads each trace in turn, and hands `visit` its events.
    ///
    /// Markers are named by `given`; failing that by the objects saved beside the traces, and then
    /// by the trace's `code.json`. A file that is cut off gives what it has, and is in the tally.
    pub fn replay<E: From<Error>>(
        &self,
        given: &Funcmaps,
        mut visit: impl FnMut(Event<'_>) -> Result<(), E>,
    ) -> Result<Tally, E> {
        // The funcmaps of a folder's dumps are kept while the traces under it are read.
        let (mut tally, mut opened) = (Tally::default(), Vec::<(Range<usize>, Funcmaps)>::new());
        tally.damaged_files.extend(self.broken_links.iter().cloned());
        for (folder, files) in &self.traces {
            let dumps = self.dumps_for(folder);
            opened.retain(|(outer, _)| outer.start <= dumps.start && dumps.end <= outer.end);
            if opened.last().is_none_or(|(last, _)| *last != dumps) {
                opened.push((dumps.clone(), self.open_dumps(&self.dumps[dumps], &mut tally)));
            }
            let (_, saved) = &opened[opened.len() - 1];
            let mut trace = self.read(folder, files, &mut tally)?;
            let mut listed = Funcmaps::default();
            if let Some(listing) = stored(&folder.join(LISTING))
                && !trace.is_named_by(&[given, saved])
            {
                let origin = listing.display().to_string();
                let read = |json: Reader<'_>| listed.read_listing(&origin, json);
                note_damage(read_json(&listing, &self.options.limits, read), &mut tally)?;
            }
            trace.replay(&[given, saved, &listed], &self.options, &mut tally, &mut visit)?;
        }
        Ok(tally)
    }

    /// Sums all traces into stacks; see [`replay`](Self::replay).
    pub fn stacks(&self, given: &Funcmaps) -> Result<(Stacks, Tally), Error> {
        let mut stacks = Stacks::default();
        let tally = self.replay(given, |event| {
            stacks.add(event);
            Ok::<_, Error>(())
        })?;
        Ok((stacks, tally))
    }

    /// The dumps in the nearest folder around a trace that has any, since ranks may differ.
    fn dumps_for(&self, trace: &Path) -> Range<usize> {
        let under = |folder: &Path| {
            let start = self.dumps.partition_point(|dump| dump.as_path() < folder);
            start..start + self.dumps[start..].partition_point(|dump| dump.starts_with(folder))
        };
        trace.ancestors().map(under).find(|dumps| !dumps.is_empty()).unwrap_or(0..self.dumps.len())
    }

    fn open_dumps(&self, dumps: &[PathBuf], tally: &mut Tally) -> Funcmaps {
        let Options { access, limits, .. } = &self.options;
        let mut saved = Funcmaps::default();
        for dump in dumps {
            let added = Module::open_with(dump, *access, &limits.files)
                .and_then(|module| saved.add_module(dump.display().to_string(), dump, &module));
            tally.damaged_files.extend(added.err().map(|error| error.to_string()));
        }
        saved
    }

    fn read(
        &self,
        folder: &Path,
        files: &[(u8, PathBuf)],
        tally: &mut Tally,
    ) -> Result<Trace, Error> {
        let limits = &self.options.limits;
        let mut trace =
            Trace::new(folder.file_name().unwrap_or(folder.as_os_str()).display().to_string());
        if let Some(occupancy) = stored(&folder.join(OCCUPANCY)) {
            note_damage(read_json(&occupancy, limits, |json| trace.read_occupancy(json)), tally)?;
        }
        let read = |(engine, path): &(u8, PathBuf)| {
            let mut part = Trace::default();
            let outcome = read_json(path, limits, |json| part.read_records(*engine, json));
            (part, outcome)
        };
        parallel::in_order(files, self.options.threads, read, |_, (part, outcome)| {
            trace.append_records(part);
            note_damage(outcome, tally)
        })?;
        Ok(trace)
    }
}

/// The files of records in one folder, in the order in which they were written.
fn record_files(folder: &Path, limits: &Limits) -> Result<Vec<(u8, PathBuf)>, Error> {
    // The list leaves out what an earlier run left behind. A killed job never writes it.
    let index = stored(&folder.join(FILE_NAMES));
    let listed = index.and_then(|index| read_json(&index, limits, read_file_names).ok());
    let listed = listed.unwrap_or_default();
    if !listed.is_empty() {
        let inside = |name: &str| folder.join(Path::new(name).file_name().unwrap_or_default());
        // A file that is listed twice must not count twice.
        let engines: Map<_, _> =
            listed.iter().map(|(engine, name)| (inside(name), *engine)).collect();
        let files =
            engines.into_iter().map(|(path, engine)| (engine, stored(&path).unwrap_or(path)));
        return Ok(files.collect());
    }
    let numbers = |path: &Path| -> Option<(u8, u64)> {
        let name = plain_name(path).strip_prefix("shaderdata_")?;
        let (engine, part) = name.strip_suffix(".json")?.split_once('_')?;
        Some((engine.parse().ok()?, part.parse().ok()?))
    };
    let entries = folder.read_dir().map_err(|error| ReadError::from(error).in_file(folder))?;
    let paths = entries.flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths.filter_map(|path| Some((numbers(&path)?, path))).collect();
    files.sort();
    // A file may be there both as it was written and compressed.
    files.dedup_by_key(|(numbers, _)| *numbers);
    Ok(files.into_iter().map(|((engine, _), path)| (engine, path)).collect())
}

fn read_json<T>(
    path: &Path,
    limits: &Limits,
    read: impl FnOnce(Reader<'_>) -> read::Result<T>,
) -> Result<T, Error> {
    let mut text = Text::new(InputFile::open(path)?.into_file(), limits);
    text.end_at_padding();
    read(Reader::new(text)).map_err(|cause| cause.in_file(path))
}

/// Notes a file that is cut off or missing, so that the rest of the trace is still read.
fn note_damage(outcome: Result<(), Error>, tally: &mut Tally) -> Result<(), Error> {
    match outcome {
        Err(error @ (Error::Read { cause: ReadError::CutOff, .. } | Error::File(_))) => {
            tally.damaged_files.push(error.to_string());
            Ok(())
        }
        other => other,
    }
}
