//! pprof's `profile.proto`, which `go tool pprof`, speedscope and Pyroscope open.

mod schema;

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;

use crate::intern::{Id, Map, Set, Strings};
use crate::report::{Activity, Level, Report, Site, Tables, Tally, Unit};
use schema::{Function, Line, Location, Mapping, Pair, Profile, Sample};

impl Report {
    /// Writes a gzipped pprof profile, with a location for each instruction and its inline stack.
    ///
    /// The default sample type is the report's weight. Each stall reason, or each other count of a
    /// thread trace, is one more; `kernel`, `instruction` and `class` are tags. A name that is
    /// inferred says so, and the [caveats](Self::caveats) are its comments.
    pub fn write_pprof(&self, out: impl Write) -> io::Result<()> {
        let mut builder = Builder::default();
        let mut profile = Profile::default();
        builder.string("");
        let columns = columns(self);
        for (name, _) in &columns {
            profile.sample_type.push(builder.pair(name, "count"));
        }
        profile.default_sample_type = builder.string(self.unit().name());
        profile.comment.extend(self.caveats().map(|caveat| builder.string(&caveat)));
        for (id, object) in (1..).zip(self.objects()) {
            // Saying that it has all its names keeps readers from looking for a binary.
            profile.mapping.push(Mapping {
                id,
                memory_limit: 0,
                filename: builder.string(&object.name),
                has_functions: true,
                has_filenames: true,
                has_line_numbers: true,
                has_inline_frames: true,
            });
        }
        for (site, tally) in self.sampled_sites() {
            let values = columns.iter().map(|(_, value)| value(tally).min(i64::MAX as u64));
            profile.sample.push(builder.sample(site, values.collect()));
            if let Some((object, address)) = site.object_index().zip(site.address()) {
                let limit = &mut profile.mapping[object].memory_limit;
                *limit = address.0.saturating_add(1).max(*limit);
            }
        }
        for (id, (mapping_id, address, line)) in (1..).zip(builder.locations) {
            profile.location.push(Location { id, mapping_id, address, line });
        }
        for (id, [name, system_name, filename]) in (1..).zip(builder.functions.into_values()) {
            profile.function.push(Function { id, name, system_name, filename });
        }
        profile.string_table.extend(builder.strings.iter().map(String::from));

        let mut gzip = GzEncoder::new(out, Compression::fast());
        gzip.write_all(&profile.encode_to_vec())?;
        gzip.finish().map(drop)
    }
}

type Column = (&'static str, Box<dyn Fn(&Tally) -> u64>);

/// The sample types that the report has something for.
fn columns(report: &Report) -> Vec<Column> {
    let mut columns: Vec<Column> = vec![(report.unit().name(), Box::new(Tally::weight))];
    if report.unit() == Unit::Cycles {
        columns.push(("stall_cycles", Box::new(|tally| tally.traced().stall)));
        columns.push(("idle_cycles", Box::new(|tally| tally.traced().idle)));
        columns.push(("hits", Box::new(|tally| tally.traced().hits)));
    }
    let total = report.total();
    for activity in Activity::all().filter(|&activity| total.count(activity) > 0) {
        columns.push((activity.name(), Box::new(move |tally| tally.count(activity))));
    }
    columns
}

/// The tables that samples refer to.
#[derive(Default)]
struct Builder {
    strings: Strings,
    /// The name, symbol and file for each function and file of the report. An inlined function
    /// whose name is unknown has no level.
    functions: Map<(Option<Level>, Option<Id>), [u64; 3]>,
    /// Each location's mapping, address and inline stack.
    locations: Set<(u64, u64, Vec<Line>)>,
    /// The name of each kernel, which may be too long to hash for each sample.
    kernels: Map<Id, u64>,
}

impl Builder {
    fn string(&mut self, text: &str) -> u64 {
        self.strings.add(text).index() as u64
    }

    fn pair(&mut self, name: &str, value: &str) -> Pair {
        Pair { name: self.string(name), value: self.string(value) }
    }

    fn sample(&mut self, site: Site<'_>, value: Vec<u64>) -> Sample {
        let tables = site.tables;
        let mut lines = Vec::new();
        for call in site.calls() {
            let is_named = call.function.is_some() || call.caller.is_none();
            let level = is_named.then(|| site.level(call.function));
            lines.push(self.line(tables, level, call.file, call.line));
        }
        if lines.is_empty() {
            lines.push(self.line(tables, Some(site.level(site.place.function)), None, 0));
        }
        let mapping = site.object_index().map_or(0, |index| index as u64 + 1);
        let mut location_id = vec![self.location(mapping, site.place.address.unwrap_or(0), lines)];
        if let Some(kernel) = site.caller() {
            let line = self.line(tables, Some(kernel), None, 0);
            location_id.push(self.location(mapping, 0, vec![line]));
        }

        let mut label = Vec::new();
        if let Some(id) = site.place.kernel {
            let add = || self.strings.add(tables.function(id).name).index() as u64;
            let value = *self.kernels.entry(id).or_insert_with(add);
            label.push(Pair { name: self.string("kernel"), value });
        }
        label.extend(site.text().map(|text| self.pair("instruction", text)));
        label.extend(site.class().map(|class| self.pair("class", class)));
        Sample { location_id, value, label }
    }

    fn line(&mut self, tables: &Tables, level: Option<Level>, file: Option<Id>, line: u32) -> Line {
        let function = self.functions.entry((level, file));
        let function_id = function.index() as u64 + 1;
        function.or_insert_with(|| {
            let file = file.map(|id| &tables.strings[id]);
            let inlined = || format!("[inlined from {}]", file.unwrap_or("??"));
            let name = level.map_or_else(inlined, |level| level.name(tables));
            let symbol = level.and_then(|level| Some(tables.function(level.function.ok()?).symbol));
            [&name, symbol.unwrap_or(""), file.unwrap_or("")]
                .map(|text| self.strings.add(text).index() as u64)
        });
        Line { function_id, line: line.into() }
    }

    fn location(&mut self, mapping: u64, address: u64, lines: Vec<Line>) -> u64 {
        self.locations.insert_full((mapping, address, lines)).0 as u64 + 1
    }
}
