//! Control flow of assembly whose labels say where each jump goes.

use wavesym_flow::{BlockId, Exit, Graph, Loops};
use wavesym_object::{CodeObject, Span};

use crate::support::fixture;

/// The labels at which these blocks start.
fn labels(blocks: &[BlockId], graph: &Graph, span: &Span<'_>) -> Vec<String> {
    let outline = span.outline().unwrap();
    let label = |block: &BlockId| {
        let line = outline.lines(span).unwrap().find(|line| line.address.0 == graph[*block].start);
        line.unwrap().label.map_or("", |label| label.name).to_owned()
    };
    blocks.iter().map(label).collect()
}

#[test]
fn computed_jumps_subroutines_and_both_entries_are_followed() {
    let bytes = fixture("objects/flow-gfx942.co");
    let object = CodeObject::parse(&bytes).unwrap();
    let span = object.function_named("computed").unwrap().span();
    let graph = span.graph().unwrap();
    let labels = |blocks: &[BlockId]| labels(blocks, &graph, &span);
    let with_exit = |exit| Vec::from_iter(graph.ids().filter(|&id| graph[id].exit == exit));

    assert_eq!(labels(graph.entries()), ["", "second_entry"]);
    assert_eq!(labels(graph.callees(with_exit(Exit::Call)[0])), ["double_it", "negate"]);
    assert_eq!(labels(&with_exit(Exit::SubroutineReturn)), ["double_it", "negate"]);
    let jumps = with_exit(Exit::Jump).into_iter().flat_map(|id| labels(graph.successors(id)));
    assert_eq!(Vec::from_iter(jumps), ["both_entries", "header", "header", "header"]);
    assert_eq!(graph.unresolved_jumps(), []);
    let headers = Vec::from_iter(Loops::of(&graph).all().iter().map(|found| found.header));
    assert_eq!(labels(&headers), ["header"]);
}

#[test]
fn a_jump_through_a_loaded_pointer_is_unresolved() {
    let bytes = fixture("objects/flow-gfx942.co");
    let object = CodeObject::parse(&bytes).unwrap();
    let graph = object.function_named("through_a_pointer").unwrap().span().graph().unwrap();
    assert_eq!(graph.unresolved_jumps().len(), 1);
}
