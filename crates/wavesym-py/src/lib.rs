//! The native half of the `wavesym` Python package. The other half, in `python/`, has the plain
//! data that these classes and functions return. The doc comments here are Python's docstrings.

mod buffer;
mod catalog;
mod check;
mod columns;
mod error;
mod explain;
mod funcmap;
mod instruction;
mod module;
mod options;
mod recording;
mod records;
mod report;
mod space;

/// The native half of wavesym. Import its names from `wavesym`.
#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        catalog::{Entry, kernels, ls, open},
        check::check,
        explain::explain,
        funcmap::Funcmap,
        instruction::{Instruction, decode},
        module::Module,
        recording::{Recorder, Recording},
        report::{Report, report},
        space::AddressSpace,
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// The C++ or Rust name that a symbol stands for, or else the symbol itself.
    #[pyfunction]
    fn demangle(symbol: &str) -> String {
        wavesym::demangle(symbol).into_owned()
    }

    /// Run the `wavesym` command on the process's standard streams, and return its status.
    #[pyfunction]
    fn run(py: Python<'_>, argv: Vec<OsString>) -> u8 {
        py.detach(|| wavesym_cli::run(argv))
    }
}
