//! Findings as a person reads them.

use super::wording::counted;
use super::{Branch, Finding, Kind, Quote, Report, TooEarly};
use crate::text::{Style, Text, hex_width};

/// Of a longer path, only the start is shown.
const BRANCHES_SHOWN: usize = 6;
const LONGEST_NAME: usize = 200;

impl Text {
    /// A finding: what is wrong and where, the two instructions and the path between, and the fix.
    pub fn finding(&mut self, finding: &Finding) -> &mut Self {
        self.styled(Style::Error, format_args!("{}:", finding.kind.name())).push(" ");
        self.styled(Style::Heading, &finding.message).push("\n  in ");
        if let Some(name) = finding.name.as_deref().filter(|_| finding.too_early.is_some()) {
            let shown = &name[..name.floor_char_boundary(LONGEST_NAME)];
            self.styled(Style::Function, shown);
            self.push(if shown.len() < name.len() { "..., " } else { ", " });
        }
        self.name(&finding.file);
        // Where code is missing, the message names the GPU.
        if let Some(target) = finding.target
            && finding.kind != Kind::NoCode
        {
            self.show(format_args!(", {target}"));
        }
        self.push("\n");
        if let Some(too_early) = &finding.too_early {
            self.too_early(too_early);
        }
        if let Some(fix) = &finding.fix {
            self.push("  ").styled(Style::Good, "fix:").push(" ").line(fix);
        }
        self.push("  ").styled(Style::Faint, format_args!("id: {}", finding.id)).push("\n")
    }

    /// A line that counts the findings and the functions.
    pub fn check_summary(&mut self, report: &Report) -> &mut Self {
        match report.findings.len() {
            0 => self.styled(Style::Good, "no findings"),
            count => self.styled(Style::Error, counted(count, "finding")),
        };
        self.push(" in ").show(counted(report.functions, "function"));
        if report.accepted > 0 {
            self.show(format_args!(", beside {} accepted", report.accepted));
        }
        self.push("\n")
    }

    fn too_early(&mut self, too_early: &TooEarly) {
        let width = hex_width(too_early.cause.address.max(too_early.instruction.address).0);
        self.quote(&too_early.cause, "     ", width);
        let branches = too_early.path.as_deref().unwrap_or_default();
        for Branch { address, mnemonic, is_taken } in branches.iter().take(BRANCHES_SHOWN) {
            self.spaces(5).style(Style::Faint).hex_digits(address.0, width).push("  ");
            self.styled(Style::Label, mnemonic);
            self.push(if *is_taken { " is taken\n" } else { " is not taken\n" });
        }
        if branches.len() > BRANCHES_SHOWN {
            let more = branches.len() - BRANCHES_SHOWN;
            self.spaces(7 + width).line(format_args!("and {more} more"));
        }
        self.quote(&too_early.instruction, "  => ", width);
        self.push(match too_early.path.as_deref() {
            Some([]) => "  path: no branch decides it\n",
            Some(_) => "  path: it may be impossible, since conditions are not worked out\n",
            None => "  path: unknown, and it may be impossible\n",
        });
    }

    fn quote(&mut self, quote: &Quote, margin: &'static str, width: usize) {
        if !quote.frames.is_empty() {
            let frames = quote.frames.iter().map(|frame| (frame.file.as_deref(), frame.line));
            self.spaces(margin.len()).source_stack(frames, quote.source.as_ref()).push("\n");
        }
        self.styled(Style::Warning, margin).style(Style::Faint).hex_digits(quote.address.0, width);
        self.style(Style::Plain).push("  ").line(&quote.text);
    }
}
