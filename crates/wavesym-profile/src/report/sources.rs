//! Which source files an export may carry.

use std::collections::BTreeMap;
use std::path::Path;

use wavesym::source::SourceFile;

use super::Report;
use crate::intern::{Id, Set};

/// A file that no debug info names is taken for source only if its name ends in one of these.
const SOURCE_EXTENSIONS: &[&str] = &[
    "asm", "c", "c++", "cc", "cl", "cpp", "cu", "cuh", "cxx", "f", "f03", "f08", "f90", "f95",
    "fpp", "h", "hh", "hip", "hpp", "hxx", "inc", "inl", "jl", "mlir", "mojo", "py", "rs", "s",
];

/// A source file that has samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampledFile<'r> {
    /// Its path, after remapping.
    pub path: &'r str,
    md5: Option<[u8; 16]>,
}

impl SampledFile<'_> {
    /// Whether `file` is known to differ from what was compiled, so that its lines may be others.
    pub fn differs_from(&self, file: &SourceFile) -> bool {
        self.md5.is_some_and(|compiled| !file.has_md5(compiled))
    }
}

impl Report {
    /// The source files that have samples and that debug info names, in the order of their paths.
    pub fn source_files(&self) -> Vec<SampledFile<'_>> {
        let named = |(path, id)| Some(SampledFile { path, md5: *self.tables.compiled.get(&id)? });
        self.sampled_files().into_iter().filter_map(named).collect()
    }

    /// The sampled source files that only a profile names. Exports get passed around, and a
    /// profile is text that anyone can edit, so they leave these out.
    pub fn withheld_sources(&self) -> impl Iterator<Item = &str> {
        self.withheld().map(|(path, _)| path)
    }

    /// Makes the [withheld](Self::withheld_sources) files [source files](Self::source_files).
    pub fn allow_withheld_sources(&mut self) {
        let files = Vec::from_iter(self.withheld().map(|(_, id)| (id, None)));
        self.tables.compiled.extend(files);
    }

    fn withheld(&self) -> impl Iterator<Item = (&str, Id)> {
        let files = self.sampled_files().into_iter();
        files
            .filter(|(path, id)| !self.tables.compiled.contains_key(id) && is_named_as_source(path))
    }

    pub(super) fn sampled_files(&self) -> BTreeMap<&str, Id> {
        let sampled = self.sites().filter(|(_, tally)| tally.weight() > 0);
        let calls = sampled.flat_map(|(site, _)| self.tables.calls(site.place.stack));
        let ids: Set<_> = calls.filter_map(|call| call.file).collect();
        ids.into_iter().map(|id| (&self.tables.strings[id], id)).collect()
    }
}

fn is_named_as_source(path: &str) -> bool {
    let extension = Path::new(path).extension().unwrap_or_default();
    SOURCE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}
