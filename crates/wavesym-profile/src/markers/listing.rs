//! The copies of funcmaps in a trace's `code.json`.

use std::collections::BTreeMap;
use std::fmt::Write;

use wavesym::ElfAddress;
use wavesym::funcmap::{ClockPacking, Funcmap, Kind};
use wavesym_grammar::funcmap::{EntryRow, FuncmapRow};

use super::Funcmaps;
use super::files::cells;
use crate::read::Result;
use crate::read::json::Reader;

/// One object's part of a `code.json`, turned back into the section that it came from.
#[derive(Default)]
struct Section {
    rows: String,
    /// The `M` and `R` rows, which go last.
    settings: String,
    /// The ids of the module being written. An id that comes again starts the next one.
    ids: foldhash::HashSet<u32>,
    kernels: Vec<(String, ElfAddress)>,
}

impl Section {
    fn add(&mut self, table: &str, cells: &[String]) -> Option<()> {
        let row = match (table, cells) {
            ("sqtt_funcmap_layout", [bits, shift, ..]) => {
                FuncmapRow::Clock(ClockPacking::new(bits.parse().ok()?, shift.parse().ok()?)?)
            }
            ("sqtt_funcmap_payloads", [id, count, ..]) => {
                FuncmapRow::Payload { id: id.parse().ok()?, count: count.parse().ok()? }
            }
            ("sqtt_funcmap", [id, kind, name, rest @ ..]) => {
                let kind = Kind::from_letter(kind.chars().next()?)?;
                let id = if kind == Kind::Kernel { None } else { Some(id.parse().ok()?) };
                let address = rest.get(1).and_then(|address| address.parse().ok());
                match id {
                    None => self.kernels.extend(address.map(|at| (name.clone(), ElfAddress(at)))),
                    Some(id) if self.ids.insert(id) => {}
                    Some(id) => {
                        self.ids = [id].into_iter().collect();
                        self.rows.push('\0');
                    }
                }
                let location = rest.first().map(String::as_bytes);
                FuncmapRow::Entry(EntryRow { kind, id, name: name.as_bytes(), location })
            }
            _ => return None,
        };
        let rows =
            if matches!(row, FuncmapRow::Entry(_)) { &mut self.rows } else { &mut self.settings };
        writeln!(rows, "{row}").ok()
    }
}

impl Funcmaps {
    /// Adds the funcmaps that a `code.json` has copies of.
    pub(super) fn read_listing(&mut self, origin: &str, mut json: Reader<'_>) -> Result<()> {
        let mut sections = BTreeMap::<u64, Section>::new();
        json.object(|json, table| match table {
            "sqtt_funcmap" | "sqtt_funcmap_layout" | "sqtt_funcmap_payloads"
                if json.peek()? == b'[' =>
            {
                json.array(|json| {
                    let added = cells(json)?.split_first().and_then(|(object, cells)| {
                        sections.entry(object.parse().ok()?).or_default().add(table, cells)
                    });
                    added.ok_or_else(|| json.expected("a funcmap's row"))
                })
            }
            _ => json.skip(),
        })?;
        json.finish()?;
        for (id, Section { rows, settings, kernels, .. }) in sections {
            let rows = rows + &settings;
            let kernels = kernels.iter().map(|(symbol, address)| (symbol.as_str(), *address));
            let origin = format!("object {id} of {origin}");
            self.add_funcmap(origin, Some(id), &Funcmap::parse(rows.as_bytes()), true, kernels);
        }
        Ok(())
    }
}
