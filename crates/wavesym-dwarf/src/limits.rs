/// Bounds on what a file can make the reader do. Real files stay far below the defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most bytes that one compressed debug section may inflate to.
    pub debug_section_size: u64,
    /// The most calls that may be inlined into one another.
    pub inline_depth: u32,
    /// The most bytes in a demangled name. A longer one stays mangled.
    pub demangled_length: u32,
    /// The most bytes that indexing may read and copy, as a multiple of the debug info's size.
    ///
    /// Entries refer to each other, so without it a small file could ask for quadratic work.
    pub debug_expansion: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            debug_section_size: 4 << 30,
            inline_depth: 4096,
            demangled_length: wavesym_names::DEFAULT_LENGTH_LIMIT,
            debug_expansion: 64,
        }
    }
}
