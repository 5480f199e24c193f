//! One instruction at which waves were stopped.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use wavesym::isa::{AddressSpace, Instruction, MemoryKind, VgprMsb};
use wavesym::{Decoded, ElfAddress, LookupError, Site};

use super::log::Group;
use super::logged_code::LoggedCode;
use super::{Object, RUNNING, UNKNOWN};
use crate::intern::Strings;
use crate::objects::{Found, Missing};

/// How far back a memory instruction is looked for. A fault is reported long before that.
const LOOK_BACK: usize = 1000;
/// Each reason to stop that an access to memory can cause has one of these words.
const MEMORY_WORDS: [&str; 5] = ["MEMORY", "ADDRESS", "APERTURE", "ECC", "WATCH"];

/// An instruction, and the waves that were stopped before it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Stop {
    /// The run-time PC, in the first process that has it.
    pub pc: u64,
    /// The ELF address, if the log says where the object was loaded.
    pub address: Option<ElfAddress>,
    /// The prefixes of the lines of the processes that have it, such as their ranks.
    pub prefixes: BTreeSet<String>,
    /// The function, as the log has it.
    pub logged_function: Option<String>,
    /// The instruction, as the log has it.
    pub logged_text: Option<String>,
    /// Whether the object of some waves was not named for them, or was found only by its content.
    pub inferred: bool,
    object: Option<Arc<Object>>,
    by_state: BTreeMap<String, u64>,
    by_kernel: BTreeMap<String, u64>,
}

/// Why a [`Stop`] has no place in a code object.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unresolved {
    /// No listing follows the waves.
    #[error("the log names no code object at this PC; it was shortened, or a jump went astray")]
    NoObject,
    /// The object was not found.
    #[error("its code object was not found: {0}")]
    Missing(Missing),
    /// The PC is in the object, but not in its code.
    #[error(transparent)]
    Lookup(#[from] LookupError),
}

/// The last instruction before a [`Stop`] that reads or writes global or scratch memory.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MemoryAccess<'a> {
    /// Where it is, and so its frames.
    pub site: Site<'a>,
    /// The instruction.
    pub instruction: Decoded<'a>,
    /// How many instructions before the PC it is: 1 for the one just before.
    pub distance: usize,
}

impl Stop {
    /// How many waves were here.
    pub fn waves(&self) -> u64 {
        self.by_state.values().sum()
    }

    /// How many waves were in each state, most first. A state is the agent's reasons joined with
    /// `|`, or `running` for a wave that was only halted to be dumped, or `unknown`.
    pub fn states(&self) -> Vec<(&str, u64)> {
        most_first(&self.by_state)
    }

    /// Each single reason of any of the [states](Self::states), once.
    pub fn reasons(&self) -> Vec<&str> {
        let (mut seen, states) = (BTreeSet::new(), self.states());
        let reasons = states.into_iter().flat_map(|(state, _)| state.split('|'));
        reasons.filter(|reason| seen.insert(*reason)).collect()
    }

    /// Whether no wave here did anything wrong.
    pub fn is_bystander(&self) -> bool {
        self.by_state.keys().all(|state| state == RUNNING)
    }

    /// The kernels that the waves were launched for, most waves first. Newer agents say.
    pub fn kernels(&self) -> Vec<(&str, u64)> {
        most_first(&self.by_kernel)
    }

    /// The object's URI, in the first process that has it.
    pub fn uri(&self) -> Option<&str> {
        Some(&self.object.as_ref()?.uri)
    }

    /// The code object, if it was found.
    pub fn object(&self) -> Option<&Found> {
        self.object.as_ref()?.found.as_ref().ok()
    }

    /// The place in the code object, with its instruction, frames and context.
    pub fn site(&self) -> Result<Site<'_>, Unresolved> {
        let (object, address) =
            self.object.as_ref().zip(self.address).ok_or(Unresolved::NoObject)?;
        let found = object.found.as_ref().map_err(|why| Unresolved::Missing(why.clone()))?;
        Ok(found.module.lookup(address)?)
    }

    /// The nearest memory instruction before the PC in its function, unless the waves stopped for
    /// reasons that have nothing to do with memory.
    ///
    /// Memory faults arrive late, so this is the likeliest cause. With the agent's
    /// `--precise-memory` it is certain, and its distance is 1.
    pub fn memory_access(&self) -> Option<MemoryAccess<'_>> {
        let may_be_memory = |reason: &&str| {
            [RUNNING, UNKNOWN].contains(reason)
                || MEMORY_WORDS.iter().any(|word| reason.contains(word))
        };
        let site = self.site().ok().filter(|_| self.reasons().iter().any(may_be_memory))?;
        let before = site.context(LOOK_BACK, 0).ok()?.before.into_iter().rev();
        let (instruction, distance) =
            before.zip(1..).find(|(decoded, _)| decoded.instruction.is_ok_and(can_fault))?;
        let site = site.object().lookup(instruction.address).ok()?;
        Some(MemoryAccess { site, instruction, distance })
    }

    pub(super) fn new(
        pc: u64,
        within: Option<(&Arc<Object>, u64)>,
        shown: Option<&LoggedCode>,
    ) -> Self {
        Self {
            pc,
            address: within.map(|(_, address)| ElfAddress(address)),
            prefixes: BTreeSet::new(),
            logged_function: shown.and_then(|shown| shown.function.clone()),
            logged_text: shown.map(|shown| shown.text.clone()),
            inferred: false,
            object: within.map(|(object, _)| object.clone()),
            by_state: BTreeMap::new(),
            by_kernel: BTreeMap::new(),
        }
    }

    /// Adds some waves, whose own process had them in `object`.
    pub(super) fn add(&mut self, group: &Group, object: Option<&Object>, names: &Strings) {
        let found = object.and_then(|object| object.found.as_ref().ok());
        self.inferred |= group.prefix.is_none() || found.is_some_and(|found| found.inferred);
        let prefix = group.prefix.map(|id| &names[id]).filter(|prefix| !prefix.is_empty());
        self.prefixes.extend(prefix.map(String::from));

        let state = match group.wave.state.map_or(UNKNOWN, |id| &names[id]) {
            state @ (RUNNING | UNKNOWN) => state.into(),
            reasons => reasons.replace(' ', "").to_ascii_uppercase(),
        };
        *self.by_state.entry(state).or_default() += group.count;
        if let Some(kernel) = group.wave.kernel {
            *self.by_kernel.entry(names[kernel].into()).or_default() += group.count;
        }
    }
}

/// LDS has no pages to miss, and a prefetch that misses is dropped.
fn can_fault(instruction: Instruction) -> bool {
    instruction.memory(VgprMsb::default()).is_some_and(|access| {
        access.kind != MemoryKind::Prefetch
            && !matches!(access.space, AddressSpace::Lds | AddressSpace::Gds)
    })
}

fn most_first(counts: &BTreeMap<String, u64>) -> Vec<(&str, u64)> {
    let mut counts = Vec::from_iter(counts.iter().map(|(key, &count)| (&**key, count)));
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts
}
