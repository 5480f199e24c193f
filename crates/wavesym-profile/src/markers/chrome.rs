//! A timeline in Chrome's trace event format, which Perfetto opens.

use std::io::{self, Write};

use foldhash::HashMap;

use super::replay::{Event, Mark};
use crate::export::json;

/// Writes a replay as it goes: a process for each dispatch, and a thread for each wave.
///
/// The format counts microseconds and a trace counts cycles, so one cycle shows as 1 µs.
pub struct ChromeTrace<W> {
    out: W,
    process: u64,
    thread: u64,
    /// What all the current wave's events start with.
    prefix: String,
    /// The name of each id of the current dispatch, as JSON.
    names: HashMap<u32, Vec<u8>>,
    /// The event being written, so that `out` is called once for each.
    line: Vec<u8>,
}

impl<W: Write> ChromeTrace<W> {
    /// Starts the file.
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(br#"{"otherData":{"time_unit":"shader cycles"},"traceEvents":["#)?;
        let (prefix, names, line) = Default::default();
        Ok(Self { out, process: 0, thread: 0, prefix, names, line })
    }

    /// Takes the next event of a replay.
    pub fn add(&mut self, event: Event<'_>) -> io::Result<()> {
        match event {
            Event::Dispatch { trace, kernel } => {
                self.process += 1;
                self.names = HashMap::default();
                let name = format!("{} in {trace}", kernel.unwrap_or("unknown kernel"));
                let comma = if self.process == 1 { "" } else { "," };
                let event = serde_json::json!({"ph": "M", "pid": self.process, "name": "process_name", "args": {"name": name}});
                writeln!(self.out, "{comma}")?;
                json::write(&mut self.out, &event)
            }
            Event::Wave(slot) => {
                self.thread += 1;
                self.prefix = format!(",\n{{\"pid\":{},\"tid\":{},", self.process, self.thread);
                let members = r#""ph":"M","name":"thread_name","args":"#;
                write!(self.out, r#"{}{members}{{"name":"{slot}"}}}}"#, self.prefix)
            }
            Event::Enter(mark) => self.write(r#""ph":"B","ts":"#, mark.time, Some(mark)),
            Event::Exit(time) => self.write(r#""ph":"E","ts":"#, time, None),
            Event::Point(mark) => self.write(r#""ph":"i","s":"t","ts":"#, mark.time, Some(mark)),
        }
    }

    fn write(&mut self, phase: &str, time: i64, mark: Option<Mark<'_>>) -> io::Result<()> {
        let Self { line, names, .. } = self;
        line.clear();
        for part in [&self.prefix, phase, itoa::Buffer::new().format(time)] {
            line.extend_from_slice(part.as_bytes());
        }
        if let Some(mark) = mark {
            let name = names.entry(mark.id).or_default();
            if name.is_empty() {
                json::write(&mut *name, &mark.name())?;
            }
            line.extend_from_slice(br#","name":"#);
            line.extend_from_slice(name);
            if let Some(lanes) = mark.lanes() {
                write!(line, r#","args":{{"active_lanes":{}}}"#, lanes.count())?;
            } else if mark.payload().len() > 0 {
                write!(line, r#","args":{{"payload":{:?}}}"#, mark.payload().collect::<Vec<_>>())?;
            }
        }
        line.push(b'}');
        self.out.write_all(line)
    }

    /// Ends the file, and gives back the writer.
    pub fn finish(mut self) -> io::Result<W> {
        self.out.write_all(b"\n]}\n")?;
        Ok(self.out)
    }
}
