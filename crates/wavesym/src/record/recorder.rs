//! Records loads and unloads as they happen.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, Weak};

use wavesym_ranges::Translator;

use super::copier::Copier;
use super::{CopyMode, Record, RecordError, Recording};
use crate::cache::ModuleCache;
use crate::internal::parallel::lock;
use crate::{Error, Limits, Load, ObjectId, RuntimeAddress};

/// Records a process's loads and unloads, from any thread, and keeps copies of the objects.
///
/// Times are the caller's, from the clock that stamps its samples. An image is read once when it is loaded, in every
/// mode, for a checksum: so a file that is rebuilt later is refused, and never gives wrong answers.
///
/// ```
/// use wavesym::{CopyMode, Load, ObjectId, Recorder, Recording, RuntimeAddress};
///
/// # let bytes = include_bytes!("../../../../fixtures/objects/image-gfx942.co");
/// # let folder = tempfile::tempdir()?;
/// let recorder = Recorder::new(CopyMode::All);
/// let load = Load::new(ObjectId(1), RuntimeAddress(0x7f00_0000_0000), 0x5000)?;
/// let uri = format!("memory://4711#offset={:p}&size={}", bytes, bytes.len());
/// recorder.load(load, &uri, Some(bytes), 100)?;
/// recorder.unload(load.id(), 200);
/// recorder.recording().save(&folder)?;
///
/// // Later, on any machine.
/// let recording = Recording::open(&folder)?;
/// let site = recording.resolve(RuntimeAddress(0x7f00_0000_1b60), Some(150))?;
/// assert_eq!(site.frames()?.count(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Recorder {
    /// Held while copying too, so that an unload cannot return, and free the memory, in the middle of a copy.
    state: Mutex<State>,
    copier: Copier,
}

#[derive(Default)]
struct State {
    mode: CopyMode,
    /// Counts loads and captures, whose order must not depend on the caller's clock.
    ticks: u64,
    /// By the tick of their load.
    entries: BTreeMap<u64, TrackedRecord>,
    /// The key of the latest entry for each id, and of the live one for each address.
    keys: Translator<u64>,
    captures: Vec<Weak<u64>>,
}

struct TrackedRecord {
    record: Record,
    /// The last tick at which it was live, unless it still is.
    last_tick: Option<u64>,
}

/// A stretch of a [`Recorder`]'s life, from [`start`](Recorder::start) to [`stop`](Recorder::stop).
#[derive(Debug)]
#[must_use = "a capture that is dropped is cancelled"]
pub struct Capture(Arc<u64>);

impl Recorder {
    /// A recorder with no records.
    pub fn new(mode: CopyMode) -> Self {
        Self { state: Mutex::new(State { mode, ..State::default() }), ..Self::default() }
    }

    /// Lets it read a `memory://` object through `/proc/PID/mem` when it is not given the bytes.
    ///
    /// Another process's memory takes the right to trace that process.
    #[must_use]
    pub fn reading_process_memory(mut self) -> Self {
        self.copier.reads_memory = true;
        self
    }

    /// Sets the limits for the objects that it opens.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.copier.modules = Arc::new(ModuleCache::new(limits));
        self
    }

    /// Records a load. `bytes` is the ELF image, if the runtime has it in memory (`memory_base` and `memory_size`).
    ///
    /// Objects that it overlaps, or whose id it has, count as unloaded at `time`. An error means that the image could
    /// not be read: the load is recorded all the same, and [`raise`](Self::raise) or [`supply`](Self::supply) tries again.
    pub fn load(
        &self,
        load: Load,
        uri: &str,
        bytes: Option<&[u8]>,
        time: u64,
    ) -> Result<(), Error> {
        let mut state = lock(&self.state);
        let mut record =
            Record { load, uri: uri.into(), loaded_at: time, unloaded_at: None, kept: None };
        let result = self.copier.keep(&mut record, bytes, state.mode);

        state.unload(load.id(), time);
        let key = state.tick();
        for displaced in state.keys.load(load, key).iter().filter(|old| old.id() != load.id()) {
            state.end(displaced.id(), time);
        }
        state.entries.insert(key, TrackedRecord { record, last_tick: None });
        result
    }

    /// Records an unload. Returns the load, or `None` if no object with this id was loaded.
    pub fn unload(&self, id: ObjectId, time: u64) -> Option<Load> {
        lock(&self.state).unload(id, time)
    }

    /// Like [`unload`](Self::unload), for the object that holds `address`.
    pub fn unload_at(&self, address: RuntimeAddress, time: u64) -> Option<Load> {
        let mut state = lock(&self.state);
        let id = state.keys.translate(address).ok()?.object.load.id();
        state.unload(id, time)
    }

    /// Raises the mode to at least `mode`, and makes the copies that are then missing, those that failed before too.
    ///
    /// A copy that exists is never made again, and memory is never read after its object's unload.
    #[must_use = "these objects could not be copied"]
    pub fn raise(&self, mode: CopyMode) -> Vec<(ObjectId, Error)> {
        let mut state = lock(&self.state);
        let mode = mode.max(state.mode);
        state.mode = mode;
        let records = state.entries.values_mut().map(|entry| &mut entry.record);
        let missing =
            records.filter(|record| !record.kept.as_ref().is_some_and(|k| k.satisfies(mode)));
        let failure = |record: &mut Record| {
            Some((record.load.id(), self.copier.keep(record, None, mode).err()?))
        };
        missing.filter_map(failure).collect()
    }

    /// Copies an object's image from `bytes`, whatever the mode, unless there is a copy already.
    pub fn supply(&self, id: ObjectId, bytes: &[u8]) -> Result<(), Error> {
        let mut state = lock(&self.state);
        let record = &mut state.entry(id).ok_or(RecordError::UnknownId(id))?.record;
        if record.is_copied() {
            Ok(())
        } else {
            self.copier.keep(record, Some(bytes), CopyMode::All)
        }
    }

    /// Starts a capture, which will have the objects that are loaded now and all that are loaded until it stops.
    ///
    /// Any number can run at once. They share the recorder's mode and copies.
    pub fn start(&self) -> Capture {
        let mut state = lock(&self.state);
        let start = Arc::new(state.tick());
        state.captures.retain(|capture| capture.strong_count() > 0);
        state.captures.push(Arc::downgrade(&start));
        Capture(start)
    }

    /// Ends a capture that this recorder started.
    pub fn stop(&self, capture: Capture) -> Recording {
        self.since(*capture.0)
    }

    /// Everything that has been recorded and not forgotten.
    pub fn recording(&self) -> Recording {
        self.since(0)
    }

    /// Frees the records and copies of unloaded objects, except those that a running capture needs.
    pub fn forget_unloaded(&self) {
        let State { entries, keys, captures, .. } = &mut *lock(&self.state);
        let oldest = captures.iter().find_map(Weak::upgrade).map_or(u64::MAX, |start| *start);
        for (key, entry) in entries.extract_if(.., |_, entry| !entry.was_live_since(oldest)) {
            let id = entry.record.load.id();
            if keys.object(id).is_some_and(|latest| latest.payload == key) {
                keys.forget(id);
            }
        }
    }

    fn since(&self, tick: u64) -> Recording {
        let state = lock(&self.state);
        let entries = state.entries.values().filter(|entry| entry.was_live_since(tick));
        Recording::new(entries.map(|entry| entry.record.clone()).collect())
    }
}

impl State {
    fn tick(&mut self) -> u64 {
        self.ticks += 1;
        self.ticks
    }

    fn entry(&mut self, id: ObjectId) -> Option<&mut TrackedRecord> {
        self.entries.get_mut(&self.keys.object(id)?.payload)
    }

    fn unload(&mut self, id: ObjectId, time: u64) -> Option<Load> {
        self.keys.unload(id).inspect(|_| self.end(id, time))
    }

    fn end(&mut self, id: ObjectId, time: u64) {
        let now = self.ticks;
        if let Some(entry) = self.entry(id) {
            entry.record.unloaded_at = Some(time);
            entry.last_tick = Some(now);
        }
    }
}

impl TrackedRecord {
    /// Whether it was live at `tick` or later.
    fn was_live_since(&self, tick: u64) -> bool {
        self.last_tick.is_none_or(|last| tick <= last)
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = lock(&self.state);
        write!(f, "Recorder({:?}, {} records)", state.mode, state.entries.len())
    }
}
