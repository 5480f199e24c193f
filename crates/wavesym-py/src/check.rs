//! `wavesym.check`.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use wavesym::NamePattern;
use wavesym::check::{self as checks, Accepted, Branch, Finding, Quote, Report};

use crate::catalog::Source;
use crate::error::{exception, invalid, warn};
use crate::options::{Options, choice};
use crate::records::{Made, record, tuple};

/// Find missing waits and wait states, and code that will not load, in what `open` takes.
///
/// `kernel` is a regular expression for the mangled or demangled name. `strict` adds the rules that
/// only LLVM has. `accept` has the ids of the findings to leave out.
#[pyfunction]
#[pyo3(signature = (source, *, arch=None, object=None, kernel=None, strict=false, accept=None, **options))]
pub(crate) fn check<'py>(
    source: &Bound<'py, PyAny>,
    arch: Option<&str>,
    object: Option<usize>,
    kernel: Option<&str>,
    strict: bool,
    accept: Option<&Bound<'py, PyAny>>,
    options: Option<&Bound<'py, PyDict>>,
) -> Made<'py> {
    let py = source.py();
    let pattern: Option<NamePattern> = kernel.map(str::parse).transpose().map_err(invalid)?;
    let accepted = accept.map(accepted).transpose()?;
    let reading = Options::new(options)?.catalog()?;
    let mut options = checks::Options::default();
    options.choice = choice(arch, object)?;
    options.pattern = pattern.as_ref();
    options.strict = strict;
    options.accepted = accepted.as_ref();
    options.threads = reading.threads;
    let catalog = Source::new(source)?.catalog(py, &reading)?;

    let mut report = Report::default();
    py.detach(|| report.add(&catalog, &options)).map_err(exception)?;
    if report.is_empty() && !report.problems.is_empty() {
        return Err(exception(report.problems.swap_remove(0)));
    }
    warn(py, &report.problems)?;
    record!(
        py,
        Check {
            findings: tuple(py, report.findings.iter().map(|one| finding(py, one)))?,
            accepted: report.accepted,
            functions: report.functions,
            caveats: PyTuple::new(py, report.caveats())?,
        }
    )
}

fn accepted(ids: &Bound<'_, PyAny>) -> PyResult<Accepted> {
    if ids.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err("accept takes a list of ids, not one string"));
    }
    ids.try_iter()?.map(|id| id?.extract::<String>()).collect()
}

fn finding<'py>(py: Python<'py>, finding: &Finding) -> Made<'py> {
    let too_early = finding.too_early.as_ref();
    let instruction = too_early.map(|it| &it.instruction);
    let cause = too_early.map(|it| &it.cause);
    let frames = |quote: &Quote| {
        let frames = quote.frames.iter();
        tuple(py, frames.map(|it| record!(py, SourcePlace { file: &it.file, line: it.line })))
    };
    let branch = |it: &Branch| record!(py, Branch { address: it.address.0, taken: it.is_taken });
    let path = too_early.and_then(|it| it.path.as_ref());
    record!(
        py,
        Finding {
            kind: finding.kind.name(),
            id: &finding.id,
            message: &finding.message,
            fix: &finding.fix,
            symbol: finding.symbol.as_deref(),
            name: finding.name.as_deref(),
            file: &finding.file,
            object: finding.object,
            target: finding.target.map(|target| target.to_string()),
            register: too_early.and_then(|it| it.register).map(|register| register.to_string()),
            address: instruction.map(|quote| quote.address.0),
            text: instruction.map(|quote| &quote.text),
            frames: instruction.map(frames).transpose()?,
            cause: cause.map(|quote| quote.address.0),
            cause_text: cause.map(|quote| &quote.text),
            cause_frames: cause.map(frames).transpose()?,
            path: path.map(|path| tuple(py, path.iter().map(branch))).transpose()?,
        }
    )
}
