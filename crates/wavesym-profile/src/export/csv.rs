//! Totals as a table for spreadsheets.

use std::io::{self, Write};

use crate::report::{By, Cell, Rank, Report};

impl Report {
    /// Writes the [totals](Self::totals) of one kind as CSV, under their [columns](Self::columns).
    ///
    /// A name that a spreadsheet would run as a formula gets an apostrophe in front.
    pub fn write_csv(&self, by: By, rank: Rank, out: impl Write) -> io::Result<()> {
        let columns = self.columns(by);
        let mut out = io::BufWriter::new(out);
        writeln!(out, "{}", columns.names().collect::<Vec<_>>().join(","))?;
        for total in self.totals(by, rank) {
            for (index, cell) in columns.cells(&total).enumerate() {
                out.write_all(if index == 0 { b"" } else { b"," })?;
                match cell {
                    Cell::Null => {}
                    Cell::Bool(value) => write!(out, "{value}")?,
                    Cell::Integer(value) => write!(out, "{value}")?,
                    Cell::Float(value) => write!(out, "{value:.2}")?,
                    Cell::Text(text) => write_text(&super::printable(&text, &[]), &mut out)?,
                }
            }
            out.write_all(b"\n")?;
        }
        out.flush()
    }
}

/// Where the decimal mark is a comma, a spreadsheet splits rows at semicolons, inside these quotes
/// too. So what follows one may start a cell.
fn write_text(text: &str, out: &mut impl Write) -> io::Result<()> {
    const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    out.write_all(b"\"")?;
    for part in text.split_inclusive(';') {
        if part
            .trim_start_matches(|c: char| c == '"' || c.is_whitespace())
            .starts_with(FORMULA_SIGNS)
        {
            out.write_all(b"'")?;
        }
        out.write_all(part.replace('"', "\"\"").as_bytes())?;
    }
    out.write_all(b"\"")
}
