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
    /// Each form's mnemonic, and the number of its shape.
    forms: Vec<(&'a str, usize)>,
    /// The first form of each mnemonic.
    examples: BTreeMap<&'a str, usize>,
    shapes: Shapes,
    facts: Pool<String>,
    facts_of_mnemonics: Pool<Vec<usize>>,
}

impl<'a> EffectTables<'a> {
    pub(super) fn new(effects: &'a Effects, rows: Vec<usize>) -> Self {
        let (forms, examples, shapes, facts, facts_of_mnemonics) = Default::default();
        Self { effects, rows, forms, examples, shapes, facts, facts_of_mnemonics }
    }

    /// Adds the family's next form. `steps` has the number of each operand's step.
    pub(super) fn add_form(
        &mut self,
        mnemonic: &'a str,
        layout: &Layout,
        steps: &[usize],
    ) -> Result<()> {
        self.examples.entry(mnemonic).or_insert(self.forms.len());
        self.forms.push((mnemonic, self.shapes.add(mnemonic, layout, steps)?));
        Ok(())
    }

    /// A dialect's own part of the tables, once all forms are added.
    pub(super) fn dialect(&mut self, row: usize, lanes: u8) -> Result<String> {
        // A mnemonic that this processor lacks gets the facts of another in the family.
        let rows = [&[row], &self.rows[..]].concat();
        let mut numbers = Vec::new();
        for mnemonic in self.examples.keys() {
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
        let numbers: BTreeMap<_, _> = self.examples.keys().zip(0..).collect();
        let form = |(mnemonic, shape): &(&str, usize)| format!("[{},{shape}]", numbers[mnemonic]);
        let mut source = String::from(PRELUDE);
        source += &array("static FORMS", "[u16; 2]", &Vec::from_iter(self.forms.iter().map(form)));
        source += &array("static EXAMPLES", "u16", &Vec::from_iter(self.examples.values()));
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
    forms: &FORMS,
    examples: &EXAMPLES,
    facts: &FACTS,
    shapes: &SHAPES,
    registers: &REGISTERS,
    fields: &FIELDS,
};
";
