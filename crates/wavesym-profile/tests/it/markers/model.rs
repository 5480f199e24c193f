//! Random call trees, written as the records of many interleaved waves, must come back.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const KERNELS: [&str; 2] = ["k0", "k1"];
const CLOCK_SHIFT: u32 = 4;

/// Something that a wave does, some cycles after what it did before.
#[derive(Clone, Debug)]
enum Step {
    /// A scope's id, what happens in it, and the cycles from the last of that to its exit.
    Scope(u32, Vec<(u64, Step)>, u64),
    Data([u32; 2]),
    Barrier,
    Trap(u32),
}

fn steps() -> impl Strategy<Value = Vec<(u64, Step)>> {
    let leaf = prop_oneof![
        any::<[u32; 2]>().prop_map(Step::Data),
        Just(Step::Barrier),
        any::<u32>().prop_map(Step::Trap)
    ];
    let timed = |step| vec((prop_oneof![Just(0), 0..5000_u64], step), 0..4);
    let step = leaf.prop_recursive(4, 24, 3, move |inner| {
        (1..4_u32, timed(inner), 0..50_u64).prop_map(|(id, body, rest)| Step::Scope(id, body, rest))
    });
    timed(step.boxed())
}

/// Writes one wave's records, and sums what they should give.
struct Wave<'a> {
    slot: Slot,
    now: i64,
    is_packed: bool,
    records: &'a mut Vec<Record>,
    totals: &'a mut Totals,
}

impl Wave<'_> {
    fn write(&mut self, word: u32, flags: u8) {
        self.records.push(Record { time: self.now, word, slot: self.slot, flags });
    }

    fn mark(&mut self, word: u32) {
        let clock = (self.now as u32).wrapping_add(1000 * u32::from(self.slot.simd)) >> CLOCK_SHIFT;
        match self.is_packed {
            true => self.write(clock << 20 | word, 0),
            false => self.write(word, (self.now % 2) as u8 * Record::IMMEDIATE),
        }
    }

    fn count(&mut self, path: String, cycles: u64) {
        let total = self.totals.entry(path).or_default();
        *total = (total.0 + cycles, total.1 + 1);
    }

    fn run(&mut self, path: &str, steps: &[(u64, Step)]) {
        let mut owes_exit = false;
        for (gap, step) in steps {
            // An exit and an enter at one time share a word.
            let is_fused = owes_exit && *gap == 0 && matches!(step, Step::Scope(..));
            if std::mem::take(&mut owes_exit) && !is_fused {
                self.mark(EXIT);
            }
            self.now += *gap as i64;
            match step {
                Step::Scope(id, body, rest) => {
                    let path = format!("{path};s{id}");
                    self.mark(enter(*id) | u32::from(is_fused));
                    self.run(&path, body);
                    self.now += *rest as i64;
                    self.count(path, rest + body.iter().map(|(gap, _)| gap).sum::<u64>());
                    owes_exit = true;
                }
                Step::Data(words) => {
                    self.mark(point(4));
                    self.write(words[0], 0);
                    self.write(EXIT, Record::TRAP_HANDLER);
                    self.write(words[1], 0);
                    self.count(format!("{path};data!"), 0);
                }
                Step::Barrier => {
                    self.mark(point(5));
                    self.count(format!("{path};barrier!"), 0);
                }
                Step::Trap(word) => self.write(*word, Record::TRAP_HANDLER),
            }
        }
        if owes_exit {
            self.mark(EXIT);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 96, failure_persistence: None, ..Default::default() })]

    #[test]
    fn call_trees_come_back_with_their_times(
        waves in vec(([0..2_u8, 0..2, 0..2, 0..2], 0..KERNELS.len(), steps()), 1..40),
        correct_clock: bool,
    ) {
        // The first kernel's object packs clock bits, and the second's does not.
        let rows = "U:1:s1\nU:2:s2\nF:3:s3\nP:4:data\nR:4:extra_payload_count=2\nP:5:barrier";
        let clock = format!("M:shader_clock_bits=12;shader_clock_shift={CLOCK_SHIFT}");
        let mut funcmaps = section(&format!("{clock}\nK:k0\n{rows}"));
        funcmaps.add_section("plain", &Funcmap::parse(format!("K:k1\n{rows}").as_bytes()));

        let (mut trace, mut records, mut wanted) = (Trace::new("trace"), Vec::new(), Totals::new());
        let mut free_at = BTreeMap::new();
        for ([engine, cu, simd, wave], kernel, steps) in waves {
            let slot = Slot { engine, cu, simd, wave };
            let now = *free_at.entry(slot).or_insert(0);
            trace.launch(slot, now, kernel as u64);
            trace.name_kernel(kernel as u64, KERNELS[kernel]);
            let mut wave = Wave { slot, now, is_packed: kernel == 0, records: &mut records, totals: &mut wanted };
            wave.run(KERNELS[kernel], &steps);
            free_at.insert(slot, wave.now + 1);
        }
        records.sort_by_key(|record| record.time);
        records.iter().for_each(|&record| trace.push(record));

        // No marker is delayed, so correcting must change nothing.
        let mut options = Options::default();
        options.correct_clock = correct_clock;
        let (found, tally) = sum_with(trace, &funcmaps, &options);
        prop_assert_eq!(found, wanted);
        prop_assert_eq!((tally.warnings(), tally.failures()), (vec![], vec![]));
        prop_assert_eq!(tally.records, records.len() as u64);
    }
}
