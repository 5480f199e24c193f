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

fn is_unprintable(byte: u8) -> bool {
    !(b' '..=b'~').contains(&byte)
}

/// Whether no byte is special. It has no early exit and no scalar tail, so that it is vectorised.
#[inline]
fn none(bytes: &[u8], is_special: impl Fn(u8) -> bool) -> bool {
    const LANES: usize = 16;
    let Some(last) = bytes.last_chunk::<LANES>() else {
        return !bytes.iter().any(|&byte| is_special(byte));
    };
    let mut found = last.map(&is_special);
    for chunk in bytes.as_chunks::<LANES>().0 {
        for (found, &byte) in found.iter_mut().zip(chunk) {
            *found |= is_special(byte);
        }
    }
    found == [false; LANES]
}
