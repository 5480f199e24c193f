//! Follows containers into each other.

use alloc::vec::Vec;
use core::cell::Cell;

use crate::formats::{
    Format, Part, Role, Visit, archive, bundle, coff, host, kpack, offload_binary,
};
use crate::region::Region;
use crate::{Cause, CodeKind, Content, Error, Item, Limits, Origin};

/// What a scan found, in the order of the input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contents<'a> {
    /// The code, and the compressed streams and kpack references that may hold more.
    pub items: Vec<Item<'a>>,
    /// The containers that could not be read to their end, and so may hold more.
    pub errors: Vec<Error>,
}

/// Finds the GPU code in `bytes`. A file of no known format has neither items nor errors.
pub fn scan<'a>(bytes: &'a [u8], limits: &Limits) -> Contents<'a> {
    let left = Cell::new(limits.inflated_size);
    let take = |size| left.get().checked_sub(size).map(|rest| left.set(rest)).is_some();
    scan_within(bytes, limits, &take)
}

/// Like [`scan`], for a caller that keeps its own count of what is inflated.
///
/// A zlib bundle of version 1 does not state its length, so the scan has to inflate it to find what
/// follows. It first asks `may_inflate`, with the size. [`scan`] allows `inflated_size` in all.
pub fn scan_within<'a>(
    bytes: &'a [u8],
    limits: &Limits,
    may_inflate: &dyn Fn(u64) -> bool,
) -> Contents<'a> {
    let mut scanner = Scanner { limits, may_inflate, found: Contents::default(), parts: 0 };
    scanner.file(Region { offset: 0, bytes }, Origin::default(), 0);
    scanner.found
}

struct Scanner<'a, 'l> {
    limits: &'l Limits,
    may_inflate: &'l dyn Fn(u64) -> bool,
    found: Contents<'a>,
    parts: usize,
}

impl<'a> Scanner<'a, '_> {
    fn file(&mut self, region: Region<'a>, origin: Origin<'a>, depth: usize) {
        let kind = match Format::detect(region.bytes) {
            Some(Format::CodeObject) => CodeKind::Object,
            Some(Format::Bitcode) => CodeKind::Bitcode,
            Some(Format::SpirV) => CodeKind::SpirV,
            Some(format) => return self.container(format, region, origin, depth),
            None if origin.target.is_some() => CodeKind::Unknown,
            None => return,
        };
        self.add(region, Content::Code(kind), origin);
    }

    fn container(&mut self, format: Format, region: Region<'a>, outer: Origin<'a>, depth: usize) {
        let mut reading = (format, region.offset);
        // Together the parts must be smaller than their container. That keeps each level's work
        // linear in the input, and a container cannot hold itself.
        let mut room = region.len().saturating_sub(1);
        let Limits { nesting, entries, .. } = *self.limits;
        let may_inflate = self.may_inflate;
        let visit = &mut |part: Part<'a>| {
            room = room.checked_sub(part.region.len()).ok_or(Cause::Overlap)?;
            self.part(part, outer, depth + 1)
        };
        let result = match format {
            _ if depth >= nesting => Err(Cause::TooDeep(nesting)),
            Format::HostElf => host::elf(region, visit),
            Format::Pe => coff::pe(region, visit),
            Format::Coff => coff::object(region, visit),
            Format::Archive => archive::members(region, visit),
            Format::Kpack => kpack::entries(region, entries, visit),
            _ => sequence(region, &mut reading, may_inflate, visit),
        };
        let limit_was_reported = |cause| {
            matches!(cause, Cause::TooMany(_)) && self.found.errors.iter().any(|e| e.cause == cause)
        };
        if let Err(cause) = result
            && !limit_was_reported(cause)
        {
            let (format, offset) = reading;
            self.found.errors.push(Error { format, offset, cause });
        }
    }

    fn part(&mut self, part: Part<'a>, outer: Origin<'a>, depth: usize) -> Result<(), Cause> {
        self.parts += 1;
        if self.parts > self.limits.entries {
            return Err(Cause::TooMany(self.limits.entries));
        }
        let origin = part.origin.within(outer);
        match part.role {
            Role::File => self.file(part.region, origin, depth),
            Role::Bundles => self.container(Format::Bundle, part.region, origin, depth),
            Role::Item(content) => self.add(part.region, content, origin),
        }
        Ok(())
    }

    fn add(&mut self, region: Region<'a>, content: Content<'a>, origin: Origin<'a>) {
        self.found.items.push(Item { offset: region.offset, bytes: region.bytes, content, origin });
    }
}

/// Reads bundles of any kind that follow each other, with zeros between, and keeps the format and
/// offset of the current one in `reading`. It goes by their sizes and never searches, as code can
/// contain any magic.
fn sequence<'a>(
    whole: Region<'a>,
    reading: &mut (Format, usize),
    may_inflate: &dyn Fn(u64) -> bool,
    visit: &mut impl Visit<'a>,
) -> Result<(), Cause> {
    let mut rest = whole;
    while let Some(padding) = rest.bytes.iter().position(|&byte| byte != 0) {
        rest = rest.from(padding as u64)?;
        let junk = Cause::Junk(rest.offset);
        let format = Format::detect(rest.bytes).ok_or(junk)?;
        let length = match format {
            Format::Bundle => bundle::entries(rest, visit),
            Format::CompressedBundle => bundle::compressed(rest, may_inflate, visit),
            Format::OffloadBinary => offload_binary::images(rest, whole.offset, visit),
            _ => return Err(junk),
        };
        *reading = (format, rest.offset);
        rest = rest.from(length?)?;
    }
    Ok(())
}
