//! A layout under construction.

use crate::isa::table::{Bit, Bits, Layout, Operand};

/// One layout of one opcode, as its text is walked from left to right.
#[derive(Clone, Default)]
pub(super) struct Form {
    pub(super) mnemonic: String,
    pub(super) layout: Layout,
    pub(super) value: u128,
    /// Among the forms of one record, a later step is tried when an earlier one refuses.
    pub(super) step: u8,
    /// The text since the last operand.
    pub(super) lead: String,
}

impl Form {
    pub(super) fn new(layout: Layout, value: u128) -> Self {
        Self { layout, value, ..Self::default() }
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        self.lead.push_str(text);
        self
    }

    pub(super) fn operand(&mut self, name: &str, kind: &str, bits: Bits) -> &mut Self {
        let (lead, name, kind) = (std::mem::take(&mut self.lead), name.into(), kind.into());
        self.layout.operands.push(Operand { lead, name, kind, bits, ..Operand::default() });
        self
    }

    /// Adds an operand that has no text at its default value, unless it never has another.
    pub(super) fn modifier(&mut self, name: &str, kind: &str, bits: Bits) -> &mut Self {
        match bits.trimmed() {
            bits if bits.0.is_empty() => self,
            bits => self.operand(name, kind, bits),
        }
    }

    /// Gives the last operand an attribute.
    pub(super) fn with(&mut self, key: &str, value: impl std::fmt::Display) -> &mut Self {
        if let Some(operand) = self.layout.operands.last_mut() {
            operand.attributes.set(key, value);
        }
        self
    }

    /// Takes back the text since the last operand.
    pub(super) fn take_lead(&mut self) -> String {
        std::mem::take(&mut self.lead)
    }

    /// The special case in which a field has this value.
    pub(super) fn when(&self, bits: &Bits, value: u32) -> Self {
        let mut form = self.clone();
        for (n, bit) in bits.0.iter().enumerate() {
            if let Bit::At(position) = bit {
                form.layout.mask |= 1 << position;
                form.value |= u128::from(value >> n & 1) << position;
            }
        }
        form
    }

    /// A field's value as far as the form fixes it, with zeros for its other bits.
    pub(super) fn fixed_value(&self, bits: &Bits) -> u32 {
        bits.positions()
            .enumerate()
            .map(|(n, position)| ((self.value >> position & 1) as u32) << n)
            .sum()
    }

    /// The case that is tried once `step` others have refused.
    pub(super) fn at_step(&self, step: u8) -> Self {
        Self { step, ..self.clone() }
    }

    /// Ends the text.
    pub(super) fn finish(&mut self) {
        let rest = self.take_lead();
        if !rest.trim_end().is_empty() {
            self.operand("-", &format!("text:{}", rest.trim_end()), Bits::default());
        }
    }
}
