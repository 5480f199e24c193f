//! A span's live registers and spills, with what the object says about its function.

use alloc::vec::Vec;

use wavesym_flow::{Graph, Liveness, Spill, SpillCounts, convention};
use wavesym_isa::Unsupported;

use crate::{Resources, Span};

impl Span<'_> {
    /// The live registers at each of its instructions. `graph` must be [its own](Self::graph).
    pub fn liveness(&self, graph: &Graph) -> Result<Liveness, Unsupported> {
        let inputs = match self.descriptor() {
            Some(descriptor) => descriptor.launch_registers(self.object().target().processor),
            None => convention::inputs(),
        };
        Ok(Liveness::of(&self.code()?, graph, &inputs))
    }

    /// Its spills and reloads, in the order of their addresses. `graph` must be
    /// [its own](Self::graph), and `resources` its kernel's, or `None` if it is no kernel.
    ///
    /// A kernel has none unless its metadata counts some, since stack arrays and tables in
    /// hand-written code look just the same.
    pub fn spills(
        &self,
        graph: &Graph,
        resources: Option<&Resources>,
    ) -> Result<Vec<Spill>, Unsupported> {
        let code = self.code()?;
        let Some(resources) = resources else { return Ok(Spill::in_function(&code, graph)) };
        let counts = SpillCounts {
            sgprs: resources.sgpr_spills.unwrap_or(0),
            vgprs: resources.vgpr_spills.unwrap_or(0),
        };
        Ok(Spill::in_kernel(&code, graph, counts))
    }
}
