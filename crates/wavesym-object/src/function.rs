//! A kernel or device function.

use core::fmt;
use core::ops::Range;

use wavesym_elf::ElfAddress;
use wavesym_isa::{Unsupported, WaveSize};

use crate::index::FunctionRecord;
use crate::{CodeObject, Instructions, Span};

/// A kernel or device function of a [`CodeObject`].
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub(crate) object: &'a CodeObject<'a>,
    pub(crate) record: &'a FunctionRecord,
}

impl<'a> Function<'a> {
    /// Its mangled name.
    #[inline]
    pub fn symbol(&self) -> &'a str {
        self.record.name.mangled(&self.object.symbols)
    }

    /// Its demangled name, which is worked out once.
    #[inline]
    pub fn name(&self) -> &'a str {
        self.record.name.demangled(&self.object.symbols)
    }

    /// The address of its symbol.
    #[inline]
    pub fn address(&self) -> ElfAddress {
        ElfAddress(self.record.start)
    }

    /// Its size in bytes. Without a size in its symbol, as is usual in assembly, it runs to the
    /// next function or the end of its section.
    #[inline]
    pub fn size(&self) -> u64 {
        self.record.end - self.record.start
    }

    /// The addresses of its instructions: all of it, but for a version 2 kernel's header.
    #[inline]
    pub fn code_range(&self) -> Range<ElfAddress> {
        ElfAddress(self.record.entry)..ElfAddress(self.record.end)
    }

    /// Whether the host can launch it.
    pub fn is_kernel(&self) -> bool {
        self.record.wave_size.is_some()
    }

    /// The wave size that its code is decoded with. A kernel states its own. A device function is
    /// taken to have the one that all kernels agree on, or failing that the funcmap's, or else the
    /// processor's default.
    pub fn wave_size(&self) -> WaveSize {
        self.object.wave_size_in(Some(*self))
    }

    /// Its instructions, from the first.
    pub fn instructions(&self) -> Result<Instructions<'a>, Unsupported> {
        self.span().instructions()
    }

    /// All its code, with any function that lies inside it.
    pub fn span(&self) -> Span<'a> {
        Span::new(self.object, self.record.entry..self.record.end, Some(*self))
    }
}

/// Two are equal if they are the same function of the same object.
impl PartialEq for Function<'_> {
    fn eq(&self, other: &Self) -> bool {
        core::ptr::eq(self.record, other.record)
    }
}

impl Eq for Function<'_> {}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Function({:?} at {}, {} bytes)", self.symbol(), self.address(), self.size())
    }
}
