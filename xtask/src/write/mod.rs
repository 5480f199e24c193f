//! Writers of the formats that wavesym reads, for inputs that no tool would make.

pub(crate) mod containers;
pub(crate) mod debug_info;
#[path = "../../../crates/wavesym-elf/tests/it/write.rs"]
pub(crate) mod elf;
pub(crate) mod object;

/// Numbers of 64 bits each, little-endian.
pub(crate) fn words<const N: usize>(numbers: [usize; N]) -> Vec<u8> {
    numbers.map(|number| (number as u64).to_le_bytes()).concat()
}
