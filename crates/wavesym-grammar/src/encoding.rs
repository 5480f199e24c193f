//! Machine code as people type it, and as LLVM's tools print it.

use crate::syntax::from_digits;

/// A piece of a line is neither a byte nor a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("'{found:.40}' is neither a byte (0x1f) nor a word of 8 hex digits (BF810000)")]
#[non_exhaustive]
pub struct EncodingError<'a> {
    /// The piece.
    pub found: &'a str,
}

/// The bytes that a line spells, in the order of their addresses.
///
/// It may hold bytes (`0x01`, `01`) and words of 8 digits, which are little-endian, between spaces,
/// commas and brackets. `#` starts a comment. Of a whole line from `llvm-objdump` or
/// `llvm-mc --show-encoding`, only the encoding is read.
///
/// ```
/// use wavesym_grammar::encoded_bytes;
///
/// for line in ["[0x00,0x00,0x81,0xbf]", "BF810000", "s_endpgm // 000000001B6C: BF810000"] {
///     assert!(encoded_bytes(line).eq([0x00, 0x00, 0x81, 0xbf].map(Ok)));
/// }
/// ```
pub fn encoded_bytes(line: &str) -> impl Iterator<Item = Result<u8, EncodingError<'_>>> {
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '[' | ']' | '"');
    let pieces = encoding_in(line).split(is_separator).filter(|piece| !piece.is_empty());
    pieces.flat_map(|found| {
        let (bytes, count) = match number(found) {
            Some((value, count)) => (value.to_le_bytes().map(Ok), count),
            None => ([Err(EncodingError { found }); 4], 1),
        };
        bytes.into_iter().take(count)
    })
}

fn encoding_in(line: &str) -> &str {
    let before = |text, end: char| str::split_once(text, end).map_or(text, |(start, _)| start);
    let line = before(line, '#');
    if !line.contains(':') {
        return line;
    }
    let of_llvm_mc = line.split_once("encoding:");
    let of_objdump = || line.split_once("//")?.1.split_once(':');
    of_llvm_mc.or_else(of_objdump).map_or(line, |(_, encoding)| before(encoding, '<'))
}

/// A piece's value, and how many bytes it stands for.
fn number(piece: &str) -> Option<(u32, usize)> {
    let prefixed = piece.strip_prefix("0x").or_else(|| piece.strip_prefix("0X"));
    let digits = prefixed.unwrap_or(piece);
    let count = match digits.len() {
        1 if prefixed.is_some() => 1,
        2 => 1,
        8 => 4,
        _ => return None,
    };
    Some((from_digits(digits.as_bytes(), 16)?.try_into().ok()?, count))
}
