//! JSON that is harmless on a terminal, and inside an HTML page.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use wavesym::text::is_unprintable;

/// Writes `value` with each unprintable character as an escape. JSON itself escapes only some.
pub(crate) fn write(out: impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, Escaping(is_unprintable)))?)
}

/// The same for a `script` element, which no string can end without a `<`.
pub(super) fn write_in_page(out: impl Write, value: &impl Serialize) -> io::Result<()> {
    let escaping = Escaping(|c| c == '<' || is_unprintable(c));
    Ok(value.serialize(&mut Serializer::with_formatter(out, escaping))?)
}

struct Escaping<F>(F);

impl<F: Fn(char) -> bool> Formatter for Escaping<F> {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        while let Some((at, special)) = text.char_indices().find(|&(_, c)| self.0(c)) {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(special))?;
            text = &text[at + special.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}
