//! Errors as exceptions, and lesser problems as warnings.

use std::fmt::Display;
use std::io;
use std::path::Path;

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use wavesym::Printable;
use wavesym_profile::ReadError;

pyo3::import_exception!(wavesym._errors, Error);
pyo3::import_exception!(wavesym._errors, AddressError);
pyo3::import_exception!(wavesym._errors, InputWarning);

/// How many warnings one call gives of one kind. A damaged file can have thousands.
const WARNINGS: usize = 5;

/// The exception for an input that cannot be used.
pub(crate) fn unusable(cause: impl Display) -> PyErr {
    Error::new_err(Printable(cause).to_string())
}

/// The exception for a PC without an answer.
pub(crate) fn address_error(cause: impl Display) -> PyErr {
    AddressError::new_err(Printable(cause).to_string())
}

/// The exception for an argument with a wrong value.
pub(crate) fn invalid(cause: impl Display) -> PyErr {
    PyValueError::new_err(Printable(cause).to_string())
}

/// An error from the operating system becomes the `OSError` that Python's own `open` would raise.
pub(crate) fn exception(error: wavesym::Error) -> PyErr {
    use wavesym::Error::{Read, Write};
    match &error {
        Read { path, cause } | Write { path, cause } => os_error(path, cause),
        _ => None,
    }
    .unwrap_or_else(|| unusable(error))
}

/// Like [`exception`], for profiles.
pub(crate) fn profile_exception(error: wavesym_profile::Error) -> PyErr {
    use wavesym_profile::Error::{File, Read};
    match error {
        File(error) => exception(error),
        Read { ref path, cause: ReadError::Io(ref cause) } => {
            os_error(path, cause).unwrap_or_else(|| unusable(&error))
        }
        _ => unusable(error),
    }
}

fn os_error(path: &Path, cause: &io::Error) -> Option<PyErr> {
    let number = cause.raw_os_error()?;
    let text = cause.to_string();
    let text = text.split(" (os error").next()?.to_owned();
    Some(PyOSError::new_err((number, text, path.as_os_str().to_owned())))
}

pub(crate) fn warn(py: Python<'_>, problems: impl IntoIterator<Item: Display>) -> PyResult<()> {
    let say = |text: String| {
        py.import("warnings")?.call_method1("warn", (text, py.get_type::<InputWarning>())).map(drop)
    };
    let mut problems = problems.into_iter();
    problems.by_ref().take(WARNINGS).try_for_each(|problem| say(Printable(problem).to_string()))?;
    match problems.count() {
        0 => Ok(()),
        more => say(format!("and {more} more like that")),
    }
}

/// The value, or else a warning that `what` is left out.
pub(crate) fn or_warn<T>(
    py: Python<'_>,
    what: &str,
    result: Result<T, impl Display>,
) -> PyResult<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(cause) => warn(py, [format!("{what} are left out: {cause}")]).map(|()| None),
    }
}
