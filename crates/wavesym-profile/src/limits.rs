//! The caps on what one input may ask for.

/// The caps on what one input may ask for. A file's length has none, since files are streamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The longest line of text, CSV row or JSON string, in bytes.
    pub line_bytes: usize,
    /// How deeply JSON arrays and objects may nest.
    pub json_depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { line_bytes: 16 << 20, json_depth: 256 }
    }
}
