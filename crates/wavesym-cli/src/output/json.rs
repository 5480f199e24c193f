//! JSON Lines, written straight into the output. Keys are literals, so they cost one short copy.

use std::borrow::Cow;
use std::fmt::Display;

use wavesym::Decoded;
use wavesym::text::Text;

/// A JSON object that is being written.
pub(crate) struct Row<'a> {
    text: &'a mut Text,
}

/// What a field can hold. `None` is `null`.
pub(crate) trait Value {
    fn write(&self, text: &mut Text);
}

/// Anything that can be displayed, as a JSON string.
pub(crate) struct Shown<T>(pub(crate) T);

/// Text that rows of JSON Lines can be added to.
pub(crate) trait JsonLines {
    /// Adds one line, with the fields that `fill` gives it.
    fn row(&mut self, fill: impl FnOnce(&mut Row)) -> &mut Self;
}

impl JsonLines for Text {
    #[inline]
    fn row(&mut self, fill: impl FnOnce(&mut Row)) -> &mut Self {
        object(self, fill);
        self.push("\n")
    }
}

#[inline]
fn object(text: &mut Text, fill: impl FnOnce(&mut Row)) {
    fill(&mut Row { text: text.push("{") });
    close(text, "}");
}

#[inline]
fn array<T>(
    text: &mut Text,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Text, T),
) {
    text.push("[");
    for item in items {
        write(text, item);
        text.push(",");
    }
    close(text, "]");
}

/// Every member is followed by a comma; the bracket takes the place of the last one.
#[inline]
fn close(text: &mut Text, bracket: &'static str) {
    let written = text.as_bytes();
    text.truncate(written.len() - usize::from(written.ends_with(b",")));
    text.push(bracket);
}

impl Row<'_> {
    #[inline(always)]
    pub(crate) fn field(&mut self, key: &'static str, value: impl Value) -> &mut Self {
        self.member(key, |text| value.write(text))
    }

    /// A field whose value is unknown.
    pub(crate) fn null(&mut self, key: &'static str) -> &mut Self {
        self.member(key, |text| _ = text.push("null"))
    }

    /// A field that holds an object.
    pub(crate) fn object(&mut self, key: &'static str, fill: impl FnOnce(&mut Row)) -> &mut Self {
        self.member(key, |text| object(text, fill))
    }

    /// A field that holds an array of plain values.
    pub(crate) fn values(
        &mut self,
        key: &'static str,
        values: impl IntoIterator<Item: Value>,
    ) -> &mut Self {
        self.member(key, |text| array(text, values, |text, value| value.write(text)))
    }

    /// A field that holds an array, with an object for each item.
    #[inline]
    pub(crate) fn objects<T>(
        &mut self,
        key: &'static str,
        items: impl IntoIterator<Item = T>,
        mut fill: impl FnMut(&mut Row, T),
    ) -> &mut Self {
        self.member(key, |text| {
            array(text, items, |text, item| object(text, |row| fill(row, item)))
        })
    }

    #[inline(always)]
    fn member(&mut self, key: &'static str, write: impl FnOnce(&mut Text)) -> &mut Self {
        // One bounds check for the key and its punctuation, where three pushes would have three.
        self.text.fill(|room: &mut [u8; 64]| {
            room[0] = b'"';
            room[1..][..key.len()].copy_from_slice(key.as_bytes());
            room[1 + key.len()..][..2].copy_from_slice(b"\":");
            key.len() + 3
        });
        write(self.text);
        self.text.push(",");
        self
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Value for $integer {
            #[inline]
            fn write(&self, text: &mut Text) {
                text.decimal(*self);
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, u128, usize, i32, i64);

impl Value for f64 {
    fn write(&self, text: &mut Text) {
        if self.is_finite() {
            text.show(self)
        } else {
            text.push("null")
        };
    }
}

impl Value for bool {
    #[inline]
    fn write(&self, text: &mut Text) {
        if *self {
            text.push("true")
        } else {
            text.push("false")
        };
    }
}

impl Value for str {
    #[inline]
    fn write(&self, text: &mut Text) {
        text.push("\"").json(self).push("\"");
    }
}

impl Value for String {
    fn write(&self, text: &mut Text) {
        self.as_str().write(text);
    }
}

impl Value for Cow<'_, str> {
    fn write(&self, text: &mut Text) {
        self.as_ref().write(text);
    }
}

/// The instruction's text.
impl Value for Decoded<'_> {
    #[inline]
    fn write(&self, text: &mut Text) {
        text.push("\"").instruction_as_json(self).push("\"");
    }
}

impl<T: Display> Value for Shown<T> {
    fn write(&self, text: &mut Text) {
        text.push("\"").show_as_json(&self.0).push("\"");
    }
}

impl<T: Value> Value for Option<T> {
    #[inline]
    fn write(&self, text: &mut Text) {
        match self {
            Some(value) => value.write(text),
            None => _ = text.push("null"),
        }
    }
}

impl<T: Value + ?Sized> Value for &T {
    #[inline]
    fn write(&self, text: &mut Text) {
        (**self).write(text);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;
    use wavesym::text::is_unprintable;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn rows_read_back(
            names in prop::collection::vec("[ -~]{0,40}(?s:.){0,2},?", 0..3),
            number: Option<u64>,
        ) {
            let mut text = Text::new(false);
            text.row(|row| {
                row.field("number", number).values("names", &names).object("empty", |_| ());
                row.objects("shown", &names, |row, name| _ = row.field("name", Shown(name)));
            });
            let line = str::from_utf8(text.as_bytes()).unwrap().strip_suffix('\n').unwrap();
            prop_assert!(!line.contains(is_unprintable));
            let shown: Vec<_> = names.iter().map(|name| json!({ "name": name })).collect();
            let expected = json!({ "number": number, "names": names, "empty": {}, "shown": shown });
            prop_assert_eq!(serde_json::from_str::<serde_json::Value>(line).unwrap(), expected);
        }
    }
}
