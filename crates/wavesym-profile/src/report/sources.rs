//! Which source files an export may carry.

use std::collections::BTreeMap;
use std::path::Path;

use wavesym::source::SourceFile;

use super::Report;

/// Exports get passed around, and a profile is text that anyone can edit. So a file that only the
/// profile names, and no debug info, is taken for source only if its name ends in one of these.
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
    /// The source files that have samples, in the order of their paths: those that debug info
    /// names, and those that only the profile names if their names are those of source files.
    pub fn source_files(&self) -> Vec<SampledFile<'_>> {
        let sampled = self.sites().filter(|(_, tally)| tally.weight() > 0);
        let calls = sampled.flat_map(|(site, _)| self.tables.calls(site.place.stack));
        let ids: crate::intern::Set<_> = calls.filter_map(|call| call.file).collect();
        let files: BTreeMap<_, _> = ids.iter().map(|&id| (&self.tables.strings[id], id)).collect();
        let allowed = files.into_iter().filter_map(|(path, id)| {
            let compiled = self.tables.compiled.get(&id).copied();
            let md5 = compiled.or_else(|| is_named_as_source(path).then_some(None))?;
            Some(SampledFile { path, md5 })
        });
        allowed.collect()
    }
}

fn is_named_as_source(path: &str) -> bool {
    let extension = Path::new(path).extension().unwrap_or_default();
    SOURCE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}
