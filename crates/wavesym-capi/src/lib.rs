//! wavesym for C and C++. `install.sh` installs this crate as `libwavesym`, with the header
//! `wavesym.h`, which is generated from these items and their comments.
//!
//! ```
//! use wavesym_capi::*;
//!
//! let path = c"../../fixtures/objects/image-gfx942.co";
//! let mut site = wavesym_site::init();
//! // SAFETY: the string ends in NUL, and both arrays have the one item that the call is told of.
//! let (module, symbol) = unsafe {
//!     let module = wavesym_module_open(path.as_ptr(), std::ptr::null(), None);
//!     let no_frames = std::ptr::null_mut();
//!     wavesym_module_lookup(module.as_deref(), &0x1b60, 1, &mut site, no_frames, 0, None, None);
//!     (module, std::slice::from_raw_parts(site.symbol.data.cast::<u8>(), site.symbol.length))
//! };
//! assert_eq!((symbol, site.symbol_offset), (&b"_Z4fadePfPKffi"[..], 0x60));
//! wavesym_module_free(module);
//! ```
//!
//! # Safety
//!
//! One contract holds for every function, and stands at the top of the header:
//!
#![doc = concat!("```text\n", include_str!("../rules.txt"), "```")]
#![allow(non_camel_case_types, reason = "items have their C names")]
#![allow(unsafe_code, clippy::missing_safety_doc, reason = "the one contract is above")]

mod boundary;
mod catalog;
mod isa;
mod object;
mod options;
mod process;
mod version;

pub use boundary::{Growable, wavesym_error, wavesym_status, wavesym_str};
pub use catalog::*;
pub use isa::*;
pub use object::*;
pub use options::*;
pub use process::*;
pub use version::*;
