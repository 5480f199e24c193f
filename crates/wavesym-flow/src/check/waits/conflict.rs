//! Which registers an instruction in flight holds, and who may use them meanwhile.

use wavesym_isa::{Access, Counter, Event, Part, RegisterFile, RegisterId, RegisterUse};

use crate::check::body::{Body, InstructionRow, shared_register};
use crate::check::{Options, Usage};

/// The rules, for one function.
pub(super) struct Conflicts<'a> {
    pub(super) body: &'a Body<'a>,
    pub(super) generation: u8,
    pub(super) options: Options,
}

/// Whether work holds its sources while it raises `counter`. Otherwise it holds its results.
#[inline]
pub(super) fn holds_sources(cause: &InstructionRow, counter: Counter) -> bool {
    counter == Counter::X || (counter == Counter::Exp && cause.event != Some(Event::LdsParameter))
}

impl Conflicts<'_> {
    /// The registers that `cause` holds while it raises `counter`.
    #[inline]
    pub(super) fn held(
        &self,
        cause: &InstructionRow,
        counter: Counter,
    ) -> impl Iterator<Item = &RegisterUse> {
        let holds_sources = holds_sources(cause, counter);
        self.body.uses(cause).iter().filter(move |one| match counter {
            // A barrier's answer in `scc` also arrives with `s_barrier_wait`, which is no counter.
            _ if !holds_sources => one.is_written() && one.range.first != RegisterId::SCC,
            // A page fault makes the instruction run again.
            Counter::X => one.access != Access::Write && self.options.xnack != Some(false),
            _ => {
                let file = one.range.first.file();
                one.access != Access::Write
                    && matches!(file, RegisterFile::Vector | RegisterFile::Exec)
            }
        })
    }

    /// What `later` does that must wait until `cause` has left `counter`. `returns` says whether it
    /// is the function's return.
    pub(super) fn between(
        &self,
        cause: &InstructionRow,
        counter: Counter,
        later: &InstructionRow,
        returns: bool,
    ) -> Option<(Usage, RegisterId)> {
        let first_shared = |is_wanted: fn(&RegisterUse) -> bool| {
            let mut uses = self.body.uses(later).iter().filter(|one| is_wanted(one));
            uses.find_map(|one| self.held(cause, counter).find_map(|held| shared_part(held, one)))
        };
        let read = || first_shared(|one| one.access != Access::Write);
        let written = || first_shared(RegisterUse::is_written);
        if holds_sources(cause, counter) {
            if counter == Counter::X && waits_for_translation(cause, later) {
                return None;
            }
            return Some((Usage::OverwritesSource, written()?));
        }
        if let Some(register) = read() {
            return Some((Usage::ReadsResult, register));
        }
        if returns {
            return Some((Usage::Returns, self.held(cause, counter).next()?.range.first));
        }
        if self.writes_in_order(cause, counter, later) {
            return None;
        }
        Some((Usage::OverwritesResult, written()?))
    }

    /// Whether the result of `later` is sure to arrive after what `cause` has on `counter`.
    fn writes_in_order(
        &self,
        cause: &InstructionRow,
        counter: Counter,
        later: &InstructionRow,
    ) -> bool {
        use Event::{Bvh, FlatLoad, Lds, Load, Sample};
        match (cause.event, later.event) {
            (Some(Lds), Some(Lds)) => !self.options.strict,
            (Some(Load | FlatLoad), Some(Load | FlatLoad)) if self.generation <= 8 => true,
            // The part of a flat load that comes from memory is in order, but not that from LDS.
            (Some(FlatLoad), Some(Load)) => counter == Counter::Vm,
            // From gfx12 on, the counts fall in order but the data may not arrive so.
            (Some(Load | Sample | Bvh), _) => cause.event == later.event && self.generation <= 11,
            _ => false,
        }
    }
}

/// Vector memory translates addresses in order, and a switch to or from scalar memory waits.
fn waits_for_translation(cause: &InstructionRow, later: &InstructionRow) -> bool {
    match later.event {
        Some(Event::Load | Event::Store | Event::FlatLoad | Event::FlatStore) => true,
        Some(Event::ScalarMemory) => cause.event != later.event,
        _ => false,
    }
}

fn shared_part(a: &RegisterUse, b: &RegisterUse) -> Option<RegisterId> {
    match (a.part, b.part) {
        (Part::LowHalf, Part::HighHalf) | (Part::HighHalf, Part::LowHalf) => None,
        _ => shared_register(a.range, b.range),
    }
}
