//! Bytes to instructions, and instructions to text, operands and effects.

mod decoder;
mod effects;
mod instruction;
mod operand;

pub use decoder::*;
pub use effects::*;
pub use instruction::*;
pub use operand::*;
