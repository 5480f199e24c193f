//! Checks an instruction's operands one by one. This alone decides what is invalid.

use crate::instruction::{Extent, Instruction, LiteralPlace};
use crate::tables::{LONGEST_WORD, Meaning, Step, Style};

/// Whether the operands so far need a literal, and where it is. They all share the same one.
#[derive(Default)]
struct Literal {
    place: Option<LiteralPlace>,
    is_wanted: bool,
}

impl Instruction {
    /// The extent with its literal, if every field has a meaning.
    #[inline(always)]
    pub(crate) fn check(&self) -> Option<Extent> {
        let mut literal = Literal::default();
        for step in self.head() {
            self.check_step(step, &mut literal)?;
        }
        for step in self.tail() {
            self.check_step(step, &mut literal)?;
        }
        let after = literal.is_wanted.then(|| LiteralPlace::new(self.layout.size, false));
        Some(literal.place.or(after).map_or(self.extent, |place| self.extent.with_literal(place)))
    }

    #[inline(always)]
    fn check_step(&self, step: &Step, literal: &mut Literal) -> Option<()> {
        match self.ready_word(step, LONGEST_WORD) {
            Some(_) => Some(()),
            None => self.check_slot(step, literal),
        }
    }

    fn check_slot(&self, step: &Step, literal: &mut Literal) -> Option<()> {
        let slot = self.slot(step)?;
        match slot.style {
            Style::Word(_) | Style::ImageData | Style::ImageAddress(_) => {
                match self.word(slot).meaning {
                    Meaning::Invalid => return None,
                    Meaning::Literal => literal.is_wanted = true,
                    Meaning::WideLiteral => {
                        let offset = self.extras()?.wide_literal_at.unwrap_or(self.layout.size);
                        literal.place.get_or_insert(LiteralPlace::new(offset, true));
                    }
                    _ => {}
                }
            }
            Style::Literal => {
                let own = LiteralPlace::of(slot);
                if literal.place.get_or_insert(own).read(&self.bits) != own.read(&self.bits) {
                    return None;
                }
            }
            Style::Number(_) | Style::Optional(_) | Style::Lanes => {}
        }
        Some(())
    }
}
