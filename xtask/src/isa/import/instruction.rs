//! What one of LLVM's instruction records says, whatever the processor.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::effects::corrected_access;
use super::records::{Record, Records, split_outside_brackets};
use crate::isa::table::{Bit, Bits};

/// The flags that name an encoding, most specific first.
#[rustfmt::skip]
const ENCODINGS: &[(&str, &str)] = &[
    ("SOP1", "sop1"), ("SOP2", "sop2"), ("SOPC", "sopc"), ("SOPK", "sopk"), ("SOPP", "sopp"),
    ("SMRD", "smem"), ("VINTERP", "vinterp"), ("VINTRP", "vintrp"), ("VOPD3", "vopd3"),
    ("VOP3P", "vop3p"), ("VOP3", "vop3"), ("LDSDIR", "ldsdir"), ("DS", "ds"), ("MUBUF", "mubuf"),
    ("MTBUF", "mtbuf"), ("MIMG", "mimg"), ("VIMAGE", "vimage"), ("TENSOR_CNT", "vimage"),
    ("VSAMPLE", "vsample"), ("FlatGlobal", "global"), ("FlatScratch", "scratch"), ("FLAT", "flat"),
    ("EXP", "exp"),
];

pub(super) struct Instruction<'r> {
    pub(super) records: &'r Records,
    pub(super) record: &'r Record,
    pub(super) flags: Vec<&'r str>,
    pub(super) size: u8,
    pub(super) mask: u128,
    pub(super) value: u128,
    fields: HashMap<&'r str, Bits>,
    operands: Vec<Declared<'r>>,
}

/// An entry of an instruction's operand lists.
struct Declared<'r> {
    name: &'r str,
    kind: &'r str,
    is_result: bool,
}

impl<'r> Instruction<'r> {
    pub(super) fn new(record: &'r Record, records: &'r Records) -> Result<Self> {
        let declared = |list: &str, is_result| {
            let list = record.text(list).trim_end_matches(')');
            let entries = split_outside_brackets(list.split_once(' ').map_or("", |(_, rest)| rest));
            let pairs = entries.into_iter().filter_map(|entry| entry.split_once(":$"));
            pairs.map(move |(kind, name)| Declared { name, kind, is_result })
        };
        let mut this = Self {
            records,
            record,
            flags: records.flags(record),
            size: record.text("Size").parse()?,
            mask: 0,
            value: 0,
            fields: HashMap::new(),
            operands: declared("OutOperandList", true)
                .chain(declared("InOperandList", false))
                .collect(),
        };
        for (position, entry) in (0..8 * this.size).zip(record.bits("Inst")) {
            if let "0" | "1" = entry {
                this.mask |= 1 << position;
                this.value |= u128::from(entry == "1") << position;
            } else if entry.starts_with(char::is_alphabetic) {
                let (name, n) = entry.trim_end_matches('}').split_once('{').unwrap_or((entry, "0"));
                let (field, n) = (this.fields.entry(name).or_default(), n.parse::<usize>()?);
                field.0.resize(field.0.len().max(n + 1), Bit::Is(false));
                field.0[n] = Bit::At(position);
            }
        }
        Ok(this)
    }

    pub(super) fn is(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }

    /// The bits of an operand: none if the encoding has no room for it.
    pub(super) fn field(&self, name: &str) -> Bits {
        let mut bits = self.fields.get(name).cloned().unwrap_or_default();
        // The record may preset bits that the encoding does not store.
        for (bit, preset) in bits.0.iter_mut().zip(self.record.bits(name)) {
            if preset == "1" {
                *bit = Bit::Is(true);
            }
        }
        bits
    }

    pub(super) fn has(&self, operand: &str) -> bool {
        self.operands.iter().any(|declared| declared.name == operand)
    }

    fn declared(&self, operand: &str) -> Result<&Declared<'r>> {
        let declared = self.operands.iter().find(|declared| declared.name == operand);
        declared.with_context(|| format!("no operand is named {operand}"))
    }

    /// The record of an operand's type.
    pub(super) fn type_of(&self, operand: &str) -> Result<&'r Record> {
        self.records.get(self.declared(operand)?.kind)
    }

    pub(super) fn is_first(&self, operand: &str) -> bool {
        self.operands.first().is_some_and(|declared| declared.name == operand)
    }

    /// The type of the other operand whose place this one has while LLVM has decoded only those
    /// that have bits.
    pub(super) fn taken_for(&self, operand: &str) -> Result<Option<&'r Record>> {
        let has_bits = |name: &str| self.fields.contains_key(name);
        let is_decoded = |name| has_bits(name) || self.tied_to(name).any(has_bits);
        let decoded = self.operands.iter().filter(|declared| is_decoded(declared.name));
        let other = decoded
            .zip(&self.operands)
            .find(|(own, other)| own.name == operand && other.name != operand);
        other.map(|(_, other)| self.records.get(other.kind)).transpose()
    }

    /// The operands that must be the same register as this one.
    fn tied_to(&self, operand: &str) -> impl Iterator<Item = &'r str> {
        let constraints = self.record.text("Constraints").split(',');
        constraints.filter_map(move |constraint| {
            let (a, b) = constraint.split_once('=')?;
            let [a, b] = [a, b].map(|name| name.trim().trim_start_matches('$'));
            (a == operand).then_some(b).or((b == operand).then_some(a))
        })
    }

    /// `write` or `update` for a result, where `update` is one that is an input too.
    pub(super) fn access(&self, operand: &str) -> Result<Option<&'static str>> {
        if let Some(access) = corrected_access(self, operand) {
            return Ok(Some(access));
        }
        // DPP's `old` only stands for the lanes that keep their value, as inactive lanes always do.
        let is_tied = self.tied_to(operand).any(|other| other != "old");
        Ok(if is_tied {
            Some("update")
        } else {
            self.declared(operand)?.is_result.then_some("write")
        })
    }

    pub(super) fn defines(&self, register: &str) -> bool {
        self.record.names("Defs").any(|name| name == register)
    }

    /// The mnemonic without its suffix.
    pub(super) fn stem(&self) -> &'r str {
        self.record.text("AsmString").split([' ', '$', '{']).next().unwrap_or_default()
    }

    pub(super) fn encoding(&self) -> &'static str {
        match ENCODINGS.iter().find(|(flag, _)| self.is(flag)) {
            Some((_, encoding)) => encoding,
            None if self.stem().starts_with("v_dual_") => "vopd",
            // The records of DPP and SDWA forms do not say which encoding they extend.
            None => match self.value >> 25 & 0x7f {
                0x3f => "vop1",
                0x3e => "vopc",
                _ => "vop2",
            },
        }
    }

    pub(super) fn class(&self) -> &'static str {
        let named = |starts: &[&str]| starts.iter().any(|start| self.stem().starts_with(start));
        let redirects = ["isBranch", "isCall", "isReturn"].iter().any(|f| self.record.is_set(f));
        let is_matrix = self.is("IsMAI") || self.is("IsWMMA") || self.is("IsSWMMAC");
        match self.encoding() {
            "smem" => "scalar_memory",
            "ds" | "ldsdir" => "lds",
            "exp" => "export",
            "mubuf" | "mtbuf" | "mimg" | "vimage" | "vsample" | "flat" | "global" | "scratch" => {
                "vector_memory"
            }
            _ if is_matrix && !named(&["v_accvgpr"]) => "matrix",
            _ if !self.is("SALU") => "valu",
            _ if named(&["s_endpgm"]) => "end",
            _ if named(&["s_nop", "s_delay_alu", "s_sleep", "s_monitor_sleep", "s_code_end"]) => {
                "nop"
            }
            _ if redirects || named(&["s_cbranch", "s_rfe"]) => "branch",
            _ if self.stem().contains("barrier") => "barrier",
            _ if named(&["s_wait"]) => "wait",
            _ if named(&["s_sendmsg", "s_ttracedata"]) => "message",
            "sopp" => "control",
            _ => "salu",
        }
    }

    /// The suffix that names the encoding, on the instructions that print one before their result.
    pub(super) fn suffix(&self) -> &'static str {
        let has_other_forms = |class| self.record.is(class) && !self.record.is_set("IsSingle");
        match () {
            () if self.is("VOP3") && self.is("DPP") => "_e64_dpp",
            () if self.is("VOP3") && has_other_forms("VOP3_Real") => "_e64",
            () if self.is("DPP") => "_dpp",
            () if self.is("SDWA") => "_sdwa",
            () if self.is("VINTRP")
                || has_other_forms("VOP1_Real")
                || has_other_forms("VOP2_Real") =>
            {
                "_e32"
            }
            () => "",
        }
    }
}
