//! The files that AMD's ROCprof Compute Viewer reads beside a trace or PC samples.
//!
//! ```
//! use wavesym_profile::viewer::CodeJson;
//!
//! let module = wavesym::Module::open("../../fixtures/objects/image-gfx942.co")?;
//! let mut code = CodeJson::for_trace(Vec::new())?;
//! code.object(2, module.object(), None, |_| true)?;
//! assert!(code.source_files().any(|file| file.ends_with("image.hip")));
//! assert!(code.finish()?.starts_with(b"{\"code\":[\n[\"; "));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod code_json;
mod names;
mod snapshots;

pub use code_json::CodeJson;
pub(crate) use code_json::NOT_STOCHASTIC;
pub use names::{is_listing_file, listing_path, with_ids};
pub(crate) use snapshots::read_snapshots;
pub use snapshots::write_snapshots;
