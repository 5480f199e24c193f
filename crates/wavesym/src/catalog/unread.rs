//! Tells the unreadable files of a build that may hold GPU code from those that are merely there.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use wavesym_bundle::Format;

use super::discover::Discovery;
use super::{Catalog, CatalogError, Entry, Options};
use crate::Error;

impl Catalog {
    /// For each of its [problems](Self::problems), whether that may hide GPU code, to judge by what
    /// could be read of this build and of an `other` one.
    ///
    /// A build folder has all sorts of files, such as half-written archives and other people's
    /// private files. One of those hides nothing, unless its format is only used for GPU code, or
    /// either build has GPU code at the same path or in a file of the same name.
    pub fn problems_that_hide_code(&self, other: &Self) -> Vec<bool> {
        if self.problems.is_empty() {
            return Vec::new();
        }
        let entries = || self.entries.iter().chain(&other.entries);
        let in_folders = entries().filter_map(|entry| entry.path_in_folder());
        let paths: HashSet<_> = in_folders.flat_map(Path::ancestors).collect();
        let names: HashSet<_> = entries().map(|entry| unversioned_name(entry.file())).collect();
        let hides_code = |(problem, path): (&Error, &Option<Box<Path>>)| match path {
            Some(path) if can_happen_to_any_file(problem) => {
                paths.contains(&**path) || names.contains(&unversioned_name(path))
            }
            _ => true,
        };
        self.problems.iter().zip(&self.problem_paths).map(hides_code).collect()
    }

    /// An error for each path at which `other` has GPU code and this folder has no binary at all, but
    /// an empty file, say, or a dangling link. A search of a folder passes over such files.
    pub fn files_that_lost_code(&self, other: &Self) -> Vec<Error> {
        let Some(folder) = &self.folder else { return Vec::new() };
        let with_code = self.entries.iter().filter_map(Entry::path_in_folder);
        let with_problems = self.problem_paths.iter().filter_map(Option::as_deref);
        let searched: HashSet<_> = with_code.chain(with_problems).collect();
        let expected: BTreeSet<_> =
            other.entries.iter().filter_map(Entry::path_in_folder).collect();
        let options = Options::default();
        (expected.into_iter().filter(|path| !searched.contains(path)))
            .map(|path| folder.join(path))
            .filter(|path| path.symlink_metadata().is_ok() && !path.is_dir())
            .filter_map(|path| Discovery::new(&options).file(&path).err())
            .collect()
    }
}

fn can_happen_to_any_file(problem: &Error) -> bool {
    use Format::{Archive, Coff, HostElf, Pe};
    match problem {
        Error::Catalog { cause: CatalogError::Container(error), .. } => {
            matches!(error.format, HostElf | Pe | Coff | Archive)
        }
        Error::Catalog { cause, .. } => matches!(cause, CatalogError::Zip(_)),
        Error::Read { .. } | Error::TooLarge { .. } => true,
        _ => false,
    }
}

/// A file's name without its version, so that `libx.so.1.2` and `libx.so.1.3` are equal.
fn unversioned_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let parts = name.split(['.', '-']).filter(|part| !part.bytes().all(|b| b.is_ascii_digit()));
    Vec::from_iter(parts).join(".")
}
