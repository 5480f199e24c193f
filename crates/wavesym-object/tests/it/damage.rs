//! Damaged objects are refused with their cause, or keep their invariants.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use wavesym_elf::{Elf, ElfAddress, Machine};
use wavesym_object::{CodeObject, Error, LookupError};

use crate::invariants;
use crate::support::{fixture, section_header};

#[test]
fn random_damage_breaks_no_invariant() {
    let names =
        ["kernels/unusual.co", "kernels/unusual.o", "kernels/version2.co", "kernels/arguments.co"];
    let files = names.map(fixture);
    let config = Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let edits =
        prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), 0..9u8, Just(255)]), 0..12);
    proptest!(config, |(file: Index, edits in edits)| {
        let mut bytes = file.get(&files).clone();
        edits.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
        invariants::check(&bytes);
    });
}

#[test]
fn what_is_no_code_object_says_what_it_is() {
    let error = |bytes: &[u8]| CodeObject::parse(bytes).unwrap_err();
    let mut bytes = fixture("objects/image-gfx942.co");
    assert_eq!(error(b"__CLANG"), Error::Elf(wavesym_elf::Error::NotElf));
    assert_eq!(error(&fixture("containers/launch.o")), Error::NotAmdgpu(Machine::X86_64));
    assert!(
        (4..bytes.len())
            .step_by(97)
            .all(|end| error(&bytes[..end]).to_string().contains("truncated"))
    );
    bytes[16] = 4;
    assert_eq!(error(&bytes), Error::CoreDump);
}

#[test]
fn code_sections_may_not_share_addresses_or_wrap() {
    let mut bytes = fixture("kernels/unusual.co");
    let address = section_header(&bytes, ".overlong") + 16;
    for start in [0x1400, u64::MAX - 1] {
        bytes[address..][..8].copy_from_slice(&start.to_le_bytes());
        assert_eq!(CodeObject::parse(&bytes).unwrap_err(), Error::OverlappingCode);
    }
}

#[test]
fn an_object_may_have_no_code() {
    let mut bytes = fixture("objects/countdown-gfx90a.co");
    let size = section_header(&bytes, ".text") + 32;
    bytes[size..][..8].fill(0);
    let object = CodeObject::parse(&bytes).unwrap();
    assert_eq!(
        (object.functions().len(), object.spans().count(), object.kernel_count()),
        (0, 0, 0)
    );
    assert_eq!(object.lookup(ElfAddress(0x1400)).unwrap_err(), LookupError::NoCode);
}

#[test]
fn code_that_was_stripped_is_not_taken_for_none() {
    let mut bytes = fixture("objects/countdown-gfx90a.co");
    let kind = section_header(&bytes, ".text") + 4;
    bytes[kind] = 8;
    assert_eq!(CodeObject::parse(&bytes).unwrap_err(), Error::CodeRemoved);
    // The section table's offset, and its counts.
    bytes[40..48].fill(0);
    bytes[60..64].fill(0);
    assert_eq!(CodeObject::parse(&bytes).unwrap_err(), Error::NoSections);
}

#[test]
fn a_function_that_starts_between_two_words_gives_no_context() {
    let mut bytes = fixture("objects/countdown-gfx90a.co");
    let start = CodeObject::parse(&bytes).unwrap().function_named("countdown").unwrap().address();
    for table in [".symtab", ".dynsym"] {
        let section = Elf::parse(&bytes).unwrap().section_named(table).unwrap().unwrap();
        let (offset, size) = (section.offset().0 as usize, section.size() as usize);
        let symbols = bytes[offset..][..size].chunks_mut(24);
        symbols.filter(|s| s[8..16] == start.0.to_le_bytes()).for_each(|symbol| symbol[8] += 2);
    }
    let object = CodeObject::parse(&bytes).unwrap();
    let context = object.lookup(ElfAddress(start.0 + 16)).unwrap().context(2, 2).unwrap();
    assert_eq!(Vec::from_iter(context.instructions().map(|i| i.address.0)), [start.0 + 16]);
}

/// Over a thousand functions that all have one name of 100 kB.
#[test]
fn names_that_share_their_bytes_cost_no_more_than_the_file_allows() {
    let mut bytes = fixture("objects/image-gfx942.co");
    let text = CodeObject::parse(&bytes).unwrap().elf().section_named(".text").unwrap().unwrap();
    let (section, start) = (text.index().0 as u16, text.address().0);
    let symbols = (start..start + text.size()).flat_map(|address| {
        [&[0, 0, 0, 0, 2, 0], &section.to_le_bytes()[..], &address.to_le_bytes(), &[0; 8]].concat()
    });
    for (name, data) in
        [(".symtab", symbols.collect()), (".strtab", [vec![b'x'; 100_000], vec![0]].concat())]
    {
        let (header, place) = (section_header(&bytes, name), [bytes.len(), data.len()]);
        bytes[header + 24..][..16]
            .copy_from_slice(&place.map(|n| (n as u64).to_le_bytes()).concat());
        bytes.extend(data);
    }
    let object = CodeObject::parse(&bytes).unwrap();
    assert_eq!(object.functions().nth(1).unwrap().symbol().len(), 100_000);
    assert!(object.functions().map(|f| f.symbol().len()).sum::<usize>() < 20 * bytes.len());
    assert_eq!(object.functions().last().unwrap().symbol(), "<corrupt name>");
}
