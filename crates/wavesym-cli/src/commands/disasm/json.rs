//! `disasm --json`: a row for every instruction, padding included.

use wavesym::flow::{Liveness, WaitSite};
use wavesym::isa::Unsupported;
use wavesym::listing::{Content, Details, Outline};
use wavesym::source::Sources;
use wavesym::{DwarfError, Span};

use super::{Args, Subject};
use crate::output::{JsonLines, Row, Shown, Text};

pub(super) struct Printer<'a> {
    pub(super) subject: &'a Subject<'a>,
    pub(super) args: &'a Args,
    pub(super) sources: Option<&'a Sources>,
    pub(super) details: Details,
}

impl Printer<'_> {
    pub(super) fn span(
        &self,
        span: &Span,
        text: &mut Text,
    ) -> Result<Option<DwarfError>, Unsupported> {
        let Subject { object, index, displacement, .. } = *self.subject;
        let mut starting = span.function().filter(|f| f.code_range().start == span.range().start);
        let mut damage = None;
        let analyses = Analyses::of(span, self.details)?;
        let outline = Outline::EMPTY;
        for line in outline.lines(span)? {
            let Content::Decoded(decoded, msb) = line.content else { continue };
            if let Some(filter) = &self.args.line
                && !object.frames(decoded.address).is_ok_and(|frames| filter.matches(&frames))
            {
                continue;
            }
            text.row(|row| {
                row.field("address", decoded.address.0.wrapping_add(displacement));
                row.field("size", decoded.bytes.len()).field("valid", decoded.instruction.is_ok());
                row.field("text", decoded);
                if let Some(function) = starting.take() {
                    row.field("symbol", function.symbol()).field("name", function.name());
                    row.field("target", Shown(object.target()));
                }
                if let Some(target) = decoded.branch_target() {
                    row.field("branch_target", target.0.wrapping_add(displacement));
                }
                if let Some(index) = index {
                    row.field("object", index);
                }
                if self.args.bytes {
                    row.values("bytes", decoded.bytes);
                }
                if self.args.effects {
                    row.effects(&decoded, msb);
                }
                if let Some(analyses) = &analyses {
                    analyses.add_fields(decoded.address.0, displacement, row);
                }
                if self.args.wants_lines() {
                    let frames = object.frames(decoded.address);
                    let frames = frames.map_err(|cause| damage.get_or_insert(cause));
                    row.source_line(frames.unwrap_or_default(), self.sources);
                }
            });
        }
        Ok(damage)
    }
}

/// What was asked of a span beyond its instructions.
struct Analyses {
    waits: Vec<WaitSite>,
    liveness: Option<Liveness>,
}

impl Analyses {
    fn of(span: &Span, details: Details) -> Result<Option<Self>, Unsupported> {
        if details == Details::default() {
            return Ok(None);
        }
        let graph = span.graph()?;
        let waits = if details.waits { span.waits(&graph)? } else { Vec::new() };
        Ok(Some(Self { waits, liveness: details.live.then(|| span.liveness(&graph)).transpose()? }))
    }

    fn add_fields(&self, address: u64, displacement: u64, row: &mut Row) {
        if let Ok(index) = self.waits.binary_search_by_key(&address, |wait| wait.address) {
            let causes = self.waits[index].causes.iter();
            row.values("waits_for", causes.map(|cause| cause.address.wrapping_add(displacement)));
        }
        let counts = self.liveness.as_ref().map_or(&[][..], Liveness::counts);
        if let Ok(index) = counts.binary_search_by_key(&address, |count| count.0) {
            let live = counts[index].1;
            row.field("live_vgprs", live.vgprs)
                .field("live_agprs", live.agprs)
                .field("live_sgprs", live.sgprs);
        }
    }
}
