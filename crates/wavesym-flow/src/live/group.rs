//! The counted registers in groups of 32, so that a set of one group's is a single word.

use wavesym_isa::{RegisterFile, RegisterId, RegisterRange, RegisterSet};

const SIZE: usize = 32;
/// The scalar registers end with `vcc`. The special ones that follow it are not counted.
const SCALARS: usize = RegisterId::VCC_HI.index() + 1;
const SCALAR_GROUPS: usize = SCALARS.div_ceil(SIZE);
/// The accumulation registers come next, and the vector registers follow them without a gap.
const FIRST_ACCUMULATOR: usize = RegisterId::A0.index();

/// Up to 32 registers in a row, all of one file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Group(pub(super) usize);

impl Group {
    pub(super) const COUNT: usize = SCALAR_GROUPS + (RegisterId::COUNT - FIRST_ACCUMULATOR) / SIZE;

    /// The group in which `range` starts, if its registers are counted, and a bit for each of them.
    /// Bits from 32 on belong to the next group.
    #[inline(always)]
    pub(super) fn locate(range: RegisterRange) -> Option<(Self, u64)> {
        let first = range.first.index();
        let count = usize::from(range.count).min(SIZE);
        let (position, count) = match first.checked_sub(FIRST_ACCUMULATOR) {
            Some(vector) => (SCALAR_GROUPS * SIZE + vector, count),
            None if first < SCALARS => (first, count.min(SCALARS - first)),
            None => return None,
        };
        Some((Self(position / SIZE), ((1 << count) - 1) << (position % SIZE)))
    }

    pub(super) fn file(self) -> RegisterFile {
        self.register(0).map_or(RegisterFile::Scalar, RegisterId::file)
    }

    /// A bit for each of its registers that `set` has.
    pub(super) fn members_of(self, set: &RegisterSet) -> u32 {
        let is_member = |&bit: &usize| self.register(bit).is_some_and(|one| set.contains(one));
        (0..SIZE).filter(is_member).fold(0, |bits, bit| bits | 1 << bit)
    }

    /// The registers that `bits` stand for.
    pub(super) fn registers(self, bits: u32) -> impl Iterator<Item = RegisterId> {
        (0..SIZE).filter(move |bit| bits >> bit & 1 == 1).filter_map(move |bit| self.register(bit))
    }

    #[inline]
    fn register(self, bit: usize) -> Option<RegisterId> {
        let first = match self.0.checked_sub(SCALAR_GROUPS) {
            Some(group) => FIRST_ACCUMULATOR + group * SIZE,
            None => self.0 * SIZE,
        };
        RegisterId::from_index(first + bit)
    }
}

/// A set of the 16-bit halves of one group's registers. The lower halves are its low 32 bits.
pub(super) type Halves = u64;

#[inline(always)]
pub(super) fn both_halves(registers: u32) -> Halves {
    Halves::from(registers) << SIZE | Halves::from(registers)
}

/// The registers of which `halves` has either half.
#[inline(always)]
pub(super) fn registers_with(halves: Halves) -> u32 {
    (halves | halves >> SIZE) as u32
}
