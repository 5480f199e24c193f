//! An object's code, cut where functions start and end.

use alloc::vec::Vec;
use core::iter;
use core::ops::Range;

use wavesym_elf::ElfAddress;
use wavesym_flow::{Code, Graph};
use wavesym_isa::Unsupported;

use crate::descriptor::Descriptor;
use crate::{CodeObject, Function, Instructions};

/// Firmware that preloads a kernel's arguments starts it this many bytes in.
const PRELOAD_PROLOGUE_SIZE: u64 = 256;

/// A stretch of code that lies in one function, or between functions.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    object: &'a CodeObject<'a>,
    start: ElfAddress,
    end: ElfAddress,
    function: Option<Function<'a>>,
}

impl CodeObject<'_> {
    /// All code in the order of its addresses, each byte once: what a listing walks. A function is
    /// one span, unless another lies inside it.
    pub fn spans(&self) -> impl Iterator<Item = Span<'_>> {
        let spans = self.code.sections().flat_map(move |(mut at, section_end)| {
            let mut owned = self.index().by_address.overlapping(at..section_end).iter().peekable();
            iter::from_fn(move || {
                let start = Some(at).filter(|&at| at < section_end)?;
                let Some(part) = owned.next_if(|part| part.start <= start) else {
                    at = owned.peek().map_or(section_end, |part| part.start);
                    return Some(Span::new(self, start..at, None));
                };
                at = part.end;
                let function = self.function_at(ElfAddress(start))?;
                Some(Span::new(self, start.max(function.record.entry)..at, Some(function)))
            })
        });
        spans.filter(|span| span.start < span.end)
    }
}

impl<'a> Span<'a> {
    pub(crate) fn new(
        object: &'a CodeObject<'a>,
        range: Range<u64>,
        function: Option<Function<'a>>,
    ) -> Self {
        Self { object, start: ElfAddress(range.start), end: ElfAddress(range.end), function }
    }

    /// The object that it lies in.
    pub fn object(&self) -> &'a CodeObject<'a> {
        self.object
    }

    /// Its addresses.
    pub fn range(&self) -> Range<ElfAddress> {
        self.start..self.end
    }

    /// The function that it lies in. What lies in none is mostly padding.
    pub fn function(&self) -> Option<Function<'a>> {
        self.function
    }

    /// Its bytes.
    pub fn bytes(&self) -> &'a [u8] {
        self.to_section_end().get(..self.len()).unwrap_or_default()
    }

    /// The instructions that start in it, from the first.
    pub fn instructions(&self) -> Result<Instructions<'a>, Unsupported> {
        let decoder = self.object.decoder_in(self.function)?;
        Ok(Instructions::new(decoder, self.to_section_end(), self.start).before(self.end))
    }

    /// Its code, as the analyses of `wavesym_flow` take it.
    pub fn code(&self) -> Result<Code<'a>, Unsupported> {
        let decoder = self.object.decoder_in(self.function)?;
        Ok(Code::new(decoder, self.start.0, self.to_section_end()).before(self.end.0))
    }

    /// Its blocks, and the edges between them.
    pub fn graph(&self) -> Result<Graph, Unsupported> {
        let preloads = self.descriptor().is_some_and(|descriptor| descriptor.preloads_arguments);
        // gfx125x always preloads, so its kernels have no prologue to skip.
        let has_prologue = preloads && self.object.target().processor.version() < Some((12, 5));
        let second = has_prologue.then(|| self.start.0.saturating_add(PRELOAD_PROLOGUE_SIZE));
        let entries = Vec::from_iter(iter::once(self.start.0).chain(second));
        Ok(Graph::of_code(&self.code()?, &entries))
    }

    /// The descriptor of the kernel whose code starts where this does.
    pub(crate) fn descriptor(&self) -> Option<&'a Descriptor> {
        let function = self.function.filter(|it| it.code_range().start == self.start)?;
        let kernels = &self.object.index().kernels;
        let index =
            kernels.binary_search_by_key(&function.address().0, |kernel| kernel.start).ok()?;
        Some(&kernels.get(index)?.descriptor)
    }

    fn len(&self) -> usize {
        self.end.offset_from(self.start).unwrap_or(0) as usize
    }

    fn to_section_end(self) -> &'a [u8] {
        self.object.code.at(self.start).map_or(&[], |(_, bytes)| bytes)
    }
}
