//! The text of a listing.

use std::{mem, ptr};

use super::{Awaited, Content, Destination, Details, Label, Line, LineFilter, base_name};
use crate::isa::{TEXT_CAPACITY, Unsupported};
use crate::source::Sources;
use crate::text::{Style, Text, hex_width};
use crate::{CodeObject, Context, DwarfError, ElfAddress, Frame, Frames, Function, Span};

/// Wherever a function's name is repeated, a longer one is cut here, and followed by the address.
const LONGEST_NAME: usize = 1024;
/// An instruction is set in by two spaces for each loop that it is in, up to this many.
const DEEPEST_INDENT: u32 = 8;
/// How many characters the column of source lines has.
const LINE_COLUMN_WIDTH: usize = 20;

/// Writes the [`Line`]s of one code object as text.
pub struct Printer<'a> {
    /// Whether to show each instruction's encoding.
    pub shows_encodings: bool,
    /// Whether to say what each instruction reads, writes and waits for.
    pub shows_effects: bool,
    /// Whether [`span`](Self::span) shows the inline stack wherever that changes.
    pub shows_frames: bool,
    /// Whether [`span`](Self::span) starts each line with its innermost source line.
    pub shows_line_column: bool,
    /// The analyses that [`span`](Self::span) shows.
    pub details: Details,
    /// The source lines whose instructions [`span`](Self::span) shows, if not all.
    pub only: Option<&'a LineFilter>,
    /// Where to get the text of source lines, if that is to be shown.
    pub sources: Option<&'a Sources>,
    /// What is added to each address that is shown.
    displacement: u64,
    address_width: usize,
    /// With this, a wait names the instruction and the source line that it waits for.
    object: Option<&'a CodeObject<'a>>,
    /// Gives the name of the function that starts at an address.
    function_at: Box<dyn Fn(ElfAddress) -> Option<&'a str> + Sync + 'a>,
}

impl<'a> Printer<'a> {
    /// A printer for addresses up to `last`, which names functions with `function_at`.
    pub fn new(
        last: ElfAddress,
        function_at: impl Fn(ElfAddress) -> Option<&'a str> + Sync + 'a,
    ) -> Self {
        Self {
            shows_encodings: false,
            shows_effects: false,
            shows_frames: false,
            shows_line_column: false,
            details: Details::default(),
            only: None,
            object: None,
            sources: None,
            displacement: 0,
            address_width: hex_width(last.0),
            function_at: Box::new(function_at),
        }
    }

    /// A printer for the code of `object`, which adds `displacement` to each address that it shows.
    pub fn of_object(object: &'a CodeObject<'a>, displacement: u64) -> Self {
        let last = object.code_range().end.0.saturating_sub(1).wrapping_add(displacement);
        let function_at = |address| {
            let function = object.function_at(address)?;
            (function.address() == address).then(|| function.name())
        };
        Self { displacement, object: Some(object), ..Self::new(ElfAddress(last), function_at) }
    }

    /// Lists a span under its heading. Debug info that cannot be read counts as none, and the first
    /// reason for that is the result.
    pub fn span(
        &self,
        span: &Span<'_>,
        text: &mut Text,
    ) -> Result<Option<DwarfError>, Unsupported> {
        let outline = span.outline_with(self.details)?;
        // What lies between functions gets a heading only if it is more than padding.
        let mut needs_heading = true;
        let mut shown = Frames::default();
        let mut damage = None;
        let mut has_skipped = false;
        let needs_frames = self.shows_frames || self.shows_line_column || self.only.is_some();
        let mut lines = outline.lines(span)?;
        // A `for` loop would copy each line, which takes a tenth of a listing's time.
        while let Some(line) = &lines.next() {
            let is_padding = matches!(line.content, Content::Padding(_));
            if needs_heading && (span.function().is_some() || !is_padding) {
                needs_heading = false;
                self.heading(span, text);
            }
            if !needs_frames {
                self.instruction(line, text.label(line.label).push("  "));
                text.push("\n");
                continue;
            }
            let frames = span.object().frames(line.address);
            let frames = frames.map_err(|cause| damage.get_or_insert(cause)).unwrap_or_default();
            if self.only.is_some_and(|filter| is_padding || !filter.matches(&frames)) {
                has_skipped = true;
                continue;
            }
            if mem::take(&mut has_skipped) {
                text.styled(Style::Faint, "  ...").push("\n");
            }
            text.label(line.label);
            if self.shows_frames && !is_padding {
                self.frames_if_new(frames.clone(), &mut shown, 2, text);
            }
            text.push("  ");
            if self.shows_line_column {
                line_column(frames, text);
            }
            self.instruction(line, text);
            text.push("\n");
        }
        Ok(damage)
    }

    /// Lists the instructions around a PC under their source lines, with an arrow at the PC.
    pub fn context(&self, context: &Context<'_>, text: &mut Text) {
        const ARROW: &str = "  => ";
        let mut shown = Frames::default();
        for line in context.lines() {
            text.label(line.label);
            self.frames_if_new(context.frames(line.address), &mut shown, ARROW.len(), text);
            if line.address == context.at.address {
                text.styled(Style::Warning, ARROW);
            } else {
                text.spaces(ARROW.len());
            }
            self.instruction(&line, text);
            text.push("\n");
        }
    }

    /// Writes a line's address and instruction. Its label, and its end, are left to the caller.
    #[inline(always)]
    pub fn instruction(&self, line: &Line<'_>, text: &mut Text) {
        let address = line.address.0.wrapping_add(self.displacement);
        text.style(Style::Faint).hex_digits(address, self.address_width);
        text.style(Style::Plain).push("  ");
        if let Some(live) = line.live {
            text.styled(Style::Faint, format_args!("{:4}v {:3}s  ", live.vector, live.scalar));
        }
        if let (true, Content::Decoded(decoded, _)) = (self.shows_encodings, &line.content) {
            text.encoding(decoded.bytes);
        }
        if line.loop_depth > 0 {
            text.spaces(2 * line.loop_depth.min(DEEPEST_INDENT) as usize);
        }
        match &line.content {
            Content::Decoded(decoded, _) => {
                if text.has_colour() {
                    text.style(Style::of(decoded));
                }
                text.fill(|room| line.write(room))
            }
            Content::Text(_) => {
                let mut room = [0; TEXT_CAPACITY];
                let length = line.write(&mut room);
                text.name(&room[..length])
            }
            Content::Padding(size) => {
                text.style(Style::Faint).push("; ").decimal(*size).push(" bytes of padding")
            }
        };
        if let Some(branch) = line.branch {
            self.destination(branch, text);
        }
        if let Some(computed) = line.computes {
            self.destination(computed, text.style(Style::Label).push("  ; address of "));
        }
        if let Some(awaited) = line.awaits {
            self.awaited(awaited, text);
        }
        if let (true, Content::Decoded(decoded, msb)) = (self.shows_effects, &line.content) {
            text.effects(decoded, *msb);
        }
        text.style(Style::Plain);
    }

    /// How far [`instruction`](Self::instruction) sets an instruction in from where it starts.
    pub fn address_column_width(&self) -> usize {
        self.address_width + 2
    }

    fn frames_if_new<'f>(
        &self,
        frames: Frames<'f>,
        shown: &mut Frames<'f>,
        margin: usize,
        text: &mut Text,
    ) {
        if !have_same_lines(&frames, shown) {
            text.spaces(margin + self.address_column_width());
            text.source_line(&frames, self.sources).push("\n");
            *shown = frames;
        }
    }

    /// As in `; for global_load_dword at 1b50, image.hip:7, and 2 more`.
    fn awaited(&self, awaited: Awaited, text: &mut Text) {
        let site = self.object.and_then(|object| object.lookup(ElfAddress(awaited.nearest)).ok());
        text.style(Style::Plain).style(Style::Faint).push("  ; for ");
        if let Some(instruction) = site.and_then(|site| site.instruction().ok()?.instruction.ok()) {
            text.push(instruction.mnemonic()).push(" at ");
        }
        text.hex_digits(awaited.nearest.wrapping_add(self.displacement), self.address_width);
        if let Some((file, line)) = site.and_then(|site| innermost_line(site.frames().ok()?)) {
            text.push(", ").name(file).push(":").decimal(line);
        }
        if awaited.others > 0 {
            text.push(", and ").decimal(awaited.others).push(" more");
        }
    }

    fn destination(&self, destination: Destination<'_>, text: &mut Text) {
        let Destination { address, label, .. } = destination;
        if let Some(label) = label {
            text.name(label);
        } else if let Some(name) = (self.function_at)(address) {
            self.mention(name, address, text);
        } else {
            text.hex(address.0.wrapping_add(self.displacement));
        }
    }

    fn mention(&self, name: &str, address: ElfAddress, text: &mut Text) {
        text.name(&name[..name.floor_char_boundary(LONGEST_NAME)]);
        if name.len() > LONGEST_NAME {
            text.push("… at ").hex(address.0.wrapping_add(self.displacement));
        }
    }

    #[cold]
    fn heading(&self, span: &Span<'_>, text: &mut Text) {
        text.push("\n");
        match span.function() {
            None => _ = text.style(Style::Faint).push("; code without a symbol"),
            Some(function) if function.code_range().start == span.range().start => {
                function_heading(function, text);
            }
            Some(function) => {
                self.mention(function.name(), function.address(), text.style(Style::Function));
                text.push(":")
                    .style(Style::Plain)
                    .push("\n  ")
                    .style(Style::Faint)
                    .push("; continued");
            }
        }
        text.style(Style::Plain).push("\n");
    }
}

/// The name of an instruction's own source file, without its folders, and its line.
fn innermost_line(mut frames: Frames<'_>) -> Option<(&str, u32)> {
    let frame = frames.next().filter(|frame| frame.line() > 0)?;
    Some((base_name(frame.file()?), frame.line()))
}

/// A long name loses its start, so that the line's number always shows.
fn line_column(frames: Frames<'_>, text: &mut Text) {
    let position = innermost_line(frames).map(|(file, line)| format!("{file}:{line}"));
    let position = position.unwrap_or_default();
    let start = position.char_indices().nth_back(LINE_COLUMN_WIDTH - 1).map_or(0, |(at, _)| at);
    text.styled(Style::Location, format_args!("{:LINE_COLUMN_WIDTH$}  ", &position[start..]));
}

fn function_heading(function: Function<'_>, text: &mut Text) {
    text.style(Style::Function).name(function.name()).push(":").style(Style::Plain);
    text.push("\n  ").style(Style::Faint);
    text.push(if function.is_kernel() { "; kernel, " } else { "; function, " });
    text.decimal(function.size()).push(" bytes, wave").decimal(function.wave_size().lanes());
    if function.symbol() != function.name() {
        text.push(", ").name(function.symbol());
    }
}

impl Text {
    /// A line for a listing's label, if there is one, which also says what loop it heads.
    #[inline(always)]
    pub fn label(&mut self, label: Option<Label<'_>>) -> &mut Self {
        let Some(Label { name, heads, .. }) = label else { return self };
        self.style(Style::Label).name(name).push(":").style(Style::Plain);
        if let Some(header) = heads {
            self.style(Style::Faint);
            self.push(if header.is_irreducible { "  ; irreducible loop" } else { "  ; loop" });
            if header.depth > 1 {
                self.push(", depth ").decimal(header.depth);
            }
            self.style(Style::Plain);
        }
        self.push("\n")
    }
}

fn have_same_lines(one: &Frames<'_>, other: &Frames<'_>) -> bool {
    let mut other = other.clone();
    // A path can be long, and is mostly the very same string.
    let is_same_file = |a: &str, b: &str| ptr::eq(a, b) || a == b;
    let is_same = |a: Frame<'_>, b: Frame<'_>| {
        a.line() == b.line() && is_same_file(a.file().unwrap_or(""), b.file().unwrap_or(""))
    };
    one.clone().all(|a| other.next().is_some_and(|b| is_same(a, b))) && other.is_empty()
}
