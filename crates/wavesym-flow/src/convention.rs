//! The registers through which compiled functions talk to each other.

use core::ops::Range;

use wavesym_isa::{Processor, RegisterFile, RegisterId, RegisterSet};

/// The vector registers for arguments and results. On a call, the last has the work-item's ids.
const VECTORS: Range<u16> = 0..32;
/// The scalar registers for uniform arguments, and for what a kernel's launch gave it.
const SCALAR_ARGUMENTS: Range<u16> = 0..30;
/// The return address follows those, and then the stack, frame and base pointers.
const SCALAR_INPUTS: Range<u16> = 0..35;

/// The registers that a function other than a kernel may read before it has written them.
pub fn inputs() -> RegisterSet {
    row(RegisterFile::Scalar, SCALAR_INPUTS).chain(row(RegisterFile::Vector, VECTORS)).collect()
}

/// Whether code for this processor may reach scratch memory through a buffer. A function other than a
/// kernel then finds that buffer's descriptor in `s[0:3]`.
pub fn has_scratch_descriptor(processor: Processor) -> bool {
    !matches!(processor.version(), Some((9, 4..) | (11.., _)))
}

pub(crate) fn arguments() -> RegisterSet {
    row(RegisterFile::Scalar, SCALAR_ARGUMENTS).chain(row(RegisterFile::Vector, VECTORS)).collect()
}

pub(crate) fn results() -> RegisterSet {
    row(RegisterFile::Vector, VECTORS).collect()
}

fn row(file: RegisterFile, numbers: Range<u16>) -> impl Iterator<Item = RegisterId> {
    numbers.filter_map(move |number| RegisterId::new(file, number))
}
