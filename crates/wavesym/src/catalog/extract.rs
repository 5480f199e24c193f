//! Saves entries as files of their own.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Catalog, CodeKind, Entry};
use crate::file::{OutputFile, Walk, path_of};
use crate::{Error, Uri};

/// Each part of a name is cut to this length, so that the whole fits any file system.
const MAX_PART: usize = 100;

/// Names entries' files in one folder, and writes them.
///
/// Nothing that the input says leads outside the folder, no two entries get the same name, and
/// none gets that of an input.
#[derive(Debug)]
pub struct Extractor {
    folder: PathBuf,
    /// In lower case, as some file systems ignore it.
    taken: HashSet<String>,
    clashes: usize,
}

impl Extractor {
    /// An extractor into `folder`, for the catalogs of these paths and URIs.
    pub fn new(folder: impl Into<PathBuf>, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let mut extractor = Self { folder: folder.into(), taken: HashSet::new(), clashes: 0 };
        let file = |input: &Path| match Uri::parse(input.as_os_str().as_encoded_bytes()) {
            Ok(Uri::File(uri)) => path_of(uri.path),
            _ => input.into(),
        };
        // A folder's files must outlive the inputs that are extracted before it.
        let files = |path: PathBuf| {
            if path.is_dir() { Walk::new(&path, |_, _| true).files } else { vec![path] }
        };
        extractor
            .reserve_names_of(inputs.into_iter().flat_map(|input| files(file(input.as_ref()))));
        extractor
    }

    /// Makes the folder if need be, and gives a path in it for each of `entries` of `catalog`.
    ///
    /// Names are `SOURCE-INDEX-TARGET.co`, after the innermost archive member or the file. A code
    /// object that a URI named is `FILE-offsetN-sizeN.co`, as with `roc-obj-extract`.
    pub fn plan(&mut self, catalog: &Catalog, entries: &[&Entry]) -> Result<Vec<PathBuf>, Error> {
        fs::create_dir_all(&self.folder).map_err(Error::writing(&self.folder))?;
        self.reserve_names_of(catalog.entries.iter().map(|entry| entry.file().into()));
        let by_range = catalog.entries.len() == 1 && Uri::has_scheme(catalog.name.as_bytes());
        Ok(entries.iter().map(|entry| self.claim(&stem(entry, by_range), entry.kind())).collect())
    }

    /// Writes `entry` at the path that was planned for it, whole or not at all.
    pub fn write(entry: &Entry, path: &Path) -> Result<(), Error> {
        // Writing through a link that is in the way would leave the folder.
        if path.symlink_metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            fs::remove_file(path).map_err(Error::writing(path))?;
        }
        let mut file = OutputFile::create(path, [entry.file()])?;
        file.reserve(entry.size());
        entry.store.copy(&entry.place, entry, &mut file)?;
        file.finish()
    }

    /// Takes the names of those files that are in the folder, or are linked to from there.
    fn reserve_names_of(&mut self, files: impl Iterator<Item = PathBuf>) {
        let Ok(folder) = self.folder.canonicalize() else { return };
        for file in HashSet::<_>::from_iter(files) {
            let real = file.canonicalize().ok();
            let names = [Some(&file), real.as_ref()].map(|path| path?.file_name());
            for name in names.into_iter().flatten() {
                if folder.join(name).canonicalize().ok() == real {
                    self.taken.insert(name.to_string_lossy().to_lowercase());
                }
            }
        }
    }

    fn claim(&mut self, stem: &str, kind: CodeKind) -> PathBuf {
        let extension = match kind {
            CodeKind::Object => "co",
            CodeKind::Bitcode => "bc",
            CodeKind::SpirV => "spv",
            _ => "bin",
        };
        let mut name = format!("{stem}.{extension}");
        while !self.taken.insert(name.to_lowercase()) {
            self.clashes += 1;
            name = format!("{stem}.{}.{extension}", self.clashes);
        }
        self.folder.join(name)
    }
}

fn stem(entry: &Entry, by_range: bool) -> String {
    let file = entry.file().to_string_lossy();
    match entry.place.in_file().filter(|_| by_range) {
        Some((_, offset)) => format!("{}-offset{offset}-size{}", base_name(&file), entry.size()),
        None => {
            let source = base_name(entry.members().next_back().unwrap_or(&file));
            let target = plain(entry.target_name().as_deref().unwrap_or("unknown"));
            format!("{source}-{}-{target}", entry.index())
        }
    }
}

/// The last part of a path, made neither hidden nor like an option.
fn base_name(path: &str) -> String {
    let last = path.rsplit(['/', '\\']).next().unwrap_or(path).trim_start_matches(['.', '-']);
    plain(if last.is_empty() { "object" } else { last })
}

/// Keeps what is safe in a file name on every system.
fn plain(text: &str) -> String {
    let keep = |c: char| if c.is_ascii_alphanumeric() || "._+-".contains(c) { c } else { '_' };
    text.chars().take(MAX_PART).map(keep).collect()
}
