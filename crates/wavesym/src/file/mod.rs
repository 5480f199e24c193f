//! Reading files without hanging on a pipe, and writing them without leaving half of one.

mod debug;
pub(crate) mod input;
pub(crate) mod output;
pub(crate) mod pipe;
mod reads;
mod staging;
mod stamp;
mod tables;
pub(crate) mod walk;

pub use bytes::Bytes;
pub(crate) use debug::{DebugSearch, SYSTEM_DEBUG_FOLDER};
pub use input::Access;
pub(crate) use input::{InputFile, path_from_bytes, path_of};
pub(crate) use output::OutputFile;
pub(crate) use pipe::{is_pipe, read_pipe};
pub(crate) use reads::{Reads, RealUri};
pub(crate) use stamp::Stamp;
pub(crate) use tables::read_tables;
pub(crate) use walk::Walk;
