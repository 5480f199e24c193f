//! `cargo xtask import-isa`: reduces LLVM's target description to our tables of facts.

mod effects;
mod form;
mod gpu;
mod image;
mod instruction;
mod matrix;
mod modifiers;
mod quirks;
mod records;
mod registers;
mod symbolic;
mod syntax;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::{Context, Result};
use effects::{Passes, Variant};
use gpu::Gpu;
use instruction::Instruction;
use records::Records;
use syntax::Syntax;

use super::table::{Effects, Opcode, Processors, Table};

/// The most steps that the forms of one record take.
const STEPS: u8 = 5;

/// The flags of LLVM's records that say what kind of work an instruction does.
#[rustfmt::skip]
const CLASS_FLAGS: &[&str] = &[
    "SALU", "VALU", "SMRD", "DS", "LDSDIR", "EXP", "MUBUF", "MTBUF", "MIMG", "VIMAGE", "VSAMPLE",
    "FLAT", "TENSOR_CNT", "IsMAI", "IsWMMA", "IsSWMMAC", "isBranch", "isCall", "isReturn",
    "SOPP",
];

/// Rewrite the tables in xtask/isa from LLVM's records (see docs/isa.md).
#[derive(clap::Args)]
pub(crate) struct Args {
    /// What `llvm-tblgen --print-records` prints for AMDGPU.td.
    records: PathBuf,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let file = File::open(&args.records).with_context(|| args.records.display().to_string())?;
    let records = Records::read(BufReader::new(file))?;
    let gpus = Gpu::all(&records)?;
    let mut instructions = Vec::new();
    for record in records.of_class("InstSI") {
        if record.is_set("isAsmParserOnly") || record.is_set("isCodeGenOnly") {
            continue;
        }
        let turns = gpus.iter().map(|gpu| gpu.turn(record)).collect::<Result<Vec<_>>>()?;
        if turns.iter().any(Option::is_some) {
            instructions.push(Instruction::new(record, &records)?);
        }
    }

    let mut found = BTreeMap::<_, BTreeMap<_, u64>>::new();
    let (mut facts, passes) = (Effects::default(), Passes::read(&records)?);
    for (row, gpu) in gpus.iter().enumerate() {
        let mut variants = Vec::new();
        for (instruction, rank, wave) in reachable(&instructions, gpu)? {
            let forms =
                Syntax { instruction, gpu }.forms().context(instruction.record.name.clone())?;
            variants.extend(forms.first().map(|form| Variant { instruction, form: form.clone() }));
            for form in forms {
                let opcode = (form.value, form.mnemonic, rank + form.step, wave);
                *found.entry(form.layout).or_default().entry(opcode).or_default() |= 1 << row;
            }
        }
        effects::add(&mut facts, row, gpu, &variants, &passes)?;
    }
    let opcode =
        |((value, mnemonic, rank, wave), targets)| Opcode { value, mnemonic, rank, wave, targets };
    let layouts =
        found.into_iter().map(|(layout, all)| (layout, all.into_iter().map(opcode).collect()));
    let processors = Processors(gpus.iter().map(Gpu::row).collect());
    facts.write(&processors)?;
    Table { processors, layouts: layouts.collect() }.write()?;
    write_class_flags(&instructions)
}

/// The instructions that a processor can decode, each with its rank and its only wave size.
fn reachable<'a>(
    instructions: &'a [Instruction<'a>],
    gpu: &Gpu,
) -> Result<Vec<(&'a Instruction<'a>, u8, Option<u8>)>> {
    let mut candidates = Vec::new();
    for instruction in instructions {
        let Some(turn) = gpu.turn(instruction.record)? else { continue };
        let mut waves = Vec::new();
        for lanes in gpu.waves() {
            if gpu.allows(instruction.record, lanes, instruction.records)? {
                waves.push(lanes);
            }
        }
        if let Some(&first) = waves.first() {
            candidates.push((instruction, turn, (waves != gpu.waves()).then_some(first)));
        }
    }
    candidates.sort_by_key(|&(_, turn, _)| turn);

    // A later table's instruction is never reached if an earlier one takes all its encodings.
    let mut earlier = HashMap::<_, Vec<(u128, u128, u8, Option<u8>)>>::new();
    candidates.retain(|&(&Instruction { size, mask, value, .. }, turn, wave)| {
        let rivals = earlier.entry((size, value as u32 >> 25)).or_default();
        let is_hidden = rivals.iter().any(|rival| {
            rival.0 & !mask == 0
                && value & rival.0 == rival.1
                && rival.2 < turn
                && rival.3.is_none_or(|w| Some(w) == wave)
        });
        rivals.push((mask, value, turn, wave));
        !is_hidden
    });
    Ok(candidates.into_iter().map(|(one, turn, wave)| (one, turn * STEPS, wave)).collect())
}

/// Keeps LLVM's own flags for each mnemonic, against which a test holds our classes.
fn write_class_flags(instructions: &[Instruction<'_>]) -> Result<()> {
    let mut flags = BTreeMap::<_, BTreeSet<_>>::new();
    for instruction in instructions {
        let has = |flag: &&&str| instruction.is(flag) || instruction.record.is_set(flag);
        flags
            .entry(instruction.stem())
            .or_default()
            .extend(CLASS_FLAGS.iter().filter(has).copied());
    }
    let row = |(stem, flags): (&str, BTreeSet<_>)| {
        [stem].into_iter().chain(flags).collect::<Vec<_>>().join(" ") + "\n"
    };
    let header =
        "# Each mnemonic's flags in LLVM's records. Written by `cargo xtask import-isa`.\n";
    let text = header.to_owned() + &flags.into_iter().map(row).collect::<String>();
    Ok(std::fs::write(crate::root().join("crates/wavesym-isa/tests/llvm/flags.txt"), text)?)
}
