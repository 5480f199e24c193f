//! One numbering for all the registers that code can change, and sets of them.

use core::fmt;

use crate::RegisterFile;

/// One 32-bit register, or `scc`. It prints as `v4`, `a0`, `s2`, `vcc_lo` and so on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegisterId(u16);

/// Each file with its first id and its name. As in the hardware, `vcc` follows `s105`.
const FILES: [(RegisterFile, u16, &str); 12] = [
    (RegisterFile::Scalar, 0, "s"),
    (RegisterFile::Vcc, RegisterId::VCC_LO.0, "vcc"),
    (RegisterFile::TrapTemporary, 108, "ttmp"),
    (RegisterFile::M0, RegisterId::M0.0, "m0"),
    (RegisterFile::Scc, RegisterId::SCC.0, "scc"),
    (RegisterFile::Exec, RegisterId::EXEC_LO.0, "exec"),
    (RegisterFile::FlatScratch, 128, "flat_scratch"),
    (RegisterFile::XnackMask, 130, "xnack_mask"),
    (RegisterFile::TrapBase, 132, "tba"),
    (RegisterFile::TrapMemory, 134, "tma"),
    (RegisterFile::Accumulator, RegisterId::A0.0, "a"),
    (RegisterFile::Vector, FIRST_VECTOR, "v"),
];
const FIRST_VECTOR: u16 = 392;

impl RegisterId {
    /// One more than the largest [`index`](Self::index).
    pub const COUNT: usize = FIRST_VECTOR as usize + 1024;

    /// `vcc_lo`
    pub const VCC_LO: Self = Self(106);
    /// `vcc_hi`
    pub const VCC_HI: Self = Self(107);
    /// `m0`
    pub const M0: Self = Self(124);
    /// `scc`
    pub const SCC: Self = Self(125);
    /// `exec_lo`
    pub const EXEC_LO: Self = Self(126);
    /// `exec_hi`
    pub const EXEC_HI: Self = Self(127);
    /// `a0`. Only accumulators and vector registers follow it.
    pub const A0: Self = Self(136);

    /// The register with this number in its file. Files that hold only constants have none.
    pub fn new(file: RegisterFile, number: u16) -> Option<Self> {
        let &(_, first, _) = FILES.iter().find(|row| row.0 == file)?;
        let id = Self::from_index(usize::from(first) + usize::from(number))?;
        (id.file() == file).then_some(id)
    }

    /// The register that a source field's code names, if that is the same on all processors.
    #[inline(always)]
    pub(super) fn of_source_code(code: u16) -> Option<Self> {
        match code {
            256.. => Some(Self(code - 256 + FIRST_VECTOR)),
            0..102 | 106..108 => Some(Self(code)),
            _ => None,
        }
    }

    /// The register with this [`index`](Self::index).
    #[inline]
    pub fn from_index(index: usize) -> Option<Self> {
        (index < Self::COUNT).then_some(Self(index as u16))
    }

    /// A small number that no other register has, for tables with a row for each.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The file that it belongs to.
    #[inline]
    pub fn file(self) -> RegisterFile {
        self.row().0
    }

    /// Its number in that file: 4 for `v4`, and 1 for `vcc_hi`.
    #[inline]
    pub fn number(self) -> u16 {
        self.0 - self.row().1
    }

    #[inline]
    fn row(self) -> (RegisterFile, u16, &'static str) {
        let [first, ..] = FILES;
        FILES.into_iter().rfind(|row| row.1 <= self.0).unwrap_or(first)
    }
}

impl fmt::Display for RegisterId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use RegisterFile::*;
        match (self.row(), self.number()) {
            ((Scalar | Vector | Accumulator | TrapTemporary, _, name), n) => write!(f, "{name}{n}"),
            ((M0 | Scc, _, name), _) => f.write_str(name),
            ((.., name), 0) => write!(f, "{name}_lo"),
            ((.., name), _) => write!(f, "{name}_hi"),
        }
    }
}

impl fmt::Debug for RegisterId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Registers in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct RegisterRange {
    /// The first.
    pub first: RegisterId,
    /// How many there are.
    pub count: u8,
}

impl RegisterRange {
    /// Vector registers. Those past the last that exists are left out.
    pub(super) fn vectors(first: u16, count: u8) -> Self {
        let count = u16::from(count).min(1024 - first) as u8;
        Self { first: RegisterId(FIRST_VECTOR + first), count }
    }

    /// Registers of any other file, unless it holds only constants.
    pub(super) fn in_file(file: RegisterFile, first: u16, count: u8) -> Option<Self> {
        let &(_, start, _) = FILES.iter().find(|row| row.0 == file)?;
        Some(Self { first: RegisterId(start + first), count })
    }

    /// Each of the registers.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = RegisterId> + Clone {
        (self.first.0..self.first.0 + u16::from(self.count)).map(RegisterId)
    }

    /// Whether the two have a register in common.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        let end = |range: Self| range.first.0 + u16::from(range.count);
        self.first.0 < end(other) && other.first.0 < end(self)
    }
}

/// A set of registers, which needs no heap.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet([u64; RegisterId::COUNT.div_ceil(64)]);

impl RegisterSet {
    /// Whether the set has this register.
    #[inline]
    pub fn contains(&self, register: RegisterId) -> bool {
        self.0.get(register.index() / 64).is_some_and(|word| word >> (register.0 % 64) & 1 == 1)
    }

    /// Adds a register.
    #[inline]
    pub fn insert(&mut self, register: RegisterId) {
        if let Some(word) = self.0.get_mut(register.index() / 64) {
            *word |= 1 << (register.0 % 64);
        }
    }

    /// Takes a register out.
    #[inline]
    pub fn remove(&mut self, register: RegisterId) {
        if let Some(word) = self.0.get_mut(register.index() / 64) {
            *word &= !(1 << (register.0 % 64));
        }
    }

    /// The registers: scalar ones first, then accumulators, then vector registers.
    pub fn iter(&self) -> impl Iterator<Item = RegisterId> + use<> {
        self.0.into_iter().zip((0..).step_by(64)).flat_map(|(mut word, start): (u64, u16)| {
            core::iter::from_fn(move || {
                let bit = core::num::NonZero::new(word)?.trailing_zeros();
                word &= word - 1;
                Some(RegisterId(start + bit as u16))
            })
        })
    }
}

impl FromIterator<RegisterId> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = RegisterId>>(registers: I) -> Self {
        let mut set = Self::default();
        registers.into_iter().for_each(|register| set.insert(register));
        set
    }
}

impl fmt::Debug for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
