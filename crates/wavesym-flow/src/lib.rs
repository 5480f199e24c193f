//! The control flow of one AMD GPU function: its basic blocks, the graph that joins them, and its
//! nested loops. On that graph it finds [live registers](Liveness) and [spills](Spill). It knows
//! instructions, and nothing of ELF or of files.
//!
//! ```
//! use wavesym_flow::{Code, Graph, Loops};
//! use wavesym_isa::{Decoder, Processor, WaveSize};
//!
//! let words: [u32; 4] = [
//!     0xbe800088, // s_mov_b32 s0, 8
//!     0x80808100, // s_sub_u32 s0, s0, 1
//!     0xbf84fffe, // s_cbranch_scc0 back to the subtraction
//!     0xbf810000, // s_endpgm
//! ];
//! let bytes = words.map(u32::to_le_bytes).concat();
//! let decoder = Decoder::new(Processor::from_name("gfx942").unwrap(), WaveSize::Wave64)?;
//!
//! let graph = Graph::of_code(&Code::new(decoder, 0x1000, &bytes), &[0x1000]);
//! assert_eq!(graph.blocks().len(), 3);
//! let loops = Loops::of(&graph);
//! assert_eq!(graph[loops.all()[0].header].start, 0x1004);
//! # Ok::<(), wavesym_isa::Unsupported>(())
//! ```
//!
//! Time and memory grow in step with the size of the function, whatever its shape.

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

extern crate alloc;

mod boundaries;
mod build;
pub mod check;
mod code;
mod computed;
pub mod convention;
mod graph;
mod in_flight;
mod live;
mod loops;
mod spills;

pub use boundaries::Boundaries;
pub use code::Code;
pub use graph::{Block, BlockId, Exit, Graph};
pub use in_flight::{InFlight, WaitCause, WaitSite};
pub use live::{LiveCount, Liveness, Peak};
pub use loops::{Loop, LoopId, Loops};
pub use spills::{Spill, SpillCounts, SpillKind};
