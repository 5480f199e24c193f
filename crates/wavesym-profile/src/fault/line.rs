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
/// What changes from one line of a process to its next: dates, times of day and uptimes, and the
/// quotes of a spreadsheet. The group is a host's address, which only looks like an uptime.
const UNSTEADY: &str = r#"(?x) ([0-9]+(?:\.[0-9]+){3})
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

pub(super) struct Parser {
    openings: Regex,
    /// The line being parsed, without colours.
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

    /// What the line says, and the prefix that a launcher or logger gave it.
    #[inline]
    pub(super) fn parse(&mut self, line: &[u8]) -> Option<(&str, Line<'_>)> {
        if self.openings.is_match(line) { self.parse_closely(line) } else { None }
    }

    fn parse_closely(&mut self, line: &[u8]) -> Option<(&str, Line<'_>)> {
        self.plain.clear();
        for chunk in line.utf8_chunks() {
            let mut pieces = chunk.valid().split('\x1b');
            self.plain.extend(pieces.next());
            self.plain.extend(pieces.map(without_colour));
        }
        let line = &*self.plain;
        // Other output can come first on the line, but trying without end would be quadratic.
        self.openings.find_iter(line.as_bytes()).take(4).find_map(|found| {
            let (before, rest) = (&line[..found.start()], bare(&line[found.end()..]));
            let parsed = match found.as_bytes()[0].to_ascii_lowercase() {
                b'w' => wave(rest),
                b'd' => return listing(before, rest),
                b'c' => object(rest),
                b'l' => loaded(rest),
                b'=' => instruction(rest),
                _ => Some(event(bare(&line[found.start()..]))),
            };
            Some((before, parsed?))
        })
    }
}

/// The part of a prefix that is the same on all lines of one process.
pub(super) fn steady(prefix: &str) -> String {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(UNSTEADY).expect("it is valid"));
    let kept = PATTERN.replace_all(prefix.as_bytes(), b"$1");
    Vec::from_iter(String::from_utf8_lossy(&kept).split_whitespace()).join(" ")
}

/// What follows an escape character, without the rest of its sequence.
fn without_colour(text: &str) -> &str {
    let code = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '[' || c == ';');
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
