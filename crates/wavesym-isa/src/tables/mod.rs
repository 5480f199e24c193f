//! The shape of the instruction tables, which `cargo xtask gen` fills.
//!
//! An instruction's top nine bits pick a [`Root`], which says where its opcode lies. The opcode
//! picks a short run of [`Form`]s, and the first that fits gives the mnemonic and a [`Layout`]:
//! a [`Step`] to the [`Slot`] of each operand. Most slots are read by looking their bits up in a
//! vocabulary of [`Word`]s, and [`ProcessorTables`] says which vocabularies a processor uses.

// A build without some families leaves variants and constructors unused.
#![cfg_attr(not(feature = "all-families"), allow(dead_code, unused_imports))]

pub(crate) mod effects;
#[rustfmt::skip]
mod generated;

use core::hint::cold_path;

pub(crate) use generated::dialect;
pub(crate) use generated::words::FLOATS;
use generated::words::{FILTERS, MNEMONICS, TEXT, WORDS};

use crate::{Access, Class, Encoding, RegisterFile};

/// The tables of one family of processors.
pub(crate) struct Family {
    pub(crate) roots: &'static [Root; 512],
    /// For each opcode, where its forms start.
    pub(crate) opcodes: &'static [u16],
    pub(crate) forms: &'static [Form],
    pub(crate) layouts: &'static [Layout],
    pub(crate) layout_extras: &'static [LayoutExtras],
    pub(crate) steps: &'static [Step],
    /// Lists of the numbers of steps.
    pub(crate) tails: &'static [u16],
    pub(crate) slots: &'static [Slot],
}

/// The tables for one dialect: the processors of a family that decode alike at one wave size.
pub(crate) struct ProcessorTables {
    pub(crate) family: Family,
    /// Where each page of 128 words starts. A vocabulary is some pages in a row.
    pub(crate) pages: &'static [u16],
    /// This dialect's bit in [`Form::dialects`].
    pub(crate) bit: u16,
    /// The most bytes that an instruction may have, with its literal.
    pub(crate) longest: u8,
    /// The bits of a verdict that count at this wave size: see [`Probes`].
    pub(crate) verdicts: u8,
    pub(crate) effects: effects::DialectEffects,
}

impl ProcessorTables {
    /// What `code` means in one vocabulary.
    #[inline(always)]
    pub(crate) fn word(&self, vocabulary: u16, code: usize) -> Option<&'static Word> {
        let page = self.pages.get(usize::from(vocabulary) + (code >> 7))?;
        WORDS.get(usize::from(*page) + (code & 127))
    }
}

/// Where the opcode lies in an instruction's first word, and where its table starts.
#[repr(align(8))]
pub(crate) struct Root {
    pub(crate) start: u16,
    pub(crate) mask: u16,
    pub(crate) shift: u8,
    /// The size of every instruction here that passes its probes. Knowing it early lets the
    /// processor start on the next instruction while it still works on this one.
    pub(crate) size: u8,
}

/// One opcode with one layout.
pub(crate) struct Form {
    /// The fixed bits of the first word.
    pub(crate) value: u32,
    /// Half the offset of its text.
    mnemonic: u16,
    pub(crate) mnemonic_length: u8,
    /// Among forms of one rank, only the first whose fixed bits match is tried. The top bit marks
    /// an opcode's last form.
    rank: u8,
    pub(crate) layout: u16,
    pub(crate) dialects: u16,
    /// The numbers of its mnemonic and of its shape in the [effect tables](effects).
    pub(crate) effects: [u16; 2],
}

impl Form {
    pub(crate) fn mnemonic(&self) -> &'static str {
        let start = 2 * usize::from(self.mnemonic);
        MNEMONICS.get(start..start + usize::from(self.mnemonic_length)).unwrap_or_default()
    }

    /// The mnemonic, and whatever follows it.
    #[inline(always)]
    pub(crate) fn padded_mnemonic(&self) -> Option<&'static [u8; 48]> {
        let start = 2 * usize::from(self.mnemonic);
        MNEMONICS.as_bytes().get(start..start + 48)?.first_chunk()
    }

    pub(crate) fn rank(&self) -> u8 {
        self.rank & 0x7f
    }

    pub(crate) fn is_last(&self) -> bool {
        self.rank & 0x80 != 0
    }
}

/// What many opcodes share: which bits are fixed, and what the others mean.
pub(crate) struct Layout {
    /// Which bits of the first two words are fixed.
    pub(crate) mask: u64,
    /// The fixed bits of the second word, in their place.
    pub(crate) second: u64,
    pub(crate) probes: Probes,
    /// The first few operands, among [`Family::steps`].
    pub(crate) head: Run,
    /// The others, among [`Family::tails`]. They have no text while `tail_bits` are zero.
    pub(crate) tail: Run,
    pub(crate) tail_bits: u64,
    /// The size in bytes, unless a source asks for a literal.
    pub(crate) size: u8,
    /// An index into [`Family::layout_extras`].
    pub(crate) extras: u8,
    pub(crate) encoding: Encoding,
    pub(crate) class: Class,
    pub(crate) flow: ListingFlow,
}

/// Items in a row: where they start, and how many they are.
#[derive(Clone, Copy)]
#[repr(Rust, packed)]
pub(crate) struct Run(pub(crate) u16, pub(crate) u8);

impl Run {
    #[inline(always)]
    pub(crate) fn of<T>(self, items: &[T]) -> &[T] {
        let start = usize::from(self.0);
        items.get(start..start + usize::from(self.1)).unwrap_or_default()
    }
}

/// The fields that only a few layouts need. They are kept apart so that a [`Layout`] stays small.
pub(crate) struct LayoutExtras {
    /// Which bits of the third and fourth words are fixed, and their values.
    pub(crate) upper: [u64; 2],
    /// The byte at which a 64-bit literal starts, unless it follows the instruction.
    pub(crate) wide_literal_at: Option<u8>,
    pub(crate) image: Option<Image>,
}

/// The little about flow that a listing needs, kept here so that it reads no effect table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ListingFlow {
    Continues,
    /// It ends a basic block.
    Ends,
    /// It ends a basic block, and its low 16 bits say where the next may be.
    Jumps,
    /// Its low 16 bits say where a function is.
    Calls,
    SetsVgprMsb,
}

/// Four quick tests of nine bits each, which spare decoding a look at each operand: where the bits
/// lie, and where their 512 verdicts start. A verdict is the low bits of an ASCII digit.
pub(crate) struct Probes(pub(crate) [u8; 4], pub(crate) [u16; 4]);

impl Probes {
    /// The verdict that the bits ask for a 32-bit literal. Each wave size has a bit for doubt.
    pub(crate) const LITERAL: u8 = 1;

    /// All four verdicts in one.
    #[inline(always)]
    pub(crate) fn verdict(&self, low_bits: u64) -> u8 {
        let verdict = |(&position, &start): (&u8, &u16)| {
            let code = low_bits.wrapping_shr(position.into()) as usize & 511;
            FILTERS.as_flattened().get(usize::from(start) | code).copied().unwrap_or(0)
        };
        let Self([positions @ .., last_position], [starts @ .., last_start]) = self;
        let most = positions.iter().zip(starts).fold(0, |all, probe| all | verdict(probe));
        // Few layouts need a fourth probe. It is the highest, so it never lies at 0.
        if *last_position == 0 {
            return most;
        }
        cold_path();
        most | verdict((last_position, last_start))
    }
}

/// Bits in a row, within one word: their position in the instruction, and how many they are.
#[derive(Clone, Copy)]
pub(crate) struct Piece(pub(crate) u8, pub(crate) u8);

/// One operand of a layout: the little that it takes to print it as it usually is, and its slot.
pub(crate) struct Step {
    /// While these bits of the first two words are zero, the operand is the word of the bits that
    /// `shift` and `mask` pick, without modifiers. All bits means never, here and in `tail_bits`:
    /// the one instruction without a set bit is a plain `v_cndmask_b32`.
    pub(crate) unusual: u64,
    pub(crate) shift: u8,
    pub(crate) mask: u16,
    pub(crate) vocabulary: u16,
    pub(crate) lead: u8,
    pub(crate) slot: u16,
}

/// Where one operand lies and how it reads. The printer and the structured view both follow it.
pub(crate) struct Slot {
    /// The field's bits, lowest first.
    pub(crate) pieces: [Piece; 4],
    /// How much of the end of `", "` comes before the operand.
    pub(crate) lead: u8,
    /// The name, as `" name:"`.
    pub(crate) label: Text,
    pub(crate) vocabulary: u16,
    /// How many of the field's lowest values have a word.
    pub(crate) words: u16,
    pub(crate) style: Style,
    pub(crate) access: Access,
    /// The positions of the bits that negate, take the absolute value and sign-extend.
    pub(crate) modifiers: [Piece; 3],
    /// Which pair of `s_set_vgpr_msb`'s bits extends the register's number.
    pub(crate) msb: Option<u8>,
}

/// How a slot's bits become a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Through the vocabulary. A literal that the word asks for has this type.
    Word(Number),
    /// The field is a number.
    Number(Notation),
    /// A number after its label, left out when it is zero.
    Optional(Notation),
    /// The field is the instruction's literal, which sources may name too.
    Literal,
    /// Eight lane numbers of three bits each.
    Lanes,
    /// An image's data registers, whose count follows from other fields.
    ImageData,
    /// An image's address registers: this entry of their list.
    ImageAddress(u8),
}

/// How a number in a field of its own is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    Decimal,
    SignedDecimal,
    Hex,
    SignedHex,
    /// As the inline constant of the same bits if there is one, else in hex.
    Constant,
}

/// The type of a source, as far as it changes how a literal is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Number {
    B32,
    I16,
    F16,
    Bf16,
    I64,
    F64,
    /// Two `f16`s.
    PackedF16,
    /// Two `f16`s, in a field that is meant for inline constants only.
    InlineF16,
    /// Two `f16`s, which an inline constant fills both of.
    SplatF16,
    PackedBf16,
    InlineBf16,
    /// A type that has no inline constants.
    Raw,
    /// 32 bits, written as the inline constant if there is one.
    Unwrapped,
}

/// How many registers an image instruction has, which no field says outright.
pub(crate) struct Image {
    pub(crate) dmask: Piece,
    /// The bit that packs two channels into a register.
    pub(crate) d16: Piece,
    /// The bit that asks for a status register.
    pub(crate) tfe: Piece,
    /// The dimension, and the bit that packs two coordinates into a register.
    pub(crate) dim_and_a16: [Piece; 2],
    /// For each value of those four bits, how many address registers there are, or 0 if the opcode
    /// has no such form.
    pub(crate) addresses: [u8; 16],
    /// Bit `n` is set if the opcode has a form with `n` data registers.
    pub(crate) data_counts: u8,
    /// How many entries the encoding's list of addresses has. The last takes all that remain.
    pub(crate) entries: u8,
    /// It reads four texels of one channel.
    pub(crate) gathers: bool,
    /// Several registers in a row must start at an even one.
    pub(crate) aligned: bool,
}

/// A piece of the shared text: its offset and length.
#[derive(Clone, Copy)]
pub(crate) struct Text(pub(crate) u16, pub(crate) u8);

/// One value of a field, with its text and its meaning.
pub(crate) struct Word {
    /// Where its text starts in the shared text.
    pub(crate) offset: u32,
    /// The length of its text, or [`NO_TEXT`].
    pub(crate) length: u8,
    pub(crate) meaning: Meaning,
    /// Its value, which each [`Meaning`] reads in its own way.
    pub(crate) bytes: [u8; 2],
}

/// Room for the longest text of a word, which lists 32 scalar registers that end in `vcc`.
pub(crate) const LONGEST_WORD: u8 = 144;
/// The length of a word that has no ready-made text.
pub(crate) const NO_TEXT: u8 = u8::MAX;

/// `N` bytes of the shared text. It is padded at the end, and has `", "` before each word.
#[inline(always)]
pub(crate) fn text_at<const N: usize>(offset: u32) -> Option<&'static [u8; N]> {
    TEXT.as_bytes().get(offset as usize..offset as usize + N)?.first_chunk()
}

fn text(offset: usize, length: u8) -> &'static str {
    TEXT.get(offset..offset + usize::from(length)).unwrap_or_default()
}

impl Text {
    pub(crate) fn as_str(self) -> &'static str {
        text(self.0.into(), self.1)
    }
}

impl Word {
    pub(crate) const INVALID: Self = word(0, NO_TEXT, Meaning::Invalid, 0, 0);

    pub(crate) fn as_str(&self) -> &'static str {
        text(self.offset as usize, self.length)
    }
}

/// What a [`Word`] stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Meaning {
    /// The field may not have this value.
    Invalid,
    /// The 32 bits after the instruction.
    Literal,
    /// The 64 bits after the instruction.
    WideLiteral,
    /// Punctuation, or nothing.
    Syntax,
    /// A named choice. The word's two bytes are its code.
    Symbol,
    Mnemonic,
    /// The word's first byte, signed.
    Integer,
    /// The inline constant that the word's first byte numbers.
    Float,
    /// The word's two bytes are the first register and the count.
    Register(RegisterFile),
    LowHalf,
    HighHalf,
}

/// An inline floating-point constant, and its text in each precision.
pub(crate) struct InlineFloat {
    pub(crate) value: f64,
    pub(crate) single: &'static str,
    pub(crate) double: &'static str,
}

/// A [`Form`], in the few characters that suit a table of thousands.
const fn form(
    value: u32,
    mnemonic: u16,
    length: u8,
    rank: u8,
    layout: u16,
    dialects: u16,
    effects: [u16; 2],
) -> Form {
    Form { value, mnemonic, mnemonic_length: length, rank, layout, dialects, effects }
}

/// A [`Word`], likewise.
const fn word(offset: u32, length: u8, meaning: Meaning, first: u8, second: u8) -> Word {
    Word { offset, length, meaning, bytes: [first, second] }
}

/// A [`Step`], likewise.
const fn step(unusual: u64, shift: u8, mask: u16, vocabulary: u16, lead: u8, slot: u16) -> Step {
    Step { unusual, shift, mask, vocabulary, lead, slot }
}
