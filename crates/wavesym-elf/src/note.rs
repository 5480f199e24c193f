//! Notes: small records that an owner, such as `AMDGPU` or `GNU`, gives a meaning.

use core::iter;

use zerocopy::FromBytes;
use zerocopy::little_endian::U32;

use crate::{Claims, Elf, Error, Part, SectionKind, SegmentKind};

/// One note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note<'a> {
    /// Who defines it, without the closing NUL.
    pub owner: &'a [u8],
    /// Its type, whose meaning depends on the owner.
    pub kind: u32,
    /// Its contents.
    pub data: &'a [u8],
}

impl<'a> Elf<'a> {
    /// Every note of the note sections or, in a file without sections, of the note segments.
    /// A corrupt note is an error, and ends its own section only.
    pub fn notes(&self) -> impl Iterator<Item = Result<Note<'a>, Error>> + use<'a> {
        let sections = self.sections().filter(|section| section.kind() == SectionKind::NOTE);
        let use_segments = self.sections().len() == 0;
        let segments =
            self.segments().filter(move |s| use_segments && s.kind() == SegmentKind::NOTE);
        let mut claims = Claims::new(self);
        sections
            .map(|section| (section.part(), section.data(), section.alignment()))
            .chain(segments.map(|s| (s.part(), s.data(), s.header.alignment.get())))
            .flat_map(move |(part, data, alignment)| {
                let data = data.and_then(|data| claims.claim(part, data));
                walk(part, data, if alignment == 8 { 8 } else { 4 })
            })
    }
}

fn walk(
    part: Part,
    area: Result<&[u8], Error>,
    alignment: usize,
) -> impl Iterator<Item = Result<Note<'_>, Error>> {
    let mut rest = Some(area);
    iter::from_fn(move || {
        let bytes = rest.take().filter(|rest| *rest != Ok(&[]))?;
        let split = bytes.and_then(|bytes| split_note(bytes, alignment).ok_or(Error::Note(part)));
        rest = split.ok().map(|(_, after)| Ok(after));
        Some(split.map(|(note, _)| note))
    })
}

/// The note at the start of `bytes`, and what follows it.
fn split_note(bytes: &[u8], alignment: usize) -> Option<(Note<'_>, &[u8])> {
    let (header, _) = <[U32; 3]>::ref_from_prefix(bytes).ok()?;
    let [owner_size, data_size, kind] = header.map(U32::get);
    let mut at = size_of_val(header);
    let mut padded = |size: u32| {
        let end = at.checked_add(size.try_into().ok()?)?;
        let field = bytes.get(at..end)?;
        // The last note's padding is often left out.
        at = end.next_multiple_of(alignment).min(bytes.len());
        Some(field)
    };
    let mut owner = padded(owner_size)?;
    let data = padded(data_size)?;
    while let [name @ .., 0] = owner {
        owner = name;
    }
    Some((Note { owner, kind, data }, bytes.get(at..)?))
}
