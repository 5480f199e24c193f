//! What a profile says of one process, before any code object is opened.

use wavesym::Module;
use wavesym::find::Wanted;
use wavesym_ranges::IntervalIndex;

use crate::intern::{Id, Map, Strings};
use crate::report::{Tally, Unit, Unresolved};

/// The samples of one process. Object ids mean something only here.
#[derive(Default)]
pub(super) struct Profile {
    pub(super) unit: Unit,
    pub(super) objects: Map<u64, LoadedObject>,
    pub(super) strings: Strings,
    pub(super) raw_sites: Vec<RawSite>,
    /// Whether some execution mask has lost digits, to a tool that keeps numbers as floats.
    pub(super) rounded: bool,
}

/// A code object that the process had loaded.
#[derive(Default)]
pub(super) struct LoadedObject {
    pub(super) wanted: Wanted,
    /// A listing names every function and not only the kernels, so the nearest start at or below
    /// an address is certainly that of its function.
    pub(super) is_from_listing: bool,
    /// The ELF address at which its loaded segments end.
    pub(super) end: Option<u64>,
    /// Set when a recording has the object, and there is no need to look for it.
    pub(super) recorded: Option<Module>,
}

/// The samples at one place, with what the profiler says of it, before it is looked up.
#[derive(Default)]
pub(super) struct RawSite {
    /// The object's position among the profile's.
    pub(super) object: Option<Id>,
    /// The ELF address; only meaningful with an object.
    pub(super) address: u64,
    /// The kernel of the samples' dispatch.
    pub(super) kernel: Option<Id>,
    pub(super) text: Option<Id>,
    /// In AMD's form, `a.h:2 -> k.hip:9`.
    pub(super) source: Option<Id>,
    pub(super) problem: Option<Unresolved>,
    pub(super) tally: Tally,
}

impl LoadedObject {
    /// The start and the symbol of each function that the profile names. Profiles give no sizes, so
    /// each reaches to the next.
    pub(super) fn functions(&self) -> IntervalIndex<(u64, &str)> {
        let known_functions = self.wanted.known_functions.iter();
        let mut starts =
            Vec::from_iter(known_functions.filter_map(|it| Some((it.address?.0, &*it.symbol))));
        starts.sort_unstable();
        let ends = starts.iter().skip(1).map(|&(next, _)| next).chain([u64::MAX]);
        starts.iter().zip(ends).map(|(&start, end)| (start.0..end, start)).collect()
    }
}

impl RawSite {
    pub(super) fn unresolved(problem: Unresolved, tally: Tally) -> Self {
        Self { problem: Some(problem), tally, ..Self::default() }
    }
}

impl Profile {
    /// The object with this id, which is added if it is new, and its position.
    pub(super) fn object(&mut self, id: u64) -> (Id, &mut LoadedObject) {
        let entry = self.objects.entry(id);
        (Id::new(entry.index()), entry.or_default())
    }

    pub(super) fn has_samples(&self) -> bool {
        self.raw_sites.iter().any(|raw| raw.tally.weight() > 0)
    }
}
