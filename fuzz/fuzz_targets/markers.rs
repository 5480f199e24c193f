//! Any records, launches and funcmap replay as well-nested events, whose times the stacks keep.

#![no_main]

use std::convert::Infallible;

use arbitrary::Arbitrary;
use wavesym::funcmap::Funcmap;
use wavesym_profile::markers::{
    ChromeTrace, Event, Funcmaps, Options, Record, Slot, Stacks, Tally, Trace,
};
use wavesym_profile::read::Text;
use wavesym_profile::read::json::Reader;

const NAMES: [&str; 6] = [
    "a",
    "_Z1bv",
    "addr_trace_load",
    "addr_trace_lds_load",
    "addr_trace_buffer_store",
    "addr_trace_struct_buffer_atomic",
];

#[derive(Debug, Arbitrary)]
enum Step<'a> {
    Marker {
        slot: u8,
        gap: u8,
        word: u8,
        clock: u16,
        flags: u8,
    },
    Run {
        slot: u8,
        length: u8,
        word: u32,
    },
    Jump(i64),
    Launch {
        slot: u8,
        kernel: bool,
    },
    Retire(u8),
    Entry {
        kind: u8,
        id: u8,
        name: u8,
    },
    Payload {
        id: u8,
        count: u8,
    },
    Clock {
        bits: u8,
        shift: u8,
    },
    WaveSize(bool),
    Kernel(bool),
    NextModule,
    NextObject,
    /// The text of a file: as it is, and where a row belongs.
    File(&'a str),
}

fn slot(bits: u8) -> Slot {
    Slot { engine: 0, cu: 0, simd: bits >> 1 & 1, wave: bits & 1 }
}

libfuzzer_sys::fuzz_target!(|input: (bool, Vec<Step>)| {
    let mut options = Options::default();
    (options.correct_clock, options.limits.marker_depth) = (input.0, 6);
    let (mut trace, mut funcmaps) = (Trace::new("trace"), Funcmaps::default());
    let (mut time, mut rows) = (0_i64, String::new());
    [0, 1].into_iter().for_each(|kernel| trace.name_kernel(kernel, format!("k{kernel}")));
    for step in input.1.into_iter().chain([Step::NextObject]) {
        match step {
            Step::Marker { slot: at, gap, word, clock, flags } => {
                time = time.wrapping_add(gap.into());
                let word = u32::from(clock) << 20 | u32::from(word % 32);
                trace.push(Record { time, word, slot: slot(at), flags });
            }
            Step::Run { slot: at, length, word } => {
                (0..length)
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
            Step::File(text) => {
                let keys = [
                    "records",
                    "0",
                    "sqtt_funcmap",
                    "sqtt_funcmap_layout",
                    "sqtt_funcmap_payloads",
                ];
                for file in keys
                    .map(|key| format!(r#"{{"{key}":[[{text}]]}}"#))
                    .iter()
                    .map(String::as_str)
                    .chain([text])
                {
                    let json =
                        || Reader::new(Text::new(file.as_bytes(), &options.limits).with_window(64));
                    _ = (trace.read_records(0, json()), trace.read_occupancy(json()));
                    _ = funcmaps.read_listing("code.json", json());
                }
            }
        }
    }

    let (mut stacks, mut tally) = (Stacks::default(), Tally::default());
    let mut timeline = ChromeTrace::new(Vec::new()).unwrap();
    let (mut open, mut now, mut cycles) = (Vec::new(), i64::MIN, 0_u64);
    let Ok(()) = trace.replay(&[&funcmaps], &options, &mut tally, |event| {
        match event {
            Event::Dispatch { .. } | Event::Wave(_) => {
                assert!(open.is_empty());
                now = i64::MIN;
            }
            Event::Enter(mark) => {
                assert!(std::mem::replace(&mut now, mark.time) <= mark.time && open.len() < 6);
                open.push(now);
            }
            Event::Exit(time) => {
                assert!(std::mem::replace(&mut now, time) <= time);
                let lasted = time.abs_diff(open.pop().unwrap());
                cycles = cycles.saturating_add(if open.is_empty() { lasted } else { 0 });
            }
            Event::Point(mark) => assert!(mark.lanes().into_iter().flatten().all(|l| l.lane < 64)),
        }
        stacks.add(event);
        timeline.add(event).unwrap();
        Ok::<_, Infallible>(())
    });
    assert!(open.is_empty());
    assert_eq!(stacks.tree().map(|stack| stack.cycles).fold(0, u64::saturating_add), cycles);
    let merged = stacks.across_kernels();
    assert_eq!(merged.iter().map(|(whole, _)| whole.cycles).fold(0, u64::saturating_add), cycles);
    serde_json::from_slice::<serde_json::Value>(&timeline.finish().unwrap()).unwrap();
    _ = (tally.warnings(), tally.failures());
});
