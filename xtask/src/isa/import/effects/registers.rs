//! The registers that an opcode uses unseen, and how much of its result it writes.

use anyhow::{Result, bail};

use super::{Instruction, Opcode, Variant};
use crate::isa::table::Attributes;

/// The names in `Uses` and `Defs` that are a wave's settings or counters, and hold no values.
const NOT_VALUES: &[&str] = &["MODE", "FLAT_SCR", "ASYNCcnt", "TENSORcnt"];

/// The starts of mnemonics whose records leave out a register: which list, and which register.
#[rustfmt::skip]
const OMISSIONS: &[(&[&str], &str, &str)] = &[
    // Like all vector moves, these change only the active lanes.
    (&["v_movrelsd_2", "v_swaprel"], "Uses", "exec"),
    // It replaces four bits of `m0`, and keeps the others.
    (&["s_set_gpr_idx_mode"], "Uses", "m0"),
    // These divide the active lanes between two paths, and put them together again.
    (&["s_cbranch_g_fork", "s_cbranch_i_fork"], "Uses", "exec"),
    (&["s_cbranch_g_fork", "s_cbranch_i_fork", "s_cbranch_join"], "Defs", "exec"),
];

/// These write a byte or a half and keep the rest, yet some of their records tie no old value.
#[rustfmt::skip]
const UNTIED_MERGES: &[&str] = &[
    "v_cvt_sr_fp8", "v_cvt_sr_bf8", "v_cvt_scalef32_pk_fp4",
    "buffer_load_format_d16_hi", "buffer_load_d16_hi_format",
];

/// The access to an operand, where the record's lists and constraints do not give the true one.
pub(in super::super) fn corrected_access(
    instruction: &Instruction<'_>,
    operand: &str,
) -> Option<&'static str> {
    let is_named = |starts: &[&str]| starts.iter().any(|s| instruction.stem().starts_with(s));
    let is_result = matches!(operand, "vdst" | "sdst" | "vdata");
    match () {
        // Many records have the input for the old value, and lack the constraint that ties it.
        () if instruction.has(&format!("{operand}_in")) => Some("update"),
        // A conditional move keeps the old value, and these loops save and restore half of `exec`.
        () if is_result && is_named(&["s_cmov", "s_subvector_loop"]) => Some("update"),
        () if is_result && is_named(UNTIED_MERGES) => Some("update"),
        // The compiler lists the result as an input, as it cannot know which register that is.
        () if is_result && is_named(&["s_movreld", "v_movreld", "v_movrelsd"]) => Some("write"),
        () => None,
    }
}

impl Opcode<'_> {
    pub(super) fn describe_registers(&self, facts: &mut Attributes) -> Result<()> {
        for (key, list) in [("reads", "Uses"), ("writes", "Defs")] {
            let registers = self.implicit(list)?;
            if !registers.is_empty() {
                facts.set(key, registers.join(","));
            }
        }
        // These work on as much of `exec` as their type says, in waves of either size.
        if self.stem.contains("_saveexec_") || self.stem.contains("_wrexec_") {
            facts.set("mask_registers", if self.stem.ends_with("32") { 1 } else { 2 });
        }
        let merges = self.merges();
        if merges {
            facts.set("merges", "");
        }
        if let Some(part) = self.part().or(merges.then_some("some")) {
            facts.set("part", part);
        }
        Ok(())
    }

    /// The registers in a list of all the mnemonic's records. The generator adds those that only
    /// some forms use.
    fn implicit(&self, list: &str) -> Result<Vec<&'static str>> {
        let first = self.variants[0].instruction.record;
        let mut registers = Vec::new();
        for name in first.names(list).filter(|name| !NOT_VALUES.contains(name)) {
            let lists_it = |variant: &&Variant<'_>| {
                variant.instruction.record.names(list).any(|own| own == name)
            };
            match name {
                _ if !self.variants.iter().all(lists_it) => {}
                "VCC" if self.shows_mask(list) => {}
                "M0" if self.encoding() == "ds" && !self.addresses_through_m0() => {}
                // It shares the class of the comparisons, but its result goes to the mode.
                "SCC" if self.stem == "s_setvskip" => {}
                "EXEC" => registers.push("exec"),
                "VCC" => registers.push("vcc"),
                "SCC" => registers.push("scc"),
                "M0" => registers.push("m0"),
                _ => bail!("{} uses the unknown register {name}", self.stem),
            }
        }
        let omitted = OMISSIONS.iter().filter(|row| row.1 == list && self.is_named(row.0));
        registers.extend(omitted.map(|row| row.2));
        registers.sort_unstable();
        registers.dedup();
        Ok(registers)
    }

    /// Whether the text has an operand for the mask that the list calls `VCC`.
    fn shows_mask(&self, list: &str) -> bool {
        let mut operands = self.variants[0].form.layout.operands.iter();
        operands.any(|operand| {
            operand.kind.ends_with("mask") && operand.attributes.has("write") == (list == "Defs")
        })
    }

    /// gfx8 checks every LDS address against `m0`, and gfx9 shares its records but not that check.
    fn addresses_through_m0(&self) -> bool {
        self.gpu.has("VolcanicIslands")
            || self.is_always_gds()
            || self.stem.contains("_addtid_")
            || self.is_named(&["ds_append", "ds_consume"])
    }

    /// Whether the result is tied to an input only because some of it is kept.
    fn merges(&self) -> bool {
        let has_old_value = self.relatives.iter().any(|variant| {
            ["vdst_in", "sdst_in", "vdata_in"].iter().any(|name| variant.instruction.has(name))
        });
        let computes_with_it = self.has_flag("IsAtomicRet") || self.stem.contains("_swap_");
        has_old_value && !computes_with_it
            || self.is_named(&["s_cmov"])
            || self.is_named(UNTIED_MERGES)
    }

    /// How much of the result, or of a store's data, the opcode touches, if it is not all.
    fn part(&self) -> Option<&'static str> {
        let is_narrow = self.bytes().is_some_and(|bytes| bytes <= 2);
        let is_vector_store = self.memory_kind() == Some("store")
            && self.encoding() != "smem"
            && !self.transfers_with_lds();
        match () {
            () if self.stem.contains("d16_hi") || self.stem.contains("_mixhi_") => {
                Some("high_half")
            }
            () if self.stem.contains("_mixlo_") => Some("low_half"),
            () if is_narrow && (self.stem.contains("_d16") || is_vector_store) => Some("low_half"),
            // A mask in `m0` says which registers of the block take part.
            () if self.stem.ends_with("_block") => Some("some"),
            () if self.merges() => None,
            () => self.keeps_upper_half().then_some("low_half"),
        }
    }

    /// gfx8 clears the upper half of a 16-bit result, and gfx10 keeps it. gfx9 keeps it only in
    /// its multiply-adds and in the opcodes that can choose a half.
    fn keeps_upper_half(&self) -> bool {
        let has_vector_result = self.variants.iter().any(|variant| {
            let mut operands = variant.form.layout.operands.iter();
            operands.any(|operand| operand.name == "vdst" && !operand.kind.starts_with("reg"))
        });
        let has_16_bits = self
            .linked("Pfl")
            .any(|profile| matches!(profile.text("DstVT"), "f16" | "i16" | "bf16"));
        let keeps_on_gfx9 =
            self.has_flag("VOP3_OPSEL") || self.is_named(&["v_mac_", "v_madak_", "v_madmk_"]);
        let keeps = self.gpu.has("GFX10Insts") || self.gpu.has("GFX9Insts") && keeps_on_gfx9;
        has_vector_result && has_16_bits && keeps
    }
}
