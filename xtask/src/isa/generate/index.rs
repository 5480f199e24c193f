//! The index from an instruction's first word to the few forms that it may be.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::pool::Pool;

/// The most bits that index the opcodes under one root.
const WIDEST_KEY: u32 = 11;
const ROOT_SHIFT: u32 = 23;

/// A form, as far as the index must know it.
pub(super) struct Candidate {
    pub(super) mask: u128,
    pub(super) value: u128,
    pub(super) size: u8,
    /// LLVM tries longer encodings first, then lower ranks.
    pub(super) turn: (Reverse<u8>, u8),
    /// DPP and SDWA. They hide behind source codes that the plain form refuses, so that one, which
    /// is far more common, can be tried first.
    pub(super) is_extension: bool,
}

#[derive(Default)]
pub(super) struct Index {
    /// Each as Rust.
    pub(super) roots: Vec<String>,
    pub(super) opcodes: Pool<usize>,
    /// Each form's number among the candidates, and its rank as the decoder reads it.
    pub(super) forms: Pool<(usize, u8)>,
    /// The numbers of the candidates whose size is not their root's.
    pub(super) odd_sized: HashSet<usize>,
}

impl Index {
    pub(super) fn new(candidates: &[Candidate]) -> Self {
        let mut order: Vec<_> = candidates.iter().enumerate().collect();
        order.sort_by_key(|(_, c)| (c.is_extension, c.turn, Reverse(c.mask.count_ones())));

        let mut index = Self::default();
        for root in 0..1 << (32 - ROOT_SHIFT) {
            let is_under = |c: &Candidate| {
                (c.value as u32 ^ root << ROOT_SHIFT) & c.mask as u32 >> ROOT_SHIFT << ROOT_SHIFT
                    == 0
            };
            let under: Vec<_> = order.iter().copied().filter(|(_, c)| is_under(c)).collect();
            let key = key_bits(&under);
            let shift = key.trailing_zeros().min(ROOT_SHIFT);
            let mask = ((key >> shift) + 1).next_power_of_two() - 1;
            let bucket = |opcode: u32| {
                let has_it = |c: &Candidate| (c.value as u32 ^ opcode << shift) & key == 0;
                under.iter().copied().filter(|(_, c)| has_it(c)).collect()
            };
            let buckets: Vec<Vec<_>> = (0..=mask).map(bucket).collect();
            let starts: Vec<_> = buckets.iter().map(|bucket| index.add_forms(bucket)).collect();
            let start = index.opcodes.run(&starts);
            let plain = under.iter().filter(|(_, c)| !c.is_extension);
            let size = plain.map(|(_, c)| c.size).min().unwrap_or(0);
            index.odd_sized.extend(under.iter().filter(|(_, c)| c.size != size).map(|(n, _)| n));
            index
                .roots
                .push(format!("Root{{start:{start},mask:{mask},shift:{shift},size:{size}}}"));
        }
        index
    }

    fn add_forms(&mut self, bucket: &[(usize, &Candidate)]) -> usize {
        let ranks = bucket.chunk_by(|a, b| a.1.turn == b.1.turn).zip(0..);
        let mut forms: Vec<_> =
            ranks.flat_map(|(same, rank)| same.iter().map(move |&(n, _)| (n, rank))).collect();
        let Some((_, last)) = forms.last_mut() else { return u16::MAX.into() };
        *last |= 0x80;
        self.forms.run(&forms)
    }
}

/// The bits that all these forms fix and that tell them apart, as far as they lie near the top one.
fn key_bits(forms: &[(usize, &Candidate)]) -> u32 {
    let fixed = forms.iter().fold((1 << ROOT_SHIFT) - 1, |all, (_, c)| all & c.mask as u32);
    let first = forms.first().map_or(0, |(_, c)| c.value);
    let varying = forms.iter().fold(0, |any, (_, c)| any | (c.value ^ first) as u32) & fixed;
    let lowest = (32 - varying.leading_zeros()).saturating_sub(WIDEST_KEY);
    varying >> lowest << lowest
}
