//! Turns the output of AMD's GPU profilers into answers: the hot kernels, functions, lines and
//! instructions of a profile, the stacks of a thread trace, and the source of a crash.
//!
//! ```
//! use wavesym_profile::report::{By, Rank, Report, Subject};
//!
//! let mut options = wavesym_profile::Options::default();
//! options.search.paths.push("../../fixtures/objects".into());
//! let report = Report::read(&["../../fixtures/profiles/image_results.json"], &options)?;
//!
//! for total in report.totals(By::Line, Rank::Own).iter().take(3) {
//!     if let Subject::Line(file, line) = total.subject {
//!         println!("{} samples at {file}:{line}", total.own.weight());
//!     }
//! }
//! assert!(report.is_complete());
//! # Ok::<(), wavesym_profile::Error>(())
//! ```

mod error;
mod export;
pub mod fault;
mod intern;
mod limits;
pub mod markers;
pub mod objects;
mod output;
#[doc(hidden)] // Public for the fuzz targets only.
pub mod read;
pub mod report;
mod samples;
mod spelling;
pub mod viewer;

pub use error::{Error, ReadError};
pub use limits::Limits;
pub use output::create_output;
pub use samples::Options;
