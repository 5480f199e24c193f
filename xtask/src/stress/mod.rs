//! Runs the `wavesym` binary on inputs that are damaged, large or hostile.

pub(crate) mod growth;
pub(crate) mod limits;
pub(crate) mod mutate;
mod process;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// A folder with the inputs of some commands, in which they run.
struct Folder {
    /// The binary.
    wavesym: PathBuf,
    temporary: tempfile::TempDir,
}

impl Folder {
    fn new(wavesym: &Path) -> Result<Self> {
        Ok(Self { wavesym: wavesym.into(), temporary: tempfile::tempdir()? })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.temporary.path().join(name)
    }

    /// Starts a file anew. Cutting an old one short would make the system write it to the disk.
    fn create(&self, name: &str) -> Result<fs::File> {
        let path = self.path(name);
        fs::create_dir_all(path.parent().context("a file lies in a folder")?)?;
        self.remove(name);
        Ok(fs::File::create(path)?)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        Ok(std::io::Write::write_all(&mut self.create(name)?, bytes.as_ref())?)
    }

    /// Removes a file or folder, if there is one.
    fn remove(&self, name: &str) {
        let path = self.path(name);
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    }
}

/// The bytes of `fixtures/NAME`.
fn fixture(name: &str) -> Result<Vec<u8>> {
    fs::read(crate::root().join("fixtures").join(name)).with_context(|| format!("no {name}"))
}
