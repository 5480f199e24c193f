//! A buffer of output, quick to append to, in which names from an input stay mere text.

use std::fmt::{self, Display, Write};
use std::ops::Range;

use super::escape::{is_plain, is_plain_json};
use super::is_unprintable;
use crate::Decoded;

/// What a piece of text is, which decides its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Ordinary text.
    Plain,
    /// A heading, or a matrix instruction.
    Heading,
    /// A function's name.
    Function,
    /// A file and line.
    Location,
    /// A label, or a branch.
    Label,
    /// An address, or a wait.
    Address,
    /// An instruction that reaches memory.
    Memory,
    /// What the eye may skip.
    Faint,
    /// Good news.
    Good,
    /// What deserves a second look.
    Warning,
    /// What is wrong.
    Error,
}

impl Style {
    fn sequence(self) -> &'static str {
        match self {
            Self::Plain => "\x1b[0m",
            Self::Heading => "\x1b[1m",
            Self::Function => "\x1b[1;34m",
            Self::Location => "\x1b[32m",
            Self::Label => "\x1b[35m",
            Self::Address => "\x1b[33m",
            Self::Memory => "\x1b[36m",
            Self::Faint => "\x1b[2m",
            Self::Good => "\x1b[1;32m",
            Self::Warning => "\x1b[1;33m",
            Self::Error => "\x1b[1;31m",
        }
    }
}

/// Output in the making. Its methods append, and chain.
pub struct Text {
    /// Longer than the text, so that fixed-size copies may run past the text's end.
    room: Vec<u8>,
    len: usize,
    colour: bool,
    outlet: Option<(usize, Outlet)>,
}

/// Takes a text's bytes whenever it has outgrown its limit, even within one line.
type Outlet = Box<dyn FnMut(&[u8]) + Send>;

impl Text {
    /// An empty text, which has terminal colours or not.
    pub fn new(colour: bool) -> Self {
        Self { room: Vec::new(), len: 0, colour, outlet: None }
    }

    /// From now on, hands all that it has to `take` whenever it outgrows about `limit` bytes.
    pub fn set_outlet(&mut self, limit: usize, take: impl FnMut(&[u8]) + Send + 'static) {
        self.outlet = Some((limit, Box::new(take)));
    }

    /// Whether its styles show.
    #[inline]
    pub fn has_colour(&self) -> bool {
        self.colour
    }

    /// The text so far.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.room[..self.len]
    }

    /// Takes back all but the first `len` bytes.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Our own words, as they are.
    #[inline(always)]
    pub fn push(&mut self, literal: &'static str) -> &mut Self {
        self.raw(literal.as_bytes())
    }

    /// A name or path from an input. Control characters and invalid UTF-8 are spelled out.
    #[inline]
    pub fn name(&mut self, name: impl AsRef<[u8]>) -> &mut Self {
        let name = name.as_ref();
        if is_plain(name) { self.raw(name) } else { self.escaped(name) }
    }

    /// Anything that can be displayed, escaped like a name: slower, but takes `format_args!`.
    pub fn show(&mut self, value: impl Display) -> &mut Self {
        self.pieces(value, |text, piece| _ = text.name(piece))
    }

    /// [`show`](Self::show), and a line end.
    pub fn line(&mut self, value: impl Display) -> &mut Self {
        self.show(value).push("\n")
    }

    /// [`show`](Self::show), in a style.
    pub fn styled(&mut self, style: Style, value: impl Display) -> &mut Self {
        self.style(style).show(value).style(Style::Plain)
    }

    /// Sets the style of what follows, until [`Style::Plain`].
    #[inline]
    pub fn style(&mut self, style: Style) -> &mut Self {
        if self.colour { self.push(style.sequence()) } else { self }
    }

    /// A number in decimal.
    #[inline]
    pub fn decimal(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.raw(itoa::Buffer::new().format(number).as_bytes())
    }

    /// A number in hex, after `0x`.
    #[inline]
    pub fn hex(&mut self, number: u64) -> &mut Self {
        self.push("0x").hex_digits(number, 1)
    }

    /// A number in hex, with zeros in front to make at least `width` digits, of 16 at most.
    #[inline(always)]
    pub fn hex_digits(&mut self, number: u64, width: usize) -> &mut Self {
        let digits = hex_width(number).max(width).min(16);
        self.fill(|room: &mut [u8; 16]| {
            let first = number << (64 - 4 * digits);
            room[..8].copy_from_slice(&eight_hex_digits((first >> 32) as u32));
            room[8..].copy_from_slice(&eight_hex_digits(first as u32));
            digits
        })
    }

    /// This many spaces.
    #[inline]
    pub fn spaces(&mut self, count: usize) -> &mut Self {
        self.reserve(count).fill(b' ');
        self.len += count;
        self
    }

    /// Lends `write` the next `N` bytes, and keeps as many of them as it says. Nothing is escaped.
    #[inline(always)]
    pub fn fill<const N: usize>(&mut self, write: impl FnOnce(&mut [u8; N]) -> usize) -> &mut Self {
        let room = self.reserve(N).try_into().expect("N bytes were reserved");
        self.len += write(room).min(N);
        self
    }

    /// Bytes that need no escaping, or have had it.
    #[inline(always)]
    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.reserve(bytes.len()).copy_from_slice(bytes);
        self.len += bytes.len();
        self
    }

    /// A string as it stands between the quotes in JSON.
    #[inline]
    pub fn json(&mut self, string: &str) -> &mut Self {
        if is_plain_json(string.as_bytes()) {
            self.raw(string.as_bytes())
        } else {
            self.escaped_json(string)
        }
    }

    /// Like [`json`](Self::json), for anything that can be displayed.
    pub fn show_as_json(&mut self, value: impl Display) -> &mut Self {
        self.pieces(value, |text, piece| _ = text.json(piece))
    }

    /// Like [`json`](Self::json), for an instruction's text.
    #[inline]
    pub fn instruction_as_json(&mut self, decoded: &Decoded<'_>) -> &mut Self {
        // Only a swizzle pattern needs escaping.
        let mut is_plain = true;
        self.fill(|room| {
            let length = decoded.write(room);
            is_plain = is_plain_json(&room[..length]);
            if is_plain { length } else { 0 }
        });
        if is_plain { self } else { self.show_as_json(decoded) }
    }

    #[cold]
    fn escaped_json(&mut self, string: &str) -> &mut Self {
        for character in string.chars() {
            match character {
                '"' => self.push("\\\""),
                '\\' => self.push("\\\\"),
                _ if is_unprintable(character) => self.push("\\u").hex_digits(character.into(), 4),
                _ => self.raw(character.encode_utf8(&mut [0; 4]).as_bytes()),
            };
        }
        self
    }

    /// Formats `value`, and hands each piece of it to `append`.
    fn pieces(&mut self, value: impl Display, append: fn(&mut Self, &str)) -> &mut Self {
        struct Pieces<'a>(&'a mut Text, fn(&mut Text, &str));
        impl Write for Pieces<'_> {
            fn write_str(&mut self, piece: &str) -> fmt::Result {
                self.1(self.0, piece);
                Ok(())
            }
        }
        // Appending cannot fail, and a value that does has said all that it can.
        let _ = write!(Pieces(self, append), "{value}");
        self
    }

    #[inline]
    fn reserve(&mut self, count: usize) -> &mut [u8] {
        let mut place = self.len..self.len + count;
        if place.end > self.room.len() {
            place = self.make_room(count);
        }
        &mut self.room[place]
    }

    #[cold]
    fn make_room(&mut self, count: usize) -> Range<usize> {
        if let Some((limit, take)) = &mut self.outlet
            && self.len >= *limit
        {
            take(&self.room[..std::mem::take(&mut self.len)]);
        }
        let end = self.len + count;
        if end > self.room.len() {
            // The vector doubles its capacity; only a step of that is touched, so the rest is free.
            self.room.resize(end + end.min(32 << 10), 0);
        }
        self.len..end
    }

    #[cold]
    fn escaped(&mut self, name: &[u8]) -> &mut Self {
        for chunk in name.utf8_chunks() {
            let mut rest = chunk.valid();
            while let Some((at, character)) =
                rest.char_indices().find(|&(_, one)| is_unprintable(one))
            {
                self.raw(&rest.as_bytes()[..at]).show(character.escape_default());
                rest = &rest[at + character.len_utf8()..];
            }
            self.raw(rest.as_bytes());
            self.show(chunk.invalid().escape_ascii());
        }
        self
    }
}

impl Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.as_bytes()))
    }
}

/// Every line of a listing starts with an address, so this does all its digits at once.
#[inline(always)]
fn eight_hex_digits(number: u32) -> [u8; 8] {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let mut nibbles = u64::from(number);
    nibbles = (nibbles << 16 | nibbles) & 0x0000_ffff_0000_ffff;
    nibbles = (nibbles << 8 | nibbles) & 0x00ff_00ff_00ff_00ff;
    nibbles = (nibbles << 4 | nibbles) & (0xf * EACH_BYTE);
    let is_letter = (nibbles + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
    (nibbles + u64::from(b'0') * EACH_BYTE + is_letter * u64::from(b'a' - b'0' - 10)).to_be_bytes()
}

/// How many hex digits a number has.
pub(crate) fn hex_width(number: u64) -> usize {
    (number | 1).ilog2() as usize / 4 + 1
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn written(write: impl FnOnce(&mut Text) -> &mut Text) -> String {
        write(&mut Text::new(false)).to_string()
    }

    #[test]
    fn escapes_are_spelled_out_and_other_scripts_are_kept() {
        assert_eq!(written(|t| t.name(b"a\x1b[2J\n\xffb")), r"a\u{1b}[2J\n\xffb");
        assert_eq!(written(|t| t.show("größe\u{202e}\u{9b}")), r"größe\u{202e}\u{9b}");
    }

    #[test]
    fn an_outlet_gets_every_byte_of_a_line_that_outgrows_it() {
        let (sender, taken) = std::sync::mpsc::channel();
        let mut text = Text::new(false);
        text.set_outlet(10, move |bytes| sender.send(bytes.to_vec()).unwrap());
        (0..1000).for_each(|number| _ = text.decimal(number));
        assert!(text.as_bytes().len() < 200);
        let all = [&Vec::from_iter(taken.try_iter()).concat(), text.as_bytes()].concat();
        assert_eq!(all, String::from_iter((0..1000).map(|number| number.to_string())).as_bytes());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn hex_is_std_s(number: u64, shift in 0..64, width in 0..=16usize) {
            let number = number >> shift;
            prop_assert_eq!(written(|t| t.hex_digits(number, width)), format!("{number:0width$x}"));
        }

        #[test]
        fn one_control_byte_is_found_wherever_it_is(before in 0..50usize, after in 0..50usize, byte in 0..0x20u8) {
            let name = [vec![b'a'; before], vec![byte], vec![b'z'; after]].concat();
            prop_assert!(!written(|t| t.name(&name)).contains(char::is_control));
        }
    }
}
