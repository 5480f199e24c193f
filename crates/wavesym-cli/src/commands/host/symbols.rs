//! A binary's symbols, with their places and line rows.

use anyhow::{Result, ensure};
use wavesym::host::{LineTable, Row as LineRow, Symbol};
use wavesym::{DwarfError, ElfAddress, Frame};

use super::Listing;
use crate::console::Console;
use crate::output::{Row, Shown, Style, Text};

/// A thread lists this many at a time.
const SYMBOLS_PER_PIECE: usize = 256;

/// A piece with more line rows is printed as it is written.
const HELD_ROWS: u64 = 100_000;
/// A program counts as having this many rows: a linker may fold hundreds of functions of a small one.
const LEAST_ROWS: usize = 1 << 17;

/// A symbol, with those of its parts that pass the filters.
struct Entry<'a> {
    symbol: Symbol<'a>,
    place: Option<Frame<'a>>,
    inlined: Vec<Frame<'a>>,
    breakpoints: Vec<ElfAddress>,
    rows: Vec<LineRow<'a>>,
}

impl Listing<'_> {
    pub(super) fn symbols(&self, console: &mut Console) -> Result<()> {
        let table = self.args.lines.then(|| self.binary.line_table()).transpose();
        let (table, mut damage) = table.map_or_else(|cause| (None, Some(cause)), |ok| (ok, None));
        let symbols = self.binary.symbols().filter(|symbol| self.args.all || symbol.size() > 0);
        let symbols: Vec<_> = symbols.collect();
        if let Some(table) = &table {
            self.check_overlap(&symbols, table, console.limits().shared_code)?;
        }
        let json = console.json();
        let render = |symbols: &&[Symbol], text: &mut Text| {
            let mut damage = None;
            for &symbol in *symbols {
                match self.entry(symbol, table.as_ref(), &mut damage) {
                    Some(entry) if json => _ = text.row(|row| self.entry_row(&entry, row)),
                    Some(entry) => entry_lines(&entry, text),
                    None => {}
                }
            }
            damage
        };
        if !json {
            self.heading(console);
            if symbols.is_empty() {
                console.push("  no symbols\n");
            }
        }
        let pieces: Vec<_> = symbols.chunks(SYMBOLS_PER_PIECE).collect();
        let may_fit =
            |piece: &&[Symbol]| table.as_ref().is_none_or(|it| rows_of(piece, it) <= HELD_ROWS);
        console.in_order_if(&pieces, may_fit, render, |_, found| damage = damage.or(found))?;
        self.report(damage, console);
        Ok(())
    }

    /// Each symbol lists the rows that it covers, and any number of symbols can cover the same.
    fn check_overlap(&self, symbols: &[Symbol], table: &LineTable, limit: u64) -> Result<()> {
        ensure!(
            rows_of(symbols, table)
                <= limit.saturating_mul(table.rows().len().max(LEAST_ROWS) as u64),
            "{}: its functions overlap, and list its lines more often than the `shared_code` limit \
             of {limit} times; leave out --lines, or raise the limit",
            self.binary.path().display()
        );
        Ok(())
    }

    fn entry<'a>(
        &self,
        symbol: Symbol<'a>,
        table: Option<&LineTable<'a>>,
        damage: &mut Option<DwarfError>,
    ) -> Option<Entry<'a>> {
        let rows = table.iter().flat_map(|table| table.rows_of(&symbol));
        let rows: Vec<_> = rows.filter(|row| self.filters.admit_row(&symbol, row)).collect();
        if rows.is_empty() && !self.filters.admit_symbol(&symbol) {
            return None;
        }
        let frames = symbol.frames().map_err(|cause| *damage = Some(cause)).unwrap_or_default();
        let mut inlined: Vec<_> = frames.collect();
        let place = inlined.pop();
        inlined.retain(|frame| self.filters.admit_frame(&symbol, frame));
        let breakpoints = table.map(|table| table.entry_breakpoints(&symbol)).unwrap_or_default();
        Some(Entry { symbol, place, inlined, breakpoints, rows })
    }

    fn entry_row(
        &self,
        Entry { symbol, place, inlined, breakpoints, rows }: &Entry,
        row: &mut Row,
    ) {
        row.field("binary", Shown(self.binary.path().display()));
        row.field("symbol", symbol.symbol()).field("name", symbol.name());
        row.field("address", symbol.address().0).field("size", symbol.size());
        row.field("section", symbol.section().and_then(|section| section.name()).as_deref());
        row.field("file", place.and_then(|frame| frame.file()));
        row.field("line", place.map(|frame| frame.line()));
        row.field("load_address", self.loaded.map(|loaded| loaded.load_address));
        row.field("kind", if symbol.is_function() { "function" } else { "variable" });
        row.field("binding", Shown(symbol.binding()))
            .field("visibility", Shown(symbol.visibility()));
        row.objects("inlined", inlined, |row, frame| _ = row.frame(frame));
        if self.args.lines {
            row.values("breakpoints", breakpoints.iter().map(|address| address.0));
            row.objects("lines", rows, |row, line| {
                row.field("address", line.address.0).field("size", line.end.0 - line.address.0);
                row.field("file", line.file).field("line", line.line).field("column", line.column);
                row.field("discriminator", line.discriminator)
                    .field("statement", line.is_statement);
            });
        }
    }
}

fn rows_of(symbols: &[Symbol], table: &LineTable) -> u64 {
    symbols.iter().map(|symbol| table.count_in(symbol) as u64).sum()
}

/// Rows are printed as they come, so the columns have fixed widths.
fn entry_lines(Entry { symbol, place, breakpoints, rows, .. }: &Entry, text: &mut Text) {
    let section = symbol.section().and_then(|section| section.name()).unwrap_or_default();
    text.styled(Style::Address, format_args!("  {:#010x}", symbol.address()));
    text.show(format_args!(" {:>7}  {section:<12} ", symbol.size()));
    text.style(Style::Function).name(symbol.name()).style(Style::Plain);
    if let Some(frame) = place {
        text.push("  ").location(frame);
    }
    text.push("\n");
    for address in breakpoints {
        text.line(format_args!("    {address:#010x}  entry breakpoint"));
    }
    for LineRow { address, end, file, line, .. } in rows {
        let (size, file) = (end.0 - address.0, file.unwrap_or_default());
        text.line(format_args!("    {address:#010x} {size:>5}  {file}:{line}"));
    }
}
