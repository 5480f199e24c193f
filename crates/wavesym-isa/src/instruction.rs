//! A decoded instruction, and the properties that need no printing.

use core::fmt;

use crate::bits::Bits;
use crate::tables::{
    Family, Form, Layout, LayoutExtras, ListingFlow, Piece, ProcessorTables, Slot, Step, Word,
};
use crate::{Class, Encoding, Operand, TextBuffer};

/// The most bytes that one instruction has.
pub const MAX_SIZE: usize = 20;

/// One decoded instruction. It holds its own bits, so it borrows nothing.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub(crate) dialect: &'static ProcessorTables,
    pub(crate) layout: &'static Layout,
    pub(crate) form: &'static Form,
    pub(crate) bits: Bits,
    pub(crate) extent: Extent,
}

/// How long an instruction is, and where its literal lies.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) size: u8,
    literal: LiteralPlace,
}

impl Extent {
    #[inline(always)]
    pub(crate) fn plain(size: u8) -> Self {
        Self { size, literal: LiteralPlace(0) }
    }

    #[inline(always)]
    pub(crate) fn ending_in_literal(size_without: u8) -> Self {
        Self { size: size_without + 4, literal: LiteralPlace(size_without) }
    }

    pub(crate) fn with_literal(self, literal: LiteralPlace) -> Self {
        Self { size: self.size.max(literal.end()), literal }
    }
}

/// The offset of a literal in bytes, plus one if it has 64 bits.
#[derive(Clone, Copy)]
pub(crate) struct LiteralPlace(u8);

impl LiteralPlace {
    #[inline(always)]
    pub(crate) fn new(offset: u8, is_wide: bool) -> Self {
        Self(offset | u8::from(is_wide))
    }

    /// The place of a slot whose field is the literal.
    pub(crate) fn of(slot: &Slot) -> Self {
        let [Piece(position, _), Piece(_, upper_bits), ..] = slot.pieces;
        Self::new(position / 8, upper_bits != 0)
    }

    #[inline(always)]
    fn end(self) -> u8 {
        (self.0 & !1) + (4 << (self.0 & 1))
    }

    #[inline(always)]
    pub(crate) fn read(self, bits: &Bits) -> u64 {
        let position = (self.0 & !1).wrapping_mul(8);
        let upper = if self.0 & 1 == 1 { bits.at(position.wrapping_add(32)) } else { 0 };
        u64::from(bits.at(position)) | u64::from(upper) << 32
    }
}

impl Instruction {
    /// The size in bytes: 4, 8, 12, 16 or 20.
    #[inline]
    pub fn size(&self) -> usize {
        self.extent.size.into()
    }

    /// The text's first word, such as `v_add_f32_e32`.
    pub fn mnemonic(&self) -> &'static str {
        self.form.mnemonic()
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
        let offset = i64::from(self.bits.low as i16);
        matches!(self.layout.flow, ListingFlow::Jumps | ListingFlow::Calls)
            .then(|| address.wrapping_add_signed(4 + 4 * offset))
    }

    /// The registers, constants and modifiers that the text shows, in its order.
    ///
    /// What the text leaves out is left out here too: modifiers at their defaults, and registers
    /// that an opcode always uses, such as `exec` and `scc`. [`registers`](Self::registers) has those.
    pub fn operands(&self) -> impl Iterator<Item = Operand> + use<> {
        let this = *self;
        self.slots().filter_map(move |slot| this.operand(slot))
    }

    pub(crate) fn slots(&self) -> impl Iterator<Item = &'static Slot> + use<> {
        let this = *self;
        self.head().iter().chain(self.tail()).map_while(move |step| this.slot(step))
    }

    #[inline(always)]
    pub(crate) fn head(&self) -> &'static [Step] {
        self.layout.head.of(self.dialect.family.steps)
    }

    #[inline(always)]
    pub(crate) fn tail(&self) -> impl Iterator<Item = &'static Step> + use<> {
        let Family { steps, tails, .. } = self.dialect.family;
        self.layout.tail.of(tails).iter().map_while(move |&step| steps.get(usize::from(step)))
    }

    #[inline(always)]
    pub(crate) fn slot(&self, step: &Step) -> Option<&'static Slot> {
        self.dialect.family.slots.get(usize::from(step.slot))
    }

    #[inline(always)]
    pub(crate) fn extras(&self) -> Option<&'static LayoutExtras> {
        self.dialect.family.layout_extras.get(usize::from(self.layout.extras))
    }

    /// The operand's word, if it has no modifier and no other field, and its text has at most
    /// `longest` bytes.
    #[inline(always)]
    pub(crate) fn ready_word(&self, step: &Step, longest: u8) -> Option<&'static Word> {
        if self.bits.low & step.unusual != 0 {
            return None;
        }
        let code = self.bits.low.wrapping_shr(step.shift.into()) as usize & usize::from(step.mask);
        self.dialect.word(step.vocabulary, code).filter(|word| word.length <= longest)
    }

    #[inline(always)]
    pub(crate) fn word(&self, slot: &Slot) -> &'static Word {
        let code = Some(self.bits.field(&slot.pieces)).filter(|&code| code < slot.words.into());
        code.and_then(|code| self.dialect.word(slot.vocabulary, code as usize))
            .unwrap_or(&Word::INVALID)
    }

    #[inline(always)]
    pub(crate) fn literal(&self) -> u64 {
        self.extent.literal.read(&self.bits)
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
