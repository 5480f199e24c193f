//! What wavesym's own crates share. It is not part of the API, and may change in any release.

pub mod parallel;

pub use wavesym_grammar::encoded_bytes;

pub use crate::file::input::{InputFile, path_of};
pub use crate::file::output::OutputFile;
pub use crate::file::pipe::is_pipe;
pub use crate::file::walk::Walk;
