//! The decoder alone, on one thread: beside LLVM's C API, and beside the fastest x86 decoder.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Context, Result};
use object::{Object, ObjectSection};
use wavesym_isa::{Decoder, Instruction, Processor, TextBuffer, VgprMsb};

use super::Bench;
use super::measure::Cost;
use crate::corpus::Library;
use crate::isa::llvm::Disassembler;

const INPUTS: &[(Library, &str)] = &[
    (Library::Cub, "gfx942"),
    (Library::Cub, "gfx1100"),
    (Library::Cub, "gfx1201"),
    (Library::Cub, "gfx908"),
    (Library::Cub, "gfx1030"),
    (Library::Rocrand, "gfx803"),
    (Library::Rocrand, "gfx900"),
    (Library::Rocrand, "gfx906"),
    (Library::Rocrand, "gfx90a"),
    (Library::BnbRocm715, "gfx1010"),
    (Library::BnbRocm715, "gfx1151"),
    (Library::BnbRocm715, "gfx950"),
    (Library::BnbRocm715, "gfx1250"),
];

const EFFECT_INPUTS: &[(Library, &str)] =
    &[(Library::Cub, "gfx942"), (Library::Cub, "gfx1201"), (Library::BnbRocm715, "gfx1250")];

pub(super) fn run(bench: &Bench) -> Result<()> {
    for &(library, name) in INPUTS {
        let case = format!("decode and print an instruction, {name}");
        if bench.wants(&case) {
            let (decoder, code) = (decoder(name)?, text_section(&bench.object(library, name)?)?);
            let llvm = Disassembler::new(decoder.processor(), decoder.wave_size())?;
            let (mut buffer, mut text) = (TextBuffer::new(), [0; 1024]);
            let ours = per_instruction(|| {
                decode_all(decoder, &code, |one| _ = black_box(one.format(&mut buffer)))
            })?;
            let theirs =
                per_instruction(|| sweep(&code, |code| llvm.decode(code, &mut text).max(4)))?;
            bench.record(&case, ours, Some(("LLVM's C API", theirs)));
        }
    }

    for &(library, name) in EFFECT_INPUTS {
        let case = format!("decode an instruction and get all its effects, {name}");
        if bench.wants(&case) {
            let (decoder, code) = (decoder(name)?, text_section(&bench.object(library, name)?)?);
            let mut buffer = TextBuffer::new();
            let ours = per_instruction(|| decode_all(decoder, &code, visit_effects))?;
            let printing = per_instruction(|| {
                decode_all(decoder, &code, |one| _ = black_box(one.format(&mut buffer)))
            })?;
            bench.record(&case, ours, Some(("decoding and printing it", printing)));
        }
    }

    let case = "decode an instruction, gfx942";
    if bench.wants(case) {
        let (decoder, code) =
            (decoder("gfx942")?, text_section(&bench.object(Library::Cub, "gfx942")?)?);
        let ours = per_instruction(|| decode_all(decoder, &code, |one| _ = black_box(one)))?;
        let x86 = text_section(&bench.binary)?;
        let iced = || {
            let (mut decoder, mut instruction) =
                (iced_x86::Decoder::new(64, &x86, 0), Default::default());
            let next =
                || decoder.can_decode().then(|| decoder.decode_out(black_box(&mut instruction)));
            std::iter::from_fn(next).count()
        };
        bench.record(case, ours, Some(("iced, on x86 code", per_instruction(iced)?)));
    }
    Ok(())
}

#[inline(always)]
fn visit_effects(instruction: &Instruction) {
    let msb = black_box(VgprMsb::default());
    let effects = instruction.effects();
    black_box(&effects.summary());
    black_box(&effects.memory(msb));
    black_box(&effects.hazards());
    effects.registers(msb).for_each(|one| _ = black_box(&one));
}

fn decoder(name: &str) -> Result<Decoder> {
    let processor = Processor::from_name(name).context("no such processor")?;
    Ok(Decoder::new(processor, processor.default_wave_size())?)
}

fn text_section(path: &Path) -> Result<Vec<u8>> {
    let bytes = std::fs::read(path)?;
    let file = object::File::parse(&bytes[..])?;
    Ok(file.section_by_name(".text").context("no .text")?.data()?.to_vec())
}

/// The cost of one instruction, for work that says how many it decoded.
fn per_instruction(mut work: impl FnMut() -> usize) -> Result<Cost> {
    Cost::per_item(work(), work)
}

#[inline(never)]
fn decode_all(decoder: Decoder, code: &[u8], mut visit: impl FnMut(&Instruction)) -> usize {
    sweep(code, |code| {
        let Ok(instruction) = &decoder.decode(code) else { return 4 };
        // Asked first, since `black_box` makes the compiler load again what it has been shown.
        let size = instruction.size();
        visit(instruction);
        size
    })
}

/// Steps through all of `code`, and counts the steps.
#[inline(always)]
fn sweep(code: &[u8], mut step: impl FnMut(&[u8]) -> usize) -> usize {
    let (mut at, mut count) = (0, 0);
    while at < code.len() {
        at += step(&code[at..]);
        count += 1;
    }
    count
}
