//! Code as people read it: branches go to labels, calls name their functions, padding is folded,
//! and source positions stand where they change.

mod survey;

use alloc::vec::Vec;
use core::ops::Range;
use core::ptr;

use wavesym_dwarf::{Frame, Frames};
use wavesym_elf::{ElfAddress, SymbolKind};
use wavesym_isa::{TEXT_CAPACITY, Unsupported, VgprMsb};

use self::survey::Survey;
use crate::layout::Layout;
use crate::{CodeObject, Decoded, Function, Span};

/// A longer label is numbered instead, since every branch to it would repeat its name.
const LONGEST_LABEL: usize = 256;

/// Lays out an object's code, a [`Span`] at a time. It can be shared between threads.
#[derive(Debug)]
pub struct Listing<'a> {
    object: &'a CodeObject<'a>,
    /// The labels that an assembly source left in the symbol table, in order.
    written: Vec<(ElfAddress, &'a [u8])>,
    with_source: bool,
}

/// A line of a listing.
#[derive(Clone, Copy, Debug)]
pub enum Line<'l, 'a> {
    /// A label for the next instruction.
    Label(Label<'a>),
    /// Where the next instructions come from. It is empty if the debug info does not say.
    Source(&'l Frames<'a>),
    /// An instruction, or a word that is none.
    Code(&'l Code<'a>),
    /// Filler that is never run.
    Padding {
        /// Its first address.
        address: ElfAddress,
        /// Its size in bytes.
        size: u64,
    },
}

/// The name of a place inside a span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label<'a> {
    /// What it is called.
    pub name: LabelName<'a>,
    /// Whether a later instruction of the span branches back to it, as the end of a loop does.
    pub is_reached_from_below: bool,
}

/// What a [`Label`] is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LabelName<'a> {
    /// The name that the assembly source gave it.
    Written(&'a [u8]),
    /// Its number among the span's other labels, from 0.
    Numbered(usize),
}

/// A place that an instruction refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination<'a> {
    /// An instruction of the same span.
    Label(LabelName<'a>),
    /// The start of a function.
    Function(Function<'a>),
    /// Anywhere else, which may be the middle of an instruction.
    Address(ElfAddress),
}

/// An instruction in a listing.
#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    /// The instruction, and where it lies.
    pub decoded: Decoded<'a>,
    /// Where it branches. This takes the place of the last operand.
    pub branch: Option<Destination<'a>>,
    /// The address that it works out from the program counter: for a call, a long jump or data.
    pub computes: Option<Destination<'a>>,
}

impl Code<'_> {
    /// Prints the text at the start of `out`, up to the operand that [`branch`](Self::branch)
    /// stands for, and gives its length. `msb` starts as the default, and is carried through a span.
    #[inline]
    pub fn write(&self, msb: &mut VgprMsb, out: &mut [u8; TEXT_CAPACITY]) -> usize {
        let Ok(instruction) = &self.decoded.instruction else { return self.decoded.write(out) };
        let length = instruction.write_in_listing(msb, out);
        if self.branch.is_none() {
            return length;
        }
        out.iter().take(length).rposition(|&byte| byte == b' ').map_or(length, |space| space + 1)
    }
}

impl<'a> Listing<'a> {
    /// Prepares to list `object`, which takes one walk over its symbols.
    pub fn new(object: &'a CodeObject<'a>) -> Self {
        Self { object, written: written_labels(object), with_source: false }
    }

    /// Also gives [`Line::Source`], wherever a line of the inline stack changes.
    #[must_use]
    pub fn with_source(self, with_source: bool) -> Self {
        Self { with_source, ..self }
    }

    /// Hands each line of `span` to `visit`, in order. Debug info that cannot be read counts as
    /// none, and the first reason for that is the result.
    #[inline]
    pub fn walk(
        &self,
        span: &Span<'a>,
        mut visit: impl FnMut(Line<'_, 'a>),
    ) -> Result<Option<wavesym_dwarf::Error>, Unsupported> {
        let survey = Survey::of(span, self.written_in(span.range()), self.object)?;
        let (mut labels, mut paddings, mut sums) =
            (survey.labels(), survey.paddings(), survey.sums());
        let (mut source, mut damage) = (Frames::default(), None);
        let mut listed_up_to = span.range().start;
        for decoded in span.instructions()? {
            let address = decoded.address;
            if let Some(padding) = paddings.at(address) {
                visit(Line::Padding { address, size: padding });
                listed_up_to = ElfAddress(address.0 + padding);
            }
            if address < listed_up_to {
                continue;
            }
            if let Some(label) = labels.at(address) {
                visit(Line::Label(label));
            }
            if self.with_source {
                let frames = self.object.frames(address);
                let frames =
                    frames.map_err(|cause| damage.get_or_insert(cause)).unwrap_or_default();
                if !have_same_lines(&frames, &source) {
                    source = frames;
                    visit(Line::Source(&source));
                }
            }
            let branch = decoded.branch_target().map(|target| self.destination(target, &survey));
            let computes = sums.at(address).map(|sum| self.destination(sum, &survey));
            visit(Line::Code(&Code { decoded, branch, computes }));
        }
        Ok(damage)
    }

    fn written_in(&self, range: Range<ElfAddress>) -> impl Iterator<Item = (ElfAddress, &'a [u8])> {
        let first = self.written.partition_point(|(address, _)| *address < range.start);
        self.written
            .iter()
            .skip(first)
            .take_while(move |(address, _)| *address < range.end)
            .copied()
    }

    fn destination(&self, address: ElfAddress, survey: &Survey<'a>) -> Destination<'a> {
        let function = || self.object.function_at(address).filter(|f| f.address() == address);
        let label = survey.label_at(address).map(|label| Destination::Label(label.name));
        label
            .or_else(|| function().map(Destination::Function))
            .unwrap_or(Destination::Address(address))
    }
}

fn written_labels<'a>(object: &CodeObject<'a>) -> Vec<(ElfAddress, &'a [u8])> {
    let (elf, layout) = (object.elf(), Layout::of(object.elf()));
    let symbols = object.symbols.iter().filter(|(_, symbol)| symbol.kind() == SymbolKind::NOTYPE);
    let labels = symbols.filter_map(|(_, symbol)| {
        Some((ElfAddress(layout.code_address(&symbol)?), symbol.name().unwrap_or_default()))
    });
    // Names that share their bytes could otherwise make this quadratic in the file's size.
    let affordable = labels.scan(elf.bytes().len(), |left, (address, name)| {
        *left = left.checked_sub(name.len())?;
        Some((address, name))
    });
    let mut labels: Vec<_> =
        affordable.filter(|(_, name)| (1..=LONGEST_LABEL).contains(&name.len())).collect();
    labels.sort_by_key(|(address, _)| *address);
    labels
}

pub(crate) fn have_same_lines(one: &Frames<'_>, other: &Frames<'_>) -> bool {
    let mut other = other.clone();
    // A path can be long, and is mostly the very same string.
    let is_same_file = |a: &str, b: &str| ptr::eq(a, b) || a == b;
    let is_same = |a: Frame<'_>, b: Frame<'_>| {
        a.line() == b.line() && is_same_file(a.file().unwrap_or(""), b.file().unwrap_or(""))
    };
    one.clone().all(|a| other.next().is_some_and(|b| is_same(a, b))) && other.is_empty()
}
