//! Code object URIs, as the ROCm runtime writes them.
//!
//! They only look like URLs: there is no host, `+` is not a space, and numbers are C literals.

use core::fmt::{self, Write};
use core::ops::Range;

use nom::Parser;
use nom::bytes::complete::{tag, tag_no_case, take_till, take_while1};
use nom::character::complete::{one_of, u32 as decimal};
use nom::combinator::{opt, rest};
use nom::sequence::{preceded, terminated};

use crate::syntax::{Parsed, attributes, c_literal, from_digits, whole};

/// Where a code object's ELF image is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uri<'a> {
    /// `file://PATH`, with or without `#offset=N&size=M`.
    File(FileUri<'a>),
    /// `memory://PID#offset=ADDRESS&size=M`.
    Memory(MemoryUri),
}

/// A file, or a range of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileUri<'a> {
    /// The file, which may be relative.
    pub path: UriPath<'a>,
    /// Where the image starts.
    pub offset: u64,
    /// The image's size, or `None` for the rest of the file. Parsing never gives 0.
    pub size: Option<u64>,
}

/// A range of a process's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryUri {
    /// The process.
    pub pid: u32,
    /// Where the image starts, in the host's memory.
    pub address: u64,
    /// The image's size. Parsing never gives 0, nor a range that wraps.
    pub size: u64,
}

/// Why text is not a code object URI, or does not fit its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UriError {
    /// The text starts with neither scheme.
    #[error("a code object URI starts with file:// or memory://")]
    Scheme,
    /// Nothing follows `file://`.
    #[error("there is no path after file://")]
    NoPath,
    /// What follows `memory://` is not a process id.
    #[error("memory:// must be followed by a process id, in decimal")]
    Pid,
    /// A `memory://` URI lacks this key.
    #[error("a memory:// URI needs both offset= and size=, and this has no {0}=")]
    Missing(&'static str),
    /// This key's value is not a number of 64 bits.
    #[error("{0}= is not a number from 0 to 2^64-1 (decimal, hex after 0x, or octal after 0)")]
    Number(&'static str),
    /// This key's number is followed by something else.
    #[error("{0}= has junk after its number (decimal, hex after 0x, or octal after 0)")]
    Junk(&'static str),
    /// The range has no bytes.
    #[error("the code object is empty (size=0), as a bundle's host entry is")]
    Empty,
    /// The range ends beyond the last address.
    #[error("offset + size does not fit in 64 bits")]
    Overflow,
    /// The range is not all inside the file.
    #[error(
        "the range reaches past the file's end: it needs {needed} bytes and the file has \
         {file_size}; was the file rebuilt or cut short?"
    )]
    PastEnd {
        /// The least size of a file that holds the range.
        needed: u64,
        /// The size that the file has.
        file_size: u64,
    },
}

impl<'a> Uri<'a> {
    /// Whether `text` starts with `scheme://`, known or not, and so is no plain path.
    pub fn has_scheme(text: &[u8]) -> bool {
        scheme(text).is_ok()
    }

    /// Parses a URI. Keys come in any order; the first of each counts, and others are ignored.
    pub fn parse(text: &'a [u8]) -> Result<Self, UriError> {
        let body = take_till(|byte| byte == b'#' || byte == b'?');
        let query = preceded(opt(one_of("#?")), rest);
        let (scheme, body, query) = whole((scheme, body, query), text).ok_or(UriError::Scheme)?;
        if scheme.eq_ignore_ascii_case(b"file") {
            FileUri::parse(body, query).map(Self::File)
        } else if scheme.eq_ignore_ascii_case(b"memory") {
            MemoryUri::parse(body, query).map(Self::Memory)
        } else {
            Err(UriError::Scheme)
        }
    }
}

impl<'a> FileUri<'a> {
    fn parse(path: &'a [u8], query: &[u8]) -> Result<Self, UriError> {
        if path.is_empty() {
            return Err(UriError::NoPath);
        }
        let (offset, size) = offset_and_size(query)?;
        Ok(Self { path: UriPath { text: path, encoded: true }, offset: offset.unwrap_or(0), size })
    }

    /// The range that the image takes in a file of this size. Check it before allocating anything.
    pub fn range(&self, file_size: u64) -> Result<Range<u64>, UriError> {
        let needed = self.offset.checked_add(self.size.unwrap_or(1)).ok_or(UriError::Overflow)?;
        match self.size {
            _ if needed > file_size => Err(UriError::PastEnd { needed, file_size }),
            Some(0) => Err(UriError::Empty),
            Some(_) => Ok(self.offset..needed),
            None => Ok(self.offset..file_size),
        }
    }
}

impl MemoryUri {
    fn parse(body: &[u8], query: &[u8]) -> Result<Self, UriError> {
        // GDB's manual shows `memory://PID/mem`.
        let pid = whole(terminated(decimal, opt(tag_no_case("/mem"))), body);
        let pid = pid.ok_or(UriError::Pid)?;
        let (address, size) = offset_and_size(query)?;
        let address = address.ok_or(UriError::Missing("offset"))?;
        Ok(Self { pid, address, size: size.ok_or(UriError::Missing("size"))? })
    }
}

fn scheme(text: &[u8]) -> Parsed<'_, &[u8]> {
    let name = take_while1(|byte: u8| byte.is_ascii_alphanumeric() || byte == b'+');
    terminated(name, tag("://")).parse_complete(text)
}

fn offset_and_size(query: &[u8]) -> Result<(Option<u64>, Option<u64>), UriError> {
    match (number(query, "offset")?, number(query, "size")?) {
        (_, Some(0)) => Err(UriError::Empty),
        (Some(offset), Some(size)) if offset.checked_add(size).is_none() => Err(UriError::Overflow),
        range => Ok(range),
    }
}

fn number(query: &[u8], key: &'static str) -> Result<Option<u64>, UriError> {
    let found = attributes(query, b'&').find(|(name, _)| name.eq_ignore_ascii_case(key.as_bytes()));
    let parse = |(_, text)| match c_literal(text) {
        Ok(([], number)) => Ok(number),
        Ok(_) => Err(UriError::Junk(key)),
        Err(_) => Err(UriError::Number(key)),
    };
    found.map(parse).transpose()
}

/// A path in a URI. It compares by its [bytes](Self::bytes), and prints percent-encoded.
#[derive(Clone, Copy)]
pub struct UriPath<'a> {
    text: &'a [u8],
    encoded: bool,
}

impl<'a> UriPath<'a> {
    /// The path with exactly these bytes, as the file system has it.
    pub const fn new(path: &'a [u8]) -> Self {
        Self { text: path, encoded: false }
    }

    /// The path's bytes, which need not be UTF-8. A `%` without two hex digits stands for itself.
    pub fn bytes(&self) -> impl Iterator<Item = u8> + Clone + use<'a> {
        let Self { mut text, encoded } = *self;
        core::iter::from_fn(move || {
            let escaped = if encoded { escape(text) } else { None };
            let (byte, after) = escaped.or_else(|| Some((*text.first()?, text.get(1..)?)))?;
            text = after;
            Some(byte)
        })
    }

    /// The path before decoding: LLVM's bundle lister does not encode, so `%41` may mean itself.
    pub const fn as_written(&self) -> &'a [u8] {
        self.text
    }
}

/// The byte of a leading `%XX`, and what follows it.
fn escape(text: &[u8]) -> Option<(u8, &[u8])> {
    let (digits, after) = text.strip_prefix(b"%")?.split_at_checked(2)?;
    Some((from_digits(digits, 16)?.try_into().ok()?, after))
}

impl PartialEq for UriPath<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.bytes().eq(other.bytes())
    }
}

impl Eq for UriPath<'_> {}

impl fmt::Display for UriPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bytes().try_for_each(|byte| {
            if byte.is_ascii_alphanumeric() || b"/_.~-".contains(&byte) {
                f.write_char(byte.into())
            } else {
                write!(f, "%{byte:02X}")
            }
        })
    }
}

impl fmt::Debug for UriPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for FileUri<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "file://{}", self.path)?;
        match (self.offset, self.size) {
            (0, None) => Ok(()),
            (offset, None) => write!(f, "#offset={offset}"),
            (offset, Some(size)) => write!(f, "#offset={offset}&size={size}"),
        }
    }
}

impl fmt::Display for MemoryUri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "memory://{}#offset={:#x}&size={}", self.pid, self.address, self.size)
    }
}

/// Prints the runtime's own spelling.
impl fmt::Display for Uri<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.fmt(f),
            Self::Memory(memory) => memory.fmt(f),
        }
    }
}
