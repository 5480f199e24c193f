//! What the fuzz targets share: the fixtures, a folder for inputs that are files, and the settings
//! that an input chooses.

mod choices;
mod folder;

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub use choices::Choices;
pub use folder::Folder;
use wavesym::Limits;
use wavesym::source::Remap;

/// The code object that most seeds speak of.
pub const IMAGE: &str = "objects/image-gfx942.co";

/// The path of a file in `fixtures/`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures")).join(name)
}

/// Rules under which made-up paths lead nowhere, and only a few fixtures can be opened.
pub fn confinement() -> Vec<Remap> {
    // Nothing lies under a regular file, not even by way of `..`.
    let nowhere = ["", "/"].map(|old| (old.into(), IMAGE));
    let reachable = [IMAGE, "objects/image-gfx1100.co", "src/image.hip", "src/blend.h"]
        .into_iter()
        .flat_map(|name| ["", "./"].map(|start| (format!("{start}fixtures/{name}").into(), name)));
    nowhere
        .into_iter()
        .chain(reachable)
        .map(|(old, new)| Remap { old, new: fixture(new) })
        .collect()
}

/// The default limits, but for those that let a small input ask for a second of honest work.
fn quick_limits() -> Limits {
    let mut limits = Limits::default();
    limits.containers.inflated_size = 1 << 20;
    limits.debug_info.debug_section_size = 1 << 20;
    limits
}

/// Checks that an error, warning or name prints as something.
#[track_caller]
pub fn says_something(message: impl Display) {
    assert!(!message.to_string().is_empty());
}

/// The value, or else nothing, once the error has been seen to print.
#[track_caller]
pub fn or_explained<T>(outcome: Result<T, impl Display>) -> Option<T> {
    match outcome {
        Ok(value) => Some(value),
        Err(error) => {
            says_something(error);
            None
        }
    }
}
