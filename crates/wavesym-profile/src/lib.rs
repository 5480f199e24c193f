//! Turns the output of AMD's GPU profilers into answers.

mod error;
mod limits;
#[doc(hidden)] // Public for the fuzz targets only.
pub mod read;

pub use error::{Error, ReadError};
pub use limits::Limits;
