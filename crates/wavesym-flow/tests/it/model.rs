//! What a graph and its loops must be, by their definitions. The fuzz target uses this too.

use std::collections::BTreeSet;

use wavesym_flow::{BlockId, Graph, LoopId, Loops};

type Blocks = BTreeSet<BlockId>;

/// The blocks hold each address once, and the loops are the graph's nested cycles.
pub(crate) fn check(graph: &Graph) {
    assert!(graph.blocks().is_sorted_by(|a, b| a.start < a.end && a.end == b.start));
    for block in graph.ids() {
        assert_eq!(graph.block_at(graph[block].start), Some(block));
        let is_entered_properly =
            |next: &BlockId| next.index() == block.index() + 1 || graph[*next].is_target;
        assert!(
            graph.successors(block).iter().chain(graph.callees(block)).all(is_entered_properly)
        );
    }
    let loops = Loops::of(graph);
    let found = check_level(graph, &loops, &graph.ids().collect(), None);
    assert_eq!(found, loops.all().len());
}

/// The loops directly inside `parent` are the strongly connected components of its `blocks`, without
/// its header. Gives how many loops there are at all depths.
fn check_level(graph: &Graph, loops: &Loops, blocks: &Blocks, parent: Option<LoopId>) -> usize {
    let reachable = reach(graph, graph.entries(), &graph.ids().collect());
    let mut count = 0;
    let mut left = blocks.clone();
    while let Some(block) = left.pop_first() {
        let ahead = reach(graph, graph.successors(block), blocks);
        if !ahead.contains(&block) {
            assert_eq!(loops.innermost(block), parent);
            continue;
        }
        let leads_back = |other: &BlockId| reach(graph, &[*other], blocks).contains(&block);
        let mut members: Blocks = ahead.into_iter().filter(leads_back).collect();
        left.retain(|other| !members.contains(other));

        let id =
            loops.around(block).find(|&id| loops[id].parent == parent).expect("a cycle is a loop");
        let is_member = |other: &BlockId| loops.around(*other).any(|around| around == id);
        assert_eq!(members, graph.ids().filter(is_member).collect());
        assert_eq!(loops[id].depth, parent.map_or(1, |parent| loops[parent].depth + 1));
        let header = loops[id].header;
        if reachable.contains(&header) {
            let mut ways_in =
                reachable.difference(&members).flat_map(|&from| graph.successors(from));
            let has_side_entry = ways_in.any(|to| *to != header && members.contains(to));
            assert_eq!(loops[id].is_irreducible, has_side_entry);
        }
        assert!(members.remove(&header) && loops.innermost(header) == Some(id));
        count += 1 + check_level(graph, loops, &members, Some(id));
    }
    count
}

/// The blocks that `starts` lead to without leaving `within`.
fn reach(graph: &Graph, starts: &[BlockId], within: &Blocks) -> Blocks {
    let mut seen = Blocks::new();
    let mut waiting = starts.to_vec();
    while let Some(block) = waiting.pop() {
        if within.contains(&block) && seen.insert(block) {
            waiting.extend(graph.successors(block));
        }
    }
    seen
}
