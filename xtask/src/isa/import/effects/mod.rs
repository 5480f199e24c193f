//! What each mnemonic does on one processor, from the fields of LLVM's records.
//!
//! Where the records are silent or wrong, a rule goes by the mnemonic, and says why.

mod counters;
mod hazards;
mod memory;
mod registers;

use std::collections::BTreeMap;

use anyhow::Result;
pub(super) use hazards::Passes;
pub(super) use registers::corrected_access;

use super::form::Form;
use super::gpu::Gpu;
use super::instruction::Instruction;
use super::records::Record;
use crate::isa::table::{Attributes, COUNTERS, Effects};

/// wavesym-isa's `Operation`s, and the starts of their mnemonics.
#[rustfmt::skip]
const OPERATIONS: &[(&str, &[&str])] = &[
    ("get_pc", &["s_getpc", "s_get_pc"]),
    ("scalar_move", &["s_mov_b", "s_movk"]),
    ("scalar_add", &["s_add_u32", "s_add_co_u32", "s_add_nc_u64"]),
    ("scalar_add_signed", &["s_add_i32", "s_add_co_i32"]),
    ("scalar_add_with_carry", &["s_addc_u32", "s_add_co_ci_u32"]),
    ("scalar_subtract", &["s_sub_u32", "s_sub_co_u32", "s_sub_nc_u64"]),
    ("scalar_subtract_with_borrow", &["s_subb_u32", "s_sub_co_ci_u32"]),
    ("scalar_absolute", &["s_abs_i32"]),
    ("scalar_sign_extend16", &["s_sext_i32_i16"]),
    ("scalar_xor", &["s_xor_b32", "s_xor_b64"]),
    ("or_save_exec", &["s_or_saveexec"]),
    ("and_not_save_exec", &["s_andn2_saveexec", "s_and_not1_saveexec"]),
    ("branch_if_no_lane", &["s_cbranch_execz"]),
    ("branch_if_any_lane", &["s_cbranch_execnz"]),
    ("read_lane", &["v_readlane"]),
    ("read_first_lane", &["v_readfirstlane"]),
    ("write_lane", &["v_writelane"]),
    ("permute_lanes", &["v_permlane"]),
    ("accumulator_move", &["v_accvgpr"]),
    ("divide_fmas", &["v_div_fmas"]),
    ("fma_f64", &["v_fma_f64", "v_fmac_f64"]),
    ("relative_move", &["s_movrel", "v_movrel", "v_swaprel"]),
    ("indexing_on", &["s_set_gpr_idx_on"]),
    ("indexing_off", &["s_set_gpr_idx_off"]),
    ("set_vector_skip", &["s_setvskip"]),
    ("get_hardware_register", &["s_getreg"]),
    ("set_hardware_register", &["s_setreg"]),
    ("return_from_trap", &["s_rfe"]),
    ("trace_data", &["s_ttracedata"]),
];

/// One of LLVM's records, and one of the forms that we made of it.
pub(super) struct Variant<'a> {
    pub(super) instruction: &'a Instruction<'a>,
    pub(super) form: Form,
}

/// One mnemonic on one processor.
struct Opcode<'a> {
    gpu: &'a Gpu,
    /// The mnemonic without a suffix that names its encoding.
    stem: &'a str,
    /// The records that have this very mnemonic.
    variants: &'a [&'a Variant<'a>],
    /// Those that have its stem. LLVM states many facts for only one encoding of an operation.
    relatives: &'a [&'a Variant<'a>],
}

/// Adds the facts of the processor in this row of `processors.txt`.
pub(super) fn add(
    effects: &mut Effects,
    row: usize,
    gpu: &Gpu,
    variants: &[Variant<'_>],
    passes: &Passes<'_>,
) -> Result<()> {
    effects.add(COUNTERS, row, counters::capacities(gpu));
    let mut by_stem = BTreeMap::<_, Vec<_>>::new();
    for variant in variants {
        by_stem.entry(variant.instruction.stem()).or_default().push(variant);
    }
    for (stem, mut relatives) in by_stem {
        relatives.sort_by_key(|variant| &variant.form.mnemonic);
        for variants in relatives.chunk_by(|a, b| a.form.mnemonic == b.form.mnemonic) {
            let opcode = Opcode { gpu, stem, variants, relatives: &relatives };
            effects.add(&variants[0].form.mnemonic, row, opcode.facts(passes)?);
        }
    }
    Ok(())
}

impl<'a> Opcode<'a> {
    fn facts(&self, passes: &Passes<'_>) -> Result<Attributes> {
        let mut facts = Attributes::default();
        if let Some((operation, _)) = OPERATIONS.iter().find(|(_, starts)| self.is_named(starts)) {
            facts.set("operation", operation);
        }
        self.describe_flow(&mut facts);
        self.describe_registers(&mut facts)?;
        self.describe_memory(&mut facts);
        self.describe_counters(&mut facts)?;
        self.describe_hazards(passes, &mut facts)?;
        Ok(facts)
    }

    fn describe_flow(&self, facts: &mut Attributes) {
        let flow = match () {
            // The compiler never emits these three kinds, so their records say nothing.
            () if self.is_named(&["s_cbranch"]) => "branch",
            () if self.is_named(&["s_rfe"]) => "return",
            () if self.is_named(&["s_trap"]) => "trap",
            () if self.has_field("isCall") => "call",
            () if self.has_field("isReturn") => "end",
            () if self.has_field("isBranch") && self.has_field("isBarrier") => "jump",
            () if self.has_field("isBranch") => "branch",
            () => return,
        };
        facts.set("flow", flow);
        let listed = self.variants[0].form.layout.attributes.get::<String>("flow");
        if matches!(listed.ok().flatten().as_deref(), Some("jumps" | "calls")) {
            facts.set("target", "offset");
        } else if self.is_named(&["s_add_pc"]) {
            facts.set("target", "added_to_pc");
        }
    }

    fn is_named(&self, starts: &[&str]) -> bool {
        starts.iter().any(|start| self.stem.starts_with(start))
    }

    fn encoding(&self) -> &'static str {
        self.variants[0].instruction.encoding()
    }

    /// The records of all relatives, and those of the pseudo-instructions that they stand for.
    fn records(&self) -> impl Iterator<Item = &'a Record> {
        self.relatives
            .iter()
            .flat_map(|&&Variant { instruction, .. }| {
                [Some(instruction.record), instruction.records.pseudo(instruction.record)]
            })
            .flatten()
    }

    fn has_field(&self, field: &str) -> bool {
        self.records().any(|record| record.is_set(field))
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.relatives.iter().any(|variant| variant.instruction.is(flag)) || self.has_field(flag)
    }

    /// The records that a field of the relatives' records names.
    fn linked(&self, field: &'a str) -> impl Iterator<Item = &'a Record> {
        let records = self.variants[0].instruction.records;
        self.records().filter_map(move |record| records.get(record.text(field)).ok())
    }
}
