//! One AMD GPU code object, borrowed from its bytes: its target, functions and kernels, and for
//! any address the instruction, the function, the source line and the inline stack.
//!
//! Versions 2 to 6 are read, linked or not. Parsing reads headers only; each index is built when
//! it is first needed, and can then be shared between threads.
//!
//! ```
//! use wavesym_object::CodeObject;
//!
//! let bytes = std::fs::read("../../fixtures/objects/image-gfx942.co")?;
//! let object = CodeObject::parse(&bytes)?;
//! assert_eq!(object.target().to_string(), "gfx942");
//!
//! for kernel in object.kernels().all {
//!     let site = object.lookup(kernel.function().address())?;
//!     println!("{}: {:?} VGPRs", kernel.function().name(), kernel.resources().vgprs);
//!     println!("  starts with {} at {}", site.instruction()?, site.frames()?);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

extern crate alloc;

mod code;
mod context;
mod descriptor;
mod error;
pub mod funcmap;
mod function;
mod index;
mod instructions;
mod kernel;
mod layout;
pub mod listing;
pub mod names;
mod object;
mod product;
mod registers;
mod site;
mod span;
mod surroundings;
mod target;
mod waits;

pub use context::Context;
pub use error::{Error, LookupError};
pub use function::Function;
pub use instructions::{Decoded, Instructions};
pub use kernel::{
    Argument, Kernel, Kernels, Launch, Limiter, Limiters, MetadataError, Occupancy, Origin,
    Resources,
};
pub use object::CodeObject;
pub use site::Site;
pub use span::Span;
pub use target::{Fit, Target, TargetError};
pub use wavesym_flow::{WaitCause, WaitSite};
