//! Appends text to a fixed buffer, by copies of fixed length and without `core::fmt`.

use crate::tables::{LONGEST_WORD, Text, text_at};

/// Room for any instruction's text, and for the padding that fast printing writes past its end.
pub const TEXT_CAPACITY: usize = LONGEST_TEXT + 1 + LONGEST_COPY;

/// One less than a power of two, so that masking with it replaces a bounds check. The longest real
/// text, a scaled WMMA with every modifier, is under 450 bytes.
const LONGEST_TEXT: usize = 511;
const LONGEST_COPY: usize = LONGEST_WORD as usize;

pub(super) struct Writer<'b> {
    buffer: &'b mut [u8; TEXT_CAPACITY],
    length: usize,
}

impl<'b> Writer<'b> {
    #[inline(always)]
    pub(super) fn new(buffer: &'b mut [u8; TEXT_CAPACITY]) -> Self {
        Self { buffer, length: 0 }
    }

    #[inline(always)]
    pub(super) fn length(&self) -> usize {
        self.length & LONGEST_TEXT
    }

    /// Stores all `N` bytes, and keeps the first `length`.
    #[inline(always)]
    fn store<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        let rest = self.buffer.get_mut(self.length & LONGEST_TEXT..);
        if let Some(room) = rest.and_then(|rest| rest.first_chunk_mut()) {
            *room = *bytes;
        }
        self.length += length;
    }

    /// Appends the first `length` bytes of a padded text.
    #[inline(always)]
    pub(super) fn copy<const N: usize>(&mut self, padded: Option<&[u8; N]>, length: u8) {
        if let Some(bytes) = padded {
            self.store(bytes, length.into());
        }
    }

    #[inline(always)]
    pub(super) fn text(&mut self, Text(offset, length): Text) {
        self.copy::<16>(text_at(offset.into()), length);
    }

    /// Appends any piece of the shared text.
    #[inline(always)]
    pub(super) fn word(&mut self, offset: u32, length: u8) {
        // Nearly all words are short, and the longest copy takes several times as long.
        if length <= 32 {
            self.copy::<32>(text_at(offset), length);
        } else {
            self.copy::<LONGEST_COPY>(text_at(offset), length);
        }
    }

    #[inline(always)]
    pub(super) fn push<const N: usize>(&mut self, bytes: &[u8; N]) {
        self.store(bytes, N);
    }

    #[inline(always)]
    pub(super) fn push_if<const N: usize>(&mut self, wanted: bool, bytes: &[u8; N]) {
        self.store(bytes, if wanted { N } else { 0 });
    }

    pub(super) fn push_str(&mut self, text: &str) {
        text.bytes().for_each(|byte| self.push(&[byte]));
    }

    /// Appends a number of at most eight digits, which is as many as any field has.
    #[inline(always)]
    pub(super) fn decimal(&mut self, number: i64) {
        self.push_if(number < 0, b"-");
        let number = number.unsigned_abs() % 100_000_000;
        // Splits 8 digits into 2 x 4, 4 x 2 and 8 x 1, each step dividing all parts at once.
        let fours = (number / 10_000) | (number % 10_000) << 32;
        let hundreds = (fours * 5243) >> 19 & 0x0000_007f_0000_007f;
        let twos = hundreds | (fours - 100 * hundreds) << 16;
        let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
        let digits = tens | (twos - 10 * tens) << 8;
        self.significant(digits, digits + ASCII_ZEROS);
    }

    #[inline(always)]
    pub(super) fn hex(&mut self, number: u64) {
        self.push(b"0x");
        let (high, low) = (hex_digits((number >> 32) as u32), hex_digits(number as u32));
        if number >> 32 == 0 {
            self.significant(low, hex_letters(low));
        } else {
            self.significant(high, hex_letters(high));
            self.push(&hex_letters(low).to_le_bytes());
        }
    }

    /// Appends eight `characters`, first one lowest, less those for leading zeros in `digits`.
    #[inline(always)]
    fn significant(&mut self, digits: u64, characters: u64) {
        let zeros = (digits | 1 << 56).trailing_zeros() / 8;
        self.store(&(characters >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize);
    }
}

const ASCII_ZEROS: u64 = u64::from_le_bytes(*b"00000000");

/// Each hex digit in a byte of its own, the first lowest.
#[inline(always)]
fn hex_digits(number: u32) -> u64 {
    let number = u64::from(number);
    let number = (number | number << 16) & 0x0000_ffff_0000_ffff;
    let number = (number | number << 8) & 0x00ff_00ff_00ff_00ff;
    ((number | number << 4) & 0x0f0f_0f0f_0f0f_0f0f).swap_bytes()
}

#[inline(always)]
fn hex_letters(digits: u64) -> u64 {
    let above_nine = (digits + 0x0606_0606_0606_0606) >> 4 & 0x0101_0101_0101_0101;
    digits + ASCII_ZEROS + above_nine * u64::from(b'a' - b'0' - 10)
}
