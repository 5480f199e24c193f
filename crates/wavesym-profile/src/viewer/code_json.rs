//! `code.json`: a row for each instruction, with its source and its counts.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::io::{self, Write};

use serde_json::{Value, json};
use wavesym::funcmap::Funcmap;
use wavesym::listing::Outline;
use wavesym::source::Sources;
use wavesym::{CodeObject, ElfAddress, Frame, Function};

use crate::export::json;
use crate::report::{Activity, Stall, Tally, Traced, Unit};

/// The version of rocprofv3's files that have this layout.
const VERSION: &str = "3.0.0";
const COLUMNS: [&str; 10] =
    ["ISA", "_", "LineNumber", "Source", "Codeobj", "Vaddr", "Hit", "Latency", "Stall", "Idle"];
const SAMPLE_COLUMNS: [&str; 3] = ["PC_Issued", "PC_Stalled", "Stall_Reasons"];
/// The key in a row's last cell that counts the samples which do not record whether their wave
/// issued, as with host-trap sampling. The viewer has no column for them.
pub(crate) const NOT_STOCHASTIC: &str = "untold";

/// Writes a `code.json` row by row.
pub struct CodeJson<W> {
    out: W,
    unit: Unit,
    rows: u64,
    /// The row being written, so that `out` is called once for each.
    line: Vec<u8>,
    /// The small tables that follow the rows.
    tables: serde_json::Map<String, Value>,
    source_files: BTreeSet<String>,
}

impl<W: Write> CodeJson<W> {
    /// Starts the listing for a thread trace.
    pub fn for_trace(out: W) -> io::Result<Self> {
        Self::new(out, Unit::Cycles)
    }

    pub(crate) fn new(mut out: W, unit: Unit) -> io::Result<Self> {
        out.write_all(br#"{"code":["#)?;
        let (line, tables, source_files) = Default::default();
        Ok(Self { out, unit, rows: 0, line, tables, source_files })
    }

    /// Lists the code of those functions that `keep` accepts, and copies the object's funcmap.
    /// `id` is what the trace calls the object; `keep` is given `None` for code in no function.
    /// With `sources`, the source files are read into that, from the debug info if it has them.
    ///
    /// Damaged debug info and a damaged funcmap are left out, with the reasons as the result.
    pub fn object(
        &mut self,
        id: u64,
        object: &CodeObject<'_>,
        sources: Option<&Sources>,
        mut keep: impl FnMut(Option<Function<'_>>) -> bool,
    ) -> io::Result<Vec<String>> {
        let mut text = [0; wavesym::isa::TEXT_CAPACITY];
        let mut source = String::new();
        let mut last_frames = Vec::new();
        let mut damage = None;
        for span in object.spans().filter(|span| keep(span.function())) {
            let start = span.range().start;
            if let Some(function) = span.function().filter(|f| f.code_range().start == start) {
                self.label(id, start, function.symbol(), function.name())?;
            }
            // The viewer needs a branch's number, and not its label.
            for line in Outline::EMPTY.lines(&span).map_err(io::Error::other)? {
                let frames = object.frames(line.address).map_err(|e| damage = Some(e)).ok();
                let each_frame = || frames.clone().into_iter().flatten();
                let places = each_frame().map(|frame| (frame.file(), frame.line()));
                // Most instructions are from the line of the one before.
                if !places.clone().eq(last_frames.iter().copied()) {
                    last_frames.clear();
                    last_frames.extend(places);
                    source.clear();
                    _ = frames.iter().try_for_each(|frames| write!(source, "{frames}"));
                    each_frame().for_each(|frame| self.note_source(&frame, sources));
                }
                let length = line.write(&mut text);
                let text = str::from_utf8(&text[..length]).unwrap_or_default();
                self.instruction(id, line.address, text, &source, &Tally::default())?;
            }
        }
        let lines = damage.map(|cause| format!("source lines are left out: {cause}"));
        let copied = object.funcmap().map(|found| found.map(|funcmap| self.funcmap(id, &funcmap)));
        let funcmap = copied.err().map(|cause| format!("the funcmap is left out: {cause}"));
        Ok(lines.into_iter().chain(funcmap).collect())
    }

    /// Adds the row that heads a function.
    pub(crate) fn label(
        &mut self,
        object: u64,
        at: ElfAddress,
        symbol: &str,
        name: &str,
    ) -> io::Result<()> {
        let kernel = json!({"address": at.0, "codeobj": object, "name": symbol, "demangled": name});
        self.append("kernels", kernel);
        self.instruction(object, at, &format!("; {symbol}"), name, &Tally::default())
    }

    /// Adds an instruction's row. `source` is its inline stack, as `a.h:2 -> k.hip:9`.
    pub(crate) fn instruction(
        &mut self,
        object: u64,
        at: ElfAddress,
        text: &str,
        source: &str,
        tally: &Tally,
    ) -> io::Result<()> {
        let line = &mut self.line;
        line.clear();
        line.extend_from_slice(if self.rows == 0 { b"\n" } else { b",\n" });
        let Traced { hits, stall, idle } = tally.traced();
        let latency = if self.unit == Unit::Cycles { tally.weight() } else { 0 };
        json::write(
            &mut *line,
            &(text, 0, self.rows, source, object, at.0, hits, latency, stall, idle),
        )?;
        if self.unit == Unit::Samples {
            let [reasons @ .., _unknown] =
                Stall::ALL.map(|stall| tally.count(Activity::Stalled(stall)));
            // The viewer shows the sum of its two columns as samples, and the second as stalls.
            let stalled = tally.stochastic() - tally.count(Activity::Issued);
            line.pop();
            write!(line, ",{},{stalled},", tally.weight().saturating_sub(stalled))?;
            json::write(&mut *line, &reasons)?;
            if let count @ 1.. = tally.weight().saturating_sub(tally.stochastic()) {
                write!(line, ",{{\"{NOT_STOCHASTIC}\":{count}}}")?;
            }
            line.push(b']');
        }
        self.rows += 1;
        self.out.write_all(line)
    }

    fn funcmap(&mut self, object: u64, funcmap: &Funcmap<'_>) {
        let text = String::from_utf8_lossy;
        for entry in funcmap.entries() {
            let id = entry.id.unwrap_or(0);
            let address = entry.address.map_or(0, |at| at.0);
            let (name, location) = (text(entry.name), text(entry.location.unwrap_or_default()));
            let row = json!([object, id, entry.kind.letter(), name, location, address]);
            self.append("sqtt_funcmap", row);
            if entry.payload > 0 {
                self.append("sqtt_funcmap_payloads", json!([object, id, entry.payload]));
            }
        }
        let clock = funcmap.clock();
        if clock.bits() > 0 {
            self.append("sqtt_funcmap_layout", json!([object, clock.bits(), clock.shift()]));
        }
    }

    fn append(&mut self, table: &str, row: Value) {
        if let Value::Array(rows) = self.tables.entry(table).or_insert(json!([])) {
            rows.push(row);
        }
    }

    fn note_source(&mut self, frame: &Frame<'_>, sources: Option<&Sources>) {
        if let Some(file) = frame.file().filter(|&file| !self.source_files.contains(file)) {
            self.source_files.insert(file.to_owned());
            _ = sources.map(|sources| sources.of_frame(frame));
        }
    }

    /// The source files that the rows from [`object`](Self::object) name.
    pub fn source_files(&self) -> impl Iterator<Item = &str> {
        self.source_files.iter().map(String::as_str)
    }

    /// Ends the file, and gives back the writer.
    pub fn finish(mut self) -> io::Result<W> {
        // The viewer tells the two layouts apart by the header's type.
        let header = match self.unit {
            Unit::Samples => json!([&COLUMNS[..], &SAMPLE_COLUMNS].concat()),
            Unit::Cycles => json!(COLUMNS.join(", ")),
        };
        write!(self.out, "\n],\n\"header\":{header},\n\"version\":\"{VERSION}\"")?;
        for (name, rows) in &self.tables {
            write!(self.out, ",\n\"{name}\":")?;
            json::write(&mut self.out, rows)?;
        }
        self.out.write_all(b"}\n")?;
        Ok(self.out)
    }
}
