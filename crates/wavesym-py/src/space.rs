//! The code that is loaded into a process.

use pyo3::prelude::*;
use wavesym::{Load, ObjectId, Uri, host};

use crate::buffer::Integers;
use crate::catalog::Source;
use crate::columns;
use crate::error::{address_error, exception, warn};
use crate::module::Module;
use crate::options::{self, LimitChanges};
use crate::records::{self, Made};

/// The code loaded into a process. Any thread may load, unload and look up at any time.
#[pyclass(frozen, module = "wavesym")]
pub(crate) struct AddressSpace {
    space: wavesym::AddressSpace,
    limits: wavesym::Limits,
}

#[pymethods]
impl AddressSpace {
    #[new]
    #[pyo3(signature = (*, limits=None))]
    fn new(limits: Option<LimitChanges>) -> PyResult<Self> {
        let limits = options::limits(limits.as_ref())?;
        Ok(Self { space: wavesym::AddressSpace::with_limits(limits), limits })
    }

    /// Load a code object, given as a module, a path, a `file://` URI or its bytes.
    ///
    /// The numbers are the runtime's `code_object_id`, `load_base`, `load_size` and `load_delta`.
    /// Returns the loads that it displaced: one with its id, and those that it overlaps.
    #[pyo3(signature = (source, *, id, base, size, delta=None))]
    fn load<'py>(
        &self,
        source: &Bound<'py, PyAny>,
        id: u64,
        base: u64,
        size: u64,
        delta: Option<i64>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let py = source.py();
        let load = options::load(id, base, size, delta)?;
        if let Ok(module) = source.cast::<Module>() {
            return loads(py, self.space.load(load, module.get().module.clone()));
        }
        let source = Source::new(source)?;
        let displaced = py.detach(|| match &source {
            Source::Content(bytes) => self.space.load_bytes(load, bytes),
            Source::Path(path) => match path.as_os_str().as_encoded_bytes() {
                uri if Uri::has_scheme(uri) => self.space.load_uri(load, uri),
                _ => self.space.load_path(load, path),
            },
        });
        loads(py, displaced.map_err(exception)?)
    }

    /// Load the program and libraries of a running Linux process.
    ///
    /// Returns the loads that they displaced. Call it again after `dlopen` or `dlclose`.
    fn load_process<'py>(&self, py: Python<'py>, pid: u32) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let loaded = py.detach(|| {
            let mut options = host::Options::default();
            options.limits = self.limits;
            Ok(self.space.load_process(&host::Process::read(pid)?, &options))
        });
        let (displaced, problems) = loaded.map_err(exception)?;
        warn(py, problems)?;
        loads(py, displaced)
    }

    /// Free an object's addresses; its id still resolves. Returns its load, if it was loaded.
    fn unload<'py>(&self, py: Python<'py>, id: u64) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.space.unload(ObjectId(id)).map(|load| records::load(py, load)).transpose()
    }

    /// Unload an object, forget its id and free its memory. Returns its load, if any.
    fn forget<'py>(&self, py: Python<'py>, id: u64) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.space.forget(ObjectId(id)).map(|load| records::load(py, load)).transpose()
    }

    /// What is loaded now, by address.
    fn loads<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        loads(py, self.space.snapshot().loaded().map(|object| object.load))
    }

    /// What lies at a run-time address, or at an offset from the base of an `object`.
    ///
    /// Raises `AddressError` if that is not code.
    #[pyo3(signature = (pc, *, object=None))]
    fn lookup<'py>(&self, py: Python<'py>, pc: u64, object: Option<u64>) -> Made<'py> {
        let view = self.space.snapshot();
        records::resolved(py, view.resolve(options::pc(pc, object)).map_err(address_error)?)
    }

    /// Look up many PCs, as `Module.lookup_all` does. `objects` has an id or 0 for each.
    #[pyo3(signature = (pcs, *, objects=None))]
    fn lookup_all<'py>(
        &self,
        pcs: &Bound<'py, PyAny>,
        objects: Option<&Bound<'py, PyAny>>,
    ) -> Made<'py> {
        let py = pcs.py();
        let pcs = Integers::new(pcs)?;
        let objects = objects.map(|objects| pcs.same_length("objects", objects)).transpose()?;
        let resolve =
            || self.space.snapshot().resolve_columns(options::pcs(&pcs, objects.as_ref()));
        columns::export(py, py.detach(resolve), true)
    }

    fn __repr__(&self) -> String {
        format!("<wavesym.AddressSpace of {} objects>", self.space.snapshot().loaded().count())
    }
}

fn loads(py: Python<'_>, loads: impl IntoIterator<Item = Load>) -> PyResult<Vec<Bound<'_, PyAny>>> {
    loads.into_iter().map(|load| records::load(py, load)).collect()
}
