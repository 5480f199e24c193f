//! What is written is read back.

use proptest::collection::vec;
use proptest::prelude::*;
use wavesym_elf::{
    Compressed, Compression, Elf, ElfAddress, FileOffset, Machine, Note, Relocation,
    RelocationKind, SectionIndex, SectionKind,
};

use crate::write::{File, Section, fields, section, section_field, set};
use crate::{oracle, seeded};

fn sections() -> impl Strategy<Value = Vec<Section>> {
    let parts = ("\\.[ab]{0,2}", 0..8u64, 0..0x1000u64, 0..5u32, vec(any::<u8>(), 0..40));
    let section = parts.prop_map(|(name, flags, address, alignment, data)| Section {
        flags,
        address,
        alignment: (1 << alignment) & !1,
        ..section(&name, 1, &data)
    });
    vec(section, 0..8)
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn sections_come_back_at_any_alignment(sections in sections(), extended: bool, shift in 0..8usize) {
        let file = File { extended, segments: vec![(1, 0, 0, 64, 64)], ..File::of(sections.clone()) };
        let bytes = [vec![0; shift], file.bytes()].concat();
        let elf = Elf::parse(&bytes[shift..]).unwrap();
        prop_assert!(oracle::compare(elf.bytes()));
        prop_assert_eq!((elf.sections().len(), elf.segments().len()), (sections.len() + 2, 1));
        for name in [".", ".a", ".ab", ".b", ".c"] {
            let found = Vec::from_iter(elf.sections_named(name).map(|s| s.unwrap().data().unwrap()));
            let written = sections.iter().filter(|s| s.name == name).map(|s| &s.data[..]);
            prop_assert_eq!(&found, &Vec::from_iter(written));
            let first = elf.section_named(name).unwrap().map(|s| s.data().unwrap());
            prop_assert_eq!(first, found.first().copied());
        }
    }

    #[test]
    fn only_unlinked_code_is_laid_out(sections in sections(), unlinked: bool) {
        let bytes = File { unlinked, ..File::of(sections.clone()) }.bytes();
        let mut next = 0;
        for ((_, address), written) in Elf::parse(&bytes).unwrap().layout().skip(1).zip(&sections) {
            if unlinked && written.flags & 4 != 0 {
                let start = (next..).find(|start| start % written.alignment.max(1) == 0).unwrap();
                prop_assert_eq!(address.0, start);
                next = start + written.data.len() as u64;
            } else {
                prop_assert_eq!(address.0, if unlinked { 0 } else { written.address });
            }
        }
    }

    #[test]
    fn addresses_map_as_a_loader_would(segments in vec((1..3u32, 0..99u64, 0..40u64, 0..9u64, 9..20u64), 0..4)) {
        let bytes = File { segments: segments.clone(), ..File::default() }.bytes();
        let elf = Elf::parse(&bytes).unwrap();
        let (mut memory, mut mapped) = ([None; 64], Vec::new());
        for &(_, offset, address, file_size, memory_size) in segments.iter().rev().filter(|s| s.0 == 1) {
            (0..file_size).for_each(|n| memory[(address + n) as usize] = Some(FileOffset(offset + n)));
            mapped.extend([address, address + memory_size].map(ElfAddress));
        }
        prop_assert_eq!(std::array::from_fn(|n| elf.file_offset(ElfAddress(n as u64))), memory);
        let extent = mapped.iter().min().zip(mapped.iter().max()).map(|(&low, &high)| low..high);
        prop_assert_eq!(elf.load_range(), extent);
    }

    #[test]
    fn notes_come_back_from_sections_or_segments(
        notes in vec(("[A-Z]{0,9}", any::<u32>(), vec(any::<u8>(), 0..11)), 1..4),
        alignment in prop::sample::select(&[4, 8]),
    ) {
        let (mut data, mut unpadded) = (Vec::new(), 0);
        for (owner, kind, contents) in &notes {
            data.extend(fields(&[(owner.len() as u64 + 1, 4), (contents.len() as u64, 4), ((*kind).into(), 4)]));
            for part in [format!("{owner}\0").as_bytes(), contents] {
                data.extend(part);
                unpadded = data.len();
                data.resize(unpadded.next_multiple_of(alignment), 0);
            }
        }
        let area = Section { alignment: alignment as u64, ..section(".note", 7, &data[..unpadded]) };
        let offset = 64 + 3 * 64 + 2 * 56;
        let segments = vec![(4, offset, 0, unpadded as u64, 0), (1, offset, 0, unpadded as u64, 0)];
        let mut bytes = File { segments, ..File::of([area]) }.bytes();
        set(&mut bytes, section_field(3, 48), alignment as u64, 8);
        let written = notes.iter().map(|(owner, kind, data)| Ok(Note { owner: owner.as_bytes(), kind: *kind, data }));
        prop_assert!(Elf::parse(&bytes).unwrap().notes().eq(written.clone()));
        let mut sectionless = bytes.clone();
        set(&mut sectionless, 40, 0, 8);
        prop_assert!(Elf::parse(&sectionless).unwrap().notes().eq(written));
    }
}

#[test]
fn symbols_have_their_sections_even_past_65279() {
    let symbol =
        |name, section| fields(&[(name, 4), (0x12, 1), (7, 1), (section, 2), (0x100, 8), (8, 8)]);
    let records = [symbol(0, 0), symbol(1, 0xfeff), symbol(2, 0xff00), symbol(4, 0xffff)].concat();
    let extension =
        |link, last| Section { link, ..section("", 18, &fields(&[(0, 8), (0, 4), (last, 4)])) };
    let table = Section { link: 2, ..section(".symtab", 2, &records) };
    let names = section(".strtab", 3, b"\0ab\0c\0");
    let bytes = File::of([table, names, extension(2, 5), extension(1, 70_000)]).bytes();
    let elf = Elf::parse(&bytes).unwrap();
    assert!(oracle::compare(&bytes));

    let table = elf.symbols(SectionKind::SYMTAB).unwrap();
    let read = Vec::from_iter(table.iter().map(|s| (s.name().unwrap(), s.section().map(|s| s.0))));
    assert_eq!(read, [(&b""[..], None), (b"ab", Some(0xfeff)), (b"b", None), (b"c", Some(70_000))]);
    assert_eq!(table.get(3).unwrap().section(), Some(SectionIndex(70_000)));
    assert!(table.get(4).is_none());
    assert_eq!(elf.symbols(SectionKind::DYNSYM).unwrap().iter().len(), 0);
}

#[test]
fn compact_relocations_are_known_for_what_they_are_and_refused() {
    let bytes = File::of([Section { info: 3, ..section("", 0x4000_0014, &[0]) }]).bytes();
    let table = Elf::parse(&bytes).unwrap().section(SectionIndex(1)).unwrap();
    assert_eq!(table.relocated_section(), Some(SectionIndex(3)));
    assert!(table.relocations().err().unwrap().to_string().contains("compact relocations"));
}

#[test]
fn the_start_of_a_name_ends_with_the_name_or_sooner() {
    let bytes = File::of([section(".text", 1, &[])]).bytes();
    let text = Elf::parse(&bytes).unwrap().section(SectionIndex(1)).unwrap();
    let starts = [3, 5, 6, usize::MAX].map(|most| text.name_up_to(most).unwrap());
    assert_eq!(starts, [&b".te"[..], b".text", b".text", b".text"]);
}

#[test]
fn relocations_come_with_and_without_addends() {
    let record = fields(&[(0x10, 8), (5, 4), (9, 4), (-4i64 as u64, 8)]);
    let table = |kind, size| Section { info: 3, ..section("", kind, &record[..size]) };
    let bytes = File::of([table(4, 24), table(9, 16), table(1, 24)]).bytes();
    let elf = Elf::parse(&bytes).unwrap();
    let read = |index| {
        let section = elf.section(SectionIndex(index)).unwrap();
        (section.relocated_section(), Vec::from_iter(section.relocations().unwrap()))
    };
    let one = |addend| {
        vec![Relocation { offset: 0x10, kind: RelocationKind::AMDGPU_REL64, symbol: 9, addend }]
    };
    assert_eq!(read(1), (Some(SectionIndex(3)), one(Some(-4))));
    assert_eq!(read(2), (Some(SectionIndex(3)), one(None)));
    assert_eq!(read(3), (None, vec![]));
}

#[test]
fn a_compressed_section_says_how_and_to_what_size() {
    let data = fields(&[(2, 4), (0, 4), (1000, 8), (1, 8), (0xabcd, 2)]);
    let flagged = |kind| Section { flags: 0x800, ..section("", kind, &data) };
    let bytes = File::of([flagged(1), flagged(8), section("", 1, &data)]).bytes();
    let elf = Elf::parse(&bytes).unwrap();
    let read = Vec::from_iter(elf.sections().skip(1).take(3).map(|s| s.compressed().unwrap()));
    let zstd = Compressed { method: Compression::ZSTD, size: 1000, data: &[0xcd, 0xab] };
    assert_eq!(read, [Some(zstd), None, None]);
}

#[test]
fn codes_and_places_print() {
    assert_eq!(
        format!("{} {} {:?}", Machine(224), Machine(9999), Machine(62)),
        "AMDGPU 9999 Machine(X86_64)"
    );
    let address = ElfAddress(0x1b);
    assert_eq!(format!("{address} {address:?} {address:04x}"), "0x1b ElfAddress(0x1b) 001b");
}

#[test]
fn debug_output_has_the_sizes_of_contents_and_not_their_bytes() {
    let bytes = File::of([section(".big", 1, &[0; 50_000])]).bytes();
    let printed = format!("{:?}", Elf::parse(&bytes).unwrap());
    let names = "\0.big\0.shstrtab\0";
    for size in [bytes.len(), names.len()] {
        assert!(printed.contains(&format!("[{size} bytes]")), "{printed}");
    }
    assert!(printed.len() < 5000);
}
