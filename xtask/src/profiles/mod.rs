//! Made-up PC samples over real code objects, in rocprofv3's formats, and their true totals.
//!
//! No profile is public together with its objects, so this is what `report` is tested and timed
//! on. Instructions and frames come from LLVM's tools, and none of our own crates has a part.

pub(crate) mod check;
mod files;
mod totals;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::reference::{Frame, Reference, kernel_metadata};
pub(crate) use files::Layout;

/// rocprofiler-sdk's reasons for not issuing, in its order.
const STALLS: [&str; 10] = [
    "NONE",
    "NO_INSTRUCTION_AVAILABLE",
    "ALU_DEPENDENCY",
    "WAITCNT",
    "INTERNAL_INSTRUCTION",
    "BARRIER_WAIT",
    "ARBITER_NOT_WIN",
    "ARBITER_WIN_EX_STALL",
    "OTHER_WAIT",
    "SLEEP_WAIT",
];
/// How often each kernel is dispatched.
const ROUNDS: usize = 3;

/// A code object, and the instructions of it that samples will fall on.
pub(crate) struct Program {
    processor: String,
    size: u64,
    /// Each kernel's symbol and address.
    kernels: Vec<(String, u64)>,
    /// The hottest first.
    places: Vec<Place>,
}

struct Place {
    address: u64,
    symbol: String,
    /// The kernel that holds it, unless it is in a device function.
    kernel: Option<usize>,
    text: String,
    frames: Vec<Frame>,
}

impl Program {
    /// Picks at most `places` of an object's instructions.
    pub(crate) fn new(object: &Path, places: usize) -> Result<Self> {
        let reference = Reference::open(object)?;
        let mut instructions = reference.instructions()?;
        let names: BTreeSet<_> =
            kernel_metadata(object)?.into_iter().map(|[name, ..]| name).collect();
        let entries =
            instructions.iter().filter(|i| i.symbol_offset == 0 && names.contains(i.symbol));
        let kernels: Vec<_> =
            entries.map(|entry| (entry.symbol.to_owned(), entry.address)).collect();
        ensure!(!kernels.is_empty(), "{} has no kernels", object.display());

        // Waits are where real samples pile up.
        let mut random = fastrand::Rng::with_seed(1);
        random.shuffle(&mut instructions);
        instructions.truncate(places);
        instructions.sort_by_key(|instruction| !instruction.text.starts_with("s_wait"));
        let addresses: Vec<_> =
            instructions.iter().map(|instruction| instruction.address).collect();
        let places = instructions.into_iter().zip(reference.frames(&addresses)?);
        let places = places.map(|(instruction, frames)| Place {
            address: instruction.address,
            symbol: instruction.symbol.into(),
            kernel: kernels
                .binary_search_by_key(&(instruction.address - instruction.symbol_offset), |k| k.1)
                .ok(),
            text: instruction.text,
            frames,
        });
        let places = places.collect();
        let (processor, size) = (reference.processor().into(), object.metadata()?.len());
        Ok(Self { processor, size, kernels, places })
    }

    /// The URI that the runtime would give the object after inflating it.
    pub(crate) fn memory_uri(&self) -> String {
        format!("memory://4711#offset=0x7f3a2c001000&size={}", self.size)
    }
}

/// One profiled process.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub(crate) program: &'a Program,
    pub(crate) uri: &'a str,
    pub(crate) samples: usize,
    pub(crate) stochastic: bool,
}

struct Sample {
    /// A place in the program, or none for a PC in no code object.
    place: Option<usize>,
    /// From 1; see [`Run::kernel_of`].
    dispatch: usize,
    timestamp: u64,
    mask: u64,
    issued: bool,
    /// Set for samples that issued too, as in real profiles.
    stall: usize,
    /// For the fields that no total depends on.
    noise: [u8; 8],
}

impl Run<'_> {
    /// The same samples each time.
    fn samples(&self) -> impl Iterator<Item = Sample> {
        let Program { places, kernels, .. } = self.program;
        let mut random = fastrand::Rng::with_seed(2);
        (0..self.samples as u64).map(move |number| {
            let rank = (random.u64(..1 << 16).pow(2) * places.len() as u64) >> 32;
            let place = (random.u32(..50) > 0).then_some(rank as usize);
            let kernel = place.and_then(|place| places[place].kernel);
            let kernel = kernel.unwrap_or_else(|| random.usize(..kernels.len()));
            let waits = place.is_some_and(|place| places[place].text.starts_with("s_wait"));
            Sample {
                place,
                dispatch: 1 + kernel + kernels.len() * random.usize(..ROUNDS),
                timestamp: 390_705_261_841_337 + 1000 * number,
                mask: if random.u32(..4) > 0 { u64::MAX } else { u64::MAX >> random.u32(..64) },
                issued: random.u32(..if waits { 20 } else { 2 }) == 0,
                stall: if waits {
                    3
                } else {
                    [2, 2, 6, random.usize(..STALLS.len())][random.usize(..4)]
                },
                noise: random.u64(..).to_le_bytes(),
            }
        })
    }

    fn dispatches(&self) -> std::ops::RangeInclusive<usize> {
        1..=ROUNDS * self.program.kernels.len()
    }

    fn kernel_of(&self, dispatch: usize) -> usize {
        (dispatch - 1) % self.program.kernels.len()
    }
}
