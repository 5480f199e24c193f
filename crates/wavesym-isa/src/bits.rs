//! An instruction's bits.

use crate::MAX_SIZE;
use crate::tables::Piece;

/// The first twenty bytes at an instruction's address. They are not an array, so that they can
/// stay in registers.
#[derive(Clone, Copy)]
pub(crate) struct Bits {
    /// The first two words.
    pub(crate) low: u64,
    /// The next two.
    pub(crate) high: u64,
    last: u32,
}

impl Bits {
    /// Reads the bits, with zeros for the bytes that are missing.
    #[inline(always)]
    pub(crate) fn read(bytes: &[u8]) -> Self {
        match bytes.first_chunk() {
            Some(bytes) => Self::new(bytes),
            None => Self::new(&padded(bytes)),
        }
    }

    #[inline(always)]
    pub(crate) fn new(bytes: &[u8; MAX_SIZE]) -> Self {
        let ([low, high], &[a, b, c, d]) = bytes.as_chunks() else {
            return Self { low: 0, high: 0, last: 0 };
        };
        let [low, high] = [*low, *high].map(u64::from_le_bytes);
        Self { low, high, last: u32::from_le_bytes([a, b, c, d]) }
    }

    /// The bits from `position` on, at least to the end of their word.
    #[inline(always)]
    pub(crate) fn at(&self, position: u8) -> u32 {
        let pair = match position {
            0..64 => self.low,
            64..128 => self.high,
            _ => self.last.into(),
        };
        pair.wrapping_shr(position.into()) as u32
    }

    #[inline(always)]
    pub(crate) fn piece(&self, Piece(position, width): Piece) -> u32 {
        self.at(position) & (1u64.wrapping_shl(width.into()) - 1) as u32
    }

    /// The pieces' bits side by side, the first lowest.
    #[inline(always)]
    pub(crate) fn field(&self, pieces: &[Piece]) -> u64 {
        let (mut field, mut width) = (0, 0);
        for &piece in pieces.iter().take_while(|piece| piece.1 != 0) {
            field |= u64::from(self.piece(piece)).wrapping_shl(width);
            width += u32::from(piece.1);
        }
        field
    }
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; MAX_SIZE] {
    core::array::from_fn(|n| bytes.get(n).copied().unwrap_or(0))
}
