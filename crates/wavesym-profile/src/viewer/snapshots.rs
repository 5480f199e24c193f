//! Copies of source files, and the `snapshots.json` that says which is which.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Map;
use wavesym::Error;
use wavesym::internal::{InputFile, OutputFile};
use wavesym::source::{SourceFile, Sources};

use crate::Limits;
use crate::export::json;
use crate::read::json::Reader;
use crate::read::{self, Text, input};
use crate::report::Report;

const INDEX: &str = "snapshots.json";
const COPY_PREFIX: &str = "source_";
/// Linux opens no longer path.
const LONGEST_PATH: usize = 4096;
/// Only this much of the end of a name is kept, so that file systems accept the copy's name.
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
    let files = files.into_iter().filter_map(|file| Some((file, sources.file(file).ok()?)));
    write_texts(folder, files, inputs)
}

impl Report {
    /// Copies into `folder` the source files that an [HTML page](Self::write_html) would embed, as
    /// [`write_snapshots`] does.
    pub fn write_snapshots(
        &self,
        folder: &Path,
        sources: &Sources,
        inputs: &[PathBuf],
    ) -> Result<Vec<&str>, Error> {
        let files = self.exported_sources(sources).into_iter();
        write_texts(folder, files.map(|(file, text)| (file.path, text)), inputs)
    }
}

fn write_texts<'f>(
    folder: &Path,
    files: impl Iterator<Item = (&'f str, Arc<SourceFile>)>,
    inputs: &[PathBuf],
) -> Result<Vec<&'f str>, Error> {
    let mut tree = Map::new();
    let mut copied = Vec::new();
    // Many paths can lead to one file, which is copied once.
    let mut copies = HashMap::default();
    for (file, source) in files.filter(|(file, _)| file.matches('/').count() <= DEEPEST) {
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
        let fresh = format!("{COPY_PREFIX}{}_{end}", copies.len());
        let copy = copies.entry(source.md5()).or_insert_with(|| fresh.clone());
        if *copy == fresh {
            OutputFile::write_whole(folder.join(fresh), inputs, source.text().as_bytes())?;
        }
        parent.insert(name.into(), copy.as_str().into());
        copied.push(file);
    }
    let path = folder.join(INDEX);
    let mut index = OutputFile::create(&path, inputs)?;
    json::write(&mut index, &tree).map_err(Error::writing(&path))?;
    index.finish()?;
    Ok(copied)
}

/// Calls `each` with the path and the copy of every source file that was saved beside `listing`.
pub(crate) fn read_snapshots(
    listing: &Path,
    limits: &Limits,
    mut each: impl FnMut(&Path, &Path),
) -> Result<(), crate::Error> {
    let Some(index) = input::stored(&listing.with_file_name(INDEX)) else { return Ok(()) };
    let mut json = Reader::new(Text::new(InputFile::open(&index)?.into_file(), limits));
    let outcome = read_tree(&mut json, Path::new(""), &mut |path, name| {
        // The index is text that anyone can edit, so it must lead to nothing but a copy.
        if name.starts_with(COPY_PREFIX) && Path::new(name).file_name() == Some(name.as_ref()) {
            let copy = listing.with_file_name(name);
            if copy.symlink_metadata().is_ok_and(|found| found.is_file()) {
                each(path, &copy);
            }
        }
    });
    outcome.map_err(|cause| cause.in_file(&index))
}

/// The index has an object for each folder, and for each file the name of its copy.
fn read_tree(
    json: &mut Reader<'_>,
    path: &Path,
    each: &mut dyn FnMut(&Path, &str),
) -> read::Result<()> {
    match json.peek()? {
        _ if path.as_os_str().len() > LONGEST_PATH => json.skip(),
        b'{' => json.object(|json, key| read_tree(json, &path.join(key), each)),
        b'"' => json.string().map(|name| each(path, &name)),
        _ => json.skip(),
    }
}
