//! Reports of PC samples and thread traces, and their exports.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString, PyType};
use wavesym::NamePattern;
use wavesym::internal::OutputFile;
use wavesym::source::Sources;
use wavesym_profile::report::{self as profile, By, Cell, Rank};

use crate::error::{invalid, profile_exception, unusable, warn};
use crate::options::{self, Options};
use crate::records::Reduced;

/// Read and merge profiles: one or more of the files and folders that the command takes.
///
/// Code objects are also looked for in `code_objects`, and `remap` says where another machine's
/// folders are here. `unsampled` keeps the instructions without samples, for `write_html`.
#[pyfunction]
#[pyo3(signature = (profiles, *, code_objects=None, remap=None, unsampled=false, **options))]
pub(crate) fn report(
    profiles: &Bound<'_, PyAny>,
    code_objects: Option<&Bound<'_, PyAny>>,
    remap: Option<&Bound<'_, PyDict>>,
    unsampled: bool,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<Report> {
    let py = profiles.py();
    let paths = options::paths(profiles)?;
    if paths.is_empty() {
        return Err(invalid("there are no profiles to read"));
    }
    let keywords = Options::new(options)?;
    let given = keywords.catalog()?;
    let mut options = wavesym_profile::Options::default();
    options.unsampled = unsampled;
    let search = &mut options.search;
    search.paths = code_objects.map(options::paths).transpose()?.unwrap_or_default();
    search.remap = options::remap(remap)?;
    search.limits = options::all_limits(Some(&keywords.changes))?;
    search.access = given.access;
    search.threads = given.threads;
    let report =
        Report(py.detach(|| profile::Report::read(&paths, &options)).map_err(profile_exception)?);
    warn(py, report.notes())?;
    Ok(report)
}

/// The samples of one or many processes, from `wavesym.report`. `Report()` is an empty one.
///
/// It is plain data that never changes. It pickles, and reports add with `+`, `sum` and `merge`.
#[pyclass(frozen, module = "wavesym")]
#[derive(Default)]
pub(crate) struct Report(profile::Report);

#[pymethods]
impl Report {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// What the weights count: `samples`, or a thread trace's `cycles`.
    #[getter]
    fn unit(&self) -> &str {
        self.0.unit().name()
    }

    /// The weight of everything, resolved or not.
    #[getter]
    fn samples(&self) -> u64 {
        self.0.total().weight()
    }

    /// The files that the samples came from.
    #[getter]
    fn files(&self) -> Vec<&OsStr> {
        self.0.files().map(Path::as_os_str).collect()
    }

    /// Whether every file could be read, and to its proper end.
    #[getter]
    fn complete(&self) -> bool {
        self.0.is_complete()
    }

    /// Caveats, such as files that were cut off and objects that are missing or inferred.
    #[getter]
    fn notes(&self) -> Vec<String> {
        self.0.caveats().collect()
    }

    /// The totals by kernel, function, line, instruction, class or stall, largest first.
    ///
    /// `inclusive` ranks functions and lines with all that was inlined into them. Samples that
    /// have nothing of the kind get rows too, so the `samples` always add up to the report's.
    #[pyo3(signature = (by="kernel", *, inclusive=false))]
    fn totals<'py>(
        &self,
        py: Python<'py>,
        by: &str,
        inclusive: bool,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let by = kind(by)?;
        let class = py.import("wavesym._records")?.getattr("Total")?;
        let columns = self.0.columns(by);
        let names: Vec<_> = columns.names().map(|name| PyString::intern(py, name)).collect();
        let row = |total| {
            let row = class.call0()?;
            for (name, cell) in names.iter().zip(columns.cells(total)) {
                match cell {
                    Cell::Null => row.set_item(name, py.None()),
                    Cell::Bool(value) => row.set_item(name, value),
                    Cell::Integer(value) => row.set_item(name, value),
                    Cell::Float(value) => row.set_item(name, value),
                    Cell::Text(value) => row.set_item(name, value),
                }?;
            }
            Ok(row)
        };
        py.detach(|| self.0.totals(by, rank(inclusive))).iter().map(row).collect()
    }

    /// A report of the kernels whose mangled or demangled name matches a regular expression.
    fn only(&self, py: Python<'_>, kernel: &str) -> PyResult<Self> {
        let pattern: NamePattern = kernel.parse().map_err(invalid)?;
        Ok(py.detach(|| {
            let mut report = self.0.clone();
            report.retain_kernels(|kernel| pattern.matches(kernel.symbol, || kernel.name));
            Self(report)
        }))
    }

    /// The sum of any number of reports, taken one at a time. Their order does not matter.
    #[staticmethod]
    fn merge(reports: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut sum = Self::default();
        for report in reports.try_iter()? {
            sum.add(reports.py(), report?.cast::<Self>()?.get())?;
        }
        Ok(sum)
    }

    /// Write one page with a flame graph, and return the source files that it has a copy of.
    #[pyo3(signature = (path, *, source=true))]
    fn write_html(&self, py: Python<'_>, path: PathBuf, source: bool) -> PyResult<Vec<&str>> {
        let sources = source.then(|| Sources::new(Vec::new(), &Default::default()));
        let copied = self.write(py, &path, |out| self.0.write_html(out, sources.as_ref()))?;
        warn(py, sources.iter().flat_map(Sources::failures))?;
        Ok(copied)
    }

    /// Write a profile for pprof.
    fn write_pprof(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.write(py, &path, |out| self.0.write_pprof(out))
    }

    /// Write stacks for flame graph tools.
    fn write_folded(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.write(py, &path, |out| self.0.write_folded(out))
    }

    /// Write the `totals` for a spreadsheet.
    #[pyo3(signature = (path, by="kernel", *, inclusive=false))]
    fn write_csv(&self, py: Python<'_>, path: PathBuf, by: &str, inclusive: bool) -> PyResult<()> {
        let by = kind(by)?;
        self.write(py, &path, |out| self.0.write_csv(by, rank(inclusive), out))
    }

    fn __add__(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        let mut sum = Self(self.0.clone());
        sum.add(py, other)?;
        Ok(sum)
    }

    /// `sum` starts from 0.
    fn __radd__<'py>(this: Bound<'py, Self>, start: u64) -> Bound<'py, PyAny> {
        let py = this.py();
        if start == 0 { this.into_any() } else { py.NotImplemented().into_bound(py) }
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py, (Bound<'py, PyBytes>,)> {
        let json = py.detach(|| serde_json::to_vec(&self.0)).map_err(unusable)?;
        Ok((py.get_type::<Self>().getattr("_restore")?, (PyBytes::new(py, &json),)))
    }

    #[classmethod]
    fn _restore(class: &Bound<'_, PyType>, json: &[u8]) -> PyResult<Self> {
        let restored = class.py().detach(|| serde_json::from_slice(json));
        let foreign = |cause| unusable(format!("not a report of this version of wavesym: {cause}"));
        restored.map(Self).map_err(foreign)
    }

    fn __repr__(&self) -> String {
        format!("<wavesym.Report of {} {}>", self.samples(), self.unit())
    }
}

impl Report {
    fn add(&mut self, py: Python<'_>, other: &Self) -> PyResult<()> {
        py.detach(|| self.0.merge(other.0.clone())).map_err(profile_exception)
    }

    /// Writes a file whole or not at all, and never over a profiler's file.
    fn write<T: Send>(
        &self,
        py: Python<'_>,
        path: &Path,
        fill: impl FnOnce(&mut OutputFile) -> io::Result<T> + Send,
    ) -> PyResult<T> {
        let written = py.detach(|| {
            let mut file = wavesym_profile::create_output(path, self.0.inputs())?;
            let result = fill(&mut file).map_err(wavesym::Error::writing(path))?;
            Ok(file.finish().map(|()| result)?)
        });
        written.map_err(profile_exception)
    }
}

fn kind(name: &str) -> PyResult<By> {
    let found = By::ALL.into_iter().find(|by| by.name().eq_ignore_ascii_case(name));
    found.ok_or_else(|| invalid(format!("by is one of {}", By::ALL.map(By::name).join(", "))))
}

fn rank(inclusive: bool) -> Rank {
    if inclusive { Rank::Inclusive } else { Rank::Own }
}
