//! The first pass over a span, which finds what a listing must know before it prints a line.

use alloc::vec::Vec;

use wavesym_elf::ElfAddress;
use wavesym_isa::{Instruction, Operation, Unsupported};

use super::{Label, LabelName};
use crate::boundaries::Boundaries;
use crate::{CodeObject, Decoded, Span};

/// What linkers and assemblers fill gaps with: zeros, `s_nop 0` and `s_code_end`.
const FILLERS: [u32; 3] = [0, 0xbf80_0000, CODE_END];
const CODE_END: u32 = 0xbf9f_0000;
/// On every processor, the top bytes of the scalar instructions that read or set the program
/// counter, and of the waits between them. Only these are worth comparing by name.
const SCALAR_CONTROL: [u32; 2] = [0xbe, 0xbf];
/// At most this many bytes lie between reading the program counter and adding to it: two waits
/// and a sign extension.
const SUM_REACH: u64 = 12;

/// Each list is in the order of its addresses.
pub(super) struct Survey<'a> {
    labels: Vec<(ElfAddress, Label<'a>)>,
    /// Each run of padding, and its size.
    paddings: Vec<(ElfAddress, u64)>,
    /// Each instruction that adds a constant to the program counter, and the result.
    sums: Vec<(ElfAddress, ElfAddress)>,
}

/// Follows a list while a listing's address rises.
pub(super) struct Cursor<'s, T>(&'s [(ElfAddress, T)]);

impl<T: Copy> Cursor<'_, T> {
    #[inline]
    pub(super) fn at(&mut self, address: ElfAddress) -> Option<T> {
        let (&(_, item), rest) = self.0.split_first().filter(|((next, _), _)| *next == address)?;
        self.0 = rest;
        Some(item)
    }
}

impl<'a> Survey<'a> {
    pub(super) fn of(
        span: &Span<'a>,
        written: impl Iterator<Item = (ElfAddress, &'a [u8])>,
        object: &CodeObject<'a>,
    ) -> Result<Self, Unsupported> {
        let mut scan = Scan::of(span)?;
        // Until it is linked, the constants in a sum are blanks.
        if !object.elf().is_linked() {
            scan.sums.clear();
        }
        let jumps = scan.branches.iter().chain(&scan.sums);
        let targets = jumps.map(|&(from, to)| (to, None, to <= from));
        let labels =
            labels(written.map(|(at, name)| (at, Some(name), false)).chain(targets), &scan);

        // Filler is run after all from where a label leads into it.
        let paddings = scan.fillers.iter().filter_map(|&(start, size)| {
            let next = labels.get(labels.partition_point(|(at, _)| *at < start));
            let unreached =
                next.and_then(|(at, _)| at.offset_from(start)).unwrap_or(size).min(size);
            (unreached > 0).then_some((start, unreached))
        });
        Ok(Self { paddings: paddings.collect(), labels, sums: scan.sums })
    }

    pub(super) fn labels(&self) -> Cursor<'_, Label<'a>> {
        Cursor(&self.labels)
    }

    pub(super) fn paddings(&self) -> Cursor<'_, u64> {
        Cursor(&self.paddings)
    }

    pub(super) fn sums(&self) -> Cursor<'_, ElfAddress> {
        Cursor(&self.sums)
    }

    pub(super) fn label_at(&self, address: ElfAddress) -> Option<Label<'a>> {
        let index = self.labels.binary_search_by_key(&address, |(at, _)| *at).ok()?;
        self.labels.get(index).map(|(_, label)| *label)
    }
}

/// One label for each instruction that is mentioned: where, by what name, and whether from below.
fn labels<'a>(
    mentions: impl Iterator<Item = (ElfAddress, Option<&'a [u8]>, bool)>,
    scan: &Scan,
) -> Vec<(ElfAddress, Label<'a>)> {
    let mut mentions: Vec<_> = mentions.filter(|(at, ..)| scan.boundaries.contains(*at)).collect();
    mentions.sort_by_key(|(at, ..)| *at);
    let mut numbers = 0..;
    let label = |same: &[(ElfAddress, Option<&'a [u8]>, bool)]| {
        let written = same.iter().find_map(|(_, name, _)| *name);
        let name =
            written.map(LabelName::Written).or_else(|| numbers.next().map(LabelName::Numbered))?;
        let is_reached_from_below = same.iter().any(|(.., from_below)| *from_below);
        Some((same.first()?.0, Label { name, is_reached_from_below }))
    };
    mentions.chunk_by(|a, b| a.0 == b.0).filter_map(label).collect()
}

/// What decoding a span shows.
struct Scan {
    boundaries: Boundaries,
    /// From and to.
    branches: Vec<(ElfAddress, ElfAddress)>,
    sums: Vec<(ElfAddress, ElfAddress)>,
    /// Each run of filler that the instruction before it does not run into, and its size.
    fillers: Vec<(ElfAddress, u64)>,
}

impl Scan {
    fn of(span: &Span<'_>) -> Result<Self, Unsupported> {
        let start = span.range().start;
        let boundaries = Boundaries::new(start, span.bytes().len());
        let (branches, sums, fillers) = Default::default();
        let mut scan = Self { boundaries, branches, sums, fillers };

        // Where the last instruction that never falls through ended, and the last that read the PC.
        let mut dead_from = span.function().is_none().then_some(start);
        let mut pc = None;
        for decoded in span.instructions()? {
            let Decoded { address, bytes, .. } = decoded;
            scan.boundaries.mark(address);
            let word = bytes.first_chunk().map_or(u32::MAX, |word| u32::from_le_bytes(*word));
            let end = ElfAddress(address.0 + bytes.len() as u64);
            if word == CODE_END || dead_from == Some(address) && FILLERS.contains(&word) {
                scan.add_filler(address);
                dead_from = Some(end);
                continue;
            }
            let Ok(instruction) = &decoded.instruction else { continue };
            if let Some(target) = decoded.branch_target() {
                scan.branches.push((address, target));
            }
            if SCALAR_CONTROL.contains(&(word >> 24)) {
                let summary = instruction.summary();
                if summary.operation == Operation::GetPc {
                    pc = Some(end);
                } else if !summary.flow.falls_through() {
                    dead_from = Some(end);
                }
            } else if let Some(read) = pc.take().filter(|read| address.0 - read.0 <= SUM_REACH) {
                let sum = addend(instruction, bytes).map(|n| read.0.wrapping_add_signed(n.into()));
                scan.sums.extend(sum.map(|sum| (address, ElfAddress(sum))));
            }
        }
        Ok(scan)
    }

    fn add_filler(&mut self, address: ElfAddress) {
        match self.fillers.last_mut() {
            Some((start, size)) if start.0 + *size == address.0 => *size += 4,
            _ => self.fillers.push((address, 4)),
        }
    }
}

/// The low half of the literal that a scalar addition adds: no object is large enough for more.
fn addend(instruction: &Instruction, bytes: &[u8]) -> Option<i32> {
    let is_addition = instruction.summary().operation == Operation::ScalarAdd;
    Some(i32::from_le_bytes(*bytes.get(4..).filter(|_| is_addition)?.first_chunk()?))
}
