//! After any changes, each map of addresses gives what a list does that is searched from end to end.

#![no_main]

#[path = "../../crates/wavesym-ranges/tests/it/model/mod.rs"]
mod model;

use std::ops::Range;

use arbitrary::Arbitrary;

#[derive(Arbitrary, Debug)]
enum Input {
    Translator {
        origin: u64,
        steps: Vec<model::TranslatorStep>,
    },
    Index {
        window: Span,
        spans: Vec<Span>,
    },
    Map(Vec<(Span, Address, bool)>),
    /// Runs of ids, so that a short input can grow a tall tree.
    Objects(Vec<(Address, u8, bool)>),
}

/// Crowded at both ends of the address space, and sparse between.
#[derive(Arbitrary, Debug, Clone, Copy)]
enum Address {
    Low(u8),
    Near(u16),
    High(u8),
    Any(u64),
}

#[derive(Arbitrary, Debug, Clone, Copy)]
enum Span {
    Short(Address, u8),
    Between(Address, Address),
}

impl Address {
    fn get(self) -> u64 {
        match self {
            Self::Low(low) => low.into(),
            Self::Near(near) => near.into(),
            Self::High(below) => u64::MAX - u64::from(below),
            Self::Any(any) => any,
        }
    }
}

impl Span {
    fn get(self) -> Range<u64> {
        match self {
            Self::Short(start, size) => start.get()..start.get().saturating_add(size.into()),
            Self::Between(start, end) => start.get()..end.get(),
        }
    }
}

/// The models are quadratic.
const MOST_STEPS: usize = 200;
const MOST_OBJECTS: usize = 1500;

libfuzzer_sys::fuzz_target!(|input: Input| match input {
    Input::Translator { origin, steps } => {
        model::check_translator(origin, &steps[..steps.len().min(MOST_STEPS)]);
    }
    Input::Index { window, spans } => {
        let ranges = Vec::from_iter(spans.into_iter().take(MOST_STEPS).map(Span::get));
        model::check_index(&ranges, &window.get());
    }
    Input::Map(steps) => {
        let steps = steps.into_iter().take(MOST_STEPS);
        model::check_map(steps.map(|(span, address, remove)| (span.get(), address.get(), remove)));
    }
    Input::Objects(runs) => {
        let ids = runs.into_iter().flat_map(|(first, more, is_load)| {
            (0..=more).map(move |step| (first.get().wrapping_add(step.into()), is_load))
        });
        model::check_many_objects(&Vec::from_iter(ids.take(MOST_OBJECTS)));
    }
});
