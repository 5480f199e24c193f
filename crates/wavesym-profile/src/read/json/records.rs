//! The fast way through a long array of objects that have the same keys.
//!
//! A program writes every element of such an array with the same keys, order and white space:
//! only the values differ. So one element is parsed in full, and the text between its values
//! becomes a template. The next element is then valid, and has the same fields in the same
//! places, if it repeats that text with any values in the gaps. One that does not is parsed in
//! full, and becomes the new template.

use std::borrow::Cow;
use std::ops::Range;

use super::{Reader, Scalar, token};
use crate::ReadError;
use crate::read::Result;

/// The requested fields of one element. A field's number is the index of its path.
pub struct Record<'a> {
    bytes: &'a [u8],
    values: &'a [Range<usize>],
    offset: u64,
}

impl<'a> Record<'a> {
    /// A field, unless the element lacks it.
    #[inline]
    pub fn get(&self, field: usize) -> Option<Scalar<'a>> {
        Some(Scalar(&self.bytes[self.values[field].clone()])).filter(|value| !value.0.is_empty())
    }

    /// A field that is a whole number from 0 up.
    #[inline]
    pub fn u64(&self, field: usize) -> Option<u64> {
        self.get(field)?.u64()
    }

    /// A field that is a string.
    pub fn str(&self, field: usize) -> Option<Cow<'a, str>> {
        self.get(field)?.str()
    }

    /// An error that says what the element should have been.
    #[cold]
    pub fn expected(&self, expected: &'static str) -> ReadError {
        ReadError::Json { offset: self.offset, expected }
    }
}

/// Where a value lies in an element, and which field it is, if it was asked for.
struct Gap {
    value: Range<usize>,
    field: Option<usize>,
}

/// An element that was parsed in full, and where its values are.
#[derive(Default)]
struct Template {
    text: Vec<u8>,
    gaps: Vec<Gap>,
}

impl Template {
    /// The length of the element at the start of `bytes`, if it fits. Notes its fields' places.
    #[inline]
    fn fit(&self, bytes: &[u8], values: &mut [Range<usize>]) -> Option<usize> {
        let (mut ours, mut theirs) = (0, 0);
        for gap in &self.gaps {
            let length = gap.value.start - ours;
            if !same(&self.text[ours..], &bytes[theirs..], length) {
                return None;
            }
            let start = theirs + length;
            (ours, theirs) = (gap.value.end, start + token::scalar(&bytes[start..]).ok()?);
            if let Some(field) = gap.field {
                values[field] = start..theirs;
            }
        }
        let tail = &self.text[ours..];
        (!self.text.is_empty() && bytes[theirs..].starts_with(tail)).then_some(theirs + tail.len())
    }
}

/// Whether both start with the same `length` bytes. Keys are too short to be worth a `memcmp`.
#[inline(always)]
fn same(ours: &[u8], theirs: &[u8], length: usize) -> bool {
    let (Some(ours), Some(theirs)) = (ours.get(..length), theirs.get(..length)) else {
        return false;
    };
    match length {
        8..16 => same_ends::<8>(ours, theirs),
        16..=32 => same_ends::<16>(ours, theirs),
        _ => ours == theirs,
    }
}

#[inline(always)]
fn same_ends<const N: usize>(ours: &[u8], theirs: &[u8]) -> bool {
    ours.first_chunk::<N>() == theirs.first_chunk() && ours.last_chunk::<N>() == theirs.last_chunk()
}

/// The keys that lead to the fields asked for.
#[derive(Default)]
struct Paths<'p> {
    field: Option<usize>,
    children: Vec<(&'p str, Paths<'p>)>,
}

impl<'p> Paths<'p> {
    fn new(paths: &[&'p str]) -> Self {
        let mut root = Self::default();
        for (field, path) in paths.iter().enumerate() {
            path.split_terminator('.').fold(&mut root, Self::insert).field = Some(field);
        }
        root
    }

    fn insert(&mut self, key: &'p str) -> &mut Self {
        let known = self.children.iter().position(|(name, _)| *name == key);
        let at = known.unwrap_or_else(|| {
            self.children.push((key, Self::default()));
            self.children.len() - 1
        });
        &mut self.children[at].1
    }

    #[inline]
    fn child(&self, key: Scalar<'_>) -> Option<&Self> {
        let named = |key: &[u8]| self.children.iter().find(|(name, _)| name.as_bytes() == key);
        let text = &key.0[1..key.0.len() - 1];
        let escaped = || text.contains(&b'\\').then(|| named(key.str()?.as_bytes())).flatten();
        named(text).or_else(escaped).map(|(_, child)| child)
    }
}

/// What a full parse of one element collects.
#[derive(Default)]
struct Parse {
    start: u64,
    gaps: Vec<Gap>,
    /// Copies of the fields, since the window may move on before the element ends.
    copies: Vec<u8>,
    values: Vec<Range<usize>>,
}

impl Reader<'_> {
    /// Reads an array, and hands `each` some fields of every element that is complete.
    ///
    /// A path is keys joined by dots, such as `record.pc.code_object_id`, and leads to a string,
    /// number or literal. The empty path is the element itself.
    pub fn records(
        &mut self,
        paths: &[&str],
        mut each: impl FnMut(&Record<'_>) -> Result<()>,
    ) -> Result<()> {
        let fields = paths.len();
        let paths = Paths::new(paths);
        let mut template = Template::default();
        let mut parse = Parse::default();
        let mut values = vec![0..0; fields];
        self.array(|reader| {
            reader.peek()?;
            let offset = reader.text.offset();
            if let Some(length) = template.fit(reader.text.rest(), &mut values) {
                return each(&Record { bytes: reader.text.take(length), values: &values, offset });
            }

            parse.start = offset;
            parse.gaps.clear();
            parse.copies.clear();
            parse.values.clear();
            parse.values.resize(fields, 0..0);
            reader.parse(Some(&paths), &mut parse)?;
            if let Some(text) = reader.text.taken_since(offset) {
                text.clone_into(&mut template.text);
                std::mem::swap(&mut template.gaps, &mut parse.gaps);
                values.fill(0..0);
            }
            each(&Record { bytes: &parse.copies, values: &parse.values, offset })
        })
    }

    #[inline(always)]
    fn parse(&mut self, paths: Option<&Paths<'_>>, parse: &mut Parse) -> Result<()> {
        if matches!(self.peek()?, b'{' | b'[') {
            return self.parse_nested(paths, parse);
        }
        let start = self.text.offset();
        let Scalar(value) = self.scalar()?;
        let field = paths.and_then(|paths| paths.field);
        if let Some(field) = field {
            parse.values[field] = parse.copies.len()..parse.copies.len() + value.len();
            parse.copies.extend_from_slice(value);
            self.text.check_length(parse.copies.len())?;
        }
        // An element that has left the window will be no template, and may be of any size.
        if let Some(text) = self.text.taken_since(parse.start) {
            parse.gaps.push(Gap { value: (start - parse.start) as usize..text.len(), field });
        }
        Ok(())
    }

    fn parse_nested(&mut self, paths: Option<&Paths<'_>>, parse: &mut Parse) -> Result<()> {
        match self.peek()? {
            b'{' => {
                self.members(|key| paths?.child(key), |reader, paths| reader.parse(paths, parse))
            }
            _ => self.array(|reader| reader.parse(None, parse)),
        }
    }
}
