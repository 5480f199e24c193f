//! A binary's symbols, with their places and line rows.

use anyhow::Result;
use wavesym::host::{LineRow, LineTable, Symbol};
use wavesym::internal::parallel;
use wavesym::{DwarfError, ElfAddress, Frame};

use super::Listing;
use crate::console::Console;
use crate::output::{JsonLines, Row, Shown, Style, Text};

/// A symbol, with those of its parts that pass the filters.
struct ListedSymbol<'a> {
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
            table.check_overlap(&symbols, &console.limits())?;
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
        let pieces = parallel::batches(&symbols, 8 * parallel::SMALL_ITEMS, |_| 1);
        console.in_order(&pieces, render, |_, found| damage = damage.or(found))?;
        self.report(damage, console);
        Ok(())
    }

    fn entry<'a>(
        &self,
        symbol: Symbol<'a>,
        table: Option<&LineTable<'a>>,
        damage: &mut Option<DwarfError>,
    ) -> Option<ListedSymbol<'a>> {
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
        Some(ListedSymbol { symbol, place, inlined, breakpoints, rows })
    }

    fn entry_row(
        &self,
        ListedSymbol { symbol, place, inlined, breakpoints, rows }: &ListedSymbol,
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

/// Rows are printed as they come, so the columns have fixed widths.
fn entry_lines(
    ListedSymbol { symbol, place, breakpoints, rows, .. }: &ListedSymbol,
    text: &mut Text,
) {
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
