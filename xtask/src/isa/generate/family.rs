//! One family's modules.

use std::cmp::Reverse;
use std::collections::hash_map::{Entry, HashMap};
use std::fmt::Write;

use anyhow::{Context, Result, ensure};

use super::effects::EffectTables;
use super::index::{Candidate, Index};
use super::layout::{Layouts, size_without_literal};
use super::pool::Pool;
use super::probes::verdicts;
use super::registers::Registers;
use super::{Shared, Voice, array};
use crate::isa::table::{Effects, Opcode, Table};

/// A family's Rust.
pub(super) struct Sources {
    /// The module that decoding and printing read.
    pub(super) decoding: String,
    /// The module with the effect tables.
    pub(super) effects: String,
    /// The arms of the `match` that finds its dialects.
    pub(super) arms: String,
}

pub(super) fn generate(
    family: &str,
    table: &Table,
    effects: &Effects,
    shared: &mut Shared,
) -> Result<Sources> {
    let mut voices = Vec::new();
    for (row, processor) in
        table.processors.0.iter().enumerate().filter(|(_, p)| p.family == family)
    {
        for &lanes in &processor.waves {
            voices.push(Voice {
                row,
                lanes,
                registers: Registers::new(&table.processors, row, lanes)?,
            });
        }
    }
    let has = |voice: &Voice, opcode: &Opcode| opcode.exists_on(voice.row, voice.lanes);
    let forms: Vec<_> =
        table.forms().filter(|(_, opcode)| voices.iter().any(|v| has(v, opcode))).collect();

    // Voices that have the same forms share a bit.
    let mut repertoires = Pool::default();
    let repertoire = |voice| forms.iter().map(|(_, opcode)| has(voice, opcode)).collect::<Vec<_>>();
    let bits: Vec<u32> =
        voices.iter().map(|voice| 1 << repertoires.one(repertoire(voice))).collect();
    ensure!(repertoires.items.len() <= 16, "{family} has too many dialects");

    let candidates = forms.iter().map(|(layout, opcode)| Candidate {
        mask: layout.mask,
        value: opcode.value,
        size: size_without_literal(layout),
        turn: (Reverse(layout.size), opcode.rank),
        is_extension: layout
            .operands
            .iter()
            .any(|o| ["dpp_ctrl", "dpp8", "src0_sel"].contains(&&o.name[..]))
            && layout.operands.iter().any(|o| o.name == "src0"),
    });
    let index = Index::new(&candidates.collect::<Vec<_>>());

    let mut layouts = Layouts::new(shared, &voices);
    let mnemonics = index.forms.items.iter().map(|&(n, _)| forms[n].1.mnemonic.as_str());
    let mut effects =
        EffectTables::new(effects, voices.iter().map(|voice| voice.row).collect(), mnemonics);
    let mut slots = HashMap::new();
    let (mut layout_numbers, mut rows) = (HashMap::new(), Vec::new());
    for &(n, rank) in &index.forms.items {
        let (layout, opcode) = forms[n];
        let Opcode { value, mnemonic, .. } = opcode;
        let (value, rest) = (*value as u32, value >> 32);
        let is_odd_sized = index.odd_sized.contains(&n);
        let number = match layout_numbers.entry((layout, rest, is_odd_sized)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                *new.insert(layouts.add(layout, rest, is_odd_sized).context(mnemonic.clone())?)
            }
        };
        if !slots.contains_key(layout) {
            slots.insert(layout, layouts.slot_numbers(layout)?);
        }
        let numbers =
            effects.add_form(mnemonic, layout, &slots[layout]).context(mnemonic.clone())?;
        ensure!(mnemonic.len() <= 48, "{mnemonic} is longer than the printer's copy");
        let (start, length) =
            (layouts.shared.mnemonics.run(mnemonic.as_bytes()) / 2, mnemonic.len());
        let dialects = voices
            .iter()
            .zip(&bits)
            .filter(|(v, _)| has(v, opcode))
            .fold(0, |all, (_, bit)| all | bit);
        rows.push(format!(
            "form({value:#x},{start},{length},{rank},{number},{dialects},{numbers:?})"
        ));
    }

    let (mut pages, mut dialects, mut arms) = (Pool::default(), Pool::default(), String::new());
    for (n, (voice, bit)) in voices.iter().zip(&bits).enumerate() {
        let processor = &table.processors.0[voice.row];
        let own = pages.one(Vec::from_iter(layouts.pages.items.iter().map(|page| page[n])));
        let (longest, verdicts) = (processor.longest, verdicts(voice.lanes));
        let effects = effects.dialect(voice.row, voice.lanes)?;
        let dialect = dialects.one(format!(
            "ProcessorTables{{family:FAMILY,pages:&PAGES_{own},bit:{bit},longest:{longest},verdicts:{verdicts},effects:{effects}}}"
        ));
        let known = wavesym_isa::Processor::from_name(&processor.name);
        let machine =
            known.with_context(|| format!("add {} to processor.rs", processor.name))?.machine();
        writeln!(
            arms,
            "        #[cfg(feature = \"{family}\")] ({machine:#x}, Wave{}) => Some(&{family}::PROCESSOR_TABLES[{dialect}]), // {}",
            voice.lanes, processor.name
        )?;
    }

    let mut source = format!("use super::{family}_effects as effects;\n{PRELUDE}");
    source += &array("pub(super) static PROCESSOR_TABLES", "ProcessorTables", &dialects.items);
    for (n, pages) in pages.items.iter().enumerate() {
        source += &array(&format!("static PAGES_{n}"), "u16", pages);
    }
    source += &array("static ROOTS", "Root", &index.roots);
    source += &array("static OPCODES", "u16", &index.opcodes.items);
    source += &array("static FORMS", "Form", &rows);
    source += &array("static LAYOUTS", "Layout", &layouts.layouts.items);
    source += &array("static LAYOUT_EXTRAS", "LayoutExtras", &layouts.layout_extras.items);
    source += &array("static STEPS", "Step", &layouts.steps.items);
    source += &array("static TAILS", "u16", &layouts.tails.items);
    source += &array("static SLOTS", "Slot", &layouts.slots.items);
    Ok(Sources { decoding: source, effects: effects.source(), arms })
}

const PRELUDE: &str = "\
use crate::tables::effects::DialectEffects;
use crate::tables::{ListingFlow::*, Notation::*, Number::*, Piece as B, Probes as P, Style as S, Text as T, *};
use crate::{Access::*, Class as C, Counter, Counters, Encoding as E};

const FAMILY: Family = Family {
    roots: &ROOTS,
    opcodes: &OPCODES,
    forms: &FORMS,
    layouts: &LAYOUTS,
    layout_extras: &LAYOUT_EXTRAS,
    steps: &STEPS,
    tails: &TAILS,
    slots: &SLOTS,
};
";
