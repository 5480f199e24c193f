//! Reading files without hanging on a pipe, and writing them without leaving half of one.

mod bytes;
mod input;
mod output;

pub use bytes::Bytes;
pub use input::{Access, InputFile, path_of};
pub use output::OutputFile;
