//! Walks an instruction's assembly template, and makes its forms for one processor.

use anyhow::{Result, bail};

use super::form::Form;
use super::gpu::Gpu;
use super::instruction::Instruction;
use super::registers::{M0, VCC};
use crate::isa::table::{Bits, Layout};

/// One instruction on one processor.
pub(super) struct Syntax<'a> {
    pub(super) instruction: &'a Instruction<'a>,
    pub(super) gpu: &'a Gpu,
}

impl Syntax<'_> {
    pub(super) fn forms(&self) -> Result<Vec<Form>> {
        let instruction = self.instruction;
        let mut forms = self.cases()?;
        let template = self.template()?;
        let mut rest = template.as_str();
        while !rest.is_empty() {
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            let length = match rest.starts_with(|c| is_word(c) || c == '$') {
                true => 1 + rest[1..].find(|c| !is_word(c)).unwrap_or(rest.len() - 1),
                false => 1,
            };
            let token;
            (token, rest) = rest.split_at(length);
            let mut next = Vec::new();
            for mut form in forms {
                match token.strip_prefix('$') {
                    Some(operand) => next.extend(self.operand(operand, form)?),
                    None => {
                        self.word(token, &mut form)?;
                        next.push(form);
                    }
                }
            }
            forms = next;
        }
        for form in &mut forms {
            form.finish();
            self.mark_unwrapped_literals(form)?;
            if instruction.stem() == "s_set_vgpr_msb" {
                form.layout.attributes.set("flow", "sets_vgpr_msb");
            }
        }
        Ok(forms)
    }

    /// The forms before any text: one, unless a field changes what the operands are.
    fn cases(&self) -> Result<Vec<Form>> {
        let Instruction { size, mask, value, record, .. } = *self.instruction;
        let encoding = self.instruction.encoding().into();
        let class = self.instruction.class().into();
        let mut form =
            Form::new(Layout { encoding, size, mask, class, ..Layout::default() }, value);
        if record.is_set("isTerminator") {
            form.layout.attributes.set("flow", "ends");
        }
        // There is no room for a 64-bit literal after 12 bytes, so LLVM reads the last two words.
        if size == 12 && record.text("DecoderNamespace") == "GFX1250" {
            form.layout.attributes.set("wide_literal_at", 1);
        }
        self.describe_image(&mut form.layout)?;

        let compressed = self.instruction.field("compr");
        if !compressed.0.is_empty() {
            return Ok(vec![form.when(&compressed, 0), form.when(&compressed, 1)]);
        }
        Ok(self.matrix_cases(&form).unwrap_or_else(|| vec![form]))
    }

    /// LLVM's template, with what its printer adds written out.
    fn template(&self) -> Result<String> {
        let instruction = self.instruction;
        let stem = instruction.stem();
        let mut rest = instruction.record.text("AsmString")[stem.len()..].replace(['{', '}'], "");
        if let Some(first) =
            rest.strip_prefix('$').and_then(|rest| rest.split([',', '$', ' ']).next())
        {
            let printer = instruction.type_of(first)?.text("PrintMethod");
            if matches!(printer, "printVOPDst" | "printVINTRPDst") && instruction.is_first(first) {
                rest = format!("{} {rest}", instruction.suffix());
            }
        }
        // The mask or carry that short encodings imply.
        let is_short = !instruction.is("VOP3") && !rest.contains("vcc") && !rest.contains("$sdst");
        let after = |rest: &str, operand: &str| {
            let modifiers = format!("{operand}_modifiers");
            let operand = if rest.contains(&modifiers) { &modifiers } else { operand };
            rest.replacen(operand, &format!("{operand}, vcc"), 1)
        };
        if is_short && instruction.is("VOPC") && instruction.defines("VCC") {
            rest = rest.replacen(' ', " vcc, ", 1);
        } else if is_short && stem.ends_with("_co_ci_u32") {
            rest = after(&after(&rest, "$vdst"), "$src1");
        } else if is_short && stem == "v_cndmask_b32" {
            rest = after(&rest, "$src1");
        }
        // The format is printed after the offset register, not where the template has it.
        if instruction.is("MTBUF") {
            rest = rest.replace("$format", "").replace("$soffset", "$soffset$format");
        }
        if !self.has_fixed_image_shape()? {
            rest = rest.replace(['[', ']'], "");
        }
        Ok(format!("{stem}{rest}"))
    }

    /// Adds a word or a character that the template spells out.
    fn word(&self, word: &str, form: &mut Form) -> Result<()> {
        let is_mask_result = !form.layout.operands.iter().any(|o| o.name.starts_with("src"));
        match word {
            _ if form.mnemonic.is_empty() => form.mnemonic = word.into(),
            "vcc" if is_mask_result => {
                _ = form.operand("sdst", "mask", Bits::constant(VCC)).with("write", "")
            }
            "vcc" => _ = form.operand("src2", "mask", Bits::constant(VCC)),
            "m0" => {
                _ = form.operand(
                    "src0",
                    "reg1",
                    Bits::constant(M0 + u32::from(self.gpu.has("GFX11Insts"))),
                )
            }
            "offen" | "idxen" | "tfe" | "lds" | "gds" | "done" | "row_en" => {
                let lead = form.take_lead();
                form.text(lead.strip_suffix(' ').unwrap_or(&lead));
                form.operand(word, "flag", Bits::constant(1));
            }
            _ if word.starts_with("v_dual_") => {
                form.operand("opY", &format!("mnemonic:{word}"), Bits::default());
            }
            "off" | " " | "," | ":" | "[" | "]" => _ = form.text(word),
            _ => bail!("the template has the unknown word {word:?}"),
        }
        Ok(())
    }

    /// Adds an operand. Some split the form into cases.
    fn operand(&self, name: &str, mut form: Form) -> Result<Vec<Form>> {
        let kind = self.instruction.type_of(name)?;
        let printer = kind.text("PrintMethod");
        if let Some(source) =
            name.strip_suffix("_modifiers").filter(|_| printer.ends_with("InputMods"))
        {
            self.modified_source(source, printer, &mut form)?;
        } else if !kind.is("Operand") {
            self.register(name, &mut form)?;
        } else if let Some(cases) = self.symbolic(name, printer, &form) {
            return Ok(cases);
        } else if printer == "printCPol" && form.lead == " " {
            // Without a modifier after it, the space would end the text.
            let bare = form.when(&self.instruction.field(name), 0);
            self.modifier(name, kind, &mut form)?;
            return Ok(vec![bare, form]);
        } else {
            self.modifier(name, kind, &mut form)?;
        }
        Ok(vec![form])
    }
}
