//! Where LLVM spells a true value in an unusual way. Other tools parse its text, so ours is the same.

use anyhow::Result;

use super::form::Form;
use super::records::Record;
use super::syntax::Syntax;

impl Syntax<'_> {
    /// Marks the sources whose literal LLVM never wraps in `lit(…)`.
    ///
    /// LLVM reads literals by their place in the operand list, before it adds the operands that have
    /// no bits. So it takes a source after such a gap for another operand, which may be a register.
    pub(super) fn mark_unwrapped_literals(&self, form: &mut Form) -> Result<()> {
        let takes_constants = |kind: &Record| kind.text("OperandType").starts_with("OPERAND_REG_");
        for operand in &mut form.layout.operands {
            if let Some(other) = self.instruction.taken_for(&operand.name)?
                && operand.kind.starts_with("reg")
                && takes_constants(self.instruction.type_of(&operand.name)?)
                && !other.is("Operand")
                && !takes_constants(other)
            {
                operand.kind += ".unwrapped";
            }
        }
        Ok(())
    }
}
