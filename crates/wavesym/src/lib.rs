//! Turns an AMD GPU program counter into its instruction, function, source line and inline stack,
//! with no ROCm, LLVM or GPU.

mod cache;
pub mod catalog;
mod error;
pub mod file;
pub mod host;
pub mod kernels;
mod limits;
mod module;
pub mod parallel;
mod pattern;
mod record;
pub mod source;
mod space;

pub use error::Error;
pub use limits::{Limits, UnknownLimit};
pub use module::Module;
pub use pattern::NamePattern;
pub use record::{Capture, CopyMode, Record, RecordError, Recorder, Recording};
pub use space::{AddressSpace, Image, ResolveError, Resolved, Symbol, View};
pub use wavesym_dwarf::{Error as DwarfError, Frame, Frames, demangle};
pub use wavesym_elf::{ElfAddress, FileOffset};
pub use wavesym_grammar::{
    EncodingError, FileUri, MemoryUri, Uri, UriError, UriPath, encoded_bytes,
};
pub use wavesym_isa as isa;
pub use wavesym_isa::{Processor, WaveSize};
pub use wavesym_object::{
    CodeObject, Context, Decoded, Error as ObjectError, Fit, Function, Instructions, LookupError,
    Site, Span, Target, TargetError, funcmap, listing,
};
pub use wavesym_ranges::{
    Load, LoadError, Object, ObjectId, ParsePcError, Pc, Place, RuntimeAddress, TranslateError,
};

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
#[doc = include_str!("../../../docs/recordings.md")]
struct Manual;
