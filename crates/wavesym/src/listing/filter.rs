//! Chooses what to list: functions by their names, and instructions by their source lines.

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::internal::parallel;
use crate::{CodeObject, Frame, Frames, NamePattern, Span};

/// The spans of the functions whose names match, or else all spans.
pub fn spans_matching<'a>(
    object: &'a CodeObject<'a>,
    pattern: Option<&NamePattern>,
    threads: NonZeroUsize,
) -> Vec<Span<'a>> {
    let spans = Vec::from_iter(object.spans());
    let Some(pattern) = pattern else { return spans };
    let if_wanted = |span: &Span<'a>| {
        span.function().is_some_and(|f| pattern.matches(f.symbol(), || f.name())).then_some(*span)
    };
    // Demangling is slow enough to share out.
    parallel::map(&spans, threads, if_wanted).into_iter().flatten().collect()
}

/// Some lines of a source file: `FILE:N` or `FILE:N-M`, or only the numbers for any file. `FILE` is
/// the end of a path, in whole parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineFilter {
    file: String,
    lines: RangeInclusive<u32>,
}

/// The text is not a [`LineFilter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected FILE:N or FILE:N-M, such as kernels.py:21")]
#[non_exhaustive]
pub struct ParseLineFilterError;

impl LineFilter {
    /// Whether the line is anywhere in an inline stack, so that a call takes in all that was inlined
    /// there, and a function's line all its inlined copies.
    pub fn matches(&self, frames: &Frames<'_>) -> bool {
        frames.clone().any(|frame| self.lines.contains(&frame.line()) && self.has_file(&frame))
    }

    /// Whether it matches any instruction of `span`.
    pub fn matches_in(&self, span: &Span<'_>) -> bool {
        let mut instructions = span.instructions().into_iter().flatten();
        instructions.any(|one| span.object().frames(one.address).is_ok_and(|it| self.matches(&it)))
    }

    fn has_file(&self, frame: &Frame<'_>) -> bool {
        let before = frame.file().and_then(|path| path.strip_suffix(&self.file));
        before.is_some_and(|it| self.file.is_empty() || it.is_empty() || it.ends_with(['/', '\\']))
    }
}

impl FromStr for LineFilter {
    type Err = ParseLineFilterError;

    fn from_str(text: &str) -> Result<Self, ParseLineFilterError> {
        let (mut file, mut lines) = text.trim().rsplit_once(':').unwrap_or(("", text));
        // A position that is pasted from a lookup or a compiler ends in a column.
        if let Some((path, line)) =
            file.rsplit_once(':').filter(|(_, it)| it.parse::<u32>().is_ok())
        {
            (file, lines) = (path, line);
        }
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        let number = |text: &str| text.trim().parse().map_err(|_| ParseLineFilterError);
        Ok(Self {
            file: file.trim_start_matches("./").into(),
            lines: number(first)?..=number(last)?,
        })
    }
}

impl fmt::Display for LineFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, last) = (self.lines.start(), self.lines.end());
        write!(f, "{}:{first}", self.file)?;
        if first == last { Ok(()) } else { write!(f, "-{last}") }
    }
}
