//! Each kind of damage has its own error, and costs no more than the part that it is in.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use wavesym_elf::{Claims, Elf, Error, FileOffset, Header, Part, SectionIndex, SectionKind};

use crate::write::{File, Section, fields, section, section_field, set};
use crate::{oracle, seeded};

fn fixtures() -> Vec<Vec<u8>> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
    let names = [
        "objects/image-gfx942.o",
        "objects/image-gfx942-zlib.co",
        "kernels/version2.co",
        "containers/launch.o",
    ];
    names.map(|name| fs::read(format!("{folder}/{name}")).unwrap()).into()
}

fn changed(file: &File, offset: usize, value: u64, width: usize) -> Vec<u8> {
    let mut bytes = file.bytes();
    set(&mut bytes, offset, value, width);
    bytes
}

#[test]
fn sound_files_read_as_in_the_object_crate() {
    assert!(fixtures().iter().all(|bytes| oracle::compare(bytes)));
}

#[test]
fn damaged_files_read_as_in_the_object_crate() {
    let files = fixtures();
    let edits = prop::collection::vec((any::<Index>(), any::<u8>(), 0..3), 1..6);
    proptest!(seeded(2000), |(file: Index, edits in edits)| {
        let mut bytes = file.get(&files).clone();
        for (place, byte, zone) in edits {
            // The header is at the start, and the section table at the end.
            let at = [place.index(64), bytes.len() - 1 - place.index(700), place.index(bytes.len())];
            bytes[at[zone as usize]] = byte;
        }
        oracle::compare(&bytes);
    });
}

#[test]
fn the_header_says_what_a_file_is_instead() {
    let file = File { segments: vec![(1, 0, 0, 0, 0)], ..File::default() };
    let error =
        |offset, value, width| Elf::parse(&changed(&file, offset, value, width)).unwrap_err();
    assert_eq!(error(1, 0, 1), Error::NotElf);
    assert_eq!(error(4, 1, 1), Error::Class(1));
    assert_eq!(error(5, 2, 1), Error::ByteOrder(2));
    assert_eq!(error(58, 40, 2), Error::RecordSize(Part::SectionTable));
    assert_eq!(error(54, 32, 2), Error::RecordSize(Part::SegmentTable));
    assert!(matches!(error(40, u64::MAX, 8), Error::Truncated { part: Part::SectionTable, .. }));
    assert!(matches!(error(56, 9, 2), Error::Truncated { part: Part::SegmentTable, .. }));
    assert_eq!(
        Header::parse(&file.bytes()[..63]).unwrap_err().to_string(),
        "the file is truncated or corrupt: it has 63 bytes, but the ELF header takes 64 at offset 0"
    );
}

#[test]
fn the_header_can_be_read_alone() {
    let bytes = File::default().bytes();
    let header = Header::parse(&bytes[..64]).unwrap();
    assert_eq!((header.flags(), header.section_table()), (0x54c, FileOffset(64)));
}

#[test]
fn an_empty_table_may_have_any_record_size() {
    let bytes = changed(&File::default(), 54, 0, 2);
    assert_eq!(Elf::parse(&bytes).unwrap().segments().len(), 0);
}

#[test]
fn absent_empty_and_corrupt_are_three_answers() {
    let file = File::of([section(".empty", 1, &[]), section(".long", 1, &[1])]);
    let mut bytes = changed(&file, section_field(2, 32), u64::MAX, 8);
    set(&mut bytes, section_field(1, 24), u64::MAX, 8);
    let elf = Elf::parse(&bytes).unwrap();
    let data = |name| elf.section_named(name).unwrap().map(|section| section.data());
    assert_eq!(data(".absent"), None);
    assert_eq!(data(".empty"), Some(Ok(&[][..])));
    assert!(data(".long").unwrap().unwrap_err().to_string().contains("section 2 takes"));
    assert_eq!(elf.section(SectionIndex(4)).unwrap_err(), Error::NoSuchSection(SectionIndex(4)));
}

#[test]
fn an_unreadable_name_may_be_the_one_that_is_wanted() {
    let file = File::of([section(".first", 1, &[]), section(".second", 1, &[])]);
    let bytes = changed(&file, section_field(1, 0), 999, 4);
    let elf = Elf::parse(&bytes).unwrap();
    assert_eq!(elf.section_named(".first").unwrap_err(), Error::Name(999));
    assert_eq!(elf.section_named(".second").unwrap().unwrap().index(), SectionIndex(2));
}

#[test]
fn a_name_must_end_inside_its_table() {
    let names = |table: &[u8], offset| {
        let symbols =
            Section { link: 2, ..section("", 2, &[fields(&[(offset, 4)]), vec![0; 20]].concat()) };
        let bytes = File::of([symbols, section("", 3, table)]).bytes();
        let symbols = Elf::parse(&bytes).unwrap().symbols(SectionKind::SYMTAB).unwrap();
        symbols.get(0).unwrap().name().map(<[u8]>::len)
    };
    assert_eq!(names(b"\0a\0bc", 1), Ok(1));
    assert_eq!(names(b"\0a\0bc", 3), Err(Error::Name(3)));
    assert_eq!(names(b"abc", 0), Err(Error::Name(0)));
    assert_eq!(names(b"", 0), Ok(0));
}

#[test]
fn section_0_is_no_string_table_whatever_it_claims() {
    let file = File::of([section("", 2, &[0; 24])]);
    let mut bytes = changed(&file, section_field(0, 4), 3, 4);
    set(&mut bytes, section_field(0, 32), 16, 8);
    let symbols = Elf::parse(&bytes).unwrap().symbols(SectionKind::SYMTAB).unwrap();
    assert_eq!(symbols.get(0).unwrap().name(), Ok(&b""[..]));
}

#[test]
fn tables_hold_whole_records() {
    let short = |kind| Section { flags: 0x800, ..section("", kind, &[0; 16]) };
    let bytes = File::of([short(2), short(4)]).bytes();
    let elf = Elf::parse(&bytes).unwrap();
    let error = |index| Some(Error::RecordSize(Part::Section(SectionIndex(index))));
    let second = elf.section(SectionIndex(2)).unwrap();
    assert_eq!(elf.symbols(SectionKind::SYMTAB).err(), error(1));
    assert_eq!(second.relocations().err(), error(2));
    assert_eq!(second.compressed().err(), error(2));
}

#[test]
fn a_corrupt_note_ends_only_its_own_section() {
    let note = |size| fields(&[(0, 4), (size, 4), (7, 4)]);
    let bytes =
        File::of([section("", 7, &[note(99), note(0)].concat()), section("", 7, &note(0))]).bytes();
    let kinds =
        Vec::from_iter(Elf::parse(&bytes).unwrap().notes().map(|note| note.map(|n| n.kind)));
    assert_eq!(kinds, [Err(Error::Note(Part::Section(SectionIndex(1)))), Ok(7)]);
}

#[test]
fn the_same_bytes_are_not_handed_out_again_and_again() {
    let file = File::of([section("", 7, &[0; 1200]), section("", 7, &[])]);
    let mut bytes = file.bytes();
    bytes.copy_within(section_field(1, 0)..section_field(2, 0), section_field(2, 0));
    let elf = Elf::parse(&bytes).unwrap();
    let overlap = Error::Overlap(Part::Section(SectionIndex(2)));
    assert_eq!(elf.notes().last(), Some(Err(overlap)));

    let mut claims = Claims::new(&elf);
    let sizes = Vec::from_iter(elf.sections().take(3).map(|s| claims.data(&s).map(<[u8]>::len)));
    assert_eq!(sizes, [Ok(0), Ok(1200), Err(overlap)]);
}
