//! Instructions and their operands.

use std::fmt::Debug;
use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyString, PyTuple};
use wavesym::file::Bytes;
use wavesym::isa::{
    self, DecodeError, Decoder, MAX_SIZE, Operand, RegisterSet, Unsupported, Value, VgprMsb,
};
use wavesym::{Decoded, ElfAddress, Module, Span};

use crate::error::{invalid, unusable};
use crate::records::{Made, record, tuple};
use crate::{buffer, options};

/// Decode machine code for a processor, such as `"gfx942"`. The first byte lies at `address`.
///
/// `code` is a buffer, or hex as `wavesym decode` takes it. The wave size is 32 from gfx10 on and
/// 64 before, unless it is given.
#[pyfunction]
#[pyo3(signature = (code, arch, *, wave_size=None, address=0))]
pub(crate) fn decode(
    code: &Bound<'_, PyAny>,
    arch: &str,
    wave_size: Option<u32>,
    address: u64,
) -> PyResult<Vec<Instruction>> {
    let processor = options::target(arch)?.processor;
    let wave_size = options::wave_size(wave_size)?.unwrap_or(processor.default_wave_size());
    let decoder = Decoder::new(processor, wave_size).map_err(invalid)?;
    let bytes = match code.cast::<PyString>() {
        Ok(hex) => {
            let bytes: Result<Vec<u8>, _> =
                wavesym::internal::encoded_bytes(hex.to_str()?).collect();
            Bytes::from_owner(bytes.map_err(invalid)?)
        }
        Err(_) => buffer::bytes(code)?,
    };
    let decoded = wavesym::Instructions::new(decoder, &bytes, ElfAddress(address));
    Ok(code
        .py()
        .detach(|| decoded.with_vgpr_msb().map(|each| Instruction::new(each, None)).collect()))
}

/// An instruction, or a word that is none. Its text and operands are made on request.
#[pyclass(frozen, module = "wavesym")]
pub(crate) struct Instruction {
    /// The address of its first byte.
    #[pyo3(get)]
    address: u64,
    /// Its size in bytes.
    #[pyo3(get)]
    size: u8,
    bytes: [u8; MAX_SIZE],
    instruction: Result<isa::Instruction, DecodeError>,
    msb: VgprMsb,
    symbol: Option<Arc<str>>,
}

impl Instruction {
    fn new((decoded, msb): (Decoded<'_>, VgprMsb), symbol: Option<Arc<str>>) -> Self {
        let Decoded { address, instruction, .. } = decoded;
        let size = decoded.bytes.len();
        let mut bytes = [0; MAX_SIZE];
        bytes[..size].copy_from_slice(decoded.bytes);
        Self { address: address.0, size: size as u8, bytes, instruction, msb, symbol }
    }

    fn decoded(&self) -> Decoded<'_> {
        let bytes = &self.bytes[..self.size.into()];
        Decoded { address: ElfAddress(self.address), bytes, instruction: self.instruction }
    }
}

#[pymethods]
impl Instruction {
    /// Whether it is an instruction.
    #[getter]
    fn valid(&self) -> bool {
        self.instruction.is_ok()
    }

    /// LLVM's text or, for what is no instruction, the directive that would assemble to it.
    #[getter]
    fn text(&self) -> String {
        self.decoded().to_string()
    }

    /// Its encoding.
    #[getter]
    fn bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.decoded().bytes)
    }

    /// The mangled name of the function that holds it.
    #[getter]
    fn symbol(&self) -> Option<&str> {
        self.symbol.as_deref()
    }

    /// Where it goes, if it is a direct branch or call.
    #[getter]
    fn branch_target(&self) -> Option<u64> {
        self.decoded().branch_target().map(|target| target.0)
    }

    /// The text's first word, such as `v_add_f32_e32`.
    #[getter]
    fn mnemonic(&self) -> Option<&str> {
        Some(self.instruction.ok()?.mnemonic())
    }

    /// The format of its bits, such as `vop2`.
    #[getter]
    fn encoding(&self) -> Option<String> {
        Some(snake_case(self.instruction.ok()?.encoding()))
    }

    /// What kind of work it does, such as `vector_memory`.
    #[getter]
    fn class_(&self) -> Option<&str> {
        Some(self.instruction.ok()?.class().name())
    }

    /// The registers, constants and modifiers that the text shows, in its order.
    #[getter]
    fn operands<'py>(&self, py: Python<'py>) -> Made<'py> {
        tuple(py, self.instruction.iter().flat_map(|it| it.operands()).map(|it| operand(py, it)))
    }

    /// What it reads, writes and waits for.
    #[getter]
    fn effects<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.instruction.ok().map(|instruction| effects(py, &instruction, self.msb)).transpose()
    }

    fn __str__(&self) -> String {
        self.text()
    }

    fn __repr__(&self) -> String {
        format!("<wavesym.Instruction {:#x}: {}>", self.address, self.decoded())
    }
}

fn operand(py: Python<'_>, Operand { name, value, access, modifiers, .. }: Operand) -> Made<'_> {
    let (kind, content) = match value {
        Value::Register(register) => {
            let content = record!(
                py,
                Register {
                    file: snake_case(register.file),
                    first: register.first,
                    count: register.count,
                    half: register.half.map(snake_case),
                }
            );
            ("register", content)
        }
        Value::Integer(number) => ("integer", number.into_bound_py_any(py)),
        Value::Float(number) => ("float", number.into_bound_py_any(py)),
        Value::Literal(bits) => ("literal", bits.into_bound_py_any(py)),
        Value::Symbol { text, .. } => ("symbol", text.into_bound_py_any(py)),
        Value::Mnemonic(text) => ("mnemonic", text.into_bound_py_any(py)),
        other => return Err(unusable(format!("{other:?} has no form in Python"))),
    };
    record!(
        py,
        Operand {
            name: name,
            kind: kind,
            value: content?,
            code: if let Value::Symbol { code, .. } = value { Some(code) } else { None },
            access: snake_case(access),
            negate: modifiers.negate,
            absolute: modifiers.absolute,
            sign_extend: modifiers.sign_extend,
        }
    )
}

fn effects<'py>(py: Python<'py>, instruction: &isa::Instruction, msb: VgprMsb) -> Made<'py> {
    let summary = instruction.summary();
    let names =
        |set: RegisterSet| PyTuple::new(py, Vec::from_iter(set.iter().map(|it| it.to_string())));
    let memory = instruction.memory(msb).map(|access| {
        record!(
            py,
            MemoryAccess {
                kind: access.kind.name(),
                space: access.space.name(),
                bytes: access.bytes,
                offset: access.offset,
            }
        )
    });
    record!(
        py,
        Effects {
            flow: summary.flow.name(),
            reads: names(instruction.reads(msb))?,
            writes: names(instruction.writes(msb))?,
            raises: PyTuple::new(py, Vec::from_iter(summary.raises.iter().map(|it| it.name())))?,
            waits: summary.waits.iter().map(|it| (it.counter.name(), it.count)).into_py_dict(py)?,
            memory: memory.transpose()?,
            passes: instruction.hazards().matrix.and_then(|matrix| matrix.passes),
        }
    )
}

/// A variant's name as Python would spell it: `ReadWrite` is `read_write`.
fn snake_case(variant: impl Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        name.extend((letter.is_ascii_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    name
}

type BoxedIterator<'a> = Box<dyn Iterator<Item = Instruction> + Send + Sync + 'a>;

self_cell::self_cell! {
    struct OwnedIterator {
        owner: Module,
        #[covariant]
        dependent: BoxedIterator,
    }
}

/// An iterator over a module's instructions.
#[pyclass(module = "wavesym._native")]
pub(crate) struct Instructions(OwnedIterator);

impl Instructions {
    /// Those of the function at `start`, or else all.
    pub(crate) fn new(module: Module, start: Option<ElfAddress>) -> Result<Self, Unsupported> {
        let iterator = OwnedIterator::try_new(module, |module| {
            let object = module.object();
            let spans: Vec<Span> = match start {
                Some(start) => object.function_at(start).iter().map(|it| it.span()).collect(),
                None => object.spans().collect(),
            };
            let parts = spans.iter().map(|span| Ok((span.instructions()?, span.function())));
            let parts: Vec<_> = parts.collect::<Result<_, Unsupported>>()?;
            Ok::<BoxedIterator, _>(Box::new(parts.into_iter().flat_map(
                |(instructions, function)| {
                    let symbol = function.map(|function| Arc::from(function.symbol()));
                    instructions
                        .with_vgpr_msb()
                        .map(move |each| Instruction::new(each, symbol.clone()))
                },
            )))
        });
        iterator.map(Self)
    }
}

#[pymethods]
impl Instructions {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self) -> Option<Instruction> {
        self.0.with_dependent_mut(|_, iterator| iterator.next())
    }
}
