//! One code object, with its functions, kernels, funcmap and lookups.

mod funcmap;
mod function;
mod kernel;
mod module;
mod site;

pub use funcmap::*;
pub use function::*;
pub use kernel::*;
pub use module::*;
pub(crate) use site::Answers;
pub use site::*;
