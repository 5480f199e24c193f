//! LLVM's processors, and which instructions each has.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::records::{Record, Records, split_outside_brackets};
use crate::isa::table::Processor;

/// LLVM sorts encodings into named tables and tries them in this order, longest encodings first.
/// Each is given with the features of which a processor needs one.
const TABLES: &[(&str, &[&str])] = &[
    ("GFX10_B", &["GFX10_BEncoding"]),
    ("GFX80_UNPACKED", &["UnpackedD16VMem"]),
    ("GFX950", &["GFX950Insts"]),
    ("GFX9_DL", &["FmaMixInsts"]),
    ("GFX940", &["GFX940Insts"]),
    ("GFX90A", &["GFX90AInsts"]),
    ("GFX8", &["VolcanicIslands", "GFX9"]),
    ("GFX9", &["GFX9"]),
    ("GFX10", &["GFX10"]),
    ("GFX1250", &["GFX1250Insts"]),
    ("GFX1250_FAKE16", &["GFX1250Insts"]),
    ("GFX12", &["GFX12"]),
    ("GFX12_FAKE16", &["GFX12"]),
    ("GFX11", &["GFX11"]),
    ("GFX11_FAKE16", &["GFX11"]),
    ("GFX11W64", &["GFX11"]),
    ("GFX12W64", &["GFX12"]),
    ("AMDGPU", &["GFX8Insts"]),
];

/// Each family, and the feature that marks it. A processor belongs to the last that fits.
const FAMILIES: &[(&str, &str)] = &[
    ("gcn", "GFX8Insts"),
    ("cdna", "MAIInsts"),
    ("gfx10", "GFX10"),
    ("gfx11", "GFX11"),
    ("gfx12", "GFX12"),
    ("gfx125", "GFX1250Insts"),
];

/// Processors that LLVM has dropped, and the ones whose instructions they have.
const ALIASES: &[(&str, &str)] = &[("gfx940", "gfx942"), ("gfx941", "gfx942")];

#[derive(Clone)]
pub(super) struct Gpu {
    name: String,
    family: usize,
    features: BTreeSet<String>,
}

impl Gpu {
    /// Every processor from gfx8 on, in an order that keeps like with like.
    pub(super) fn all(records: &Records) -> Result<Vec<Self>> {
        let mut gpus = Vec::new();
        for record in records.of_class("Processor").filter(|r| r.text("Name").starts_with("gfx")) {
            let mut gpu = Self { name: record.text("Name").into(), family: 0, features: [].into() };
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
    pub(super) fn turn(&self, instruction: &Record) -> Option<usize> {
        let table = instruction.text("DecoderNamespace");
        TABLES.iter().position(|(name, needs)| *name == table && needs.iter().any(|f| self.has(f)))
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
                && !self.holds(predicate.text("AssemblerCondDag"), lanes)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn holds(&self, condition: &str, lanes: u8) -> Result<bool> {
        let Some(call) = condition.strip_prefix('(').and_then(|call| call.strip_suffix(')')) else {
            let feature = condition.trim_start_matches("Feature");
            return Ok(self.has(feature) || feature == format!("WavefrontSize{lanes}"));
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
