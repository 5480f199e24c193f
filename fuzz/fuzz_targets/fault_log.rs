//! A debug agent's log, of any bytes or of well-formed lines in any order: no wave is lost, and none
//! is made up.

#![no_main]

use std::io::Write;

use arbitrary::{Arbitrary, Unstructured};
use wavesym::Processor;
use wavesym_fuzz::{Folder, IMAGE, confinement, fixture, or_explained, says_something};
use wavesym_profile::fault::Diagnosis;
use wavesym_profile::objects::Search;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut search = Search::default();
    search.remap = confinement();
    if input.starts_with(Folder::HEADING) {
        let folder = Folder::unpack(input);
        search.limits = folder.limits;
        search.paths.extend(input.len().is_multiple_of(2).then(|| folder.path()));
        let processor = Processor::from_name(["", "gfx942", "gfx1101"][input.len() % 3]);
        let mut logs = folder.files.clone();
        logs.retain(|path| path.extension().is_some_and(|extension| extension == "log"));
        logs.sort();
        logs.dedup();
        or_explained(Diagnosis::read(&logs, &search, processor, &|_, _| ()))
            .inspect(|d| _ = check(d));
    } else if let Ok(lines) = Vec::arbitrary_take_rest(Unstructured::new(input)) {
        let (log, name) = (log_of(&lines), fixture("fault/made-up.log"));
        let waves = check(&Diagnosis::from_reader(&name, &log[..], &search, None).unwrap());
        let written = lines.iter().filter(|(_, line)| matches!(line, Line::Wave { .. })).count();
        // Colours and stray bytes may stand between the letters of `wave_`.
        let lines = log.split(|byte| b"\r\n".contains(byte));
        let possible = lines.filter(|line| b"_=(".iter().all(|sign| line.contains(sign))).count();
        assert!((written..=possible).contains(&(waves as usize)));
    }
});

/// Gives the number of waves.
fn check(diagnosis: &Diagnosis) -> u64 {
    assert!(diagnosis.stops.is_sorted_by(|a, b| a.waves() >= b.waves()));
    diagnosis.events.iter().for_each(|event| says_something(&event.message));
    for stop in &diagnosis.stops {
        assert!(!stop.reasons().is_empty() && stop.address.is_none_or(|at| at.0 <= stop.pc));
        assert_eq!(stop.states().iter().map(|state| state.1).sum::<u64>(), stop.waves());
        assert!(stop.kernels().iter().map(|kernel| kernel.1).sum::<u64>() <= stop.waves());
        assert!(!stop.is_bystander() || stop.reasons() == ["running"]);
        match or_explained(stop.site()) {
            Some(site) => {
                assert!(stop.object().is_some());
                assert!(
                    stop.memory_access()
                        .is_none_or(|access| access.site.address() < site.address())
                );
            }
            None => assert!(!diagnosis.is_complete()),
        }
    }
    diagnosis.stops.iter().map(|stop| stop.waves()).sum()
}

#[derive(Arbitrary, Debug)]
enum Line<'a> {
    Wave { pc: u16, stopped: bool, kernel: &'a str },
    Listing(&'a str),
    Object { exists: bool },
    Loaded(u16, u16),
    Instruction { pc: u16, offset: u8, text: &'a str },
    End,
    Raw(&'a [u8]),
}

fn log_of(lines: &[(u8, Line)]) -> Vec<u8> {
    let mut log = Vec::new();
    for (rank, line) in lines {
        write!(log, "{}: ", rank % 3).unwrap();
        match *line {
            Line::Wave { pc, stopped, kernel } => {
                let state = if stopped { "stopped, reason: MEMORY_VIOLATION" } else { "running" };
                write!(log, "wave_1: pc={pc:#x} (kernel_code_entry=0x0 <{kernel}>) ({state})")
            }
            Line::Listing(name) => write!(log, "Disassembly for function {name}:"),
            Line::Object { exists: true } => write!(log, "code object: file://fixtures/{IMAGE}"),
            Line::Object { .. } => write!(log, "code object: memory://1#offset=0x10&size=8"),
            Line::Loaded(start, end) => write!(log, "loaded at: [{start:#x}-{end:#x}]"),
            Line::Instruction { pc, offset, text } => write!(log, "=> {pc:#x} <+{offset}>: {text}"),
            Line::End => write!(log, "End of disassembly."),
            Line::Raw(bytes) => log.write_all(bytes),
        }
        .and_then(|()| writeln!(log))
        .unwrap();
    }
    log
}
