//! A small profiler. One thread plays the GPU runtime, which loads and unloads code objects and hands over samples;
//! another counts the samples by source line, often after their object has gone.
//!
//! `cargo run -p wavesym --example profiler [FOLDER]` also saves a recording, for `wavesym lookup FOLDER 1:0x1b60`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::error::Error;
use std::sync::mpsc::{self, Receiver, Sender};
use std::{env, thread};

use wavesym::{AddressSpace, CopyMode, Load, ObjectId, Pc, Recorder, Resolved, RuntimeAddress};

/// What the runtime would report.
enum Event {
    Load { id: u64, base: u64, size: u64, image: &'static [u8] },
    Samples { id: u64, offsets: &'static [u64] },
    Unload { id: u64 },
}

const IMAGE: &[u8] = include_bytes!("../../../fixtures/objects/image-gfx942.co");
const COUNTDOWN: &[u8] = include_bytes!("../../../fixtures/objects/countdown-gfx90a.co");

const EVENTS: [Event; 8] = [
    Event::Load { id: 1, base: 0x7f00_0000_0000, size: 0x4211, image: IMAGE },
    Event::Load { id: 2, base: 0x7f00_0001_0000, size: 0x4211, image: IMAGE },
    Event::Samples { id: 1, offsets: &[0x1b60, 0x1b60, 0x1b10, 0x1b60] },
    Event::Samples { id: 2, offsets: &[0x1b60, 0x1b10] },
    Event::Unload { id: 1 },
    Event::Load { id: 3, base: 0x7f00_0000_0000, size: 0x3000, image: COUNTDOWN },
    Event::Samples { id: 3, offsets: &[0x1400, 0x1404, 0x1404] },
    // With id 0, the runtime knows no object, and the offset is an address.
    Event::Samples { id: 0, offsets: &[0x7f00_0bad_0000] },
];

type Failure = Box<dyn Error + Send + Sync>;

fn main() -> Result<(), Failure> {
    let (space, recorder) = (AddressSpace::new(), Recorder::new(CopyMode::All));
    let (sender, batches) = mpsc::channel();
    let (replayed, counts) = thread::scope(|scope| {
        let runtime = scope.spawn(|| replay(&space, &recorder, sender));
        let counts = count(&space, batches);
        (runtime.join().expect("the runtime does not panic"), counts)
    });
    replayed?;

    let mut rows = Vec::from_iter(counts);
    rows.sort_by_key(|&(_, samples)| Reverse(samples));
    for (place, samples) in rows {
        println!("{samples:>3}  {place}");
    }
    if let Some(folder) = env::args_os().nth(1) {
        recorder.recording().save(folder)?;
    }
    Ok(())
}

/// The runtime's callbacks.
fn replay(
    space: &AddressSpace,
    recorder: &Recorder,
    samples: Sender<Vec<Pc>>,
) -> Result<(), Failure> {
    for (event, time) in EVENTS.into_iter().zip((100..).step_by(100)) {
        match event {
            Event::Load { id, base, size, image } => {
                let load = Load::new(ObjectId(id), RuntimeAddress(base), size)?;
                space.load_bytes(load, image)?;
                let uri = format!("memory://4711#offset={:#x}&size={}", id << 20, image.len());
                recorder.load(load, &uri, Some(image), time)?;
            }
            Event::Samples { id, offsets } => {
                let pcs = offsets.iter().map(|&offset| Pc::InObject { id: ObjectId(id), offset });
                samples.send(pcs.collect())?;
            }
            Event::Unload { id } => {
                space.unload(ObjectId(id));
                recorder.unload(ObjectId(id), time);
            }
        }
    }
    Ok(())
}

fn count(space: &AddressSpace, batches: Receiver<Vec<Pc>>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for batch in batches {
        for answer in space.snapshot().resolve_all(batch) {
            *counts.entry(answer.map_or_else(|why| format!("({why})"), describe)).or_default() += 1;
        }
    }
    counts
}

fn describe(site: Resolved<'_>) -> String {
    let function = site.function().map_or("(no symbol)", |function| function.name());
    match site.frames() {
        Ok(frames) if frames.is_incomplete() => {
            format!("{function} at {frames} (inlined calls unknown)")
        }
        Ok(frames) if !frames.is_empty() => format!("{function} at {frames}"),
        _ => function.into(),
    }
}
