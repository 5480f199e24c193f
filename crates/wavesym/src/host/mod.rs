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
//! let (process, options) = (Process::read(std::process::id())?, Options::default());
//! let mut loaded = process.binaries(&options).flatten();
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
mod maps;
mod process;
mod section;
mod site;
mod symbol;
mod symbol_index;

pub use binary::{Binary, Options};
pub use filter::{Filters, Scope};
pub use lines::LineTable;
pub use maps::Mapping;
pub use process::{Loaded, Process};
pub use section::Section;
pub use site::{NotCode, Site};
pub use symbol::Symbol;
pub use wavesym_dwarf::LineRow;
pub use wavesym_elf::{Binding, Visibility};
