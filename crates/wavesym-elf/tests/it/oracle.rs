//! Holds the reader against the `object` crate. The fuzz target uses this file too.
//!
//! Whatever `object` can read must be read the same. It is stricter in places, such as the ELF
//! version, so where it refuses, the reader only has to survive the walk.

use object::LittleEndian as LE;
use object::elf::{FileHeader64, SHT_DYNSYM, SHT_SYMTAB, SectionHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Rel, Rela, SectionHeader, SectionTable, Sym};
use wavesym_elf::{Elf, Error, Section, SectionKind};

type Header = FileHeader64<LE>;

/// Whether both could read the file's tables.
pub(crate) fn compare(bytes: &[u8]) -> bool {
    let tables = Header::parse(bytes)
        .ok()
        .filter(|header| header.endian().is_ok())
        .and_then(|h| Some((h, h.sections(LE, bytes).ok()?, h.program_headers(LE, bytes).ok()?)));
    let parsed = Elf::parse(bytes).inspect(walk);
    let Some((header, sections, segments)) = tables else { return false };
    let elf = match parsed {
        Ok(elf) => elf,
        // `object` does not look at a table that is said to be empty.
        Err(Error::Truncated { .. } | Error::RecordSize(_)) if sections.is_empty() => return false,
        Err(error) => panic!("{error}"),
    };

    let ours = elf.header();
    assert_eq!((ours.kind().0, ours.machine().0), (header.e_type(LE).0, header.e_machine(LE).0));
    assert_eq!((ours.os_abi().0, ours.abi_version()), (bytes[7], bytes[8]));
    assert_eq!(ours.flags(), header.e_flags(LE).0);

    assert_eq!(elf.segments().len(), segments.len());
    for (ours, theirs) in elf.segments().zip(segments) {
        assert_eq!(ours.kind().0, theirs.p_type(LE).0);
        assert_eq!(ours.is_executable(), theirs.p_flags(LE).0 & 1 != 0);
        assert_eq!(
            (ours.address().0, ours.memory_size()),
            (theirs.p_vaddr(LE), theirs.p_memsz(LE))
        );
        assert_eq!((ours.offset().0, ours.file_size()), theirs.file_range(LE));
        assert_eq!(ours.data().ok(), theirs.data(LE, bytes).ok());
    }

    assert_eq!(elf.sections().len(), sections.len());
    for (ours, theirs) in elf.sections().zip(sections.iter()) {
        // `object` also takes names from a table that is said to hold no bytes.
        if let (Ok(ours), Ok(theirs)) = (ours.name(), sections.section_name(LE, theirs)) {
            assert!(ours == theirs || ours.is_empty());
        }
        compare_section(&ours, theirs, bytes);
    }
    compare_notes(&elf, &sections, bytes);
    compare_symbols(&elf, &sections, bytes);
    true
}

fn walk(elf: &Elf<'_>) {
    for (section, _) in elf.layout() {
        let _ = (section.compressed(), section.relocations().map(Iterator::count));
        if let Some(name) = section.name().ok().and_then(|name| str::from_utf8(name).ok()) {
            assert_eq!(section.is_named(name), Ok(true));
            assert!(elf.section_named(name).unwrap().unwrap().index() <= section.index());
        }
        let _ = elf.file_offset(section.address());
    }
    for kind in [SectionKind::SYMTAB, SectionKind::DYNSYM] {
        elf.symbols(kind).iter().flat_map(|table| table.iter()).for_each(|s| _ = s.name());
    }
    let noted: usize = elf.notes().flatten().map(|note| 12 + note.data.len()).sum();
    assert!(noted <= elf.bytes().len());
    assert!(elf.load_range().is_none_or(|range| range.start <= range.end));
}

fn compare_section(ours: &Section<'_>, theirs: &SectionHeader64<LE>, bytes: &[u8]) {
    let flags = theirs.sh_flags(LE).0;
    assert_eq!(ours.kind().0, theirs.sh_type(LE).0);
    assert_eq!((ours.is_allocated(), ours.is_executable()), (flags & 2 != 0, flags & 4 != 0));
    assert_eq!((ours.address().0, ours.offset().0), (theirs.sh_addr(LE), theirs.sh_offset(LE)));
    assert_eq!(
        (ours.size(), ours.alignment()),
        (theirs.sh_size(LE), theirs.sh_addralign(LE).max(1))
    );
    // The fields of an unused header mean nothing, or hold the extended counts.
    if ours.kind() == SectionKind::NULL {
        return;
    }
    assert_eq!(ours.data().ok(), theirs.data(LE, bytes).ok());

    if let (Ok(data), Ok(compression)) = (ours.data(), theirs.compression(LE, bytes)) {
        let ours = ours.compressed().unwrap().map(|c| (c.method.0, c.size, c.data));
        let theirs =
            compression.map(|(c, ..)| (c.ch_type.get(LE).0, c.ch_size.get(LE), &data[24..]));
        assert_eq!(ours, theirs);
    }

    let relocations = || {
        Vec::from_iter(
            ours.relocations().unwrap().map(|r| (r.offset, r.kind.0, r.symbol, r.addend)),
        )
    };
    if let Ok(Some((table, _))) = theirs.rela(LE, bytes) {
        let fields = table.iter().map(|r| {
            (r.r_offset(LE), r.r_type(LE, false).0, r.r_sym(LE, false), Some(r.r_addend(LE)))
        });
        assert_eq!(relocations(), Vec::from_iter(fields));
        assert_eq!(ours.relocated_section().unwrap().0, theirs.sh_info(LE));
    }
    if let Ok(Some((table, _))) = theirs.rel(LE, bytes) {
        let fields = table.iter().map(|r| (r.r_offset(LE), r.r_type(LE).0, r.r_sym(LE), None));
        assert_eq!(relocations(), Vec::from_iter(fields));
    }
}

fn compare_notes(elf: &Elf<'_>, sections: &SectionTable<'_, Header>, bytes: &[u8]) {
    let theirs = || -> object::Result<_> {
        let mut all = Vec::new();
        for section in sections.iter() {
            let Some(mut notes) = section.notes(LE, bytes)? else { continue };
            while let Some(note) = notes.next()? {
                all.push((note.name(), note.n_type(LE).0, note.desc()));
            }
        }
        Ok(all)
    };
    let ours = elf.notes().map(|note| note.map(|note| (note.owner, note.kind, note.data)));
    match (ours.collect::<Result<Vec<_>, _>>(), theirs()) {
        _ if sections.is_empty() => {}
        (Err(Error::Overlap(_)), _) | (_, Err(_)) => {}
        (ours, Ok(theirs)) => assert_eq!(ours, Ok(theirs)),
    }
}

fn compare_symbols(elf: &Elf<'_>, sections: &SectionTable<'_, Header>, bytes: &[u8]) {
    let extensions = elf.sections().filter(|s| s.kind() == SectionKind::SYMTAB_SHNDX).count();
    for kind in [SHT_SYMTAB, SHT_DYNSYM] {
        let Ok(theirs) = sections.symbols(LE, bytes, kind) else { continue };
        let ours = match elf.symbols(SectionKind(kind.0)) {
            Ok(ours) => ours,
            // `object` checks the range of a string table only when it reads a name.
            Err(Error::Truncated { .. }) => continue,
            Err(error) => panic!("{error}"),
        };
        assert_eq!(ours.iter().len(), theirs.len());
        for (ours, (index, symbol)) in ours.iter().zip(theirs.enumerate()) {
            assert_eq!((ours.value(), ours.size()), (symbol.st_value(LE), symbol.st_size(LE)));
            assert_eq!((ours.kind().0, ours.binding().0), (symbol.st_type().0, symbol.st_bind().0));
            assert_eq!(ours.visibility().0, symbol.st_visibility().0);
            if let Ok(name) = theirs.symbol_name(LE, symbol) {
                assert_eq!(ours.name(), Ok(name));
            }
            if let (Ok(section), ..=1) = (theirs.symbol_section(LE, symbol, index), extensions) {
                assert_eq!(ours.section().map(|s| s.as_usize()), section.map(|s| s.0));
            }
        }
    }
}
