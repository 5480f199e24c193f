//! Spills and reloads.
//!
//! No instruction is made for spilling alone. So one pass finds those that have a spill's form, and
//! the counts in a kernel's metadata then say which of them are spills.

mod moves;

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use self::moves::{Move, Slot};
use crate::{Code, Graph};

/// An instruction that puts registers aside, or brings them back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spill {
    /// The instruction's address.
    pub address: u64,
    /// What goes where.
    pub kind: SpillKind,
    /// Whether it brings them back.
    pub is_reload: bool,
    /// Whether no count of the compiler's confirms it, so that it may be an access to a stack array,
    /// or a copy that has another purpose.
    pub is_guess: bool,
}

/// What a [`Spill`] puts where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum SpillKind {
    /// A scalar register goes to one lane of a vector register.
    SgprToLane,
    /// A vector register goes to an accumulation register.
    VgprToAgpr,
    /// Vector or accumulation registers go to scratch memory.
    VgprToMemory,
    /// A function keeps its caller's value in any of those places. That is the cost of a call, and
    /// not of register pressure.
    SavedForCaller,
}

impl SpillKind {
    /// The name in lower case, such as `sgpr_to_lane`.
    pub fn name(self) -> &'static str {
        match self {
            Self::SgprToLane => "sgpr_to_lane",
            Self::VgprToAgpr => "vgpr_to_agpr",
            Self::VgprToMemory => "vgpr_to_memory",
            Self::SavedForCaller => "saved_for_caller",
        }
    }
}

/// How many registers a kernel's compiler spilled. Each counts once for each place that spills it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpillCounts {
    /// The metadata's `.sgpr_spill_count`.
    pub sgprs: u64,
    /// Its `.vgpr_spill_count`.
    pub vgprs: u64,
}

impl Spill {
    /// The spills and reloads of a kernel, in the order of their addresses.
    pub fn in_kernel(code: &Code<'_>, graph: &Graph, counts: SpillCounts) -> Vec<Self> {
        if counts == SpillCounts::default() {
            return Vec::new();
        }
        let (scalar, mut vector): (Vec<_>, Vec<_>) = moves::find(code, graph, true)
            .into_iter()
            .partition(|one| one.kind() == SpillKind::SgprToLane);
        let mut spills = Vec::new();
        if counts.sgprs > 0 {
            spills = confirm(scalar, counts.sgprs);
        }
        if counts.vgprs > 0 {
            moves::drop_working_accumulators(&mut vector, code);
            spills.extend(confirm(vector, counts.vgprs));
        }
        spills.sort_by_key(|spill| spill.address);
        spills
    }

    /// Those of any other function. No metadata counts them, so all are guesses but for what is
    /// saved for the caller.
    pub fn in_function(code: &Code<'_>, graph: &Graph) -> Vec<Self> {
        let mut moves = round_trips(moves::find(code, graph, false));
        moves::drop_working_accumulators(&mut moves, code);
        let saves = moves.iter().filter(|one| one.has_callers_value);
        let saves = BTreeSet::from_iter(saves.flat_map(Move::slots));
        let spill = |one: &Move| match saves.contains(&one.slot) {
            true => Self { kind: SpillKind::SavedForCaller, ..one.spill(false) },
            false => one.spill(true),
        };
        moves.iter().map(spill).collect()
    }
}

/// Picks the spills among `moves`, given that the compiler spilled `count` registers.
fn confirm(mut moves: Vec<Move>, count: u64) -> Vec<Spill> {
    let stored = |moves: &[Move]| -> u64 {
        moves.iter().filter(|one| !one.is_load).map(|one| u64::from(one.registers)).sum()
    };
    if stored(&moves) > count {
        moves = round_trips(moves);
    }
    // The register allocator also parks values in accumulators, and does not count those as spills.
    let mut in_memory = moves.clone();
    in_memory.retain(|one| one.kind() == SpillKind::VgprToMemory);
    if stored(&in_memory) == count {
        moves = in_memory;
    }
    let is_guess = stored(&moves) != count;
    let filled = slots(&moves, false);
    moves.retain(|one| one.slots().all(|slot| filled.contains(&slot)));
    moves.iter().map(|one| one.spill(is_guess)).collect()
}

/// Keeps the moves whose slots are both stored to and loaded from.
fn round_trips(mut moves: Vec<Move>) -> Vec<Move> {
    let both = &slots(&moves, false) & &slots(&moves, true);
    moves.retain(|one| one.slots().any(|slot| both.contains(&slot)));
    moves
}

/// The slots that are loaded from, or else those that are stored to.
fn slots(moves: &[Move], are_loaded: bool) -> BTreeSet<Slot> {
    moves.iter().filter(|one| one.is_load == are_loaded).flat_map(Move::slots).collect()
}
