//! The limits on code objects, containers and source files.

/// How much input may ask for before it is refused. Each default is above what real files need.
///
/// ```
/// let mut limits = wavesym::Limits::default();
/// limits.containers.nesting = 2;
/// limits.set("read_size", 64 << 20)?;
/// assert_eq!(limits.read_size, 64 << 20);
/// # Ok::<(), wavesym::UnknownLimit>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most bytes of one file that are read into memory. Mapping is not limited.
    pub read_size: u64,
    /// The most bytes of a source file that is read to be shown.
    pub source_size: u64,
    /// How many times its own size one file may inflate to in all, once that is over 1 GiB.
    pub inflation_ratio: u64,
    /// How many times over the same code may be covered: by the functions that are compared or
    /// listed with their lines, or by the objects that an input names in one file.
    pub shared_code: u64,
    /// The limits on bundles, archives and other containers.
    pub containers: wavesym_bundle::Limits,
    /// The limits on debug info and names.
    pub debug_info: wavesym_dwarf::Limits,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            read_size: 8 << 30,
            source_size: 256 << 20,
            inflation_ratio: 1000,
            shared_code: 64,
            containers: Default::default(),
            debug_info: Default::default(),
        }
    }
}

/// No limit has this name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no limit called {0}; the limits are {names}", names = Limits::NAMES.join(", "))]
pub struct UnknownLimit(pub String);

/// Gives each limit the name that its error uses.
macro_rules! named {
    ($($name:literal => $($field:ident).+: $type:ty,)*) => {
        impl Limits {
            /// The name of every limit, as errors and [`set`](Self::set) spell it.
            pub const NAMES: &[&str] = &[$($name),*];

            /// Changes the limit of this name. A value too large for it means no limit.
            pub fn set(&mut self, name: &str, value: u64) -> Result<(), UnknownLimit> {
                match name {
                    $($name => self.$($field).+ = <$type>::try_from(value).unwrap_or(<$type>::MAX),)*
                    _ => return Err(UnknownLimit(name.into())),
                }
                Ok(())
            }
        }
    };
}

named! {
    "read_size" => read_size: u64,
    "source_size" => source_size: u64,
    "shared_code" => shared_code: u64,
    "inflated_size" => containers.inflated_size: u64,
    "debug_section_size" => debug_info.debug_section_size: u64,
    "debug_expansion" => debug_info.debug_expansion: u32,
    "inline_depth" => debug_info.inline_depth: u32,
    "demangled_length" => debug_info.demangled_length: u32,
    "inflation_ratio" => inflation_ratio: u64,
    "nesting" => containers.nesting: usize,
    "entries" => containers.entries: usize,
}
