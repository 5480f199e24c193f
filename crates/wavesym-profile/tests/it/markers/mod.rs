//! Marker traces, replayed against sections that LLVM's tools wrote and against a model.

mod folders;
mod model;
mod rules;

use std::collections::BTreeMap;
use std::convert::Infallible;

use wavesym::CodeObject;
use wavesym::funcmap::Funcmap;
use wavesym_profile::markers::{Event, Funcmaps, Options, Record, Slot, Stacks, Tally, Trace};

const TRACED: &str = "run/77_gfx942_code_object_id_2.out";
const SLOT: Slot = Slot { engine: 0, cu: 1, simd: 2, wave: 3 };
const EXIT: u32 = 1;

fn enter(id: u32) -> u32 {
    id << 2 | 2
}

fn point(id: u32) -> u32 {
    id << 2
}

fn fixture(name: &str) -> String {
    format!("{}/../../fixtures/traces/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The funcmaps of these fixtures, which get the ids 1, 2 and so on.
fn objects(names: &[&str]) -> Funcmaps {
    let mut funcmaps = Funcmaps::default();
    for (id, &name) in (1..).zip(names) {
        let bytes = std::fs::read(fixture(name)).unwrap();
        funcmaps.add(name, Some(id), &CodeObject::parse(&bytes).unwrap()).unwrap();
    }
    funcmaps
}

fn section(rows: &str) -> Funcmaps {
    let mut funcmaps = Funcmaps::default();
    funcmaps.add_section("rows", &Funcmap::parse(rows.as_bytes()));
    funcmaps
}

/// One slot's times and words.
fn trace(words: &[(i64, u32)]) -> Trace {
    let mut trace = Trace::new("trace");
    words.iter().for_each(|&(time, word)| trace.push(Record { time, word, slot: SLOT, flags: 0 }));
    trace
}

fn replay(
    mut trace: Trace,
    funcmaps: &Funcmaps,
    options: &Options,
    mut visit: impl FnMut(Event<'_>),
) -> Tally {
    let mut tally = Tally::default();
    let Ok(()) = trace.replay(&[funcmaps], options, &mut tally, |event| {
        visit(event);
        Ok::<_, Infallible>(())
    });
    tally
}

/// Each stack's own cycles and count, by `kernel;scope;scope`. A point ends in `!`.
type Totals = BTreeMap<String, (u64, u64)>;

fn totals(stacks: &Stacks) -> Totals {
    let rows = stacks.tree().filter(|stack| !stack.names.is_empty()).map(|stack| {
        let path = Vec::from_iter(stack.kernel.into_iter().chain(stack.names)).join(";");
        (path + if stack.is_point { "!" } else { "" }, (stack.cycles, stack.count))
    });
    rows.collect()
}

fn sum_with(trace: Trace, funcmaps: &Funcmaps, options: &Options) -> (Totals, Tally) {
    let mut stacks = Stacks::default();
    let tally = replay(trace, funcmaps, options, |event| stacks.add(event));
    (totals(&stacks), tally)
}

fn sum(trace: Trace, funcmaps: &Funcmaps) -> (Totals, Tally) {
    sum_with(trace, funcmaps, &Options::default())
}

fn expected(rows: &[(&str, u64, u64)]) -> Totals {
    rows.iter().map(|&(path, cycles, count)| (path.to_owned(), (cycles, count))).collect()
}
