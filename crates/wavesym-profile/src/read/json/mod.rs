//! A streaming JSON reader, for files that are larger than memory.
//!
//! `serde_json` streams a byte at a time, and cannot skip what repeats from one sample to the next.
//! This reader scans a window in place, and the long arrays that make up most of a profile go
//! through [`Reader::records`], which is faster again. A fuzz target holds both against
//! `serde_json`.

mod records;
mod token;

pub use records::Record;
pub use token::Scalar;

use super::{Result, Text};
use crate::ReadError;
use token::NoToken;

/// Reads one JSON document from start to end. Each call consumes one value.
///
/// A file that ends early gives [`ReadError::CutOff`], after all that came before the cut.
pub struct Reader<'a> {
    text: Text<'a>,
    depth: usize,
}

impl<'a> Reader<'a> {
    /// A reader at the start of `text`.
    pub fn new(text: Text<'a>) -> Self {
        Self { text, depth: 0 }
    }

    /// The first byte of the next value: `{`, `[`, `"`, a digit and so on.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8> {
        match self.text.rest().first() {
            Some(&byte) if byte > b' ' => Ok(byte),
            _ => self.peek_past_space()?.ok_or(ReadError::CutOff),
        }
    }

    fn peek_past_space(&mut self) -> Result<Option<u8>> {
        loop {
            let is_space = |byte: &&u8| matches!(byte, b' ' | b'\n' | b'\r' | b'\t');
            self.text.take(self.text.rest().iter().take_while(is_space).count());
            match self.text.rest().first().copied() {
                None if self.text.fill()? => {}
                first => return Ok(first),
            }
        }
    }

    /// Reads an object. `member` is given each key, and must consume its value.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        let owned = |key: Scalar<'_>| key.str().unwrap_or_default().into_owned();
        self.members(owned, |reader, key| member(reader, &key))
    }

    /// Reads an object. A key's bytes may leave the window before its value is read, so `key`
    /// first reduces them to what `value` needs.
    #[inline(always)]
    fn members<K>(
        &mut self,
        mut key: impl FnMut(Scalar<'_>) -> K,
        mut value: impl FnMut(&mut Self, K) -> Result<()>,
    ) -> Result<()> {
        self.sequence(*b"{}", "an object", |reader| {
            if reader.peek()? != b'"' {
                return Err(reader.expected("a key"));
            }
            let key = key(reader.scalar()?);
            if !reader.eat(b':')? {
                return Err(reader.expected("a colon"));
            }
            value(reader, key)
        })
    }

    /// Reads an array. `element` must consume one value each time.
    #[inline(always)]
    pub fn array(&mut self, element: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.sequence(*b"[]", "an array", element)
    }

    #[inline(always)]
    fn sequence(
        &mut self,
        [open, close]: [u8; 2],
        name: &'static str,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if !self.eat(open)? {
            return Err(self.expected(name));
        }
        self.depth += 1;
        let limit = self.text.limits.json_depth;
        if self.depth > limit {
            return Err(ReadError::Limit { name: "json_depth", limit });
        }
        if !self.eat(close)? {
            loop {
                item(self)?;
                if self.eat(b',')? {
                    continue;
                }
                if self.eat(close)? {
                    break;
                }
                return Err(self.expected("a comma or a closing bracket"));
            }
        }
        self.depth -= 1;
        Ok(())
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> Result<bool> {
        let found = self.peek()? == byte;
        if found {
            self.text.take(1);
        }
        Ok(found)
    }

    /// Reads a string, number or literal.
    #[inline(always)]
    pub fn scalar(&mut self) -> Result<Scalar<'_>> {
        self.peek()?;
        loop {
            match token::scalar(self.text.rest()) {
                Ok(length) => return Ok(Scalar(self.text.take(length))),
                Err(NoToken::Short) if self.text.fill()? => {}
                Err(NoToken::Short) => return Err(ReadError::CutOff),
                Err(NoToken::Invalid) => return Err(self.expected("a string, number or literal")),
            }
        }
    }

    #[inline(always)]
    fn typed<T>(&mut self, name: &'static str, read: impl Fn(Scalar) -> Option<T>) -> Result<T> {
        let offset = self.text.offset();
        match read(self.scalar()?) {
            Some(value) => Ok(value),
            None => Err(ReadError::Json { offset, expected: name }),
        }
    }

    /// Reads a whole number that is not negative.
    #[inline(always)]
    pub fn u64(&mut self) -> Result<u64> {
        self.typed("a whole number from 0 up", |value| value.u64())
    }

    /// The fast way to read an array of just `N` whole numbers from 0 up. Any other value, and one
    /// that the window cuts, is left unread.
    #[inline(always)]
    pub(crate) fn unsigned_row<const N: usize>(&mut self) -> Result<Option<[u64; N]>> {
        self.peek()?;
        let Some((row, length)) = token::unsigned_row(self.text.rest()) else { return Ok(None) };
        self.text.take(length);
        Ok(Some(row))
    }

    /// Reads a string.
    pub fn string(&mut self) -> Result<String> {
        self.typed("a string", |value| value.str().map(String::from))
    }

    /// Passes over a value, checking only that it is JSON.
    pub fn skip(&mut self) -> Result<()> {
        match self.peek()? {
            b'{' => self.members(|_| (), |reader, ()| reader.skip()),
            b'[' => self.records(&[], |_| Ok(())),
            _ => self.scalar().map(drop),
        }
    }

    /// Checks that nothing follows the document.
    pub fn finish(mut self) -> Result<()> {
        self.peek_past_space()?.map_or(Ok(()), |_| Err(self.expected("the end of the file")))
    }

    /// An error that says what belongs at the reader's position.
    #[cold]
    pub fn expected(&self, expected: &'static str) -> ReadError {
        ReadError::Json { offset: self.text.offset(), expected }
    }
}
