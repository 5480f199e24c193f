//! A kernel's code in a form that is the same wherever it lies.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use crate::isa::{Operation, TEXT_CAPACITY, VgprMsb};
use crate::listing::{Code, Destination, LabelName, Line, Listing};
use crate::{CodeObject, ElfAddress, Function};

/// Each call repeats its function's name, so a longer one is cut here, and ends in a checksum.
const LONGEST_NAME: usize = 1024;

/// Writes the scripts of one object's kernels.
pub(super) struct Scripts<'a> {
    object: &'a CodeObject<'a>,
    listing: Listing<'a>,
    cut_names: OnceLock<HashMap<ElfAddress, String>>,
}

/// A kernel's lines, without anything that depends on an address.
#[derive(Default)]
pub(super) struct Script {
    /// The text of all rows. A label's is empty, and a branch's lacks its last operand.
    pub(super) text: Vec<u8>,
    pub(super) rows: Vec<Row>,
    pub(super) labels: usize,
}

pub(super) struct Row {
    pub(super) text: Range<usize>,
    pub(super) offset: u64,
    /// The label that it is, or that it refers to. They are numbered as they are first mentioned.
    pub(super) label: Option<usize>,
}

/// The labels that have to do with one instruction.
pub(super) struct Labels {
    pub(super) above: Option<usize>,
    pub(super) target: Option<usize>,
}

impl<'a> Scripts<'a> {
    pub(super) fn new(object: &'a CodeObject<'a>) -> Self {
        Self { object, listing: Listing::new(object), cut_names: OnceLock::new() }
    }

    /// The script of the function at `address`.
    pub(super) fn at(&self, address: ElfAddress) -> Script {
        let mut script = Script::default();
        let Some(function) = self.object.function_at(address) else { return script };
        let (mut msb, mut buffer) = (VgprMsb::default(), [0; TEXT_CAPACITY]);
        let (mut numbers, mut pending, mut after_sum) = (HashMap::new(), None, false);
        let mut number = |name: LabelName<'a>| {
            let next = numbers.len();
            *numbers.entry(name).or_insert(next)
        };
        // The caller has made sure that the code can be decoded.
        let _ = self.listing.walk(&function.span(), |line| match line {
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
                let label =
                    self.write_portably(code, &buffer[..length], after_sum, &mut script.text);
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

    /// Appends an instruction's `text` with any address in it replaced, and gives the label, if any,
    /// that takes the place of its last operand.
    fn write_portably(
        &self,
        code: &Code<'a>,
        text: &[u8],
        after_sum: bool,
        out: &mut Vec<u8>,
    ) -> Option<LabelName<'a>> {
        let head =
            || &text[..text.iter().rposition(|&byte| byte == b' ').map_or(0, |space| space + 1)];
        // The upper half of a distance is 0 or -1, according to which side its target lies on.
        let is_carry = after_sum
            && code.decoded.instruction.is_ok_and(|instruction| {
                instruction.summary().operation == Operation::ScalarAddWithCarry
            });
        let (head, operand) = match code.branch.or(code.computes) {
            None if !is_carry => (text, ""),
            None => (head(), "<carry>"),
            Some(Destination::Label(name)) => {
                out.extend(head());
                return Some(name);
            }
            Some(Destination::Function(function)) => (head(), self.name(function)),
            Some(Destination::Address(_)) => (head(), "<address>"),
        };
        out.extend(head);
        out.extend(operand.as_bytes());
        None
    }

    fn name(&self, function: Function<'a>) -> &str {
        if function.symbol().len() <= LONGEST_NAME {
            return function.symbol();
        }
        let cut = |function: Function<'_>| {
            let symbol = function.symbol();
            let start = &symbol[..symbol.floor_char_boundary(LONGEST_NAME)];
            (function.address(), format!("{start}…{:08x}", crc32fast::hash(symbol.as_bytes())))
        };
        let long = || self.object.functions().filter(|f| f.symbol().len() > LONGEST_NAME);
        &self.cut_names.get_or_init(|| long().map(cut).collect())[&function.address()]
    }
}

impl Script {
    /// Each instruction's text, and its labels apart from that.
    pub(super) fn instructions(&self) -> impl Iterator<Item = (&[u8], Labels)> {
        let mut above = None;
        self.rows.iter().filter_map(move |row| match &self.text[row.text.clone()] {
            [] => {
                above = row.label;
                None
            }
            text => Some((text, Labels { above: above.take(), target: row.label })),
        })
    }

    /// What decides whether two rows are the same, given what each label counts as.
    pub(super) fn keys(&self, label: impl Fn(usize) -> usize) -> Vec<(&[u8], Option<usize>)> {
        self.rows.iter().map(|row| (&self.text[row.text.clone()], row.label.map(&label))).collect()
    }
}
