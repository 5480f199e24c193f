//! The words that instrumented code writes into a thread trace.
//!
//! ```
//! use wavesym_grammar::marker::{ClockPacking, Marker};
//!
//! assert_eq!(Marker::from_word(0x0F), Marker { id: 3, enter: true, exit: true });
//!
//! let packing = ClockPacking::new(12, 4).unwrap();
//! let (marker, clock) = packing.unpack(0xABC0_000E, |id| id == 3);
//! assert_eq!((marker.id, clock), (3, Some(0xABC0)));
//! ```

const EXIT: u32 = 1;
const ENTER: u32 = 2;
const ID_SHIFT: u32 = 2;

/// What one word does to its wave's stack. With neither flag it is a point event, or for id 0
/// nothing at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Marker {
    /// The scope to enter, or the point. An exit names no id: it ends the innermost scope.
    pub id: u32,
    /// Whether to push `id`.
    pub enter: bool,
    /// Whether to pop first.
    pub exit: bool,
}

impl Marker {
    /// Reads a word from `s_ttracedata`, without clock bits.
    pub const fn from_word(word: u32) -> Self {
        Self { id: word >> ID_SHIFT, enter: word & ENTER != 0, exit: word & EXIT != 0 }
    }

    /// Reads a word from `s_ttracedata_imm`, which delivers 8 bits and so ids up to 63.
    pub const fn from_immediate(word: u32) -> Self {
        Self::from_word(word & 0xff)
    }
}

/// Which bits of the shader clock are packed into the top of each word. By default no bits are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClockPacking {
    bits: u32,
    shift: u32,
}

impl ClockPacking {
    /// Packs `bits` bits of the clock, from bit `shift` on. It is `None` unless they leave room for
    /// an id and lie in the clock's low 32 bits.
    pub fn new(bits: u32, shift: u32) -> Option<Self> {
        match bits {
            0 => Some(Self::default()),
            1..=29 if shift <= u32::BITS - bits => Some(Self { bits, shift }),
            _ => None,
        }
    }

    /// How many clock bits a word holds; 0 without packing.
    pub const fn bits(self) -> u32 {
        self.bits
    }

    /// The lowest clock bit that a word holds.
    pub const fn shift(self) -> u32 {
        self.shift
    }

    /// Reads a word's marker, and its clock bits shifted back to their position in the clock.
    ///
    /// Code may also write plain numbers, so a word only counts as packed if that makes it a bare
    /// exit or gives an id for which `has_row` holds.
    #[inline]
    pub fn unpack(self, word: u32, has_row: impl FnOnce(u32) -> bool) -> (Marker, Option<u32>) {
        let low = word & (u32::MAX >> self.bits);
        let packed = Marker::from_word(low);
        if self.bits != 0 && (low == EXIT || has_row(packed.id)) {
            (packed, Some(word >> (u32::BITS - self.bits) << self.shift))
        } else {
            (Marker::from_word(word), None)
        }
    }
}
