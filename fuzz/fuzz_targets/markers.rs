//! Any trace folder, and any records, launches and funcmap, replay as well-nested events whose
//! times the stacks keep.

#![no_main]

use std::convert::Infallible;

use arbitrary::{Arbitrary, Unstructured};
use wavesym::funcmap::Funcmap;
use wavesym_fuzz::{Folder, or_explained, says_something};
use wavesym_profile::markers::{
    ChromeTrace, Event, Funcmaps, Options, Record, Slot, Stacks, Tally, Trace, TraceFolder,
};

const MOST_STEPS: usize = 100;
/// The timeline is slow to write and to parse, so it gets only the start of a trace.
const TIMELINE_EVENTS: usize = 40;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut options = Options::default();
    options.correct_clock = input.len().is_multiple_of(2);
    if input.starts_with(Folder::HEADING) {
        folder(input, options);
    } else if let Ok(steps) = Vec::arbitrary_take_rest(Unstructured::new(input)) {
        options.limits.marker_depth = 6;
        let (mut trace, funcmaps) = made_of(steps);
        let (mut checker, mut tally) = (Checker::new(&options), Tally::default());
        let Ok(()) = trace.replay(&[&funcmaps], &options, &mut tally, |event| {
            checker.add(event);
            Ok::<_, Infallible>(())
        });
        checker.finish(&tally);
    }
});

fn folder(input: &[u8], mut options: Options) {
    let folder = Folder::unpack(input);
    options.limits = folder.limits;
    let Some(traces) = or_explained(TraceFolder::open(folder.path(), &options)) else { return };
    assert!(traces.files().all(|file| folder.holds(&file)));
    let mut checker = Checker::new(&options);
    let tally = traces.replay(&Funcmaps::default(), |event| {
        checker.add(event);
        Ok::<_, wavesym_profile::Error>(())
    });
    if let Some(tally) = or_explained(tally) {
        checker.finish(&tally);
    }
}

struct Checker {
    stacks: Stacks,
    timeline: ChromeTrace<Vec<u8>>,
    events: usize,
    /// When each open scope was entered.
    open: Vec<i64>,
    deepest: usize,
    now: i64,
    /// Of the outermost scopes.
    cycles: u64,
}

impl Checker {
    fn new(options: &Options) -> Self {
        let (stacks, timeline) = (Stacks::default(), ChromeTrace::new(Vec::new()).unwrap());
        let deepest = options.limits.marker_depth;
        Self { stacks, timeline, events: 0, open: Vec::new(), deepest, now: i64::MIN, cycles: 0 }
    }

    fn add(&mut self, event: Event) {
        match event {
            Event::Dispatch { .. } | Event::Wave(_) => {
                assert!(self.open.is_empty());
                self.now = i64::MIN;
            }
            Event::Enter(mark) => {
                assert!(std::mem::replace(&mut self.now, mark.time) <= mark.time);
                assert!(self.open.len() < self.deepest);
                self.open.push(mark.time);
            }
            Event::Exit(time) => {
                assert!(std::mem::replace(&mut self.now, time) <= time);
                let lasted = time.abs_diff(self.open.pop().unwrap());
                self.cycles =
                    self.cycles.saturating_add(if self.open.is_empty() { lasted } else { 0 });
            }
            Event::Point(mark) => assert!(mark.lanes().into_iter().flatten().all(|l| l.lane < 64)),
        }
        self.stacks.add(event);
        self.events += 1;
        if self.events <= TIMELINE_EVENTS {
            self.timeline.add(event).unwrap();
        }
    }

    fn finish(self, tally: &Tally) {
        let Self { stacks, timeline, open, cycles, .. } = self;
        assert!(open.is_empty());
        assert_eq!(sum(stacks.tree().map(|stack| stack.cycles)), cycles);
        assert_eq!(sum(stacks.across_kernels().map(|(whole, _)| whole.cycles)), cycles);

        let mut folded = Vec::new();
        stacks.write_folded(&mut folded).unwrap();
        let lines = str::from_utf8(&folded).unwrap().lines();
        assert_eq!(
            sum(lines.map(|line| line.rsplit_once(' ').unwrap().1.parse().unwrap())),
            cycles
        );
        serde_json::from_slice::<serde::de::IgnoredAny>(&timeline.finish().unwrap()).unwrap();
        tally.warnings().iter().chain(&tally.failures()).for_each(says_something);
    }
}

fn sum(cycles: impl Iterator<Item = u64>) -> u64 {
    cycles.fold(0, u64::saturating_add)
}

const NAMES: [&str; 6] = [
    "a",
    "_Z1bv",
    "addr_trace_load",
    "addr_trace_lds_load",
    "addr_trace_buffer_store",
    "addr_trace_struct_buffer_atomic",
];

#[derive(Debug, Arbitrary)]
enum Step {
    Marker { slot: u8, gap: u8, word: u8, clock: u16, flags: u8 },
    Run { slot: u8, length: u8, word: u32 },
    Jump(i64),
    Launch { slot: u8, kernel: bool },
    Retire(u8),
    Entry { kind: u8, id: u8, name: u8 },
    Payload { id: u8, count: u8 },
    Clock { bits: u8, shift: u8 },
    WaveSize(bool),
    Kernel(bool),
    NextModule,
    NextObject,
}

fn slot(bits: u8) -> Slot {
    Slot { engine: 0, cu: 0, simd: bits >> 1 & 1, wave: bits & 1 }
}

fn made_of(steps: Vec<Step>) -> (Trace, Funcmaps) {
    let (mut trace, mut funcmaps) = (Trace::new("trace"), Funcmaps::default());
    let (mut time, mut rows) = (0_i64, String::new());
    [0, 1].into_iter().for_each(|kernel| trace.name_kernel(kernel, format!("k{kernel}")));
    for step in steps.into_iter().take(MOST_STEPS).chain([Step::NextObject]) {
        match step {
            Step::Marker { slot: at, gap, word, clock, flags } => {
                time = time.wrapping_add(gap.into());
                let word = u32::from(clock) << 20 | u32::from(word % 32);
                trace.push(Record { time, word, slot: slot(at), flags });
            }
            Step::Run { slot: at, length, word } => {
                (0..length % 140)
                    .for_each(|_| trace.push(Record { time, word, slot: slot(at), flags: 0 }));
            }
            Step::Jump(to) => time = to,
            Step::Launch { slot: at, kernel } => trace.launch(slot(at), time, kernel.into()),
            Step::Retire(at) => trace.retire(slot(at), time),
            Step::Entry { kind, id, name } => {
                let (kind, name) = (["F", "U", "P"][kind as usize % 3], NAMES[name as usize % 6]);
                rows += &format!("{kind}:{}:{name}\n", id % 8);
            }
            Step::Payload { id, count } => {
                rows += &format!("R:{}:extra_payload_count={count}\n", id % 8)
            }
            Step::Clock { bits, shift } => {
                rows += &format!(
                    "M:shader_clock_bits={};shader_clock_shift={}\n",
                    bits % 32,
                    shift % 32
                );
            }
            Step::WaveSize(is_wide) => rows += if is_wide { "W:64\n" } else { "W:32\n" },
            Step::Kernel(kernel) => rows += &format!("K:k{}\n", u8::from(kernel)),
            Step::NextModule => rows.push('\0'),
            Step::NextObject => {
                funcmaps
                    .add_section("object", &Funcmap::parse(std::mem::take(&mut rows).as_bytes()));
            }
        }
    }
    (trace, funcmaps)
}
