//! JSON's strings, numbers and literals.

use std::borrow::Cow;

use crate::read::decimal;

/// Why bytes do not start with a whole token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NoToken {
    /// The bytes end too soon to tell.
    Short,
    /// They are not a token, whatever follows.
    Invalid,
}

/// The length of the string, number or literal at the start of `bytes`.
///
/// A number is only whole once the byte after it is there.
#[inline(always)]
pub(super) fn scalar(bytes: &[u8]) -> Result<usize, NoToken> {
    match bytes {
        [b'0'..=b'9', b',' | b'}' | b']' | b'\n', ..] => Ok(1),
        [b'"', ..] => string(bytes),
        [b'1'..=b'9', ..] => {
            let end = digits(bytes, 1)?;
            if matches!(bytes[end], b'.' | b'e' | b'E') { number(bytes) } else { Ok(end) }
        }
        [b'0', ..] | [b'-', b'0'..=b'9', ..] => number(bytes),
        _ => literal(bytes),
    }
}

/// An array of just `N` whole numbers from 0 up at the start of `bytes`, and its length.
#[inline(always)]
pub(super) fn unsigned_row<const N: usize>(bytes: &[u8]) -> Option<([u64; N], usize)> {
    let mut rest = bytes.strip_prefix(b"[")?;
    let mut row = [0_u64; N];
    for (index, value) in row.iter_mut().enumerate() {
        let start = past_space(rest);
        rest = start;
        while let [digit @ b'0'..=b'9', after @ ..] = rest {
            *value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            rest = after;
        }
        // Nineteen digits cannot overflow.
        if !matches!((start.len() - rest.len(), start), (1, _) | (2..=19, [b'1'..=b'9', ..])) {
            return None;
        }
        rest = past_space(rest).strip_prefix(if index + 1 < N { b"," } else { b"]" })?;
    }
    Some((row, bytes.len() - rest.len()))
}

#[inline(always)]
fn past_space(mut bytes: &[u8]) -> &[u8] {
    while let [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] = bytes {
        bytes = rest;
    }
    bytes
}

/// Where the digits from `at` on end.
#[inline(always)]
fn digits(bytes: &[u8], at: usize) -> Result<usize, NoToken> {
    let not_digit = |word: u64| below(word, b'0') | (word.wrapping_add(each(0x46)) | word) & HIGH;
    find(bytes, at, not_digit)
}

fn number(bytes: &[u8]) -> Result<usize, NoToken> {
    let some_digits = |at| digits(bytes, at).and_then(|end| valid(end > at, end));
    let first = usize::from(bytes[0] == b'-');
    let mut end = some_digits(first)?;
    valid(bytes[first] != b'0' || end == first + 1, end)?;
    if bytes[end] == b'.' {
        end = some_digits(end + 1)?;
    }
    if matches!(bytes[end], b'e' | b'E') {
        end = some_digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Ok(end)
}

/// The last three are not JSON, but Python and other writers use them for special floats.
fn literal(bytes: &[u8]) -> Result<usize, NoToken> {
    let words: [&[u8]; 6] = [b"true", b"false", b"null", b"NaN", b"Infinity", b"-Infinity"];
    match words.iter().find(|word| bytes.starts_with(word)) {
        Some(word) => Ok(word.len()),
        None if words.iter().any(|word| word.starts_with(bytes)) => Err(NoToken::Short),
        None => Err(NoToken::Invalid),
    }
}

#[inline]
fn string(bytes: &[u8]) -> Result<usize, NoToken> {
    let special = |w: u64| below(w ^ each(b'"'), 1) | below(w ^ each(b'\\'), 1) | below(w, b' ');
    let mut at = 1;
    loop {
        at = find(bytes, at, special)?;
        at += match &bytes[at..] {
            [b'"', ..] => return Ok(at + 1),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', hex @ ..] => valid(hex.iter().take(4).all(u8::is_ascii_hexdigit), 6)?,
            [b'\\'] => return Err(NoToken::Short),
            _ => return Err(NoToken::Invalid),
        };
    }
}

fn valid(condition: bool, length: usize) -> Result<usize, NoToken> {
    if condition { Ok(length) } else { Err(NoToken::Invalid) }
}

const HIGH: u64 = each(0x80);

const fn each(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Sets the high bit of the first byte of `word` that is below `bound`, and of none before it.
const fn below(word: u64, bound: u8) -> u64 {
    word.wrapping_sub(each(bound)) & !word & HIGH
}

/// The first byte from `at` on whose high bit `mark` sets, looking at eight bytes at a time. The
/// end is padded with zeros, so `mark` must stop at a zero.
#[inline(always)]
fn find(bytes: &[u8], mut at: usize, mark: impl Fn(u64) -> u64) -> Result<usize, NoToken> {
    loop {
        let rest = bytes.get(at..).ok_or(NoToken::Short)?;
        let word =
            rest.first_chunk().map_or_else(|| padded(rest), |word| u64::from_le_bytes(*word));
        let marks = mark(word);
        if marks != 0 {
            let found = at + marks.trailing_zeros() as usize / 8;
            return if found < bytes.len() { Ok(found) } else { Err(NoToken::Short) };
        }
        at += 8;
    }
}

#[cold]
fn padded(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// A string, number or literal, as it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar<'a>(pub(super) &'a [u8]);

impl<'a> Scalar<'a> {
    /// The token itself; a string has its quotes and escapes.
    pub fn raw(self) -> &'a [u8] {
        self.0
    }

    /// The value of a whole number that is not negative.
    #[inline]
    pub fn u64(self) -> Option<u64> {
        decimal(self.0)
    }

    /// The value of a whole number.
    #[inline]
    pub fn i64(self) -> Option<i64> {
        match self.0 {
            [b'-', digits @ ..] => 0i64.checked_sub_unsigned(decimal(digits)?),
            digits => decimal(digits)?.try_into().ok(),
        }
    }

    /// The text of a string. Bytes that are not UTF-8, as paths may have, are replaced.
    pub fn str(self) -> Option<Cow<'a, str>> {
        let [b'"', text @ .., b'"'] = self.0 else { return None };
        match str::from_utf8(text) {
            Ok(text) if !text.contains('\\') => Some(text.into()),
            _ => {
                serde_json::from_str::<String>(&String::from_utf8_lossy(self.0)).ok().map(Cow::from)
            }
        }
    }
}
