//! A family's effect tables, as Rust.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Context, Result, ensure};

use super::layout::pieces;
use super::pool::Pool;
use super::shapes::Shapes;
use super::{array, camel_case};
use crate::isa::table::{Attributes, Bits, COUNTERS, Effects, Layout};

/// wavesym-isa's `Counter`s, in their order.
#[rustfmt::skip]
const COUNTER_NAMES: [&str; 13] = [
    "vm", "vs", "exp", "lgkm", "load", "store", "sample", "bvh", "ds", "km", "x", "async", "tensor",
];

pub(super) struct EffectTables<'a> {
    effects: &'a Effects,
    /// The family's rows of `processors.txt`.
    rows: Vec<usize>,
    /// The family's mnemonics, in alphabetical order.
    mnemonics: Vec<&'a str>,
    /// For each mnemonic, the number of a form that has it.
    examples: Vec<usize>,
    shapes: Shapes,
    facts: Pool<String>,
    facts_of_mnemonics: Pool<Vec<usize>>,
}

impl<'a> EffectTables<'a> {
    /// `forms` has the mnemonic of each of the family's forms, in their order.
    pub(super) fn new(
        effects: &'a Effects,
        rows: Vec<usize>,
        forms: impl Iterator<Item = &'a str>,
    ) -> Self {
        let (mnemonics, examples) = BTreeMap::from_iter(forms.zip(0_usize..)).into_iter().unzip();
        let (shapes, facts, facts_of_mnemonics) = Default::default();
        Self { effects, rows, mnemonics, examples, shapes, facts, facts_of_mnemonics }
    }

    /// The numbers of a form's mnemonic and shape. `slots` has the number of each operand's slot.
    pub(super) fn add_form(
        &mut self,
        mnemonic: &str,
        layout: &Layout,
        slots: &[usize],
    ) -> Result<[usize; 2]> {
        let number = self.mnemonics.binary_search(&mnemonic).ok().context("no form has it")?;
        Ok([number, self.shapes.add(mnemonic, layout, slots)?])
    }

    /// A dialect's own part of the tables.
    pub(super) fn dialect(&mut self, row: usize, lanes: u8) -> Result<String> {
        // A mnemonic that this processor lacks gets the facts of another in the family.
        let rows = [&[row], &self.rows[..]].concat();
        let mut numbers = Vec::new();
        for mnemonic in &self.mnemonics {
            let facts = facts(self.effects.get(mnemonic, &rows)?).context(mnemonic.to_string())?;
            numbers.push(self.facts.one(facts));
        }
        let table = self.facts_of_mnemonics.one(numbers);

        let widths = self.effects.get(COUNTERS, &[row])?;
        let capacity = |name| Ok(widths.get::<u8>(name)?.unwrap_or(0));
        let capacities = COUNTER_NAMES.into_iter().map(capacity).collect::<Result<Vec<_>>>()?;
        let counters = COUNTER_NAMES.into_iter().filter(|name| widths.has(name));
        let counters =
            Vec::from_iter(counters.map(|name| format!("Counter::{}", camel_case(name))));
        Ok(format!(
            "DialectEffects{{family:effects::FAMILY,facts_of_mnemonics:&effects::FACTS_{table},\
             counters:Counters::of(&[{}]),capacities:{capacities:?},mask_registers:{}}}",
            counters.join(","),
            lanes / 32,
        ))
    }

    pub(super) fn source(&self) -> String {
        let mut source = String::from(PRELUDE);
        source += &array("static EXAMPLES", "u16", &self.examples);
        for (n, numbers) in self.facts_of_mnemonics.items.iter().enumerate() {
            source += &array(&format!("pub(super) static FACTS_{n}"), "u16", numbers);
        }
        source += &array("static FACTS", "Facts", &self.facts.items);
        source + &self.shapes.source()
    }
}

/// A row of `effects.txt`, as Rust.
fn facts(facts: &Attributes) -> Result<String> {
    let text = |key| facts.get::<String>(key);
    let mut fields = String::new();
    for (key, name) in [
        ("operation", "Operation"),
        ("flow", "Flow"),
        ("target", "Target"),
        ("part", "Part"),
        ("shift", "Shift"),
    ] {
        if let Some(value) = text(key)? {
            write!(fields, "{key}:{name}::{},", camel_case(&value))?;
        }
    }
    for (key, field) in [
        ("merges", "merges"),
        ("by_register", "waits_by_register"),
        ("transcendental", "is_transcendental"),
        ("dot", "is_dot"),
        ("formats", "has_formats"),
    ] {
        if facts.has(key) {
            write!(fields, "{field}:true,")?;
        }
    }
    let mut implicit = Vec::new();
    for key in ["reads", "writes"] {
        let registers = text(key)?.unwrap_or_default();
        let names = registers.split_terminator(',').map(|register| format!("{key}_{register}"));
        implicit.extend(names.map(|name| name.to_uppercase()));
    }
    if !implicit.is_empty() {
        write!(fields, "implicit:{},", implicit.join("|"))?;
    }
    if let Some(count) = facts.get::<u8>("mask_registers")? {
        write!(fields, "mask_registers:Some({count}),")?;
    }
    if let Some(kind) = text("memory")? {
        write!(
            fields,
            "memory:Some(MemoryFacts{{kind:MemoryKind::{},space:AddressSpace::{},bytes:{:?},\
             offset_unit:{},adds_lane:{},transfers_with_lds:{}}}),",
            camel_case(&kind),
            camel_case(&text("space")?.context("memory= needs space=")?),
            facts.get::<u8>("bytes")?,
            facts.get::<u16>("offset_unit")?.unwrap_or(1),
            facts.has("adds_lane"),
            facts.has("with_lds"),
        )?;
    }
    if let Some(event) = text("event")? {
        write!(fields, "event:Some(Event::{}),", camel_case(&event))?;
    }
    let waits = waits(facts)?;
    if !waits.is_empty() {
        write!(fields, "waits:&[{waits}],")?;
    }
    if let Some(bits) = facts.get::<u8>("nop_bits")? {
        write!(fields, "nop_mask:{},", (1 << bits) - 1)?;
    }
    if let Some(unit) = text("matrix")? {
        let (unit, passes) = (camel_case(&unit), facts.get::<u8>("passes")?);
        write!(fields, "matrix:Some(Matrix{{unit:MatrixUnit::{unit},passes:{passes:?}}}),")?;
    }
    Ok(format!("Facts{{{fields}..Facts::NONE}}"))
}

fn waits(facts: &Attributes) -> Result<String> {
    let mut waits = String::new();
    for counter in COUNTER_NAMES {
        let Some(bits) = facts.get::<Bits>(&format!("waits_{counter}"))? else { continue };
        let mut pieces = pieces(&bits);
        ensure!(pieces.len() <= 2 && bits.positions().all(|bit| bit < 16), "{bits} is no count");
        pieces.resize(2, (0, 0));
        let counter = camel_case(counter);
        write!(
            waits,
            "WaitField{{counter:Counter::{counter},pieces:[B{:?},B{:?}]}},",
            pieces[0], pieces[1]
        )?;
    }
    Ok(waits)
}

const PRELUDE: &str = "\
use crate::tables::effects::{Field::*, implicit::*, register as r, shape as s, *};
use crate::tables::{Piece as B, Run};
use crate::{Access::*, Role::*, *};

pub(super) const FAMILY: FamilyEffects = FamilyEffects {
    examples: &EXAMPLES,
    facts: &FACTS,
    shapes: &SHAPES,
    registers: &REGISTERS,
    fields: &FIELDS,
};
";
