//! A buffer of output, quick to append to, in which names from an input stay mere text.

use std::fmt::{self, Display, Write};
use std::io;
use std::ops::Range;

use wavesym::is_unprintable;

use super::escape::is_plain;

/// What a piece of text is, which decides its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    Heading,
    Function,
    /// A file and line.
    Location,
    Label,
    Address,
    /// An instruction that reaches memory.
    Memory,
    /// What the eye may skip.
    Faint,
    Good,
    Warning,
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
pub(crate) struct Text {
    /// Longer than the text, so that fixed-size copies may run past the text's end.
    room: Vec<u8>,
    len: usize,
    colour: bool,
    outlet: Option<Outlet>,
}

/// Keeps a text from growing without end, even within one row.
struct Outlet {
    size: usize,
    take: fn(&[u8]) -> io::Result<()>,
    /// After this, all is dropped.
    failure: Option<io::Error>,
}

impl Text {
    pub(crate) fn new(colour: bool) -> Self {
        Self { room: Vec::new(), len: 0, colour, outlet: None }
    }

    /// A text that hands all it has to `take` whenever it outgrows about `size` bytes.
    pub(crate) fn with_outlet(
        colour: bool,
        size: usize,
        take: fn(&[u8]) -> io::Result<()>,
    ) -> Self {
        Self { outlet: Some(Outlet { size, take, failure: None }), ..Self::new(colour) }
    }

    /// Why some of the text was lost, if its outlet has failed since it was cleared.
    pub(crate) fn failure(&self) -> Option<&io::Error> {
        self.outlet.as_ref()?.failure.as_ref()
    }

    pub(crate) fn has_colour(&self) -> bool {
        self.colour
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.room[..self.len]
    }

    pub(crate) fn clear(&mut self) {
        self.len = 0;
        self.outlet.iter_mut().for_each(|outlet| outlet.failure = None);
    }

    /// Takes back all but the first `len` bytes.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Our own words, as they are.
    #[inline]
    pub(crate) fn push(&mut self, literal: &'static str) -> &mut Self {
        self.raw(literal.as_bytes())
    }

    /// A name or path from an input. Control characters and invalid UTF-8 are spelled out.
    #[inline]
    pub(crate) fn name(&mut self, name: impl AsRef<[u8]>) -> &mut Self {
        let name = name.as_ref();
        if is_plain(name) { self.raw(name) } else { self.escaped(name) }
    }

    /// Anything that can be displayed, escaped like a name: slower, but takes `format_args!`.
    pub(crate) fn show(&mut self, value: impl Display) -> &mut Self {
        self.pieces(value, |text, piece| _ = text.name(piece))
    }

    /// [`show`](Self::show), and a line end.
    pub(crate) fn line(&mut self, value: impl Display) -> &mut Self {
        self.show(value).push("\n")
    }

    /// [`show`](Self::show), in a style.
    pub(crate) fn styled(&mut self, style: Style, value: impl Display) -> &mut Self {
        self.style(style).show(value).style(Style::Plain)
    }

    /// Sets the style of what follows, until [`Style::Plain`].
    #[inline]
    pub(crate) fn style(&mut self, style: Style) -> &mut Self {
        if self.colour { self.push(style.sequence()) } else { self }
    }

    #[inline]
    pub(crate) fn decimal(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.raw(itoa::Buffer::new().format(number).as_bytes())
    }

    /// A number in hex, after `0x`.
    #[inline]
    pub(crate) fn hex(&mut self, number: u64) -> &mut Self {
        self.push("0x").hex_digits(number, 1)
    }

    /// A number in hex, with zeros in front to make at least `width` digits, of 16 at most.
    #[inline(always)]
    pub(crate) fn hex_digits(&mut self, number: u64, width: usize) -> &mut Self {
        let digits = hex_width(number).max(width).min(16);
        self.fill(|room: &mut [u8; 16]| {
            let mut rest = number;
            for digit in room[..digits].iter_mut().rev() {
                *digit = b"0123456789abcdef"[rest as usize % 16];
                rest >>= 4;
            }
            digits
        })
    }

    pub(crate) fn spaces(&mut self, count: usize) -> &mut Self {
        self.reserve(count).fill(b' ');
        self.len += count;
        self
    }

    /// Lends `write` the next `N` bytes, and keeps as many of them as it says. Nothing is escaped.
    #[inline]
    pub(crate) fn fill<const N: usize>(
        &mut self,
        write: impl FnOnce(&mut [u8; N]) -> usize,
    ) -> &mut Self {
        let room = self.reserve(N).try_into().expect("N bytes were reserved");
        self.len += write(room).min(N);
        self
    }

    /// Bytes that need no escaping, or have had it.
    #[inline]
    pub(crate) fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.reserve(bytes.len()).copy_from_slice(bytes);
        self.len += bytes.len();
        self
    }

    /// Formats `value`, and hands each piece of it to `append`.
    pub(super) fn pieces(&mut self, value: impl Display, append: fn(&mut Self, &str)) -> &mut Self {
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
        if let Some(Outlet { take, failure, .. }) =
            self.outlet.as_mut().filter(|outlet| self.len >= outlet.size)
        {
            let full = &self.room[..std::mem::take(&mut self.len)];
            *failure = failure.take().or_else(|| take(full).err());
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
        String::from_utf8(write(&mut Text::new(false)).as_bytes().to_vec()).unwrap()
    }

    #[test]
    fn escapes_are_spelled_out_and_other_scripts_are_kept() {
        assert_eq!(written(|t| t.name(b"a\x1b[2J\n\xffb")), r"a\u{1b}[2J\n\xffb");
        assert_eq!(written(|t| t.show("größe\u{202e}\u{9b}")), r"größe\u{202e}\u{9b}");
    }

    #[test]
    fn an_outlet_gets_every_byte_of_a_row_that_outgrows_it() {
        static TAKEN: std::sync::Mutex<Vec<u8>> = std::sync::Mutex::new(Vec::new());
        let mut text = Text::with_outlet(false, 10, |bytes| {
            io::Write::write_all(&mut *TAKEN.lock().unwrap(), bytes)
        });
        text.row(|row| _ = row.objects("all", 0..1000, |row, n| _ = row.field("n", n)));
        assert!(text.len() < 200);
        let row = [&TAKEN.lock().unwrap(), text.as_bytes()].concat();
        let all = Vec::from_iter((0..1000).map(|n| serde_json::json!({"n": n})));
        assert_eq!(row, format!("{}\n", serde_json::json!({"all": all})).as_bytes());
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
