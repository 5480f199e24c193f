//! What is in flight, what waits wait for and which are missing, against a model of a wave.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavesym_flow::check::{Checker, Options, Outcome, Problem, Violation};
use wavesym_flow::{Code, Graph, InFlight, WaitSite};
use wavesym_isa::{Decoder, Processor, Summary, WaveSize};

use crate::wave::{LDS_CAPACITY, Op, Runs, Wave, addresses, assemble};

const DRAIN: Op = Op::Wait { vm: 0, lgkm: 0 };

fn gfx900() -> Processor {
    Processor::from_name("gfx900").unwrap()
}

fn analyse<T>(program: &[Op], analysis: impl FnOnce(&Code<'_>, &Graph) -> T) -> T {
    let bytes = assemble(program);
    let code = Code::new(Decoder::new(gfx900(), WaveSize::Wave64).unwrap(), 0, &bytes);
    analysis(&code, &Graph::of_code(&code, &[0]))
}

fn waits(program: &[Op]) -> Vec<WaitSite> {
    analyse(program, |code, graph| InFlight::of_code(code, graph).waits())
}

fn check(program: &[Op]) -> Outcome {
    analyse(program, |code, graph| Checker::new(gfx900(), Options::default()).check(code, graph))
}

fn index_of(program: &[Op], address: u64) -> usize {
    addresses(program).binary_search(&address).unwrap()
}

/// For each wait, the position and the distance of each cause.
fn causes(program: &[Op]) -> Vec<Vec<(usize, u32)>> {
    let of_wait = |wait: WaitSite| {
        Vec::from_iter(wait.causes.iter().map(|it| (index_of(program, it.address), it.distance)))
    };
    waits(program).into_iter().map(of_wait).collect()
}

fn programs() -> impl Strategy<Value = Vec<Op>> {
    (2..12usize).prop_flat_map(|length| {
        let op = prop_oneof![
            3 => (0..3u8).prop_map(Op::Load),
            1 => Just(Op::Store),
            2 => (0..3u8).prop_map(Op::LdsRead),
            1 => (0..2u8).prop_map(Op::ScalarLoad),
            2 => (0..3u8).prop_map(Op::Read),
            1 => (0..3u8).prop_map(Op::Write),
            1 => (0..2u8).prop_map(Op::ScalarRead),
            4 => (0..3u8, 0..3u8).prop_map(|(vm, lgkm)| Op::Wait { vm, lgkm }),
            3 => (0..length).prop_map(Op::Branch),
            1 => (0..length).prop_map(Op::Jump),
        ];
        prop::collection::vec(op, length)
    })
}

/// Runs the model from a violation's cause along its path, and gives the wave at its address.
fn follow(program: &[Op], violation: &Violation) -> Wave {
    let mut decisions = violation.path.as_ref().unwrap().iter().peekable();
    let mut wave = Wave::default();
    wave.next = index_of(program, violation.cause);
    loop {
        let is_branch = matches!(program[wave.next], Op::Branch(_));
        let decision = decisions.next_if(|_| is_branch);
        assert_eq!(
            decision.map(|it| index_of(program, it.address)),
            is_branch.then_some(wave.next)
        );
        wave.run(program, decision.is_some_and(|it| it.is_taken));
        if decisions.peek().is_none() && wave.next == index_of(program, violation.address) {
            return wave;
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn what_is_in_flight_is_so_on_some_path(program in programs()) {
        for (index, expected) in Runs::of(&program).in_flight {
            let address = addresses(&program)[index];
            let found = analyse(&program, |code, graph| InFlight::of_code(code, graph).before(address));
            let found = BTreeSet::from_iter(found.into_iter().map(|it| index_of(&program, it)));
            prop_assert_eq!(found, expected, "before {}", index);
        }
    }

    #[test]
    fn a_wait_waits_for_what_it_finishes_on_some_path(program in programs()) {
        let runs = Runs::of(&program);
        let goes_back = |(index, op): (usize, &Op)| matches!(*op, Op::Branch(to) | Op::Jump(to) if to <= index);
        for wait in waits(&program) {
            let Some(expected) = runs.finished.get(&index_of(&program, wait.address)) else { continue };
            let found = BTreeSet::from_iter(wait.causes.iter().map(|it| index_of(&program, it.address)));
            prop_assert!(wait.causes.is_sorted_by_key(|it| it.distance));
            prop_assert!(found.is_superset(expected));
            // In a loop, work can get older than the model's paths are long.
            prop_assert!(found == *expected || program.iter().enumerate().any(goes_back));
        }
    }

    #[test]
    fn text_gives_the_same_waits_as_bytes(program in programs()) {
        let summaries = analyse(&program, |code, _| {
            let texts = code.instructions(code.range()).map(|(at, it)| (at, it.unwrap().to_string()));
            Vec::from_iter(texts.map(|(at, text)| (at, Summary::from_text(gfx900(), &text))))
        });
        let graph = Graph::of_summaries(&summaries);
        prop_assert_eq!(InFlight::of_summaries(gfx900(), &summaries, &graph).waits(), waits(&program));
    }

    #[test]
    fn each_spoiled_load_is_reported_once_with_a_path_that_spoils_it(program in programs()) {
        let violations = check(&program).violations;
        let mut found = Vec::from_iter(violations.iter().map(|it| index_of(&program, it.cause)));
        for (violation, cause) in violations.iter().zip(&found) {
            prop_assert!(follow(&program, violation).spoiled(&program).contains(cause));
        }
        found.sort_unstable();
        prop_assert_eq!(found, Vec::from_iter(Runs::of(&program).spoiled));
        prop_assert!(violations.is_sorted_by_key(Violation::decision_count));
    }

    #[test]
    fn a_tightened_wait_mends_its_path(program in programs()) {
        for violation in check(&program).violations {
            let Problem::Wait(missing) = &violation.problem else { unreachable!() };
            let Some(loose) = missing.loose_wait else { continue };
            let mut mended = program.clone();
            let cause = index_of(&program, violation.cause);
            let Op::Wait { vm, lgkm } = &mut mended[index_of(&program, loose.address)] else { unreachable!() };
            let count = if matches!(program[cause], Op::Load(_)) { vm } else { lgkm };
            prop_assert_eq!(*count, loose.has.count);
            *count = loose.needs;
            prop_assert!(!follow(&mended, &violation).spoiled(&mended).contains(&cause));
        }
    }
}

#[test]
fn distance_is_along_the_shortest_path() {
    use Op::*;
    assert_eq!(causes(&[Load(0), Load(1), DRAIN, End]), [[(1, 1), (0, 2)]]);
    assert_eq!(causes(&[Load(0), Branch(4), Read(2), Read(2), DRAIN]), [[(0, 2)]]);
    assert_eq!(causes(&[DRAIN, Load(0), Read(2), Branch(0)]), [[(1, 3)]]);
}

#[test]
fn a_full_counter_finishes_the_oldest() {
    let program =
        |later| [vec![Op::LdsRead(0)], vec![Op::LdsRead(1); later], vec![Op::Read(0)]].concat();
    assert_eq!(check(&program(LDS_CAPACITY - 1)).violations.len(), 1);
    assert_eq!(check(&program(LDS_CAPACITY)).violations, []);
}

#[test]
fn a_loop_that_never_waits_makes_work_as_old_as_it_can_be() {
    let program = [Op::Load(0), Op::Store, Op::Branch(1), Op::Wait { vm: 14, lgkm: 0 }];
    assert_eq!(causes(&program), [[(1, 2), (0, 3)]]);
    assert!(!analyse(&program, |code, graph| InFlight::of_code(code, graph).is_approximate()));
}

#[test]
fn too_much_in_flight_is_cut_down_and_marked() {
    const COUNT: usize = 2000;
    let conditional = |op| {
        let skipped = (0..COUNT).flat_map(move |index| [Op::Branch(2 * index + 2), op]);
        Vec::from_iter(skipped.chain([DRAIN]))
    };
    let loads = conditional(Op::Load(0));
    let [kept] = &causes(&loads)[..] else { panic!() };
    assert!((256..COUNT).contains(&kept.len()));
    assert_eq!(kept[0], (2 * COUNT - 1, 1));
    assert!(check(&loads).is_partial);
    assert!(!check(&conditional(Op::Store)).is_partial);
}
