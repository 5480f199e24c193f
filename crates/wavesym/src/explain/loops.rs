//! A function's loops as a tree, each with its label, its source line and what is in it.

use super::findings::SourcePosition;
use super::{Mix, frames_at};
use crate::flow::{BlockId, Graph, Loops};
use crate::listing::Content;
use crate::{ElfAddress, Frames, Span};

/// How many words from a branch or a header are searched for one that has a source line.
const SEARCHED_WORDS: usize = 16;

/// One loop of a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoopSummary<'a> {
    /// The address of the first instruction of the block through which it is entered.
    pub header: u64,
    /// That instruction's label in a listing.
    pub label: String,
    /// How deeply it is nested: 1 if it is in no other loop.
    pub depth: u32,
    /// Whether it can be entered elsewhere too.
    pub is_irreducible: bool,
    /// Its instructions, with those of the loops inside it.
    pub mix: Mix,
    /// How many of them are in no inner loop.
    pub own_instructions: u64,
    /// The source of the branch that repeats it, which is usually the loop's own statement.
    pub frames: Frames<'a>,
}

impl LoopSummary<'_> {
    /// Its label, and its source line if that is known.
    pub fn title(&self) -> String {
        match SourcePosition::of(self.frames.clone()) {
            Some(position) => format!("{} {position}", self.label),
            None => self.label.clone(),
        }
    }
}

/// The loops, each followed by those inside it, and the position there of each loop of `nest`.
pub(super) fn summarize<'a>(
    span: &Span<'a>,
    graph: &Graph,
    nest: &Loops,
    own_mixes: Vec<Mix>,
) -> (Vec<LoopSummary<'a>>, Vec<usize>) {
    let all = nest.all();
    if all.is_empty() {
        return Default::default();
    }
    let mut mixes = own_mixes.clone();
    for (index, inner) in all.iter().enumerate().rev() {
        if let Some(parent) = inner.parent {
            let mix = mixes[index];
            mixes[parent.index()] += mix;
        }
    }
    let outline = span.outline_of(graph, nest);
    let latches = latches(graph, nest);

    let mut summaries = Vec::with_capacity(all.len());
    let mut positions = vec![0; all.len()];
    for index in tree_order(nest) {
        let found = &all[index];
        let header = graph[found.header].start;
        let label = outline.line(ElfAddress(header), Content::Text("")).label;
        positions[index] = summaries.len();
        summaries.push(LoopSummary {
            header,
            label: label.map_or("", |label| label.name).into(),
            depth: found.depth,
            is_irreducible: found.is_irreducible,
            mix: mixes[index],
            own_instructions: own_mixes[index].instructions,
            frames: source_of(span, graph, found.header, latches[index]),
        });
    }
    (summaries, positions)
}

/// The indexes of the loops: each before those inside it, and otherwise by their headers' addresses.
fn tree_order(nest: &Loops) -> Vec<usize> {
    let all = nest.all();
    let mut last_first = Vec::from_iter(0..all.len());
    last_first.sort_by_key(|&index| std::cmp::Reverse(all[index].header));
    let mut waiting = Vec::new();
    let mut children = vec![Vec::new(); all.len()];
    for index in last_first {
        match all[index].parent {
            Some(parent) => children[parent.index()].push(index),
            None => waiting.push(index),
        }
    }
    let mut order = Vec::with_capacity(all.len());
    while let Some(index) = waiting.pop() {
        order.push(index);
        waiting.append(&mut children[index]);
    }
    order
}

/// For each loop, the last of its own blocks that leads back to its header.
fn latches(graph: &Graph, nest: &Loops) -> Vec<Option<BlockId>> {
    let mut latches = vec![None; nest.all().len()];
    for block in graph.ids() {
        if let Some(id) = nest.innermost(block)
            && graph.successors(block).contains(&nest[id].header)
        {
            latches[id.index()] = Some(block);
        }
    }
    latches
}

/// The frames of the last instruction of the latch that has a line, or else the first of the header.
fn source_of<'a>(
    span: &Span<'a>,
    graph: &Graph,
    header: BlockId,
    latch: Option<BlockId>,
) -> Frames<'a> {
    let words =
        |block: BlockId| (graph[block].start / 4..graph[block].end / 4).map(|word| 4 * word);
    let before_branch = latch.into_iter().flat_map(|latch| words(latch).rev().take(SEARCHED_WORDS));
    let addresses = before_branch.chain(words(header).take(SEARCHED_WORDS));
    let has_line =
        |frames: &Frames<'_>| frames.clone().next().is_some_and(|frame| frame.line() > 0);
    let searched = addresses.take_while(|_| span.object().has_debug_info());
    searched.map(|address| frames_at(span, address)).find(has_line).unwrap_or_default()
}
