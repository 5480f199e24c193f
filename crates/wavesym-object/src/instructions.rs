//! Decoding forward through code, past whatever cannot be decoded.

use core::fmt;
use core::iter::FusedIterator;

use wavesym_elf::ElfAddress;
use wavesym_isa::{DecodeError, Decoder, Instruction, TEXT_CAPACITY, VgprMsb};

/// Instructions are whole words, so decoding resumes one word after invalid bytes.
const WORD: usize = 4;

/// The instructions of some code, in order.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    decoder: Decoder,
    address: ElfAddress,
    bytes: &'a [u8],
    /// How many of `bytes` lie past the last place where an instruction may start.
    spare: usize,
}

/// An instruction or an invalid word, and where it lies.
#[derive(Clone, Copy, Debug)]
pub struct Decoded<'a> {
    /// The address of its first byte.
    pub address: ElfAddress,
    /// Its encoding; for what is no instruction, 4 bytes or all that were left.
    pub bytes: &'a [u8],
    /// The instruction, or why the bytes are invalid.
    pub instruction: Result<Instruction, DecodeError>,
}

impl<'a> Instructions<'a> {
    /// Decodes `bytes`, the first of which lies at `address`.
    pub fn new(decoder: Decoder, bytes: &'a [u8], address: ElfAddress) -> Self {
        Self { decoder, address, bytes, spare: 0 }
    }

    /// Gives with each instruction what `s_set_vgpr_msb` has chosen for it, as a listing follows
    /// that. An instruction's [registers](Instruction::registers) depend on it.
    pub fn with_vgpr_msb(self) -> impl Iterator<Item = (Decoded<'a>, VgprMsb)> {
        self.scan(VgprMsb::default(), |msb, decoded| {
            let before = *msb;
            *msb = decoded.instruction.map_or(before, |known| before.after(&known));
            Some((decoded, before))
        })
    }

    /// Stops before the first instruction that starts at or after `end`.
    pub fn before(self, end: ElfAddress) -> Self {
        let wanted = end.offset_from(self.address).unwrap_or(0).try_into().unwrap_or(usize::MAX);
        Self { spare: self.spare.max(self.bytes.len().saturating_sub(wanted)), ..self }
    }

    /// Goes on at `address`, which must not lie behind.
    pub(crate) fn skip_to(&mut self, address: ElfAddress) {
        let distance = address.offset_from(self.address).unwrap_or(0);
        self.bytes =
            self.bytes.get(distance.try_into().unwrap_or(usize::MAX)..).unwrap_or_default();
        self.address = self.address.max(address);
    }

    /// What each word that passes `test` decodes to, whether or not an instruction starts there.
    pub(crate) fn at_words(&self, test: impl Fn(u32) -> bool) -> impl Iterator<Item = Instruction> {
        let length = self.bytes.len().saturating_sub(self.spare);
        let words = self.bytes.as_chunks::<WORD>().0.iter().take(length / WORD).enumerate();
        let chosen = words.filter(move |(_, word)| test(u32::from_le_bytes(**word)));
        chosen.filter_map(|(index, _)| self.decoder.decode(self.bytes.get(index * WORD..)?).ok())
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Decoded<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Decoded<'a>> {
        if self.bytes.len() <= self.spare {
            return None;
        }
        let decoded = Decoded::first(&self.decoder, self.bytes, self.address);
        self.bytes = self.bytes.get(decoded.bytes.len()..).unwrap_or_default();
        self.address.0 = self.address.0.wrapping_add(decoded.bytes.len() as u64);
        Some(decoded)
    }
}

impl FusedIterator for Instructions<'_> {}

impl<'a> Decoded<'a> {
    #[inline(always)]
    pub(crate) fn first(decoder: &Decoder, bytes: &'a [u8], address: ElfAddress) -> Self {
        let instruction = decoder.decode(bytes);
        let size = instruction.as_ref().map_or(WORD, Instruction::size);
        Self { address, bytes: bytes.get(..size).unwrap_or(bytes), instruction }
    }

    /// Where it goes, if it is a direct branch or call.
    #[inline]
    pub fn branch_target(&self) -> Option<ElfAddress> {
        self.instruction.as_ref().ok()?.branch_target(self.address.0).map(ElfAddress)
    }

    /// Prints at the start of `out`, and gives the length: LLVM's text or, for what is no
    /// instruction, the directive that would assemble to it. See [`Instruction::write`].
    #[inline]
    pub fn write(&self, out: &mut [u8; TEXT_CAPACITY]) -> usize {
        match &self.instruction {
            Ok(instruction) => instruction.write(out),
            Err(_) => write_data(self.bytes, out),
        }
    }
}

/// The text that [`write`](Decoded::write) gives.
impl fmt::Display for Decoded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = [0; TEXT_CAPACITY];
        let length = self.write(&mut text);
        f.pad(text.get(..length).and_then(|text| str::from_utf8(text).ok()).unwrap_or_default())
    }
}

/// `.long 0x04030201`, or `.byte 0x01, 0x02` for less than a word.
#[cold]
fn write_data(bytes: &[u8], out: &mut [u8; TEXT_CAPACITY]) -> usize {
    let mut length = 0;
    let mut push = |prefix: &[u8], byte: u8| {
        let digits = [byte >> 4, byte & 0xf].map(|n| n + if n < 10 { b'0' } else { b'a' - 10 });
        for (slot, &character) in out.iter_mut().skip(length).zip(prefix.iter().chain(&digits)) {
            *slot = character;
            length += 1;
        }
    };
    match bytes.first_chunk::<WORD>() {
        Some(word) => (0..)
            .zip(word.iter().rev())
            .for_each(|(n, &byte)| push(if n == 0 { b".long 0x" } else { b"" }, byte)),
        None => (0..)
            .zip(bytes)
            .for_each(|(n, &byte)| push(if n == 0 { b".byte 0x" } else { b", 0x" }, byte)),
    }
    length
}
