//! A kernel's code in a form that is the same wherever it lies.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use crate::isa::{Operation, TEXT_CAPACITY};
use crate::listing::{Content, Destination, Line};
use crate::{CodeObject, Decoded, ElfAddress, Function};

/// Each call repeats its function's name, so a longer one is cut here, and ends in a checksum.
const LONGEST_NAME: usize = 1024;

/// Writes the scripts of one object's kernels.
pub(super) struct Scripts<'a> {
    object: &'a CodeObject<'a>,
    cut_names: OnceLock<HashMap<ElfAddress, String>>,
}

/// A kernel's lines, without anything that depends on an address.
#[derive(Default)]
pub(super) struct Script {
    /// The text of all lines. A label's is empty, and a branch's lacks its last operand.
    pub(super) text: Vec<u8>,
    pub(super) lines: Vec<ScriptLine>,
    pub(super) labels: usize,
}

pub(super) struct ScriptLine {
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
        Self { object, cut_names: OnceLock::new() }
    }

    /// The script of the function at `address`.
    pub(super) fn at(&self, address: ElfAddress) -> Script {
        let mut script = Script::default();
        let Some(function) = self.object.function_at(address) else { return script };
        let span = function.span();
        // The caller has made sure that the code can be decoded.
        let outline = span.outline().unwrap_or_default();
        let mut numbers = HashMap::new();
        let mut number = |name| {
            let next = numbers.len();
            *numbers.entry(name).or_insert(next)
        };
        let mut after_sum = false;
        for line in outline.lines(&span).into_iter().flatten() {
            if matches!(line.content, Content::Padding(_)) {
                continue;
            }
            let offset = line.address.0 - function.address().0;
            if let Some(label) = line.label {
                script.lines.push(ScriptLine {
                    text: 0..0,
                    offset,
                    label: Some(number(label.name)),
                });
            }
            let start = script.text.len();
            let label = self.write_portably(&line, after_sum, &mut script.text).map(&mut number);
            script.lines.push(ScriptLine { text: start..script.text.len(), offset, label });
            after_sum = line.computes.is_some();
        }
        script.labels = numbers.len();

        // Assembly has labels that nothing refers to, and stripping removes them.
        let mut used = vec![false; script.labels];
        let references = script.lines.iter().filter(|line| !line.text.is_empty());
        references.filter_map(|line| line.label).for_each(|label| used[label] = true);
        script.lines.retain(|line| line.label.is_none_or(|label| used[label]));
        script
    }

    /// Appends a line's instruction with any address in it replaced, and gives the label, if any,
    /// that takes the place of its last operand.
    fn write_portably<'l>(
        &self,
        line: &Line<'l>,
        after_sum: bool,
        out: &mut Vec<u8>,
    ) -> Option<&'l str> {
        let mut buffer = [0; TEXT_CAPACITY];
        let length = line.write(&mut buffer);
        let text = &buffer[..length];
        // The upper half of a distance is 0 or -1, according to which side its target lies on.
        let is_carry = after_sum && adds_carry(line);
        let destination = line.branch.or(line.computes);
        if destination.is_none() && !is_carry {
            out.extend(text);
            return None;
        }
        out.extend(
            &text[..text.iter().rposition(|&byte| byte == b' ').map_or(0, |space| space + 1)],
        );
        let operand = match destination {
            None => "<carry>",
            Some(Destination { label: Some(label), .. }) => return Some(label),
            Some(Destination { address, .. }) => {
                let function = self.object.function_at(address).filter(|f| f.address() == address);
                function.map_or("<address>", |function| self.name(function))
            }
        };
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

fn adds_carry(line: &Line<'_>) -> bool {
    let Content::Decoded(Decoded { instruction: Ok(instruction), .. }, _) = line.content else {
        return false;
    };
    instruction.summary().operation == Operation::ScalarAddWithCarry
}

impl Script {
    /// Each instruction's text, and its labels apart from that.
    pub(super) fn instructions(&self) -> impl Iterator<Item = (&[u8], Labels)> {
        let mut above = None;
        self.lines.iter().filter_map(move |line| match &self.text[line.text.clone()] {
            [] => {
                above = line.label;
                None
            }
            text => Some((text, Labels { above: above.take(), target: line.label })),
        })
    }

    /// What decides whether two lines are the same, given what each label counts as.
    pub(super) fn keys(&self, label: impl Fn(usize) -> usize) -> Vec<(&[u8], Option<usize>)> {
        self.lines
            .iter()
            .map(|line| (&self.text[line.text.clone()], line.label.map(&label)))
            .collect()
    }
}
