//! Reads an operand through its slot: the one step that the printer and the structured view share.

mod image;

use crate::tables::{FLOATS, Meaning, Notation, Slot, Style, Word};
use crate::{Access, Half, Instruction, Modifiers, Operand, Register, RegisterFile, Value};

/// What a slot holds in one instruction.
pub(crate) enum Reading {
    /// The operand is not printed, and neither is the separator before it.
    Absent,
    Word(&'static Word),
    /// Registers whose count is not the word's.
    Registers(Register),
    Number(i64),
    Literal,
}

impl Instruction {
    #[inline(always)]
    pub(crate) fn read(&self, slot: &Slot) -> Reading {
        match slot.style {
            Style::Word(_) => Reading::Word(self.word(slot)),
            Style::Number(notation) | Style::Optional(notation) => {
                Reading::Number(self.number(slot, notation))
            }
            Style::Lanes => Reading::Number(self.number(slot, Notation::Hex)),
            Style::Literal => Reading::Literal,
            Style::ImageData => self.image_data(slot),
            Style::ImageAddress(entry) => self.image_address(slot, entry),
        }
    }

    #[inline(always)]
    fn number(&self, slot: &Slot, notation: Notation) -> i64 {
        let [low, high, ..] = slot.pieces;
        let bits = self.bits.field(&[low, high]) as i64;
        let unused = match notation {
            Notation::SignedDecimal | Notation::SignedHex => 64 - u32::from(low.1),
            Notation::Decimal | Notation::Hex | Notation::Constant => 0,
        };
        bits.wrapping_shl(unused).wrapping_shr(unused)
    }

    #[inline(always)]
    pub(crate) fn modifiers(&self, slot: &Slot) -> Modifiers {
        let [negate, absolute, sign_extend] = slot.modifiers.map(|bit| self.bits.piece(bit) != 0);
        Modifiers { negate, absolute, sign_extend }
    }

    /// The slot's operand, unless the text does not show one.
    pub(crate) fn operand(&self, slot: &Slot) -> Option<Operand> {
        let value = match self.read(slot) {
            Reading::Absent => return None,
            Reading::Number(0) if matches!(slot.style, Style::Optional(_)) => return None,
            Reading::Number(number) => Value::Integer(number),
            Reading::Registers(registers) => Value::Register(registers),
            Reading::Literal => Value::Literal(self.literal()),
            Reading::Word(word @ &Word { meaning, bytes: [first, second], .. }) => match meaning {
                Meaning::Invalid | Meaning::Syntax => return None,
                Meaning::Literal | Meaning::WideLiteral => Value::Literal(self.literal()),
                Meaning::Integer => Value::Integer((first as i8).into()),
                Meaning::Float => Value::Float(FLOATS.get(usize::from(first))?.value),
                Meaning::Mnemonic => Value::Mnemonic(word.as_str()),
                Meaning::Symbol => Value::Symbol {
                    code: u16::from_le_bytes([first, second]),
                    text: word.as_str().trim_start_matches([' ', ',', '|']),
                },
                Meaning::Register(_) | Meaning::LowHalf | Meaning::HighHalf => {
                    Value::Register(word.register()?)
                }
            },
        };
        Some(Operand {
            name: slot.label.as_str().trim_matches([' ', ':']),
            value,
            access: if matches!(value, Value::Register(_)) { slot.access } else { Access::Read },
            modifiers: self.modifiers(slot),
        })
    }
}

impl Word {
    /// The registers that the word names.
    pub(crate) fn register(&self) -> Option<Register> {
        let &Self { meaning, bytes: [first, count], .. } = self;
        let (file, half) = match meaning {
            Meaning::Register(file) => (file, None),
            Meaning::LowHalf => (RegisterFile::Vector, Some(Half::Low)),
            Meaning::HighHalf => (RegisterFile::Vector, Some(Half::High)),
            _ => return None,
        };
        Some(Register { file, first: first.into(), count, half })
    }
}
