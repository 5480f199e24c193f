//! Which characters may not reach a terminal or a JSON string as they are.

/// Whether a character could move the cursor, start an escape sequence or reorder a line.
pub(super) fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether these bytes are printable ASCII, as nearly all names are.
#[inline]
pub(super) fn is_plain(bytes: &[u8]) -> bool {
    none(bytes, is_unprintable)
}

/// Whether these bytes can stand between the quotes of a JSON string.
#[inline]
pub(super) fn is_plain_json(bytes: &[u8]) -> bool {
    none(bytes, |byte| is_unprintable(byte) | (byte == b'"') | (byte == b'\\'))
}

#[inline]
fn is_unprintable(byte: u8) -> bool {
    !(b' '..=b'~').contains(&byte)
}

/// Whether no byte is special. A chunk has no early exit, so it is tested at once, and the last
/// one overlaps the others, so there is no tail.
#[inline(always)]
fn none(bytes: &[u8], is_special: impl Fn(u8) -> bool) -> bool {
    let any = |chunk: &[u8; 16]| chunk.iter().fold(false, |any, &byte| any | is_special(byte));
    match bytes.last_chunk() {
        Some(last) => !any(last) && !bytes.as_chunks().0.iter().any(any),
        None => !bytes.iter().any(|&byte| is_special(byte)),
    }
}
