//! One family's module.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt::Write;
use std::iter::repeat;

use anyhow::{Context, Result, ensure};

use super::index::{Candidate, Index};
use super::layout::{Layouts, doubt, size_without_literal};
use super::pool::Pool;
use super::registers::Registers;
use super::{Shared, Voice, array};
use crate::isa::table::{Opcode, Table};

/// The module's source, and the arms of the `match` that finds its dialects.
pub(super) fn generate(
    family: &str,
    table: &Table,
    shared: &mut Shared,
) -> Result<(String, String)> {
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
    let (mut layout_numbers, mut rows) = (HashMap::new(), Vec::new());
    for &(n, rank) in &index.forms.items {
        let (layout, opcode) = forms[n];
        let Opcode { value, mnemonic, .. } = opcode;
        let (value, rest) = (*value as u32, value >> 32);
        let layout = match layout_numbers.get(&(layout, rest)) {
            Some(&number) => number,
            None => {
                let number = layouts.add(layout, rest).context(mnemonic.clone())?;
                *layout_numbers.entry((layout, rest)).or_insert(number)
            }
        };
        ensure!(mnemonic.len() <= 48, "{mnemonic} is longer than the printer's copy");
        let (start, length) =
            (layouts.shared.mnemonics.run(mnemonic.as_bytes()) / 2, mnemonic.len());
        let dialects = voices
            .iter()
            .zip(&bits)
            .filter(|(v, _)| has(v, opcode))
            .fold(0, |all, (_, bit)| all | bit);
        rows.push(format!("form({value:#x},{start},{length},{rank},{layout},{dialects})"));
    }

    let (mut pages, mut dialects, mut arms) = (Pool::default(), Pool::default(), String::new());
    for (n, (voice, bit)) in voices.iter().zip(&bits).enumerate() {
        let processor = &table.processors.0[voice.row];
        let own = pages.one(
            layouts
                .vocabularies
                .items
                .iter()
                .map(|all| format!("{:?}", all[n]))
                .collect::<Vec<_>>(),
        );
        let (longest, doubt) = (processor.longest, doubt(voice.lanes));
        let dialect = dialects.one(format!(
            "Dialect{{family:FAMILY,pages:&PAGES_{own},bit:{bit},longest:{longest},doubt:{doubt}}}"
        ));
        let known = wavesym_isa::Processor::from_name(&processor.name);
        let machine =
            known.with_context(|| format!("add {} to processor.rs", processor.name))?.machine();
        writeln!(
            arms,
            "        #[cfg(feature = \"{family}\")] ({machine:#x}, Wave{}) => Some(&{family}::DIALECTS[{dialect}]), // {}",
            voice.lanes, processor.name
        )?;
    }

    let mut source = String::from(PRELUDE);
    source += &array("pub(super) static DIALECTS", "Dialect", &dialects.items);
    for (n, pages) in pages.items.iter().enumerate() {
        ensure!(pages.len() <= 256, "{family} has too many vocabularies");
        let padded = pages.iter().map(String::as_str).chain(repeat("[0;4]")).take(256);
        source += &array(&format!("static PAGES_{n}"), "[u16; 4]", &padded.collect::<Vec<_>>());
    }
    source += &array("static ROOTS", "Root", &index.roots);
    source += &array("static OPCODES", "u16", &index.opcodes.items);
    source += &array("static FORMS", "Form", &rows);
    source += &array("static LAYOUTS", "Layout", &layouts.layouts.items);
    source += &array("static UPPERS", "[u64; 2]", &layouts.uppers.items);
    source += &array("static LISTS", "u16", &layouts.lists.items);
    source += &array("static SLOTS", "Slot", &layouts.slots.items);
    source += &array("static IMAGES", "Image", &layouts.images.items);
    Ok((source, arms))
}

const PRELUDE: &str = "\
use crate::tables::{Flow::*, Notation::*, Number::*, Piece as B, Probe as P, Style as S, Text as T, *};
use crate::{Access::*, Class as C, Encoding as E};

const FAMILY: Family = Family {
    roots: &ROOTS,
    opcodes: &OPCODES,
    forms: &FORMS,
    layouts: &LAYOUTS,
    uppers: &UPPERS,
    lists: &LISTS,
    slots: &SLOTS,
    images: &IMAGES,
};
";
