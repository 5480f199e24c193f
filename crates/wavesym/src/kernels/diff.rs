//! Judges what changed in the kernels of two builds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::pairing::ByName;
use super::{Figure, Listed};
use crate::Target;

/// The kernels of two builds, paired by target and name. Where a name occurs several times, they
/// are paired by their files' paths in the builds' folders, and then by their Triton configs.
#[derive(Debug)]
#[non_exhaustive]
pub struct Diff<'a> {
    /// From the oldest processor to the newest.
    pub targets: Vec<TargetDiff<'a>>,
}

/// A target of one build, and the one in the other whose code runs on the same GPU, if any.
#[derive(Debug)]
#[non_exhaustive]
pub struct TargetDiff<'a> {
    /// The target in the old build.
    pub old: Option<Target>,
    /// The target in the new build.
    pub new: Option<Target>,
    /// Every kernel of either, changed or not, in the order of the mangled names.
    pub pairs: Vec<Pair<'a>>,
}

/// One kernel in two builds, at least one of which has it.
#[derive(Clone, Copy, Debug)]
pub struct Pair<'a> {
    old: Option<&'a Listed<'a>>,
    new: Option<&'a Listed<'a>>,
    either: &'a Listed<'a>,
    by_resources: Verdict,
    pub(super) code_differs: Option<bool>,
}

/// What became of a kernel, from the most to the least pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// It has more spills or scratch, or fewer waves, whatever else got better.
    Regressed,
    /// It has fewer spills, less scratch or more waves.
    Improved,
    /// Only other figures changed, or its instructions, if they were compared.
    Changed,
    /// Only the new build has it.
    Added,
    /// Only the old build has it.
    Removed,
    /// Nothing that was compared differs.
    Same,
}

/// A figure that differs between the builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// Which one.
    pub figure: Figure,
    /// Its value in the old build, if known.
    pub old: Option<u64>,
    /// Its value in the new build, if known.
    pub new: Option<u64>,
    verdict: Verdict,
}

impl<'a> Diff<'a> {
    /// Pairs the kernels. A target that only one build has is compared with the other build's code
    /// for the same GPU, if it has some: `gfx90a` with `gfx90a:xnack-`, or with a generic target.
    pub fn new(old: &'a [Listed<'a>], new: &'a [Listed<'a>]) -> Self {
        let (old, new) = (by_target(old), by_target(new));
        let best = |device: Target, build: &BTreeMap<Target, _>| {
            let fits = build.keys().filter_map(|&target| Some((target.fit(device)?, target)));
            fits.max().map(|(_, target)| target)
        };
        let forward = old.keys().filter_map(|&target| Some((target, best(target, &new)?)));
        let backward = new.keys().filter_map(|&target| Some((best(target, &old)?, target)));
        let paired: BTreeSet<_> = forward.chain(backward).collect();

        let removed = old.keys().filter(|&&target| !paired.iter().any(|pair| pair.0 == target));
        let added = new.keys().filter(|&&target| !paired.iter().any(|pair| pair.1 == target));
        let targets = (paired.iter().map(|&(old, new)| (Some(old), Some(new))))
            .chain(removed.map(|&old| (Some(old), None)))
            .chain(added.map(|&new| (None, Some(new))));
        let none = ByName::default();
        let mut targets = Vec::from_iter(targets.map(|(from, to)| TargetDiff {
            pairs: from.map_or(&none, |t| &old[&t]).pair_with(to.map_or(&none, |t| &new[&t])),
            old: from,
            new: to,
        }));
        targets.sort_by_key(|diff| {
            let processor = diff.new.or(diff.old).map(|target| target.processor);
            processor.map(|processor| (processor.version(), processor.name()))
        });
        Self { targets }
    }

    /// Pairs two kernels, whatever their names and targets, as for two tile configs.
    pub fn between(old: &'a Listed<'a>, new: &'a Listed<'a>) -> Self {
        let pairs = Vec::from_iter(Pair::of(Some(old), Some(new)));
        Self { targets: vec![TargetDiff { old: Some(old.target), new: Some(new.target), pairs }] }
    }

    /// The pairs of all targets.
    pub fn pairs(&self) -> impl Iterator<Item = &Pair<'a>> + Clone {
        self.targets.iter().flat_map(|target| &target.pairs)
    }

    /// Whether both builds have any kernel. If not, the comparison says nothing.
    pub fn has_common_kernel(&self) -> bool {
        self.pairs().any(|pair| pair.old.is_some() && pair.new.is_some())
    }

    /// Whether any kernel has [regressed](Verdict::Regressed).
    pub fn has_regression(&self) -> bool {
        self.pairs().any(|pair| pair.verdict() == Verdict::Regressed)
    }
}

fn by_target<'a>(kernels: &'a [Listed<'a>]) -> BTreeMap<Target, ByName<'a>> {
    let mut targets = BTreeMap::<_, Vec<_>>::new();
    for kernel in kernels {
        targets.entry(kernel.target).or_default().push(kernel);
    }
    targets.into_iter().map(|(target, kernels)| (target, ByName::new(kernels))).collect()
}

impl<'a> Pair<'a> {
    pub(super) fn of(old: Option<&'a Listed<'a>>, new: Option<&'a Listed<'a>>) -> Option<Self> {
        let either = new.or(old)?;
        let pair = Self { old, new, either, by_resources: Verdict::Same, code_differs: None };
        let by_resources = match (old, new) {
            (None, _) => Verdict::Added,
            (_, None) => Verdict::Removed,
            _ => (pair.changes().map(|change| change.verdict()))
                .chain(pair.stack_change().map(Verdict::worse_if))
                .min()
                .unwrap_or(Verdict::Same),
        };
        Some(Self { by_resources, ..pair })
    }

    /// The kernel in the old build.
    pub fn before(&self) -> Option<&'a Listed<'a>> {
        self.old
    }

    /// The kernel in the new build.
    pub fn after(&self) -> Option<&'a Listed<'a>> {
        self.new
    }

    /// The kernel in the new build or, if it was removed, in the old.
    pub fn either(&self) -> &'a Listed<'a> {
        self.either
    }

    /// Whether its instructions differ, if [they were compared](Diff::compare_code).
    pub fn code_differs(&self) -> Option<bool> {
        self.code_differs
    }

    /// The figures that differ, those that matter most first; none unless both builds have it.
    pub fn changes(&self) -> impl Iterator<Item = Change> + Clone + use<'a> {
        self.old.zip(self.new).into_iter().flat_map(|(old, new)| {
            Figure::ALL.into_iter().filter_map(|figure| Change::of(figure, old, new))
        })
    }

    /// Whether it now needs a dynamic stack, if that has changed. That is scratch without a bound.
    pub fn stack_change(&self) -> Option<bool> {
        let (old, new) = (self.old?.resources.dynamic_stack, self.new?.resources.dynamic_stack);
        (old != new).then_some(new)
    }

    /// What became of it.
    pub fn verdict(&self) -> Verdict {
        match self.code_differs {
            Some(true) => self.by_resources.min(Verdict::Changed),
            _ => self.by_resources,
        }
    }

    /// A key that sorts the most pressing first: by verdict, then by the figure that matters most
    /// among those that earned it, then by how far that moved.
    pub fn urgency(&self) -> impl Ord + use<> {
        let verdict = self.verdict();
        let first = self.changes().find(|change| change.verdict() == verdict);
        let moved =
            first.map(|c| (c.figure, Reverse(c.old.unwrap_or(0).abs_diff(c.new.unwrap_or(0)))));
        (verdict, moved.is_none(), moved)
    }
}

impl Change {
    fn of(figure: Figure, before: &Listed<'_>, after: &Listed<'_>) -> Option<Self> {
        let [old, new] = [before, after].map(|kernel| figure.of(&kernel.resources));
        if old == new {
            return None;
        }
        let verdict = match (figure, old.zip(new)) {
            (Figure::Waves, Some((old, new))) => {
                // An upper bound that lies above an exact figure proves nothing.
                let is_bound = |kernel: &Listed<'_>| kernel.resources.dynamic_lds_bytes.is_none();
                let [more, fewer] = if new < old { [before, after] } else { [after, before] };
                let is_unproven = is_bound(more) && !is_bound(fewer);
                if is_unproven { Verdict::Changed } else { Verdict::worse_if(new < old) }
            }
            (Figure::VgprSpills | Figure::SgprSpills | Figure::Scratch, Some((old, new))) => {
                Verdict::worse_if(new > old)
            }
            _ => Verdict::Changed,
        };
        Some(Self { figure, old, new, verdict })
    }

    /// What this change alone would make of its kernel.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }
}

impl Verdict {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Improved => "improved",
            Self::Changed => "changed",
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Same => "same",
        }
    }

    fn worse_if(worse: bool) -> Self {
        if worse { Self::Regressed } else { Self::Improved }
    }
}
