//! Each rule of a replay, on a trace that is small enough to follow by hand.

use wavesym_profile::markers::ChromeTrace;

use super::*;

const EXAMPLE: [(i64, u32); 7] =
    [(100, 0x0a), (160, 0x0f), (170, 0x06), (180, 0x10), (181, 0x07), (230, 0x01), (250, 0x01)];

/// A wave of `kernel` that enters id 1 at time 10, and leaves at 30.
fn one_scope_in(kernel: &str) -> Trace {
    let mut trace = trace(&[(10, enter(1)), (30, EXIT)]);
    trace.launch(SLOT, 0, 7);
    trace.name_kernel(7, kernel);
    trace
}

#[test]
fn time_goes_to_the_current_stack_and_payloads_are_skipped() {
    let (found, tally) = sum(trace(&EXAMPLE), &objects(&[TRACED]));
    let rows = [
        ("load", 60, 1),
        ("compute", 30, 1),
        ("compute;blur", 60, 1),
        ("compute;blur;tile!", 0, 1),
    ];
    assert_eq!(found, expected(&rows));
    assert_eq!((tally.records, tally.waves), (7, 1));
    assert_eq!((tally.warnings(), tally.failures()), (vec![], vec![]));
}

#[test]
fn records_are_sorted_stably() {
    let words = [(50, EXIT), (20, point(4)), (20, EXIT), (10, enter(2))];
    let (found, _) = sum(trace(&words), &objects(&[TRACED]));
    assert_eq!(found, expected(&[("load", 40, 1), ("load;tile!", 0, 1)]));
}

#[test]
fn trap_handler_records_go_before_payloads_are_counted() {
    let mut trace = trace(&[(0, enter(2)), (1, point(4)), (3, EXIT), (9, EXIT)]);
    trace.push(Record { time: 2, word: 0, slot: SLOT, flags: Record::TRAP_HANDLER });
    let (found, tally) = sum(trace, &objects(&[TRACED]));
    assert_eq!((found["load"], tally.trap_records, tally.stray_exits), ((9, 1), 1, 0));
}

#[test]
fn the_decoders_struct_is_read_and_immediates_have_eight_bits() {
    let mut bytes = [0xff; 24];
    bytes[..8].copy_from_slice(&(-5_i64).to_le_bytes());
    bytes[8..12].copy_from_slice(&0xabcd_000a_u32.to_le_bytes());
    bytes[16..20].copy_from_slice(&[1, 2, 3, Record::IMMEDIATE]);
    let record = Record::from_bytes(0, &bytes);
    assert_eq!(record, Record { time: -5, word: 0xabcd_000a, slot: SLOT, flags: 1 });

    let mut trace = trace(&[(5, EXIT)]);
    trace.push(record);
    assert_eq!(sum(trace, &objects(&[TRACED])).0, expected(&[("load", 10, 1)]));
}

#[test]
fn kinds_come_from_the_funcmap_and_plain_numbers_are_events() {
    let words = [(0, enter(99)), (1, 0), (2, enter(4)), (3, 7), (4, point(98)), (10, EXIT)];
    let (found, tally) = sum(trace(&words), &objects(&[TRACED]));
    let rows = [("event#99", 10, 1), ("event#99;tile!", 0, 1), ("event#99;event#98!", 0, 1)];
    assert_eq!((found, tally.unnamed_markers), (expected(&rows), 2));
}

#[test]
fn what_is_unbalanced_or_cut_off_is_counted() {
    let words =
        [(0, EXIT), (10, enter(2)), (20, EXIT), (50, enter(3)), (55, enter(1)), (90, point(4))];
    let (found, tally) = sum(trace(&words), &objects(&[TRACED]));
    let rows =
        [("load", 10, 1), ("compute", 5, 1), ("compute;blur", 0, 1), ("compute;blur;tile!", 0, 1)];
    assert_eq!(found, expected(&rows));
    assert_eq!((tally.stray_exits, tally.unclosed_scopes, tally.cut_payloads), (1, 2, 1));
    assert_eq!(tally.warnings().len(), 3);
}

#[test]
fn each_launch_starts_with_an_empty_stack_and_keeps_late_records() {
    let words = [(9, enter(2)), (25, enter(3)), (26, point(4)), (40, enter(1)), (70, EXIT)];
    let mut trace = trace(&words);
    trace.launch(SLOT, 40, 1);
    trace.launch(SLOT, 10, 1);
    trace.retire(SLOT, 20);
    let (found, tally) = sum(trace, &objects(&[TRACED]));
    assert_eq!((found["load"], found["blur"]), ((16, 1), (30, 1)));
    assert_eq!((tally.waves, tally.unclosed_scopes, tally.cut_payloads), (2, 2, 1));
}

#[test]
fn a_wave_from_before_the_trace_is_not_given_to_the_next_kernel() {
    let mut trace = trace(&[(1, enter(2)), (3, EXIT), (11, enter(3)), (15, EXIT)]);
    trace.retire(SLOT, 5);
    trace.launch(SLOT, 10, 1);
    trace.name_kernel(1, "_Z6smoothPfi");
    let (found, tally) = sum(trace, &objects(&[TRACED]));
    assert_eq!(found, expected(&[("load", 2, 1), ("smooth(float*, int);compute", 4, 1)]));
    assert_eq!(tally.inferred_waves, 1);
}

#[test]
fn the_kernel_picks_the_object_however_it_is_spelled() {
    let funcmaps = objects(&["two-modules.co", TRACED, TRACED]);
    for kernel in
        ["_Z6smoothPfi", "_Z6smoothPfi.kd", "smooth(float*, int) [clone .kd]", "2 / 0x1800"]
    {
        let (found, tally) = sum(one_scope_in(kernel), &funcmaps);
        assert_eq!(
            (found, tally.failures()),
            (expected(&[("smooth(float*, int);blur", 20, 1)]), vec![])
        );
    }
    assert_eq!(
        sum(one_scope_in("1 / 0x1800"), &funcmaps).0,
        expected(&[("gather;gather_step", 20, 1)])
    );
}

#[test]
fn no_funcmap_is_used_that_may_be_the_wrong_one() {
    for (names, kernel, reason) in [
        (&[TRACED][..], "other", "no funcmap was found for the kernel other"),
        (&[TRACED, "two-modules.co"], "0 / 0x0", "two-modules.co fit an unknown kernel"),
        (&["two-modules.co", "two-modules-call.co"], "gather", "fit the kernel gather"),
    ] {
        let (found, tally) = sum(one_scope_in(kernel), &objects(names));
        assert!(found.keys().all(|path| path.ends_with("event#1")), "{found:?}");
        assert!(tally.failures()[0].contains(reason), "{:?}", tally.failures());
    }
}

#[test]
fn a_shared_id_is_named_only_if_no_other_module_can_have_written_it() {
    for (object, kernel, path, ambiguous) in [
        ("two-modules.co", "gather", "gather;gather_step", 0),
        ("two-modules.co", "scatter", "scatter;scatter_step", 0),
        ("two-modules.co", "", "gather_step | scatter_step", 1),
        ("two-modules-call.co", "gather", "gather;gather_step | scatter_step", 1),
    ] {
        let (found, tally) = sum(one_scope_in(kernel), &objects(&[object]));
        assert_eq!((found, tally.ambiguous_markers), (expected(&[(path, 20, 1)]), ambiguous));
        assert!(tally.warnings()[0].contains("ambiguous"));
    }
}

#[test]
fn payload_counts_belong_to_their_module() {
    for (kernel, cycles) in [("gather", 5), ("scatter", 20)] {
        let mut trace = one_scope_in(kernel);
        trace.push(Record { time: 14, word: point(2), slot: SLOT, flags: 0 });
        trace.push(Record { time: 15, word: EXIT, slot: SLOT, flags: 0 });
        let (found, _) = sum(trace, &objects(&["two-modules.co"]));
        assert_eq!(found[&format!("{kernel};{kernel}_step")].0, cycles);
    }
}

#[test]
fn packed_words_lose_their_clock_bits_and_plain_numbers_keep_theirs() {
    let words = [(0, 0xabc0_0006), (5, 0xabd0_0010), (9, 0xabe0_0001)];
    let (found, _) = sum(trace(&words), &objects(&["odd-rows.o"]));
    let plain = format!("at_zero;event#{}!", 0xabd0_0010_u32 >> 2);
    assert_eq!(found, expected(&[("at_zero", 9, 1), (&plain, 0, 1)]));
}

#[test]
fn clock_correction_takes_out_delay_beyond_the_clocks_resolution() {
    let mut options = Options::default();
    options.correct_clock = true;
    let cycles =
        |words, options| sum_with(trace(words), &objects(&["odd-rows.o"]), options).0["at_zero"].0;
    // Written at 0xfff0 and, after the field wraps, at 0x10020; the exit is 100 cycles late.
    let delayed = [(7000, 0xfff0_0006), (7000 + 48 + 100, 0x0020_0001)];
    assert_eq!(cycles(&delayed, &options), 48 + 15);
    let defaults = Options::default();
    assert_eq!(cycles(&delayed, &defaults), 148);
    // A decoder that has corrected the times has also cleared the clock bits.
    assert_eq!(cycles(&[(7000, 6), (7148, 1)], &options), 148);
}

#[test]
fn scopes_past_the_depth_limit_are_charged_to_the_one_at_it() {
    let mut options = Options::default();
    options.limits.marker_depth = 2;
    let words = Vec::from_iter((0..).zip([[enter(2); 4], [EXIT; 4]].concat()));
    let (found, tally) = sum_with(trace(&words), &objects(&[TRACED]), &options);
    assert_eq!(found, expected(&[("load", 2, 1), ("load;load", 5, 1)]));
    assert!(tally.failures()[0].starts_with("2 scopes are nested past the limit `marker_depth`"));
}

#[test]
fn a_stack_is_summed_across_kernels() {
    let words = [(1, enter(1)), (2, enter(2)), (4, EXIT), (5, EXIT), (11, enter(1)), (21, EXIT)];
    let mut trace = trace(&words);
    for (time, kernel) in [(0, "k0"), (10, "k1")] {
        trace.launch(SLOT, time, time as u64);
        trace.name_kernel(time as u64, kernel);
    }
    let mut stacks = Stacks::default();
    replay(trace, &section("K:k0\nK:k1\nU:1:a\nU:2:b"), &Options::default(), |e| stacks.add(e));
    let sums = stacks.across_kernels().map(|(sum, parts)| {
        (sum.names.join(";"), sum.kernel, sum.cycles, sum.total_cycles, parts.len())
    });
    assert_eq!(
        Vec::from_iter(sums),
        [("a".into(), None, 12, 14, 2), ("a;b".into(), Some("k0"), 2, 2, 1)]
    );
}

type Lanes = Vec<(usize, Option<u64>, Option<u32>, Option<u32>)>;

/// The lanes of one address block, in which the first and the last lane are active.
fn lanes(name: &str, wave: u32, rows: &str, body: &[u32]) -> Option<Lanes> {
    let exec = 1 | 1_u64 << (wave - 1);
    let words = [&[point(1), exec as u32, (exec >> 32) as u32], body].concat();
    let mut found = Vec::new();
    let funcmaps = section(&format!("P:1:addr_trace_{name}\n{rows}"));
    replay(trace(&Vec::from_iter((0..).zip(words))), &funcmaps, &Options::default(), |event| {
        if let Event::Point(mark) = event {
            let lanes = mark.lanes().map(|all| all.map(|l| (l.lane, l.address, l.offset, l.index)));
            found.push(lanes.map(Vec::from_iter));
        }
    });
    assert_eq!(found.len(), 1, "{name}: part of the payload was taken for markers");
    found.remove(0)
}

#[test]
fn address_blocks_give_each_active_lane() {
    for wave in [32, 64] {
        let (last, each) = (wave as usize - 1, |first: u32| (0..wave).map(move |n| first + 4 * n));
        let far = 4 * (wave - 1);
        let check = |name: &str, body: Vec<u32>, [first, second]: [(_, _, _); 2]| {
            let wanted = vec![(0, first.0, first.1, first.2), (last, second.0, second.1, second.2)];
            // Either row is enough to tell the length.
            for rows in [format!("W:{wave}"), format!("R:1:extra_payload_count={}", 2 + body.len())]
            {
                assert_eq!(lanes(name, wave, &rows, &body).as_ref(), Some(&wanted), "{name}");
                assert_eq!(lanes(name, wave, &rows, &body[1..]), None, "{name}");
            }
        };
        for operation in ["load", "store", "atomic"] {
            let at = |offset| (Some(0x7f00_0000_1000 + u64::from(offset)), None, None);
            check(
                operation,
                each(0x1000).flat_map(|low| [low, 0x7f00]).collect(),
                [at(0), at(far)],
            );

            let buffer = [0x1000, 0xffff_7f00, 0x20].into_iter().chain(each(0));
            let at = |offset| (Some(0x7f00_0000_1020 + u64::from(offset)), Some(offset), None);
            check(&format!("buffer_{operation}"), buffer.clone().collect(), [at(0), at(far)]);

            let at = |offset| (None, Some(offset), Some(8 + offset));
            let body = buffer.chain(each(8)).collect();
            check(&format!("struct_buffer_{operation}"), body, [at(0), at(far)]);
        }
        for name in ["lds_load", "lds_store", "lds_atomic", "ds_permute", "ds_bpermute"] {
            let at = |offset| (Some(64 + u64::from(offset)), None, None);
            check(name, each(64).collect(), [at(0), at(far)]);
        }
    }
}

#[test]
fn the_timeline_is_json_with_every_scope_closed() {
    let mut timeline = ChromeTrace::new(Vec::new()).unwrap();
    let funcmaps =
        section("U:2:\"load\\\nU:3:compute\nF:1:_Z4blurv\nP:4:tile\nR:4:extra_payload_count=1");
    replay(trace(&EXAMPLE[..6]), &funcmaps, &Options::default(), |event| {
        timeline.add(event).unwrap()
    });
    let file: serde_json::Value = serde_json::from_slice(&timeline.finish().unwrap()).unwrap();
    let events = file["traceEvents"].as_array().unwrap();
    let found =
        events.iter().map(|e| (e["ph"].as_str().unwrap(), e["ts"].as_i64(), e["name"].as_str()));
    let wanted = [
        ("M", None, Some("process_name")),
        ("M", None, Some("thread_name")),
        ("B", Some(100), Some("\"load\\")),
        ("E", Some(160), None),
        ("B", Some(160), Some("compute")),
        ("B", Some(170), Some("blur()")),
        ("i", Some(180), Some("tile")),
        ("E", Some(230), None),
        ("E", Some(230), None),
    ];
    assert_eq!(Vec::from_iter(found), wanted);
    assert_eq!(events[6]["args"]["payload"][0], 7);
}
