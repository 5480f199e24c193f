//! Operands that name registers, or constants in their place.

use anyhow::{Context, Result, bail};

use super::form::Form;
use super::syntax::Syntax;
use crate::isa::table::{Bit, Bits};

pub(super) const VCC: u32 = 106;
/// One more from gfx11 on.
pub(super) const M0: u32 = 124;

/// The operands that each pair of `s_set_vgpr_msb`'s bits extends, by encoding.
const MSB_OPERANDS: &[(&[&str], [&str; 4])] = &[
    (&["vop1", "vop2", "vopc", "vop3", "vop3p"], ["src0", "src1", "src2", "vdst"]),
    (&["vopd", "vopd3"], ["src0", "vsrc1", "vsrc2", "vdst"]),
    (&["ds"], ["addr", "data0", "data1", "vdst"]),
    (&["flat", "global", "scratch"], ["vaddr", "vdata", "", "vdst"]),
    (&["mubuf", "mtbuf"], ["vaddr", "", "", "vdata"]),
];

impl Syntax<'_> {
    pub(super) fn modified_source(&self, name: &str, printer: &str, form: &mut Form) -> Result<()> {
        self.plain_register(name, form)?;
        let modifiers = self.instruction.field(&format!("{name}_modifiers"));
        let meanings: &[_] = match printer {
            "printOperandAndFPInputMods" => &[("neg", 0), ("abs", 1)],
            _ => &[("sext", 4)],
        };
        for &(meaning, n) in meanings {
            if let Bit::At(position) = modifiers.bit(n) {
                form.with(meaning, position);
            }
        }
        Ok(())
    }

    pub(super) fn register(&self, name: &str, form: &mut Form) -> Result<()> {
        if self.instruction.is("EXP") {
            return self.export_source(name, form);
        }
        self.plain_register(name, form)?;
        self.mark_matrix_source(name, form);
        self.mark_image_operand(name, form)
    }

    fn plain_register(&self, name: &str, form: &mut Form) -> Result<()> {
        let (kind, bits) = self.register_kind(name)?;
        form.operand(name, &kind, bits.trimmed());
        if let Some(access) = self.instruction.access(name)? {
            form.with(access, "");
        }
        if let Some(pair) = self.msb_pair(name, form) {
            form.with("msb", pair);
        }
        Ok(())
    }

    fn register_kind(&self, name: &str) -> Result<(String, Bits)> {
        let instruction = self.instruction;
        let operand = instruction.type_of(name)?;
        let class = match operand.text("RegClass") {
            "" => operand,
            class => instruction.records.get(class)?,
        };
        let width = class.name.split('_').find_map(|part| part.parse::<u32>().ok());
        let count = width.context("the register class names no width")?.div_ceil(32);
        let number = number_type(operand.text("OperandType"), self.gpu.has("GFX11Insts"))?;
        let bits = self.image_list_entry(name).unwrap_or_else(|| instruction.field(name));
        let decoder = operand.text("DecoderMethod");
        let [one, zero] = [true, false].map(Bit::Is);

        Ok(match decoder.split('<').next().unwrap_or_default() {
            "decodeBoolReg" => ("mask".into(), bits),
            "decodeSDWAVopcDst" => ("sdwa_mask".into(), bits),
            "decodeSDWASrc16" | "decodeSDWASrc32" => (format!("sdwa{number}"), bits),
            "decodeOperandVOPDDstY" => (
                "vopd_result".into(),
                Bits(vec![instruction.field("vdstX").bit(0)]).then(bits.slice(1, 7).0),
            ),
            "decodeOperand_VSrcT16_Lo128" => (format!("low_half{number}"), bits),
            "DecodeVGPR_16_Lo128RegisterClass" => ("low_half".into(), bits.slice(0, 8).then([one])),
            "decodeOperand_VSrcT16" => {
                (format!("half{number}"), bits.slice(0, 9).then([self.high_half(name)]))
            }
            "DecodeVGPR_16RegisterClass" | "decodeOperand_VGPR_16" => {
                ("half".into(), bits.slice(0, 8).then([one, self.high_half(name)]))
            }
            "decodeAV10" | "decodeAVLdSt" => {
                (format!("vector{count}"), bits.slice(0, 8).then([bits.bit(9)]))
            }
            "decodeSrcA9" | "decodeSrcRegOrImmA9" => {
                (format!("reg{count}{number}"), bits.slice(0, 9).then([one]))
            }
            "decodeSrcReg9" | "decodeSrcAV10" | "decodeSrcRegOrImm9" | "decodeOperand_VSrc_f64" => {
                (format!("reg{count}{number}"), bits)
            }
            plain if plain.is_empty() || plain.ends_with("RegisterClass") => {
                match class.name.get(..2).unwrap_or_default() {
                    "SR" => (format!("reg{count}"), bits),
                    "VG" | "VR" => (format!("vector{count}"), bits.slice(0, 8).then([zero])),
                    "AG" | "AR" => (format!("vector{count}"), bits.slice(0, 8).then([one])),
                    "AV" => (format!("vector{count}"), bits.slice(0, 8).then([bits.bit(9)])),
                    _ => bail!("unknown register class {}", class.name),
                }
            }
            _ => bail!("unknown decoder {decoder}"),
        })
    }

    /// The bit that chooses a register's upper half.
    fn high_half(&self, name: &str) -> Bit {
        match name {
            "vdst" => self.instruction.field("src0_modifiers").bit(3),
            _ => self.instruction.field(&format!("{name}_modifiers")).bit(2),
        }
    }

    fn msb_pair(&self, name: &str, form: &Form) -> Option<usize> {
        let encoding = self.instruction.encoding();
        let (_, operands) =
            MSB_OPERANDS.iter().find(|(encodings, _)| encodings.contains(&encoding))?;
        let pair =
            operands.iter().position(|operand| *operand == name.trim_end_matches(['X', 'Y']))?;
        // In `v_fmamk`, the literal is the second source and the register after it the third.
        let follows_literal =
            form.layout.operands.iter().rev().nth(1).is_some_and(|o| o.name.starts_with("imm"));
        let is_extended =
            self.gpu.has("1024AddressableVGPRs") && !form.mnemonic.contains("_ld_scale");
        is_extended.then_some(if pair == 1 && follows_literal { 2 } else { pair })
    }

    /// An export's source is `off` unless enabled. Compressed exports name each register twice.
    fn export_source(&self, name: &str, form: &mut Form) -> Result<()> {
        let n: usize = name.trim_start_matches("src").parse()?;
        let compressed = form.fixed_value(&self.instruction.field("compr")) == 1;
        let register =
            self.instruction.field(&format!("src{}", if compressed { n / 2 } else { n }));
        form.operand(name, "export_source", register.then([self.instruction.field("en").bit(n)]));
        Ok(())
    }
}

/// The suffix of a kind that says how its constants are written.
fn number_type(operand_type: &str, is_gfx11_or_later: bool) -> Result<&'static str> {
    let name = operand_type.trim_start_matches("OPERAND_").trim_start_matches("REG_");
    Ok(
        match name
            .trim_start_matches("IMM_")
            .trim_start_matches("INLINE_C_")
            .trim_start_matches("INLINE_AC_")
        {
            "" | "REGISTER" | "SDWA_VOPC_DST" | "INT32" | "FP32" | "V2INT16" | "V2INT32"
            | "V2FP32" => "",
            "INT16" => ".i16",
            "FP16" => ".f16",
            "BF16" => ".bf16",
            "INT64" | "V2INT64" => ".i64",
            "FP64" | "V2FP64" => ".f64",
            "V2FP16" if name.starts_with("INLINE") => ".inline_f16",
            "V2BF16" if name.starts_with("INLINE") => ".inline_bf16",
            "V2FP16_SPLAT" if is_gfx11_or_later => ".splat_f16",
            "V2FP16" | "V2FP16_SPLAT" => ".packed_f16",
            "V2BF16" => ".packed_bf16",
            "NOINLINE_V2FP16" => ".raw",
            _ => bail!("unknown operand type {operand_type}"),
        },
    )
}
