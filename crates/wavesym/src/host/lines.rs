//! Line rows, of a whole binary and of each function.

use std::collections::HashSet;

use super::{Binary, LineRow, Symbol};
use crate::{DwarfError, ElfAddress, Error, Limits};

/// Every line row of a [`Binary`].
#[derive(Clone, Debug, Default)]
pub struct LineTable<'a>(Vec<LineRow<'a>>);

impl Binary {
    /// Decodes all its line tables, which lookups never need. Keep the result: it is not cached.
    pub fn line_table(&self) -> Result<LineTable<'_>, DwarfError> {
        let mut rows = self.dwarf().map_or(Ok(Vec::new()), |dwarf| dwarf.rows())?;
        rows.retain(|row| row.file.is_some());
        Ok(LineTable(rows))
    }
}

impl<'a> LineTable<'a> {
    /// The rows that name a file, by address.
    pub fn rows(&self) -> &[LineRow<'a>] {
        &self.0
    }

    /// The rows inside `function`, none reaching past it, without repeats of a file and line at
    /// one address.
    pub fn rows_of(&self, function: &Symbol) -> impl Iterator<Item = LineRow<'a>> + use<'a, '_> {
        let end = function.range().end;
        self.inside(function).chunk_by(|a, b| a.address == b.address).flat_map(move |rows| {
            let mut seen = HashSet::new();
            let new =
                rows.iter().filter(move |row| rows.len() == 1 || seen.insert((row.file, row.line)));
            new.copied().map(move |mut row| {
                row.end = row.end.min(end);
                row
            })
        })
    }

    /// Where a debugger stops on entering `function`: where the compiler marks the end of the
    /// prologue, or else at its second row, or else at its start.
    pub fn entry_breakpoints(&self, function: &Symbol) -> Vec<ElfAddress> {
        let rows = self.inside(function);
        let mut marked: Vec<_> =
            rows.iter().filter(|row| row.ends_prologue).map(|row| row.address).collect();
        marked.dedup();
        if marked.is_empty() && function.is_function() {
            marked.push(rows.get(1).map_or(function.address(), |row| row.address));
        }
        marked
    }

    /// Refuses to list the rows of `functions` if they overlap too much. Each lists the rows that it
    /// covers, and any number of them can cover the same.
    pub fn check_overlap(&self, functions: &[Symbol], limits: &Limits) -> Result<(), Error> {
        // A linker may fold hundreds of a small program's functions into one.
        const LEAST_ROWS: usize = 1 << 17;
        let listed: u64 = functions.iter().map(|function| self.inside(function).len() as u64).sum();
        let limit = limits.shared_code;
        match functions.first() {
            Some(first) if listed > limit.saturating_mul(self.0.len().max(LEAST_ROWS) as u64) => {
                Err(Error::SharedLines { path: first.binary().path().into(), limit })
            }
            _ => Ok(()),
        }
    }

    fn inside(&self, symbol: &Symbol) -> &[LineRow<'a>] {
        let position = |address| self.0.partition_point(|row| row.address < address);
        let range = symbol.range();
        if symbol.is_function() { &self.0[position(range.start)..position(range.end)] } else { &[] }
    }
}
