//! A debug agent's log, made of well-formed lines in any order and of any bytes: no wave is lost.

#![no_main]

use std::io::Write;
use std::path::Path;

use arbitrary::Arbitrary;
use wavesym_profile::fault::Diagnosis;
use wavesym_profile::objects::Search;

const OBJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/objects/image-gfx942.co");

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

libfuzzer_sys::fuzz_target!(|lines: Vec<(u8, Line<'_>)>| {
    let mut log = Vec::new();
    for (rank, line) in &lines {
        write!(log, "{}: ", rank % 3).unwrap();
        match *line {
            Line::Wave { pc, stopped, kernel } => {
                let state = if stopped { "stopped, reason: MEMORY_VIOLATION" } else { "running" };
                write!(log, "wave_1: pc={pc:#x} (kernel_code_entry=0x0 <{kernel}>) ({state})")
            }
            Line::Listing(name) => write!(log, "Disassembly for function {name}:"),
            Line::Object { exists: true } => write!(log, "code object: file://{OBJECT}"),
            Line::Object { .. } => write!(log, "code object: memory://1#offset=0x10&size=8"),
            Line::Loaded(start, end) => write!(log, "loaded at: [{start:#x}-{end:#x}]"),
            Line::Instruction { pc, offset, text } => write!(log, "=> {pc:#x} <+{offset}>: {text}"),
            Line::End => write!(log, "End of disassembly."),
            Line::Raw(bytes) => log.write_all(bytes),
        }
        .and_then(|()| writeln!(log))
        .unwrap();
    }

    let name = Path::new(OBJECT).with_file_name("log");
    let diagnosis = Diagnosis::from_reader(&name, &log[..], &Search::default(), None).unwrap();
    let written = lines.iter().filter(|(_, line)| matches!(line, Line::Wave { .. })).count();
    let possible = log.to_ascii_lowercase().windows(5).filter(|word| word == b"wave_").count();
    let waves = diagnosis.stops.iter().map(|stop| stop.waves()).sum::<u64>() as usize;
    assert!((written..=possible).contains(&waves));
    assert!(diagnosis.stops.is_sorted_by(|a, b| a.waves() >= b.waves()));

    for stop in &diagnosis.stops {
        assert!(!stop.reasons().is_empty() && stop.address.is_none_or(|at| at.0 <= stop.pc));
        assert!(stop.kernels().iter().map(|kernel| kernel.1).sum::<u64>() <= stop.waves());
        if let Some(access) = stop.memory_access() {
            assert!(access.site.address() < stop.site().unwrap().address());
        }
    }
});
