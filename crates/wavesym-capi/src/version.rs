//! Which wavesym this is.

use std::ffi::c_char;

/// The header's major version. While it is 0, each minor version has an ABI of its own.
pub const WAVESYM_VERSION_MAJOR: u32 = 0;
/// The header's minor version.
pub const WAVESYM_VERSION_MINOR: u32 = 1;

/// The version of the library that is loaded, such as "0.1.0". It ends in NUL, and is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
