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
mod stop;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use wavesym::{ElfAddress, Processor, parallel};

use self::log::{Contents, Shown};
pub use self::stop::{MemoryAccess, Stop, Unresolved};
use crate::objects::{Clue, Finder, Found, Missing, Search, Wanted, content_hash};
use crate::read::Text;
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
    /// The logs that end in the middle of a dump.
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
    /// The address that could not be accessed. It is that of data, and never a PC.
    pub address: Option<u64>,
}

impl Diagnosis {
    /// Streams each log, and finds the objects that they name. Logs do not say which GPU ran the
    /// code, so `processor` helps where a library has objects of the same size for several.
    /// `progress` is told how many of the logs have been read, and how many there are.
    pub fn read(
        logs: &[PathBuf],
        search: &Search,
        processor: Option<Processor>,
        progress: &dyn Fn(u64, u64),
    ) -> Result<Self, Error> {
        let finder = Finder::new(search)?;
        let (limits, mut contents) = (&search.limits, Vec::new());
        let read = |path: &PathBuf| log::read(Text::open(path, limits)?, limits);
        parallel::in_order(logs, search.threads, read, |path, log: Result<_, ReadError>| {
            contents.push((&**path, log.map_err(|cause| cause.in_file(path))?));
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
        let (finder, limits) = (Finder::new(search)?, &search.limits);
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
            for load in log.groups.iter().filter_map(|group| group.load.as_ref()) {
                let describe = || describe(path, &load.uri, log, processor);
                wanted.entry((number, load.uri.clone())).or_insert_with(describe);
            }
        }
        let found = finder.find(wanted.values());
        let objects = wanted.into_iter().zip(found);
        let objects: BTreeMap<_, _> =
            objects.map(|((key, w), f)| (key, Object::new(&w, f))).collect();

        let (mut diagnosis, mut stops) = (Self::default(), BTreeMap::new());
        for (number, (path, log)) in logs.into_iter().enumerate() {
            diagnosis.cut_off.extend(log.is_cut_off.then(|| path.into()));
            log.events.into_iter().for_each(|event| log::keep_event(&mut diagnosis.events, event));
            for group in log.groups {
                let load = group.load.as_ref();
                let object = load.and_then(|load| objects.get(&(number, load.uri.clone())));
                let address = load.map(|load| group.pc - load.start);
                let shown = load.zip(address).and_then(|(l, at)| log.shown.get(&*l.uri)?.get(&at));
                let place = match (object, address) {
                    (Some(Object { content: Some(hash), .. }), Some(at)) => Place::In(*hash, at),
                    (Some(object), Some(at)) => Place::Like(object.size, at, shown.cloned()),
                    _ => Place::Nowhere(group.pc),
                };
                let new = || Stop::new(&group, object.map(|object| object.found.clone()), shown);
                stops.entry(place).or_insert_with(new).add(group);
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
enum Place {
    /// An address in the object with this content.
    In(u64, u64),
    /// An address in a missing object of this size, where the log shows the same instruction.
    Like(Option<u64>, u64, Option<Shown>),
    /// A PC in no known object.
    Nowhere(u64),
}

struct Object {
    found: Result<Found, Missing>,
    content: Option<u64>,
    size: Option<u64>,
}

impl Object {
    fn new(wanted: &Wanted, found: Result<Found, Missing>) -> Self {
        let content = found.as_ref().ok().map(|found| content_hash(&found.module));
        Self { found, content, size: wanted.image_size() }
    }
}

/// All that a log knows about one object.
fn describe(path: &Path, uri: &str, log: &Contents, processor: Option<Processor>) -> Wanted {
    let shown = log.shown.get(uri).into_iter().flatten();
    let clues = shown.map(|(&address, Shown { function, offset, text })| Clue {
        address: ElfAddress(address),
        function: function.clone(),
        offset: *offset,
        text: text.clone(),
    });
    let (mentioned_in, uri) = (Some(path.into()), Some(uri.into()));
    Wanted { mentioned_in, uri, processor, clues: clues.collect(), ..Wanted::default() }
}
