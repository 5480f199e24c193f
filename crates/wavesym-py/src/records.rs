//! Fills the frozen dataclasses of `wavesym._records`.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use pyo3::{IntoPyObjectExt, ffi};
use wavesym::kernels::{Argument, Figure, Resources};
use wavesym::{Decoded, DwarfError, ElfAddress, FileOffset, Frames, Load, Resolved, Target};

use crate::error::or_warn;

/// A Python object, or the exception that making it raised.
pub(crate) type Made<'py> = PyResult<Bound<'py, PyAny>>;

/// What `__reduce__` gives pickle: a function that makes the object again, and its arguments.
pub(crate) type Reduced<'py, Arguments> = PyResult<(Bound<'py, PyAny>, Arguments)>;

/// Makes an instance of a class in `wavesym._records`, with the syntax of a Rust struct.
macro_rules! record {
    ($py:expr, $class:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        static CLASS: pyo3::sync::PyOnceLock<Py<pyo3::types::PyType>> = pyo3::sync::PyOnceLock::new();
        let class = CLASS.import($py, "wavesym._records", stringify!($class))?;
        let record = class.call_method1(pyo3::intern!($py, "__new__"), (class,))?;
        $($crate::records::set(&record, pyo3::intern!($py, stringify!($field)), $value)?;)*
        PyResult::Ok(record)
    }};
}
pub(crate) use record;

/// `object.__setattr__`, as a frozen dataclass's `__init__` calls it, without the interpreter's cost.
#[expect(unsafe_code)]
pub(crate) fn set<'py>(
    record: &Bound<'py, PyAny>,
    field: &Bound<'py, PyString>,
    value: impl IntoPyObject<'py>,
) -> PyResult<()> {
    let value = value.into_bound_py_any(record.py())?;
    // SAFETY: the thread is attached, and the three objects are alive. No reference is stolen.
    match unsafe { ffi::PyObject_GenericSetAttr(record.as_ptr(), field.as_ptr(), value.as_ptr()) } {
        0 => Ok(()),
        _ => Err(PyErr::fetch(record.py())),
    }
}

pub(crate) fn tuple<'py>(py: Python<'py>, items: impl Iterator<Item = Made<'py>>) -> Made<'py> {
    Ok(PyTuple::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any())
}

/// The parts of a `Site`, which come from different types for GPU and host code.
struct Answer<'a> {
    address: ElfAddress,
    file_offset: Option<FileOffset>,
    decoded: Option<Decoded<'a>>,
    symbol: Option<(&'a str, u64)>,
    frames: Result<Frames<'a>, DwarfError>,
}

impl<'a> Answer<'a> {
    fn of(py: Python<'_>, site: wavesym::Site<'a>) -> PyResult<Self> {
        Ok(Self {
            address: site.address(),
            file_offset: Some(site.file_offset()),
            decoded: or_warn(py, "instructions", site.containing_instruction())?,
            symbol: site.function().map(|function| function.symbol()).zip(site.function_offset()),
            frames: site.frames(),
        })
    }

    fn record<'py>(self, py: Python<'py>, loaded: Option<Resolved<'_>>) -> Made<'py> {
        let Self { address, decoded, .. } = self;
        let all = or_warn(py, "source lines", self.frames)?.unwrap_or_default();
        let incomplete = all.is_incomplete();
        let frames = all.map(|frame| {
            record!(
                py,
                Frame {
                    function: frame.function(),
                    linkage_name: frame.linkage_name(),
                    file: frame.file(),
                    line: frame.line(),
                    column: frame.column(),
                }
            )
        });
        record!(
            py,
            Site {
                pc: loaded.map_or(address.0, |site| site.address().0),
                address: address.0,
                file_offset: self.file_offset.map(|offset| offset.0),
                size: decoded.map(|decoded| decoded.bytes.len()),
                text: decoded.map(|decoded| decoded.to_string()),
                instruction_address: decoded
                    .map(|it| it.address.0)
                    .filter(|&start| start != address.0),
                symbol: self.symbol.map(|(symbol, _)| symbol),
                symbol_offset: self.symbol.map(|(_, offset)| offset),
                frames: tuple(py, frames)?,
                frames_incomplete: incomplete,
                object: loaded.map(|site| site.load().id().0),
                object_offset: loaded.map(|site| site.object_offset()),
                binary: loaded.and_then(|site| Some(site.host()?.binary().path().as_os_str())),
            }
        )
    }
}

pub(crate) fn site<'py>(py: Python<'py>, site: wavesym::Site<'_>) -> Made<'py> {
    Answer::of(py, site)?.record(py, None)
}

pub(crate) fn resolved<'py>(py: Python<'py>, site: Resolved<'_>) -> Made<'py> {
    let answer = match site.gpu() {
        Some(site) => Answer::of(py, site)?,
        None => Answer {
            address: site.elf_address(),
            file_offset: site.file_offset(),
            decoded: None,
            symbol: site.function().map(|function| function.symbol()).zip(site.function_offset()),
            frames: site.frames(),
        },
    };
    answer.record(py, Some(site))
}

pub(crate) fn function<'py>(py: Python<'py>, function: wavesym::Function<'_>) -> Made<'py> {
    record!(
        py,
        Function {
            symbol: function.symbol(),
            name: function.name(),
            address: function.address().0,
            size: function.size(),
            is_kernel: function.is_kernel(),
            wave_size: function.wave_size().lanes(),
        }
    )
}

pub(crate) fn load(py: Python<'_>, load: Load) -> Made<'_> {
    record!(
        py,
        Load { id: load.id().0, base: load.base().0, size: load.size(), delta: load.delta() }
    )
}

/// A kernel, whether of a module or of an inventory.
pub(crate) struct Kernel<'a> {
    /// Mangled and demangled.
    pub(crate) names: (&'a str, &'a str),
    pub(crate) target: Target,
    pub(crate) address: ElfAddress,
    pub(crate) resources: Resources,
    pub(crate) uses: Option<u64>,
    pub(crate) config: Option<&'a str>,
    pub(crate) arguments: Option<&'a [Argument]>,
    pub(crate) object: usize,
    pub(crate) file: &'a str,
}

impl Kernel<'_> {
    pub(crate) fn record<'py>(&self, py: Python<'py>) -> Made<'py> {
        let argument = |argument: &Argument| {
            record!(py, Argument {
                offset: argument.offset,
                size: argument.size,
                kind: &argument.kind,
                address_space: &argument.address_space,
                name: &argument.name,
                type: &argument.type_name,
            })
        };
        let resources = &self.resources;
        let occupancy = self.resources.occupancy;
        let limiters = occupancy.map(|occupancy| occupancy.limiters);
        let record = record!(
            py,
            Kernel {
                symbol: self.names.0,
                name: self.names.1,
                target: self.target.to_string(),
                max_waves_per_simd: occupancy.map(|occupancy| occupancy.max_waves),
                waves_is_upper_bound: occupancy.map(|occupancy| occupancy.is_upper_bound),
                limited_by: limiters.filter(|it| !it.is_empty()).map(|it| it.to_string()),
                dynamic_stack: resources.dynamic_stack,
                max_workgroup_size: resources.max_workgroup_size,
                workgroup_size: resources.workgroup_size,
                config: self.config,
                uses: self.uses,
                origin: resources.origin.to_string(),
                address: self.address.0,
                object: self.object,
                file: self.file,
                arguments: self
                    .arguments
                    .map(|all| tuple(py, all.iter().map(argument)))
                    .transpose()?,
            }
        )?;
        for figure in Figure::ALL {
            set(&record, &PyString::intern(py, figure.key()), figure.of(resources))?;
        }
        Ok(record)
    }
}
