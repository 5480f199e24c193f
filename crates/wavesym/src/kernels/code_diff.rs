//! Compares two builds of a kernel instruction by instruction, blind to where the code lies.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use similar::{ChangeTag, DiffOp, group_diff_ops};

use super::align::align;
use super::script::{Script, Scripts};
use super::{Diff, Listed, Pair};
use crate::internal::parallel;
use crate::isa::Unsupported;
use crate::{Error, Module};

/// How many unchanged lines are shown on each side of a change.
const CONTEXT: usize = 3;
/// Comparing fewer bytes of code than this takes less time than starting a thread.
const CODE_PER_THREAD: u64 = 16 << 10;

/// How a kernel's instructions differ between two builds.
///
/// Branches go to labels, calls name their functions, the distance to data is left out, and so is
/// padding. A label that stands at the same place in both builds has the same number.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeDiff {
    /// Each run of changes, with a few lines around it. There is none if the code is the same.
    pub hunks: Vec<Vec<DiffLine>>,
}

/// An instruction or a label in a [`CodeDiff`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DiffLine {
    /// Which build has it.
    pub side: Side,
    /// How far into the kernel it lies: in the new build, unless only the old has it.
    pub offset: u64,
    /// The instruction, or a label such as `L3:`.
    pub text: String,
}

/// Which build has a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Both.
    Both,
    /// Only the old.
    Old,
    /// Only the new.
    New,
}

impl<'a> Diff<'a> {
    /// Compares the instructions of each kernel that both builds have, on up to `threads` threads,
    /// and hands each result to `consume`, whose first error stops the work. What cannot be read or
    /// decoded is handed over at most once for each pair of objects.
    pub fn compare_code<E>(
        &mut self,
        threads: NonZeroUsize,
        mut consume: impl FnMut(&Pair<'a>, Result<CodeDiff, Error>) -> Result<(), E>,
    ) -> Result<(), E> {
        let pairs = self.targets.iter_mut().flat_map(|target| &mut target.pairs);
        let mut pairs =
            Vec::from_iter(pairs.filter_map(|pair| Some(([pair.before()?, pair.after()?], pair))));
        // One object of a build may be thousands in the other. So the larger of two stays open
        // while all its partners are read; otherwise objects come as they lie in their files.
        let indices = |kernels: &Both<'_>| [kernels[1].entry.index(), kernels[0].entry.index()];
        let larger = |kernels: &Both<'_>| {
            let side = usize::from(kernels[1].entry.size() >= kernels[0].entry.size());
            (side, kernels[side].entry.index())
        };
        pairs.sort_by_key(|(kernels, _)| (indices(kernels), kernels[1].address));
        let mut turns = HashMap::new();
        for (turn, (kernels, _)) in pairs.iter().enumerate() {
            turns.entry(larger(kernels)).or_insert(turn);
        }
        pairs.sort_by_key(|(kernels, _)| turns[&larger(kernels)]);

        for group in pairs.chunk_by_mut(|(a, _), (b, _)| larger(a) == larger(b)) {
            let (side, _) = larger(&group[0].0);
            let large = match open(group[0].0[side]) {
                Ok(module) => module,
                Err(error) => {
                    consume(group[0].1, Err(error))?;
                    continue;
                }
            };
            let large_scripts = Scripts::new(large.object());
            let limit = large.limits().shared_code;
            let mut allowance = limit.saturating_mul(large.bytes().len() as u64);
            for run in group.chunk_by_mut(|(a, _), (b, _)| indices(a) == indices(b)) {
                let kernels = Vec::from_iter(run.iter().map(|(kernels, _)| *kernels));
                let size = kernels.iter().flatten().map(|kernel| kernel.resources.code_size).sum();
                let small = open(kernels[0][1 - side]).and_then(|small| {
                    let more = limit.saturating_mul(small.bytes().len() as u64);
                    let left = allowance.saturating_add(more).checked_sub(size);
                    let [old, new] = kernels[0].map(|kernel| kernel.entry.to_string());
                    allowance = left.ok_or(Error::SharedCode { old, new, limit })?;
                    Ok(small)
                });
                let small = match small {
                    Ok(module) => module,
                    Err(error) => {
                        consume(run[0].1, Err(error))?;
                        continue;
                    }
                };
                let small_scripts = Scripts::new(small.object());
                let mut scripts = [&large_scripts, &small_scripts];
                scripts.rotate_left(side);
                let compare = |[old, new]: &Both<'_>| {
                    CodeDiff::between(&scripts[0].at(old.address), &scripts[1].at(new.address))
                };
                let threads = threads
                    .min(NonZeroUsize::MIN.saturating_add((size / CODE_PER_THREAD) as usize));
                let mut pairs = run.iter_mut();
                parallel::in_order(&kernels, threads, compare, |_, diff| {
                    let Some((_, pair)) = pairs.next() else { return Ok(()) };
                    pair.code_differs = Some(!diff.hunks.is_empty());
                    consume(pair, Ok(diff))
                })?;
            }
        }
        Ok(())
    }
}

/// A kernel in the old build and in the new.
type Both<'a> = [&'a Listed<'a>; 2];

/// The kernel's object, if its code can be decoded.
fn open(kernel: &Listed<'_>) -> Result<Module, Error> {
    let module = kernel.entry.open()?;
    let function = module.object().function_at(kernel.address);
    let undecodable =
        |cause: Unsupported| Error::Undecodable { origin: kernel.entry.to_string(), cause };
    function.map(|function| function.instructions().map_err(undecodable)).transpose()?;
    Ok(module)
}

impl CodeDiff {
    fn between(old: &Script, new: &Script) -> Self {
        let old_keys = old.keys(|label| label);
        if old_keys == new.keys(|label| label) {
            return Self::default();
        }
        let numbers = number_labels(old, new);
        let new_keys = new.keys(|label| numbers[label]);
        let operations = operations(&align(&old_keys, &new_keys), (old_keys.len(), new_keys.len()));

        let line = |change: similar::Change<(&[u8], Option<usize>)>| {
            let (text, label) = change.value();
            let mut text = String::from_utf8_lossy(text).into_owned();
            if let Some(label) = label {
                text =
                    if text.is_empty() { format!("L{label}:") } else { format!("{text}L{label}") };
            }
            let line = change
                .new_index()
                .map(|n| &new.lines[n])
                .or(change.old_index().map(|n| &old.lines[n]));
            let side = match change.tag() {
                ChangeTag::Equal => Side::Both,
                ChangeTag::Delete => Side::Old,
                ChangeTag::Insert => Side::New,
            };
            DiffLine { side, offset: line.map_or(0, |line| line.offset), text }
        };
        let hunk = |operations: Vec<DiffOp>| {
            operations
                .iter()
                .flat_map(|op| op.iter_changes(&old_keys, &new_keys))
                .map(line)
                .collect()
        };
        Self { hunks: group_diff_ops(operations, CONTEXT).into_iter().map(hunk).collect() }
    }
}

/// The runs of rows that face each other, and what lies between them and before `end`.
fn operations(facing: &[(usize, usize)], end: (usize, usize)) -> Vec<DiffOp> {
    let runs = facing.chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b).map(|run| (run[0], run.len()));
    let (mut operations, mut old_index, mut new_index) = (Vec::new(), 0, 0);
    for ((old, new), len) in runs.chain([(end, 0)]) {
        let (old_len, new_len) = (old - old_index, new - new_index);
        if old_len + new_len > 0 {
            operations.push(DiffOp::Replace { old_index, old_len, new_index, new_len });
        }
        if len > 0 {
            operations.push(DiffOp::Equal { old_index: old, new_index: new, len });
        }
        (old_index, new_index) = (old + len, new + len);
    }
    operations
}

/// For each label of the new build, the number of its counterpart in the old, or else a fresh one.
///
/// One new label would otherwise renumber all later ones. So the instructions are lined up without
/// their labels. Those that then face each other show which labels are the same: first by standing
/// under them, and failing that by branching to them.
fn number_labels(old: &Script, new: &Script) -> Vec<usize> {
    let (old_text, old_labels): (Vec<_>, Vec<_>) = old.instructions().unzip();
    let (new_text, new_labels): (Vec<_>, Vec<_>) = new.instructions().unzip();
    let facing = align(&old_text, &new_text);
    let facing = facing.iter().copied();

    let (mut numbers, mut taken) = (vec![None; new.labels], vec![false; old.labels]);
    let above = facing.clone().map(|(old, new)| old_labels[old].above.zip(new_labels[new].above));
    let targets = facing.map(|(old, new)| old_labels[old].target.zip(new_labels[new].target));
    for (old, new) in above.chain(targets).flatten() {
        if numbers[new].is_none() && !std::mem::replace(&mut taken[old], true) {
            numbers[new] = Some(old);
        }
    }
    let mut fresh = old.labels..;
    numbers.into_iter().filter_map(|number| number.or_else(|| fresh.next())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::script::ScriptLine;

    /// Words are instructions, `:N` is label N, and `jump:N` goes there.
    fn script(code: &str) -> Script {
        let mut script = Script::default();
        for word in code.split(' ') {
            let (text, label) = word.split_once(':').unwrap_or((word, ""));
            let (start, label) = (script.text.len(), label.parse().ok());
            script.text.extend(text.bytes());
            script.lines.push(ScriptLine { text: start..script.text.len(), offset: 0, label });
            script.labels = script.labels.max(label.map_or(0, |label| label + 1));
        }
        script
    }

    fn changes(old: &str, new: &str) -> String {
        let lines = CodeDiff::between(&script(old), &script(new)).hunks.concat();
        let signed = lines.iter().filter_map(|line| match line.side {
            Side::Both => None,
            Side::Old => Some(format!("-{}", line.text)),
            Side::New => Some(format!("+{}", line.text)),
        });
        Vec::from_iter(signed).join(" ")
    }

    #[test]
    fn a_new_label_does_not_renumber_the_others() {
        let old = "a b :0 c d jump:0 e jump:1 f :1 g";
        let new = "a skip:0 b :0 x :1 c d jump:1 e jump:2 f :2 g";
        assert_eq!(changes(old, old), "");
        assert_eq!(changes(old, new), "+skipL2 +L2: +x");
        assert_eq!(changes("a :0 b jump:0", "a :0 x b jump:0"), "+x");
    }

    #[test]
    fn a_branch_that_goes_elsewhere_is_a_change() {
        let (old, new) =
            (":0 a :1 b jump:0 c jump:1 d jump:0", ":0 a :1 b jump:0 c jump:1 d jump:1");
        assert_eq!(changes(old, new), "-jumpL0 +jumpL1");
    }
}
