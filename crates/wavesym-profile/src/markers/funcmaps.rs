//! The funcmaps at hand, and which of them names a wave's markers.

use std::borrow::Cow;
use std::convert::Infallible;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use wavesym::catalog::{self, Entry};
use wavesym::find::dump_id;
use wavesym::funcmap::{ClockPacking, Funcmap, Kind, Warning};
use wavesym::{CodeObject, ElfAddress, Error, Module, ObjectError, demangle};

use super::labels::{Label, Labels};
use crate::spelling::kernel_name;

/// How a trace spells the kernel of waves that it knows nothing about.
const NO_KERNEL: &str = "0 / 0x0";

/// The funcmaps of some code objects, and the kernels that each one is for.
#[derive(Clone, Debug, Default)]
pub struct Funcmaps {
    tables: Vec<ObjectLabels>,
    /// Each kernel under every name that a trace may give it.
    kernels: HashMap<String, Candidates>,
    /// The objects that have markers, which are the candidates for an unknown kernel.
    instrumented: Option<Candidates>,
}

/// One object's funcmap, which is empty if it was not instrumented.
#[derive(Clone, Debug)]
pub(super) struct ObjectLabels {
    pub(super) origin: String,
    pub(super) warnings: Vec<Warning>,
    labels: Labels,
}

#[derive(Clone, Debug)]
struct Kernel {
    symbol: Option<Arc<str>>,
    table: usize,
    /// The fingerprint of the table's labels.
    fingerprint: u64,
    module: Option<usize>,
}

/// The first kernel with some name, and the table of the first other one whose markers differ.
#[derive(Clone, Debug)]
struct Candidates {
    first: Kernel,
    conflicting: Option<usize>,
}

impl Candidates {
    fn of(kernel: &Kernel) -> Self {
        Self { first: kernel.clone(), conflicting: None }
    }

    /// One image that was loaded on several GPUs is dumped once for each, which is no conflict.
    fn add(&mut self, kernel: &Kernel) {
        let meaning = |kernel: &Kernel| (kernel.fingerprint, kernel.module);
        if meaning(kernel) != meaning(&self.first) {
            self.conflicting.get_or_insert(kernel.table);
        }
    }
}

impl Funcmaps {
    /// Adds an object. `origin` names it in messages, and `id` is what the trace calls it.
    pub fn add(
        &mut self,
        origin: impl Into<String>,
        id: Option<u64>,
        object: &CodeObject<'_>,
    ) -> Result<(), ObjectError> {
        let funcmap = object.funcmap()?.unwrap_or_default();
        let may_call = object.functions().any(|function| !function.is_kernel());
        self.add_funcmap(origin.into(), id, &funcmap, may_call, object.kernel_symbols());
        Ok(())
    }

    /// Adds a funcmap without its object, for the kernels of its `K` rows.
    pub fn add_section(&mut self, origin: impl Into<String>, funcmap: &Funcmap<'_>) {
        self.add_funcmap(origin.into(), None, funcmap, true, std::iter::empty());
    }

    /// Adds some entries of a catalog. One whose file's name ends in a number has that id.
    ///
    /// Those that cannot be read are left out, with the reasons as the result.
    pub fn add_entries(&mut self, entries: &[&Entry], threads: NonZeroUsize) -> Vec<Error> {
        let mut problems = Vec::new();
        let Ok(()) = catalog::for_each(entries, threads, Entry::open, |entry, module| {
            let add = |module| self.add_module(entry.to_string(), entry.file(), &module);
            problems.extend(module.and_then(add).err());
            Ok::<_, Infallible>(())
        });
        problems
    }

    pub(super) fn add_module(
        &mut self,
        name: String,
        file: &Path,
        module: &Module,
    ) -> Result<(), Error> {
        let added = self.add(&name, dump_id(file), module.object());
        added.map_err(|cause| Error::Object { origin: Some(name), cause })
    }

    /// Adds a funcmap, for the kernels of its `K` rows and for `kernels`.
    pub(super) fn add_funcmap<'k>(
        &mut self,
        origin: String,
        id: Option<u64>,
        funcmap: &Funcmap<'_>,
        may_call: bool,
        kernels: impl Iterator<Item = (&'k str, ElfAddress)>,
    ) {
        let labels = Labels::new(funcmap, may_call);
        let mut found: HashMap<Cow<str>, _> =
            kernels.map(|(symbol, address)| (symbol.into(), (Some(address), None))).collect();
        for row in funcmap.entries().iter().filter(|entry| entry.kind == Kind::Kernel) {
            let symbol = String::from_utf8_lossy(row.name).into_owned();
            found.entry(symbol.into()).or_default().1 = Some(row.module);
        }
        let table = self.tables.len();
        let fingerprint = labels.fingerprint;
        let unknown = Kernel { symbol: None, table, fingerprint, module: None };
        if !labels.is_empty() {
            self.instrumented.get_or_insert_with(|| Candidates::of(&unknown)).add(&unknown);
        }
        for (symbol, (address, module)) in found {
            let kernel = Kernel { symbol: Some(symbol.as_ref().into()), module, ..unknown };
            // Demangling all kernels of a library would take longer than reading the trace.
            let demangled = (!labels.is_empty()).then(|| demangle(&symbol).into_owned());
            let demangled = demangled.filter(|name| *name != symbol);
            let place = address.map(|address| place(id, address.0));
            for spelling in [Some(symbol.into_owned()), demangled, place].into_iter().flatten() {
                self.kernels
                    .entry(spelling)
                    .or_insert_with(|| Candidates::of(&kernel))
                    .add(&kernel);
            }
        }
        self.tables.push(ObjectLabels { origin, warnings: funcmap.warnings().to_vec(), labels });
    }

    /// How these objects could name the markers of a kernel, or of an unknown one.
    fn candidates(&self, spelling: Option<&str>) -> Option<&Candidates> {
        spelling.map_or(self.instrumented.as_ref(), |spelling| self.kernels.get(spelling))
    }
}

/// How a trace refers to a kernel whose name it does not know: by object id and address.
fn place(id: Option<u64>, address: u64) -> String {
    format!("{} / {address:#x}", id.map(|id| id.to_string()).unwrap_or_default())
}

/// The object and module whose labels name the markers of one dispatch. The default has no labels.
#[derive(Clone, Copy, Default)]
pub(super) struct LabelSource<'a> {
    pub(super) table: Option<&'a ObjectLabels>,
    module: Option<usize>,
}

impl<'a> LabelSource<'a> {
    #[inline]
    pub(super) fn label(self, id: u32) -> Option<&'a Label> {
        self.table?.labels.get(id, self.module)
    }

    pub(super) fn clock(self) -> ClockPacking {
        self.table.map(|table| table.labels.clock).unwrap_or_default()
    }
}

/// How a dispatch's funcmap was found, or why it was not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Found,
    /// The trace does not name its object, but only one object fits.
    Inferred,
    Missing,
    /// These two objects fit, and differ.
    Ambiguous([String; 2]),
}

/// The kernel and funcmap of one dispatch.
pub(super) struct Match<'a> {
    /// The kernel's demangled name.
    pub(super) kernel: Option<String>,
    pub(super) labels: LabelSource<'a>,
    pub(super) outcome: Outcome,
}

impl<'a> Match<'a> {
    /// Asks each of `sources` in turn, until one has a single answer.
    pub(super) fn find(sources: &[&'a Funcmaps], kernel: Option<&str>) -> Self {
        let kernel = kernel.filter(|&kernel| !kernel.is_empty() && kernel != NO_KERNEL);
        let kernel = kernel.map(kernel_name);
        // An object whose id is unknown can still have a kernel at the trace's address.
        let address = kernel.and_then(|place| place.get(place.find(" / 0x")?..));
        let exact = if kernel.is_some() { Outcome::Found } else { Outcome::Inferred };
        let spellings = [(kernel, exact)].into_iter();

        let name = |symbol: Option<&str>| symbol.or(kernel).map(|name| demangle(name).into_owned());
        let mut failure = Outcome::Missing;
        for (spelling, outcome) in spellings.chain(address.map(|at| (Some(at), Outcome::Inferred)))
        {
            for source in sources {
                let Some(Candidates { first, conflicting }) = source.candidates(spelling) else {
                    continue;
                };
                let Some(conflicting) = *conflicting else {
                    let labels = LabelSource {
                        table: Some(&source.tables[first.table]),
                        module: first.module,
                    };
                    return Self { kernel: name(first.symbol.as_deref()), labels, outcome };
                };
                let origins =
                    [first.table, conflicting].map(|table| source.tables[table].origin.clone());
                failure = Outcome::Ambiguous(origins);
            }
        }
        Self { kernel: name(None), labels: LabelSource::default(), outcome: failure }
    }
}
