//! Pairs the kernels of two builds, and judges what changed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Figure, Listed};
use crate::Target;

/// The kernels of two builds, paired by target and name.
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
}

/// A target's kernels, in the order of their names. A template has a copy in each object that uses
/// it; these are in the order of their resources.
type Copies<'a> = Vec<(&'a str, &'a Listed<'a>)>;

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
        let none = Copies::new();
        let mut targets = Vec::from_iter(targets.map(|(from, to)| TargetDiff {
            pairs: pair_by_name(from.map_or(&none, |t| &old[&t]), to.map_or(&none, |t| &new[&t])),
            old: from,
            new: to,
        }));
        targets.sort_by_key(|diff| {
            let processor = diff.new.or(diff.old).map(|target| target.processor);
            processor.map(|processor| (processor.version(), processor.name()))
        });
        Self { targets }
    }

    /// The pairs of all targets.
    pub fn pairs(&self) -> impl Iterator<Item = &Pair<'a>> + Clone {
        self.targets.iter().flat_map(|target| &target.pairs)
    }

    /// Whether any kernel has [regressed](Verdict::Regressed).
    pub fn has_regression(&self) -> bool {
        self.pairs().any(|pair| pair.verdict() == Verdict::Regressed)
    }
}

fn by_target<'a>(kernels: &'a [Listed<'a>]) -> BTreeMap<Target, Copies<'a>> {
    let mut targets = BTreeMap::<_, Copies<'a>>::new();
    for kernel in kernels {
        let name = lasting_name(kernel.symbol());
        targets.entry(kernel.target).or_default().push((name, kernel));
    }
    for copies in targets.values_mut() {
        copies.sort_by(|a, b| a.0.cmp(b.0).then_with(|| a.1.resources.cmp(&b.1.resources)));
    }
    targets
}

/// A symbol without what the compiler makes up anew for each build: the hash that `-fgpu-rdc` adds
/// to a kernel of one source file, and the device and inode of an OpenMP region's source file.
fn lasting_name(symbol: &str) -> &str {
    let region =
        symbol.strip_prefix("__omp_offloading_").and_then(|rest| rest.splitn(3, '_').nth(2));
    let name = region.unwrap_or(symbol);
    let ends = [".intern.", ".anon.", ".llvm."].into_iter().filter_map(|mark| name.find(mark));
    &name[..ends.min().unwrap_or(name.len())]
}

fn pair_by_name<'a>(old: &Copies<'a>, new: &Copies<'a>) -> Vec<Pair<'a>> {
    let mut pairs = Vec::with_capacity(old.len().max(new.len()));
    let mut builds = [old, new].map(|build| build.iter().peekable());
    let mut copies = [Vec::new(), Vec::new()];
    while let Some(name) = builds.iter_mut().filter_map(|build| Some(build.peek()?.0)).min() {
        for (build, copies) in builds.iter_mut().zip(&mut copies) {
            copies.clear();
            copies.extend(std::iter::from_fn(|| Some(build.next_if(|own| own.0 == name)?.1)));
        }
        pair_copies(&copies[0], &copies[1], &mut pairs);
    }
    pairs
}

/// Copies that need the same resources in both builds pair up, and then the others in the order of
/// their objects. One that is left over is held against a copy that it may have been, or become,
/// so that it cannot hide a regression.
fn pair_copies<'a>(old: &[&'a Listed<'a>], new: &[&'a Listed<'a>], pairs: &mut Vec<Pair<'a>>) {
    pairs.extend(distinct(old).filter_map(|k| Pair::of(Some(k), Some(equal(k, new).first()?))));

    let [old_only, new_only] = [(old, new), (new, old)].map(|(own, other)| {
        let mut only = Vec::from_iter(distinct(own).filter(|k| equal(k, other).is_empty()));
        only.sort_by_key(|kernel| kernel.entry.index());
        only
    });
    let multiplied = distinct(new).find(|k| equal(k, new).len() > equal(k, old).len());
    pairs.extend((0..old_only.len().max(new_only.len())).filter_map(|n| {
        let (before, after) = (old_only.get(n).or(old.first()), new_only.get(n).copied());
        // A copy that went with its source file has become none of those that stay.
        let after = after.or(multiplied);
        Pair::of(before.copied(), after).filter(|_| after.is_some() || new.is_empty())
    }));
}

/// The first of each run of copies that need the same resources.
fn distinct<'a>(copies: &[&'a Listed<'a>]) -> impl Iterator<Item = &'a Listed<'a>> {
    copies.chunk_by(|a, b| a.resources == b.resources).map(|run| run[0])
}

/// The copies that need the same resources as `kernel`.
fn equal<'s, 'a>(kernel: &Listed<'_>, copies: &'s [&'a Listed<'a>]) -> &'s [&'a Listed<'a>] {
    let rest = &copies[copies.partition_point(|copy| copy.resources < kernel.resources)..];
    &rest[..rest.partition_point(|copy| copy.resources == kernel.resources)]
}

impl<'a> Pair<'a> {
    fn of(old: Option<&'a Listed<'a>>, new: Option<&'a Listed<'a>>) -> Option<Self> {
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
            let change = |figure: Figure| Change {
                figure,
                old: figure.of(&old.resources),
                new: figure.of(&new.resources),
            };
            Figure::ALL.into_iter().map(change).filter(|change| change.old != change.new)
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
    /// What this change alone would make of its kernel.
    pub fn verdict(&self) -> Verdict {
        match (self.figure, self.old.zip(self.new)) {
            (Figure::Waves, Some((old, new))) => Verdict::worse_if(new < old),
            (Figure::VgprSpills | Figure::SgprSpills | Figure::Scratch, Some((old, new))) => {
                Verdict::worse_if(new > old)
            }
            _ => Verdict::Changed,
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_each_build_makes_up_is_no_part_of_a_name() {
        assert_eq!(lasting_name("_ZL4sortPf.intern.6ebccc74bb4013dc"), "_ZL4sortPf");
        assert_eq!(lasting_name("__omp_offloading_fd01_2a1b3c_run_all_l12"), "run_all_l12");
        assert_eq!(lasting_name("gemm_f16.v2"), "gemm_f16.v2");
    }
}
