//! Finds an object's functions and kernels among its symbols.
//!
//! The index holds offsets and never a borrow, so that an object that builds it lazily can still
//! be lent out for a shorter time than its bytes. Building it reads next to no names.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cell::LazyCell;

use once_cell::race::OnceBox;
use wavesym_elf::{Claims, Elf, Relocation, RelocationKind, SectionIndex, Symbol, SymbolKind};
use wavesym_isa::WaveSize;
use wavesym_ranges::IntervalIndex;

use crate::code::CodeSections;
use crate::descriptor::{DESCRIPTOR_SIZE, Descriptor, ENTRY_FIELD, SUFFIX};
use crate::layout::Layout;
use crate::names::{Name, SymbolId, Symbols};
use crate::surroundings::Surroundings;

#[derive(Debug)]
pub(crate) struct Index {
    /// Sorted by address, with one function for each address.
    pub(crate) functions: Box<[FunctionRecord]>,
    /// Indexes into `functions`. A function that starts inside another covers that part of it.
    pub(crate) by_address: IntervalIndex<u32>,
    /// Every symbol that names a function, aliases and repeats included, by address.
    pub(crate) symbols: Box<[FunctionSymbol]>,
    /// By the address of their code.
    pub(crate) kernels: Box<[KernelRecord]>,
    /// The wave size of every kernel, if there are some and they agree.
    pub(crate) common_wave_size: Option<WaveSize>,
}

#[derive(Debug)]
pub(crate) struct FunctionRecord {
    pub(crate) start: u64,
    /// After `start` only for a version 2 kernel, whose header comes first.
    pub(crate) entry: u64,
    pub(crate) end: u64,
    pub(crate) name: Name,
    /// What its descriptor says, if it is a kernel.
    pub(crate) wave_size: Option<WaveSize>,
    /// Whether no other function starts inside it.
    pub(crate) is_whole: bool,
    pub(crate) surroundings: OnceBox<Surroundings>,
}

/// Ordered so that, of the symbols at one address, the last is the one that llvm-symbolizer picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FunctionSymbol {
    pub(crate) start: u64,
    size: u64,
    pub(crate) id: SymbolId,
}

#[derive(Debug)]
pub(crate) struct KernelRecord {
    /// The address of its function.
    pub(crate) start: u64,
    pub(crate) name: Name,
    pub(crate) descriptor: Descriptor,
}

/// A symbol that may name a kernel descriptor.
struct DescriptorCandidate<'a> {
    place: (SectionIndex, u64),
    id: SymbolId,
    bytes: &'a [u8],
}

/// The symbols that matter, each kind in the order of its addresses.
struct SortedSymbols<'a> {
    functions: Vec<FunctionSymbol>,
    candidates: Vec<DescriptorCandidate<'a>>,
    /// Version 2 kernels, whose descriptor is a header before their code.
    headers: Vec<KernelRecord>,
}

struct Builder<'s, 'a> {
    elf: &'s Elf<'a>,
    code: &'s CodeSections<'a>,
    symbols: &'s Symbols<'a>,
    layout: Layout<'a>,
}

impl Index {
    pub(crate) fn build<'a>(elf: &Elf<'a>, code: &CodeSections<'a>, symbols: &Symbols<'a>) -> Self {
        let builder = Builder { elf, code, symbols, layout: Layout::of(elf) };
        let SortedSymbols { functions: mut named, candidates, headers } = builder.sort_symbols();
        let mut kernels = builder.pair_descriptors(&candidates, &mut named);
        let mut functions = builder.measure(&named);

        for kernel in headers {
            if let Some(function) = starting_at(&mut functions, kernel.start) {
                let entry = kernel.start.saturating_add_signed(kernel.descriptor.entry_offset);
                function.entry = entry.clamp(function.start, function.end);
                kernels.push(kernel);
            }
        }
        kernels.sort_by_key(|kernel| kernel.start);
        for kernel in &kernels {
            if let Some(function) = starting_at(&mut functions, kernel.start) {
                function.wave_size = Some(kernel.descriptor.wave_size);
            }
        }

        let mut wave_sizes = kernels.iter().map(|kernel| kernel.descriptor.wave_size);
        Self {
            common_wave_size: wave_sizes.next().filter(|&first| wave_sizes.all(|w| w == first)),
            by_address: functions.iter().map(|f| f.start..f.end).zip(0..u32::MAX).collect(),
            functions: functions.into(),
            symbols: named.into(),
            kernels: kernels.into(),
        }
    }
}

fn starting_at(functions: &mut [FunctionRecord], start: u64) -> Option<&mut FunctionRecord> {
    functions.get_mut(functions.binary_search_by_key(&start, |function| function.start).ok()?)
}

impl<'a> Builder<'_, 'a> {
    fn sort_symbols(&self) -> SortedSymbols<'a> {
        let (mut functions, mut candidates, mut headers) = (Vec::new(), Vec::new(), Vec::new());
        self.symbols.iter().for_each(|(id, symbol)| match symbol.kind() {
            SymbolKind::FUNC | SymbolKind::AMDGPU_HSA_KERNEL => {
                let Some(start) = self.code_address(&symbol) else { return };
                functions.push(FunctionSymbol { start, size: symbol.size(), id });
                if symbol.kind() == SymbolKind::AMDGPU_HSA_KERNEL {
                    let header = self.layout.data(&symbol).and_then(Descriptor::parse_version_2);
                    headers.extend(header.map(|descriptor| KernelRecord {
                        start,
                        name: Name::new(id),
                        descriptor,
                    }));
                }
            }
            SymbolKind::OBJECT if matches!(symbol.size(), 0 | DESCRIPTOR_SIZE) => {
                if let Some((section, bytes)) = symbol.section().zip(self.layout.data(&symbol)) {
                    candidates.push(DescriptorCandidate {
                        place: (section, symbol.value()),
                        id,
                        bytes,
                    });
                }
            }
            _ => {}
        });
        functions.sort_unstable();
        // A linked object lists most symbols in both tables.
        candidates.sort_unstable_by_key(|candidate| (candidate.place, candidate.id));
        candidates.dedup_by_key(|candidate| candidate.place);
        headers.sort_by_key(|kernel| kernel.start);
        headers.dedup_by_key(|kernel| kernel.start);
        SortedSymbols { functions, candidates, headers }
    }

    /// Finds each descriptor's function. Where assembly gave the kernel no function symbol, the
    /// descriptor's own stands in, and is added to `functions`.
    fn pair_descriptors(
        &self,
        candidates: &[DescriptorCandidate<'a>],
        functions: &mut Vec<FunctionSymbol>,
    ) -> Vec<KernelRecord> {
        let relocated = self.relocated_entries();
        let by_name = LazyCell::new(|| -> BTreeMap<_, _> {
            functions.iter().map(|f| (self.symbols.name(f.id), f.start)).collect()
        });
        let mut stand_ins = Vec::new();
        let mut pair =
            |&DescriptorCandidate { place: (section, value), id, bytes }: &DescriptorCandidate<
                'a,
            >| {
                let descriptor = Descriptor::parse(bytes)?;
                let entry = match self.elf.is_linked() {
                    true => value.checked_add_signed(descriptor.entry_offset),
                    false => relocated.get(&(section, value.checked_add(ENTRY_FIELD)?)).copied(),
                };
                let is_function =
                    |entry: &u64| functions.binary_search_by_key(entry, |f| f.start).is_ok();
                // Data does not point at a function by chance, so only a miss needs the name.
                let start = entry.filter(is_function).or_else(|| {
                    let name = self.symbols.name(id).strip_suffix(SUFFIX)?;
                    by_name.get(name).copied().or_else(|| {
                        let start =
                            entry.filter(|&entry| self.code.section_end(entry).is_some())?;
                        stand_ins.push(FunctionSymbol { start, size: 0, id });
                        Some(start)
                    })
                })?;
                Some(KernelRecord { start, name: Name::new(id), descriptor })
            };
        let kernels = candidates.iter().filter_map(&mut pair).collect();
        drop(by_name);
        functions.append(&mut stand_ins);
        functions.sort_unstable();
        kernels
    }

    /// In an unlinked object, the entry point that the linker would give a descriptor, by the
    /// place of its entry field.
    fn relocated_entries(&self) -> BTreeMap<(SectionIndex, u64), u64> {
        let is_data = |index: &SectionIndex| {
            let section = self.layout.section(*index);
            section.is_some_and(|section| section.is_allocated() && !section.is_executable())
        };
        let entry = |relocation: Relocation| {
            let symbol = self.symbols.get(SymbolId::Full(relocation.symbol))?;
            let value = self.code_address(&symbol)?.checked_add_signed(relocation.addend?)?;
            let is_relative = relocation.kind == RelocationKind::AMDGPU_REL64;
            if is_relative { value.checked_sub(ENTRY_FIELD) } else { None }
        };
        let (mut entries, mut claims) = (BTreeMap::new(), Claims::new(self.elf));
        for table in self.elf.sections().filter(|_| !self.elf.is_linked()) {
            if let Some(section) = table.relocated_section().filter(is_data)
                && let Ok(relocations) = claims.data(&table).and_then(|_| table.relocations())
            {
                entries.extend(relocations.filter_map(|r| Some(((section, r.offset), entry(r)?))));
            }
        }
        entries
    }

    /// One function for each address. Assembly leaves sizes out, so a function without one runs to
    /// the next; none runs past its section.
    fn measure(&self, symbols: &[FunctionSymbol]) -> Vec<FunctionRecord> {
        let mut chosen =
            symbols.chunk_by(|a, b| a.start == b.start).filter_map(<[_]>::last).peekable();
        let mut functions = Vec::new();
        while let Some(&FunctionSymbol { start, size, id }) = chosen.next() {
            let end = match size {
                0 => chosen.peek().map_or(u64::MAX, |next| next.start),
                _ => start.saturating_add(size),
            };
            let end = end.min(self.code.section_end(start).unwrap_or(start));
            let name = Name::new(id);
            functions.push(FunctionRecord {
                start,
                entry: start,
                end,
                name,
                wave_size: None,
                is_whole: chosen.peek().is_none_or(|next| end <= next.start),
                surroundings: OnceBox::new(),
            });
        }
        functions
    }

    fn code_address(&self, symbol: &Symbol<'_>) -> Option<u64> {
        self.layout.code_address(symbol).filter(|&at| self.code.section_end(at).is_some())
    }
}
