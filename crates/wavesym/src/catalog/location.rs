//! Where an entry is, as a list of objects says it, and as such a list is read again.

use std::path::Path;

use super::Entry;
use crate::{Uri, UriError};

const COMPRESSED: &str = "compressed in";

impl Entry {
    /// Where it is, for people: its URI if it has one, and otherwise the file around it.
    pub fn location(&self) -> String {
        match (self.uri(), self.members().next_back()) {
            (Some(uri), Some(member)) => format!("{member} at {uri}"),
            (Some(uri), None) => uri,
            (None, _) => format!("{COMPRESSED} {}", self.source()),
        }
    }
}

/// What one line of a list of code objects names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location<'a> {
    /// A URI or a path, which a [`Catalog`](super::Catalog) can open.
    Input(&'a str),
    /// An object inside compression, which has no URI.
    Compressed,
}

impl<'a> Location<'a> {
    /// Reads a line that wavesym, `roc-obj-ls` or rocgdb has listed, or a bare path. A heading, and
    /// the empty entry for the host, name nothing.
    pub fn in_line(line: &'a str) -> Option<Self> {
        let line = line.trim().trim_matches('"');
        let start = ["file://", "memory://"].iter().find_map(|scheme| line.find(scheme));
        let is_heading = line.ends_with(':') || line.contains("index") && line.contains("location");
        match start.and_then(|start| line[start..].split('"').next()) {
            Some(uri) if Uri::parse(uri.as_bytes()) == Err(UriError::Empty) => None,
            Some(uri) => Some(Self::Input(uri)),
            None if Path::new(line).exists() => Some(Self::Input(line)),
            None if line.contains(COMPRESSED) || line.contains(r#""uri":null"#) => {
                Some(Self::Compressed)
            }
            None if line.is_empty() || is_heading => None,
            None => Some(Self::Input(line)),
        }
    }
}
