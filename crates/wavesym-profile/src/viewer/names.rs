//! What the viewer takes from the names of files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use wavesym::catalog::Entry;
use wavesym::find::dump_id;

use crate::Error;

/// Each object with the id that the viewer gives it, sorted by id. That is the number that ends its
/// file's name, or else 0.
///
/// A trace finds instructions by id and address, so two objects cannot share an id.
pub fn with_ids<'c>(objects: &[&'c Entry]) -> Result<Vec<(u64, &'c Entry)>, Error> {
    let mut by_id = BTreeMap::new();
    for &object in objects {
        let id = dump_id(object.file()).unwrap_or(0);
        if let Some(other) = by_id.insert(id, object) {
            return Err(Error::SameId { id, objects: [other.to_string(), object.to_string()] });
        }
    }
    Ok(by_id.into_iter().collect())
}

/// Whether an output's name is that of the listing itself, and not of a folder for it.
pub fn is_listing_file(output: &Path) -> bool {
    output.extension().is_some_and(|extension| extension == "json")
}

/// Where to write a listing: `output` if it [is the file](is_listing_file), or else `code.json` in that
/// folder, which is made. The listing in a profiler's own folder is refused, as it has the counts.
pub fn listing_path(output: &Path) -> Result<PathBuf, Error> {
    let is_file = is_listing_file(output);
    if !is_file {
        std::fs::create_dir_all(output).map_err(wavesym::Error::writing(output))?;
    }
    let path = if is_file { output.to_owned() } else { output.join("code.json") };
    if path.ends_with("code.json")
        && path.exists()
        && path.with_file_name("filenames.json").exists()
    {
        return Err(Error::ProfilersListing(path));
    }
    Ok(path)
}
