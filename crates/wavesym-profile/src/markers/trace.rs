//! The records and launches of one trace, sorted into waves.

use std::fmt;

use foldhash::HashMap;

/// A place where one wave runs at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    /// The shader engine.
    pub engine: u8,
    /// The compute unit, or work-group processor.
    pub cu: u8,
    /// The SIMD.
    pub simd: u8,
    /// The wave slot of that SIMD.
    pub wave: u8,
}

impl Slot {
    /// The slot as one number, which is quicker to hash for every record.
    fn key(self) -> u32 {
        u32::from_be_bytes([self.engine, self.cu, self.simd, self.wave])
    }

    fn from_key(key: u32) -> Self {
        let [engine, cu, simd, wave] = key.to_be_bytes();
        Self { engine, cu, simd, wave }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SE {} CU {} SIMD {} slot {}", self.engine, self.cu, self.simd, self.wave)
    }
}

/// A shaderdata record: one word that a wave wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    /// When it reached the trace, in shader cycles.
    pub time: i64,
    /// A marker, or part of a marker's payload.
    pub word: u32,
    /// Where the wave ran.
    pub slot: Slot,
    /// [`Self::IMMEDIATE`] and [`Self::TRAP_HANDLER`].
    pub flags: u8,
}

impl Record {
    /// The flag of a word from `s_ttracedata_imm`.
    pub const IMMEDIATE: u8 = 1;
    /// The flag of a word that the trap handler wrote.
    pub const TRAP_HANDLER: u8 = 2;

    /// Reads the C struct that AMD's trace decoder hands to its callback.
    pub fn from_bytes(engine: u8, bytes: &[u8; 24]) -> Self {
        let [t0, t1, t2, t3, t4, t5, t6, t7, w0, w1, w2, w3, ..] = *bytes;
        let [.., cu, simd, wave, flags, _, _, _, _] = *bytes;
        Self {
            time: i64::from_le_bytes([t0, t1, t2, t3, t4, t5, t6, t7]),
            word: u32::from_le_bytes([w0, w1, w2, w3]),
            slot: Slot { engine, cu, simd, wave },
            flags,
        }
    }
}

/// What is kept of a record, once it is filed under its slot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word {
    pub(super) time: i64,
    pub(super) value: u32,
    pub(super) immediate: bool,
}

/// All that happened in one slot.
#[derive(Clone, Debug, Default)]
struct History {
    words: Vec<Word>,
    /// The time and dispatch of each launch.
    launches: Vec<(i64, u64)>,
    first_retire: Option<i64>,
}

/// The words of one wave, in order.
pub(super) struct Wave<'a> {
    pub(super) slot: Slot,
    /// `None` if the trace does not show its launch.
    pub(super) dispatch: Option<u64>,
    pub(super) words: &'a [Word],
}

/// The records and launches that share one clock, added in any order.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub(super) name: String,
    pub(super) kernels: HashMap<u64, String>,
    pub(super) trap_records: u64,
    slots: HashMap<u32, History>,
}

impl Trace {
    /// An empty trace. The name tells it from others in a timeline.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Adds a record. Of two with one time and slot, the one added first came first.
    #[inline]
    pub fn push(&mut self, Record { time, word: value, slot, flags }: Record) {
        if flags & Record::TRAP_HANDLER != 0 {
            self.trap_records += 1;
        } else {
            let immediate = flags & Record::IMMEDIATE != 0;
            let words = &mut self.history(slot).words;
            if words.len() == words.capacity() {
                // Thousands of slots grow in step, and doubling would leave the heap half empty.
                words.reserve_exact(32.max(words.len() / 4));
            }
            words.push(Word { time, value, immediate });
        }
    }

    /// Notes that a wave of this dispatch took the slot.
    pub fn launch(&mut self, slot: Slot, time: i64, dispatch: u64) {
        self.history(slot).launches.push((time, dispatch));
    }

    /// Notes that a wave left the slot.
    pub fn retire(&mut self, slot: Slot, time: i64) {
        let first = self.history(slot).first_retire.get_or_insert(time);
        *first = time.min(*first);
    }

    /// Names a dispatch's kernel: by its symbol, or as `OBJECT_ID / 0xADDRESS`.
    pub fn name_kernel(&mut self, dispatch: u64, kernel: impl Into<String>) {
        self.kernels.insert(dispatch, kernel.into());
    }

    #[inline]
    fn history(&mut self, slot: Slot) -> &mut History {
        self.slots.entry(slot.key()).or_default()
    }

    /// Adds the records of `later` after these.
    pub(super) fn append_records(&mut self, later: Self) {
        self.trap_records += later.trap_records;
        for (key, History { words, .. }) in later.slots {
            match &mut self.slots.entry(key).or_default().words {
                ours if ours.is_empty() => *ours = words,
                ours => ours.extend(words),
            }
        }
    }

    /// The waves that wrote something, by dispatch, then slot, then time.
    pub(super) fn waves(&mut self) -> Vec<Wave<'_>> {
        let mut waves = Vec::new();
        for (&key, history) in &mut self.slots {
            history.split(Slot::from_key(key), &mut waves);
        }
        waves.sort_by_key(|wave| (wave.dispatch, wave.slot));
        waves
    }
}

impl History {
    /// Gives each word to the latest launch at or before it. Retiring ends nothing, because words
    /// can reach the trace late.
    fn split<'a>(&'a mut self, slot: Slot, waves: &mut Vec<Wave<'a>>) {
        self.words.sort_by_key(|word| word.time);
        self.launches.sort_by_key(|&(time, _)| time);

        let mut launches = self.launches.iter().copied().peekable();
        // Corrected times can put a wave's first words just before its launch. They only belong
        // to an earlier wave if one is seen to leave the slot.
        let was_free = |&(time, _): &(i64, u64)| self.first_retire.is_none_or(|left| left > time);
        let mut dispatch = launches.next_if(was_free).map(|(_, dispatch)| dispatch);
        let mut rest = &self.words[..];
        while !rest.is_empty() {
            let next = launches.next();
            let end = next.map_or(rest.len(), |(time, _)| rest.partition_point(|w| w.time < time));
            let (words, later) = rest.split_at(end);
            if !words.is_empty() {
                waves.push(Wave { slot, dispatch, words });
            }
            (dispatch, rest) = (next.map(|(_, dispatch)| dispatch), later);
        }
    }
}
