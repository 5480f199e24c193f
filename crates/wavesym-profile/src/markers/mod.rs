//! Stacks, timelines and addresses from the markers in a thread trace.
//!
//! A [`Trace`] holds records and launches, from a [`TraceFolder`] or straight from AMD's decoder.
//! Replaying it with some [`Funcmaps`] gives well-nested [`Event`]s, which [`Stacks`] sums and
//! [`ChromeTrace`] writes, and a [`Tally`] of all that did not fit.
//!
//! ```
//! use wavesym_profile::markers::{Funcmaps, Options, TraceFolder};
//!
//! let folder = TraceFolder::open("../../fixtures/traces/run", &Options::default())?;
//! let (stacks, tally) = folder.stacks(&Funcmaps::default())?;
//!
//! let blur = stacks.tree().find(|stack| stack.names == ["compute", "blur"]).unwrap();
//! assert_eq!((blur.count, blur.cycles, tally.unclosed_scopes), (2, 150, 0));
//! # Ok::<(), wavesym_profile::Error>(())
//! ```

mod chrome;
mod clock;
mod files;
mod folder;
mod funcmaps;
mod labels;
mod lanes;
mod listing;
mod replay;
mod stacks;
mod tally;
mod trace;

use std::num::NonZeroUsize;

pub use chrome::ChromeTrace;
pub use folder::TraceFolder;
pub use funcmaps::Funcmaps;
pub use lanes::Lane;
pub use replay::{Event, Mark};
pub use stacks::{Stack, Stacks};
pub use tally::Tally;
pub use trace::{Record, Slot, Trace};
use wavesym::file::Access;

/// How to read and replay traces.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Whether to take each marker's delay out of its time, where its word has clock bits.
    pub correct_clock: bool,
    /// How many threads may read files at once. One, the default, starts none.
    pub threads: NonZeroUsize,
    /// How the objects saved beside a trace are reached.
    pub access: Access,
    /// The limits on the traces and those objects.
    pub limits: crate::Limits,
}

impl Default for Options {
    fn default() -> Self {
        let (correct_clock, access, limits) = Default::default();
        Self { correct_clock, threads: NonZeroUsize::MIN, access, limits }
    }
}
