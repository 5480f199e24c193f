//! Fault logs that are written here around LLVM's instructions give back their waves and frames.

use std::collections::{BTreeMap, VecDeque};
use std::fs;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use wavesym_profile::fault::{Diagnosis, Stop, Unresolved};
use wavesym_profile::objects::{Missing, Search};

use crate::profiles::{file_uri, fixture};

const GFX942: &str = "image-gfx942.co";
const GFX1100: &str = "image-gfx1100.co";
const BASE: u64 = 0x7f00_0000_0000;
const VIOLATION: &str = "MEMORY_VIOLATION";
/// In `fade` of [`GFX942`]: the wait after its two loads.
const WAIT: u64 = 0x1b58;

fn memory_uri(object: &str) -> String {
    let size = fixture("objects").join(object).metadata().unwrap().len();
    format!("memory://77#offset=0x55aa0000&size={size}")
}

/// LLVM's address, size, symbol, offset, text and frames of each instruction.
fn instructions(object: &str) -> Vec<Vec<String>> {
    let table = fs::read_to_string(fixture(&format!("expected/{object}.tsv"))).unwrap();
    table.lines().map(|row| row.split('\t').map(Into::into).collect()).collect()
}

fn address(row: &[String]) -> u64 {
    u64::from_str_radix(&row[0][2..], 16).unwrap()
}

/// One wave's dump, in one of the three forms that agents have had.
fn dump(form: u8, uri: &str, base: u64, row: &[String], state: &str) -> String {
    let (pc, name) = (base + address(row), wavesym::demangle(&row[2]));
    let about = match form {
        0 => String::new(),
        1 => " (kernel_code_entry=not available)".into(),
        _ => format!(" (kernel_code_entry={base:#x} <void k<(a)1>(b<c>)>, kernargs=0x500000)"),
    };
    let state = if state == "running" { state.into() } else { format!("stopped, reason: {state}") };
    format!(
        "wave_7: pc={pc:#x}{about} ({state})\n\nsystem registers:\n  pc: {pc:016x}\n\n\
         Disassembly for function {name}:\n    code object: {uri}\n    loaded at: [{base:#x}-{:#x}]\n\
         \n => {pc:#x} <+{}>:    {}\n\nEnd of disassembly.\n",
        base + 0x5000,
        row[3],
        row[4]
    )
}

fn dump_at(uri: &str, at: u64, state: &str) -> String {
    dump(2, uri, BASE, instructions(GFX942).iter().find(|row| address(row) == at).unwrap(), state)
}

fn diagnose_with(log: &str, paths: &[&str]) -> Diagnosis {
    let mut search = Search::default();
    search.paths = paths.iter().map(|path| fixture(path)).collect();
    Diagnosis::from_reader(&fixture("log"), log.as_bytes(), &search, None).unwrap()
}

fn diagnose(log: &str) -> Diagnosis {
    diagnose_with(log, &[])
}

fn frames(stop: &Stop) -> Vec<String> {
    let frames = stop.site().unwrap().frames().unwrap().map(|frame| {
        let (name, file) = (frame.linkage_name().unwrap(), frame.file().unwrap());
        format!("{name} {file}:{}:{}", frame.line(), frame.column())
    });
    frames.collect()
}

/// What launchers and loggers put before each line of rank `rank`, at some time.
fn prefix(style: u8, rank: usize, time: usize) -> String {
    match style {
        0 => format!("{rank:2}: "),
        1 => format!("[1,{rank}]<stderr>:"),
        2 => format!(
            "2026-03-01T12:{:02}:{:02}.{time:03}Z [rank{rank}]: ",
            time / 60 % 60,
            time % 60
        ),
        _ => format!("\x1b[1;36m(Worker_{rank} pid={})\x1b[0;0m ", 400 + rank),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
    })]

    /// Ranks have different objects at the same addresses, and the same one at different addresses.
    #[test]
    fn totals_and_frames_are_the_writer_s(
        ranks in prop::collection::vec((
            select(&[GFX942, GFX1100]),
            select(&[BASE, BASE + 0x1000, BASE << 1]),
            prop::collection::vec((0..12usize, select(&[VIOLATION, "ASSERT_TRAP|TRAP", "running"])), 1..9),
        ), 1..5),
        turns in prop::collection::vec(any::<Index>(), 1..50),
        (form, style) in (0..3u8, 0..4u8),
        ending in select(&["\n", "\r\n", "\r"]),
    ) {
        let (mut expected, mut queues) = (BTreeMap::new(), Vec::new());
        for (rank, (object, base, waves)) in ranks.into_iter().enumerate() {
            let (path, rows) = (fixture("objects").join(object), instructions(object));
            let mut text = String::from("loss => 0.3; wave_2: done; no disassembly\n");
            for (number, state) in waves {
                let row = &rows[number * 5];
                text += &dump(form, &file_uri(&path), base, row, state);
                let place = (path.metadata().unwrap().len() as usize, address(row), row[5..].to_vec());
                *expected.entry((place, state.to_owned())).or_insert(0) += 1;
            }
            queues.push((rank, VecDeque::from_iter(text.lines().map(String::from))));
        }
        let mut log = String::new();
        for (time, turn) in turns.iter().cycle().enumerate() {
            queues.retain(|(_, lines)| !lines.is_empty());
            if queues.is_empty() {
                break;
            }
            let (rank, lines) = turn.get_mut(&mut queues);
            log += &format!("{}{}{ending}", prefix(style, *rank, time), lines.pop_front().unwrap());
        }

        let diagnosis = diagnose(&log);
        let mut found = BTreeMap::new();
        for stop in &diagnosis.stops {
            let place = (stop.object().unwrap().module.bytes().len(), stop.address.unwrap().0, frames(stop));
            for (state, waves) in stop.states() {
                prop_assert_eq!(found.insert((place.clone(), state.to_owned()), waves), None);
            }
            prop_assert!(!stop.inferred);
            prop_assert_eq!(stop.kernels().first().map(|k| k.0), (form == 2).then_some("void k<(a)1>(b<c>)"));
        }
        prop_assert_eq!(found, expected);
        prop_assert!(diagnosis.is_complete());
        prop_assert!(diagnosis.stops.is_sorted_by(|a, b| a.waves() >= b.waves()));
    }
}

fn on_disk() -> String {
    file_uri(&fixture("objects").join(GFX942))
}

#[test]
fn saved_objects_are_found_beside_the_log() {
    let logs = [fixture("fault/crash.log")];
    let diagnosis = Diagnosis::read(&logs, &Search::default(), None, &|_, _| ()).unwrap();
    let summary = diagnosis.stops.iter().map(|stop| (stop.pc, stop.waves(), stop.inferred));
    assert_eq!(Vec::from_iter(summary), [(BASE + WAIT, 4, false), (BASE + 0x1b6c, 2, false)]);
    assert_eq!(Vec::from_iter(&diagnosis.stops[0].prefixes), ["[rank0]:", "[rank1]:"]);
    assert_eq!(diagnosis.events[0].address, Some(0x7f00_0090_0000));
}

#[test]
fn an_object_in_memory_is_inferred_from_a_compressed_library() {
    let log = dump_at(&memory_uri(GFX942), WAIT, VIOLATION);
    let stop = &diagnose_with(&log, &["containers/zstd-v3.hipfb"]).stops[0];
    assert!(stop.inferred && frames(stop)[0].contains("blend.h:12"));

    let stop = &diagnose(&log).stops[0];
    assert_eq!(stop.site().unwrap_err(), Unresolved::Missing(Missing::Nowhere));
    assert_eq!(stop.logged_text.as_deref(), Some("s_waitcnt vmcnt(0)"));
    assert_eq!(stop.logged_function.as_deref(), Some("fade(float*, float const*, float, int)"));
}

#[test]
fn a_file_that_was_moved_is_inferred_from_the_listing_alone() {
    let log = dump_at("file:///on/the/cluster/image.hsaco", WAIT, VIOLATION);
    let stop = &diagnose_with(&log, &["containers/plain.hipfb"]).stops[0];
    assert!(stop.inferred && frames(stop)[0].contains("blend.h:12"));
}

#[test]
fn a_file_that_contradicts_the_log_is_not_used() {
    let log = dump_at(&on_disk(), WAIT, VIOLATION);
    for (logged, instead) in
        [("<+88>", "<+84>"), ("function fade", "function wipe"), ("s_waitcnt", "v_add_f32")]
    {
        let stop = &diagnose(&log.replace(logged, instead)).stops[0];
        assert!(
            matches!(stop.site(), Err(Unresolved::Missing(Missing::Rebuilt { .. }))),
            "{instead}"
        );
    }
    let respelled = log.replace("function fade", "function void (anonymous namespace)::fade<half>");
    assert!(diagnose(&respelled).is_complete());
}

#[test]
fn the_nearest_memory_instruction_comes_before_the_pc() {
    let nearest = |at, state| {
        let diagnosis = diagnose(&dump_at(&on_disk(), at, state));
        let access = diagnosis.stops[0].memory_access();
        access.map(|access| (access.site.address().0, access.distance))
    };
    assert_eq!(nearest(WAIT, VIOLATION), Some((0x1b50, 1)));
    // The store at the PC has not run, and in `brightness` LDS is passed over.
    assert_eq!(nearest(0x1b64, VIOLATION), Some((0x1b50, 4)));
    assert_eq!(nearest(0x1c3c, "ADDRESS_ERROR|TRAP"), Some((0x1c28, 3)));
    assert_eq!(nearest(0x1c00, VIOLATION), None);
    assert_eq!(nearest(WAIT, "ASSERT_TRAP"), None);
}

#[test]
fn a_cut_anywhere_keeps_the_waves_before_it_and_never_moves_one() {
    let one = dump_at(&on_disk(), WAIT, VIOLATION);
    let log = one.repeat(3);
    let pc_is_whole = 2 * one.len() + one.find(" (").unwrap() + 2;
    for cut in 2 * one.len()..log.len() - ".\n".len() {
        let diagnosis = diagnose(&log[..cut]);
        let [stop] = &diagnosis.stops[..] else { panic!("{cut}: {diagnosis:?}") };
        assert_eq!((stop.pc, stop.waves()), (BASE + WAIT, if cut < pc_is_whole { 2 } else { 3 }));
        assert!(
            stop.site().is_ok() && (cut < pc_is_whole || diagnosis.cut_off.len() == 1),
            "{cut}"
        );
    }
    assert!(diagnose(log.trim_end()).is_complete());
}

#[test]
fn logs_that_people_have_handled_give_the_same_answer() {
    let log = dump_at(&on_disk(), WAIT, VIOLATION).repeat(2);
    let each_line = |change: fn(&str) -> String| String::from_iter(log.lines().map(change));
    let (wave, listing) = log[..log.len() / 2].split_once("\n\n").unwrap();
    for variant in [
        format!("\u{feff}Job 12 failed\n\n{log}"),
        each_line(|line| format!("\"{line}\",,\r\n")),
        each_line(|line| format!("> {}  \n", line.replace("    ", "\t"))),
        each_line(|line| format!("{}\n\n", line.trim())),
        log.replace("wave_", "WAVE_")
            .replace("0x7f", "0X7F")
            .replace(VIOLATION, "memory_violation"),
        format!("{listing}{wave}\n{wave}\n"),
    ] {
        let diagnosis = diagnose(&variant);
        let [stop] = &diagnosis.stops[..] else { panic!("{variant}") };
        assert_eq!((stop.states(), stop.inferred), (vec![(VIOLATION, 2)], false), "{variant}");
        assert!(diagnosis.is_complete(), "{variant}");
    }
}

#[test]
fn without_steady_prefixes_an_object_is_inferred_unless_two_could_be_meant() {
    let numbered = |log: String| {
        String::from_iter(log.lines().zip(1..).map(|(line, number)| format!("{number}\t{line}\n")))
    };
    let log = dump_at(&on_disk(), WAIT, VIOLATION);
    let stop = &diagnose(&numbered(log.clone())).stops[0];
    assert!(stop.inferred && stop.site().is_ok());

    let other = dump_at(&memory_uri(GFX1100), WAIT, VIOLATION);
    let stop = &diagnose(&numbered(log + &other)).stops[0];
    assert_eq!((stop.waves(), stop.site().unwrap_err()), (2, Unresolved::NoObject));
}

#[test]
fn listings_that_cross_under_one_prefix_are_not_mixed_up() {
    let log = format!(
        "wave_1: pc={:#x} (running)\n code object: {}\n code object: {}\n\
         loaded at: [0x1000-0x6000]\n loaded at: [{BASE:#x}-{:#x}]\n",
        BASE + WAIT,
        memory_uri(GFX1100),
        on_disk(),
        BASE + 0x5000
    );
    assert_eq!(diagnose(&log).stops[0].site().unwrap_err(), Unresolved::NoObject);
}

#[test]
fn a_fault_s_address_is_not_a_pc() {
    let diagnosis = diagnose(
        "OFFLOAD ERROR: memory access fault by GPU 4 (agent 0x5555) at virtual address 0x7f01000. Reasons: x\n\
         Memory access fault by GPU node-2 (Agent handle: 0x1234) on address (nil). Reason: Unknown.\n\
         Queue error (HSA_STATUS_ERROR_EXCEPTION: a hardware exception.)\n",
    );
    let addresses = Vec::from_iter(diagnosis.events.iter().map(|event| event.address));
    assert_eq!(addresses, [Some(0x7f0_1000), Some(0), None]);
    assert!(diagnosis.stops.is_empty() && !diagnosis.is_complete());
}

#[test]
fn the_limit_counts_places_and_not_waves() {
    let mut search = Search::default();
    search.limits.log_places = 10;
    let read = |log: String| Diagnosis::from_reader(&fixture("log"), log.as_bytes(), &search, None);
    assert_eq!(
        read(dump_at(&on_disk(), WAIT, VIOLATION).repeat(100)).unwrap().stops[0].waves(),
        100
    );
    let scattered = (0..11).map(|pc| format!("wave_1: pc={pc:#x} (running)\n")).collect();
    assert!(read(scattered).unwrap_err().to_string().contains("`log_places` of 10"));
}

fn prefixed(prefix: &str, log: &str) -> String {
    log.lines().map(|line| format!("{prefix} {line}\n")).collect()
}

#[test]
fn one_rank_s_cut_is_seen_though_another_ends_well() {
    let one = dump_at(&on_disk(), WAIT, VIOLATION);
    for end in ["system registers", " => "] {
        let cut = one.repeat(2) + &one[..one.find(end).unwrap()];
        assert_eq!(diagnose(&(prefixed("0:", &cut) + &prefixed("1:", &one))).cut_off.len(), 1);
    }
    assert!(diagnose(&(prefixed("0:", &one.repeat(3)) + &prefixed("1:", &one))).is_complete());
}

#[test]
fn a_host_s_address_is_not_taken_for_a_time() {
    let (one, hosts) = (dump_at(&on_disk(), WAIT, VIOLATION), ["10.0.0.101:", "10.0.0.102:"]);
    let diagnosis = diagnose(&hosts.map(|host| prefixed(host, &one)).concat());
    assert_eq!(Vec::from_iter(&diagnosis.stops[0].prefixes), hosts);
}

#[test]
fn a_stop_is_inferred_if_any_process_s_object_is() {
    let ranks = [("0:", on_disk()), ("1:", memory_uri(GFX942))];
    let log = ranks.map(|(rank, uri)| prefixed(rank, &dump_at(&uri, WAIT, VIOLATION))).concat();
    let stop = &diagnose_with(&log, &["containers/plain.hipfb"]).stops[0];
    assert_eq!((stop.waves(), stop.inferred), (2, true));
}
