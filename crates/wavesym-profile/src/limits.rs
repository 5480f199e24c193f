//! The limits on profiles, traces and logs.

use crate::Error;

/// How much input may ask for before it is refused. Each default is above what real files need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most bytes of one line, CSV row or JSON string.
    pub line_bytes: usize,
    /// How deeply the arrays and objects of JSON may nest.
    pub json_depth: usize,
    /// How deeply the scopes of a thread trace's markers may nest.
    pub marker_depth: usize,
    /// How many different prefixes, loads and PCs one fault log may have.
    pub log_places: usize,
    /// The limits on code objects, source files and compressed data.
    pub files: wavesym::Limits,
}

impl Default for Limits {
    fn default() -> Self {
        let files = wavesym::Limits::default();
        Self {
            line_bytes: 16 << 20,
            json_depth: 256,
            marker_depth: 1024,
            log_places: 1 << 19,
            files,
        }
    }
}

impl Limits {
    /// The name of every limit, those of [`files`](Self::files) included.
    pub fn names() -> Vec<&'static str> {
        [wavesym::Limits::NAMES, &["line_bytes", "json_depth", "marker_depth", "log_places"]]
            .concat()
    }

    /// Changes the limit of this name. A value too large for it means no limit.
    pub fn set(&mut self, name: &str, value: u64) -> Result<(), Error> {
        let limit = match name {
            "line_bytes" => &mut self.line_bytes,
            "json_depth" => &mut self.json_depth,
            "marker_depth" => &mut self.marker_depth,
            "log_places" => &mut self.log_places,
            _ => return self.files.set(name, value).map_err(|_| Error::UnknownLimit(name.into())),
        };
        *limit = value.try_into().unwrap_or(usize::MAX);
        Ok(())
    }
}
