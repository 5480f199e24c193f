//! The properties of an opcode that the rules for wait states ask about.

use anyhow::{Context, Result};
use regex::Regex;

use super::super::records::{Record, Records};
use super::Opcode;
use crate::isa::table::Attributes;

/// The passes of matrix instructions, which LLVM's scheduling models assign by a pattern of names.
pub(in super::super) struct Passes<'r>(Vec<PassRule<'r>>);

struct PassRule<'r> {
    model: &'r str,
    names: Regex,
    passes: u8,
}

impl<'r> Passes<'r> {
    pub(in super::super) fn read(records: &'r Records) -> Result<Self> {
        let mut rules = Vec::new();
        for rule in records.of_class("InstRW") {
            let pattern = rule.text("Instrs").split('"').nth(1).filter(|p| p.contains("MFMA"));
            let Some(pattern) = pattern else { continue };
            let write = rule.names("OperandReadWrites").next().context("a rule has no write")?;
            rules.push(PassRule {
                model: rule.text("SchedModel"),
                names: Regex::new(pattern)?,
                passes: passes(records.get(write)?, records)?,
            });
        }
        Ok(Self(rules))
    }
}

/// The number in a name such as `Write8PassMAI`. Where formats decide, the last choice is the one
/// for the narrow formats.
fn passes(write: &Record, records: &Records) -> Result<u8> {
    let name = match write.names("Variants").last() {
        Some(choice) => records.get(choice)?.names("Selected").next().unwrap_or_default(),
        None => &write.name,
    };
    let number = name.strip_prefix("Write").and_then(|rest| rest.split_once("Pass"));
    Ok(number.with_context(|| format!("{name} names no passes"))?.0.parse()?)
}

impl Opcode<'_> {
    pub(super) fn describe_hazards(
        &self,
        passes: &Passes<'_>,
        facts: &mut Attributes,
    ) -> Result<()> {
        for (fact, flag) in [("transcendental", "TRANS"), ("dot", "IsDOT")] {
            if self.has_flag(flag) {
                facts.set(fact, "");
            }
        }
        if self.stem == "s_nop" {
            facts.set("nop_bits", if self.gpu.has("GFX12Insts") { 7 } else { 4 });
        }
        for (field, shift) in [("HasFP8DstByteSel", "by_byte"), ("HasFP4DstByteSel", "always")] {
            if self.linked("Pfl").any(|profile| profile.is_set(field)) {
                facts.set("shift", shift);
            }
        }
        // The instructions that only load a matrix instruction's scales multiply nothing.
        if self.variants[0].instruction.class() != "matrix" || self.stem.contains("_ld_scale") {
            return Ok(());
        }
        if !self.has_flag("IsMAI") {
            facts.set("matrix", "wmma");
            return Ok(());
        }
        let unit = match () {
            () if self.has_field("is_dgemm") => "f64",
            () if self.has_field("is_gfx940_xdl") || !self.gpu.has("GFX940Insts") => "xdl",
            () => "f32",
        };
        facts.set("matrix", unit);
        let applies = |rule: &&PassRule<'_>| {
            rule.model == self.gpu.scheduling_model
                && self.records().any(|record| rule.names.is_match(record.text("PseudoInstr")))
        };
        let rule = passes.0.iter().find(applies);
        facts.set("passes", rule.with_context(|| format!("{} has no passes", self.stem))?.passes);
        if self.stem.ends_with("_f8f6f4") {
            facts.set("formats", "");
        }
        Ok(())
    }
}
