//! How much a container may ask for.

/// How much a container may ask for. The defaults are well above what real files need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most bytes that one compressed stream inflates to.
    pub inflated_size: u64,
    /// How deep containers lie inside each other.
    pub nesting: usize,
    /// The most parts of containers that one scan looks at.
    pub entries: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { inflated_size: 8 << 30, nesting: 8, entries: 1 << 20 }
    }
}
