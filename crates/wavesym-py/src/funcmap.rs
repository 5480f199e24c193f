//! The `.sqtt_funcmap` section.

use pyo3::prelude::*;
use wavesym::funcmap::{self, FuncmapEntry};
use wavesym::{Module, ObjectError};

use crate::error::{unusable, warn};
use crate::records::{Made, record, tuple};

type Section<'a> = funcmap::Funcmap<'a>;

self_cell::self_cell! {
    struct Parsed {
        owner: Module,
        #[covariant]
        dependent: Section,
    }
}

/// The functions, kernels, scopes and points that a module's thread trace markers stand for.
#[pyclass(frozen, module = "wavesym")]
pub(crate) struct Funcmap(Parsed);

impl Funcmap {
    /// Warns of bad rows. `file` names the module in messages.
    pub(crate) fn of(py: Python<'_>, module: Module, file: &str) -> PyResult<Option<Self>> {
        match Parsed::try_new(module, |module| module.object().funcmap().map_err(Some)?.ok_or(None))
        {
            Ok(parsed) => {
                let problems = parsed.borrow_dependent().warnings().iter();
                warn(py, problems.map(|problem| format!("{file}: {problem}")))?;
                Ok(Some(Self(parsed)))
            }
            Err(None::<ObjectError>) => Ok(None),
            Err(Some(cause)) => Err(unusable(format!("{file}: {cause}"))),
        }
    }

    fn section(&self) -> &Section<'_> {
        self.0.borrow_dependent()
    }
}

#[pymethods]
impl Funcmap {
    /// Every entry, in the order of the rows.
    #[getter]
    fn entries<'py>(&self, py: Python<'py>) -> Made<'py> {
        tuple(py, self.section().entries().iter().map(|it| entry(py, it)))
    }

    /// The wave size that it states.
    #[getter]
    fn wave_size(&self) -> Option<u32> {
        self.section().wave_size().map(|size| size.lanes())
    }

    /// The entries with this id: none, one, or one for each linked module that uses it.
    fn find<'py>(&self, py: Python<'py>, id: u32) -> Made<'py> {
        tuple(py, self.section().all(id).map(|it| entry(py, it)))
    }

    /// Read a marker word of a thread trace.
    fn marker<'py>(&self, py: Python<'py>, word: u32) -> Made<'py> {
        let (marker, clock) = self.section().marker(word);
        record!(py, Marker { id: marker.id, enter: marker.enter, exit: marker.exit, clock: clock })
    }

    fn __repr__(&self) -> String {
        format!("<wavesym.Funcmap of {} entries>", self.section().entries().len())
    }
}

fn entry<'py>(py: Python<'py>, entry: &FuncmapEntry<'_>) -> Made<'py> {
    record!(
        py,
        FuncmapEntry {
            kind: entry.kind.name(),
            id: entry.id,
            name: String::from_utf8_lossy(entry.name),
            demangled: entry.demangled(),
            location: entry.location.map(String::from_utf8_lossy),
            address: entry.address.map(|address| address.0),
            payload: entry.payload,
            ambiguous: entry.ambiguous,
            module: entry.module,
            row: entry.row,
        }
    )
}
