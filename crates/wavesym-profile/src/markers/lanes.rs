//! The payloads of address traces: what each lane of one memory instruction accessed.

use wavesym::WaveSize;

use super::trace::Word;

/// The words that every block starts with: EXEC, low and high.
const EXEC_WORDS: usize = 2;

/// How an address trace lays out its payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Access {
    /// Each lane's address, low and high.
    Global,
    /// Each lane's address, in one word.
    Lds,
    /// The descriptor, low and high; the scalar offset; each lane's offset.
    Buffer,
    /// As a buffer, and then each lane's index.
    StructBuffer,
}

/// One active lane of a traced memory instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lane {
    /// The lane's number in its wave.
    pub lane: usize,
    /// What it accessed. `None` in a structured buffer, whose layout the trace does not hold.
    pub address: Option<u64>,
    /// In a buffer, the lane's own offset.
    pub offset: Option<u32>,
    /// In a structured buffer, the lane's index.
    pub index: Option<u32>,
}

impl Access {
    /// The access that a point of this name traces, if it traces one.
    pub(super) fn of_point(name: &str) -> Option<Self> {
        let (space, operation) = name.strip_prefix("addr_trace")?.rsplit_once('_')?;
        match (space, operation) {
            ("_ds", "permute" | "bpermute") => Some(Self::Lds),
            _ if !matches!(operation, "load" | "store" | "atomic") => None,
            ("", _) => Some(Self::Global),
            ("_lds", _) => Some(Self::Lds),
            ("_buffer", _) => Some(Self::Buffer),
            ("_struct_buffer", _) => Some(Self::StructBuffer),
            _ => None,
        }
    }

    /// How many words a block has for a wave of this size.
    pub(super) fn words(self, wave: WaveSize) -> usize {
        let lanes = wave.lanes() as usize;
        EXEC_WORDS
            + match self {
                Self::Global => 2 * lanes,
                Self::Lds => lanes,
                Self::Buffer => 3 + lanes,
                Self::StructBuffer => 3 + 2 * lanes,
            }
    }

    /// The active lanes of a block, unless its length fits neither wave size.
    pub(super) fn lanes(self, block: &[Word]) -> Option<impl Iterator<Item = Lane>> {
        let fits = |&wave: &WaveSize| self.words(wave) == block.len();
        let lanes = [WaveSize::Wave32, WaveSize::Wave64].into_iter().find(fits)?.lanes() as usize;
        let pair = |low: &Word, high: &Word| u64::from(high.value) << 32 | u64::from(low.value);
        let exec = pair(&block[0], &block[1]);
        let body = &block[EXEC_WORDS..];

        Some((0..lanes).filter(move |lane| exec >> lane & 1 != 0).map(move |lane| {
            let (address, offset, index) = match self {
                Self::Global => (Some(pair(&body[2 * lane], &body[2 * lane + 1])), None, None),
                Self::Lds => (Some(body[lane].value.into()), None, None),
                Self::Buffer => {
                    let base = pair(&body[0], &body[1]) & ((1 << 48) - 1);
                    let offset = body[3 + lane].value;
                    (Some(base + u64::from(body[2].value) + u64::from(offset)), Some(offset), None)
                }
                Self::StructBuffer => {
                    (None, Some(body[3 + lane].value), Some(body[3 + lanes + lane].value))
                }
            };
            Lane { lane, address, offset, index }
        }))
    }
}
