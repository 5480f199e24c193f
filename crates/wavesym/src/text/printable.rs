//! Text from an input, on its way to a person.

use std::fmt::{self, Display, Write};

/// Whether a character could move the cursor, start an escape sequence or reorder a line. Names and
/// paths are as the input has them, so show these escaped.
///
/// ```
/// # use wavesym::text::is_unprintable;
/// assert!(is_unprintable('\x1b') && !is_unprintable('é'));
/// ```
#[inline]
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Shows a message that may quote names from an input. What [is unprintable](is_unprintable) is
/// escaped, and each line after the first is indented, so that none can pass for another message.
///
/// ```
/// let message = wavesym::Printable("cannot read a\x1b[2J\nerror: b");
/// assert_eq!(message.to_string(), "cannot read a\\u{1b}[2J\n  error: b");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Printable<T>(pub T);

impl<T: Display> Display for Printable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, line) in self.0.to_string().split_terminator('\n').enumerate() {
            if number > 0 {
                f.write_str(if line.starts_with("  ") { "\n" } else { "\n  " })?;
            }
            line.chars().try_for_each(|character| match is_unprintable(character) {
                true => character.escape_default().fmt(f),
                false => f.write_char(character),
            })?;
        }
        Ok(())
    }
}
