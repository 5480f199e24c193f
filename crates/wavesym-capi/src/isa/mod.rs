//! Bytes to instructions, and instructions to text and operands.

mod decoder;
mod instruction;
mod operand;

pub use decoder::*;
pub use instruction::*;
pub use operand::*;
