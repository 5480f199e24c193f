//! Operands that are numbers, flags or named choices.

use anyhow::{Result, bail};

use super::form::Form;
use super::records::Record;
use super::syntax::Syntax;
use crate::isa::table::{Bit, Bits};

/// Choices that `names.txt` spells: LLVM's printer, and our kind.
#[rustfmt::skip]
const NAMED: &[(&str, &str)] = &[
    ("printDPPCtrl", "dpp_ctrl"), ("printDim", "dim"), ("printExpTgt", "export_target"),
    ("printFORMAT", "format"), ("printInterpAttr", "attr"), ("printInterpAttrChan", "channel"),
    ("printInterpSlot", "interp_slot"), ("printSDWADstUnused", "dst_unused"),
    ("printSDWADstSel", "sdwa_sel"), ("printSDWASrc0Sel", "sdwa_sel"),
    ("printSDWASrc1Sel", "sdwa_sel"),
];

/// Likewise, for those that have no text at zero.
#[rustfmt::skip]
const NAMED_UNLESS_ZERO: &[(&str, &str)] = &[
    ("printOModSI", "omod"), ("printBitOp3", "bitop3"),
    ("printMatrixAFMT", "matrix_fmt"), ("printMatrixBFMT", "matrix_fmt"),
    ("printMatrixAScale", "matrix_scale"), ("printMatrixBScale", "matrix_scale"),
    ("printMatrixAScaleFmt", "matrix_scale_fmt"), ("printMatrixBScaleFmt", "matrix_scale_fmt"),
];

impl Syntax<'_> {
    pub(super) fn modifier(&self, name: &str, operand: &Record, form: &mut Form) -> Result<()> {
        let (instruction, gpu) = (self.instruction, self.gpu);
        let bits = instruction.field(name);
        let printer = operand.text("PrintMethod");
        let kind_in = |table: &[(&str, &'static str)]| {
            table.iter().find(|row| row.0 == printer).map(|row| row.1)
        };
        if let Some(kind) = kind_in(NAMED) {
            form.operand(name, kind, bits);
            return Ok(());
        }
        if let Some(kind) = kind_in(NAMED_UNLESS_ZERO) {
            form.modifier(name, kind, bits);
            return Ok(());
        }
        let is_signed_offset = instruction.is("FlatGlobal")
            || instruction.is("FlatScratch")
            || gpu.has("FlatSignedOffset");
        match printer {
            _ if printer.starts_with("[this]") => return self.labelled(name, printer, form),
            "printOperand" => self.plain_number(name, operand, form),
            "printU16ImmOperand" | "printU32ImmOperand" | "printFP64ImmOperand"
                if name.starts_with("imm") =>
            {
                // A VOPD pair may name its one literal twice.
                match bits.0.is_empty() {
                    true => form.operand(name, "hex", instruction.field("imm")),
                    false => form.operand(name, "literal", bits),
                }
            }
            "printU16ImmOperand" => form.operand(name, "hex", bits),
            "printSMEMOffset" => self.scalar_offset(form),
            "printOffset" if gpu.has("GFX12Insts") && !instruction.is("DS") => {
                let bits = never_negative(&bits, form);
                form.modifier(name, "decimal?", bits)
            }
            "printFlatOffset" if is_signed_offset => form.modifier(name, "signed?", bits),
            "printOffset" | "printFlatOffset" => form.modifier(name, "decimal?", bits),
            "printCPol" => self.cache_policy(form),
            "printR128A16" => {
                form.modifier(if gpu.has("R128A16") { "a16" } else { name }, "flag", bits)
            }
            "printDPP8" => form.text("dpp8:").operand(name, "lanes", bits),
            "printDppBoundCtrl" => form.modifier(name, "decimal?", bits),
            // In DPP8, the choice lies in the code that stands for the first source.
            "printDppFI" if bits.0.len() > 1 => {
                let code = bits.slice(2, 7);
                *form = form.when(&code, 0xe9 >> 2);
                form.operand(name, "dpp8_fi", bits.slice(0, 2))
            }
            "printDppFI" => form.modifier(name, "decimal?", bits),
            "printBLGP"
                if gpu.has("GFX940Insts") && instruction.stem().starts_with("v_mfma_f64") =>
            {
                form.operand("neg", "list", bits)
            }
            "printBLGP" => form.modifier(name, "decimal?", bits),
            "printIndexKey8bit" | "printIndexKey16bit" | "printIndexKey32bit" => {
                form.modifier("index_key", "decimal?", bits)
            }
            "printOpSel" => self.per_source("op_sel", 2, form),
            "printOpSelHi" => self.per_source("op_sel_hi", 3, form),
            "printNegLo" => self.per_source("neg_lo", 0, form),
            "printNegHi" => self.per_source("neg_hi", 1, form),
            _ => bail!("unknown printer {printer}"),
        };
        Ok(())
    }

    fn plain_number<'f>(&self, name: &str, operand: &Record, form: &'f mut Form) -> &'f mut Form {
        let bits = self.instruction.field(name);
        match operand.text("OperandType") {
            "OPERAND_PCREL" => {
                let flow = if self.instruction.record.is_set("isCall") { "calls" } else { "jumps" };
                form.layout.attributes.set("flow", flow);
                form.operand(name, "decimal", bits)
            }
            "OPERAND_INLINE_SPLIT_BARRIER_INT32" => form.operand(name, "reg1", bits),
            _ => form.operand(name, "constant", bits),
        }
    }

    fn scalar_offset<'f>(&self, form: &'f mut Form) -> &'f mut Form {
        let bits = self.instruction.field("offset");
        if self.gpu.has("VolcanicIslands") {
            form.operand("offset", "hex", bits.slice(0, 20))
        } else if self.gpu.has("GFX12Insts") && self.instruction.stem().contains("_buffer") {
            let bits = never_negative(&bits, form);
            form.operand("offset", "hex", bits)
        } else {
            form.operand("offset", "signed_hex", bits)
        }
    }

    /// An operand whose printer is a call that names it: `…(…, O, "name")` for a flag, and
    /// `…(…, O, "name", in_hex, even_if_zero)` for a number.
    fn labelled(&self, name: &str, printer: &str, form: &mut Form) -> Result<()> {
        let bits = self.instruction.field(name);
        let [_, label, options] = printer.split('"').collect::<Vec<_>>()[..] else {
            bail!("unknown printer {printer}");
        };
        match options.split(')').next().unwrap_or_default() {
            "" if label == "a16" && self.implies_a16()? => {
                form.operand(label, "flag", Bits::constant(1))
            }
            "" if label == "gds" && !self.gpu.has("GDS") => form,
            "" => form.modifier(label, "flag", bits),
            ", false, false" => form.modifier(label, "decimal?", bits),
            ", true, false" => form.modifier(label, "hex?", bits),
            ", false, true" => form.text(&format!(" {label}:")).operand(label, "decimal", bits),
            _ if label == "offset" => self.scalar_offset(form.text(" offset:")),
            _ => form.text(&format!(" {label}:")).operand(label, "hex", bits),
        };
        Ok(())
    }

    fn cache_policy<'f>(&self, form: &'f mut Form) -> &'f mut Form {
        let (instruction, gpu) = (self.instruction, self.gpu);
        let mut bits = instruction.field("cpol").slice(0, 12);
        if instruction.is("IsAtomicRet")
            && ["MUBUF", "FLAT", "SMRD"].iter().any(|f| instruction.is(f))
        {
            bits.0[0] = Bit::Is(true);
        }
        if gpu.has("GFX12Insts") {
            let record = instruction.record;
            let stores = record.is_set("mayStore")
                && (!record.is_set("mayLoad") || instruction.stem().contains("_store_"));
            let hints = match () {
                () if instruction.is("IsAtomicRet") || instruction.is("IsAtomicNoRet") => {
                    "th_atomic"
                }
                () if stores => "th_store",
                () => "th_load",
            };
            form.modifier("scale_offset", "flag", bits.slice(11, 1));
            if !bits.slice(0, 3).trimmed().0.is_empty() {
                form.operand("th", hints, bits.slice(0, 5)).with("context", 2);
            }
            return form.modifier("scope", "scope", bits.slice(3, 2)).modifier(
                "nv",
                "flag",
                bits.slice(5, 1),
            );
        }
        let flags: &[_] = match () {
            () if gpu.has("GFX940Insts") && instruction.is("SMRD") => &[("glc", 0)],
            () if gpu.has("GFX940Insts") => &[("sc0", 0), ("nt", 1), ("sc1", 4)],
            () if gpu.has("GFX90AInsts") => &[("glc", 0), ("slc", 1), ("scc", 4)],
            () if gpu.has("GFX10Insts") => &[("glc", 0), ("slc", 1), ("dlc", 2)],
            () => &[("glc", 0), ("slc", 1)],
        };
        flags.iter().fold(form, |form, &(name, n)| form.modifier(name, "flag", bits.slice(n, 1)))
    }

    /// A list with bit `n` of each source's modifiers.
    fn per_source<'f>(&self, name: &str, n: usize, form: &'f mut Form) -> &'f mut Form {
        let instruction = self.instruction;
        let bit = |source: usize, n| match format!("src{source}_modifiers") {
            modifiers if instruction.has(&modifiers) => instruction.field(&modifiers).bit(n),
            _ => Bit::Is(false),
        };
        let stem = instruction.stem();
        let is_matrix = instruction.is("IsWMMA") || instruction.is("IsSWMMAC");
        let sources = (0..3)
            .rfind(|source| instruction.has(&format!("src{source}")))
            .map_or(0, |last| last + 1);
        let mut list =
            Bits((0..if is_matrix { 3 } else { sources }).map(|source| bit(source, n)).collect());
        if name == "op_sel" {
            let converts_byte = ["v_cvt_f32_", "v_cvt_pk_f32_"].iter().any(|start| {
                stem.strip_prefix(start).is_some_and(|from| from == "fp8" || from == "bf8")
            });
            if stem.starts_with("v_permlane16_") || stem.starts_with("v_permlanex16_") {
                list = Bits(vec![bit(0, 2), bit(1, 2)]);
            } else if converts_byte && self.gpu.has("GFX12") {
                list = Bits(vec![bit(0, 2), bit(0, 3)]);
            } else if instruction.is("VOP3_OPSEL")
                && (instruction.has("vdst") || instruction.has("sdst"))
            {
                list = list.then([bit(0, 3)]);
            }
        }
        match () {
            () if name == "op_sel_hi" && instruction.is("IsPacked") => {
                form.operand(name, "list_of_ones", list)
            }
            () if list.positions().count() == 0 => form,
            () => form.operand(name, "list", list),
        }
    }
}

/// From gfx12 on, a buffer's offset has a sign bit, which must be clear. Gives the other bits.
fn never_negative(offset: &Bits, form: &mut Form) -> Bits {
    *form = form.when(&offset.slice(23, 1), 0);
    offset.slice(0, 23)
}
