//! What the waits of a span wait for.

use alloc::vec::Vec;

use wavesym_flow::{Graph, InFlight, WaitSite};
use wavesym_isa::Unsupported;

use crate::Span;

impl Span<'_> {
    /// What may be in flight at each of its instructions. `graph` is [its own](Self::graph).
    pub fn in_flight<'g>(&self, graph: &'g Graph) -> Result<InFlight<'g>, Unsupported> {
        Ok(InFlight::of_code(&self.code()?, graph))
    }

    /// Each of its instructions that waits for a counter, in the order of their addresses, with the
    /// memory instructions that it may be the one to finish. `graph` is [its own](Self::graph).
    pub fn waits(&self, graph: &Graph) -> Result<Vec<WaitSite>, Unsupported> {
        Ok(self.in_flight(graph)?.waits())
    }
}
