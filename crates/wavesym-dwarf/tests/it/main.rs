//! The index against LLVM's answers, against generated programs, and against hostile ones.

mod fixtures;
mod hostile;
mod model;
mod program;

use wavesym_dwarf::{Dwarf, Frames, Limits};
use wavesym_elf::Elf;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn open(bytes: &[u8]) -> Dwarf<'_> {
    Dwarf::new(Elf::parse(bytes).unwrap(), Limits::default())
}

/// Each frame as the fixtures' tables spell it.
fn spelled(frames: Frames) -> Vec<String> {
    let spell = |frame: wavesym_dwarf::Frame| {
        let (name, file) = (frame.linkage_name().unwrap_or(""), frame.file().unwrap_or(""));
        format!("{name} {file}:{}:{}", frame.line(), frame.column())
    };
    frames.map(spell).collect()
}
