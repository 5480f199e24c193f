//! A recording on disk: a manifest, and the copied objects, named by their checksums.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::image::{Original, RecordedImage, Source};
use super::{Record, RecordError};
use crate::cache::{Checksum, ModuleCache};
use crate::file::{Access, InputFile, OutputFile, RealUri, path_of};
use crate::source::Remap;
use crate::{Error, FileUri, Limits, Load, ObjectId, RuntimeAddress, Uri, UriPath};

const MANIFEST: &str = "wavesym-recording.json";
const OBJECTS: &str = "objects";
const VERSION: u64 = 1;
/// The files written have names of our own making, so none is a user's input.
const NO_INPUTS: [&Path; 0] = [];

/// All that every version of the manifest has.
#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Deserialize, Serialize)]
struct Manifest {
    version: u64,
    loads: Vec<SavedLoad>,
}

#[derive(Deserialize, Serialize)]
struct SavedLoad {
    id: u64,
    uri: String,
    load_base: u64,
    load_size: u64,
    load_delta: i64,
    loaded_at: u64,
    unloaded_at: Option<u64>,
    checksum: Option<String>,
    copied: bool,
}

/// The manifest of the recording that `path` stands for.
pub(super) fn manifest_path(path: &Path) -> PathBuf {
    if path.ends_with(MANIFEST) { path.into() } else { path.join(MANIFEST) }
}

/// No text from a manifest ever becomes part of this name.
fn object_path(folder: &Path, checksum: Checksum) -> PathBuf {
    folder.join(OBJECTS).join(format!("{checksum}.co"))
}

/// Writes the manifest last. An object's file name follows from its bytes, so an older manifest
/// stays valid until it is replaced.
pub(super) fn write(folder: &Path, records: &[Record]) -> Result<(), Error> {
    fs::create_dir_all(folder.join(OBJECTS)).map_err(Error::writing(folder))?;
    let mut written = HashSet::new();
    let copied = records.iter().filter(|record| record.is_copied());
    for kept in copied.flat_map(|record| &record.kept).filter(|kept| written.insert(kept.checksum))
    {
        if let Some(module) = kept.open().transpose()? {
            OutputFile::write_whole(object_path(folder, kept.checksum), NO_INPUTS, module.bytes())?;
        }
    }

    let path = folder.join(MANIFEST);
    let manifest =
        Manifest { version: VERSION, loads: records.iter().map(SavedLoad::of).collect() };
    let mut file = OutputFile::create(&path, NO_INPUTS)?;
    let json = serde_json::to_writer_pretty(&mut file, &manifest);
    json.map_err(Into::into).and_then(|()| writeln!(file)).map_err(Error::writing(&path))?;
    file.finish()
}

pub(super) fn read(path: &Path, remap: &[Remap], limits: &Limits) -> Result<Vec<Record>, Error> {
    let path = manifest_path(path);
    // Objects are opened later, perhaps from another working directory.
    let absolute = std::path::absolute(&path).map_err(Error::reading(&path))?;
    let folder = absolute.parent().unwrap_or(&absolute);
    let invalid = |problem: String| RecordError::Manifest { path: path.clone(), problem };

    let bytes = InputFile::open(&path)?.all(Access::Read, limits)?;
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let Versioned { version } = serde_json::from_slice(json).map_err(|e| invalid(e.to_string()))?;
    if version != VERSION {
        return Err(RecordError::Version { path, version }.into());
    }
    let Manifest { loads, .. } =
        serde_json::from_slice(json).map_err(|e| invalid(e.to_string()))?;

    // Loads of one image share what is kept of it, so that it is read once.
    let modules = Arc::new(ModuleCache::for_manifest(*limits));
    let mut images = HashMap::new();
    let mut originals = HashMap::new();
    let mut original = |file: FileUri<'_>| {
        let path = Remap::apply(remap, &path_of(file.path)).into_owned();
        let moved = FileUri { path: UriPath::new(path.as_os_str().as_encoded_bytes()), ..file };

        let new = || Original::new(moved.to_string().into(), &modules);
        Arc::clone(originals.entry(RealUri::of(moved)).or_insert_with(new))
    };
    let record = |saved: SavedLoad| {
        let load = saved.load().map_err(invalid)?;
        let checksum = saved.checksum().map_err(invalid)?;
        let uri: Arc<str> = saved.uri.into();
        let kept = checksum.map(|checksum| {
            let mut source = || match Uri::parse(uri.as_bytes()) {
                _ if saved.copied => Source::Saved(object_path(folder, checksum), modules.clone()),
                Ok(Uri::File(file)) => Source::Original(original(file)),
                _ => Source::Nowhere,
            };
            let image = images.entry((checksum, (!saved.copied).then(|| uri.clone())));
            Arc::clone(image.or_insert_with(|| RecordedImage::new(checksum, source())))
        });
        Ok(Record { load, uri, loaded_at: saved.loaded_at, unloaded_at: saved.unloaded_at, kept })
    };
    loads.into_iter().map(record).collect()
}

impl SavedLoad {
    fn of(record: &Record) -> Self {
        Self {
            id: record.load.id().0,
            uri: record.uri.to_string(),
            load_base: record.load.base().0,
            load_size: record.load.size(),
            load_delta: record.load.delta(),
            loaded_at: record.loaded_at,
            unloaded_at: record.unloaded_at,
            checksum: record.kept.as_ref().map(|kept| kept.checksum.to_string()),
            copied: record.is_copied(),
        }
    }

    fn load(&self) -> Result<Load, String> {
        let load = Load::new(ObjectId(self.id), RuntimeAddress(self.load_base), self.load_size);
        Ok(load.map_err(|error| error.to_string())?.with_delta(self.load_delta))
    }

    fn checksum(&self) -> Result<Option<Checksum>, String> {
        match self.checksum.as_deref().map(|hex| u128::from_str_radix(hex, 16)) {
            None if !self.copied => Ok(None),
            Some(Ok(checksum)) => Ok(Some(Checksum(checksum))),
            _ => Err(format!("object {} needs a checksum of 32 hex digits", self.id)),
        }
    }
}
