//! A code object, and the questions that it answers.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::fmt;
use core::ops::Range;

use once_cell::race::OnceBox;
use wavesym_dwarf::{Dwarf, FindCompanion, Frames, Limits};
use wavesym_elf::{Elf, ElfAddress, FileKind, Header, Machine};
use wavesym_isa::{Decoder, Unsupported, WaveSize};

use crate::code::CodeSections;
use crate::descriptor::{only_wave_size, without_suffix};
use crate::index::Index;
use crate::listing::WrittenLabels;
use crate::names::Symbols;
use crate::surroundings::Gaps;
use crate::{Error, Function, Target, target};

/// One AMD GPU ELF image, linked or not.
///
/// Addresses are those of its symbols and debug info. In an unlinked object, where every section
/// starts at 0, they are those of [`Elf::layout`].
pub struct CodeObject<'a> {
    elf: Elf<'a>,
    target: Target,
    load_range: Option<Range<ElfAddress>>,
    pub(crate) code: CodeSections<'a>,
    pub(crate) symbols: Symbols<'a>,
    dwarf: Dwarf<'a>,
    /// Set where the processor has only one wave size, or the caller has chosen.
    fixed_wave_size: Option<WaveSize>,
    wave32: Result<Decoder, Unsupported>,
    wave64: Result<Decoder, Unsupported>,
    index: OnceBox<Index>,
    pub(crate) gaps: OnceBox<Gaps>,
    written_labels: OnceBox<WrittenLabels>,
    by_name: OnceBox<BTreeMap<Box<[u8]>, ElfAddress>>,
    assumed_wave_size: OnceBox<WaveSize>,
}

impl<'a> CodeObject<'a> {
    /// Reads the headers. An unknown processor is no error: it still has functions and lines.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::parse_with(bytes, &Limits::default())
    }

    /// Like [`parse`](Self::parse), with a choice of limits on debug info and names.
    pub fn parse_with(bytes: &'a [u8], limits: &Limits) -> Result<Self, Error> {
        Self::check_header(bytes)?;
        let elf = Elf::parse(bytes)?;
        let target = Target::of(&elf);
        Ok(Self {
            target,
            load_range: elf.load_range(),
            code: CodeSections::of(&elf)?,
            symbols: Symbols::of(&elf, limits)?,
            dwarf: Dwarf::new(elf, *limits),
            fixed_wave_size: only_wave_size(target.processor),
            wave32: Decoder::new(target.processor, WaveSize::Wave32),
            wave64: Decoder::new(target.processor, WaveSize::Wave64),
            index: OnceBox::new(),
            gaps: OnceBox::new(),
            written_labels: OnceBox::new(),
            by_name: OnceBox::new(),
            assumed_wave_size: OnceBox::new(),
            elf,
        })
    }

    /// Tells from a file's first 64 bytes whether the rest is worth reading.
    pub fn check_header(bytes: &[u8]) -> Result<(), Error> {
        let header = Header::parse(bytes)?;
        match (header.machine(), header.kind()) {
            (Machine::AMDGPU, FileKind::CORE) => Err(Error::CoreDump),
            (Machine::AMDGPU, _) => Ok(()),
            (other, _) => Err(Error::NotAmdgpu(other)),
        }
    }

    /// Decodes all code with this wave size, whatever the object says.
    pub fn with_wave_size(self, wave_size: WaveSize) -> Self {
        Self { fixed_wave_size: Some(wave_size), ..self }
    }

    /// Takes the debug info, and the symbols if they were stripped, from the file that they were
    /// moved to. Call it before anything else is asked of the object.
    pub fn with_debug_file(mut self, debug: Elf<'a>) -> Self {
        // Stripping renumbers an unlinked object's sections, and leaves it the symbols it needs.
        if self.elf.is_linked() {
            self.symbols.restore_from(&debug);
        }
        Self { dwarf: Dwarf::new(debug, self.symbols.limits), ..self }
    }

    /// Lets lookups read the `.dwo` files of an object compiled with `-gsplit-dwarf`.
    pub fn with_companions(self, find: FindCompanion) -> Self {
        Self { dwarf: self.dwarf.with_companions(find), ..self }
    }

    /// The file underneath.
    pub fn elf(&self) -> &Elf<'a> {
        &self.elf
    }

    /// What it was built for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The addresses from its lowest loaded byte to its highest; `None` if it is unlinked.
    pub fn load_range(&self) -> Option<Range<ElfAddress>> {
        self.load_range.clone()
    }

    /// What turns its ELF addresses into run-time ones, if its lowest byte is at `load_address`.
    #[inline]
    pub fn displacement(&self, load_address: u64) -> u64 {
        load_address.wrapping_sub(self.load_range.as_ref().map_or(0, |range| range.start.0))
    }

    /// The addresses from its first byte of code to its last.
    pub fn code_range(&self) -> Range<ElfAddress> {
        self.code.range()
    }

    /// The code object version, from 2 on. Objects for graphics drivers have none.
    pub fn version(&self) -> Option<u32> {
        target::version(self.elf.header())
    }

    /// Whether it has a line table. Nothing is parsed to find out.
    pub fn has_debug_info(&self) -> bool {
        self.dwarf.is_present()
    }

    /// How many kernels it has. Neither names nor metadata are read to find out.
    pub fn kernel_count(&self) -> usize {
        self.index().kernels.len()
    }

    /// Each kernel's mangled name and the address of its function, in the order of the addresses.
    /// No metadata is read.
    pub fn kernel_symbols(&self) -> impl ExactSizeIterator<Item = (&str, ElfAddress)> + Clone {
        let kernels = self.index().kernels.iter();
        kernels.map(|kernel| (kernel.name.mangled(&self.symbols), ElfAddress(kernel.start)))
    }

    /// Every kernel and device function, in the order of their addresses. Of several names for one
    /// address, the one that llvm-symbolizer would give is used.
    pub fn functions(
        &self,
    ) -> impl ExactSizeIterator<Item = Function<'_>> + DoubleEndedIterator + Clone {
        self.index().functions.iter().map(|record| Function { object: self, record })
    }

    /// The function that holds `address`.
    #[inline]
    pub fn function_at(&self, address: ElfAddress) -> Option<Function<'_>> {
        let index = self.index();
        let record = index.functions.get(*index.by_address.get(address.0)? as usize)?;
        Some(Function { object: self, record })
    }

    /// The source line and inline stack at `address`, innermost first; empty without debug info.
    #[inline]
    pub fn frames(&self, address: ElfAddress) -> Result<Frames<'_>, wavesym_dwarf::Error> {
        self.frames_in(self.function_at(address), address)
    }

    #[inline]
    pub(crate) fn frames_in<'s>(
        &'s self,
        function: Option<Function<'s>>,
        address: ElfAddress,
    ) -> Result<Frames<'s>, wavesym_dwarf::Error> {
        let symbol = function.map(|function| function.record.name.text(&self.symbols));
        Ok(self.dwarf.frames(address)?.in_symbol(symbol))
    }

    /// The function with this mangled name or alias, given with or without `.kd`.
    pub fn function_named(&self, symbol: &str) -> Option<Function<'_>> {
        let by_name = self.by_name.get_or_init(|| {
            let symbols = self.index().symbols.iter();
            let names = symbols
                .map(|s| (without_suffix(self.symbols.name(s.id)).into(), ElfAddress(s.start)));
            Box::new(names.collect())
        });
        self.function_at(*by_name.get(without_suffix(symbol.as_bytes()))?)
    }

    #[inline]
    pub(crate) fn index(&self) -> &Index {
        self.index.get_or_init(|| Box::new(Index::build(&self.elf, &self.code, &self.symbols)))
    }

    pub(crate) fn written_labels(&self) -> &WrittenLabels {
        self.written_labels.get_or_init(|| Box::new(WrittenLabels::of(self)))
    }

    /// The wave size of a function's code, or of code outside any function.
    #[inline]
    pub(crate) fn wave_size_in(&self, function: Option<Function<'_>>) -> WaveSize {
        let assumed = || {
            let stated = || self.funcmap().ok()??.wave_size();
            let common = self.index().common_wave_size.or_else(stated);
            Box::new(common.unwrap_or_else(|| self.target.processor.default_wave_size()))
        };
        self.fixed_wave_size
            .or_else(|| function?.record.wave_size)
            .unwrap_or_else(|| *self.assumed_wave_size.get_or_init(assumed))
    }

    #[inline]
    pub(crate) fn decoder_in(
        &self,
        function: Option<Function<'_>>,
    ) -> Result<Decoder, Unsupported> {
        match self.wave_size_in(function) {
            WaveSize::Wave32 => self.wave32,
            WaveSize::Wave64 => self.wave64,
        }
    }
}

impl fmt::Debug for CodeObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CodeObject({}, {} bytes)", self.target, self.elf.bytes().len())
    }
}
