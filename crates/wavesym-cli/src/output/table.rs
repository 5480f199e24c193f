//! Tables for people: each column as wide as its widest cell.

use std::fmt::Display;
use std::io;

use super::{Style, Text};
use crate::console::Console;

/// One giant name should not push every other row's later columns off the screen.
const WIDEST_COLUMN: u8 = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Align {
    Left,
    Right,
}

/// A table in the making. Cells are added row by row, from left to right.
pub(crate) struct Table {
    columns: Vec<Column>,
    cells: Vec<Cell>,
    /// The text of all cells, already escaped.
    contents: Text,
}

struct Column {
    align: Align,
    width: u8,
}

/// A table can have millions of cells, so this is kept small.
struct Cell {
    /// In bytes.
    length: u32,
    /// In characters, up to [`WIDEST_COLUMN`].
    width: u8,
    style: Style,
}

impl Table {
    /// A table with these headings. Put the column with long names last.
    pub(crate) fn new(headings: &[(&str, Align)]) -> Self {
        let columns = headings.iter().map(|&(_, align)| Column { align, width: 0 }).collect();
        let mut table = Self { columns, cells: Vec::new(), contents: Text::new(false) };
        for (heading, _) in headings {
            table.styled(Style::Heading, heading);
        }
        table
    }

    pub(crate) fn cell(&mut self, value: impl Display) -> &mut Self {
        self.styled(Style::Plain, value)
    }

    /// A cell that shows `-` for what is unknown.
    pub(crate) fn maybe(&mut self, value: Option<impl Display>) -> &mut Self {
        match value {
            Some(value) => self.cell(value),
            None => self.styled(Style::Faint, "-"),
        }
    }

    pub(crate) fn styled(&mut self, style: Style, value: impl Display) -> &mut Self {
        let start = self.contents.as_bytes().len();
        let shown = &self.contents.show(value).as_bytes()[start..];
        let width = str::from_utf8(shown).map_or(shown.len(), |shown| shown.chars().count());
        let width = width.min(WIDEST_COLUMN.into()) as u8;
        let length = u32::try_from(shown.len()).unwrap_or(u32::MAX);
        self.contents.truncate(start + length as usize);
        let index = self.cells.len() % self.columns.len();
        self.columns[index].width = self.columns[index].width.max(width);
        self.cells.push(Cell { length, width, style });
        self
    }

    pub(crate) fn print(&self, console: &mut Console) -> io::Result<()> {
        self.print_rows(console, |_, _| ())
    }

    /// Prints it with one more column, which is not stored since every row may repeat a long name.
    pub(crate) fn print_with(
        &self,
        console: &mut Console,
        heading: &str,
        cells: impl Iterator<Item = (Style, String)>,
    ) -> io::Result<()> {
        let mut cells = std::iter::once((Style::Heading, heading.into())).chain(cells);
        self.print_rows(console, |text, owed| match cells.next() {
            Some((Style::Plain, cell)) => _ = text.spaces(owed).name(cell),
            Some((style, cell)) => _ = text.spaces(owed).styled(style, cell),
            None => {}
        })
    }

    /// `end_row` is told how many spaces come before another column.
    fn print_rows(
        &self,
        console: &mut Console,
        mut end_row: impl FnMut(&mut Text, usize),
    ) -> io::Result<()> {
        let mut start = 0;
        for row in self.cells.chunks(self.columns.len()) {
            // Padding is only written once text follows it, so that no line ends in spaces.
            let mut owed = 0;
            for (cell, column) in row.iter().zip(&self.columns) {
                let end = start + cell.length as usize;
                let padding = usize::from(column.width - cell.width);
                let before = if column.align == Align::Right { padding } else { 0 };
                owed += before;
                if cell.width > 0 {
                    let contents = &self.contents.as_bytes()[start..end];
                    console.spaces(std::mem::take(&mut owed));
                    match cell.style {
                        Style::Plain => console.raw(contents),
                        style => console.style(style).raw(contents).style(Style::Plain),
                    };
                }
                owed += padding - before + 2;
                start = end;
            }
            end_row(console, owed);
            console.push("\n");
            console.spill()?;
        }
        Ok(())
    }
}
