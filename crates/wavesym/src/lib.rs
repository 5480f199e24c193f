//! Turns an AMD GPU program counter into its instruction, function, source line and inline stack,
//! with no ROCm, LLVM or GPU.
//!
//! ```
//! use wavesym::{ElfAddress, Module};
//!
//! let module = Module::open("../../fixtures/objects/image-gfx942.co")?;
//! let site = module.lookup(ElfAddress(0x1b60))?;
//! assert_eq!(site.instruction()?.to_string(), "v_fmac_f32_e32 v4, s4, v0");
//! assert_eq!(site.function().map(|function| function.symbol()), Some("_Z4fadePfPKffi"));
//!
//! // The inline stack, innermost first.
//! let lines: Vec<u32> = site.frames()?.map(|frame| frame.line()).collect();
//! assert_eq!(lines, [8, 12, 7]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | start at |
//! |---|---|
//! | ask about one code object | [`Module`] |
//! | resolve a profiler's samples while objects come and go | [`AddressSpace`] |
//! | resolve them later, or on another machine | [`Recorder`], [`Recording`] |
//! | get the answers for millions of them as a table | [`columns`] |
//! | find the code objects in a library, bundle, wheel or folder | [`catalog`] |
//! | find the object that a profile or a log names | [`find`] |
//! | list kernels' resources, or compare two builds | [`kernels`] |
//! | see a kernel's loops, register pressure, spills and waits | [`explain`] |
//! | find missing waits and wait states | [`check`] |
//! | ask the same of the CPU's code | [`host`] |
//! | list code with its labels and loops | [`listing`], [`flow`] |
//! | decode bare bytes | [`isa`] |
//!
//! # Features
//!
//! - `all-families`, the default: the instruction tables of every GPU. For fewer, turn it off and
//!   choose among the features of `wavesym-isa`.
//! - `c-zstd`: inflates zstd with the C library, which is faster and needs a C compiler.

mod cache;
pub mod catalog;
pub mod check;
pub mod columns;
mod error;
pub mod explain;
pub mod file;
pub mod find;
pub mod host;
#[doc(hidden)]
pub mod internal;
pub mod kernels;
mod limits;
pub mod listing;
mod module;
mod record;
pub mod source;
mod space;
pub mod text;

pub use error::Error;
pub use limits::{Limits, UnknownLimit};
pub use module::Module;
pub use record::{
    Capture, CopyMode, ParseSampleError, Record, RecordError, Recorder, Recording, Sample,
};
pub use space::{AddressSpace, Image, ResolveError, Resolved, Symbol, View};
pub use text::Printable;
pub use wavesym_dwarf::{Error as DwarfError, Frame, Frames};
pub use wavesym_elf::{ElfAddress, FileOffset};
pub use wavesym_flow as flow;
pub use wavesym_grammar::{EncodingError, FileUri, MemoryUri, Uri, UriError, UriPath};
pub use wavesym_isa as isa;
pub use wavesym_isa::{Processor, WaveSize};
pub use wavesym_names::{NamePattern, demangle};
pub use wavesym_object::{
    CodeObject, Context, Decoded, Error as ObjectError, Fit, Function, Instructions, LookupError,
    Site, Span, Target, TargetError, funcmap,
};
pub use wavesym_ranges::{
    Load, LoadError, Object, ObjectId, ParsePcError, Pc, RuntimeAddress, TranslateError,
    Translation,
};

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
#[doc = include_str!("../../../docs/recordings.md")]
struct Manual;
