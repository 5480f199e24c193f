//! The spills and waits that matter most, gathered by their source lines.

use std::cmp::Reverse;
use std::fmt;

use indexmap::IndexMap;

use super::{Explanation, LoopSummary, SpillKind, WaitCause};
use crate::isa::{Class, Instruction, MemoryKind, VgprMsb};
use crate::listing::base_name;
use crate::{ElfAddress, Frame, Frames};

/// An instruction's source line, and the line of its function that this was inlined at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SourcePosition<'a> {
    innermost: (&'a str, u32),
    outermost: Option<(&'a str, u32)>,
}

impl<'a> SourcePosition<'a> {
    /// `None` unless some frame has a line.
    pub(super) fn of(frames: Frames<'a>) -> Option<Self> {
        let position = |frame: Frame<'a>| Some((frame.file()?, frame.line())).filter(|it| it.1 > 0);
        let mut positions = frames.filter_map(position);
        Some(Self { innermost: positions.next()?, outermost: positions.last() })
    }
}

impl fmt::Display for SourcePosition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", base_name(self.innermost.0), self.innermost.1)?;
        self.outermost.map_or(Ok(()), |(file, line)| write!(f, " -> {}:{line}", base_name(file)))
    }
}

/// The spills of one kind at one source line of one loop.
pub(super) struct SpillGroup<'e, 'a> {
    pub(super) position: Option<SourcePosition<'a>>,
    pub(super) within: Option<&'e LoopSummary<'a>>,
    pub(super) kind: SpillKind,
    pub(super) is_guess: bool,
    pub(super) reloads: u64,
    pub(super) stores: u64,
}

/// The waits of one loop for the loads of one source line, and the one that comes soonest.
pub(super) struct Stall<'e, 'a> {
    pub(super) address: u64,
    pub(super) within: Option<&'e LoopSummary<'a>>,
    pub(super) cause: WaitCause,
    pub(super) load: Instruction,
    pub(super) count: u64,
}

fn depth(within: Option<&LoopSummary<'_>>) -> u32 {
    within.map_or(0, |found| found.depth)
}

impl<'a> Explanation<'a> {
    pub(super) fn position(&self, address: u64) -> Option<SourcePosition<'a>> {
        SourcePosition::of(self.frames(address))
    }

    /// Those in the deepest loops come first, and then the largest.
    pub(super) fn spill_groups(&self) -> Vec<SpillGroup<'_, 'a>> {
        let mut groups = IndexMap::new();
        for spill in &self.spills {
            let position = self.position(spill.address);
            let within = self.loop_at(spill.address);
            let (kind, is_guess) = (spill.kind, spill.is_guess);
            let key = (position, within.map(|found| found.header), kind, is_guess);
            let empty = SpillGroup { position, within, kind, is_guess, reloads: 0, stores: 0 };
            let group = groups.entry(key).or_insert(empty);
            *if spill.is_reload { &mut group.reloads } else { &mut group.stores } += 1;
        }
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort_by_key(|group| Reverse((depth(group.within), group.reloads + group.stores)));
        groups
    }

    /// The waits in loops, or all of them if there is no loop. Those for memory come before those
    /// for LDS, which answers several times sooner; and then those soonest after their load.
    pub(super) fn likely_stalls(&self) -> Vec<Stall<'_, 'a>> {
        let mut stalls = IndexMap::<_, Stall<'_, 'a>>::new();
        for wait in &self.waits {
            let within = self.loop_at(wait.address);
            if within.is_none() && !self.loops.is_empty() {
                continue;
            }
            let loads =
                wait.causes.iter().filter_map(|&cause| Some((cause, self.load_at(cause.address)?)));
            let Some((cause, load)) = loads.min_by_key(|(cause, load)| rank(load, cause)) else {
                continue;
            };
            let key =
                (within.map(|found| found.header), self.position(cause.address), load.class());
            let stall = Stall { address: wait.address, within, cause, load, count: 1 };
            if let Some(known) = stalls.get_mut(&key) {
                known.count += 1;
                if cause.distance < known.cause.distance {
                    *known = Stall { count: known.count, ..stall };
                }
            } else {
                stalls.insert(key, stall);
            }
        }
        let mut stalls = Vec::from_iter(stalls.into_values());
        stalls.sort_by_key(|stall| (rank(&stall.load, &stall.cause), Reverse(depth(stall.within))));
        stalls
    }

    /// The instruction at `address`, unless it only stores.
    fn load_at(&self, address: u64) -> Option<Instruction> {
        let site = self.subject.span.object().lookup(ElfAddress(address)).ok()?;
        let instruction = site.instruction().ok()?.instruction.ok()?;
        let access = instruction.memory(VgprMsb::default());
        access.is_none_or(|access| access.kind != MemoryKind::Store).then_some(instruction)
    }
}

fn rank(load: &Instruction, cause: &WaitCause) -> (bool, u32) {
    (load.class() == Class::Lds, cause.distance)
}
