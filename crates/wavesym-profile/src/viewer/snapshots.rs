//! Copies of source files, and the `snapshots.json` that says which is which.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Map;
use wavesym::Error;
use wavesym::file::OutputFile;
use wavesym::source::Sources;

use crate::export::json;

/// The end of a longer name is kept, so that the copy's name is one that file systems allow.
const NAME_LENGTH: usize = 100;
/// Each folder of a path is a level of JSON, which is written and read by recursion. No real file
/// lies deeper than this.
const DEEPEST: usize = 128;

/// Copies into `folder` those of `files` that `sources` can read, and gives their paths.
///
/// `files` are spelled as in the listing. No copy replaces one of `inputs`.
pub fn write_snapshots<'f>(
    folder: &Path,
    files: impl IntoIterator<Item = &'f str>,
    sources: &Sources,
    inputs: &[PathBuf],
) -> Result<Vec<&'f str>, Error> {
    let (mut tree, mut copied) = (Map::new(), Vec::new());
    // One file can have any number of spellings.
    let mut copies = HashMap::default();
    for file in files.into_iter().filter(|file| file.matches('/').count() <= DEEPEST) {
        let Ok(source) = sources.file(file) else { continue };
        // The viewer joins the keys with slashes and compares text, so `.` and `..` must stay.
        let root = file.starts_with('/').then_some("/");
        let mut keys = root.into_iter().chain(file.split('/').filter(|key| !key.is_empty()));
        let Some(name) = keys.next_back() else { continue };
        let parent = keys.try_fold(&mut tree, |parent, key| {
            parent.entry(key).or_insert_with(|| Map::new().into()).as_object_mut()
        });
        let Some(parent) = parent else { continue };

        let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._+-".contains(c), "_");
        let end = &plain[plain.len().saturating_sub(NAME_LENGTH)..];
        let fresh = format!("source_{}_{end}", copies.len());
        let copy = copies.entry(Arc::as_ptr(&source)).or_insert_with(|| fresh.clone());
        if *copy == fresh {
            OutputFile::write_whole(folder.join(fresh), inputs, source.text().as_bytes())?;
        }
        parent.insert(name.into(), copy.as_str().into());
        copied.push(file);
    }
    let path = folder.join("snapshots.json");
    let mut index = OutputFile::create(&path, inputs)?;
    json::write(&mut index, &tree).map_err(Error::writing(&path))?;
    index.finish()?;
    Ok(copied)
}
