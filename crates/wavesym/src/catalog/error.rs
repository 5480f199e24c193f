//! Why an input has no code, or not the code that was asked for.

use wavesym_bundle::inflate::InflateError;

use super::CodeKind;
use crate::{Error, Target};

/// A message lists this many choices.
pub(super) const LISTED: usize = 12;

/// What is wrong at some place in an input: the cause of an [`Error::Catalog`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CatalogError {
    /// The file is of no format that can hold GPU code.
    #[error(
        "it is not an ELF file, or anything else that is searched for GPU code; give a code \
         object, bundle, library, static archive, wheel or folder, and unpack a tar file first"
    )]
    UnknownFormat,
    /// The file has no bytes.
    #[error("the file is empty")]
    Empty,
    /// The input was read whole, and has no GPU code.
    #[error(
        "no GPU code found: no offload section, bundle or file in it is for an AMD GPU \
         (unpack a tar, .deb or .conda package first; and name a file of IREE's or GCC's itself, \
         not its folder)"
    )]
    NoCode,
    /// A container is damaged, or over a limit.
    #[error(transparent)]
    Container(#[from] wavesym_bundle::Error),
    /// A compressed stream is damaged, or over a limit.
    #[error(transparent)]
    Inflate(#[from] InflateError),
    /// A wheel or other zip file is damaged, or uses a feature that wheels do not.
    #[error("cannot read the zip archive: {0}")]
    Zip(String),
    /// A file's streams together are over [`Limits::inflation_ratio`](crate::Limits).
    #[error("the file inflates to more than the `inflation_ratio` limit of {0} times its size")]
    Bomb(u64),
    /// A file's streams together are over a limit that also holds for each.
    #[error(transparent)]
    Limit(wavesym_bundle::Cause),
    /// A file is not as it was when the catalog was opened.
    #[error("the file changed while it was in use; open it again")]
    Changed,
    /// A host binary's GPU code was split off, and is not where the binary says.
    #[error(
        "its GPU code is in a kpack archive, but there is none with {name} at {searched}; \
         install the device package for your GPU, or name the archive in ROCM_KPACK_PATH"
    )]
    MissingKpack {
        /// The binary's name in the archives.
        name: String,
        /// The paths that were tried.
        searched: String,
    },
    /// No entry runs on the target.
    #[error("it has no code that runs on {arch}; it has code for {available}")]
    NoSuchTarget {
        /// The target that was asked for.
        arch: Target,
        /// The targets that there are.
        available: String,
    },
    /// No entry has the index.
    #[error("it has no object {index}; its objects are numbered from 0 to {last}")]
    NoSuchIndex {
        /// The index that was asked for.
        index: usize,
        /// The highest that there is.
        last: usize,
    },
    /// One code object is needed, and several fit.
    #[error("it has {count} code objects that fit; choose a target or an index:{}", list(*count, listed))]
    SeveralObjects {
        /// How many.
        count: usize,
        /// A line on each of the first few.
        listed: Vec<String>,
    },
    /// An entry is not a code object.
    #[error("{}", describe(*.0))]
    NotMachineCode(CodeKind),
    /// None of the chosen objects has a function of this name.
    #[error("there is no kernel or function of this name")]
    NoSuchFunction,
    /// Several functions have this name.
    #[error(
        "{count} functions have this name; give a mangled one, or choose a target or an index:{}",
        list(*count, listed)
    )]
    SeveralFunctions {
        /// How many.
        count: usize,
        /// A line on each of the first few.
        listed: Vec<String>,
    },
    /// An offset is past the end of its function, which has this size.
    #[error("the offset is outside the function, which has {0} ({0:#x}) bytes")]
    OutsideFunction(u64),
}

impl CatalogError {
    pub(crate) fn at(self, place: impl ToString) -> Error {
        Error::Catalog { place: place.to_string(), cause: self }
    }
}

fn list(count: usize, listed: &[String]) -> String {
    let mut text = String::from_iter(listed.iter().flat_map(|choice| ["\n  ", choice]));
    if count > listed.len() {
        text += &format!("\n  and {} more", count - listed.len());
    }
    text
}

fn describe(kind: CodeKind) -> &'static str {
    match kind {
        CodeKind::Bitcode => {
            "it is LLVM bitcode, not machine code; use the linked program or library"
        }
        CodeKind::SpirV => {
            "it is SPIR-V, which becomes machine code only when it runs; \
             save that with GPU_DUMP_CODE_OBJECT=1"
        }
        _ => "it is not a code object; look at its bytes to see what it is",
    }
}
