//! What LLVM's tools say about a code object. None of our own crates has a part in the answers.
//!
//! The text is that of LLVM's C API, which is right only when told each kernel's wave size and,
//! from gfx11 on, to print 16-bit halves. Its known misprints are corrected.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use serde::Deserialize;
use wavesym_isa::{Processor, WaveSize};

use crate::isa::llvm::{Disassembler, Printed};
use crate::tool::{Run, json_lines, llvm};

/// A code object, as far as it must be known to ask LLVM the right questions.
pub(crate) struct Reference {
    path: PathBuf,
    processor: String,
    functions: Vec<Function>,
}

struct Function {
    symbol: String,
    start: u64,
    code: Vec<u8>,
    wave: WaveSize,
}

/// An instruction of a function, or a word that is none.
pub(crate) struct Instruction<'a> {
    pub(crate) address: u64,
    pub(crate) size: u64,
    pub(crate) symbol: &'a str,
    pub(crate) symbol_offset: u64,
    pub(crate) text: String,
}

/// A frame as `llvm-symbolizer` gives it.
#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Frame {
    pub(crate) function_name: String,
    pub(crate) file_name: PathBuf,
    pub(crate) line: u64,
    pub(crate) column: u64,
}

impl std::fmt::Display for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { function_name, file_name, line, column } = self;
        write!(f, "{function_name} {}:{line}:{column}", file_name.display())
    }
}

impl Reference {
    /// Reads a linked code object, or an unlinked one whose code is all in one section.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Self::built_for(path, &Self::processor_of(path)?.context("no processor")?)
    }

    /// The processor of a code object, unless it is newer than llvm-readelf.
    pub(crate) fn processor_of(path: &Path) -> Result<Option<String>> {
        let header = llvm("llvm-readelf").arg("-h").arg(path).text()?;
        let mut words =
            header.split("Flags:").skip(1).flat_map(|flags| flags.split([' ', ',', '\n']));
        Ok(words.find(|word| word.starts_with("gfx")).map(String::from))
    }

    /// Like [`open`](Self::open), for a processor that llvm-readelf may be too old to name.
    pub(crate) fn built_for(path: &Path, processor: &str) -> Result<Self> {
        let functions = functions(&std::fs::read(path)?, processor)?;
        Ok(Self { path: path.to_owned(), processor: processor.to_owned(), functions })
    }

    pub(crate) fn processor(&self) -> &str {
        &self.processor
    }

    /// Every instruction of every function, by address.
    pub(crate) fn instructions(&self) -> Result<Vec<Instruction<'_>>> {
        let processor = Processor::from_name(&self.processor).context("an unknown processor")?;
        let mut instructions = Vec::new();
        let mut decoders = BTreeMap::new();
        for Function { symbol, start, code, wave } in &self.functions {
            if !decoders.contains_key(wave) {
                decoders.insert(*wave, Disassembler::new(processor, *wave)?);
            }
            let mut rest = &code[..];
            while let Some(word) = rest.first_chunk() {
                let data = || Printed {
                    size: word.len(),
                    text: format!(".long {:#010x}", u32::from_le_bytes(*word)),
                };
                let Printed { size, text } =
                    decoders[wave].print_corrected(rest).unwrap_or_else(data);
                let symbol_offset = (code.len() - rest.len()) as u64;
                let address = start + symbol_offset;
                instructions.push(Instruction {
                    address,
                    size: size as u64,
                    symbol,
                    symbol_offset,
                    text,
                });
                rest = &rest[size..];
            }
        }
        Ok(instructions)
    }

    /// The [`frames`] of each address.
    pub(crate) fn frames(&self, addresses: &[u64]) -> Result<Vec<Vec<Frame>>> {
        frames(&self.path, addresses)
    }
}

/// The frames of each address, innermost first, with mangled names; none without debug info.
fn frames(path: &Path, addresses: &[u64]) -> Result<Vec<Vec<Frame>>> {
    #[derive(Deserialize)]
    struct Answer {
        #[serde(rename = "Symbol")]
        frames: Vec<Frame>,
    }
    let mut symbolizer = llvm("llvm-symbolizer");
    symbolizer.args(["--output-style=JSON", "--no-demangle", "--obj"]).arg(path);
    let output = symbolizer.pipe(one_a_line(addresses).as_bytes())?;
    let mut stacks = Vec::new();
    for Answer { mut frames } in json_lines(&output)? {
        // Without debug info, the symbolizer makes up a frame from the symbol table.
        if frames.iter().all(|frame| frame.file_name.as_os_str().is_empty()) {
            frames.clear();
        }
        stacks.push(frames);
    }
    ensure!(stacks.len() == addresses.len(), "llvm-symbolizer left addresses unanswered");
    Ok(stacks)
}

/// The [`frames`] of host addresses, but none where no frame has a line: for a local symbol without
/// debug info, the symbolizer makes up a file too.
pub(crate) fn host_frames(path: &Path, addresses: &[u64]) -> Result<Vec<Vec<Frame>>> {
    let mut stacks = frames(path, addresses)?;
    stacks
        .iter_mut()
        .filter(|frames| frames.iter().all(|frame| frame.line == 0))
        .for_each(Vec::clear);
    Ok(stacks)
}

/// The addresses of a host binary's `.text`.
pub(crate) fn host_code(path: &Path) -> Result<std::ops::Range<u64>> {
    let bytes = std::fs::read(path)?;
    let file = object::File::parse(&*bytes)?;
    let text = file.section_by_name(".text").context("no .text")?;
    Ok(text.address()..text.address() + text.size())
}

/// Addresses as `llvm-symbolizer` and `wavesym lookup` read them.
pub(crate) fn one_a_line(addresses: &[u64]) -> String {
    addresses.iter().fold(String::new(), |mut text, address| {
        let _ = writeln!(text, "{address:#x}");
        text
    })
}

/// The functions by address. One without a size reaches the next, or its section's end.
fn functions(bytes: &[u8], processor: &str) -> Result<Vec<Function>> {
    const PROPERTIES: usize = 56;
    const WAVE32: u16 = 1 << 10;

    let file = object::File::parse(bytes)?;
    let (mut kernels, mut by_start) = (BTreeMap::new(), BTreeMap::new());
    for symbol in file.symbols().chain(file.dynamic_symbols()) {
        let Some(index) = symbol.section_index() else { continue };
        let section = file.section_by_index(index)?;
        if let Some(kernel) = symbol.name()?.strip_suffix(".kd") {
            let descriptor = section.data_range(symbol.address(), 64)?.context("no descriptor")?;
            let flags = u16::from_le_bytes([descriptor[PROPERTIES], descriptor[PROPERTIES + 1]]);
            kernels.insert(kernel, flags & WAVE32 == 0);
        } else if symbol.kind() == SymbolKind::Text {
            by_start.insert(symbol.address(), (symbol, section));
        }
    }
    // gfx125x has only wave32, and leaves the descriptor's bit clear.
    let only_wave32 = processor.starts_with("gfx125") || processor == "gfx12-5-generic";
    let only_wave64 = !processor.starts_with("gfx1");
    let all_wave64 = only_wave64 || !kernels.is_empty() && kernels.values().all(|&wave64| wave64);

    let mut functions = Vec::new();
    for (&start, (symbol, section)) in &by_start {
        let next = by_start.range(start + 1..).next().map_or(u64::MAX, |(&next, _)| next);
        let room = next.min(section.address() + section.size()) - start;
        let size = if symbol.size() > 0 { symbol.size() } else { room };
        let code = section.data_range(start, size)?.context("a function has no bytes")?.into();
        let wave64 = !only_wave32 && kernels.get(symbol.name()?).copied().unwrap_or(all_wave64);
        let wave = if wave64 { WaveSize::Wave64 } else { WaveSize::Wave32 };
        functions.push(Function { symbol: symbol.name()?.to_owned(), start, code, wave });
    }
    Ok(functions)
}

/// The keys of a kernel's metadata that [`kernel_metadata`] gives.
pub(crate) const KERNEL_KEYS: [&str; 9] = [
    "symbol",
    "wavefront_size",
    "vgpr_count",
    "agpr_count",
    "sgpr_count",
    "vgpr_spill_count",
    "sgpr_spill_count",
    "group_segment_fixed_size",
    "private_segment_fixed_size",
];

/// For each kernel that `llvm-readelf --notes` prints, the values of [`KERNEL_KEYS`]. The symbol
/// is without `.kd`, and a processor without accumulation registers has 0 of them.
pub(crate) fn kernel_metadata(object: &Path) -> Result<Vec<[String; KERNEL_KEYS.len()]>> {
    let mut kernels = Vec::new();
    for line in llvm("llvm-readelf").arg("--notes").arg(object).text()?.lines() {
        if line.starts_with("  - .") {
            kernels.push(KERNEL_KEYS.map(|key| if key == "agpr_count" { "0" } else { "" }.into()));
        }
        let entry = line.strip_prefix("  - .").or_else(|| line.strip_prefix("    ."));
        if let Some((key, value)) = entry.and_then(|entry| entry.split_once(':'))
            && let Some(column) = KERNEL_KEYS.iter().position(|known| *known == key)
            && let Some(kernel) = kernels.last_mut()
        {
            kernel[column] = value.trim().trim_matches('\'').trim_end_matches(".kd").into();
        }
    }
    Ok(kernels)
}
