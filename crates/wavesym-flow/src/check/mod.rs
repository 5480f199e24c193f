//! Finds the instructions that come too early: before the wait for a load, or with too few wait
//! states after another instruction.
//!
//! ```
//! use wavesym_flow::check::{Checker, Options};
//! use wavesym_flow::{Code, Graph};
//! use wavesym_isa::{Decoder, Processor, WaveSize};
//!
//! let words: [u32; 4] = [
//!     0xdc508000, 0x027f0000, // global_load_dword v2, v[0:1], off
//!     0x7e060302, // v_mov_b32_e32 v3, v2
//!     0xbf810000, // s_endpgm
//! ];
//! let bytes = words.map(u32::to_le_bytes).concat();
//! let gfx942 = Processor::from_name("gfx942").unwrap();
//! let code = Code::new(Decoder::new(gfx942, WaveSize::Wave64)?, 0x1000, &bytes);
//!
//! let checker = Checker::new(gfx942, Options::default());
//! let outcome = checker.check(&code, &Graph::of_code(&code, &[0x1000]));
//! assert_eq!((outcome.violations[0].cause, outcome.violations[0].address), (0x1000, 0x1008));
//! # Ok::<(), wavesym_isa::Unsupported>(())
//! ```

mod body;
mod hazards;
mod violation;
mod waits;

use alloc::vec::Vec;

use wavesym_isa::Processor;

use self::body::Body;
use self::hazards::Hazards;
pub use self::violation::{
    Count, Decision, Hazard, LooseWait, MissingWait, Problem, Usage, Violation,
};
use crate::{Code, Graph, InFlight};

/// Which rules apply.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Whether to add the rules that LLVM keeps to and AMD's guides do not have.
    pub strict: bool,
    /// Whether the code runs with the replay of page faults on or off; `None` for either.
    pub xnack: Option<bool>,
}

/// The rules for one processor.
#[derive(Clone, Debug)]
pub struct Checker {
    options: Options,
    hazards: Option<Hazards>,
}

/// What a check of one function has found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Those that need the fewest branch decisions come first, and then they go by address.
    pub violations: Vec<Violation>,
    /// Whether some paths [could not be followed](InFlight::is_approximate), and so may hold more.
    pub is_partial: bool,
}

impl Checker {
    /// Chooses the rules.
    pub fn new(processor: Processor, options: Options) -> Self {
        Self { options, hazards: Hazards::of(processor, options) }
    }

    /// Whether wait states are checked, as they are on gfx90a, gfx942 and gfx950. Waits always are.
    pub fn checks_wait_states(&self) -> bool {
        self.hazards.is_some()
    }

    /// Checks all of `code` that can run. `graph` is its graph.
    pub fn check(&self, code: &Code<'_>, graph: &Graph) -> Outcome {
        let (body, steps) = Body::of(code, graph, self.checks_wait_states());
        let in_flight = InFlight::of_steps(steps, graph);
        let mut outcome = Outcome {
            violations: waits::find(&body, &in_flight, self.options),
            is_partial: in_flight.is_approximate(),
        };
        if let Some(hazards) = &self.hazards {
            hazards.find(&body, in_flight.reachable_blocks(), &mut outcome);
        }
        outcome.violations.sort_by_key(|it| (it.decision_count(), it.address, it.cause));
        outcome
    }
}
