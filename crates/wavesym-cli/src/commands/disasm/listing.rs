//! `disasm` for people.

use wavesym::isa::{Unsupported, VgprMsb};
use wavesym::listing::{Code, Destination, LabelName, Line, Listing};
use wavesym::source::Sources;
use wavesym::{ElfAddress, Function, Span};

use super::pieces::Damage;
use super::{Args, Subject};
use crate::output::{Style, Text, hex_width};

/// Wherever a function's name is repeated, a longer one is cut here, and followed by the address.
const LONGEST_NAME: usize = 1024;

pub(super) struct Printer<'a> {
    subject: &'a Subject<'a>,
    args: &'a Args,
    sources: Option<&'a Sources>,
    listing: Listing<'a>,
    address_width: usize,
}

impl<'a> Printer<'a> {
    pub(super) fn new(
        subject: &'a Subject<'a>,
        args: &'a Args,
        sources: Option<&'a Sources>,
    ) -> Self {
        let end = subject.object.spans().last().map_or(0, |span| span.range().end.0 - 1);
        let address_width = hex_width(end.wrapping_add(subject.displacement));
        let listing = Listing::new(subject.object).with_source(args.wants_lines());
        Self { subject, args, sources, listing, address_width }
    }

    pub(super) fn object_heading(&self, text: &mut Text) {
        let Subject { name, object, .. } = self.subject;
        text.styled(Style::Heading, format_args!("; {name}: {}", object.target())).push("\n");
    }

    pub(super) fn span(&self, span: &Span<'a>, text: &mut Text) -> Result<Damage, Unsupported> {
        // What lies between functions gets a heading only if it is more than padding.
        let mut is_nameless = span.function().is_none();
        if let Some(function) = span.function() {
            self.function_heading(function, span.range().start, text);
        }
        let mut msb = VgprMsb::default();
        self.listing.walk(span, |line| {
            if is_nameless && !matches!(line, Line::Padding { .. }) {
                is_nameless = false;
                text.push("\n").styled(Style::Faint, "; code without a symbol").push("\n");
            }
            match line {
                Line::Code(code) => self.code(code, &mut msb, text),
                Line::Label(label) => {
                    label_name(label.name, text.style(Style::Label)).push(":").style(Style::Plain);
                    if label.is_reached_from_below {
                        text.style(Style::Faint).push("  ; loop").style(Style::Plain);
                    }
                }
                Line::Source(frames) => {
                    _ = text.spaces(self.address_width + 4).source_line(frames, self.sources)
                }
                Line::Padding { address, size } => {
                    self.address(address, text).style(Style::Faint).push("; ").decimal(size);
                    text.push(" bytes of padding").style(Style::Plain);
                }
            }
            text.push("\n");
        })
    }

    #[inline(always)]
    fn address<'t>(&self, address: ElfAddress, text: &'t mut Text) -> &'t mut Text {
        let shown = address.0.wrapping_add(self.subject.displacement);
        text.push("  ").style(Style::Faint).hex_digits(shown, self.address_width);
        text.style(Style::Plain).push("  ")
    }

    #[inline]
    fn code(&self, code: &Code, msb: &mut VgprMsb, text: &mut Text) {
        self.address(code.decoded.address, text);
        if self.args.bytes {
            text.encoding(code.decoded.bytes);
        }
        if text.has_colour() {
            text.style(Style::of(&code.decoded));
        }
        let msb_before = *msb;
        text.fill(|room| code.write(msb, room));
        if let Some(branch) = code.branch {
            self.destination(branch, text);
        }
        if let Some(computed) = code.computes {
            self.destination(computed, text.style(Style::Label).push("  ; address of "));
        }
        if self.args.effects {
            text.effects(&code.decoded, msb_before);
        }
        text.style(Style::Plain);
    }

    fn destination(&self, destination: Destination, text: &mut Text) {
        match destination {
            Destination::Label(name) => label_name(name, text),
            Destination::Function(function) => self.mention(function, text),
            Destination::Address(address) => {
                text.hex(address.0.wrapping_add(self.subject.displacement))
            }
        };
    }

    fn mention<'t>(&self, function: Function, text: &'t mut Text) -> &'t mut Text {
        let name = function.name();
        if name.len() <= LONGEST_NAME {
            return text.name(name);
        }
        text.name(&name[..name.floor_char_boundary(LONGEST_NAME)]).push("… at ");
        text.hex(function.address().0.wrapping_add(self.subject.displacement))
    }

    fn function_heading(&self, function: Function, start: ElfAddress, text: &mut Text) {
        let is_continued = start != function.code_range().start;
        text.push("\n").style(Style::Function);
        if is_continued {
            self.mention(function, text)
        } else {
            text.name(function.name())
        };
        text.push(":").style(Style::Plain).push("\n  ").style(Style::Faint);
        if is_continued {
            text.push("; continued");
        } else {
            text.push(if function.is_kernel() { "; kernel, " } else { "; function, " });
            text.decimal(function.size())
                .push(" bytes, wave")
                .decimal(function.wave_size().lanes());
            if function.symbol() != function.name() {
                text.push(", ").name(function.symbol());
            }
        }
        text.style(Style::Plain).push("\n");
    }
}

fn label_name<'t>(name: LabelName, text: &'t mut Text) -> &'t mut Text {
    match name {
        LabelName::Written(name) => text.name(name),
        LabelName::Numbered(number) => text.push(".L").decimal(number),
    }
}
