//! Where the waves of a crashed job had stopped, from the log of ROCr's debug agent.
//!
//! ```
//! use wavesym_profile::fault::Diagnosis;
//! use wavesym_profile::objects::Search;
//!
//! let logs = ["../../fixtures/fault/crash.log".into()];
//! let diagnosis = Diagnosis::read(&logs, &Search::default(), None, &|_, _| ())?;
//! let stop = &diagnosis.stops[0];
//! assert_eq!(stop.reasons(), ["MEMORY_VIOLATION"]);
//!
//! let access = stop.memory_access().unwrap();
//! assert_eq!(access.site.frames()?.last().unwrap().file(), Some("./fixtures/src/image.hip"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod line;
mod log;
mod logged_code;
mod process;
mod progress;
mod stop;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavesym::find::{Checksum, Finder, Found, Missing, Wanted};
use wavesym::internal::parallel;
use wavesym::{ElfAddress, Processor, Uri};

use self::log::Contents;
use self::logged_code::LoggedCode;
pub use self::stop::{MemoryAccess, Stop, Unresolved};
use crate::intern::{Id, Set};
use crate::objects::Search;
use crate::read::{Text, input};
use crate::{Error, ReadError};

/// The state of a wave that did nothing wrong, and was only halted to be dumped.
const RUNNING: &str = "running";
/// The state of a wave whose line was broken.
const UNKNOWN: &str = "unknown";

/// What some logs say about a crash.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The first few different reports of the runtime itself.
    pub events: Vec<Event>,
    /// Each instruction that has waves, most waves first. Processes that loaded the same object at
    /// different addresses are counted together.
    pub stops: Vec<Stop>,
    /// The logs that end in the middle of a dump, or of their compressed data.
    pub cut_off: Vec<PathBuf>,
    /// What could not be read under the search paths.
    pub problems: Vec<String>,
}

/// A report of the runtime, such as `Memory access fault by GPU node-4 …`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Its text.
    pub message: String,
    /// The data address that could not be accessed. It is never a PC.
    pub address: Option<u64>,
}

impl Diagnosis {
    /// Streams each log, and finds the objects that they name. Logs do not say which GPU ran the
    /// code, so `processor` helps where a library has objects of the same size for several.
    /// A log may be compressed, and `-` is standard input.
    /// `progress` is told how many of the logs have been read, and how many there are.
    pub fn read(
        logs: &[PathBuf],
        search: &Search,
        processor: Option<Processor>,
        progress: &dyn Fn(u64, u64),
    ) -> Result<Self, Error> {
        let finder = search.finder()?;
        let limits = &search.limits;
        let mut contents = Vec::new();
        let logs = Vec::from_iter(Set::from_iter(logs));
        let read = |path: &&PathBuf| log::read(Text::new(input::open(path)?, limits), limits);
        parallel::in_order(&logs, search.threads, read, |path, log: Result<_, ReadError>| {
            let path = input::label(path);
            contents.push((path, log.map_err(|cause| cause.in_file(path))?));
            progress(contents.len() as u64, logs.len() as u64);
            Ok::<_, Error>(())
        })?;
        Ok(Self::of(contents, &finder, processor))
    }

    /// Like [`read`](Self::read), for a log that is not in a file. `name` stands for it in errors,
    /// and saved objects are looked for as if it were there.
    pub fn from_reader(
        name: &Path,
        log: impl Read,
        search: &Search,
        processor: Option<Processor>,
    ) -> Result<Self, Error> {
        let finder = search.finder()?;
        let limits = &search.limits;
        let contents = log::read(Text::new(log, limits), limits).map_err(|e| e.in_file(name))?;
        Ok(Self::of(vec![(name, contents)], &finder, processor))
    }

    /// Whether there are waves, none was lost to a cut, and each has its place in an object.
    pub fn is_complete(&self) -> bool {
        let is_placed = |stop: &Stop| stop.site().is_ok();
        !self.stops.is_empty() && self.cut_off.is_empty() && self.stops.iter().all(is_placed)
    }

    fn of(logs: Vec<(&Path, Contents)>, finder: &Finder, processor: Option<Processor>) -> Self {
        let mut wanted = BTreeMap::new();
        for (number, (path, log)) in logs.iter().enumerate() {
            for load in log.groups.iter().filter_map(|group| group.load) {
                let describe = || describe(path, load.uri, log, processor);
                wanted.entry((number, load.uri)).or_insert_with(describe);
            }
        }
        let (all, logged_code): (Vec<_>, Vec<_>) =
            wanted.values().map(|(one, logged_code)| (one, logged_code)).unzip();
        let found = finder.find(&all, |index, found| {
            // A dump that is named after a process's memory cannot have been rebuilt.
            let uri = all[index].uri.as_ref().map(|uri| Uri::parse(uri.as_bytes()));
            if !found.inferred && matches!(uri, Some(Ok(Uri::Memory(_)))) {
                return None;
            }
            logged_code[index].iter().find_map(|code| code.difference(&found.module))
        });
        let objects = wanted.into_iter().zip(found).map(|((key, (wanted, _)), found)| {
            (key, Arc::new(Object { size: wanted.image_size(), uri: wanted.name(), found }))
        });
        let objects = BTreeMap::from_iter(objects);

        let mut diagnosis = Self::default();
        let mut stops = BTreeMap::new();
        for (number, (path, log)) in logs.iter().enumerate() {
            diagnosis.cut_off.extend(log.is_cut_off.then(|| path.into()));
            for event in &log.events {
                log::keep_event(&mut diagnosis.events, event.clone());
            }
            for group in &log.groups {
                let pc = group.wave.pc;
                let load = group.load;
                let within = load.map(|load| (&objects[&(number, load.uri)], pc - load.start));
                let shown = load.and_then(|load| log.shown.get(&(load.uri, pc - load.start)));
                let place =
                    within.map_or(StopKey::Nowhere(pc), |(object, at)| match &object.found {
                        Ok(found) => StopKey::In(found.checksum, at),
                        Err(_) => StopKey::Like(object.size, at, shown),
                    });
                let stop = stops.entry(place).or_insert_with(|| Stop::new(pc, within, shown));
                stop.add(group, within.map(|(object, _)| &**object), &log.names);
            }
        }
        diagnosis.stops = stops.into_values().collect();
        diagnosis.stops.sort_by_cached_key(|stop| (Reverse(stop.waves()), stop.address, stop.pc));
        diagnosis.problems = finder.problems().map(ToString::to_string).collect();
        diagnosis
    }
}

/// What makes the waves of different processes one [`Stop`].
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum StopKey<'a> {
    /// An address in the object with this content.
    In(Checksum, u64),
    /// An address in a missing object of this size, where the log shows the same instruction.
    Like(Option<u64>, u64, Option<&'a LoggedCode>),
    /// A PC in no known object.
    Nowhere(u64),
}

/// An object that a log names.
#[derive(Debug)]
struct Object {
    uri: String,
    size: Option<u64>,
    found: Result<Found, Missing>,
}

/// All that a log knows about one object, and the instructions of it that the log shows.
fn describe<'l>(
    path: &Path,
    uri: Id,
    log: &'l Contents,
    processor: Option<Processor>,
) -> (Wanted, Vec<&'l LoggedCode>) {
    let logged_code =
        Vec::from_iter(log.shown.range((uri, 0)..=(uri, u64::MAX)).map(|(_, code)| code));
    let start = |code: &&LoggedCode| code.address.0.checked_sub(code.offset?).map(ElfAddress);
    let mut wanted = Wanted::default();
    wanted.mentioned_in = Some(path.into());
    wanted.uri = Some(log.names[uri].into());
    wanted.processor = processor;
    wanted.function_starts = logged_code.iter().filter_map(start).collect();
    (wanted, logged_code)
}
