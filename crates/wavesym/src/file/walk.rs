//! What is under a folder.

use std::collections::{HashSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};

use crate::Error;

/// The folders and regular files under a path, each kind in the order of their paths.
///
/// Links are followed, except to a folder around the path. A folder that can be reached in several
/// ways is listed once, by the way with the fewest links.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Walk {
    /// The folders that were listed, the one that was given among them.
    pub folders: Vec<PathBuf>,
    /// The files in those, or the path itself if it is a file.
    pub files: Vec<PathBuf>,
    /// The links in those that lead nowhere.
    pub broken_links: Vec<PathBuf>,
    /// Why other folders could not be listed.
    pub problems: Vec<Error>,
}

impl Walk {
    /// Lists `root`, and each folder below it that `enter` accepts. That is also told how far down
    /// the folder is: 1 for one in `root`.
    pub fn new(root: &Path, enter: impl Fn(&Path, usize) -> bool) -> Self {
        let mut walk = Self::default();
        if root.is_file() {
            walk.files.push(root.into());
            return walk;
        }
        let real_root = root.canonicalize().unwrap_or_default();
        let (mut waiting, mut seen) = (VecDeque::from([(root.to_owned(), 0)]), HashSet::new());
        while let Some((folder, depth)) = waiting.pop_front() {
            let real = folder.canonicalize().unwrap_or_else(|_| folder.clone());
            if depth > 0 && real_root.starts_with(&real) || !seen.insert(real) {
                continue;
            }
            let entries = match entries(&folder) {
                Ok(entries) => entries,
                Err(error) => {
                    walk.problems.push(Error::reading(&folder)(error));
                    continue;
                }
            };
            for (path, is_link) in entries {
                match path.metadata() {
                    Err(_) if is_link => walk.broken_links.push(path),
                    Ok(target) if target.is_file() => walk.files.push(path),
                    Ok(target) if target.is_dir() && enter(&path, depth + 1) => match is_link {
                        true => waiting.push_back((path, depth + 1)),
                        false => waiting.push_front((path, depth + 1)),
                    },
                    _ => {}
                }
            }
            walk.folders.push(folder);
        }
        walk.folders.sort();
        walk.files.sort();
        walk.broken_links.sort();
        walk
    }
}

/// Each path in a folder, in order, and whether it is a link.
fn entries(folder: &Path) -> io::Result<Vec<(PathBuf, bool)>> {
    let mut entries = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        entries.push((entry.path(), entry.file_type()?.is_symlink()));
    }
    entries.sort();
    Ok(entries)
}
