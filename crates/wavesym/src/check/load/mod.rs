//! Why code will not load, or a kernel will not launch. Each file finds one kind of fault.

mod missing_kernels;
mod no_code;
mod registered;
mod undefined;

pub(super) use self::missing_kernels::missing_kernels;
pub(super) use self::no_code::no_code;
pub(super) use self::undefined::undefined_symbols;
