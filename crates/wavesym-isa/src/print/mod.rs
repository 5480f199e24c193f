//! From an [`Instruction`] to LLVM's text.

mod literal;
mod writer;

pub use writer::TEXT_CAPACITY;
use writer::Writer;

use crate::bits::Bits;
use crate::read::Reading;
use crate::tables::{Flow, NO_TEXT, Notation, Number, Slot, Style, Word, text_at};
use crate::{Half, Instruction, Modifiers, Register, RegisterFile};

/// The caller's room for an instruction's text.
#[derive(Clone, Debug)]
#[repr(align(16))]
pub struct TextBuffer([u8; TEXT_CAPACITY]);

impl TextBuffer {
    /// An empty buffer.
    pub const fn new() -> Self {
        Self([0; TEXT_CAPACITY])
    }
}

impl Default for TextBuffer {
    fn default() -> Self {
        Self::new()
    }
}

/// The high bits of vector register numbers that `s_set_vgpr_msb` has chosen, on gfx125x.
///
/// A listing starts each function with the default, and hands it from instruction to instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VgprMsb(u8);

impl Instruction {
    /// Prints the instruction.
    #[inline]
    pub fn format<'b>(&self, buffer: &'b mut TextBuffer) -> &'b str {
        let length = self.write(&mut buffer.0);
        // The whole buffer is ASCII, and whole blocks are checked much faster than a ragged end.
        let blocks = buffer.0.get(..length.next_multiple_of(64)).unwrap_or_default();
        str::from_utf8(blocks).ok().and_then(|text| text.get(..length)).unwrap_or_default()
    }

    /// Prints the instruction at the start of `out`, and gives the text's length.
    ///
    /// The text is printable ASCII without a backslash. Bytes after it may be overwritten too.
    pub fn write(&self, out: &mut [u8; TEXT_CAPACITY]) -> usize {
        let mut out = Writer::new(out);
        out.copy(self.form.padded_mnemonic(), self.form.mnemonic_length);
        let layout = self.layout;
        let count = if self.bits.low & layout.tail_bits == 0 { layout.head } else { layout.count };
        self.first_slots(count).fold(out, |out, slot| self.write_slot(slot, out)).length()
    }

    /// Like [`write`](Self::write), for a listing: follows `s_set_vgpr_msb` in `msb`, and adds the
    /// real register as llvm-objdump does, `v1 /*v257*/`.
    #[inline]
    pub fn write_in_listing(&self, msb: &mut VgprMsb, out: &mut [u8; TEXT_CAPACITY]) -> usize {
        let length = if msb.0 == 0 {
            self.write(out)
        } else {
            let mut out = Writer::new(out);
            out.copy(self.form.padded_mnemonic(), self.form.mnemonic_length);
            let write = |out, slot: &Slot| match slot.msb {
                Some(_) => self.write_operand(slot, *msb, out),
                None => self.write_slot(slot, out),
            };
            self.slots().fold(out, write).length()
        };
        msb.0 = match self.layout.flow {
            Flow::SetsVgprMsb => self.bits.low as u8,
            Flow::Ends | Flow::Jumps => 0,
            Flow::Continues | Flow::Calls => msb.0,
        };
        length
    }

    /// Copies the operand's text if it is ready-made, and else works it out.
    #[inline(always)]
    fn write_slot<'b>(&self, slot: &Slot, mut out: Writer<'b>) -> Writer<'b> {
        let Bits { low, high, .. } = self.bits;
        let position = slot.pieces[0].0;
        let code =
            if position < 64 { low } else { high }.wrapping_shr(position.into()) as u32 & slot.mask;
        if low & slot.unusual == 0
            && code < slot.limit.into()
            && let Some(&Word(offset, length @ ..=30, ..)) =
                self.dialect.word(slot.vocabulary, code)
            && let text @ Some(_) = text_at::<32>(offset.wrapping_sub(slot.lead.into()))
        {
            out.copy(text, slot.lead.wrapping_add(length));
            return out;
        }
        self.write_operand(slot, VgprMsb(0), out)
    }

    /// The writer goes in and out by value, so that the caller can keep it in registers.
    #[inline(never)]
    fn write_operand<'b>(&self, slot: &Slot, msb: VgprMsb, mut out: Writer<'b>) -> Writer<'b> {
        let reading = self.read(slot);
        if matches!(reading, Reading::Absent) {
            return out;
        }
        out.push_if(slot.lead == 2, b",");
        out.push_if(slot.lead != 0, b" ");
        match (slot.style, reading) {
            (Style::Word(number), Reading::Word(word)) => {
                self.write_source(slot, word, number, &mut out, msb);
            }
            (Style::Optional(_), Reading::Number(0)) => {}
            (Style::Optional(notation), Reading::Number(number)) => {
                out.text(slot.label);
                write_number(number, notation, &mut out);
            }
            (Style::Number(notation), Reading::Number(number)) => {
                write_number(number, notation, &mut out);
            }
            (_, Reading::Number(lanes)) => {
                for lane in 0..8 {
                    out.push(if lane == 0 { b"[" } else { b"," });
                    out.decimal(lanes >> (3 * lane) & 7);
                }
                out.push(b"]");
            }
            (_, Reading::Literal) => literal::write_field(self.literal(), slot, &mut out),
            (_, Reading::Word(word)) => self.write_image(slot, word.register(), &mut out),
            (_, Reading::Registers(registers)) => self.write_image(slot, Some(registers), &mut out),
            (_, Reading::Absent) => {}
        }
        out
    }

    #[inline(always)]
    fn write_source(
        &self,
        slot: &Slot,
        word: &Word,
        number: Number,
        out: &mut Writer<'_>,
        msb: VgprMsb,
    ) {
        let &Word(offset, length, meaning, ..) = word;
        let Modifiers { negate, absolute, sign_extend } = self.modifiers(slot);
        let literal =
            (length == NO_TEXT).then(|| literal::Spelling::new(self.literal(), meaning, number));
        // -1 is another constant than 1 with its sign bit flipped.
        let call = negate
            && !absolute
            && word.register().is_none()
            && literal.as_ref().is_none_or(literal::Spelling::is_bare);

        out.push_if(call, b"neg(");
        out.push_if(negate && !call, b"-");
        out.push_if(sign_extend, b"sext(");
        out.push_if(absolute, b"|");
        match literal {
            Some(literal) => literal.write(out),
            None => out.copy::<80>(text_at(offset), length),
        }
        if msb.0 != 0 {
            write_real_register(word, slot, msb, out);
        }
        out.push_if(absolute && slot.closes, b"|");
        out.push_if(call || sign_extend, b")");
    }

    fn write_image(&self, slot: &Slot, registers: Option<Register>, out: &mut Writer<'_>) {
        let (entry, entries) = match slot.style {
            Style::ImageAddress(entry) => (entry, self.image_entries()),
            _ => (0, 1),
        };
        out.push_if(entries > 1 && entry == 0, b"[");
        if let Some(registers) = registers {
            write_vector(registers, out);
        }
        out.push_if(entries > 1 && entry + 1 == entries, b"]");
    }
}

#[inline(always)]
fn write_number(number: i64, notation: Notation, out: &mut Writer<'_>) {
    match notation {
        Notation::Decimal | Notation::SignedDecimal => out.decimal(number),
        Notation::Hex => out.hex(number as u64),
        Notation::SignedHex => {
            out.push_if(number < 0, b"-");
            out.hex(number.unsigned_abs());
        }
        Notation::Constant => literal::Spelling::bare(number as u64, Number::B32).write(out),
    }
}

fn write_real_register(word: &Word, slot: &Slot, msb: VgprMsb, out: &mut Writer<'_>) {
    let high = slot.msb.map_or(0, |pair| u16::from(msb.0) >> (2 * pair) & 3);
    if let Some(low) = word.register().filter(|low| low.file == RegisterFile::Vector && high != 0) {
        let real = Register { first: low.first | high << 8, ..low };
        if real.first + u16::from(real.count) <= 1024 {
            out.push(b" /*");
            write_vector(real, out);
            out.push(b"*/");
        }
    }
}

/// Spells vector or accumulator registers that no vocabulary holds.
fn write_vector(Register { file, first, count, half }: Register, out: &mut Writer<'_>) {
    out.push(if file == RegisterFile::Accumulator { b"a" } else { b"v" });
    out.push_if(count > 1, b"[");
    out.decimal(first.into());
    if count > 1 {
        out.push(b":");
        out.decimal(i64::from(first) + i64::from(count) - 1);
        out.push(b"]");
    }
    out.push_if(half == Some(Half::Low), b".l");
    out.push_if(half == Some(Half::High), b".h");
}
