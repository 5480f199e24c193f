//! The quick tests that spare the decoder a look at each operand.

use super::Voice;
use super::layout::pieces;
use super::pool::Pool;
use super::words::Word;
use crate::isa::table::Operand;

/// A verdict on each value of nine bits.
pub(super) type Filter = [u8; 512];
/// Where the bits lie, and their filter.
type Probe = (u8, Filter);

/// A probe's verdicts, as in wavesym-isa.
const LITERAL: u8 = 1;
const ALL_DOUBTS: u8 = 2 | 4;

fn doubt(lanes: u8) -> u8 {
    lanes / 16
}

/// The bits of a verdict that count in waves of this size.
pub(super) fn verdicts(lanes: u8) -> u8 {
    LITERAL | doubt(lanes)
}

/// The probe that an operand needs, unless all its words are plain.
pub(super) fn of(operand: &Operand, voices: &[Voice], words: &[Vec<Word>]) -> Option<Probe> {
    match (&operand.kind[..], operand.bits.0.len()) {
        ("literal", 32) => return Some((0, [LITERAL; 512])),
        ("literal", _) => return Some((0, [ALL_DOUBTS; 512])),
        _ => {}
    }
    // The probe sees up to nine bits of the first piece, so it must allow for any other bits.
    let (position, width) = pieces(&operand.bits).first().copied().unwrap_or((0, 0));
    let seen = 1 << width.min(9);
    let verdict = |code: usize| {
        let mut meanings = voices.iter().zip(words.iter()).flat_map(|(voice, words)| {
            words.iter().skip(code).step_by(seen).map(|word| (voice.lanes, word))
        });
        if meanings.clone().all(|(_, word)| word.meaning == "Literal") && code < words[0].len() {
            return LITERAL;
        }
        meanings
            .by_ref()
            .filter(|(_, word)| word.text.is_none())
            .fold(0, |all, (lanes, _)| all | doubt(lanes))
    };
    let verdicts: Vec<u8> = (0..seen).map(verdict).collect();
    verdicts
        .iter()
        .any(|&v| v != 0)
        .then(|| (position, std::array::from_fn(|n| verdicts[n % seen])))
}

/// A layout's probes as Rust. If four in the first two words cannot clear it, they always doubt.
pub(super) fn four(
    mut probes: Vec<Probe>,
    is_out_of_reach: bool,
    filters: &mut Pool<Filter>,
) -> String {
    if is_out_of_reach || probes.len() > 4 || probes.iter().any(|&(position, _)| position >= 64) {
        probes = vec![(0, [ALL_DOUBTS; 512])];
    }
    probes.sort_by_key(|&(position, _)| position);
    assert!(probes.get(3).is_none_or(|last| last.0 != 0), "the decoder would skip a probe");
    probes.resize(4, (0, [0; 512]));
    let place = |(position, filter)| (position, 512 * filters.one(filter));
    let (positions, starts): (Vec<_>, Vec<_>) = probes.into_iter().map(place).unzip();
    format!("P({positions:?},{starts:?})")
}
