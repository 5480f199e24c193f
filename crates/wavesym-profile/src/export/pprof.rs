//! pprof's `profile.proto`, which `go tool pprof`, speedscope and Pyroscope open.
//!
//! The numbers beside the fields below are those of that schema.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::intern::{Address, Map, Set, Strings};
use crate::report::{Activity, Frame, Function, Level, LevelKey, Place, Report, Site, Tally, Unit};

impl Report {
    /// Writes a gzipped pprof profile, with a location for each instruction and its inline stack.
    ///
    /// The default sample type is the report's weight. Each stall reason, or each other count of a
    /// thread trace, is one more; `kernel`, `instruction` and `class` are tags. A name that is
    /// inferred says so, and the [caveats](Self::caveats) are its comments.
    pub fn write_pprof(&self, out: impl Write) -> io::Result<()> {
        let mut profile = Profile::default();
        profile.string("");
        let columns = columns(self);
        for (name, _) in &columns {
            let kind = [(1, profile.string(name)), (2, profile.string("count"))];
            profile.message.nested(1, &Message::of(&kind));
        }
        let default_type = profile.string(self.unit().name());
        profile.message.number(14, default_type);

        let mut ends = vec![0; self.objects().len()];
        for (site, tally) in self.sites().filter(|(_, tally)| tally.weight() > 0) {
            profile.sample(site, columns.iter().map(|(_, value)| value(tally)));
            if let Some((object, address)) = site.object_index().zip(site.address()) {
                ends[object] = address.0.saturating_add(1).max(ends[object]);
            }
        }
        for ((id, object), end) in (1..).zip(self.objects()).zip(ends) {
            // Fields 7 to 10 say that it has all its names, so that readers look for no binary.
            let name = profile.string(&object.name);
            let mapping = [(1, id), (3, end), (5, name), (7, 1), (8, 1), (9, 1), (10, 1)];
            profile.message.nested(3, &Message::of(&mapping));
        }
        for caveat in self.caveats() {
            let comment = profile.string(&caveat);
            profile.message.number(13, comment);
        }

        let Profile { mut message, strings, .. } = profile;
        strings.iter().for_each(|text| message.bytes(6, text.as_bytes()));
        let mut gzip = GzEncoder::new(out, Compression::fast());
        gzip.write_all(&message.0)?;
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

/// A profile in the making. Ids count from 1, in the order of the sets.
#[derive(Default)]
struct Profile {
    message: Message,
    strings: Strings,
    /// Each function's name, symbol and file.
    functions: Set<[u64; 3]>,
    /// Their ids, by what they were made from; with no level, it is an inlined function.
    known: Map<(Option<LevelKey>, Option<Address>), u64>,
    /// The kernels' names.
    kernels: Map<Address, u64>,
    /// Each location, but for its id.
    locations: Set<Message>,
    stacks: Map<Place, Stack>,
}

/// What the sites of one stack share.
#[derive(Clone)]
struct Stack {
    /// Their locations, but for id and address.
    lines: Message,
    /// The location of the kernel that called their function.
    caller: Option<u64>,
    /// The kernel's name.
    kernel: Option<u64>,
}

impl Profile {
    fn string(&mut self, text: &str) -> u64 {
        self.strings.add(text).index() as u64
    }

    fn sample(&mut self, site: Site<'_>, values: impl Iterator<Item = u64>) {
        let known = self.stacks.get(&site.stack_key()).cloned();
        let Stack { mut lines, caller, kernel } = known.unwrap_or_else(|| self.stack(site));
        lines.number(3, site.address().map_or(0, |at| at.0));

        let mut sample = Message::default();
        sample.packed(1, std::iter::once(self.location(lines)).chain(caller));
        sample.packed(2, values.map(|value| value.min(i64::MAX as u64)));
        let [text, class] = [site.text(), site.class()].map(|text| Some(self.string(text?)));
        for (key, value) in [("kernel", kernel), ("instruction", text), ("class", class)] {
            if let Some(value) = value {
                sample.nested(3, &Message::of(&[(1, self.string(key)), (2, value)]));
            }
        }
        self.message.nested(2, &sample);
    }

    fn stack(&mut self, site: Site<'_>) -> Stack {
        let mapping = Message::of(&[(2, site.object_index().map_or(0, |index| index as u64 + 1))]);
        let (mut lines, mut frames) = (mapping.clone(), site.frames().peekable());
        if frames.peek().is_none() {
            lines.nested(4, &self.line(Some(site.level(site.function())), None, 0));
        }
        while let Some(Frame { function, file, line, .. }) = frames.next() {
            let is_named = function.is_some() || frames.peek().is_none();
            let level = is_named.then(|| site.level(function.or(site.function())));
            lines.nested(4, &self.line(level, file, line));
        }
        let caller = site.caller().map(|kernel| {
            let mut location = mapping;
            location.nested(4, &self.line(Some(kernel), None, 0));
            self.location(location)
        });
        let kernel = site.kernel().map(|Function { name, .. }| {
            let add = || self.strings.add(name).index() as u64;
            *self.kernels.entry(Address::of(name)).or_insert_with(add)
        });
        let stack = Stack { lines, caller, kernel };
        self.stacks.insert(site.stack_key(), stack.clone());
        stack
    }

    fn line(&mut self, level: Option<Level<'_>>, file: Option<&str>, line: u32) -> Message {
        let key = (level.map(Level::key), file.map(Address::of));
        let id = self.known.get(&key).copied().unwrap_or_else(|| self.function(level, file));
        self.known.insert(key, id);
        Message::of(&[(1, id), (2, line.into())])
    }

    fn function(&mut self, level: Option<Level<'_>>, file: Option<&str>) -> u64 {
        let (name, symbol) = match level {
            Some(level) => (level.to_string(), level.function.map_or("", |known| known.symbol)),
            None => (format!("[inlined from {}]", file.unwrap_or("??")), ""),
        };
        let strings = [&name, symbol, file.unwrap_or_default()].map(|text| self.string(text));
        let (index, is_new) = self.functions.insert_full(strings);
        let (id, [name, symbol, file]) = (index as u64 + 1, strings);
        if is_new {
            self.message.nested(5, &Message::of(&[(1, id), (2, name), (3, symbol), (4, file)]));
        }
        id
    }

    fn location(&mut self, mut location: Message) -> u64 {
        let (index, is_new) = self.locations.insert_full(location.clone());
        let id = index as u64 + 1;
        if is_new {
            location.number(1, id);
            self.message.nested(4, &location);
        }
        id
    }
}

/// A Protocol Buffers message. The schema needs only two of the wire types.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Message(Vec<u8>);

impl Message {
    fn of(numbers: &[(u64, u64)]) -> Self {
        let mut message = Self::default();
        numbers.iter().for_each(|&(field, value)| message.number(field, value));
        message
    }

    fn number(&mut self, field: u64, value: u64) {
        self.varint(field << 3);
        self.varint(value);
    }

    fn bytes(&mut self, field: u64, bytes: &[u8]) {
        self.varint(field << 3 | 2);
        self.varint(bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    fn nested(&mut self, field: u64, message: &Self) {
        self.bytes(field, &message.0);
    }

    fn packed(&mut self, field: u64, values: impl IntoIterator<Item = u64>) {
        let mut run = Self::default();
        values.into_iter().for_each(|value| run.varint(value));
        self.nested(field, &run);
    }

    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }
}
