//! What LLVM's tools say about a code object. None of our own crates has a part in the answers.
//!
//! `llvm-objdump` is right only when told each kernel's wave size and, from gfx11 on, to print
//! 16-bit halves. It is also undone where it departs from LLVM's C API: labels and comments.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use serde::Deserialize;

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
    end: u64,
    wave64: bool,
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
        let header = llvm("llvm-readelf").arg("-h").arg(path).text()?;
        let mut words =
            header.split("Flags:").skip(1).flat_map(|flags| flags.split([' ', ',', '\n']));
        let processor = words.find(|word| word.starts_with("gfx")).context("no processor")?;
        let functions = functions(&std::fs::read(path)?)?;
        Ok(Self { path: path.to_owned(), processor: processor.to_owned(), functions })
    }

    pub(crate) fn processor(&self) -> &str {
        &self.processor
    }

    /// Every instruction of every function, by address.
    pub(crate) fn instructions(&self) -> Result<Vec<Instruction<'_>>> {
        let mut instructions = Vec::new();
        for wave64 in self.functions.iter().map(|f| f.wave64).collect::<BTreeSet<_>>() {
            let features = format!("--mattr={}", features(&self.processor, wave64));
            let listing = llvm("llvm-objdump").args(["-dz", &features]).arg(&self.path).text()?;
            for (address, size, text) in listing.lines().filter_map(listing_row) {
                let before =
                    &self.functions[..self.functions.partition_point(|f| f.start <= address)];
                if let Some(f) = before.last().filter(|f| address < f.end && f.wave64 == wave64) {
                    let (symbol, symbol_offset) = (&f.symbol, address - f.start);
                    instructions.push(Instruction { address, size, symbol, symbol_offset, text });
                }
            }
        }
        instructions.sort_by_key(|instruction| instruction.address);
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

/// The features that make LLVM decode for this processor as the hardware does.
pub(crate) fn features(processor: &str, wave64: bool) -> String {
    let has_halves = processor.starts_with("gfx11") || processor.starts_with("gfx12");
    let choices = [(has_halves, "+real-true16"), (wave64, "+wavefrontsize64")];
    let chosen: Vec<_> = choices.iter().filter(|(on, _)| *on).map(|(_, name)| *name).collect();
    chosen.join(",")
}

/// The functions by address. One without a size reaches the next, or its section's end.
fn functions(bytes: &[u8]) -> Result<Vec<Function>> {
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
            by_start.insert(symbol.address(), (symbol, section.address() + section.size()));
        }
    }
    // gfx125x has only wave32, and leaves the descriptor's bit clear.
    let only_wave32 = matches!(bytes.get(48), Some(0x49 | 0x5a));
    let all_wave64 = !kernels.is_empty() && kernels.values().all(|&wave64| wave64);

    let mut functions = Vec::new();
    for (&start, (symbol, section_end)) in &by_start {
        let next = by_start.range(start + 1..).next().map_or(u64::MAX, |(&next, _)| next);
        let end = if symbol.size() > 0 { start + symbol.size() } else { next.min(*section_end) };
        let wave64 = !only_wave32 && kernels.get(symbol.name()?).copied().unwrap_or(all_wave64);
        functions.push(Function { symbol: symbol.name()?.to_owned(), start, end, wave64 });
    }
    Ok(functions)
}

/// The address, size and text of a row such as `s_branch done // 0000001614: BF820002 <k+0x20>`.
fn listing_row(line: &str) -> Option<(u64, u64, String)> {
    let (text, comment) = line.strip_prefix('\t')?.split_once("// ")?;
    let (address, encoding) = comment.split_once(": ")?;
    let word = |word: &str| u32::from_str_radix(word, 16).ok().filter(|_| word.len() == 8);
    let words: Vec<u32> = encoding.split(' ').map_while(word).collect();

    let mut text = text.trim().to_owned();
    while let Some((before, rest)) = text.split_once(" /*v") {
        text = format!("{before}{}", rest.split_once("*/")?.1);
    }
    let is_branch = ["s_branch", "s_cbranch", "s_call"].iter().any(|name| text.starts_with(name));
    if let Some((before, label)) = text.rsplit_once(' ').filter(|_| is_branch)
        && label.parse::<u16>().is_err()
    {
        text = format!("{before} {}", words.first()? & 0xffff);
    }
    Some((u64::from_str_radix(address, 16).ok()?, 4 * words.len() as u64, text))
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
