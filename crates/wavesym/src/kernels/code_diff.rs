//! Compares two builds of a kernel instruction by instruction, blind to where the code lies.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::ops::Range;

use similar::{Algorithm, ChangeTag, DiffOp, capture_diff_slices, group_diff_ops};

use super::{Diff, Listed, Pair};
use crate::isa::{TEXT_CAPACITY, Unsupported, VgprMsb};
use crate::listing::{Code, Destination, LabelName, Line, Listing};
use crate::{Error, Function, Module, parallel};

/// How many unchanged lines are shown on each side of a change.
const CONTEXT: usize = 3;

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
    /// decoded is handed over once for each pair of objects.
    pub fn compare_code<E>(
        &mut self,
        threads: NonZeroUsize,
        mut consume: impl FnMut(&Pair<'a>, Result<CodeDiff, Error>) -> Result<(), E>,
    ) -> Result<(), E> {
        let pairs = self.targets.iter_mut().flat_map(|target| &mut target.pairs);
        let mut pairs =
            Vec::from_iter(pairs.filter_map(|pair| Some(((pair.before()?, pair.after()?), pair))));
        // Each pair of objects is opened once, and in the order in which they lie in their files.
        let objects =
            |(old, new): &(&Listed<'_>, &Listed<'_>)| (new.entry.index(), old.entry.index());
        pairs.sort_by_key(|(kernels, _)| (objects(kernels), kernels.1.address));
        for run in pairs.chunk_by_mut(|(a, _), (b, _)| objects(a) == objects(b)) {
            let kernels = Vec::from_iter(run.iter().map(|(kernels, _)| *kernels));
            let modules = open(kernels[0].0).and_then(|old| Ok([old, open(kernels[0].1)?]));
            let modules = match modules {
                Ok(modules) => modules,
                Err(error) => {
                    consume(run[0].1, Err(error))?;
                    continue;
                }
            };
            let [old, new] = modules.each_ref().map(|m| (m.object(), Listing::new(m.object())));
            let compare = |kernels: &(&Listed<'_>, &Listed<'_>)| {
                let old = Script::of(old.0.function_at(kernels.0.address), &old.1);
                CodeDiff::between(&old, &Script::of(new.0.function_at(kernels.1.address), &new.1))
            };
            let mut pairs = run.iter_mut();
            parallel::in_order(&kernels, threads, compare, |_, diff| {
                let Some((_, pair)) = pairs.next() else { return Ok(()) };
                pair.code_differs = Some(!diff.hunks.is_empty());
                consume(pair, Ok(diff))
            })?;
        }
        Ok(())
    }
}

/// The kernel's object, if its code can be decoded.
fn open(kernel: &Listed<'_>) -> Result<Module, Error> {
    let module = kernel.entry.open()?;
    let function = module.object().function_at(kernel.address);
    let undecodable =
        |cause: Unsupported| Error::Undecodable { origin: kernel.entry.to_string(), cause };
    function.map(|function| function.instructions().map_err(undecodable)).transpose()?;
    Ok(module)
}

/// A kernel's lines, without anything that depends on an address.
#[derive(Default)]
struct Script {
    /// The text of all rows. A label's is empty, and a branch's lacks its last operand.
    text: Vec<u8>,
    rows: Vec<Row>,
    labels: usize,
}

struct Row {
    text: Range<usize>,
    offset: u64,
    /// The label that it is, or that it refers to. They are numbered as they are first mentioned.
    label: Option<usize>,
}

impl Script {
    fn of<'a>(function: Option<Function<'a>>, listing: &Listing<'a>) -> Self {
        let mut script = Self::default();
        let Some(function) = function else { return script };
        let (mut msb, mut buffer) = (VgprMsb::default(), [0; TEXT_CAPACITY]);
        let (mut numbers, mut pending, mut after_sum) = (HashMap::new(), None, false);
        let mut number = |name: LabelName<'a>| {
            let next = numbers.len();
            *numbers.entry(name).or_insert(next)
        };
        // `open` has made sure that the code can be decoded.
        let _ = listing.walk(&function.span(), |line| match line {
            Line::Label(label) => pending = Some(number(label.name)),
            Line::Code(code) => {
                let (start, offset) =
                    (script.text.len(), code.decoded.address.0 - function.address().0);
                script.rows.extend(pending.take().map(|n| Row {
                    text: 0..0,
                    offset,
                    label: Some(n),
                }));
                let length = code.write(&mut msb, &mut buffer);
                let label = write_portably(code, &buffer[..length], after_sum, &mut script.text);
                script.rows.push(Row {
                    text: start..script.text.len(),
                    offset,
                    label: label.map(&mut number),
                });
                after_sum = code.computes.is_some();
            }
            _ => {}
        });
        script.labels = numbers.len();

        // Assembly has labels that nothing refers to, and stripping removes them.
        let mut used = vec![false; script.labels];
        let references = script.rows.iter().filter(|row| !row.text.is_empty());
        references.filter_map(|row| row.label).for_each(|label| used[label] = true);
        script.rows.retain(|row| row.label.is_none_or(|label| used[label]));
        script
    }

    /// What decides whether two rows are the same, given what each label counts as.
    fn keys(&self, label: impl Fn(usize) -> usize) -> Vec<(&[u8], Option<usize>)> {
        self.rows.iter().map(|row| (&self.text[row.text.clone()], row.label.map(&label))).collect()
    }
}

/// Appends an instruction's `text` with any address in it replaced, and gives the label, if any,
/// that takes the place of its last operand.
fn write_portably<'a>(
    code: &Code<'a>,
    text: &[u8],
    after_sum: bool,
    out: &mut Vec<u8>,
) -> Option<LabelName<'a>> {
    let head = || &text[..text.iter().rposition(|&byte| byte == b' ').map_or(0, |space| space + 1)];
    // The upper half of a distance is 0 or -1, according to which side its target lies on.
    let is_carry =
        after_sum && (text.starts_with(b"s_addc_u32") || text.starts_with(b"s_add_co_ci_u32"));
    let (head, operand) = match code.branch.or(code.computes) {
        None if !is_carry => (text, ""),
        None => (head(), "<carry>"),
        Some(Destination::Label(name)) => {
            out.extend(head());
            return Some(name);
        }
        Some(Destination::Function(function)) => (head(), function.symbol()),
        Some(Destination::Address(_)) => (head(), "<address>"),
    };
    out.extend(head);
    out.extend(operand.as_bytes());
    None
}

impl CodeDiff {
    fn between(old: &Script, new: &Script) -> Self {
        let old_keys = old.keys(|label| label);
        if old_keys == new.keys(|label| label) {
            return Self::default();
        }
        // One new label would renumber all later ones. So the code is first lined up with all
        // labels alike, and those that then face each other get one number.
        let mut operations =
            capture_diff_slices(Algorithm::Myers, &old.keys(|_| 0), &new.keys(|_| 0));
        let mut numbers = Vec::from_iter(old.labels..old.labels + new.labels);
        for (old, new) in facing(&operations).map(|(o, n)| (&old.rows[o], &new.rows[n])) {
            if let (Some(old_label), Some(new_label), true) =
                (old.label, new.label, old.text.is_empty())
            {
                numbers[new_label] = old_label;
            }
        }
        let new_keys = new.keys(|label| numbers[label]);
        if facing(&operations).any(|(old, new)| old_keys[old] != new_keys[new]) {
            operations = capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys);
        }

        let line = |change: similar::Change<(&[u8], Option<usize>)>| {
            let (text, label) = change.value();
            let mut text = String::from_utf8_lossy(text).into_owned();
            if let Some(label) = label {
                text =
                    if text.is_empty() { format!("L{label}:") } else { format!("{text}L{label}") };
            }
            let row = change
                .new_index()
                .map(|n| &new.rows[n])
                .or(change.old_index().map(|n| &old.rows[n]));
            let side = match change.tag() {
                ChangeTag::Equal => Side::Both,
                ChangeTag::Delete => Side::Old,
                ChangeTag::Insert => Side::New,
            };
            DiffLine { side, offset: row.map_or(0, |row| row.offset), text }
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

/// The places of the rows that a diff has lined up with each other.
fn facing(operations: &[DiffOp]) -> impl Iterator<Item = (usize, usize)> {
    let equal = operations.iter().filter(|operation| matches!(operation, DiffOp::Equal { .. }));
    equal.flat_map(|operation| operation.old_range().zip(operation.new_range()))
}
