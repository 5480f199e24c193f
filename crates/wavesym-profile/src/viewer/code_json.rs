//! `code.json`: a row for each instruction, with its source and its counts.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::io::{self, Write};

use serde_json::Value;
use wavesym::funcmap::Funcmap;
use wavesym::source::Sources;
use wavesym::{CodeObject, ElfAddress, Frame, Function};

use crate::export::json;

/// The version of rocprofv3's files that have this layout.
const VERSION: &str = "3.0.0";
const COLUMNS: [&str; 10] =
    ["ISA", "_", "LineNumber", "Source", "Codeobj", "Vaddr", "Hit", "Latency", "Stall", "Idle"];
const SAMPLE_COLUMNS: [&str; 3] = ["PC_Issued", "PC_Stalled", "Stall_Reasons"];
/// The key in the cell that ends a row with [`Samples::untold`].
pub(crate) const UNTOLD: &str = "untold";

/// What was measured at one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    /// A trace's hits, and its cycles of latency, stall and idling.
    pub(crate) traced: [u64; 4],
    /// The PC samples, which only [`CodeJson::for_samples`] writes.
    pub(crate) samples: Samples,
}

/// The PC samples at one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Samples {
    /// Those that found it issuing.
    pub(crate) issued: u64,
    /// Those that found it stalled.
    pub(crate) stalled: u64,
    /// The stalled ones by reason, in rocprofiler-sdk's order.
    pub(crate) reasons: [u64; 10],
    /// Those that do not tell which, as with host-trap sampling.
    pub(crate) untold: u64,
}

/// Writes a `code.json` row by row.
pub struct CodeJson<W> {
    out: W,
    has_samples: bool,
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
        Self::new(out, false)
    }

    /// Starts a listing of PC samples.
    pub(crate) fn for_samples(out: W) -> io::Result<Self> {
        Self::new(out, true)
    }

    fn new(mut out: W, has_samples: bool) -> io::Result<Self> {
        out.write_all(br#"{"code":["#)?;
        let (line, tables, source_files) = Default::default();
        Ok(Self { out, has_samples, rows: 0, line, tables, source_files })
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
        let (mut text, mut source) = ([0; wavesym::isa::TEXT_CAPACITY], String::new());
        let (mut last_frames, mut damage) = (Vec::new(), None);
        for span in object.spans().filter(|span| keep(span.function())) {
            let start = span.range().start;
            if let Some(function) = span.function().filter(|f| f.code_range().start == start) {
                self.label(id, start, function.symbol(), function.name())?;
            }
            for decoded in span.instructions().map_err(io::Error::other)? {
                let frames = object.frames(decoded.address).map_err(|e| damage = Some(e)).ok();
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
                let length = decoded.write(&mut text);
                let text = str::from_utf8(&text[..length]).unwrap_or_default();
                self.instruction(id, decoded.address, text, &source, &Counts::default())?;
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
        let kernel = serde_json::json!({"address": at.0, "codeobj": object, "name": symbol, "demangled": name});
        self.append("kernels", kernel);
        self.instruction(object, at, &format!("; {symbol}"), name, &Counts::default())
    }

    /// Adds an instruction's row. `source` is its inline stack, as `a.h:2 -> k.hip:9`.
    pub(crate) fn instruction(
        &mut self,
        object: u64,
        at: ElfAddress,
        text: &str,
        source: &str,
        counts: &Counts,
    ) -> io::Result<()> {
        let line = &mut self.line;
        line.clear();
        line.extend_from_slice(if self.rows == 0 { b"\n" } else { b",\n" });
        let ([hits, latency, stall, idle], row) = (counts.traced, self.rows);
        let Samples { issued, stalled, reasons, untold } = counts.samples;
        if self.has_samples {
            // The viewer shows the sum of its two columns as samples, and the second as stalls.
            let issued = issued.saturating_add(untold);
            let row = (
                text, 0, row, source, object, at.0, hits, latency, stall, idle, issued, stalled,
                reasons,
            );
            json::write(&mut *line, &row)?;
            if untold > 0 {
                line.pop();
                write!(line, ",{{\"{UNTOLD}\":{untold}}}]")?;
            }
        } else {
            let row = (text, 0, row, source, object, at.0, hits, latency, stall, idle);
            json::write(&mut *line, &row)?;
        }
        self.rows += 1;
        self.out.write_all(line)
    }

    fn funcmap(&mut self, object: u64, funcmap: &Funcmap<'_>) {
        let text = String::from_utf8_lossy;
        for entry in funcmap.entries() {
            let (id, address) = (entry.id.unwrap_or(0), entry.address.map_or(0, |at| at.0));
            let (name, location) = (text(entry.name), text(entry.location.unwrap_or_default()));
            let row = serde_json::json!([object, id, entry.kind.letter(), name, location, address]);
            self.append("sqtt_funcmap", row);
            if entry.payload > 0 {
                self.append(
                    "sqtt_funcmap_payloads",
                    serde_json::json!([object, id, entry.payload]),
                );
            }
        }
        let clock = funcmap.clock();
        if clock.bits() > 0 {
            self.append(
                "sqtt_funcmap_layout",
                serde_json::json!([object, clock.bits(), clock.shift()]),
            );
        }
    }

    fn append(&mut self, table: &str, row: Value) {
        if let Value::Array(rows) = self.tables.entry(table).or_insert(serde_json::json!([])) {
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
        let header = match self.has_samples {
            true => serde_json::json!([&COLUMNS[..], &SAMPLE_COLUMNS].concat()),
            false => serde_json::json!(COLUMNS.join(", ")),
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
