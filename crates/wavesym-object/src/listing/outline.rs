//! What a listing must know of a whole function before it gives the first line.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;
use core::iter;
use core::ops::Range;

use wavesym_elf::ElfAddress;
use wavesym_flow::{Graph, Loops, WaitSite};
use wavesym_isa::{Unsupported, VgprMsb};

use super::{Awaited, Content, Destination, Label, Line, LiveRegisters, LoopHeader};
use crate::Span;

/// What linkers and assemblers fill gaps with: zeros, `s_nop 0` and `s_code_end`.
const FILLERS: [u32; 3] = [0, 0xbf80_0000, 0xbf9f_0000];

/// The labels, loops, branches and padding of one function. It is plain data that borrows nothing,
/// so a report can keep it after the code object is gone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Outline {
    /// The lines that have more to them than an instruction, in the order of their addresses.
    notes: Vec<(u64, Note)>,
    /// Each address from which on the code is in another number of loops, and that number.
    loop_depths: Vec<(u64, u32)>,
    /// The names of all labels.
    names: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Note {
    Label {
        name: Range<usize>,
        heads: Option<LoopHeader>,
    },
    /// An address, and the name of its label, which is empty if it has none.
    Branch(u64, Range<usize>),
    Computes(u64, Range<usize>),
    Padding(u64),
    Awaits(Awaited),
    Live(LiveRegisters),
}

/// The analyses that an [`Outline`] has only on request, since each takes longer than the listing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Details {
    /// What each wait waits for.
    pub waits: bool,
    /// How many registers are live at each instruction.
    pub live: bool,
}

impl Span<'_> {
    /// The outline of its code, which takes one pass over that.
    pub fn outline(&self) -> Result<Outline, Unsupported> {
        self.outline_with(Details::default())
    }

    /// Like [`outline`](Self::outline), with more to say of each line.
    pub fn outline_with(&self, details: Details) -> Result<Outline, Unsupported> {
        let graph = self.graph()?;
        let mut outline = self.outline_of(&graph, &Loops::of(&graph));
        if details.waits {
            outline.add_waits(&self.waits(&graph)?);
        }
        if details.live {
            outline.add(self.liveness(&graph)?.counts().iter().map(|&(address, count)| {
                let vector = count.vgprs + count.agprs;
                (address, Note::Live(LiveRegisters { vector, scalar: count.sgprs }))
            }));
        }
        Ok(outline)
    }

    /// Like [`outline`](Self::outline), for a caller that has its graph and its loops already.
    pub fn outline_of(&self, graph: &Graph, loops: &Loops) -> Outline {
        let range = self.range().start.0..self.range().end.0;
        let written = self.object().written_labels().within(range, self.object());
        let mut outline = Outline::of_labels(graph, loops, written);
        let paddings = outline.paddings(graph, self);
        outline.add_references(graph, paddings);
        outline
    }
}

impl Outline {
    /// An outline with nothing in it, whose lines are the plain instructions that programs want.
    pub const EMPTY: Self =
        Self { notes: Vec::new(), loop_depths: Vec::new(), names: String::new() };

    /// The outline of a function that has only [a graph](Graph::of_summaries), and no bytes.
    pub fn of_graph(graph: &Graph) -> Self {
        let mut outline = Self::of_labels(graph, &Loops::of(graph), iter::empty());
        outline.add_references(graph, Vec::new());
        outline
    }

    /// Each line of `span`, whose outline this is or else [`EMPTY`](Self::EMPTY).
    #[inline(always)]
    pub fn lines<'a>(
        &'a self,
        span: &Span<'a>,
    ) -> Result<impl Iterator<Item = Line<'a>> + use<'a>, Unsupported> {
        let mut instructions = span.instructions()?;
        let mut notes = self.notes.as_slice();
        let mut loop_depths = self.loop_depths.as_slice();
        let mut loop_depth = 0;
        let mut msb = VgprMsb::default();
        Ok(iter::from_fn(
            #[inline(always)]
            move || {
                let decoded = instructions.next()?;
                while let [(address, depth), rest @ ..] = loop_depths
                    && *address <= decoded.address.0
                {
                    loop_depth = *depth;
                    loop_depths = rest;
                }
                let content = Content::Decoded(decoded, msb);
                if let Ok(instruction) = &decoded.instruction {
                    msb = msb.after(instruction);
                }
                // Most lines have no note. They are built in the caller's place, without a copy.
                if notes.first().is_none_or(|(address, _)| *address > decoded.address.0) {
                    return Some(plain_line(decoded.address, content, loop_depth));
                }
                let mut line = plain_line(decoded.address, content, loop_depth);
                // A written label may lie inside an instruction, and is then passed over.
                while let [(address, note), rest @ ..] = notes
                    && *address <= decoded.address.0
                {
                    notes = rest;
                    match note {
                        _ if *address < decoded.address.0 => {}
                        Note::Padding(size) => {
                            line.content = Content::Padding(*size);
                            instructions.skip_to(ElfAddress(address.saturating_add(*size)));
                        }
                        _ => self.apply(note, &mut line),
                    }
                }
                Some(line)
            },
        ))
    }

    /// The line for one instruction of the function, even if that is padding.
    pub fn line<'a>(&'a self, address: ElfAddress, content: Content<'a>) -> Line<'a> {
        let earlier = self.loop_depths.partition_point(|change| change.0 <= address.0);
        let change = self.loop_depths.get(..earlier).and_then(<[_]>::last);
        let mut line = plain_line(address, content, change.map_or(0, |change| change.1));
        self.notes_at(address.0).for_each(|note| self.apply(note, &mut line));
        line
    }

    /// The addresses outside the function that it branches to or works out.
    pub fn outside_destinations(&self) -> impl Iterator<Item = ElfAddress> {
        self.notes.iter().filter_map(|(_, note)| match note {
            Note::Branch(address, label) | Note::Computes(address, label) if label.is_empty() => {
                Some(ElfAddress(*address))
            }
            _ => None,
        })
    }

    fn notes_from(&self, address: u64) -> &[(u64, Note)] {
        self.notes.get(self.notes.partition_point(|note| note.0 < address)..).unwrap_or_default()
    }

    fn notes_at(&self, address: u64) -> impl Iterator<Item = &Note> {
        self.notes_from(address)
            .iter()
            .take_while(move |note| note.0 == address)
            .map(|note| &note.1)
    }

    #[inline]
    fn apply<'a>(&'a self, note: &Note, line: &mut Line<'a>) {
        let name = |range: &Range<usize>| self.names.get(range.clone()).unwrap_or_default();
        let destination = |address: &u64, label| {
            let label = Some(name(label)).filter(|name| !name.is_empty());
            Some(Destination { address: ElfAddress(*address), label })
        };
        match note {
            Note::Label { name: range, heads } => {
                line.label = Some(Label { name: name(range), heads: *heads });
            }
            Note::Branch(address, label) => line.branch = destination(address, label),
            Note::Computes(address, label) => line.computes = destination(address, label),
            Note::Awaits(awaited) => line.awaits = Some(*awaited),
            Note::Live(live) => line.live = Some(*live),
            Note::Padding(_) => {}
        }
    }

    /// An outline with only the labels: the written ones, and one for each other block that is
    /// entered by more than falling into it.
    fn of_labels<'n>(
        graph: &Graph,
        loops: &Loops,
        written: impl Iterator<Item = (u64, &'n [u8])>,
    ) -> Self {
        let later_entries = graph.entries().get(1..).unwrap_or_default();
        let targets = graph.ids().filter(|id| graph[*id].is_target || later_entries.contains(id));
        let mut mentions =
            Vec::from_iter(written.map(|(address, name)| (address, Some(name), None)));
        mentions.extend(targets.map(|id| (graph[id].start, None, loops.headed_by(id))));
        mentions.sort_by_key(|mention| mention.0);

        let mut outline = Self::default();
        if !loops.all().is_empty() {
            let depth = |block| loops.innermost(block).map_or(0, |id| loops[id].depth);
            outline.loop_depths.extend(graph.ids().map(|block| (graph[block].start, depth(block))));
            outline.loop_depths.dedup_by_key(|change| change.1);
        }
        let mut numbered = 0;
        for same in mentions.chunk_by(|a, b| a.0 == b.0) {
            let (Some(&(address, written, _)), Some((.., heads))) = (same.first(), same.last())
            else {
                continue;
            };
            let start = outline.names.len();
            if let Some(name) = written {
                outline.names += &String::from_utf8_lossy(name);
            } else {
                _ = write!(outline.names, ".L{numbered}");
                numbered += 1;
            }
            let heads =
                heads.map(|it| LoopHeader { depth: it.depth, is_irreducible: it.is_irreducible });
            outline.notes.push((address, Note::Label { name: start..outline.names.len(), heads }));
        }
        outline
    }

    /// Each run of filler that nothing runs into or jumps to. Only the labels may have been noted.
    fn paddings(&self, graph: &Graph, span: &Span<'_>) -> Vec<(u64, Note)> {
        let mut paddings = Vec::new();
        let mut is_run_into = span.function().is_some();
        let mut padded_to = 0;
        for block in graph.blocks() {
            if !is_run_into && !block.is_target && block.start >= padded_to {
                let bytes = span.bytes().get((block.start - span.range().start.0) as usize..);
                let words = bytes.unwrap_or_default().as_chunks().0.iter();
                let next_label =
                    self.notes_from(block.start).first().map_or(u64::MAX, |note| note.0);
                let words = words.zip((block.start..next_label).step_by(4));
                let fillers =
                    words.take_while(|(word, _)| FILLERS.contains(&u32::from_le_bytes(**word)));
                let size = 4 * fillers.count() as u64;
                paddings.extend((size > 0).then_some((block.start, Note::Padding(size))));
                padded_to = block.start + size;
            }
            is_run_into = block.exit.falls_through();
        }
        paddings
    }

    /// Adds the branches and computed addresses, and `others`, to an outline of labels.
    fn add_references(&mut self, graph: &Graph, mut others: Vec<(u64, Note)>) {
        let label = |address: u64| {
            let starts_block = graph.block_at(address).is_some_and(|id| graph[id].start == address);
            match self.notes_at(address).next() {
                Some(Note::Label { name, .. }) if starts_block => name.clone(),
                _ => 0..0,
            }
        };
        others.extend(graph.branches().iter().map(|&(at, to)| (at, Note::Branch(to, label(to)))));
        let computed = graph.computed_addresses().iter();
        others.extend(computed.map(|&(at, to)| (at, Note::Computes(to, label(to)))));
        self.add(others);
    }

    /// Notes what each wait waits for.
    pub fn add_waits(&mut self, waits: &[WaitSite]) {
        self.add(waits.iter().filter_map(|wait| {
            let (nearest, others) = wait.causes.split_first()?;
            let awaited = Awaited { nearest: nearest.address, others: others.len() as u32 };
            Some((wait.address, Note::Awaits(awaited)))
        }));
    }

    fn add(&mut self, notes: impl IntoIterator<Item = (u64, Note)>) {
        self.notes.extend(notes);
        self.notes.sort_by_key(|note| note.0);
    }
}

#[inline(always)]
fn plain_line(address: ElfAddress, content: Content<'_>, loop_depth: u32) -> Line<'_> {
    Line {
        address,
        label: None,
        content,
        branch: None,
        computes: None,
        loop_depth,
        awaits: None,
        live: None,
    }
}
