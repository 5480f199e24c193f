//! The functions that take any input: a code object, a container, a folder, a URI, or their bytes.

use std::ffi::OsStr;
use std::num::NonZeroU64;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString, PyTuple};
use wavesym::NamePattern;
use wavesym::Printable;
use wavesym::catalog::{self, Catalog, Summary};
use wavesym::file::Bytes;
use wavesym::kernels::{self as inventory, Inventory, Query};

use crate::error::{exception, invalid, warn};
use crate::module::{Module, Origin};
use crate::options::{LimitChanges, Options, choice, launch};
use crate::{buffer, records};

/// A path or URI, or the content of a file.
pub(crate) enum Source {
    Path(PathBuf),
    Content(Bytes),
}

impl Source {
    pub(crate) fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        match source.is_instance_of::<PyString>() || source.hasattr("__fspath__")? {
            true => source.extract().map(Self::Path),
            false => buffer::bytes(source).map(Self::Content),
        }
    }

    /// Warns of the parts that cannot be read.
    pub(crate) fn catalog(
        self,
        py: Python<'_>,
        options: &catalog::Options<'_>,
    ) -> PyResult<Catalog> {
        let opened = py.detach(|| match self {
            Self::Path(path) => Catalog::open_with(path, options),
            Self::Content(bytes) => Catalog::from_bytes("<bytes>", bytes, options),
        });
        let catalog = opened.map_err(exception)?;
        warn(py, catalog.problems())?;
        Ok(catalog)
    }
}

/// Open the one code object that `source` has, or that `arch` and `object` choose in it.
///
/// `source` is a path or `file://` URI, or the content of a file. It may be a code object, a
/// library, a bundle, an archive, a wheel or a folder. `arch` is a GPU, such as `"gfx942"`, and
/// `object` an index from `ls`. `wave_size` overrides what the object says.
#[pyfunction]
#[pyo3(signature = (source, *, arch=None, object=None, wave_size=None, **options))]
pub(crate) fn open(
    source: &Bound<'_, PyAny>,
    arch: Option<&str>,
    object: Option<usize>,
    wave_size: Option<u32>,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<Module> {
    let py = source.py();
    let choice = choice(arch, object)?;
    let options = Options::new(options)?;
    let catalog = Source::new(source)?.catalog(py, &options.catalog()?)?;
    let entry = catalog.one(choice).map_err(exception)?.clone();
    Entry { entry, summary: None, changes: options.changes }.open(py, wave_size)
}

/// List the GPU code in `source`, which is anything that `open` takes.
#[pyfunction]
#[pyo3(signature = (source, *, arch=None, object=None, **options))]
pub(crate) fn ls(
    source: &Bound<'_, PyAny>,
    arch: Option<&str>,
    object: Option<usize>,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<Vec<Entry>> {
    let py = source.py();
    let choice = choice(arch, object)?;
    let options = Options::new(options)?;
    let mut reading = options.catalog()?;
    reading.summaries = true;
    let catalog = Source::new(source)?.catalog(py, &reading)?;
    let chosen = catalog.select(choice).map_err(exception)?;

    let mut entries = Vec::new();
    let mut problems = Vec::new();
    py.detach(|| {
        catalog::for_each(&chosen, reading.threads, catalog::Entry::summary, |entry, summary| {
            let summary = summary.map_err(|error| problems.push(error)).unwrap_or(None);
            entries.push(Entry { entry: entry.clone(), summary, changes: options.changes.clone() });
            PyResult::Ok(())
        })
    })?;
    warn(py, problems)?;
    Ok(entries)
}

/// List the kernels of the chosen code objects in `source`, which is anything `open` takes.
///
/// `kernel` is a regular expression for the mangled or demangled name. `dynamic_lds` is the bytes
/// of LDS that the launch adds, and `workgroup` the work-items in each workgroup. For a Triton
/// kernel, both are read from the JSON beside it. `uses` keeps the kernels with instructions whose
/// text matches it, and counts those.
#[pyfunction]
#[pyo3(signature = (source, *, arch=None, object=None, kernel=None, uses=None, dynamic_lds=None, workgroup=None, arguments=false, **options))]
#[expect(clippy::too_many_arguments)]
pub(crate) fn kernels<'py>(
    source: &Bound<'py, PyAny>,
    arch: Option<&str>,
    object: Option<usize>,
    kernel: Option<&str>,
    uses: Option<&str>,
    dynamic_lds: Option<u64>,
    workgroup: Option<NonZeroU64>,
    arguments: bool,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let py = source.py();
    let choice = choice(arch, object)?;
    let pattern: Option<NamePattern> = kernel.map(str::parse).transpose().map_err(invalid)?;
    let reading = Options::new(options)?.catalog()?;
    let catalog = Source::new(source)?.catalog(py, &reading)?;
    let chosen = catalog.objects(choice).map_err(exception)?;

    let mut options = inventory::Options::default();
    options.pattern = pattern.as_ref();
    options.arguments = arguments;
    let uses = uses.map(str::parse).transpose().map_err(invalid)?;
    options.uses = uses.as_ref();
    options.launch = launch(dynamic_lds, workgroup);
    options.threads = reading.threads;
    let mut found = py.detach(|| {
        let found = Inventory::read(&chosen, &options);
        // Demangles now, on every thread that was asked for.
        wavesym::internal::parallel::map(&found.kernels, options.threads, |kernel| {
            _ = kernel.name()
        });
        found
    });
    if found.kernels.is_empty() && found.problems.len() == chosen.len() {
        return Err(exception(found.problems.swap_remove(0)));
    }
    warn(py, &found.problems)?;
    let records =
        Query::default().select(&found.kernels, options.threads).into_iter().map(|kernel| {
            records::Kernel {
                names: (kernel.symbol(), kernel.name()),
                target: kernel.target,
                address: kernel.address,
                resources: kernel.resources,
                uses: kernel.uses,
                config: kernel.config.as_deref(),
                arguments: kernel.arguments.as_deref(),
                object: kernel.entry.index(),
                file: &kernel.entry.source().to_string(),
            }
            .record(py)
        });
    records.collect()
}

/// A piece of GPU code that `ls` found. Its bytes are only read when they are asked for.
#[pyclass(frozen, module = "wavesym")]
pub(crate) struct Entry {
    entry: catalog::Entry,
    summary: Option<Summary>,
    changes: LimitChanges,
}

#[pymethods]
impl Entry {
    /// Its place in the input, from 0: the `object` that chooses it.
    #[getter]
    fn index(&self) -> usize {
        self.entry.index()
    }

    /// What it was built for, such as `gfx90a:xnack-`.
    #[getter]
    fn target(&self) -> Option<String> {
        self.entry.target_name()
    }

    /// Its size in bytes, inflated.
    #[getter]
    fn size(&self) -> u64 {
        self.entry.size()
    }

    /// A `file://` URI for it. Inside compression there is none.
    #[getter]
    fn uri(&self) -> Option<String> {
        self.entry.uri()
    }

    /// How many kernels it has, if it is a sound code object.
    #[getter]
    fn kernels(&self) -> Option<usize> {
        self.summary.map(|summary| summary.kernels)
    }

    /// Whether it has source lines, if it is a sound code object.
    #[getter]
    fn debug_info(&self) -> Option<bool> {
        self.summary.map(|summary| summary.debug_info)
    }

    /// Its code object version, if it is a sound code object for ROCm.
    #[getter]
    fn version(&self) -> Option<u32> {
        self.summary?.version
    }

    /// The form that the code is in. Only machine code can be opened.
    #[getter]
    fn kind(&self) -> &str {
        self.entry.kind().name()
    }

    /// The file that holds it.
    #[getter]
    fn file(&self) -> &OsStr {
        self.entry.file().as_os_str()
    }

    /// Its names in the archives inside that file, outermost first.
    #[getter]
    fn members<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, Vec::from_iter(self.entry.members()))
    }

    /// Its bytes, inflated.
    fn read<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let bytes = py.detach(|| self.entry.bytes()).map_err(exception)?;
        Ok(PyBytes::new(py, &bytes))
    }

    /// Open it as a code object.
    #[pyo3(signature = (*, wave_size=None))]
    fn open(&self, py: Python<'_>, wave_size: Option<u32>) -> PyResult<Module> {
        let origin = Origin {
            file: self.entry.source().to_string(),
            object: self.entry.index(),
            wave_size,
            limits: self.changes.clone(),
        };
        Module::new(py.detach(|| self.entry.open()).map_err(exception)?, origin)
    }

    fn __repr__(&self) -> String {
        let (target, size) = (self.target().unwrap_or_else(|| "unknown".into()), self.size());
        let (index, source) = (self.index(), self.entry.source());
        Printable(format_args!("<wavesym.Entry {index}: {target}, {size} bytes, in {source}>"))
            .to_string()
    }
}
