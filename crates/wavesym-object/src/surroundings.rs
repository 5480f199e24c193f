//! What lookups keep of the span around an address, so that each span is decoded only once.

use alloc::boxed::Box;
use alloc::vec::Vec;

use once_cell::race::OnceBox;
use wavesym_elf::ElfAddress;
use wavesym_flow::Boundaries;
use wavesym_isa::{MAX_SIZE, Unsupported, VgprMsb};
use wavesym_ranges::IntervalIndex;

use crate::listing::{Details, Outline};
use crate::{CodeObject, Decoded, Site, Span};

/// What has been worked out about one span. Each part is made on its first use.
#[derive(Debug)]
pub(crate) struct Surroundings {
    boundaries: Boundaries,
    outline: OnceBox<Outline>,
    /// Each instruction after which the state of `s_set_vgpr_msb` is another, and that state.
    msb_changes: OnceBox<Vec<(ElfAddress, VgprMsb)>>,
}

impl Surroundings {
    fn of(span: Span<'_>) -> Self {
        let boundaries = span.code().map(|code| Boundaries::of(&code)).unwrap_or_default();
        Self { boundaries, outline: OnceBox::new(), msb_changes: OnceBox::new() }
    }

    #[inline]
    fn is_boundary(&self, address: ElfAddress) -> bool {
        self.boundaries.contains(address.0)
    }
}

/// The spans that are no whole function: padding, functions whose symbols were stripped, and the
/// parts of one that has others inside it, which would otherwise be decoded once for each level.
#[derive(Debug)]
pub(crate) struct Gaps {
    by_address: IntervalIndex<usize>,
    surroundings: Box<[OnceBox<Surroundings>]>,
}

impl Gaps {
    fn of(object: &CodeObject<'_>) -> Self {
        let gaps = object.spans().filter(|span| span.function().is_none_or(|f| !f.record.is_whole));
        let ranges: Vec<_> = gaps.map(|gap| gap.range().start.0..gap.range().end.0).collect();
        Self {
            surroundings: ranges.iter().map(|_| OnceBox::new()).collect(),
            by_address: ranges.into_iter().zip(0..).collect(),
        }
    }
}

impl<'a> Site<'a> {
    /// The instruction that holds this address, for one that may not be an instruction's start.
    ///
    /// A GPU only reports starts, for which [`instruction`](Self::instruction) gives the same
    /// and is quicker: this decodes a function, or the code between two, once, on its first use.
    #[inline]
    pub fn containing_instruction(&self) -> Result<Decoded<'a>, Unsupported> {
        let earlier_start = self.surroundings().and_then(|(_, surroundings)| {
            let candidates = (0..MAX_SIZE as u64)
                .step_by(4)
                .map_while(|back| self.address().0.checked_sub(back));
            let start =
                candidates.map(ElfAddress).find(|&start| surroundings.is_boundary(start))?;
            (start != self.address()).then(|| self.object().lookup(start).ok())?
        });
        earlier_start.as_ref().unwrap_or(self).instruction()
    }

    /// The rest of its function or gap, from `count` instructions before its own, or else all of it.
    pub(crate) fn span_from_before(&self, count: usize) -> Option<Span<'a>> {
        // In code that starts between two words, the search below would find no start, however far.
        let is_aligned = |(span, _): &(Span<'_>, _)| span.range().start.0.is_multiple_of(4);
        let (span, surroundings) = self.surroundings().filter(is_aligned)?;
        let code = span.range();
        let words = (code.start.0..=self.address().0).rev().step_by(4).map(ElfAddress);
        let start =
            words.filter(|&word| surroundings.is_boundary(word)).nth(count).unwrap_or(code.start);
        Some(Span::new(self.object(), start.0..code.end.0, span.function()))
    }

    /// The state that a listing of its span has before the instruction at `address`.
    pub(crate) fn vgpr_msb_before(&self, address: ElfAddress) -> Option<VgprMsb> {
        let (span, surroundings) = self.surroundings()?;
        let changes = surroundings.msb_changes.get_or_init(|| Box::new(msb_changes(span)));
        let last = changes.partition_point(|&(change, _)| change < address).checked_sub(1)?;
        changes.get(last).map(|&(_, msb)| msb)
    }

    /// The outline of its span.
    pub(crate) fn outline(&self) -> Option<&'a Outline> {
        let (span, surroundings) = self.surroundings()?;
        let outline =
            || span.outline_with(Details { waits: true, live: false }).unwrap_or_default();
        Some(surroundings.outline.get_or_init(|| Box::new(outline())))
    }

    /// The span that holds it, as a listing cuts them.
    #[inline]
    fn surroundings(&self) -> Option<(Span<'a>, &'a Surroundings)> {
        let object = self.object();
        let (span, cell) = match self.function() {
            Some(function) if function.record.is_whole => {
                (function.span(), &function.record.surroundings)
            }
            function => {
                let gaps = object.gaps.get_or_init(|| Box::new(Gaps::of(object)));
                let gap = gaps.by_address.find(self.address().0)?;
                (Span::new(object, gap.range(), function), gaps.surroundings.get(gap.value)?)
            }
        };
        Some((span, cell.get_or_init(|| Box::new(Surroundings::of(span)))))
    }
}

fn msb_changes(span: Span<'_>) -> Vec<(ElfAddress, VgprMsb)> {
    let (mut changes, mut msb) = (Vec::new(), VgprMsb::default());
    for decoded in span.instructions().into_iter().flatten() {
        let before = msb;
        msb = decoded.instruction.map_or(msb, |known| msb.after(&known));
        changes.extend((msb != before).then_some((decoded.address, msb)));
    }
    changes
}
