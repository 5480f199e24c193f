//! C++ names, as the Itanium ABI mangles them and as GNU's tools spell them.
//!
//! The reader takes at most one pass for each [`Compiler`], and the printer counts its steps.
//! Demanglers that try one reading after another at each part can be kept busy for hours by a name
//! of under a hundred bytes.

mod expressions;
mod names;
mod print;
mod reader;
mod tree;
mod types;

use alloc::string::String;

use self::reader::{Compiler, Reader};

/// The demangled name, unless it is malformed, too deep or grows longer than `limit`.
pub(crate) fn demangle(name: &str, with_signature: bool, limit: usize) -> Option<String> {
    let read = |compiler| Reader::read(name.strip_prefix("_Z")?, compiler, with_signature);
    let (tree, root) = read(Compiler::Clang).or_else(|| read(Compiler::Gcc))?;
    print::print(tree, root, String::with_capacity(4 * name.len()), limit)
}
