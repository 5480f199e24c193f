//! Text from an input, on its way to a person.

/// Whether a character could move the cursor, start an escape sequence or reorder a line. Names and
/// paths are as the input has them, so show these escaped.
///
/// ```
/// assert!(wavesym::is_unprintable('\x1b') && !wavesym::is_unprintable('é'));
/// ```
#[inline]
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
