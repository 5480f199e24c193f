//! Damage to binary files. Most of a file is code that nothing depends on, so each header, table
//! and section is as likely to be hit as any other, whatever its size.

use std::ops::Range;

use fastrand::Rng;
use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, Object, ObjectSection};

use super::text::HOSTILE;

/// What the headers of containers, their members and their compressed streams start with.
const MAGICS: &[&[u8]] = &[
    b"__CLANG_OFFLOAD_BUNDLE__",
    b"CCOB",
    b"\x10\xff\x10\xad",
    b"\x28\xb5\x2f\xfd",
    b"PK\x03\x04",
    b"PK\x01\x02",
    b"PE\0\0",
    b"/     ",
];
const HEADER: usize = 256;

/// The parts of a file, in groups of those that are alike.
pub(super) struct Anatomy(Vec<Vec<Part>>);

#[derive(Clone)]
struct Part {
    range: Range<usize>,
    /// The size of its records, if it is a table; otherwise 1.
    stride: usize,
}

impl Anatomy {
    pub(super) fn of(file: &[u8]) -> Self {
        let part = |range| Part { range, stride: 1 };
        let (size, tail) = (file.len(), file.len().saturating_sub(HEADER));
        let mut groups = vec![vec![part(0..size), part(0..HEADER), part(tail..size)]];
        let find = |magic| memchr::memmem::find_iter(file, magic);
        for &magic in MAGICS {
            let headers = Vec::from_iter(find(magic).map(|at| part(at..at + HEADER)));
            groups.extend([headers.clone(), headers]);
        }
        groups.extend(elf_groups(file, 0));
        let embedded =
            find(b"\x7fELF\x02").filter(|&at| at > 0).flat_map(|at| elf_groups(&file[at..], at));
        groups.extend(vec![Vec::from_iter(embedded.flatten()); 3]);
        for group in &mut groups {
            group.iter_mut().for_each(|part| part.range.end = part.range.end.min(size));
            group.retain(|part| part.range.len() >= part.stride);
        }
        groups.retain(|group| !group.is_empty());
        Self(groups)
    }

    pub(super) fn damage(&self, file: &mut Vec<u8>, dice: &mut Rng) {
        let mut last = 0;
        for _ in 0..1 << dice.u32(..3) {
            let group = &self.0[dice.usize(..self.0.len())];
            last = group[dice.usize(..group.len())].damage(file, dice);
        }
        // These spoil all that follows, so they are rare.
        match dice.u32(..50) {
            0 | 1 => file.truncate(last),
            2 => file.truncate(dice.usize(..file.len())),
            3 => drop(file.drain(last..file.len().min(last + dice.usize(1..9)))),
            4 => drop(file.splice(last..last, vec![dice.u8(..); dice.usize(1..9)])),
            _ => {}
        }
    }
}

/// The parts of the ELF file that `bytes` start with, which lie at `base`.
fn elf_groups(bytes: &[u8], base: usize) -> Vec<Vec<Part>> {
    let Ok(elf) = ElfFile64::<LittleEndian>::parse(bytes) else { return Vec::new() };
    let part = |offset: u64, size: usize, stride| {
        let start = base + offset as usize;
        Part { range: start..start + size, stride }
    };
    let header = elf.elf_header();
    let sections = part(header.e_shoff(LittleEndian), 64 * elf.elf_section_table().len(), 64);
    let segments = part(header.e_phoff(LittleEndian), 56 * elf.elf_program_headers().len(), 56);
    let mut groups = vec![vec![part(0, 64, 64), segments]];
    groups.extend(vec![vec![sections]; 4]);
    let mut others = Vec::new();
    for section in elf.sections() {
        let (Ok(name), Some((offset, size))) = (section.name(), section.file_range()) else {
            continue;
        };
        let (stride, weight) = match name {
            ".symtab" | ".dynsym" => (24, 2),
            ".rodata" => (64, 1),
            ".note" | ".debug_info" | ".debug_line" | ".sqtt_funcmap" => (1, 3),
            ".text" | ".strtab" | ".dynstr" | ".rocm_kpack_ref" => (1, 1),
            _ if name.starts_with(".rela.") => (24, 1),
            _ if name.starts_with(".debug_") => (1, 1),
            _ => (1, 0),
        };
        let section = part(offset, size as usize, stride);
        others.push(section.clone());
        groups.extend(vec![vec![section]; weight]);
    }
    groups.push(others);
    groups
}

impl Part {
    /// Changes the file in place, and says where.
    fn damage(&self, file: &mut [u8], dice: &mut Rng) -> usize {
        let width = 1 << dice.u32(..4);
        let field = if self.stride > 1 { dice.usize(..self.stride) / width * width } else { 0 };
        let (at, other) = (self.record(dice) + field, self.record(dice) + field);
        let number = |at: usize| {
            file[at..].iter().take(width).rfold(0, |number, &byte| number << 8 | u64::from(byte))
        };
        let (old, others, size) = (number(at), number(other), file.len() as u64);
        let near = dice.u64(..17).wrapping_sub(8);
        let value = match dice.u32(..9) {
            0 => near,
            1 => old.wrapping_add(near),
            2 => old ^ 1 << dice.usize(..8 * width),
            3 => old.wrapping_mul(dice.u64(2..1000)),
            4 => (1u64 << dice.usize(..8 * width)).wrapping_add(near),
            5 => (size - at as u64 * dice.u64(..2)).wrapping_add(near),
            6 => others,
            7 => [0, u64::MAX, u64::MAX >> (65 - 8 * width)][dice.usize(..3)],
            _ => dice.u64(..),
        };
        let length = dice.usize(1..4096).div_ceil(1 << dice.u32(..12));
        let bytes = match dice.u32(..16) {
            0 => vec![[0, 0x7f, 0x80, 0x91, 0xff][dice.usize(..5)]; length],
            1 => file[other..].iter().take(length).copied().collect(),
            2 => HOSTILE[dice.usize(..HOSTILE.len())].into(),
            _ => value.to_le_bytes()[..width].into(),
        };
        // The same in every later record makes sections or symbols share a range or a name.
        let step = if self.stride > 1 && dice.u32(..8) == 0 { self.stride } else { usize::MAX };
        for start in (at..self.range.end).step_by(step) {
            file[start..self.range.end].iter_mut().zip(&bytes).for_each(|(old, new)| *old = *new);
        }
        at
    }

    /// The start of one of its records. Half lie near the front, where a part's own header is.
    fn record(&self, dice: &mut Rng) -> usize {
        let count = self.range.len() / self.stride;
        let reach = if dice.bool() { count } else { count.min(8 << dice.u32(..8)) };
        self.range.start + dice.usize(..reach) * self.stride
    }
}
