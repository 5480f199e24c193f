//! JSON Lines, written straight into the output. Keys are literals, so they cost one short copy.

use std::borrow::Cow;
use std::fmt::Display;

use wavesym::{Decoded, is_unprintable};

use super::escape::is_plain_json;
use super::text::Text;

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

impl Text {
    /// One line of JSON Lines, with the fields that `fill` adds.
    #[inline]
    pub(crate) fn row(&mut self, fill: impl FnOnce(&mut Row)) -> &mut Self {
        self.object(fill).push("\n")
    }

    #[inline]
    fn object(&mut self, fill: impl FnOnce(&mut Row)) -> &mut Self {
        self.push("{");
        fill(&mut Row { text: self });
        self.close("}")
    }

    #[inline]
    fn array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.push("[");
        for item in items {
            write(self, item);
            self.push(",");
        }
        self.close("]");
    }

    /// Every member is followed by a comma; the bracket takes the place of the last one.
    #[inline]
    fn close(&mut self, bracket: &'static str) -> &mut Self {
        self.truncate(self.len() - usize::from(self.as_bytes().ends_with(b",")));
        self.push(bracket)
    }

    #[inline]
    fn string_contents(&mut self, string: &str) {
        if is_plain_json(string.as_bytes()) {
            self.raw(string.as_bytes());
        } else {
            self.escaped_json(string);
        }
    }

    #[cold]
    fn escaped_json(&mut self, string: &str) {
        for character in string.chars() {
            match character {
                '"' => self.push("\\\""),
                '\\' => self.push("\\\\"),
                _ if is_unprintable(character) => self.push("\\u").hex_digits(character.into(), 4),
                _ => self.raw(character.encode_utf8(&mut [0; 4]).as_bytes()),
            };
        }
    }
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
        self.member(key, |text| _ = text.object(fill))
    }

    /// A field that holds an array of plain values.
    pub(crate) fn values(
        &mut self,
        key: &'static str,
        values: impl IntoIterator<Item: Value>,
    ) -> &mut Self {
        self.member(key, |text| text.array(values, |text, value| value.write(text)))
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
            text.array(items, |text, item| _ = text.object(|row| fill(row, item)))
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
        text.push("\"").string_contents(self);
        text.push("\"");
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
        // Only a swizzle pattern needs escaping.
        let mut is_plain = true;
        text.push("\"").fill(|room| {
            let length = Decoded::write(self, room);
            is_plain = is_plain_json(&room[..length]);
            if is_plain { length } else { 0 }
        });
        if !is_plain {
            text.pieces(self, Text::string_contents);
        }
        text.push("\"");
    }
}

impl<T: Display> Value for Shown<T> {
    fn write(&self, text: &mut Text) {
        text.push("\"").pieces(&self.0, Text::string_contents).push("\"");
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
