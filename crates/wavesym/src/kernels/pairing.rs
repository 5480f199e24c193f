//! Decides which kernel of the new build stands for which of the old.
//!
//! A name alone does not decide that. A library has a copy of a template's kernel in each object
//! that uses it, and a Triton cache has one for each config.

use std::collections::BTreeMap;

use super::{Listed, Pair};

/// Kernels of one name, in the order of their resources.
type Copies<'a> = Vec<&'a Listed<'a>>;

/// The kernels of one target in one build, in the order of their names and then their resources.
#[derive(Default)]
pub(super) struct ByName<'a>(Vec<(&'a str, &'a Listed<'a>)>);

impl<'a> ByName<'a> {
    pub(super) fn new(kernels: Vec<&'a Listed<'a>>) -> Self {
        let mut named = Vec::from_iter(kernels.into_iter().map(|k| (stable_name(k.symbol()), k)));
        named.sort_by(|a, b| a.0.cmp(b.0).then_with(|| a.1.resources.cmp(&b.1.resources)));
        Self(named)
    }

    /// Every kernel of this build or of the `new` one, in the order of their names.
    pub(super) fn pair_with(&self, new: &Self) -> Vec<Pair<'a>> {
        let mut pairs = Vec::with_capacity(self.0.len().max(new.0.len()));
        let mut builds = [self, new].map(|build| build.0.iter().peekable());
        let mut copies = [Vec::new(), Vec::new()];
        while let Some(name) = builds.iter_mut().filter_map(|build| Some(build.peek()?.0)).min() {
            for (build, copies) in builds.iter_mut().zip(&mut copies) {
                copies.clear();
                copies.extend(std::iter::from_fn(|| Some(build.next_if(|own| own.0 == name)?.1)));
            }
            pair_same_name(&copies[0], &copies[1], &mut pairs);
        }
        pairs
    }
}

/// A symbol without what the compiler makes up anew for each build: the hash that `-fgpu-rdc` adds
/// to a kernel of one source file, and the device and inode of an OpenMP region's source file.
fn stable_name(symbol: &str) -> &str {
    let region =
        symbol.strip_prefix("__omp_offloading_").and_then(|rest| rest.splitn(3, '_').nth(2));
    let name = region.unwrap_or(symbol);
    let ends = [".intern.", ".anon.", ".llvm."].into_iter().filter_map(|mark| name.find(mark));
    &name[..ends.min().unwrap_or(name.len())]
}

/// Pairs the kernels of one name: by their files, then by their configs, and then by elimination.
fn pair_same_name<'a>(old: &Copies<'a>, new: &Copies<'a>, pairs: &mut Vec<Pair<'a>>) {
    if old.len() <= 1 && new.len() <= 1 {
        pairs.extend(Pair::of(old.first().copied(), new.first().copied()));
        return;
    }
    let file = |kernel: &'a Listed<'a>| {
        Some((kernel.entry.path_in_folder()?, Vec::from_iter(kernel.entry.members())))
    };
    let rest = pair_groups([old.clone(), new.clone()], file, |[old, new]| {
        pair_copies(&old, &new, pairs);
        Default::default()
    });

    // An edit changes the hash that names a config's folder. Triton does not record tile sizes, but
    // the LDS follows from them.
    let config = |kernel: &'a Listed<'a>| kernel.config.as_deref();
    let with_lds = |kernel| Some((config(kernel)?, kernel.resources.dynamic_lds_bytes));
    let rest = pair_groups(rest, with_lds, |group| pair_by_size(group, pairs));
    let rest = pair_groups(rest, config, |group| pair_by_size(group, pairs));

    let [(old_configs, old_rest), (new_configs, new_rest)]: [(Copies<'a>, Copies<'a>); 2] =
        rest.map(|rest| rest.into_iter().partition(|kernel| kernel.config.is_some()));
    pairs.extend(old_configs.into_iter().filter_map(|kernel| Pair::of(Some(kernel), None)));
    pairs.extend(new_configs.into_iter().filter_map(|kernel| Pair::of(None, Some(kernel))));
    if old_rest.is_empty() || new_rest.is_empty() {
        // A copy that was added or removed is reported only if the other build has none like it.
        pairs.extend(unlike(&old_rest, new).filter_map(|kernel| Pair::of(Some(kernel), None)));
        pairs.extend(unlike(&new_rest, old).filter_map(|kernel| Pair::of(None, Some(kernel))));
    } else {
        pair_copies(&old_rest, &new_rest, pairs);
    }
}

/// Hands `pair` the copies of both builds that share a key, for each key that both have. Gives the
/// copies that are still without a partner: those that `pair` gave back, and those it never saw.
fn pair_groups<'a, Key: Ord>(
    builds: [Copies<'a>; 2],
    key: impl Fn(&'a Listed<'a>) -> Option<Key>,
    mut pair: impl FnMut([Copies<'a>; 2]) -> [Copies<'a>; 2],
) -> [Copies<'a>; 2] {
    let mut groups = BTreeMap::<_, [Copies<'a>; 2]>::new();
    for (side, copies) in builds.into_iter().enumerate() {
        for kernel in copies {
            groups.entry(key(kernel)).or_default()[side].push(kernel);
        }
    }
    let mut rest = [Vec::new(), Vec::new()];
    for (key, group) in groups {
        let is_in_both = key.is_some() && group.iter().all(|copies| !copies.is_empty());
        let [old, new] = if is_in_both { pair(group) } else { group };
        rest[0].extend(old);
        rest[1].extend(new);
    }
    for copies in &mut rest {
        copies.sort_by_key(|kernel| &kernel.resources);
    }
    rest
}

/// Pairs configs that nothing else tells apart with those nearest in size, and gives the surplus.
fn pair_by_size<'a>(mut builds: [Copies<'a>; 2], pairs: &mut Vec<Pair<'a>>) -> [Copies<'a>; 2] {
    let size = |kernel: &Listed<'_>| kernel.resources.code_size;
    builds.iter_mut().for_each(|copies| copies.sort_by_key(|kernel| size(kernel)));
    let longer = usize::from(builds[1].len() > builds[0].len());
    let mut spare = builds[longer].len() - builds[1 - longer].len();
    let mut candidates = builds[longer].iter().copied().peekable();
    let mut surplus = [Vec::new(), Vec::new()];
    for &kernel in &builds[1 - longer] {
        let distance = |other: &Listed<'_>| size(other).abs_diff(size(kernel));
        let Some(mut partner) = candidates.next() else { break };
        while let Some(nearer) =
            candidates.next_if(|next| spare > 0 && distance(next) <= distance(partner))
        {
            surplus[longer].push(std::mem::replace(&mut partner, nearer));
            spare -= 1;
        }
        let [old, new] = if longer == 1 { [kernel, partner] } else { [partner, kernel] };
        pairs.extend(Pair::of(Some(old), Some(new)));
    }
    surplus[longer].extend(candidates);
    surplus
}

/// Copies that need the same resources in both builds pair up, and then the others in the order of
/// their objects. One that is left over is held against a copy that it may have been, or become,
/// so that it cannot hide a regression.
fn pair_copies<'a>(old: &Copies<'a>, new: &Copies<'a>, pairs: &mut Vec<Pair<'a>>) {
    pairs.extend(distinct(old).filter_map(|k| Pair::of(Some(k), Some(equal(k, new).first()?))));

    let [old_only, new_only] = [(old, new), (new, old)].map(|(own, other)| {
        let mut only = Vec::from_iter(unlike(own, other));
        only.sort_by_key(|kernel| kernel.entry.index());
        only
    });
    let multiplied = distinct(new).find(|k| equal(k, new).len() > equal(k, old).len());
    pairs.extend((0..old_only.len().max(new_only.len())).filter_map(|n| {
        // Without a candidate, the copy was removed with its source file, and is not paired.
        let after = new_only.get(n).copied().or(multiplied)?;
        Pair::of(old_only.get(n).or(old.first()).copied(), Some(after))
    }));
}

/// The first of each run of copies that need the same resources.
fn distinct<'a>(copies: &Copies<'a>) -> impl Iterator<Item = &'a Listed<'a>> {
    copies.chunk_by(|a, b| a.resources == b.resources).map(|run| run[0])
}

/// The distinct copies of `own` whose resources none of `other` has.
fn unlike<'a>(own: &Copies<'a>, other: &Copies<'a>) -> impl Iterator<Item = &'a Listed<'a>> {
    distinct(own).filter(|kernel| equal(kernel, other).is_empty())
}

/// The copies that need the same resources as `kernel`.
fn equal<'s, 'a>(kernel: &Listed<'_>, copies: &'s Copies<'a>) -> &'s [&'a Listed<'a>] {
    let rest = &copies[copies.partition_point(|copy| copy.resources < kernel.resources)..];
    &rest[..rest.partition_point(|copy| copy.resources == kernel.resources)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_each_build_makes_up_is_no_part_of_a_name() {
        assert_eq!(stable_name("_ZL4sortPf.intern.6ebccc74bb4013dc"), "_ZL4sortPf");
        assert_eq!(stable_name("__omp_offloading_fd01_2a1b3c_run_all_l12"), "run_all_l12");
        assert_eq!(stable_name("gemm_f16.v2"), "gemm_f16.v2");
    }
}
