//! A decoded instruction, and what it tells without being printed.

use core::fmt;

use crate::tables::{Dialect, Flow, Form, Layout, Piece, Slot, Word};
use crate::{Class, Encoding, Operand, TextBuffer};

/// The most bytes that one instruction has.
pub const MAX_SIZE: usize = 20;

/// One decoded instruction. It holds its own bits, so it borrows nothing.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub(crate) dialect: &'static Dialect,
    pub(crate) layout: &'static Layout,
    /// The instruction's words, and after them whatever followed it.
    pub(crate) words: [u32; 5],
    pub(crate) mnemonic: u16,
    pub(crate) mnemonic_length: u8,
    size: u8,
    literal: LiteralPlace,
}

/// Which of an instruction's words hold its literal.
#[derive(Clone, Copy)]
pub(crate) struct LiteralPlace {
    first: u8,
    count: u8,
}

impl LiteralPlace {
    pub(crate) fn narrow(first: u8) -> Self {
        Self { first, count: 1 }
    }

    pub(crate) fn wide(first: u8) -> Self {
        Self { first, count: 2 }
    }

    /// The place of a slot whose field is the literal.
    pub(crate) fn of(slot: &Slot) -> Self {
        let [Piece(position, _), Piece(_, upper_bits), ..] = slot.pieces;
        Self { first: position / 32, count: 1 + upper_bits / 32 }
    }
}

impl Instruction {
    #[inline(always)]
    pub(crate) fn new(
        dialect: &'static Dialect,
        form: &Form,
        layout: &'static Layout,
        words: [u32; 5],
    ) -> Self {
        let Form { mnemonic, mnemonic_length, .. } = *form;
        let literal = LiteralPlace { first: 0, count: 0 };
        Self { dialect, layout, words, mnemonic, mnemonic_length, size: layout.size, literal }
    }

    /// The size in bytes: 4, 8, 12, 16 or 20.
    #[inline]
    pub fn size(&self) -> usize {
        self.size.into()
    }

    /// The text's first word, such as `v_add_f32_e32`.
    pub fn mnemonic(&self) -> &'static str {
        let start = usize::from(self.mnemonic);
        let mnemonics = self.dialect.family.mnemonics;
        mnemonics.get(start..start + usize::from(self.mnemonic_length)).unwrap_or_default()
    }

    /// The format of its bits.
    #[inline]
    pub fn encoding(&self) -> Encoding {
        self.layout.encoding
    }

    /// What kind of work it does.
    #[inline]
    pub fn class(&self) -> Class {
        self.layout.class
    }

    /// Where a direct branch or call at `address` goes. Its offset is the text's last word.
    #[inline]
    pub fn branch_target(&self, address: u64) -> Option<u64> {
        let offset = i64::from(self.words[0] as i16);
        matches!(self.layout.flow, Flow::Jumps | Flow::Calls)
            .then(|| address.wrapping_add_signed(4 + 4 * offset))
    }

    /// The registers, constants and modifiers that the text shows, in its order.
    ///
    /// What the text leaves out is left out here too: modifiers at their defaults, and registers
    /// that an opcode always uses, such as `exec` and `scc`.
    pub fn operands(&self) -> impl Iterator<Item = Operand> + use<> {
        let this = *self;
        self.slots().filter_map(move |slot| this.operand(slot))
    }

    pub(crate) fn slots(&self) -> impl Iterator<Item = &'static Slot> + use<> {
        self.first_slots(self.layout.count)
    }

    #[inline(always)]
    pub(crate) fn first_slots(&self, count: u8) -> impl Iterator<Item = &'static Slot> + use<> {
        let family = self.dialect.family;
        let start = usize::from(self.layout.list);
        let list = family.lists.get(start..start + usize::from(count)).unwrap_or_default();
        list.iter().map_while(|&slot| family.slots.get(usize::from(slot)))
    }

    #[inline(always)]
    pub(crate) fn piece(&self, Piece(position, width): Piece) -> u32 {
        let word = self.words.get(usize::from(position >> 5)).copied().unwrap_or(0);
        word.wrapping_shr(position.into()) & (1u64.wrapping_shl(width.into()) - 1) as u32
    }

    /// The pieces' bits side by side, the first lowest.
    #[inline(always)]
    pub(crate) fn field(&self, pieces: &[Piece]) -> u64 {
        let append = |field: u64, &piece: &Piece| {
            field.wrapping_shl(piece.1.into()) | u64::from(self.piece(piece))
        };
        pieces.iter().rev().fold(0, append)
    }

    pub(crate) fn word(&self, slot: &Slot) -> &'static Word {
        self.dialect.word(slot.vocabulary, self.field(&slot.pieces) as u32)
    }

    pub(crate) fn literal_place(&self) -> Option<LiteralPlace> {
        (self.literal.count != 0).then_some(self.literal)
    }

    #[inline(always)]
    pub(crate) fn place_literal(&mut self, place: LiteralPlace) {
        self.literal = place;
        self.size = self.size.max(4 * (place.first + place.count));
    }

    pub(crate) fn literal_in(&self, LiteralPlace { first, count }: LiteralPlace) -> u64 {
        let word = |n: u8| self.words.get(usize::from(n)).map_or(0, |&word| u64::from(word));
        word(first) | if count == 2 { word(first + 1) << 32 } else { 0 }
    }

    pub(crate) fn literal(&self) -> u64 {
        self.literal_in(self.literal)
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.format(&mut TextBuffer::new()))
    }
}

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Instruction({self})")
    }
}
