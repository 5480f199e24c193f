//! `disasm --json`: a row for every instruction, padding included.

use wavesym::isa::Unsupported;
use wavesym::listing::{Content, Outline};
use wavesym::source::Sources;
use wavesym::{DwarfError, Span};

use super::{Args, Subject};
use crate::output::{JsonLines, Shown, Text};

pub(super) struct Printer<'a> {
    pub(super) subject: &'a Subject<'a>,
    pub(super) args: &'a Args,
    pub(super) sources: Option<&'a Sources>,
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
        let outline = Outline::EMPTY;
        for line in outline.lines(span)? {
            let Content::Decoded(decoded, msb) = line.content else { continue };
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
