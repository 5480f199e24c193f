//! From an [`Instruction`] to LLVM's text.

mod literal;
mod writer;

use ascii::{AsciiChar, AsciiStr};
pub use writer::TEXT_CAPACITY;
use writer::Writer;

use crate::read::Reading;
use crate::tables::{ListingFlow, NO_TEXT, Notation, Number, Slot, Step, Style, Word, text_at};
use crate::{Half, Instruction, Modifiers, Register, RegisterFile};

/// The caller's room for an instruction's text.
#[derive(Clone, Debug)]
#[repr(align(16))]
pub struct TextBuffer {
    bytes: [u8; TEXT_CAPACITY],
    /// The same text as ASCII characters. Copying into these is quicker than checking for UTF-8.
    characters: [[AsciiChar; 64]; TEXT_CAPACITY / 64],
}

impl TextBuffer {
    /// An empty buffer.
    pub const fn new() -> Self {
        Self { bytes: [0; _], characters: [[AsciiChar::Null; _]; _] }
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct VgprMsb(u8);

impl VgprMsb {
    /// From the low byte of the operand of `s_set_vgpr_msb`.
    pub const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    /// That byte.
    pub const fn bits(self) -> u8 {
        self.0
    }

    /// The bits that hold for the instruction after this one.
    #[inline]
    pub fn after(self, instruction: &Instruction) -> Self {
        match instruction.layout.flow {
            ListingFlow::SetsVgprMsb => Self(instruction.bits.low as u8),
            ListingFlow::Ends | ListingFlow::Jumps => Self(0),
            ListingFlow::Continues | ListingFlow::Calls => self,
        }
    }

    /// The bits that this instruction chooses, if it is `s_set_vgpr_msb`. Unlike a listing, which
    /// starts each block afresh as compilers do, the hardware keeps them across branches.
    #[inline]
    pub fn set_by(instruction: &Instruction) -> Option<Self> {
        let is_setter = instruction.layout.flow == ListingFlow::SetsVgprMsb;
        is_setter.then_some(Self(instruction.bits.low as u8))
    }

    /// What this pair of bits adds to a register's number.
    #[inline(always)]
    pub(crate) fn high_bits(self, pair: Option<u8>) -> u16 {
        pair.map_or(0, |pair| (u16::from(self.0) >> (2 * pair) & 3) << 8)
    }
}

impl Instruction {
    /// Prints the instruction.
    #[inline]
    pub fn format<'b>(&self, buffer: &'b mut TextBuffer) -> &'b str {
        let length = self.write(&mut buffer.bytes);
        let blocks = buffer.bytes.as_chunks::<64>().0.iter().zip(&mut buffer.characters);
        for (bytes, characters) in blocks.take(length.div_ceil(64)) {
            *characters = bytes.map(|byte| AsciiChar::from_ascii(byte & 0x7f).unwrap_or_default());
        }
        let text = buffer.characters.as_flattened().get(..length).unwrap_or_default();
        <&AsciiStr>::from(text).as_str()
    }

    /// Prints the instruction at the start of `out`, and gives the text's length.
    ///
    /// The text is printable ASCII without a backslash. Bytes after it may be overwritten too.
    pub fn write(&self, out: &mut [u8; TEXT_CAPACITY]) -> usize {
        // This loop calls nothing that returns to it, which keeps all its state in registers.
        let mut out = self.start(out);
        let mut steps = self.head();
        while let [step, rest @ ..] = steps {
            if !self.copy_ready_text::<16>(step, &mut out) {
                return self.write_rest(steps, out);
            }
            steps = rest;
        }
        if self.has_tail() { self.write_rest(&[], out) } else { out.length() }
    }

    /// Like [`write`](Self::write), for a listing: follows `s_set_vgpr_msb` in `msb`, and adds the
    /// real register as llvm-objdump does, `v1 /*v257*/`.
    #[inline]
    pub fn write_in_listing(&self, msb: &mut VgprMsb, out: &mut [u8; TEXT_CAPACITY]) -> usize {
        let length = if msb.0 == 0 {
            self.write(out)
        } else {
            let write = |out, slot| self.write_operand(slot, *msb, out);
            self.slots().fold(self.start(out), write).length()
        };
        *msb = msb.after(self);
        length
    }

    #[inline(always)]
    fn start<'b>(&self, out: &'b mut [u8; TEXT_CAPACITY]) -> Writer<'b> {
        let mut out = Writer::new(out);
        out.copy(self.form.padded_mnemonic(), self.form.mnemonic_length);
        out
    }

    #[inline(always)]
    fn has_tail(&self) -> bool {
        self.bits.low & self.layout.tail_bits != 0
    }

    /// Prints the operands in `head`, and then those of the tail. Gives the text's length.
    #[inline(never)]
    fn write_rest(&self, head: &'static [Step], out: Writer<'_>) -> usize {
        let write = |out, step| self.write_step(step, out);
        let out = head.iter().fold(out, write);
        if self.has_tail() { self.tail().fold(out, write) } else { out }.length()
    }

    #[inline(always)]
    fn write_step<'b>(&self, step: &Step, mut out: Writer<'b>) -> Writer<'b> {
        if !self.copy_ready_text::<32>(step, &mut out)
            && let Some(slot) = self.slot(step)
        {
            return self.write_operand(slot, VgprMsb(0), out);
        }
        out
    }

    /// Copies the operand's text, if it is ready-made and fits `N` bytes with its lead.
    #[inline(always)]
    fn copy_ready_text<const N: usize>(&self, step: &Step, out: &mut Writer<'_>) -> bool {
        if let Some(&Word { offset, length, .. }) = self.ready_word(step, N as u8 - 2)
            && let text @ Some(_) = text_at::<N>(offset.wrapping_sub(step.lead.into()))
        {
            out.copy(text, step.lead.wrapping_add(length));
            return true;
        }
        false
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
        let &Word { offset, length, meaning, .. } = word;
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
            None => out.word(offset, length),
        }
        if msb.0 != 0 {
            write_real_register(word, slot, msb, out);
        }
        out.push_if(absolute, b"|");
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
    let high = msb.high_bits(slot.msb);
    if let Some(low) = word.register().filter(|low| low.file == RegisterFile::Vector && high != 0) {
        let real = Register { first: low.first | high, ..low };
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
