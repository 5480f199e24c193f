//! Host binaries, on the programs in `fixtures/host/`.

mod debug_files;
mod filters;
#[cfg(target_os = "linux")]
mod processes;
mod symbols;

use std::fs;
use std::path::PathBuf;

use wavesym::ElfAddress;
use wavesym::host::{Binary, Symbol};

const TOTAL: &str = "_ZN5stats5totalEPVKi";

fn path(name: &str) -> PathBuf {
    crate::support::fixtures().join("host").join(name).canonicalize().unwrap()
}

fn open(name: &str) -> Binary {
    Binary::open(path(name)).unwrap()
}

/// One of LLVM's tables, as rows of cells.
fn table(name: &str, separator: char) -> Vec<Vec<String>> {
    let cells = |line: &str| {
        line.split(separator).filter(|cell| !cell.is_empty()).map(Into::into).collect()
    };
    fs::read_to_string(path(name)).unwrap().lines().map(cells).collect()
}

fn hex(text: &str) -> u64 {
    u64::from_str_radix(text.trim_start_matches("0x"), 16).unwrap()
}

fn symbol<'a>(binary: &'a Binary, name: &str) -> Symbol<'a> {
    binary.symbols().find(|symbol| symbol.symbol() == name).unwrap()
}

/// Holds every address of `binary` against what llvm-symbolizer says of the program `name`.
#[track_caller]
fn assert_frames(binary: &Binary, name: &str) {
    for row in table(&format!("{name}.frames"), '\t') {
        let frames =
            binary.lookup(ElfAddress(hex(&row[0]))).unwrap().frames().unwrap().map(|frame| {
                let (name, file) = (frame.linkage_name().unwrap_or(""), frame.file().unwrap());
                format!("{name} {file}:{}:{}", frame.line(), frame.column())
            });
        assert_eq!(frames.collect::<Vec<_>>(), row[1..], "{binary:?} at {}", row[0]);
    }
}
