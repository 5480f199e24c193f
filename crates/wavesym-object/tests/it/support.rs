//! The fixtures.

use std::fs;

/// The bytes of `fixtures/NAME`.
pub(crate) fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/../../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).expect(name)
}

/// The cells of `fixtures/expected/NAME.tsv`.
pub(crate) fn expected(name: &str) -> Vec<Vec<String>> {
    let table = String::from_utf8(fixture(&format!("expected/{name}.tsv"))).unwrap();
    table.lines().map(|line| line.split('\t').map(Into::into).collect()).collect()
}

/// Where the header of the section with this name starts.
pub(crate) fn section_header(bytes: &[u8], name: &str) -> usize {
    let elf = wavesym_elf::Elf::parse(bytes).unwrap();
    let index = elf.section_named(name).unwrap().expect(name).index();
    elf.header().section_table().0 as usize + 64 * index.as_usize()
}
