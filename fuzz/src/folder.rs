//! Inputs that are files.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use wavesym_profile::Limits;

const MOST_FILES: usize = 12;
const MOST_LEVELS: usize = 3;

/// A temporary folder.
pub struct Folder {
    root: TempDir,
    /// The files that were unpacked into it, in order.
    pub files: Vec<PathBuf>,
    /// The limits to read them under.
    pub limits: Limits,
}

impl Folder {
    /// How the line before each file of a packed folder starts.
    pub const HEADING: &[u8] = b"==> ";

    /// A folder with nothing in it.
    pub fn empty() -> Self {
        // One level down, since readers also look beside the folder that they are given.
        let root = tempfile::tempdir().unwrap();
        let mut folder = Self { root, files: Vec::new(), limits: Limits::default() };
        folder.limits.files = crate::quick_limits();
        fs::create_dir(folder.path()).unwrap();
        folder
    }

    /// Writes out the files of an input, each of which follows a line `==> NAME`.
    ///
    /// A file that holds just `@PATH` is a copy of that fixture. One that has the name of a limit
    /// is not written, but sets the limit to the number in it.
    pub fn unpack(input: &[u8]) -> Self {
        let mut folder = Self::empty();
        for (name, contents) in packed_files(input).take(MOST_FILES) {
            let word = str::from_utf8(contents).unwrap_or_default().trim_end();
            if word.parse::<u16>().is_ok_and(|value| folder.limits.set(name, value.into()).is_ok())
            {
                continue;
            }
            let fixture = word.strip_prefix('@').filter(|path| is_plain(path));
            let fixture = fixture.and_then(|path| fs::read(crate::fixture(path)).ok());
            let path = folder.write(name, fixture.as_deref().unwrap_or(contents));
            folder.files.extend(path);
        }
        folder
    }

    /// Where it is.
    pub fn path(&self) -> PathBuf {
        self.root.path().join("run")
    }

    /// Writes a file, unless its name could lead outside the folder or something is in its way.
    pub fn write(&self, name: &str, contents: &[u8]) -> Option<PathBuf> {
        let path = is_plain(name).then(|| self.path().join(name))?;
        if name.contains('/') {
            fs::create_dir_all(path.parent()?).ok()?;
        }
        fs::write(&path, contents).ok().map(|()| path)
    }

    /// Whether `path` is in the folder.
    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(self.root.path())
    }
}

fn packed_files(input: &[u8]) -> impl Iterator<Item = (&str, &[u8])> {
    let starts_file = |&at: &usize| at == 0 || input[at - 1] == b'\n';
    let starts =
        Vec::from_iter(memchr::memmem::find_iter(input, Folder::HEADING).filter(starts_file));
    let ends = starts.clone().into_iter().skip(1).chain([input.len()]);
    starts.into_iter().zip(ends).filter_map(|(start, end)| {
        let file = &input[start + Folder::HEADING.len()..end];
        let line_end = memchr::memchr(b'\n', file)?;
        Some((str::from_utf8(&file[..line_end]).ok()?, &file[line_end + 1..]))
    })
}

fn is_plain(path: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    path.split('/').count() <= MOST_LEVELS && path.split('/').all(is_name)
}
