//! The instructions around a PC.

use wavesym::listing::Code;
use wavesym::source::Sources;
use wavesym::{Context, ElfAddress};

use super::{Row, Style, Text, hex_width};

impl Text {
    /// A line for each instruction, with an arrow at the PC, under its source line where that changes.
    /// `displacement` is added to each address that is shown.
    pub(crate) fn context(
        &mut self,
        context: &Context,
        displacement: u64,
        sources: Option<&Sources>,
    ) -> &mut Self {
        let shown = |address: ElfAddress| address.0.wrapping_add(displacement);
        let width = hex_width(shown(context.after.last().unwrap_or(&context.at).address));
        let mut msb = context.vgpr_msb();
        for (decoded, frames) in context.lines() {
            if let Some(frames) = frames {
                self.spaces(width + 7).source_line(&frames, sources).push("\n");
            }
            match decoded.address == context.at.address {
                true => self.style(Style::Warning).push("  => "),
                false => self.style(Style::Faint).spaces(5),
            };
            self.hex_digits(shown(decoded.address), width).style(Style::Plain).push("  ");
            let code = Code { decoded: *decoded, branch: None, computes: None };
            self.style(Style::of(decoded))
                .fill(|room| code.write(&mut msb, room))
                .style(Style::Plain);
            if let Some(target) = decoded.branch_target() {
                self.style(Style::Label).push("  ; to ").hex(shown(target)).style(Style::Plain);
            }
            self.push("\n");
        }
        self
    }
}

impl Row<'_> {
    /// The field `context`.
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
            row.source_line(context.frames(decoded), sources);
        })
    }
}
