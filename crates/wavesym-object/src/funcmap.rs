//! An object's `.sqtt_funcmap`: the names of the markers that its code writes into a thread trace.
//!
//! ```
//! use wavesym_object::funcmap::{Funcmap, Problem};
//!
//! let funcmap = Funcmap::parse(b"U:1:load\nP:2:tile\nR:2:extra_payload_count=1\nU:1:store\n");
//! assert_eq!(funcmap.get(2).unwrap().payload, 1);
//! assert_eq!(funcmap.get(1).unwrap().name, b"store");
//! assert_eq!(funcmap.warnings()[0].problem, Problem::Duplicate { id: 1, earlier_row: 1 });
//! ```

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use wavesym_elf::{Claims, ElfAddress};
use wavesym_grammar::funcmap::{EntryRow, FuncmapRow, Line, lines};
pub use wavesym_grammar::funcmap::{Kind, RowError};
pub use wavesym_grammar::marker::{ClockPacking, Marker};
use wavesym_isa::WaveSize;
use wavesym_names::demangle;

use crate::{CodeObject, Error};

const SECTION: &str = ".sqtt_funcmap";

/// A function, kernel, scope or point, with what the other rows and the symbols add to its row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FuncmapEntry<'a> {
    /// What it names.
    pub kind: Kind,
    /// The id in its markers; `None` for a kernel.
    pub id: Option<u32>,
    /// Its name, which for a function or kernel is mangled.
    pub name: &'a [u8],
    /// `file:line`, or an inline chain with the innermost first.
    pub location: Option<&'a [u8]>,
    /// Where the function or kernel starts, unless it was inlined everywhere.
    pub address: Option<ElfAddress>,
    /// How many records after each of its markers are data.
    pub payload: u32,
    /// Whether another linked module uses its id too.
    pub ambiguous: bool,
    /// Which of the linked modules it is from, counted from 0.
    pub module: usize,
    /// Its row's number, from 1.
    pub row: usize,
}

impl<'a> FuncmapEntry<'a> {
    /// Its name for people.
    pub fn demangled(&self) -> Cow<'a, str> {
        match (String::from_utf8_lossy(self.name), self.kind) {
            (Cow::Borrowed(symbol), Kind::Function | Kind::Kernel) => demangle(symbol),
            (name, _) => name,
        }
    }
}

/// Something wrong with one row. The rest of the funcmap stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("funcmap row {row} {problem}")]
pub struct Warning {
    /// The row's number, from 1.
    pub row: usize,
    /// What is wrong with it.
    pub problem: Problem,
}

/// What is wrong with a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// It does not parse.
    #[error("is skipped: {0}")]
    Syntax(RowError),
    /// Its module has used its id before.
    #[error("has the duplicate id {id}, and replaces row {earlier_row}")]
    Duplicate {
        /// The id.
        id: u32,
        /// The row that loses it.
        earlier_row: usize,
    },
    /// Another module has used its id before.
    #[error("makes id {id} ambiguous: row {earlier_row}, of another linked module, has it too")]
    Ambiguous {
        /// The id.
        id: u32,
        /// The other module's row.
        earlier_row: usize,
    },
    /// It gives a payload to this id, which no row names.
    #[error("is skipped: it gives a payload to id {0}, which has no row")]
    NoEntry(u32),
    /// It gives a wave size that is neither 32 nor 64.
    #[error("is skipped: no wave has {0} lanes")]
    WaveSize(u32),
    /// It is the first past the most rows that are read, 1,048,576.
    #[error("and all after it are skipped: they are past the limit of {MOST_ROWS} rows")]
    TooMany,
}

/// A row of four bytes takes about 100 bytes of memory, and a compressed file can hold a billion.
const MOST_ROWS: usize = 1 << 20;

/// The entries of a funcmap, in row order and by id.
#[derive(Clone, Debug, Default)]
pub struct Funcmap<'a> {
    entries: Vec<FuncmapEntry<'a>>,
    /// Each id and its entry's index, in that order; only each module's last entry for an id.
    by_id: Vec<(u32, usize)>,
    wave_size: Option<WaveSize>,
    clock: ClockPacking,
    warnings: Vec<Warning>,
}

impl<'a> Funcmap<'a> {
    /// Parses a section on its own, so no entry has an address.
    pub fn parse(section: &'a [u8]) -> Self {
        Self::from_sections(&[section])
    }

    /// Joins sections as a linker would.
    fn from_sections(sections: &[&'a [u8]]) -> Self {
        let mut funcmap = Self::default();
        let mut payloads = Vec::new();
        let mut next = (0, 0);
        'sections: for section in sections {
            let (rows_before, first_module) = next;
            for Line { number, module, row: parsed } in lines(section) {
                let (row, module) = (rows_before + number, first_module + module);
                if row > MOST_ROWS {
                    funcmap.warn(row, Problem::TooMany);
                    break 'sections;
                }
                match parsed {
                    Ok(FuncmapRow::Entry(entry)) => funcmap.push(entry, row, module),
                    Ok(FuncmapRow::Payload { id, count }) => {
                        payloads.push((row, module, id, count))
                    }
                    Ok(FuncmapRow::Clock(clock)) => funcmap.clock = clock,
                    Ok(FuncmapRow::WaveSize(lanes)) => match WaveSize::from_lanes(lanes) {
                        None => funcmap.warn(row, Problem::WaveSize(lanes)),
                        size => funcmap.wave_size = size,
                    },
                    Err(error) => funcmap.warn(row, Problem::Syntax(error)),
                }
                next = (row, module + 1);
            }
        }
        funcmap.index();
        for (row, module, id, count) in payloads {
            match funcmap.payload_owner(id, module) {
                Some(entry) => entry.payload = count,
                None => funcmap.warn(row, Problem::NoEntry(id)),
            }
        }
        funcmap.warnings.sort_by_key(|warning| warning.row);
        funcmap
    }

    fn push(&mut self, entry: EntryRow<'a>, row: usize, module: usize) {
        let EntryRow { kind, id, name, location } = entry;
        self.by_id.extend(id.map(|id| (id, self.entries.len())));
        let (address, payload, ambiguous) = (None, 0, false);
        let entry =
            FuncmapEntry { kind, id, name, location, address, payload, ambiguous, module, row };
        self.entries.push(entry);
    }

    fn warn(&mut self, row: usize, problem: Problem) {
        self.warnings.push(Warning { row, problem });
    }

    /// Sorts the ids, and resolves duplicates and ambiguities among them.
    fn index(&mut self) {
        let Self { entries, by_id, warnings, .. } = self;
        // The compiler writes a few ascending runs, which the stable sort only has to merge.
        by_id.sort_by_key(|&(id, _)| id);
        by_id.dedup_by(|&mut (id, index), (earlier_id, earlier_index)| {
            let pair = entries.get_disjoint_mut([*earlier_index, index]);
            let (true, Ok([earlier, later])) = (id == *earlier_id, pair) else { return false };
            let (earlier_row, replaces) = (earlier.row, earlier.module == later.module);
            let problem = if replaces {
                *earlier_index = index;
                Problem::Duplicate { id, earlier_row }
            } else {
                earlier.ambiguous = true;
                Problem::Ambiguous { id, earlier_row }
            };
            later.ambiguous = earlier.ambiguous;
            warnings.push(Warning { row: later.row, problem });
            replaces
        });
    }

    fn indices(&self, id: u32) -> &[(u32, usize)] {
        let start = self.by_id.partition_point(|&(other, _)| other < id);
        let end = self.by_id.partition_point(|&(other, _)| other <= id);
        self.by_id.get(start..end).unwrap_or_default()
    }

    /// The entry that an `R` row means: its own module's, or else the last with the id.
    fn payload_owner(&mut self, id: u32, module: usize) -> Option<&mut FuncmapEntry<'a>> {
        let indices = self.indices(id);
        let module_at = |&(_, index): &(u32, usize)| self.entries.get(index).map(|e| e.module);
        let own = indices.binary_search_by_key(&Some(module), module_at).ok();
        let &(_, index) = own.map_or(indices.last(), |at| indices.get(at))?;
        self.entries.get_mut(index)
    }

    /// Every entry in row order, those that lost their id to a later row included.
    pub fn entries(&self) -> &[FuncmapEntry<'a>] {
        &self.entries
    }

    /// The last entry with this id. If it is [ambiguous](FuncmapEntry::ambiguous), see
    /// [`Self::all`].
    pub fn get(&self, id: u32) -> Option<&FuncmapEntry<'a>> {
        self.all(id).next_back()
    }

    /// What each linked module that uses this id means by it.
    pub fn all(&self, id: u32) -> impl DoubleEndedIterator<Item = &FuncmapEntry<'a>> + Clone {
        self.indices(id).iter().filter_map(|&(_, index)| self.entries.get(index))
    }

    /// The ids in use, ascending.
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.by_id.chunk_by(|a, b| a.0 == b.0).filter_map(|run| Some(run.first()?.0))
    }

    /// The wave size, which only a build with address tracing states.
    pub fn wave_size(&self) -> Option<WaveSize> {
        self.wave_size
    }

    /// The clock bits in each marker word.
    pub fn clock(&self) -> ClockPacking {
        self.clock
    }

    /// Reads a word of a thread trace: its marker, and the clock bits that it has, if any.
    pub fn marker(&self, word: u32) -> (Marker, Option<u32>) {
        self.clock.unpack(word, |id| self.get(id).is_some())
    }

    /// What is wrong with its rows, in row order.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl<'a> CodeObject<'a> {
    /// Parses its funcmap. `None` means that it has no such section, and so was not instrumented.
    pub fn funcmap(&self) -> Result<Option<Funcmap<'a>>, Error> {
        let mut claims = Claims::new(self.elf());
        let sections = self.elf().sections_named(SECTION).map(|section| claims.data(&section?));
        let sections = sections.collect::<Result<Vec<_>, _>>()?;
        if sections.is_empty() {
            return Ok(None);
        }
        let mut funcmap = Funcmap::from_sections(&sections);
        let is_code =
            |entry: &&mut FuncmapEntry<'_>| matches!(entry.kind, Kind::Function | Kind::Kernel);
        for entry in funcmap.entries.iter_mut().filter(is_code) {
            let symbol = str::from_utf8(entry.name).ok();
            entry.address = symbol.and_then(|symbol| Some(self.function_named(symbol)?.address()));
        }
        Ok(Some(funcmap))
    }
}
