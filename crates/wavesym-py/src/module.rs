//! One code object.

use std::num::{NonZeroU64, NonZeroUsize};

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use wavesym::isa::Unsupported;
use wavesym::kernels::ModuleKernels;
use wavesym::listing::{LineFilter, Printer, spans_matching};
use wavesym::text::Text;
use wavesym::{ElfAddress, Function};

use crate::buffer::{self, Integers};
use crate::columns;
use crate::error::{address_error, exception, invalid, unusable, warn};
use crate::funcmap::Funcmap;
use crate::instruction::Instructions;
use crate::options::{self, LimitChanges};
use crate::records::{self, Made, Reduced};

/// A code object, from `wavesym.open`. Its addresses are those of its ELF symbols.
///
/// It holds no file open, may be used from any thread, and pickles with its bytes.
#[pyclass(frozen, module = "wavesym")]
pub(crate) struct Module {
    pub(crate) module: wavesym::Module,
    origin: Origin,
}

/// Where a module came from, and how it was opened: with its bytes, all that a pickle needs.
#[derive(Clone, FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Origin {
    pub(crate) file: String,
    pub(crate) object: usize,
    pub(crate) wave_size: Option<u32>,
    pub(crate) limits: LimitChanges,
}

impl Module {
    pub(crate) fn new(mut module: wavesym::Module, origin: Origin) -> PyResult<Self> {
        if let Some(size) = options::wave_size(origin.wave_size)? {
            module = module.with_wave_size(size).map_err(exception)?;
        }
        Ok(Self { module, origin })
    }

    fn named(&self, symbol: &str) -> PyResult<Function<'_>> {
        let function = self.module.object().function_named(symbol);
        function.ok_or_else(|| PyKeyError::new_err(symbol.to_owned()))
    }
}

#[pymethods]
impl Module {
    /// What it was built for, such as `gfx90a:xnack-`.
    #[getter]
    fn target(&self) -> String {
        self.module.object().target().to_string()
    }

    /// Whether it has source lines.
    #[getter]
    fn debug_info(&self) -> bool {
        self.module.object().has_debug_info()
    }

    /// What lies at an ELF address. Raises `AddressError` if that is not code.
    fn lookup<'py>(&self, py: Python<'py>, pc: u64) -> Made<'py> {
        records::site(py, self.module.lookup(ElfAddress(pc)).map_err(address_error)?)
    }

    /// Look up an array, buffer or iterable of ELF addresses, without the interpreter lock.
    ///
    /// One that has no answer raises nothing: its row has an `error`.
    fn lookup_all<'py>(&self, py: Python<'py>, pcs: &Bound<'py, PyAny>) -> Made<'py> {
        let pcs = Integers::new(pcs)?;
        let found = py.detach(|| self.module.lookup_columns(pcs.iter().map(ElfAddress)));
        columns::export(py, found, false)
    }

    /// Every kernel and device function, by address.
    fn functions<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.module.object().functions().map(|function| records::function(py, function)).collect()
    }

    /// The function with this mangled name. Raises `KeyError` if there is none.
    fn function<'py>(&self, py: Python<'py>, symbol: &str) -> Made<'py> {
        records::function(py, self.named(symbol)?)
    }

    /// Each kernel's registers, spills, memory and occupancy, by address.
    ///
    /// `dynamic_lds` and `workgroup` describe the launch, as for `wavesym.kernels`.
    #[pyo3(signature = (*, dynamic_lds=None, workgroup=None, arguments=false))]
    fn kernels<'py>(
        &self,
        py: Python<'py>,
        dynamic_lds: Option<u64>,
        workgroup: Option<NonZeroU64>,
        arguments: bool,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let object = self.module.object();
        let file = &self.origin.file;
        let launch = options::launch(dynamic_lds, workgroup);
        let ModuleKernels { kernels, config, .. } = py.detach(|| self.module.kernels(launch));
        warn(py, config.as_ref().err())?;
        let config = config.unwrap_or_default();
        warn(py, kernels.problem.map(|cause| format!("{file}: {cause}")))?;
        let records = kernels.all.iter().map(|kernel| {
            records::Kernel {
                names: (kernel.symbol(), &wavesym::demangle(kernel.symbol())),
                target: object.target(),
                address: kernel.function().address(),
                resources: kernel.resources(),
                uses: None,
                config: config.as_deref(),
                arguments: arguments.then(|| kernel.arguments()).flatten().as_deref(),
                object: self.origin.object,
                file,
            }
            .record(py)
        });
        records.collect()
    }

    /// Iterate over the instructions of the function with this mangled name, or else of all
    /// the code, padding included.
    #[pyo3(signature = (symbol=None))]
    fn disassemble(&self, symbol: Option<&str>) -> PyResult<Instructions> {
        let start = symbol.map(|symbol| self.named(symbol)).transpose()?.map(|it| it.address());
        Instructions::new(self.module.clone(), start)
            .map_err(|cause| unusable(format!("{}: {cause}", self.origin.file)))
    }

    /// The text of `wavesym disasm`, with labels, loops and what each wait waits for.
    ///
    /// `kernel` is a regular expression for the names of the functions to list. `line` keeps what a
    /// source line became, such as `"kernels.py:21"`. `live` adds the live registers, and `lines`
    /// the inline stacks.
    #[pyo3(signature = (kernel=None, *, line=None, live=false, lines=false))]
    fn listing(
        &self,
        py: Python<'_>,
        kernel: Option<&str>,
        line: Option<&str>,
        live: bool,
        lines: bool,
    ) -> PyResult<String> {
        let pattern = kernel.map(str::parse).transpose().map_err(invalid)?;
        let line: Option<LineFilter> = line.map(str::parse).transpose().map_err(invalid)?;
        let object = self.module.object();
        let listed = py.detach(|| {
            let mut printer = Printer::of_object(object, 0);
            printer.details.waits = true;
            printer.details.live = live;
            printer.shows_frames = lines;
            printer.only = line.as_ref();
            let mut text = Text::new(false);
            for span in spans_matching(object, pattern.as_ref(), NonZeroUsize::MIN) {
                if line.as_ref().is_none_or(|line| line.matches_in(&span)) {
                    printer.span(&span, &mut text)?;
                }
            }
            Ok(text.to_string().trim_start().into())
        });
        listed.map_err(|cause: Unsupported| unusable(format!("{}: {cause}", self.origin.file)))
    }

    /// What its thread trace markers stand for, or `None` if it was not instrumented.
    fn funcmap(&self, py: Python<'_>) -> PyResult<Option<Funcmap>> {
        Funcmap::of(py, self.module.clone(), &self.origin.file)
    }

    fn __bytes__<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.module.bytes())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py, (Bound<'py, PyBytes>, Origin)> {
        Ok((py.get_type::<Self>().getattr("_restore")?, (self.__bytes__(py), self.origin.clone())))
    }

    #[classmethod]
    fn _restore(_: &Bound<'_, PyType>, bytes: &Bound<'_, PyAny>, origin: Origin) -> PyResult<Self> {
        let limits = options::limits(Some(&origin.limits))?;
        let module = wavesym::Module::from_bytes_with(buffer::bytes(bytes)?, &limits);
        Self::new(module.map_err(exception)?, origin)
    }

    fn __repr__(&self) -> String {
        format!(
            "<wavesym.Module for {} from {}>",
            self.target(),
            wavesym::Printable(&self.origin.file)
        )
    }
}
