//! A report in the formats of other tools.

mod csv;
pub(crate) mod folded;
mod html;
pub(crate) mod json;
mod pprof;
mod viewer;

use std::borrow::Cow;

/// A name with each unprintable character and each of `separators` written as an escape, so that it
/// stays one field on one line, and is harmless on a terminal.
fn printable<'t>(name: &'t str, separators: &[char]) -> Cow<'t, str> {
    let is_special = |c: char| wavesym::text::is_unprintable(c) || separators.contains(&c);
    if !name.contains(is_special) {
        return name.into();
    }
    let escaped = |c: char| if is_special(c) { c.escape_unicode().to_string() } else { c.into() };
    name.chars().map(escaped).collect()
}
