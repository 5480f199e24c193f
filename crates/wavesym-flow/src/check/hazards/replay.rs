//! With XNACK on, a page fault runs a whole run of memory instructions again. So none of them may
//! overwrite a source of the run.

use alloc::vec::Vec;

use wavesym_isa::{Access, Event, RegisterId, RegisterUse};

use super::traits::kind;
use crate::check::body::{Body, InstructionRow, shared_register};
use crate::check::{Hazard, Problem, Violation};

/// How many earlier instructions of a run are looked at. LLVM looks no further in most functions.
const LOOK_BACK: usize = 4;

const OVERWRITES: &str =
    "a run of memory instructions, which XNACK may replay, overwrites a source";
const STORES: &str = "a store follows a load in a run that XNACK may replay";

/// Checks the rows of one block. `is_strict` says whether the target leaves XNACK open.
pub(super) fn find(
    body: &Body<'_>,
    rows: &[InstructionRow],
    parts_stores: bool,
    is_strict: bool,
    violations: &mut Vec<Violation>,
) {
    let is_scalar = |row: &InstructionRow| row.event == Some(Event::ScalarMemory);
    let is_vector = |row: &InstructionRow| row.traits.is(kind::VECTOR_MEMORY);
    let has_result = |row: &&InstructionRow| body.uses(row).iter().any(RegisterUse::is_written);
    let are_joined = |a: &InstructionRow, b: &InstructionRow| {
        (is_vector(a) && is_vector(b)) || (is_scalar(a) && is_scalar(b))
    };
    for run in rows.chunk_by(are_joined) {
        // The fix for one violation starts a new run.
        let mut start = 0;
        for (index, later) in run.iter().enumerate().skip(1) {
            let earlier = &run[start.max(index.saturating_sub(LOOK_BACK))..index];
            // Running stores again does no harm, until a load has come between.
            let Some(load) = earlier.iter().rfind(has_result) else { continue };
            let overwrite = earlier.iter().rev().find_map(|row| {
                let register = overwritten_source(body, later, row)
                    .or_else(|| overwritten_source(body, row, row))
                    .or_else(|| overwritten_source(body, later, later))?;
                Some((row, Some(register), OVERWRITES, is_strict))
            });
            let is_store = matches!(later.event, Some(Event::Store | Event::FlatStore));
            let store = (parts_stores && is_store).then_some((load, None, STORES, true));
            if let Some((cause, register, rule, is_strict)) = overwrite.or(store) {
                start = index;
                violations.push(Violation {
                    address: later.address,
                    cause: cause.address,
                    register,
                    problem: Problem::Hazard(Hazard { rule, needs: 1, has: 0, is_strict }),
                    path: Some(Vec::new()),
                });
            }
        }
    }
}

/// A register that `writer` writes and `reader` reads.
fn overwritten_source(
    body: &Body<'_>,
    writer: &InstructionRow,
    reader: &InstructionRow,
) -> Option<RegisterId> {
    body.uses(writer).iter().filter(|one| one.is_written()).find_map(|result| {
        let mut sources = body.uses(reader).iter().filter(|one| one.access == Access::Read);
        sources.find_map(|source| shared_register(result.range, source.range))
    })
}
