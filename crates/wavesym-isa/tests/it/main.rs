//! Tests of the decoder. Expected text and flags are LLVM's, from the files in `tests/llvm`.

#![cfg(feature = "all-families")]

mod classes;
mod effects;
mod errors;
mod operands;
mod processors;
mod text;

use wavesym_isa::{Decoder, Processor, WaveSize};

/// An encoding, and LLVM's text for it unless LLVM rejects it.
struct Vector {
    decoder: Decoder,
    bytes: Vec<u8>,
    text: Option<&'static str>,
}

fn vectors() -> Vec<Vector> {
    let vector = |row: &'static str| {
        let [processor, lanes, hex, text] = row.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            panic!("not a vector: {row}");
        };
        let decoder = decoder(processor, lanes.parse().unwrap());
        Vector { decoder, bytes: bytes(hex), text: (text != "-").then_some(text) }
    };
    rows(include_str!("../llvm/vectors.txt")).map(vector).collect()
}

fn rows(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines().filter(|line| !line.starts_with('#'))
}

fn decoder(processor: &str, lanes: u32) -> Decoder {
    Decoder::new(Processor::from_name(processor).unwrap(), WaveSize::from_lanes(lanes).unwrap())
        .unwrap()
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}
