//! The source line of an instruction in a listing.

use std::sync::Arc;

use crate::source::{SourceFile, Sources};
use crate::text::{Style, Text};
use crate::{Frame, Frames};

/// Generated source can be one line, which every instruction would repeat.
const LONGEST_SHOWN: usize = 200;
const LONGEST_GIVEN: usize = 4096;

/// A line of a source file that could be read.
#[derive(Clone, Debug)]
pub struct SourceLine {
    /// The file.
    pub file: Arc<SourceFile>,
    /// The line's number, from 1.
    pub number: u32,
    /// Whether the file is known to have been edited since the build.
    pub has_changed: bool,
}

impl SourceLine {
    /// The line that a frame names, if its file is to be had.
    pub fn of(frame: &Frame<'_>, sources: &Sources) -> Option<Self> {
        let file = sources.of_frame(frame)?.ok()?;
        Some(Self { number: frame.line(), has_changed: file.has_changed_since(frame), file })
    }

    /// The first 4,096 bytes of its text, and whether it has more.
    pub fn text(&self) -> Option<(&str, bool)> {
        let line = self.file.line(self.number)?;
        Some((&line[..line.floor_char_boundary(LONGEST_GIVEN)], line.len() > LONGEST_GIVEN))
    }
}

impl Text {
    /// The line's text, if it is to be had, and then the inline stack, innermost first. Folders
    /// would drown the stack, so only a first file that is not shown has its whole path.
    pub fn source_line(&mut self, frames: &Frames, sources: Option<&Sources>) -> &mut Self {
        let Some(innermost) = frames.clone().next() else {
            return self.styled(Style::Faint, "; no source line");
        };
        let source = sources.and_then(|sources| SourceLine::of(&innermost, sources));
        self.source_stack(
            frames.clone().map(|frame| (frame.file(), frame.line())),
            source.as_ref(),
        );
        if frames.is_incomplete() {
            self.styled(Style::Warning, " (inlined calls unknown)");
        }
        self
    }

    /// The same for any files and lines, given the first of them if it could be read.
    pub fn source_stack<'f>(
        &mut self,
        frames: impl Iterator<Item = (Option<&'f str>, u32)>,
        source: Option<&SourceLine>,
    ) -> &mut Self {
        self.style(Style::Location).push("; ");
        if source.is_some_and(|source| source.has_changed) {
            self.styled(Style::Warning, "(edited since the build) ").style(Style::Location);
        }
        if let Some(line) = source.and_then(SourceLine::text).map(|(line, _)| line.trim()) {
            let shown = &line[..line.floor_char_boundary(LONGEST_SHOWN)];
            for words in shown.split('\t') {
                self.name(words).push(" ");
            }
            self.push(if shown.len() < line.len() { "... " } else { " " })
                .style(Style::Faint)
                .push("// ");
        }
        for (depth, (path, line)) in frames.enumerate() {
            let path = path.unwrap_or("??");
            if depth > 0 {
                self.push(" -> ");
            }
            self.name(if depth == 0 && source.is_none() { path } else { base_name(path) });
            self.push(":").decimal(line);
        }
        self.style(Style::Plain)
    }
}

/// The last part of a path, from whichever system.
pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
