//! Finds code objects that lie among other data, with no container that says where.
//!
//! IREE's modules and GCC's offload programs hold theirs in this way.

use wavesym_elf::{Elf, Header, MAGIC, Machine};

use crate::{CodeKind, Content, Item, Origin};

/// The size of a section header. A segment's is a little smaller.
const ROW_SIZE: usize = 64;

/// Each whole AMDGPU ELF image among `bytes`, in order. Unlike a [scan](crate::scan), this reads
/// all of them, so it suits a file in which that has found nothing.
pub fn embedded_objects(bytes: &[u8]) -> impl Iterator<Item = Item<'_>> {
    let mut searched = 0;
    // Real images have tables of their own. Any number of made-up headers could share a long one.
    let mut rows_left = 2 * (bytes.len() / ROW_SIZE);
    memchr::memmem::find_iter(bytes, &MAGIC).filter_map(move |offset| {
        let rest = if offset >= searched { bytes.get(offset..)? } else { return None };
        let elf = Elf::parse(rest).ok().filter(|elf| elf.header().machine() == Machine::AMDGPU)?;
        rows_left = rows_left.checked_sub(elf.sections().len() + elf.segments().len())?;
        let image = rest.get(..image_size(&elf)?)?;
        Elf::parse(image).ok()?;
        searched = offset + image.len();
        let content = Content::Code(CodeKind::Object);
        Some(Item { offset, bytes: image, content, origin: Origin::default() })
    })
}

/// Where the last table, section or segment ends, if there is code and all of them can be read.
fn image_size(elf: &Elf<'_>) -> Option<usize> {
    let table = usize::try_from(elf.header().section_table().0).ok()?;
    let mut size = (table + elf.sections().len() * ROW_SIZE).max(size_of::<Header>());
    let mut has_code = false;
    for section in elf.sections() {
        has_code |= section.is_executable();
        let data = section.data().ok()?;
        if !data.is_empty() {
            size = size.max(usize::try_from(section.offset().0).ok()? + data.len());
        }
    }
    for segment in elf.segments() {
        size = size.max(segment.offset().checked_add(segment.file_size())?.0.try_into().ok()?);
    }
    elf.section_named(".text").ok()?;
    has_code.then_some(size)
}
