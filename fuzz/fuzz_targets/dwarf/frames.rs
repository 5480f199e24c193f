//! On sound debug info of any shape, our frames are the addr2line crate's and the generator's own.

#[path = "../../../crates/wavesym-dwarf/tests/it/program.rs"]
mod program;

use gimli::{EndianSlice, LittleEndian};
use wavesym_dwarf::{Dwarf, Limits};
use wavesym_elf::{Elf, ElfAddress};

pub(crate) fn check(dice: &[u8]) {
    let Ok(program) = program::generate(dice) else { return };
    let elf = Elf::parse(&program.elf).unwrap();
    let dwarf = Dwarf::new(elf, Limits::default());
    let section = |id: gimli::SectionId| {
        let data = elf.section_named(id.name())?.map(|section| section.data()).transpose()?;
        Ok::<_, wavesym_elf::Error>(EndianSlice::new(data.unwrap_or_default(), LittleEndian))
    };
    let peer = addr2line::Context::from_dwarf(gimli::Dwarf::load(section).unwrap()).unwrap();
    let spell = |name: Option<&str>, file: Option<&str>, line: u32, column: u32| {
        format!("{} {}:{line}:{column}", name.unwrap_or(""), file.unwrap_or(""))
    };

    let end = program.frames.iter().rposition(|frames| !frames.is_empty()).unwrap_or(0);
    for (address, expected) in (0..).zip(&program.frames).take(end + 8) {
        let ours = dwarf.frames(ElfAddress(address)).unwrap();
        let ours: Vec<_> =
            ours.map(|f| spell(f.linkage_name(), f.file(), f.line(), f.column())).collect();
        assert_eq!(&ours, expected, "at {address}");

        let mut frames = peer.find_frames(address).skip_all_loads().unwrap();
        let theirs = std::iter::from_fn(|| frames.next().unwrap()).map(|frame| {
            let name = frame.function.as_ref().map(|function| function.raw_name().unwrap());
            let (file, line, column) =
                frame.location.map_or((None, None, None), |at| (at.file, at.line, at.column));
            spell(name.as_deref(), file, line.unwrap_or(0), column.unwrap_or(0))
        });
        assert_eq!(ours, theirs.collect::<Vec<_>>(), "at {address}");
    }
}
