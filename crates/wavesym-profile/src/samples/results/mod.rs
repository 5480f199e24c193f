//! rocprofv3's `results.json`: the tables of one process, and its samples.
//!
//! rocprofv3 writes the tables first, but a file that another tool has saved again may have its
//! keys in any order. So nothing is joined until the process's object has been read.

mod counter;

use wavesym::find::KnownFunction;
use wavesym::{ElfAddress, Processor, Uri};

use super::profile::{Profile, RawSite};
use crate::intern::{Id, Map};
use crate::read::Result;
use crate::read::json::{Reader, Record};
use crate::report::Unresolved;
use crate::spelling::kernel_name;
use counter::Counter;

/// The key of the array of processes.
pub(super) const KEY: &str = "rocprofiler-sdk-tool";

/// Reads one process. What came before an error is still added to `profiles`.
pub(super) fn read_process(json: &mut Reader<'_>, profiles: &mut Vec<Profile>) -> Result<()> {
    let mut process = Process::default();
    let outcome = process.read(json);
    profiles.push(process.into_profile()?);
    outcome
}

#[derive(Default)]
struct Process {
    profile: Profile,
    processors: Map<u64, Processor>,
    objects: Map<u64, CodeObject>,
    kernels: Map<u64, Kernel>,
    texts: Vec<Option<Id>>,
    sources: Vec<Option<Id>>,
    dumps: Vec<Option<Id>>,
    counter: Counter,
}

struct CodeObject {
    uri: String,
    agent: Option<u64>,
    base: u64,
    /// A run-time address less its ELF address, wrapping.
    delta: u64,
    load_size: Option<u64>,
    size: Option<u64>,
}

impl CodeObject {
    /// The ELF address that samples' offsets count from.
    fn start(&self) -> u64 {
        self.base.wrapping_sub(self.delta)
    }
}

struct Kernel {
    object: u64,
    name: Id,
    /// The run-time address of its code.
    entry: Option<u64>,
}

impl Process {
    fn read(&mut self, json: &mut Reader<'_>) -> Result<()> {
        json.object(|json, key| match key {
            "agents" => self.read_agents(json),
            "code_objects" => self.read_objects(json),
            "kernel_symbols" => self.read_kernels(json),
            "strings" => json.object(|json, key| self.read_strings(json, key)),
            "buffer_records" => json.object(|json, key| match key {
                "kernel_dispatch" => self.counter.read_dispatches(json),
                "pc_sample_host_trap" | "pc_sample_stochastic" => self.counter.read_samples(json),
                _ => json.skip(),
            }),
            _ => json.skip(),
        })
    }

    fn read_agents(&mut self, json: &mut Reader<'_>) -> Result<()> {
        json.records(&["id.handle", "name"], |agent| {
            let processor = agent.str(1).and_then(|name| Processor::from_name(&name));
            self.processors.extend(agent.u64(0).zip(processor));
            Ok(())
        })
    }

    fn read_objects(&mut self, json: &mut Reader<'_>) -> Result<()> {
        let fields = [
            "code_object_id",
            "uri",
            "agent_id.handle",
            "load_base",
            "load_delta",
            "load_size",
            "memory_size",
        ];
        json.records(&fields, |record| {
            let id =
                record.u64(0).ok_or_else(|| record.expected("a whole number as code_object_id"))?;
            let base = record.u64(3).unwrap_or(0);
            let object = CodeObject {
                uri: record.str(1).unwrap_or_default().into_owned(),
                agent: record.u64(2),
                base,
                delta: wrapping(record, 4).unwrap_or(base),
                load_size: positive(record, 5),
                size: positive(record, 6),
            };
            // Entry 0 is a blank, since samples use that id for "in no object".
            self.objects.extend((id != 0).then_some((id, object)));
            Ok(())
        })
    }

    fn read_kernels(&mut self, json: &mut Reader<'_>) -> Result<()> {
        let fields = [
            "kernel_id",
            "code_object_id",
            "kernel_name",
            "kernel_address.handle",
            "kernel_object",
            "kernel_code_entry_byte_offset",
        ];
        json.records(&fields, |record| {
            let name = record.str(2).unwrap_or_default();
            let name = self.profile.strings.add_known(kernel_name(&name));
            if let (Some(id), Some(object), Some(name)) = (record.u64(0), record.u64(1), name) {
                let from_descriptor = || Some(record.u64(4)?.wrapping_add(wrapping(record, 5)?));
                let entry = positive(record, 3).or_else(from_descriptor).filter(|&entry| entry > 0);
                self.kernels.insert(id, Kernel { object, name, entry });
            }
            Ok(())
        })
    }

    fn read_strings(&mut self, json: &mut Reader<'_>, key: &str) -> Result<()> {
        let list = match key {
            "pc_sample_instructions" => &mut self.texts,
            "pc_sample_comments" => &mut self.sources,
            "code_object_snapshot_filenames" => &mut self.dumps,
            _ => return json.skip(),
        };
        json.array(|json| {
            let text = json.scalar()?.str().unwrap_or_default();
            list.push(self.profile.strings.add_known(text.trim()));
            Ok(())
        })
    }

    fn into_profile(self) -> Result<Profile> {
        let Self { mut profile, processors, objects, kernels, texts, sources, dumps, counter } =
            self;
        profile.rounded = counter.rounded;
        let nth = |list: &[Option<Id>], index: u64| *list.get(usize::try_from(index).ok()?)?;

        let (counts, dispatched) = counter.finish()?;
        for (key, count) in counts {
            let object = objects.get(&key.object);
            let text = count.decoded.and_then(|index| nth(&texts, index.into()));
            if key.object == 0 || object.is_none() && text.is_none() {
                profile.raw_sites.push(RawSite::unresolved(Unresolved::UnknownObject, count.tally));
                continue;
            }
            let kernel = key.kernel.and_then(|id| kernels.get(&dispatched[id.index()]));
            let raw = RawSite {
                object: Some(profile.object(key.object).0),
                address: object.map_or(0, CodeObject::start).wrapping_add(key.offset),
                kernel: kernel.filter(|k| k.object == key.object).map(|k| k.name),
                text,
                source: count.decoded.and_then(|index| nth(&sources, index.into())),
                problem: None,
                tally: count.tally,
            };
            profile.raw_sites.push(raw);
        }

        for (&id, loaded) in &mut profile.objects {
            let wanted = &mut loaded.wanted;
            wanted.dump = nth(&dumps, id).map(|name| profile.strings[name].into());
            if let Some(object) = objects.get(&id) {
                wanted.processor = object.agent.and_then(|agent| processors.get(&agent).copied());
                wanted.size = object.size;
                loaded.end = object.load_size.and_then(|size| size.checked_add(object.start()));
                wanted.uri = Uri::has_scheme(object.uri.as_bytes()).then(|| object.uri.clone());
            }
        }
        for kernel in kernels.values() {
            let owner = profile.objects.get_mut(&kernel.object).zip(objects.get(&kernel.object));
            if let Some((loaded, object)) = owner {
                loaded.wanted.known_functions.push(KnownFunction {
                    symbol: profile.strings[kernel.name].into(),
                    address: kernel.entry.map(|at| ElfAddress(at.wrapping_sub(object.delta))),
                });
            }
        }
        Ok(profile)
    }
}

/// A size or address that is 0 when it is unknown.
fn positive(record: &Record<'_>, field: usize) -> Option<u64> {
    record.u64(field).filter(|&value| value > 0)
}

/// A signed field, as the number that adds the same when sums wrap.
fn wrapping(record: &Record<'_>, field: usize) -> Option<u64> {
    record.u64(field).or_else(|| Some(record.get(field)?.i64()?.cast_unsigned()))
}
