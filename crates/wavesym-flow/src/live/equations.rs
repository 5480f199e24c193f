//! Carries sets along a graph's edges until nothing changes.
//!
//! A set has 64 members and only grows, so a block is visited at most 65 times, however deeply its
//! loops are nested.

use alloc::vec;
use alloc::vec::Vec;

use crate::Graph;

/// What a block does to a set that passes through it.
#[derive(Clone, Copy, Default)]
pub(super) struct Transfer {
    pub(super) removed: u64,
    /// These are added after the others are removed.
    pub(super) added: u64,
}

impl Transfer {
    #[inline]
    pub(super) fn apply(self, set: u64) -> u64 {
        set & !self.removed | self.added
    }

    /// Does this, and then `next`.
    #[inline]
    pub(super) fn then(self, next: Self) -> Self {
        Self { removed: self.removed | next.removed, added: next.apply(self.added) }
    }
}

/// The edges of a graph in one direction, with those from calls to their subroutines.
pub(super) struct Edges {
    /// Where each block's run of `targets` starts, and then where the last run ends.
    starts: Vec<u32>,
    targets: Vec<u32>,
    is_backward: bool,
}

impl Default for Edges {
    fn default() -> Self {
        Self { starts: vec![0], targets: Vec::new(), is_backward: false }
    }
}

impl Edges {
    pub(super) fn forward(graph: &Graph) -> Self {
        let mut edges = Self::default();
        for block in graph.ids() {
            let all = graph.successors(block).iter().chain(graph.callees(block));
            edges.push(all.map(|next| next.index()));
        }
        edges
    }

    /// Adds a block that has edges to `targets`.
    pub(super) fn push(&mut self, targets: impl IntoIterator<Item = usize>) {
        self.targets.extend(targets.into_iter().map(|target| target as u32));
        self.starts.push(self.targets.len() as u32);
    }

    pub(super) fn reversed(&self) -> Self {
        // Each run is filled from its end, which leaves `starts` at its start.
        let mut starts = vec![0; self.starts.len()];
        self.targets.iter().for_each(|&target| starts[target as usize] += 1);
        (1..starts.len()).for_each(|block| starts[block] += starts[block - 1]);
        let mut targets = vec![0; self.targets.len()];
        for block in 0..self.starts.len() - 1 {
            for &target in self.of(block) {
                starts[target as usize] -= 1;
                targets[starts[target as usize] as usize] = block as u32;
            }
        }
        Self { starts, targets, is_backward: !self.is_backward }
    }

    #[inline]
    fn of(&self, block: usize) -> &[u32] {
        &self.targets[self.starts[block] as usize..self.starts[block + 1] as usize]
    }

    /// Adds to the set that enters each block all that leaves the blocks with an edge to it.
    pub(super) fn propagate(&self, transfers: &[Transfer], entering: &mut [u64]) {
        let mut is_waiting = vec![true; transfers.len()];
        // Most edges lead to higher addresses, so one sweep in their direction does most of the work.
        let mut waiting = Vec::from_iter(0..transfers.len() as u32);
        if !self.is_backward {
            waiting.reverse();
        }
        while let Some(block) = waiting.pop() {
            let block = block as usize;
            is_waiting[block] = false;
            let leaving = transfers[block].apply(entering[block]);
            for &next in self.of(block) {
                let set = &mut entering[next as usize];
                if leaving & !*set != 0 && !is_waiting[next as usize] {
                    is_waiting[next as usize] = true;
                    waiting.push(next);
                }
                *set |= leaving;
            }
        }
    }
}
