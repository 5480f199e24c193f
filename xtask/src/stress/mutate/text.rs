//! Damage to JSON, CSV and logs. Most of a profile is samples, so each key is as likely to have its
//! value changed as any other, however often it occurs.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;

/// Names and paths that do harm if they are obeyed.
pub(super) const HOSTILE: &[&[u8]] = &[
    b"\x1b]0;title\x07\x1b[2J",
    b"\\u001b[2J\\r\\u009b\\u0000",
    b"\xc2\x9b2J\r\x08\x7f",
    b"\xff\xfe\xed\xa0\x80",
    b"\\ud800",
    b"=1+1",
    b"</script>",
    b"../../out",
    b"file://.",
    b"file://pipe",
    b"pipe:1 -> .:2",
    b"file://%1b[2J#offset=18446744073709551615&size=1",
    b"_Z1fIJT_EEvDpPFS0_S1_S2_E",
    b"\xe6\x97\xa5\xe6\x9c\xac\xf0\x9f\x8c\x8a",
];
const NUMBERS: &[&str] = &[
    "0",
    "1",
    "-1",
    "255",
    "256",
    "65536",
    "2147483647",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "9223372036854775808",
    "-9223372036854775808",
    "18446744073709551615",
    "18446744073709551616",
    "1e308",
    "1.5",
    "0xffffffffffffffff",
    "0xfffffffffffffffc",
];
const SYNTAX: &[&str] = &[
    "", "null", "true", "[]", "{}", "\"\"", "\"", "\\", ",", ":", "[", "{", "]", "}", "\n", "\r",
    "\0",
];

/// A file's numbers and strings, grouped by the word before them.
pub(super) struct Anatomy(Vec<Vec<Range<usize>>>);

impl Anatomy {
    pub(super) fn of(file: &[u8]) -> Self {
        let (mut groups, mut key, mut at) = (BTreeMap::<_, Vec<_>>::new(), &file[..0], 0);
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        for run in file.chunk_by(|a, b| is_word(a) && is_word(b)) {
            let rest = &file[at + run.len()..];
            if is_word(&run[0]) {
                // A string is also changed as a whole.
                let quoted = rest.iter().position(|&byte| byte == b'"' || byte == b'\n');
                let whole = quoted.filter(|_| file[..at].ends_with(b"\"")).unwrap_or(0);
                let values = groups.entry(key).or_default();
                values.extend([at..at + run.len(), at..at + run.len() + whole]);
                if rest.starts_with(b"\":") || rest.starts_with(b"=") || rest.starts_with(b": ") {
                    key = run;
                }
            }
            at += run.len();
        }
        Self(groups.into_values().collect())
    }

    pub(super) fn damage(&self, file: &mut Vec<u8>, dice: &mut Rng) {
        let mut edits = Vec::new();
        for _ in 0..1 << dice.u32(..3) {
            let group = &self.0[dice.usize(..self.0.len())];
            let [range, other] = [(); 2].map(|()| group[dice.usize(..group.len())].clone());
            let (range, new) = edit(file, range, other, dice);
            // The same number everywhere is how sums overflow and ids collide.
            if dice.u32(..8) == 0 && new.len() < 40 {
                let is_alike = |place: &&Range<usize>| {
                    file[place.start].is_ascii_digit() == file[range.start].is_ascii_digit()
                };
                edits.extend(
                    group.iter().filter(is_alike).map(|place| (place.clone(), new.clone())),
                );
            }
            edits.push((range, new));
        }
        edits.sort_by_key(|(range, _)| range.start);
        let (mut changed, mut done) = (Vec::new(), 0);
        for (range, new) in edits {
            if range.start >= done {
                changed.extend(file[done..range.start].iter().chain(&new));
                done = range.end;
            }
        }
        changed.extend(&file[done..]);
        *file = changed;

        let cut = dice.usize(..=file.len());
        match dice.u32(..60) {
            0..3 => file.truncate(cut),
            3 => file[cut..].fill(0),
            4 => drop(file.drain(..cut)),
            5 => file.extend_from_within(..),
            6 => {
                *file = [0xff, 0xfe].into_iter().chain(file.iter().flat_map(|&b| [b, 0])).collect()
            }
            _ => {}
        }
    }
}

/// What to replace, at or around a value, and with what. `other` is a value of the same key.
fn edit(
    file: &[u8],
    value: Range<usize>,
    other: Range<usize>,
    dice: &mut Rng,
) -> (Range<usize>, Vec<u8>) {
    let times = 1 << dice.u32(1..12);
    let syntax = SYNTAX[dice.usize(..SYNTAX.len())];
    let new = match dice.u32(..16) {
        0..3 => file[other].into(),
        3..11 if file[value.start].is_ascii_digit() => match dice.bool() {
            true => NUMBERS[dice.usize(..NUMBERS.len())].into(),
            false => (dice.u64(..) >> dice.u32(..64)).to_string().into(),
        },
        3..10 => HOSTILE[dice.usize(..HOSTILE.len())].into(),
        10 | 11 => file[value.clone()].repeat(times),
        12 => syntax.repeat([1, 1, times][dice.usize(..3)]).into(),
        _ => {
            let record = record_around(file, value.start);
            let times = [0, 2, times.min(1 + (1 << 20) / record.len())][dice.usize(..3)];
            return (record.clone(), file[record].repeat(times));
        }
    };
    (value, new)
}

/// The JSON array or object around a place with its comma, or else the line.
fn record_around(file: &[u8], at: usize) -> Range<usize> {
    let reach = |bytes: &mut dyn Iterator<Item = &u8>, inwards: &[u8], outwards: &[u8]| {
        let mut depth = 0;
        let is_inside = |byte: &&u8| {
            depth += i32::from(inwards.contains(byte)) - i32::from(outwards.contains(byte));
            if file.starts_with(b"{") { depth >= 0 } else { **byte != b'\n' }
        };
        bytes.take_while(is_inside).count()
    };
    let start = at - reach(&mut file[..at].iter().rev(), b"]}", b"[{");
    let end = at + reach(&mut file[at..].iter(), b"[{", b"]}");
    let brackets = usize::from(file.starts_with(b"{"));
    start.saturating_sub(brackets)..file.len().min(end + 1 + brackets)
}
