//! The text of one instruction and its inline stack, as a lookup answers.

use crate::isa::Class;
use crate::text::{Style, Text};
use crate::{Decoded, Frame, Frames, Site};

/// A column of encodings has room for two words; the few longer instructions push their text out.
const ENCODING_WIDTH: usize = 2 * 9 + 1;

impl Style {
    /// Sets apart what a reader looks for: control flow, memory, matrix work and waits.
    #[inline]
    pub fn of(decoded: &Decoded) -> Self {
        match decoded.instruction.as_ref().map(|instruction| instruction.class()) {
            Ok(Class::Branch | Class::End) => Self::Label,
            Ok(Class::VectorMemory | Class::ScalarMemory | Class::Lds | Class::Export) => {
                Self::Memory
            }
            Ok(Class::Matrix) => Self::Heading,
            Ok(Class::Wait | Class::Barrier) => Self::Address,
            Ok(_) => Self::Plain,
            Err(_) => Self::Error,
        }
    }
}

impl Text {
    /// An instruction's text.
    #[inline]
    pub fn instruction(&mut self, decoded: &Decoded) -> &mut Self {
        self.fill(|room| decoded.write(room))
    }

    /// Bytes as words, as `llvm-objdump` prints them, and the spaces up to the next column.
    pub fn encoding(&mut self, bytes: &[u8]) -> &mut Self {
        self.style(Style::Faint);
        let (words, rest) = bytes.as_chunks();
        for word in words {
            self.hex_digits(u32::from_le_bytes(*word).into(), 8).push(" ");
        }
        for &byte in rest {
            self.hex_digits(byte.into(), 2).push(" ");
        }
        let width = 9 * words.len() + 3 * rest.len();
        self.style(Style::Plain).spaces(ENCODING_WIDTH.saturating_sub(width).max(1))
    }

    /// The lines that answer for a PC: the instruction, if it could be decoded, and then
    /// a line for each frame.
    #[inline]
    pub fn site(&mut self, site: &Site, decoded: Option<&Decoded>, frames: Frames) -> &mut Self {
        match decoded {
            Some(decoded) if decoded.address == site.address() => self.instruction(decoded),
            Some(decoded) => {
                let into = site.address().0 - decoded.address.0;
                self.instruction(decoded)
                    .styled(Style::Warning, format_args!("  ; the PC is {into} bytes into it"))
            }
            None => self.styled(Style::Faint, "(not decoded)"),
        };
        self.stack(site.function().map(|function| function.name()), site.function_offset(), frames)
    }

    /// Ends the line, and adds one for each frame, or else one for `function`.
    #[inline]
    pub fn stack(
        &mut self,
        function: Option<&str>,
        offset: Option<u64>,
        frames: Frames,
    ) -> &mut Self {
        let is_incomplete = frames.is_incomplete();
        match (function, frames.is_empty()) {
            (Some(_), true) => self.push("\n ").within(function),
            (None, true) => self.push("\n  in no function"),
            (_, false) => self.frames(frames),
        };
        if let Some(offset) = offset {
            self.push(" + ").hex(offset);
        }
        if is_incomplete {
            self.push("\n  ")
                .styled(Style::Warning, "inlined calls unknown: no .dwo or .dwp found");
        }
        self.push("\n")
    }

    /// Starts a line for each frame, innermost first, and leaves the last one open.
    #[inline]
    pub fn frames(&mut self, frames: Frames) -> &mut Self {
        for (depth, frame) in frames.enumerate() {
            if depth == 0 {
                self.push("\n  at ")
            } else {
                self.push("\n  inlined at ")
            };
            self.location(&frame).within(frame.function());
        }
        self
    }

    #[inline]
    fn within(&mut self, function: Option<&str>) -> &mut Self {
        self.push(" in ").style(Style::Function).name(function.unwrap_or("??")).style(Style::Plain)
    }

    /// `file:line:column`, as far as they are known.
    #[inline]
    pub fn location(&mut self, frame: &Frame) -> &mut Self {
        self.style(Style::Location).name(frame.file().unwrap_or("??"));
        match (frame.line(), frame.column()) {
            (0, _) => self.push(" (no line)"),
            (line, 0) => self.push(":").decimal(line),
            (line, column) => self.push(":").decimal(line).push(":").decimal(column),
        };
        self.style(Style::Plain)
    }
}
