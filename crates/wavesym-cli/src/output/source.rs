//! The source line of an instruction in a listing.

use wavesym::Frames;
use wavesym::source::{SourceFile, Sources};

use super::{Row, Style, Text};
use crate::console::Console;

/// Generated source can be one line, which every instruction would repeat.
const LONGEST_SOURCE: usize = 200;
const LONGEST_JSON_SOURCE: usize = 4096;

impl Text {
    /// The line's text, if it is to be had, and then the inline stack, innermost first. Folders
    /// would drown the stack, so only a first file that is not shown has its whole path.
    pub(crate) fn source_line(&mut self, frames: &Frames, sources: Option<&Sources>) -> &mut Self {
        let Some(innermost) = frames.clone().next() else {
            return self.styled(Style::Faint, "; no source line");
        };
        let file = sources.and_then(|sources| sources.of_frame(&innermost)?.ok());
        let file = file.as_deref().map(|file| (file, file.has_changed_since(&innermost)));
        self.source_stack(frames.clone().map(|frame| (frame.file(), frame.line())), file);
        if frames.is_incomplete() {
            self.styled(Style::Warning, " (inlined calls unknown)");
        }
        self
    }

    /// The same for any files and lines, given the first file and whether it has been edited.
    pub(crate) fn source_stack<'f>(
        &mut self,
        frames: impl Iterator<Item = (Option<&'f str>, u32)> + Clone,
        file: Option<(&SourceFile, bool)>,
    ) -> &mut Self {
        let line = file.and_then(|(file, _)| file.line(frames.clone().next()?.1));
        self.style(Style::Location).push("; ");
        if file.is_some_and(|(_, edited)| edited) {
            self.styled(Style::Warning, "(edited since the build) ").style(Style::Location);
        }
        if let Some(line) = line.map(|line| cut(line).0.trim()) {
            let shown = &line[..line.floor_char_boundary(LONGEST_SOURCE)];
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
            self.name(if depth == 0 && file.is_none() { path } else { base_name(path) });
            self.push(":").decimal(line);
        }
        self.style(Style::Plain)
    }
}

/// As much of a line as any output has, and whether there is more.
fn cut(line: &str) -> (&str, bool) {
    (&line[..line.floor_char_boundary(LONGEST_JSON_SOURCE)], line.len() > LONGEST_JSON_SOURCE)
}

/// The last part of a path, from whichever system.
pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl Row<'_> {
    /// The field `frames` and, given `sources`, the innermost line's text as `source`.
    pub(crate) fn source_line(&mut self, frames: Frames, sources: Option<&Sources>) -> &mut Self {
        let innermost = frames.clone().next();
        self.frames(frames);
        if let Some(sources) = sources {
            let file = innermost.and_then(|frame| sources.of_frame(&frame)?.ok());
            let line = file.as_ref().and_then(|file| file.line(innermost?.line())).map(cut);
            self.field("source", line.map(|(line, _)| line));
            if line.is_some_and(|(_, is_cut)| is_cut) {
                self.field("source_cut", true);
            }
            if file.zip(innermost).is_some_and(|(file, frame)| file.has_changed_since(&frame)) {
                self.field("source_changed", true);
            }
        }
        self
    }
}

impl Console {
    /// Says, once for all, that some source files could not be read.
    pub(crate) fn warn_of_missing(&mut self, sources: &Sources) {
        if let [first, others @ ..] = &sources.failures()[..] {
            let count = others.len() + 1;
            let files = if count == 1 { "file is" } else { "files are" };
            self.warn(format_args!(
                "{count} source {files} not shown; --remap OLD=NEW says where to look\n{first}"
            ));
        }
    }
}
