//! Source files, and positions in them.

use alloc::boxed::Box;
use alloc::sync::Arc;

#[derive(Default)]
pub(crate) struct SourceFile {
    pub(crate) path: Option<Box<str>>,
    pub(crate) text: Option<Arc<str>>,
    pub(crate) md5: Option<[u8; 16]>,
}

/// A position in the source. Its file is an index into the unit's list of files.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub(crate) file: u32,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl Location {
    pub(crate) const UNKNOWN: Self = Self { file: u32::MAX, line: 0, column: 0 };
}
