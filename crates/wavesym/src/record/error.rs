//! Why an object could not be copied, or a recording not be opened.

use std::path::PathBuf;

use crate::{MemoryUri, ObjectId};

/// Why an object could not be copied, or a recording not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// Fewer bytes were given, or could be read, than the URI says that the image has.
    #[error("{uri}: only {size} of its {} bytes are there", uri.size)]
    Short {
        /// The image.
        uri: MemoryUri,
        /// How many bytes there were.
        size: u64,
    },
    /// The image is in memory, and the recorder has neither its bytes nor permission to read them.
    #[error("{0} was not copied: give the recorder its bytes, or let it read process memory")]
    NoBytes(MemoryUri),
    /// The image was not copied while it was loaded, and whatever is in its place now cannot be trusted.
    #[error("{0} was unloaded before it was copied")]
    Gone(String),
    /// This file or URI does not hold the image that was recorded.
    #[error("{0} has changed since it was recorded; restore it, or record again")]
    Changed(String),
    /// The recorder has no record with this id.
    #[error("no object with id {0} has been recorded")]
    UnknownId(ObjectId),
    /// A recording's manifest is malformed.
    #[error("{} is not a sound recording: {problem}", path.display())]
    Manifest {
        /// The manifest.
        path: PathBuf,
        /// What is wrong, and where.
        problem: String,
    },
    /// A recording has a format that this version does not know.
    #[error("{} has format version {version}; open it with a newer wavesym", path.display())]
    Version {
        /// The manifest.
        path: PathBuf,
        /// The version that it states.
        version: u64,
    },
}
