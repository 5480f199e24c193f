//! Hands the library's columns to `wavesym._columns`.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use wavesym::columns::{Columns, Numbers, Texts};

use crate::buffer::Memory;

/// `loaded` says whether the PCs were those of a process, so that they have an object.
pub(crate) fn export(py: Python<'_>, all: Columns, loaded: bool) -> PyResult<Bound<'_, PyAny>> {
    let classes = py.import("wavesym._columns")?;
    let rows = Bound::new(py, Memory::new(all.rows))?;
    let numbers = |Numbers { values, missing, .. }| {
        classes.call_method1("Numbers", (&rows, Memory::new(values), Memory::new(missing)))
    };
    let texts = |Texts { codes, strings, .. }| {
        let strings = PyList::new(py, strings.iter().map(|string| &**string))?;
        classes.call_method1("Texts", (&rows, Memory::new(codes), strings))
    };
    let flags = |flags: Vec<bool>| classes.call_method1("Flags", (&rows, Memory::new(flags)));
    let named = PyDict::new(py);
    macro_rules! add {
        ($($kind:ident($name:ident)),*) => {$(named.set_item(stringify!($name), $kind(all.$name)?)?;)*};
    }
    add!(numbers(pc));
    if loaded {
        add!(numbers(object), numbers(object_offset));
    }
    add!(numbers(address), numbers(file_offset), numbers(size), texts(text));
    add!(numbers(instruction_address), texts(symbol), numbers(symbol_offset), texts(function));
    add!(texts(file), numbers(line), numbers(column), texts(source));
    add!(flags(frames_incomplete), texts(error));
    classes.call_method1("Columns", (named,))
}
