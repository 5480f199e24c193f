//! How inputs are opened.

use std::ffi::c_char;
use std::num::NonZeroUsize;

use wavesym::file::Access;
use wavesym::source::Remap;
use wavesym::{Limits, catalog, host};

use crate::boundary::{Failure, c_parsed, c_text, growable, items, required, sized};

/// Map files instead of reading them, so that only the pages used cost memory. If a mapped file
/// shrinks, the system kills the process. For modules, catalogs and host binaries.
pub const WAVESYM_MAP_FILES: u32 = 1;
/// Let a recorder read a `memory://` object through /proc/PID/mem when it is not given the bytes.
pub const WAVESYM_READ_PROCESS_MEMORY: u32 = 2;

/// A change to one of the limits on what an input may ask for.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_limit {
    /// Its name, as errors and the manual spell it, such as "inflated_size".
    pub name: *const c_char,
    /// Its new value.
    pub value: u64,
}

/// How to open something. NULL in its place means the defaults, as does 0 in any field.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_options {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// Any of WAVESYM_MAP_FILES and WAVESYM_READ_PROCESS_MEMORY.
    pub flags: u32,
    /// How many threads may open a catalog. With 0 or 1, none is started.
    pub threads: u32,
    /// The limits to change.
    pub limits: *const wavesym_limit,
    /// How many there are.
    pub limit_count: usize,
    /// Rules "OLD=NEW" for a recording's files that were not copied, and have moved.
    pub remap: *const *const c_char,
    /// How many there are.
    pub remap_count: usize,
}

growable!(wavesym_options);

/// A [`wavesym_options`] that has been checked.
#[derive(Default)]
pub(crate) struct Options {
    pub(crate) access: Access,
    pub(crate) limits: Limits,
    pub(crate) remap: Vec<Remap>,
    pub(crate) reads_process_memory: bool,
    threads: Option<NonZeroUsize>,
}

impl Options {
    /// # Safety
    ///
    /// `options`, and what it points to, keep the header's rules.
    pub(crate) unsafe fn read(options: *const wavesym_options) -> Result<Self, Failure> {
        // SAFETY: the caller's promise.
        let Some(options) = unsafe { sized(options) }? else { return Ok(Self::default()) };
        let unknown = options.flags & !(WAVESYM_MAP_FILES | WAVESYM_READ_PROCESS_MEMORY);
        if unknown != 0 {
            return Err(Failure::argument(format!("the options have unknown flags {unknown:#x}")));
        }
        let mut changed = Limits::default();
        // SAFETY: the caller's promise.
        let limits = unsafe { items(options.limits, options.limit_count) };
        for limit in required!(limits) {
            // SAFETY: the caller's promise.
            let name = unsafe { c_text(limit.name) }?;
            changed.set(required!(name), limit.value)?;
        }
        let mut rules = Vec::new();
        // SAFETY: the caller's promise.
        let remap = unsafe { items(options.remap, options.remap_count) };
        for &rule in required!(remap) {
            // SAFETY: the caller's promise.
            let rule = unsafe { c_parsed(rule) }?;
            rules.push(required!(rule));
        }
        Ok(Self {
            remap: rules,
            access: if options.flags & WAVESYM_MAP_FILES == 0 { Access::Read } else { Access::Map },
            limits: changed,
            reads_process_memory: options.flags & WAVESYM_READ_PROCESS_MEMORY != 0,
            threads: NonZeroUsize::new(options.threads as usize),
        })
    }

    pub(crate) fn for_catalog(&self) -> catalog::Options<'static> {
        let mut options = catalog::Options::default();
        options.access = self.access;
        options.limits = self.limits;
        options.threads = self.threads.unwrap_or(options.threads);
        options
    }

    pub(crate) fn for_host(&self) -> host::Options {
        let mut options = host::Options::default();
        options.access = self.access;
        options.limits = self.limits;
        options
    }
}
