//! The CPU's side of a profile: symbols, lines and inline stacks of programs and shared libraries.
//!
//! ```
//! # #[cfg(target_os = "linux")] {
//! use wavesym::host::{Options, Process};
//! use wavesym::RuntimeAddress;
//!
//! fn landmark() {}
//! let pointer = RuntimeAddress(landmark as *const () as u64);
//!
//! let process = Process::read(std::process::id())?;
//! let mut loaded = process.binaries(&Options::default()).flatten();
//! let program = loaded.find(|loaded| loaded.range.contains(&pointer)).unwrap();
//! let site = program.binary.lookup(program.elf_address(pointer))?;
//! assert!(site.function().unwrap().name().ends_with("landmark"));
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod binary;
mod filter;
mod image;
mod lines;
mod process;
mod section;
mod site;
mod symbol;

pub use binary::{Binary, Options};
pub use filter::{Filters, Scope};
pub use lines::LineTable;
pub use process::{Loaded, Mapping, Process};
pub use section::Section;
pub use site::{NotCode, Site};
pub use symbol::Symbol;
pub use wavesym_dwarf::Row;
pub use wavesym_elf::{Binding, Visibility};
