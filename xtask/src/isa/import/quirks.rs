//! Where LLVM 22's text does not say what the bits mean. Other tools parse that text, so ours is
//! the same; the structured view still gives the true values. docs/isa.md lists the cases.
//!
//! Most have one cause. LLVM turns source codes into constants by their place in the operand list,
//! before it adds the operands that have no bits, so those after such a gap are taken for others.

use anyhow::Result;

use super::form::Form;
use super::records::Record;
use super::syntax::Syntax;
use crate::isa::table::Operand;

impl Syntax<'_> {
    pub(super) fn mark_quirks(&self, form: &mut Form) -> Result<()> {
        for operand in &mut form.layout.operands {
            if operand.kind == "literal" && operand.bits.0.len() == 32 {
                // A literal in a field of its own is taken for a source code wherever it stands.
                operand.attributes.set("as_source", "");
                if self.instruction.type_of(&operand.name)?.text("OperandType") == "OPERAND_KIMM16"
                {
                    operand.attributes.set("short", "");
                }
            } else if let Some(taken_for) = self.instruction.taken_for(&operand.name)? {
                mark_misread(operand, self.instruction.type_of(&operand.name)?, taken_for);
            }
        }
        Ok(())
    }

    /// The case in which the mask is printed inside the bars of the source before it: `|v1, vcc|`.
    pub(super) fn mask_in_bars(&self, form: &Form) -> Option<Form> {
        let absolute = self.instruction.field("src1_modifiers").slice(1, 1);
        let applies = form.mnemonic == "v_cndmask_b32_dpp" && self.gpu.has("GFX12");
        let mut case = form.when(&absolute, 1);
        let Some([_, _, source, _, next, ..]) =
            Some(&mut case.layout.operands[..]).filter(|_| applies)
        else {
            return None;
        };
        source.attributes.set("unclosed", "");
        next.lead.insert(0, '|');
        (absolute.positions().count() == 1).then_some(case)
    }
}

fn mark_misread(operand: &mut Operand, own: &Record, taken_for: &Record) {
    let is_register = |kind: &Record| !kind.is("Operand");
    let takes_constants = |kind: &Record| kind.text("OperandType").starts_with("OPERAND_REG_");
    if takes_constants(own) && operand.kind.starts_with(['r', 'h']) {
        if taken_for.text("OperandType") == "OPERAND_INPUT_MODS" {
            operand.attributes.set("shows_code", "");
        } else if is_register(taken_for) && !takes_constants(taken_for) {
            operand.kind += ".unwrapped";
        }
    } else if is_register(taken_for) && operand.name.starts_with("dpp") {
        operand.attributes.set("as_source", "");
    }
}
