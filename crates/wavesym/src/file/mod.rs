//! Reading files without hanging on a pipe, and writing them without leaving half of one.

mod debug;
mod input;
mod output;
mod pipe;
mod reads;
mod staging;
mod stamp;
mod tables;
mod walk;

pub use bytes::Bytes;
pub(crate) use debug::{DebugSearch, SYSTEM_DEBUG_FOLDER};
pub(crate) use input::path_from_bytes;
pub use input::{Access, InputFile, path_of};
pub use output::OutputFile;
pub use pipe::is_pipe;
pub(crate) use pipe::read_pipe;
pub(crate) use reads::{Reads, RealUri};
pub(crate) use stamp::Stamp;
pub(crate) use tables::read_tables;
pub use walk::Walk;
