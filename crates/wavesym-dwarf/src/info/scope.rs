//! A function, or one inlined copy of it.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::lines::Place;

/// Names are most of the cost of a function, so a scope gets its label when a lookup first meets it.
/// Threads that race to give it one give the same.
pub(crate) struct Scope {
    /// How far after the function's own its entry starts.
    pub(super) distance: u32,
    caller: u32,
    name: AtomicU32,
    call: [AtomicU32; 3],
}

/// What a frame shows of a scope.
pub(crate) struct Label {
    /// Its number in the pool of names.
    pub(crate) name: u32,
    /// The place of the call, in the caller.
    pub(crate) call: Place,
}

impl Label {
    pub(super) const NAMELESS: u32 = u32::MAX - 1;
}

impl Scope {
    const NONE: u32 = u32::MAX;

    #[inline]
    pub(super) fn new(distance: u32, caller: Option<u32>) -> Self {
        let caller = caller.unwrap_or(Self::NONE);
        Self { distance, caller, name: Self::NONE.into(), call: Default::default() }
    }

    /// The scope that this one was inlined into.
    #[inline]
    pub(crate) fn caller(&self) -> Option<u32> {
        (self.caller != Self::NONE).then_some(self.caller)
    }

    #[inline]
    pub(crate) fn label(&self) -> Option<Label> {
        let (name, [file, line, column]) = (self.name.load(Acquire), &self.call);
        let call = Place {
            file: file.load(Relaxed),
            line: line.load(Relaxed),
            column: column.load(Relaxed),
        };
        (name != Self::NONE).then_some(Label { name, call })
    }

    pub(super) fn set_label(&self, Label { name, call }: Label) {
        for (field, value) in self.call.iter().zip([call.file, call.line, call.column]) {
            field.store(value, Relaxed);
        }
        self.name.store(name, Release);
    }
}
