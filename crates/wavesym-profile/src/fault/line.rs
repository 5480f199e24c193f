//! What one line of a debug agent's log says, and which process said it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// How each line that matters begins, after any prefix.
const OPENINGS: [&str; 9] = [
    "Wave_",
    "Disassembly",
    "Code object:",
    "Loaded at:",
    "=>",
    "Memory access fault",
    "Queue error (",
    "System event (",
    "HSA_STATUS_ERROR_",
];
/// How many matches are tried on a line that has other output first. Trying all is quadratic.
const OPENINGS_TRIED: usize = 4;
/// How a colour's code starts.
const COLOUR: &str = "\x1b[";
/// What changes from one line of a process to its next: dates, times of day and uptimes, and the
/// quotes of a spreadsheet. First comes a host's address, which only looks like an uptime.
const CHANGING_PARTS: &str = r#"(?x) [0-9]+(?:\.[0-9]+){3}
    | [0-9]+[-/][0-9]+[-/][0-9]+
    | [0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?
    | [0-9]+\.[0-9]{3,}
    | " "#;

/// A line that matters.
#[derive(Debug)]
pub(super) enum Line<'a> {
    /// A wave's first line. Its `state` is missing if the line was cut or broken.
    Wave { pc: u64, kernel: Option<&'a str>, state: Option<&'a str> },
    /// The start of the listing around a wave's PC.
    Listing { function: Option<&'a str> },
    /// The listing's code object.
    Object { uri: &'a str },
    /// Where that was loaded.
    Loaded(Range<u64>),
    /// The listing's instruction at the PC.
    Instruction { pc: u64, offset: Option<u64>, text: &'a str },
    /// The end of the listing.
    End,
    /// The runtime's own report.
    Event { message: &'a str, address: Option<u64> },
}

impl Line<'_> {
    /// Whether it is known to be complete, even if the log ends before the end of its line.
    pub(super) fn is_whole(&self) -> bool {
        !matches!(
            self,
            Self::Wave { state: None, .. } | Self::Object { .. } | Self::Instruction { .. }
        )
    }
}

/// Finds the lines that matter among all the others.
pub(super) struct Parser {
    openings: Regex,
    /// The line being parsed, if it had colours or bytes that are no text.
    plain: String,
}

impl Parser {
    pub(super) fn new() -> Self {
        // Nearly all of a log is registers. A few whole spellings keep the search a vectorised one
        // for literals, which ignoring case would not.
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
            let spellings = |text: &str| [text.into(), text.to_lowercase(), text.to_uppercase()];
            let literals = OPENINGS.into_iter().flat_map(spellings).map(|s| regex::escape(&s));
            Regex::new(&Vec::from_iter(literals).join("|")).expect("they are escaped")
        });
        // A clone has scratch space of its own, which threads would otherwise contend for.
        Self { openings: PATTERN.clone(), plain: String::new() }
    }

    /// Hands `visit` each of `lines` that matters, and the prefix that a launcher or logger gave it.
    pub(super) fn parse<E>(
        &mut self,
        mut lines: &[u8],
        mut visit: impl FnMut(&str, Line<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_plain = memchr::memchr(b'\x1b', lines).is_none();
        while let Some(found) = self.openings.find(lines).map(|found| found.range()) {
            let (before, after) = lines.split_at(found.start);
            let start = memchr::memrchr2(b'\n', b'\r', before).map_or(0, |end| end + 1);
            let end = found.start + memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len());
            let parsed = match str::from_utf8(&lines[start..end]) {
                Ok(line) if is_plain => {
                    parse_from(&self.openings, line, found.start - start..found.end - start)
                }
                _ => self.parse_cleaned(&lines[start..end]),
            };
            parsed.map_or(Ok(()), |(prefix, line)| visit(prefix, line))?;
            lines = &lines[end..];
        }
        Ok(())
    }

    fn parse_cleaned(&mut self, line: &[u8]) -> Option<(&str, Line<'_>)> {
        self.plain.clear();
        for chunk in line.utf8_chunks() {
            let mut pieces = chunk.valid().split(COLOUR);
            self.plain.extend(pieces.next());
            self.plain.extend(pieces.map(without_colour));
        }
        parse_from(&self.openings, &self.plain, self.openings.find(self.plain.as_bytes())?.range())
    }
}

/// The prefix and meaning of a line whose first opening is at `found`.
#[inline]
fn parse_from<'a>(
    openings: &Regex,
    line: &'a str,
    mut found: Range<usize>,
) -> Option<(&'a str, Line<'a>)> {
    for _ in 0..OPENINGS_TRIED {
        let before = &line[..found.start];
        let rest = trimmed(&line[found.end..]);
        let prefixed = |parsed: Option<_>| Some((before, parsed?));
        let parsed = match line.as_bytes()[found.start].to_ascii_lowercase() {
            b'w' => prefixed(wave(rest)),
            b'd' => listing(before, rest),
            b'c' => prefixed(object(rest)),
            b'l' => prefixed(loaded(rest)),
            b'=' => prefixed(instruction(rest)),
            _ => Some((before, event(trimmed(&line[found.start..])))),
        };
        if parsed.is_some() {
            return parsed;
        }
        found = openings.find_at(line.as_bytes(), found.end)?.range();
    }
    None
}

/// The part of a prefix that is the same on all lines of one process.
pub(super) fn stable_prefix(prefix: &str) -> String {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(CHANGING_PARTS).expect("it is valid"));
    let is_host = |text: &[u8]| text.iter().filter(|&&byte| byte == b'.').count() == 3;
    let mut kept = String::new();
    let mut at = 0;
    for found in PATTERN.find_iter(prefix.as_bytes()).filter(|found| !is_host(found.as_bytes())) {
        kept += &prefix[at..found.start()];
        at = found.end();
    }
    kept += &prefix[at..];
    Vec::from_iter(kept.split_whitespace()).join(" ")
}

/// What follows [`COLOUR`], without the rest of the code.
fn without_colour(text: &str) -> &str {
    let code = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
    code.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(code)
}

/// `N: pc=0x… (kernel_code_entry=0x… <NAME>, kernargs=0x…) (stopped, reason: A|B)`. Older agents
/// leave out the kernel or its arguments, and a name can hold any brackets.
fn wave(text: &str) -> Option<Line<'_>> {
    let text = after(text.trim_start_matches(|c: char| c.is_ascii_digit()), ":")?;
    let (pc, rest) = hex(after(text, "pc=")?)?;
    // Without a bracket after it, the PC may have lost digits.
    let (about, state) = rest.rsplit_once('(')?;
    let state = state.split_once(')').and_then(|(state, _)| {
        let reasons = after(state, "stopped").and_then(|rest| Some(rest.split_once(':')?.1));
        reasons.map(str::trim).or_else(|| after(state, "running").map(|_| super::RUNNING))
    });
    let kernel = about.split_once('<').and_then(|(_, name)| Some(name.rsplit_once('>')?.0));
    Some(Line::Wave { pc, kernel: kernel.filter(|_| state.is_some()), state })
}

/// `Disassembly for function NAME:`, `Disassembly:` or `End of disassembly.`
fn listing<'a>(before: &'a str, text: &'a str) -> Option<(&'a str, Line<'a>)> {
    let end = before.len().saturating_sub("end of ".len());
    if before.get(end..).is_some_and(|words| words.eq_ignore_ascii_case("end of ")) {
        return Some((&before[..end], Line::End));
    }
    let function = after(text, "for function").and_then(|name| name.strip_suffix(':'));
    (function.is_some() || text == ":").then_some((before, Line::Listing { function }))
}

fn object(text: &str) -> Option<Line<'_>> {
    let uri = text.split_whitespace().next()?;
    wavesym::Uri::has_scheme(uri.as_bytes()).then_some(Line::Object { uri })
}

/// `[0x…-0x…]`
fn loaded(text: &str) -> Option<Line<'_>> {
    let (start, rest) = hex(after(text, "[")?)?;
    let (end, rest) = hex(after(rest, "-")?)?;
    (start < end && after(rest, "]").is_some()).then_some(Line::Loaded(start..end))
}

/// `0x… <+N>: TEXT`, where N is decimal, and is left out if there is no symbol.
fn instruction(text: &str) -> Option<Line<'_>> {
    let (pc, rest) = hex(text)?;
    let (place, text) = rest.split_once(':')?;
    let offset = after(place, "<+").and_then(|offset| offset.split_once('>')?.0.parse().ok());
    Some(Line::Instruction { pc, offset, text: text.trim() })
}

fn event(message: &str) -> Line<'_> {
    let address = message.split_once(" address ").and_then(|(_, rest)| {
        // C prints a null pointer as "(nil)".
        after(rest, "(nil)").map(|_| 0).or_else(|| Some(hex(rest)?.0))
    });
    Line::Event { message, address }
}

/// Text without the spaces, quotes and empty cells that saving it adds.
fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | ',' | ';'))
}

/// What follows `word`, in any letter case and with any spaces around it.
#[inline(always)]
fn after<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.trim_start().split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then(|| rest.trim_start())
}

fn hex(text: &str) -> Option<(u64, &str)> {
    let text = after(text, "0x")?;
    let (mut value, mut length) = (0_u64, 0);
    for digit in text.bytes().map_while(|byte| char::from(byte).to_digit(16)) {
        (value, length) = (value.checked_mul(16)? | u64::from(digit), length + 1);
    }
    (length > 0).then(|| (value, &text[length..]))
}
