//! Loads and unloads, kept so that PCs resolve after their process has gone.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use wavesym::{CopyMode, ObjectId, Sample};

use crate::buffer::{self, Integers};
use crate::columns;
use crate::error::{address_error, exception, invalid};
use crate::options::{self, LimitChanges};
use crate::records::{self, Made};

/// Records a process's loads and unloads.
///
/// `copy` says which objects it keeps a copy of: `"all"`, those that no file holds (`"memory"`),
/// or `"none"`.
#[pyclass(frozen, module = "wavesym")]
pub(crate) struct Recorder(wavesym::Recorder);

#[pymethods]
impl Recorder {
    #[new]
    #[pyo3(signature = (*, copy="all", limits=None))]
    fn new(copy: &str, limits: Option<LimitChanges>) -> PyResult<Self> {
        let mode = match copy {
            "all" => CopyMode::All,
            "memory" => CopyMode::Memory,
            "none" => CopyMode::RecordOnly,
            _ => return Err(invalid("copy is 'all', 'memory' or 'none'")),
        };
        Ok(Self(wavesym::Recorder::new(mode).with_limits(options::limits(limits.as_ref())?)))
    }

    /// Record a load, with the numbers of `AddressSpace.load` and a time by any clock.
    ///
    /// `data` is the object's bytes, without which `uri` must be a `file://` URI.
    #[pyo3(signature = (uri, data=None, *, id, base, size, time, delta=None))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords")]
    fn load(
        &self,
        py: Python<'_>,
        uri: &str,
        data: Option<&Bound<'_, PyAny>>,
        id: u64,
        base: u64,
        size: u64,
        time: u64,
        delta: Option<i64>,
    ) -> PyResult<()> {
        let load = options::load(id, base, size, delta)?;
        let data = data.map(buffer::bytes).transpose()?;
        py.detach(|| self.0.load(load, uri, data.as_deref(), time)).map_err(exception)
    }

    /// Record an unload. Returns the object's load, if it was loaded.
    #[pyo3(signature = (id, *, time))]
    fn unload<'py>(
        &self,
        py: Python<'py>,
        id: u64,
        time: u64,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let load = py.detach(|| self.0.unload(ObjectId(id), time));
        load.map(|load| records::load(py, load)).transpose()
    }

    /// All that it has recorded so far.
    fn recording(&self, py: Python<'_>) -> Recording {
        Recording(py.detach(|| self.0.recording()))
    }
}

/// An address space with a history, from a `Recorder` or from the folder that it was saved in.
///
/// `remap` says where the folders of files that were not copied are now.
#[pyclass(frozen, module = "wavesym")]
pub(crate) struct Recording(wavesym::Recording);

#[pymethods]
impl Recording {
    #[new]
    #[pyo3(signature = (folder, *, remap=None, limits=None))]
    fn new(
        py: Python<'_>,
        folder: PathBuf,
        remap: Option<&Bound<'_, PyDict>>,
        limits: Option<LimitChanges>,
    ) -> PyResult<Self> {
        let remap = options::remap(remap)?;
        let limits = options::limits(limits.as_ref())?;
        let opened = py.detach(|| wavesym::Recording::open_with(folder, &remap, &limits));
        opened.map(Self).map_err(exception)
    }

    /// Write it into a folder, whole or not at all.
    fn save(&self, py: Python<'_>, folder: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(folder)).map_err(exception)
    }

    /// What lay at a PC at `time`, as `AddressSpace.lookup` tells it.
    ///
    /// Without a time, an address or id that several loads had in turn raises `AddressError`.
    #[pyo3(signature = (pc, *, object=None, time=None))]
    fn lookup<'py>(
        &self,
        py: Python<'py>,
        pc: u64,
        object: Option<u64>,
        time: Option<u64>,
    ) -> Made<'py> {
        records::resolved(py, self.0.resolve(options::pc(pc, object), time).map_err(address_error)?)
    }

    /// Look up many PCs, as `AddressSpace.lookup_all` does. `times` has a time for each.
    #[pyo3(signature = (pcs, *, objects=None, times=None))]
    fn lookup_all<'py>(
        &self,
        pcs: &Bound<'py, PyAny>,
        objects: Option<&Bound<'py, PyAny>>,
        times: Option<&Bound<'py, PyAny>>,
    ) -> Made<'py> {
        let py = pcs.py();
        let pcs = Integers::new(pcs)?;
        let objects = objects.map(|objects| pcs.same_length("objects", objects)).transpose()?;
        let times = times.map(|times| pcs.same_length("times", times)).transpose()?;
        let found = py.detach(|| {
            let mut times = times.as_ref().map(Integers::iter);
            let sample = |pc| Sample { pc, time: times.as_mut().and_then(Iterator::next) };
            self.0.resolve_columns(options::pcs(&pcs, objects.as_ref()).map(sample))
        });
        columns::export(py, found, true)
    }

    fn __repr__(&self) -> String {
        format!("<wavesym.Recording of {} loads>", self.0.records().len())
    }
}
