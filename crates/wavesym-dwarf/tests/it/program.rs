//! Writes the debug info of made-up programs, and knows the frames at each of their addresses.
//!
//! The `dwarf` fuzz target uses this too.

use std::ops::Range;

use arbitrary::{Result, Unstructured};
use gimli::write::{
    self, Address, AttributeValue, DebugInfoRef, EndianVec, FileId, LineProgram, LineString,
    RangeList, Sections, Unit, UnitEntryId, UnitId,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};
use object::{Architecture, BinaryFormat, Endianness, SectionKind};

/// All code lies below this address.
pub(crate) const CODE_SIZE: u64 = 0x1000;

pub(crate) struct Program {
    pub(crate) elf: Vec<u8>,
    /// By address, each frame as `NAME FILE:LINE:COLUMN`, innermost first.
    pub(crate) frames: Vec<Vec<String>>,
}

/// An ELF file with this debug info, and code from address 0 on.
pub(crate) fn elf_with(dwarf: &mut write::Dwarf) -> Vec<u8> {
    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    dwarf.write(&mut sections).unwrap();
    let mut contents = Vec::new();
    let collect = |id: gimli::SectionId, bytes: &EndianVec<_>| {
        contents.push((id.name(), bytes.slice().to_vec()));
        Ok::<_, ()>(())
    };
    sections.for_each(collect).unwrap();
    elf_of(&contents)
}

pub(crate) fn elf_of(sections: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut elf =
        object::write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let mut add = |name: &str, kind, bytes: &[u8]| {
        let section = elf.add_section(Vec::new(), name.into(), kind);
        elf.append_section_data(section, bytes, 1);
    };
    add(".text", SectionKind::Text, &[0; CODE_SIZE as usize]);
    sections.iter().for_each(|(name, bytes)| add(name, SectionKind::Debug, bytes));
    let mut bytes = Vec::new();
    elf.emit(&mut bytes).unwrap();
    bytes
}

pub(crate) fn set_ranges(unit: &mut Unit, entry: UnitEntryId, ranges: &[Range<u64>]) {
    // A unit's low address would become the base of every list in it.
    if let ([only], false) = (ranges, entry == unit.root()) {
        let entry = unit.get_mut(entry);
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(only.start)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(only.end - only.start));
    } else {
        let list = ranges.iter().map(|range| write::Range::StartLength {
            begin: Address::Constant(range.start),
            length: range.end - range.start,
        });
        let list = unit.ranges.add(RangeList(list.collect()));
        unit.get_mut(entry).set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }
}

pub(crate) fn generate(bytes: &[u8]) -> Result<Program> {
    let mut writer = Writer {
        dice: Unstructured::new(bytes),
        dwarf: write::Dwarf::new(),
        files: Vec::new(),
        declarations: Vec::new(),
        stacks: vec![Stack::default(); CODE_SIZE as usize],
        step: 1,
        next: 0,
    };
    for _ in 0..writer.dice.int_in_range(1..=3)? {
        writer.unit()?;
    }
    let frames = writer.stacks.iter().map(Stack::frames).collect();
    Ok(Program { elf: elf_with(&mut writer.dwarf), frames })
}

/// What is known at one address, outermost first.
#[derive(Clone, Default)]
struct Stack {
    names: Vec<String>,
    calls: Vec<String>,
    row: Option<String>,
}

impl Stack {
    fn frames(&self) -> Vec<String> {
        if self.names.is_empty() {
            return self.row.iter().map(|place| format!(" {place}")).collect();
        }
        let places =
            self.calls.iter().map(String::as_str).chain([self.row.as_deref().unwrap_or(":0:0")]);
        let mut frames: Vec<_> =
            self.names.iter().zip(places).map(|(name, place)| format!("{name} {place}")).collect();
        frames.reverse();
        frames
    }
}

struct Writer<'a> {
    dice: Unstructured<'a>,
    dwarf: write::Dwarf,
    /// Those of the current unit, with their whole paths.
    files: Vec<(FileId, &'static str)>,
    declarations: Vec<(UnitId, UnitEntryId, String)>,
    stacks: Vec<Stack>,
    /// The length of an instruction.
    step: u64,
    /// The first address that is still free.
    next: u64,
}

impl Writer<'_> {
    fn unit(&mut self) -> Result<()> {
        let format = *self.dice.choose(&[Format::Dwarf32, Format::Dwarf64])?;
        let encoding =
            Encoding { version: self.dice.int_in_range(2..=5)?, format, address_size: 8 };
        self.step = *self.dice.choose(&[1, 4])?;
        let line_encoding =
            LineEncoding { minimum_instruction_length: self.step as u8, ..Default::default() };
        let text = |text: &str| LineString::String(text.into());
        let mut lines =
            LineProgram::new(encoding, line_encoding, text("/build"), None, text("main.c"), None);
        self.files.clear();
        for (folder, name, path) in [
            ("/build", "main.c", "/build/main.c"),
            ("lib", "util.h", "/build/lib/util.h"),
            ("/usr/", "std.h", "/usr/std.h"),
            ("lib", "/opt/far.h", "/opt/far.h"),
        ] {
            let folder = lines.add_directory(text(folder));
            self.files.push((lines.add_file(text(name), folder, None), path));
        }
        let unit = self.dwarf.units.add(Unit::new(encoding, lines));
        let root = self.dwarf.units.get(unit).root();
        self.set(unit, root, gimli::DW_AT_comp_dir, AttributeValue::String("/build".into()));

        let mut all = Vec::new();
        for _ in 0..self.dice.int_in_range(1..=4)? {
            all.extend(self.function(unit, root, true)?);
        }
        set_ranges(self.dwarf.units.get_mut(unit), root, &all);
        Ok(())
    }

    /// Writes a function and its lines, and gives its ranges and those of one nested in it.
    fn function(
        &mut self,
        unit: UnitId,
        parent: UnitEntryId,
        may_nest: bool,
    ) -> Result<Vec<Range<u64>>> {
        let mut ranges = Vec::new();
        for _ in 0..self.dice.int_in_range(1..=2)? {
            let start = self.next + self.dice.int_in_range(0..=2)? * self.step;
            self.next = start + self.dice.int_in_range(1..=18)? * self.step;
            ranges.push(start..self.next);
            if self.dice.ratio(7, 8)? {
                self.sequence(unit, start..self.next)?;
            }
        }
        if self.dice.ratio(1, 8)? {
            return Ok(ranges);
        }
        let entry = self.scope(unit, parent, gimli::DW_TAG_subprogram, &ranges)?;
        let nested = may_nest && self.dice.ratio(1, 4)?;
        let nested = if nested { self.function(unit, entry, false)? } else { Vec::new() };
        self.calls(unit, entry, &ranges, 4)?;
        Ok([ranges, nested].concat())
    }

    fn sequence(&mut self, unit: UnitId, range: Range<u64>) -> Result<()> {
        let start = Some(Address::Constant(range.start));
        self.dwarf.units.get_mut(unit).line_program.begin_sequence(start);
        let (mut address, mut repeats) = (range.start, 0);
        while address < range.end {
            let (file, line, column, place) = self.place()?;
            let lines = &mut self.dwarf.units.get_mut(unit).line_program;
            let row = lines.row();
            (row.address_offset, row.file, row.line, row.column) =
                (address - range.start, file, line, column);
            (row.discriminator, row.is_statement, row.prologue_end) =
                (column % 3, line % 2 == 0, column == 1);
            lines.generate_row();
            (address..range.end).for_each(|at| self.stacks[at as usize].row = Some(place.clone()));
            let instructions = self.dice.int_in_range(u64::from(repeats > 1)..=20)?;
            repeats = if instructions == 0 { repeats + 1 } else { 0 };
            address +=
                if instructions < 16 { instructions.div_ceil(4) } else { instructions } * self.step;
        }
        self.dwarf.units.get_mut(unit).line_program.end_sequence(range.end - range.start);
        Ok(())
    }

    /// Shares out `ranges` among two inlined calls and the caller's own code.
    fn calls(
        &mut self,
        unit: UnitId,
        mut parent: UnitEntryId,
        ranges: &[Range<u64>],
        depth: u32,
    ) -> Result<()> {
        let mut shares = [Vec::new(), Vec::new(), Vec::new()];
        for range in ranges {
            let mut start = range.start;
            while start < range.end && depth > 0 {
                let end = range.end.min(start + self.step * (8 - self.dice.int_in_range(0..=7)?));
                shares[self.dice.choose_index(3)?].push(start..end);
                start = end;
            }
        }
        for share in shares[1..].iter().filter(|share| !share.is_empty()) {
            if self.dice.ratio(1, 4)? {
                parent = self.dwarf.units.get_mut(unit).add(parent, gimli::DW_TAG_lexical_block);
            }
            let call = self.scope(unit, parent, gimli::DW_TAG_inlined_subroutine, share)?;
            let (file, line, column, place) = self.place()?;
            self.set(unit, call, gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
            self.set(unit, call, gimli::DW_AT_call_line, AttributeValue::Udata(line));
            self.set(unit, call, gimli::DW_AT_call_column, AttributeValue::Udata(column));
            for address in share.iter().cloned().flatten() {
                self.stacks[address as usize].calls.push(place.clone());
            }
            self.calls(unit, call, share, depth - 1)?;
        }
        Ok(())
    }

    /// Adds an entry with code, which is named by a reference to this unit or an earlier one.
    fn scope(
        &mut self,
        unit: UnitId,
        parent: UnitEntryId,
        tag: gimli::DwTag,
        ranges: &[Range<u64>],
    ) -> Result<UnitEntryId> {
        if self.declarations.is_empty() || self.dice.ratio(1, 3)? {
            self.declare(unit)?;
        }
        let (home, origin, name) = self.dice.choose(&self.declarations)?.clone();
        let entry = self.dwarf.units.get_mut(unit).add(parent, tag);
        let origin = match home == unit {
            true => AttributeValue::UnitRef(origin),
            false => AttributeValue::DebugInfoRef(DebugInfoRef::Entry(home, origin)),
        };
        self.set(unit, entry, gimli::DW_AT_abstract_origin, origin);
        set_ranges(self.dwarf.units.get_mut(unit), entry, ranges);
        for address in ranges.iter().cloned().flatten() {
            self.stacks[address as usize].names.push(name.clone());
        }
        Ok(entry)
    }

    fn declare(&mut self, unit: UnitId) -> Result<()> {
        let add = |dwarf: &mut write::Dwarf| {
            let unit = dwarf.units.get_mut(unit);
            unit.add(unit.root(), gimli::DW_TAG_subprogram)
        };
        let (mut entry, mut name) = (add(&mut self.dwarf), format!("f{}", self.declarations.len()));
        self.set(unit, entry, gimli::DW_AT_name, AttributeValue::String(name.clone().into()));
        if self.dice.arbitrary()? {
            name = format!("_Z{}{name}v", name.len());
            let text = AttributeValue::StringRef(self.dwarf.strings.add(name.as_str()));
            self.set(unit, entry, gimli::DW_AT_linkage_name, text);
        }
        if self.dice.arbitrary()? {
            let declaration = std::mem::replace(&mut entry, add(&mut self.dwarf));
            self.set(unit, entry, gimli::DW_AT_specification, AttributeValue::UnitRef(declaration));
        }
        self.declarations.push((unit, entry, name));
        Ok(())
    }

    fn place(&mut self) -> Result<(FileId, u64, u64, String)> {
        let (file, path) = *self.dice.choose(&self.files)?;
        let line = self.dice.int_in_range(0..=6)? * self.dice.choose(&[1, 1, 70_000])?;
        // Other readers drop the column of a row that has no line.
        let column = if line == 0 { 0 } else { self.dice.int_in_range(0..=200)? };
        Ok((file, line, column, format!("{path}:{line}:{column}")))
    }

    fn set(&mut self, unit: UnitId, entry: UnitEntryId, name: gimli::DwAt, value: AttributeValue) {
        self.dwarf.units.get_mut(unit).get_mut(entry).set(name, value);
    }
}
