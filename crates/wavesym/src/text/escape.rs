//! Quick tests for text that can reach a terminal or a JSON string as it is.

/// Whether these bytes are printable ASCII, as nearly all names are.
#[inline]
pub(super) fn is_plain(bytes: &[u8]) -> bool {
    none(bytes, is_outside_printable_ascii)
}

/// Whether these bytes can stand between the quotes of a JSON string.
#[inline]
pub(super) fn is_plain_json(bytes: &[u8]) -> bool {
    none(bytes, |byte| is_outside_printable_ascii(byte) | (byte == b'"') | (byte == b'\\'))
}

#[inline]
fn is_outside_printable_ascii(byte: u8) -> bool {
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
