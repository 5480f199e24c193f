//! What one line of a debug agent's log says, and which process said it.

use std::borrow::Cow;
use std::ops::Range;

use regex::{Regex, bytes};

/// How each line that matters begins, after any prefix. Nearly all of a log is registers, which
/// this passes over at the speed of a substring search.
const OPENINGS: &str = r"(?i-u)wave_[0-9]+:|disassembly|code object:|loaded at:|=>|memory access fault|queue error \(|system event \(|hsa_status_error_";
const COLOURS: &str = r"\x1b\[[0-9;]*[A-Za-z]";
/// What changes from one line of a process to its next: dates, times of day and uptimes, and the
/// quotes and spaces of a spreadsheet or a paste.
const UNSTEADY: &str = r#"(?-u)[0-9]+[-/][0-9]+[-/][0-9]+|[0-9]{1,2}:[0-9]{2}:[0-9]{2}([.,][0-9]+)?|[0-9]+\.[0-9]{3,}|"|\xc2\xa0"#;

/// A line that matters.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Line {
    /// A wave's first line. Its `state` is missing if the line was cut or broken.
    Wave { pc: u64, kernel: Option<String>, state: Option<String> },
    /// The start of the listing around a wave's PC.
    Listing { function: Option<String> },
    /// The listing's code object.
    Object { uri: String },
    /// Where that was loaded.
    Loaded(Range<u64>),
    /// The listing's instruction at the PC.
    Instruction { pc: u64, offset: Option<u64>, text: String },
    /// The end of the listing.
    End,
    /// The runtime's own report.
    Event { message: String, address: Option<u64> },
}

pub(super) struct Parser {
    openings: bytes::Regex,
    colours: Regex,
    unsteady: bytes::Regex,
}

impl Parser {
    pub(super) fn new() -> Self {
        let valid = "the patterns are constants";
        Self {
            openings: bytes::Regex::new(OPENINGS).expect(valid),
            colours: Regex::new(COLOURS).expect(valid),
            unsteady: bytes::Regex::new(UNSTEADY).expect(valid),
        }
    }

    /// What the line says, and the steady part of the prefix that a launcher or logger gave it.
    #[inline]
    pub(super) fn parse(&self, line: &[u8]) -> Option<(String, Line)> {
        if self.openings.is_match(line) { self.parse_closely(line) } else { None }
    }

    fn parse_closely(&self, line: &[u8]) -> Option<(String, Line)> {
        let line = String::from_utf8_lossy(line);
        let line = self.colours.replace_all(&line, "");
        // Other output can come first on the line, but trying without end would be quadratic.
        self.openings.find_iter(line.as_bytes()).take(4).find_map(|found| {
            let (before, from_here) = line.split_at(found.start());
            let rest = bare(&line[found.end()..]);
            let (before, parsed) = match &from_here.as_bytes()[..2].to_ascii_lowercase()[..] {
                b"wa" => (before, wave(rest)?),
                b"di" => listing(before, rest)?,
                b"co" => (before, object(rest)?),
                b"lo" => (before, loaded(rest)?),
                b"=>" => (before, instruction(rest)?),
                _ => (before, event(bare(from_here))),
            };
            Some((self.steady(before), parsed))
        })
    }

    fn steady(&self, prefix: &str) -> String {
        let kept: Cow<'_, [u8]> = self.unsteady.replace_all(prefix.as_bytes(), b" ");
        Vec::from_iter(String::from_utf8_lossy(&kept).split_whitespace()).join(" ")
    }
}

/// `pc=0x… (kernel_code_entry=0x… <NAME>, kernargs=0x…) (stopped, reason: A|B)`. Older agents
/// leave out the kernel or its arguments, and a name can hold any brackets.
fn wave(text: &str) -> Option<Line> {
    let (pc, rest) = hex(after(text, "pc=")?)?;
    // Without anything after it, the PC may have lost digits.
    rest.contains('(').then_some(())?;
    let (about, state) = rest.rsplit_once('(')?;
    let state = state.split_once(')').map(|(state, _)| state).and_then(|state| {
        let reasons = after(state, "stopped").and_then(|rest| rest.split_once(':'));
        let reasons = reasons.map(|(_, reasons)| reasons.replace(' ', "").to_ascii_uppercase());
        reasons.or_else(|| after(state, "running").map(|_| super::RUNNING.into()))
    });
    let kernel = about.split_once('<').and_then(|(_, name)| Some(name.rsplit_once('>')?.0.into()));
    Some(Line::Wave { pc, kernel: kernel.filter(|_| state.is_some()), state })
}

/// `Disassembly for function NAME:`, `Disassembly:` or `End of disassembly.`
fn listing<'a>(before: &'a str, text: &str) -> Option<(&'a str, Line)> {
    let end = before.len().saturating_sub("end of ".len());
    if before.get(end..).is_some_and(|words| words.eq_ignore_ascii_case("end of ")) {
        return Some((&before[..end], Line::End));
    }
    let function = after(text, "for function").and_then(|name| name.strip_suffix(':'));
    (function.is_some() || text == ":")
        .then(|| (before, Line::Listing { function: function.map(Into::into) }))
}

fn object(text: &str) -> Option<Line> {
    let uri = text.split_whitespace().next()?;
    wavesym::Uri::has_scheme(uri.as_bytes()).then(|| Line::Object { uri: uri.into() })
}

/// `[0x…-0x…]`
fn loaded(text: &str) -> Option<Line> {
    let (start, rest) = hex(after(text, "[")?)?;
    let (end, rest) = hex(after(rest, "-")?)?;
    (start < end && after(rest, "]").is_some()).then_some(Line::Loaded(start..end))
}

/// `0x… <+N>: TEXT`, where N is decimal, and is left out if there is no symbol.
fn instruction(text: &str) -> Option<Line> {
    let (pc, rest) = hex(text)?;
    let (place, text) = rest.split_once(':')?;
    let offset = after(place, "<+").and_then(|offset| offset.split_once('>')?.0.parse().ok());
    Some(Line::Instruction { pc, offset, text: text.trim().into() })
}

fn event(message: &str) -> Line {
    let address = message.split_once(" address ").and_then(|(_, rest)| {
        // C prints a null pointer as "(nil)".
        after(rest, "(nil)").map(|_| 0).or_else(|| Some(hex(rest)?.0))
    });
    Line::Event { message: message.into(), address }
}

/// Text without the spaces, quotes and empty cells that saving it adds.
fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | ',' | ';'))
}

/// What follows `word`, in any letter case and with any spaces around it.
fn after<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.trim_start().split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then(|| rest.trim_start())
}

fn hex(text: &str) -> Option<(u64, &str)> {
    let text = after(text, "0x")?;
    let length = text.bytes().take_while(u8::is_ascii_hexdigit).count();
    Some((u64::from_str_radix(&text[..length], 16).ok()?, &text[length..]))
}
