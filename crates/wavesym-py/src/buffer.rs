//! Bytes and numbers that cross to and from Python, without a copy where that is sound.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyMemoryView};
use pyo3::{ffi, intern};
use wavesym::file::Bytes;
use zerocopy::{Immutable, IntoBytes};

use crate::error::invalid;

/// The content of any buffer. Only `bytes` cannot change, so all else is copied.
pub(crate) fn bytes(object: &Bound<'_, PyAny>) -> PyResult<Bytes> {
    let frozen = match object.is_instance_of::<PyBytes>() {
        true => object.clone(),
        false => PyMemoryView::from(object)?.call_method0("tobytes")?,
    };
    Ok(Bytes::from_owner(frozen.extract::<PyBackedBytes>()?))
}

/// Unsigned numbers from an array, a buffer or an iterable, to be read without the interpreter.
pub(crate) struct Integers(Storage);

enum Storage {
    /// Aligned, contiguous, and of native 64-bit integers.
    Lent(PyUntypedBuffer),
    Copied(Vec<AtomicU64>),
}

impl Integers {
    pub(crate) fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let array = object.getattr_opt(intern!(object.py(), "__array__"))?;
        let array = array.map(|method| method.call0()).transpose()?;
        let source = array.as_ref().unwrap_or(object);
        let Ok(buffer) = PyUntypedBuffer::get(source) else { return Self::one_by_one(source) };
        if buffer.dimensions() != 1 {
            return Err(invalid("expected an array of one dimension"));
        }
        let order = buffer.format().to_bytes().first();
        let is_native = order.is_none_or(|order| !FOREIGN_ORDERS.contains(order));
        let is_lendable = buffer.is_c_contiguous() && buffer.buf_ptr().cast::<u64>().is_aligned();
        match ElementType::from_format(buffer.format()) {
            // Plain bytes, as from a file, are packed numbers.
            _ if buffer.format() == c"B" && array.is_none() => {
                let packed = bytes(source)?;
                match packed.as_chunks() {
                    (numbers, []) => Ok(numbers.iter().copied().map(u64::from_ne_bytes).collect()),
                    _ => Err(invalid("bytes must hold 64-bit numbers, but some are left over")),
                }
            }
            ElementType::UnsignedInteger { bytes: 8 } | ElementType::SignedInteger { bytes: 8 }
                if is_native && buffer.item_size() == 8 =>
            {
                match is_lendable && buffer.item_count() > 0 {
                    true => Ok(Self(Storage::Lent(buffer))),
                    false => Self::new(&PyMemoryView::from(source)?.call_method0("tobytes")?),
                }
            }
            ElementType::Float { .. } if buffer.item_count() > 0 => Err(PyTypeError::new_err(
                "expected integers, not floats, which cannot hold every address",
            )),
            _ => Self::one_by_one(source),
        }
    }

    fn one_by_one(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        source.try_iter()?.map(|number| number?.extract::<u64>()).collect()
    }

    /// Reads the argument called `name`, which must have as many numbers as this one.
    pub(crate) fn same_length(&self, name: &str, other: &Bound<'_, PyAny>) -> PyResult<Self> {
        let other = Self::new(other)?;
        match (self.cells().len(), other.cells().len()) {
            (wanted, found) if wanted == found => Ok(other),
            (wanted, found) => Err(invalid(format!("there are {wanted} PCs, but {found} {name}"))),
        }
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = u64> {
        self.cells().iter().map(|cell| cell.load(Relaxed))
    }

    /// Atomic, because another Python thread may write to a lent buffer meanwhile.
    #[expect(unsafe_code)]
    fn cells(&self) -> &[AtomicU64] {
        match &self.0 {
            // SAFETY: `new` has checked that the buffer is one aligned run of 8-byte items, and its
            // exporter neither moves nor frees them until it is released. They are only loaded, with
            // relaxed ordering, which read-only memory allows.
            Storage::Lent(buffer) => unsafe {
                std::slice::from_raw_parts(buffer.buf_ptr().cast(), buffer.item_count())
            },
            Storage::Copied(numbers) => numbers,
        }
    }
}

const FOREIGN_ORDERS: &[u8] = if cfg!(target_endian = "little") { b">!" } else { b"<" };

impl FromIterator<u64> for Integers {
    fn from_iter<I: IntoIterator<Item = u64>>(numbers: I) -> Self {
        Self(Storage::Copied(numbers.into_iter().map(AtomicU64::new).collect()))
    }
}

/// A vector that Python reads in place.
#[pyclass(frozen, module = "wavesym._native")]
pub(crate) struct Memory(Bytes);

impl Memory {
    pub(crate) fn new<T: IntoBytes + Immutable + Send + Sync + 'static>(items: Vec<T>) -> Self {
        struct Items<T>(Vec<T>);
        impl<T: IntoBytes + Immutable> AsRef<[u8]> for Items<T> {
            fn as_ref(&self) -> &[u8] {
                self.0.as_bytes()
            }
        }
        Self(Bytes::from_owner(Items(items)))
    }
}

#[pymethods]
#[expect(unsafe_code)]
impl Memory {
    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let bytes = &this.get().0;
        let start = bytes.as_ptr().cast_mut().cast();
        let size = bytes.len().cast_signed();
        // SAFETY: the view is read-only, and keeps alive this object, whose bytes never change.
        match unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, size, 1, flags) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}
