//! Turns each wave's words into well-nested events.

use std::borrow::Cow;

use foldhash::HashMap;
use wavesym::funcmap::Kind;
use wavesym_grammar::marker::Marker;

use super::Options;
use super::clock::Clocks;
use super::funcmaps::{Funcmaps, LabelSource, Match};
use super::labels::Label;
use super::lanes::Lane;
use super::tally::Tally;
use super::trace::{Slot, Trace, Wave, Word};

/// One step of a trace. Each dispatch is followed by its waves, and each wave by its markers, in
/// order of time. Every `Enter` gets its `Exit` before the next wave, whatever the trace holds.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The waves that follow are of one dispatch, so an id means the same in all of them.
    Dispatch {
        /// The name of the trace, whose clock the times are on.
        trace: &'a str,
        /// The kernel's demangled name, if the trace tells.
        kernel: Option<&'a str>,
    },
    /// The markers that follow are of one wave, which ran here.
    Wave(Slot),
    /// A scope starts.
    Enter(Mark<'a>),
    /// The innermost scope ends, at this time.
    Exit(i64),
    /// Something happened that takes no time.
    Point(Mark<'a>),
}

/// A marker that a wave wrote.
#[derive(Clone, Copy, Debug)]
pub struct Mark<'a> {
    /// When, in shader cycles.
    pub time: i64,
    /// Its id.
    pub id: u32,
    pub(super) label: Option<&'a Label>,
    payload: &'a [Word],
}

impl<'a> Mark<'a> {
    /// Its demangled name; `a | b` if its id is ambiguous, and `event#ID` if that has no row.
    pub fn name(&self) -> Cow<'a, str> {
        self.label.map_or_else(|| format!("event#{}", self.id).into(), Label::name)
    }

    /// `file:line`, or an inline chain with the innermost first.
    pub fn location(&self) -> Option<&'a str> {
        self.label?.location.as_deref()
    }

    /// The words of data that came with it.
    pub fn payload(&self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        self.payload.iter().map(|word| word.value)
    }

    /// The active lanes and their addresses, if it is an address trace with all of its payload.
    pub fn lanes(&self) -> Option<impl Iterator<Item = Lane> + use<'a>> {
        if self.is_cut_off() { None } else { self.label?.access?.lanes(self.payload) }
    }

    fn is_cut_off(&self) -> bool {
        self.label.is_some_and(|label| label.payload > self.payload.len())
    }
}

impl Trace {
    /// Hands `visit` every event, and adds to `tally` what did not fit.
    ///
    /// A wave's markers are named by the first of `funcmaps` that knows its kernel.
    pub fn replay<E>(
        &mut self,
        funcmaps: &[&Funcmaps],
        options: &Options,
        tally: &mut Tally,
        mut visit: impl FnMut(Event<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        tally.records += self.trap_records;
        tally.trap_records += self.trap_records;
        let name = self.name.clone();
        let kernels = self.kernels.clone();
        let waves = self.waves();
        let matches = matches(funcmaps, &waves, &kernels);
        let dispatches = waves.chunk_by(|a, b| a.dispatch == b.dispatch);
        let dispatches = dispatches.map(|waves| (&matches[&kernel_of(&waves[0], &kernels)], waves));

        let mut clocks = Clocks::default();
        for (Match { labels, .. }, waves) in dispatches.clone().filter(|_| options.correct_clock) {
            for wave in waves {
                for Decoded { mark, clock, .. } in decode(wave.words, *labels) {
                    clock.inspect(|&bits| {
                        clocks.observe(wave.slot, labels.clock(), mark.time, bits)
                    });
                }
            }
        }

        let depth_limit = options.limits.marker_depth;
        for (found, waves) in dispatches {
            tally.count_waves(found, waves.len() as u64, !kernels.is_empty());
            visit(Event::Dispatch { trace: &name, kernel: found.kernel.as_deref() })?;
            for wave in waves {
                replay_wave(wave, found.labels, &clocks, depth_limit, tally, &mut visit)?;
            }
        }
        Ok(())
    }

    /// Whether `funcmaps` name the markers of every wave.
    pub(super) fn is_named_by(&mut self, funcmaps: &[&Funcmaps]) -> bool {
        let kernels = self.kernels.clone();
        matches(funcmaps, &self.waves(), &kernels)
            .values()
            .all(|found| found.labels.table.is_some())
    }
}

fn kernel_of<'k>(wave: &Wave<'_>, kernels: &'k HashMap<u64, String>) -> Option<&'k str> {
    kernels.get(&wave.dispatch?).map(String::as_str)
}

/// The funcmap for each kernel that has waves. A search compares whole funcmaps, so it is made
/// once however often the kernel was dispatched.
fn matches<'f, 'k>(
    funcmaps: &[&'f Funcmaps],
    waves: &[Wave<'_>],
    kernels: &'k HashMap<u64, String>,
) -> HashMap<Option<&'k str>, Match<'f>> {
    let mut matches = HashMap::default();
    for waves in waves.chunk_by(|a, b| a.dispatch == b.dispatch) {
        let kernel = kernel_of(&waves[0], kernels);
        matches.entry(kernel).or_insert_with(|| Match::find(funcmaps, kernel));
    }
    matches
}

/// A marker, decoded from a word that is not part of a payload.
struct Decoded<'a> {
    marker: Marker,
    clock: Option<u32>,
    mark: Mark<'a>,
}

#[inline]
fn decode<'a>(mut words: &'a [Word], labels: LabelSource<'a>) -> impl Iterator<Item = Decoded<'a>> {
    let packing = labels.clock();
    std::iter::from_fn(move || {
        let word = words.split_off_first()?;
        let (marker, clock) = if word.immediate {
            (Marker::from_immediate(word.value), None)
        } else {
            packing.unpack(word.value, |id| labels.label(id).is_some())
        };
        // A bare exit and the word 0 have no id, even if a row claims 0.
        let label = (marker.id != 0 || marker.enter).then(|| labels.label(marker.id)).flatten();
        let payload = words.split_off(..label.map_or(0, |label| label.payload).min(words.len()))?;
        Some(Decoded {
            marker,
            clock,
            mark: Mark { time: word.time, id: marker.id, label, payload },
        })
    })
}

/// Visits one wave. Exits without a scope are dropped, and scopes without an exit end at the last
/// marker that entered or left one, since nothing is known of the time after it.
fn replay_wave<E>(
    wave: &Wave<'_>,
    labels: LabelSource<'_>,
    clocks: &Clocks,
    depth_limit: usize,
    tally: &mut Tally,
    visit: &mut impl FnMut(Event<'_>) -> Result<(), E>,
) -> Result<(), E> {
    visit(Event::Wave(wave.slot))?;
    tally.records += wave.words.len() as u64;
    let correct = clocks.corrector(wave.slot, labels.clock());
    let mut depth = 0;
    let mut now = i64::MIN;
    for Decoded { marker, clock, mut mark } in decode(wave.words, labels) {
        mark.time = clock.map_or(mark.time, |bits| correct(mark.time, bits)).max(now);
        match mark.label {
            Some(label) => tally.ambiguous_markers += u64::from(label.ambiguous),
            None => tally.unnamed_markers += u64::from(marker.id != 0),
        }
        tally.cut_payloads += u64::from(mark.is_cut_off());

        let is_point = mark.label.is_some_and(|label| label.kind == Kind::Point);
        if is_point || !(marker.enter || marker.exit) {
            if marker.id != 0 {
                visit(Event::Point(mark))?;
            }
            continue;
        }
        now = mark.time;
        if marker.exit && depth == 0 {
            tally.stray_exits += 1;
        } else if marker.exit {
            depth -= 1;
            if depth < depth_limit {
                visit(Event::Exit(now))?;
            }
        }
        if marker.enter {
            depth += 1;
            if depth <= depth_limit {
                visit(Event::Enter(mark))?;
            } else {
                tally.too_deep_scopes += 1;
            }
        }
    }
    tally.unclosed_scopes += depth as u64;
    (0..depth.min(depth_limit)).try_for_each(|_| visit(Event::Exit(now)))
}
