//! Writes ELF files, by the specification's offsets.

#[derive(Clone, Debug, Default)]
pub(crate) struct Section {
    pub(crate) name: String,
    pub(crate) kind: u32,
    pub(crate) flags: u64,
    pub(crate) address: u64,
    pub(crate) link: u32,
    pub(crate) info: u32,
    pub(crate) alignment: u64,
    pub(crate) data: Vec<u8>,
}

/// Type, offset, address, size in the file and size in memory.
pub(crate) type Segment = (u32, u64, u64, u64, u64);

#[derive(Clone, Debug, Default)]
pub(crate) struct File {
    pub(crate) unlinked: bool,
    /// Keeps the counts in section 0, as a file with 65,280 sections must.
    pub(crate) extended: bool,
    /// Numbered from 1. The table of their names follows them.
    pub(crate) sections: Vec<Section>,
    pub(crate) segments: Vec<Segment>,
}

pub(crate) fn section(name: &str, kind: u32, data: &[u8]) -> Section {
    Section { name: name.into(), kind, data: data.into(), ..Section::default() }
}

/// Little-endian numbers, each with its width in bytes.
pub(crate) fn fields(fields: &[(u64, usize)]) -> Vec<u8> {
    fields.iter().flat_map(|&(value, width)| value.to_le_bytes().into_iter().take(width)).collect()
}

pub(crate) fn set(bytes: &mut [u8], offset: usize, value: u64, width: usize) {
    bytes[offset..][..width].copy_from_slice(&fields(&[(value, width)]));
}

/// Where a field of a section header is. The headers come straight after the file's.
pub(crate) fn section_field(index: usize, field: usize) -> usize {
    64 + 64 * index + field
}

impl File {
    pub(crate) fn of(sections: impl IntoIterator<Item = Section>) -> Self {
        Self { sections: sections.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let mut sections = self.sections.clone();
        sections.push(section(".shstrtab", 3, &[]));
        let names = Vec::from_iter(sections.iter().flat_map(|s| s.name.bytes().chain([0])));
        sections.last_mut().unwrap().data = [0].into_iter().chain(names).collect::<Vec<_>>();

        let (count, segments) = (sections.len() as u64 + 1, self.segments.len() as u64);
        let (stated, kept) = match self.extended {
            true => ([0xffff, 0, 0xffff], [count, count - 1, segments]),
            false => ([segments, count, count - 1], [0; 3]),
        };
        let mut out = b"\x7fELF\x02\x01\x01\x40\x03\0\0\0\0\0\0\0".to_vec();
        out.extend(fields(&[(if self.unlinked { 1 } else { 3 }, 2), (224, 2), (1, 4), (0, 8)]));
        out.extend(fields(&[(64 + 64 * count, 8), (64, 8), (0x54c, 4), (64, 2)]));
        out.extend(fields(&[(56, 2), (stated[0], 2), (64, 2), (stated[1], 2), (stated[2], 2)]));

        out.extend([0; 32]);
        out.extend(fields(&[(kept[0], 8), (kept[1], 4), (kept[2], 4), (0, 8), (0, 8)]));
        let (mut name, mut offset) = (1, 64 + 64 * count + 56 * segments);
        for s in &sections {
            let size = s.data.len() as u64;
            out.extend(fields(&[(name, 4), (s.kind.into(), 4), (s.flags, 8), (s.address, 8)]));
            out.extend(fields(&[(offset, 8), (size, 8), (s.link.into(), 4), (s.info.into(), 4)]));
            out.extend(fields(&[(s.alignment, 8), (0, 8)]));
            (name, offset) = (name + s.name.len() as u64 + 1, offset + size);
        }
        for &(kind, offset, address, file_size, memory_size) in &self.segments {
            out.extend(fields(&[(kind.into(), 4), (5, 4), (offset, 8), (address, 8), (0, 8)]));
            out.extend(fields(&[(file_size, 8), (memory_size, 8), (4, 8)]));
        }
        out.extend(sections.iter().flat_map(|section| &section.data));
        out
    }
}
