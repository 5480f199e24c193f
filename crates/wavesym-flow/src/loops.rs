//! The nested loops of a graph.
//!
//! A backward branch is not a loop: compilers lay out a loop's last block first, and branch back to
//! blocks that close no cycle. So loops come from a depth-first search, as in Havlak's algorithm
//! with Ramalingam's change that keeps it nearly linear. An edge to a block on the search's path
//! makes that block a header, and its loop is all that reaches such an edge from below the header.
//! Where every cycle has one way in, these are the natural loops that compilers find.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Index;
use core::{iter, mem};

use crate::graph::Step;
use crate::{BlockId, Graph};

/// The loops of a [`Graph`]. Two of them are either nested or have no block in common.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Loops {
    loops: Vec<Loop>,
    /// For each block, unless there is no loop at all.
    innermost: Vec<Option<LoopId>>,
}

/// A loop's position in its [`Loops`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId(u32);

impl LoopId {
    /// Its index in [`Loops::all`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Blocks that can each reach all the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// The block through which it is entered. It need not have the lowest address.
    pub header: BlockId,
    /// The loop around it.
    pub parent: Option<LoopId>,
    /// How deeply it is nested: 1 if it is in no other loop.
    pub depth: u32,
    /// Whether it can be entered at other blocks too. Its header is then the first that a search
    /// from the function's entry comes to.
    pub is_irreducible: bool,
}

impl Loops {
    /// Finds the loops, also those in code that nothing is known to lead to.
    pub fn of(graph: &Graph) -> Self {
        let goes_back = |block| graph.successors(block).iter().any(|&next| next <= block);
        if !graph.ids().any(goes_back) {
            return Self::default();
        }
        let mut forest = Forest::new(graph);
        let mut is_seen = vec![false; graph.blocks().len()];
        for &entry in graph.entries() {
            graph.search(entry, &mut is_seen, |step| forest.visit(step, true));
        }
        for block in graph.ids() {
            graph.search(block, &mut is_seen, |step| forest.visit(step, false));
        }
        forest.finish(graph)
    }

    /// Every loop, each after the one around it.
    pub fn all(&self) -> &[Loop] {
        &self.loops
    }

    /// The innermost loop that holds a block.
    #[inline]
    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        *self.innermost.get(block.index())?
    }

    /// The loop whose header a block is.
    #[inline]
    pub fn headed_by(&self, block: BlockId) -> Option<&Loop> {
        self.innermost(block).map(|id| &self[id]).filter(|found| found.header == block)
    }

    /// Every loop that holds a block, from the innermost.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        iter::successors(self.innermost(block), |&id| self[id].parent)
    }
}

impl Index<LoopId> for Loops {
    type Output = Loop;

    #[inline]
    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.index()]
    }
}

/// The first of a linked list of edges in [`Forest::edges`].
type EdgeList = Option<u32>;

/// What the search knows of a block.
#[derive(Clone, Copy)]
struct Node {
    /// How many blocks were entered before it.
    order: u32,
    is_on_path: bool,
    /// Leads to the header of the outermost loop that is known to hold it, or is the block itself.
    merged_into: BlockId,
    /// The header of the innermost loop that holds it, apart from one that it heads.
    enclosing: Option<BlockId>,
    is_header: bool,
    back_edges: EdgeList,
    /// The other edges to it, and to the blocks that are merged into it.
    incoming: EdgeList,
    /// The edges whose two ends have this as their nearest common ancestor. They cannot be part of a
    /// loop with a header below it, so they wait here until it is left.
    deferred: EdgeList,
    /// For a header, the loops from its own out to the one whose header has this order are entered
    /// from the side.
    entered_out_to: u32,
}

struct Forest {
    nodes: Vec<Node>,
    /// An edge's two ends, and the next edge of its list.
    edges: Vec<(BlockId, BlockId, EdgeList)>,
    preorder: Vec<BlockId>,
    path: Vec<BlockId>,
}

impl Forest {
    fn new(graph: &Graph) -> Self {
        let node = |block| Node {
            order: 0,
            is_on_path: false,
            merged_into: block,
            enclosing: None,
            is_header: false,
            back_edges: None,
            incoming: None,
            deferred: None,
            entered_out_to: u32::MAX,
        };
        Self {
            nodes: graph.ids().map(node).collect(),
            edges: Vec::with_capacity(graph.edges.len()),
            preorder: Vec::with_capacity(graph.blocks().len()),
            path: Vec::new(),
        }
    }

    fn node(&mut self, block: BlockId) -> &mut Node {
        &mut self.nodes[block.index()]
    }

    /// `is_reachable` says whether the search started at one of the function's entries.
    fn visit(&mut self, step: Step, is_reachable: bool) {
        match step {
            Step::Enter(block) => {
                self.node(block).order = self.preorder.len() as u32;
                self.node(block).is_on_path = true;
                self.preorder.push(block);
                self.path.push(block);
            }
            Step::Edge(from, to) => self.file_edge(from, to, is_reachable),
            Step::Leave(block) => {
                self.release_deferred(block);
                self.gather_loop(block);
                self.node(block).is_on_path = false;
                self.path.pop();
            }
        }
    }

    fn file_edge(&mut self, from: BlockId, to: BlockId, is_reachable: bool) {
        let Node { order, is_on_path, .. } = *self.node(to);
        let is_ancestor = |block: &BlockId| self.nodes[block.index()].order <= order;
        let list = match self.path[..self.path.partition_point(is_ancestor)].last() {
            _ if is_on_path => &mut self.nodes[to.index()].back_edges,
            Some(ancestor) => &mut self.nodes[ancestor.index()].deferred,
            // The edge comes from another entry, or from code that never runs.
            None => {
                if is_reachable {
                    self.enter_from_outside(to);
                }
                return;
            }
        };
        let next = list.replace(self.edges.len() as u32);
        self.edges.push((from, to, next));
    }

    fn release_deferred(&mut self, block: BlockId) {
        let mut list = self.node(block).deferred;
        while let Some(edge) = list {
            let (_, to, next) = self.edges[edge as usize];
            let outermost = self.enter_from_outside(to);
            self.edges[edge as usize].2 = self.node(outermost).incoming.replace(edge);
            list = next;
        }
    }

    /// Notes an edge to `block` from outside all the loops that are known to hold it, and gives the
    /// header of the outermost of those.
    fn enter_from_outside(&mut self, block: BlockId) -> BlockId {
        let outermost = self.outermost(block);
        let order = self.node(outermost).order;
        if let Some(header) = self.node(block).enclosing {
            let out_to = &mut self.node(header).entered_out_to;
            *out_to = order.min(*out_to);
        }
        outermost
    }

    /// Merges into `header` all that reaches one of its back edges.
    fn gather_loop(&mut self, header: BlockId) {
        let back_edges = self.node(header).back_edges;
        self.node(header).is_header = back_edges.is_some();
        let mut waiting = Vec::from_iter(back_edges);
        while let Some(edge) = waiting.pop() {
            let (from, _, next) = self.edges[edge as usize];
            waiting.extend(next);
            let member = self.outermost(from);
            if member != header {
                let node = self.node(member);
                node.merged_into = header;
                node.enclosing = Some(header);
                waiting.extend(node.incoming);
            }
        }
    }

    /// Follows `merged_into` to its end, and shortens the way for the next time.
    fn outermost(&mut self, mut block: BlockId) -> BlockId {
        let mut end = block;
        while self.node(end).merged_into != end {
            end = self.node(end).merged_into;
        }
        while block != end {
            block = mem::replace(&mut self.node(block).merged_into, end);
        }
        end
    }

    fn finish(mut self, graph: &Graph) -> Loops {
        let preorder = mem::take(&mut self.preorder);
        for &block in preorder.iter().rev() {
            let Node { enclosing, entered_out_to, .. } = *self.node(block);
            if let Some(outer) = enclosing.map(|header| self.node(header)) {
                outer.entered_out_to = entered_out_to.min(outer.entered_out_to);
            }
        }

        let mut loops = Loops { loops: Vec::new(), innermost: vec![None; graph.blocks().len()] };
        for block in preorder {
            let Node { order, enclosing, is_header, entered_out_to, .. } = *self.node(block);
            let mut innermost = enclosing.and_then(|header| loops.innermost(header));
            if is_header {
                let parent = innermost.replace(LoopId(loops.loops.len() as u32));
                let depth = parent.map_or(1, |parent| loops[parent].depth + 1);
                let is_irreducible = entered_out_to <= order;
                loops.loops.push(Loop { header: block, parent, depth, is_irreducible });
            }
            loops.innermost[block.index()] = innermost;
        }
        loops
    }
}
