//! Instructions, frames and source lines, as every command's JSON has them.

use wavesym::listing::SourceLine;
use wavesym::source::Sources;
use wavesym::{Context, Decoded, Frame, Frames, Site};

use super::Row;

impl Row<'_> {
    /// The fields of `lookup` that follow `pc`.
    #[inline]
    pub(crate) fn site(
        &mut self,
        site: &Site,
        decoded: Option<&Decoded>,
        frames: Frames,
    ) -> &mut Self {
        self.field("address", site.address().0).field("file_offset", site.file_offset().0);
        self.field("size", decoded.map(|decoded| decoded.bytes.len())).field("text", decoded);
        if let Some(decoded) = decoded.filter(|decoded| decoded.address != site.address()) {
            self.field("instruction_address", decoded.address.0);
        }
        self.field("symbol", site.function().map(|function| function.symbol()));
        self.field("symbol_offset", site.function_offset()).frames(frames)
    }

    /// The field `frames`, innermost first.
    #[inline]
    pub(crate) fn frames(&mut self, frames: Frames) -> &mut Self {
        if frames.is_incomplete() {
            self.field("frames_incomplete", true);
        }
        self.objects("frames", frames, |row, frame| _ = row.frame(&frame))
    }

    /// The fields of one frame.
    #[inline]
    pub(crate) fn frame(&mut self, frame: &Frame) -> &mut Self {
        self.field("function", frame.function()).field("linkage_name", frame.linkage_name());
        self.field("file", frame.file()).field("line", frame.line()).field("column", frame.column())
    }

    /// The field `frames` and, given `sources`, the innermost line's text as `source`.
    pub(crate) fn source_line(&mut self, frames: Frames, sources: Option<&Sources>) -> &mut Self {
        let innermost = frames.clone().next();
        self.frames(frames);
        if let Some(sources) = sources {
            let source = innermost.and_then(|frame| SourceLine::of(&frame, sources));
            let text = source.as_ref().and_then(SourceLine::text);
            self.field("source", text.map(|(text, _)| text));
            if text.is_some_and(|(_, is_cut)| is_cut) {
                self.field("source_cut", true);
            }
            if source.is_some_and(|source| source.has_changed) {
                self.field("source_changed", true);
            }
        }
        self
    }

    /// The field `context`. `displacement` is what turns an ELF address into a PC.
    pub(crate) fn context(
        &mut self,
        context: &Context,
        displacement: u64,
        sources: Option<&Sources>,
    ) -> &mut Self {
        self.objects("context", context.instructions(), |row, decoded| {
            row.field("pc", decoded.address.0.wrapping_add(displacement));
            row.field("address", decoded.address.0).field("size", decoded.bytes.len());
            row.field("valid", decoded.instruction.is_ok()).field("text", decoded);
            row.field("marked", decoded.address == context.at.address);
            row.source_line(context.frames(decoded.address), sources);
        })
    }
}
