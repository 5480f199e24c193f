//! LLVM's processors, and which instructions each has.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::records::{Record, Records, split_outside_brackets};
use crate::isa::table::Processor;

/// LLVM sorts encodings into named tables, and tries the longest encodings first. Each row has a
/// table's name, its turn among those of one length, and the condition on a processor's features.
///
/// Tables that no processor has together may share a turn. So a new table need not move the others,
/// which would change the rank of each of their opcodes.
const TABLES: &[(&str, u8, &str)] = &[
    ("GFX10_B", 0, "GFX10_BEncoding"),
    ("GFX80_UNPACKED", 1, "UnpackedD16VMem"),
    ("GFX950", 2, "GFX950Insts"),
    ("GFX9_DL", 3, "FmaMixInsts"),
    ("GFX940", 4, "GFX940Insts"),
    ("GFX90A", 5, "GFX90AInsts"),
    ("GFX8", 6, "(any_of VolcanicIslands, GFX9)"),
    ("GFX9", 7, "GFX9"),
    ("GFX10", 8, "GFX10"),
    ("GFX1250", 9, "(all_of GFX12, GFX1250Insts)"),
    ("GFX1250_FAKE16", 10, "(all_of GFX12, GFX1250Insts)"),
    ("GFX12", 11, "GFX12"),
    ("GFX12_FAKE16", 12, "GFX12"),
    ("GFX12W64", 16, "GFX12"),
    ("GFX1170", 11, "GFX11_7Insts"),
    ("GFX1170_FAKE16", 12, "GFX11_7Insts"),
    ("GFX11", 13, "GFX11"),
    ("GFX11_FAKE16", 14, "GFX11"),
    ("GFX1170W64", 15, "GFX11_7Insts"),
    ("GFX11W64", 16, "GFX11"),
    ("GFX13", 11, "GFX13"),
    ("GFX13_FAKE16", 12, "GFX13"),
    ("AMDGPU", 17, "GFX8Insts"),
];

/// The tables of gfx6 and gfx7, which LLVM's decoder never tries.
const UNUSED_TABLES: &[&str] = &["GFX6", "GFX7", "GFX6GFX7"];

/// Each family, and the feature that marks it. A processor belongs to the last that fits.
const FAMILIES: &[(&str, &str)] = &[
    ("gcn", "GFX8Insts"),
    ("cdna", "MAIInsts"),
    ("gfx10", "GFX10"),
    ("gfx11", "GFX11"),
    ("gfx12", "GFX12"),
    ("gfx125", "GFX1250Insts"),
    ("gfx13", "GFX13"),
];

/// Processors that LLVM has dropped, and the ones whose instructions they have.
const ALIASES: &[(&str, &str)] = &[("gfx940", "gfx942"), ("gfx941", "gfx942")];

#[derive(Clone)]
pub(super) struct Gpu {
    name: String,
    family: usize,
    features: BTreeSet<String>,
    pub(super) scheduling_model: String,
}

impl Gpu {
    /// Every processor from gfx8 on, in an order that keeps like with like.
    pub(super) fn all(records: &Records) -> Result<Vec<Self>> {
        let mut gpus = Vec::new();
        for record in records.of_class("Processor").filter(|r| r.text("Name").starts_with("gfx")) {
            let mut gpu = Self {
                name: record.text("Name").into(),
                family: 0,
                features: [].into(),
                scheduling_model: record.text("SchedModel").into(),
            };
            record.names("Features").try_for_each(|feature| gpu.enable(feature, records))?;
            // Without it, LLVM cannot decode the 16-bit halves in real gfx12 code.
            if gpu.has("True16BitInsts") {
                gpu.enable("FeatureRealTrue16Insts", records)?;
            }
            if let Some(family) = FAMILIES.iter().rposition(|(_, feature)| gpu.has(feature)) {
                let aliases = ALIASES.iter().filter(|(_, model)| *model == gpu.name);
                let names = aliases.map(|(alias, _)| *alias).chain([gpu.name.as_str()]);
                gpus.extend(names.map(|name| Self { name: name.into(), family, ..gpu.clone() }));
            }
        }
        // A generic target goes after the last model whose name starts as its own does.
        gpus.sort_by_key(|gpu| (gpu.family, gpu.name.replace("-generic", "z").replace('-', "")));
        Ok(gpus)
    }

    fn enable(&mut self, feature: &str, records: &Records) -> Result<()> {
        self.features.insert(feature.trim_start_matches("Feature").into());
        records.get(feature)?.names("Implies").try_for_each(|next| self.enable(next, records))
    }

    pub(super) fn has(&self, feature: &str) -> bool {
        self.features.contains(feature)
    }

    pub(super) fn waves(&self) -> Vec<u8> {
        let excludes = |lanes: &u8| self.has(&format!("WavefrontSize{}", 96 - lanes));
        [32, 64].into_iter().filter(|lanes| !excludes(lanes)).collect()
    }

    pub(super) fn row(&self) -> Processor {
        let longest = match () {
            () if self.has("NSAEncoding") => 20,
            () if self.has("GFX950Insts") || self.has("GFX1250Insts") => 16,
            () => 8,
        };
        let family = FAMILIES[self.family].0.into();
        Processor { name: self.name.clone(), family, longest, waves: self.waves() }
    }

    /// When the instruction's table is tried, among those of its size, if it is at all.
    pub(super) fn turn(&self, instruction: &Record) -> Result<Option<u8>> {
        let table = instruction.text("DecoderNamespace");
        match TABLES.iter().find(|(name, ..)| *name == table) {
            Some(&(_, turn, condition)) => Ok(self.holds(condition, None)?.then_some(turn)),
            None if UNUSED_TABLES.contains(&table) => Ok(None),
            None => bail!("{} is in the decoder table {table}: add it to gpu.rs", instruction.name),
        }
    }

    /// Whether the instruction's predicates hold in waves of this many lanes.
    pub(super) fn allows(
        &self,
        instruction: &Record,
        lanes: u8,
        records: &Records,
    ) -> Result<bool> {
        for predicate in instruction.names("Predicates") {
            let predicate = records.get(predicate)?;
            if predicate.is_set("AssemblerMatcherPredicate")
                && !self.holds(predicate.text("AssemblerCondDag"), Some(lanes))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn holds(&self, condition: &str, lanes: Option<u8>) -> Result<bool> {
        let Some(call) = condition.strip_prefix('(').and_then(|call| call.strip_suffix(')')) else {
            let feature = condition.trim_start_matches("Feature");
            let is_wave_size = |lanes| feature == format!("WavefrontSize{lanes}");
            return Ok(self.has(feature) || lanes.is_some_and(is_wave_size));
        };
        let (operator, arguments) = call.split_once(' ').unwrap_or((call, ""));
        let arguments = split_outside_brackets(arguments).into_iter();
        let values = arguments.map(|one| self.holds(one, lanes)).collect::<Result<Vec<_>>>()?;
        Ok(match operator {
            "all_of" => !values.contains(&false),
            "any_of" => values.contains(&true),
            "not" => !values.contains(&true),
            _ => bail!("unknown operator in {condition}"),
        })
    }
}
