//! Which source files an export may carry.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use wavesym::source::{Remap, SourceFile, Sources};

use super::{Note, Report};
use crate::intern::{Id, Map, Set};
use crate::objects::Search;
use crate::viewer::read_snapshots;

/// A file is taken for source by its name if that ends in one of these.
const SOURCE_EXTENSIONS: &[&str] = &[
    "asm", "c", "c++", "cc", "chpl", "cl", "cpp", "cppm", "cu", "cuh", "cxx", "f", "f03", "f08",
    "f77", "f90", "f95", "for", "fpp", "ftn", "h", "h++", "hh", "hip", "hpp", "hxx", "inc", "inl",
    "ipp", "jl", "ll", "mlir", "mojo", "py", "rs", "s", "tcc", "tpp", "txx", "zig",
];

/// A source file that has samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampledFile<'r> {
    /// Its path, after remapping.
    pub path: &'r str,
    md5: Option<[u8; 16]>,
    /// The copy that the profiler saved.
    snapshot: Option<&'r str>,
}

impl SampledFile<'_> {
    /// Its text: the profiler's copy, which is the file as it was in the run, or else the file.
    pub fn read(&self, sources: &Sources) -> Option<Arc<SourceFile>> {
        sources.file(self.snapshot.unwrap_or(self.path)).ok()
    }

    /// Whether `file` is known to differ from what was compiled, so that its lines may be others.
    pub fn differs_from(&self, file: &SourceFile) -> bool {
        self.md5.is_some_and(|compiled| !file.has_md5(compiled))
    }

    /// Its text, if that has the compiler's digest or the file has a source file's extension.
    /// Debug info can name any file, as with `#line`, and an export must not leak that.
    fn read_if_source(&self, sources: &Sources) -> Option<Arc<SourceFile>> {
        let path = Path::new(self.path);
        // A link can give any file such a name.
        let is_link_to_other = || path.canonicalize().is_ok_and(|real| !is_named_as_source(&real));
        if is_named_as_source(path) && (self.snapshot.is_some() || !is_link_to_other()) {
            return self.read(sources);
        }
        let md5 = self.md5?;
        self.read(sources).filter(|file| file.has_md5(md5))
    }
}

impl Report {
    /// The source files that have samples, and that debug info names or the profiler saved a copy
    /// of, in the order of their paths.
    pub fn source_files(&self) -> Vec<SampledFile<'_>> {
        let files = self.sampled_files().into_iter();
        files.filter_map(|(path, id)| self.source_file(path, id)).collect()
    }

    fn source_file<'r>(&'r self, path: &'r str, id: Id) -> Option<SampledFile<'r>> {
        let compiled = self.tables.compiled.get(&id);
        let snapshot = self.snapshots.get(path).map(String::as_str);
        let is_allowed = self.allows_withheld_sources && is_named_as_source(path.as_ref());
        let file = SampledFile { path, md5: compiled.copied().flatten(), snapshot };
        (compiled.is_some() || snapshot.is_some() || is_allowed).then_some(file)
    }

    /// Those of the [source files](Self::source_files) that an export carries, with their text.
    pub(crate) fn exported_sources(
        &self,
        sources: &Sources,
    ) -> Vec<(SampledFile<'_>, Arc<SourceFile>)> {
        let read = |file: &SampledFile<'_>| match self.allows_withheld_sources {
            true => file.read(sources),
            false => file.read_if_source(sources),
        };
        self.source_files().into_iter().filter_map(|file| Some((file, read(&file)?))).collect()
    }

    /// The sampled files that are there, and that exports leave out unless they are
    /// [allowed](Self::allow_withheld_sources). Exports get passed around, so they carry no file
    /// that only a profile names, and none that has neither the compiler's digest nor a source
    /// file's extension.
    pub fn withheld_sources(&self) -> impl Iterator<Item = &str> {
        let sources = Sources::new(Vec::new(), &wavesym::Limits::default());
        let is_file = |path: &str| Path::new(path).is_file();
        let is_withheld = move |&(path, id): &(&str, Id)| match self.source_file(path, id) {
            _ if self.allows_withheld_sources => false,
            Some(file) => {
                is_file(file.snapshot.unwrap_or(path)) && file.read_if_source(&sources).is_none()
            }
            None => is_named_as_source(path.as_ref()) && is_file(path),
        };
        self.sampled_files().into_iter().filter(is_withheld).map(|(path, _)| path)
    }

    /// Lets exports carry the [withheld](Self::withheld_sources) files too.
    pub fn allow_withheld_sources(&mut self) {
        self.allows_withheld_sources = true;
    }

    /// Takes note of the copies of sampled files that the profiler saved beside `listing`.
    pub(crate) fn add_snapshots(&mut self, listing: &Path, search: &Search) {
        let files = self.sampled_files().into_keys();
        let sampled: Map<_, _> = files.map(|path| (Path::new(path), path)).collect();
        let mut copies = BTreeMap::new();
        let outcome = read_snapshots(listing, &search.limits, |path, copy| {
            if let Some(&path) = sampled.get(&*Remap::apply(&search.remap, path)) {
                copies.extend(copy.to_str().map(|copy| (path.to_owned(), copy.to_owned())));
            }
        });
        self.snapshots = copies;
        self.notes.extend(outcome.err().map(|error| Note::Unreadable(error.to_string())));
    }

    pub(super) fn sampled_files(&self) -> BTreeMap<&str, Id> {
        let sampled = self.sampled_sites();
        let calls = sampled.flat_map(|(site, _)| self.tables.calls(site.place.stack));
        let ids: Set<_> = calls.filter_map(|call| call.file).collect();
        ids.into_iter().map(|id| (&self.tables.strings[id], id)).collect()
    }
}

fn is_named_as_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SOURCE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}
