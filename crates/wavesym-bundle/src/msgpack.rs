//! Reads MessagePack in place, as kpack tables and kernel metadata are written.
//!
//! Nothing is allocated and nothing recurses, so no input is too large or too deep.
//!
//! ```
//! use wavesym_bundle::msgpack::{Error, Reader};
//!
//! let mut reader = Reader::new(b"\x81\xa4size\xcd\x01\x00");
//! assert_eq!((reader.map()?, reader.text()?, reader.unsigned()?), (1, "size", 256));
//! # Ok::<(), Error>(())
//! ```

use rmp::Marker;

/// Why a value could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes end inside a value.
    #[error("its MessagePack data is cut off")]
    Truncated,
    /// The value is not of the named type.
    #[error("its MessagePack data has something else where {0} should be")]
    Expected(&'static str),
}

/// A position in MessagePack data. Copy it to come back later.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a>(&'a [u8]);

/// A scalar, or the head of an array or a map.
enum Token<'a> {
    Bool(bool),
    Unsigned(u64),
    Text(&'a [u8]),
    Array(u64),
    Map(u64),
    Other,
}

impl<'a> Reader<'a> {
    /// A reader at the start of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// What has not been read yet.
    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    /// Enters a map, and gives the number of its pairs, which follow as key and value in turn.
    #[inline]
    pub fn map(&mut self) -> Result<u64, Error> {
        let Token::Map(pairs) = self.token()? else { return Err(Error::Expected("a map")) };
        Ok(pairs)
    }

    /// Enters an array, and gives the number of its values, which follow.
    #[inline]
    pub fn array(&mut self) -> Result<u64, Error> {
        let Token::Array(count) = self.token()? else { return Err(Error::Expected("an array")) };
        Ok(count)
    }

    /// Reads a string's bytes, without checking that they are UTF-8.
    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8], Error> {
        let Token::Text(text) = self.token()? else { return Err(Error::Expected("a string")) };
        Ok(text)
    }

    /// Reads a string.
    #[inline]
    pub fn text(&mut self) -> Result<&'a str, Error> {
        str::from_utf8(self.bytes()?).map_err(|_| Error::Expected("UTF-8 text"))
    }

    /// Reads an integer that is not negative, in any of its encodings.
    #[inline]
    pub fn unsigned(&mut self) -> Result<u64, Error> {
        let Token::Unsigned(number) = self.token()? else { return Err(Error::Expected("a count")) };
        Ok(number)
    }

    /// Reads `true` or `false`.
    #[inline]
    pub fn bool(&mut self) -> Result<bool, Error> {
        let Token::Bool(value) = self.token()? else { return Err(Error::Expected("a boolean")) };
        Ok(value)
    }

    /// Passes over one value, with all that is inside it.
    pub fn skip(&mut self) -> Result<(), Error> {
        let mut pending = 1u64;
        while pending > 0 {
            let inside = match self.token()? {
                Token::Array(count) => count,
                Token::Map(pairs) => 2 * pairs,
                _ => 0,
            };
            pending = (pending - 1).saturating_add(inside);
        }
        Ok(())
    }

    #[inline]
    fn token(&mut self) -> Result<Token<'a>, Error> {
        Ok(match Marker::from_u8(self.number(1)? as u8) {
            Marker::False => Token::Bool(false),
            Marker::True => Token::Bool(true),
            Marker::FixPos(value) => Token::Unsigned(value.into()),
            Marker::U8 => Token::Unsigned(self.number(1)?),
            Marker::U16 => Token::Unsigned(self.number(2)?),
            Marker::U32 => Token::Unsigned(self.number(4)?),
            Marker::U64 => Token::Unsigned(self.number(8)?),
            Marker::I8 => self.signed(1)?,
            Marker::I16 => self.signed(2)?,
            Marker::I32 => self.signed(4)?,
            Marker::I64 => self.signed(8)?,
            Marker::FixStr(length) => Token::Text(self.take(length.into())?),
            Marker::Str8 | Marker::Bin8 => Token::Text(self.counted(1)?),
            Marker::Str16 | Marker::Bin16 => Token::Text(self.counted(2)?),
            Marker::Str32 | Marker::Bin32 => Token::Text(self.counted(4)?),
            Marker::FixArray(count) => Token::Array(count.into()),
            Marker::Array16 => Token::Array(self.number(2)?),
            Marker::Array32 => Token::Array(self.number(4)?),
            Marker::FixMap(pairs) => Token::Map(pairs.into()),
            Marker::Map16 => Token::Map(self.number(2)?),
            Marker::Map32 => Token::Map(self.number(4)?),
            other => self.unused(other).map(|_| Token::Other)?,
        })
    }

    /// Takes the body of a type that no file of ours uses.
    #[cold]
    fn unused(&mut self, marker: Marker) -> Result<&'a [u8], Error> {
        // An extension has a byte for its type before its data.
        let length = match marker {
            Marker::Reserved => return Err(Error::Expected("a value")),
            Marker::F32 => 4,
            Marker::F64 => 8,
            Marker::FixExt1 => 1 + 1,
            Marker::FixExt2 => 1 + 2,
            Marker::FixExt4 => 1 + 4,
            Marker::FixExt8 => 1 + 8,
            Marker::FixExt16 => 1 + 16,
            Marker::Ext8 => 1 + self.number(1)?,
            Marker::Ext16 => 1 + self.number(2)?,
            Marker::Ext32 => 1 + self.number(4)?,
            _ => 0,
        };
        self.take(length)
    }

    #[inline]
    fn take(&mut self, length: u64) -> Result<&'a [u8], Error> {
        let length = usize::try_from(length).map_err(|_| Error::Truncated)?;
        self.0.split_off(..length).ok_or(Error::Truncated)
    }

    #[inline]
    fn number(&mut self, width: u64) -> Result<u64, Error> {
        Ok(self.take(width)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    #[inline]
    fn counted(&mut self, width: u64) -> Result<&'a [u8], Error> {
        let length = self.number(width)?;
        self.take(length)
    }

    fn signed(&mut self, width: u64) -> Result<Token<'a>, Error> {
        let number = self.number(width)?;
        Ok(if number >> (8 * width - 1) == 0 { Token::Unsigned(number) } else { Token::Other })
    }
}
