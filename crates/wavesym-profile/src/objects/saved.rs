//! The files in which AMD's tools save code objects, known by their names.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use wavesym::file::Walk;

use super::Wanted;
use crate::read::input::plain_name;

/// rocprofv3 names a dump `<prefix>_<gfx>_code_object_id_<id>.out`.
const DUMP_INFIX: &str = "code_object_id_";
/// rocprofv3 names a profile `<prefix>_results.json`.
const PROFILE_SUFFIX: &str = "results.json";
/// The start of the name of each folder of a thread trace, which has many files and no dump.
const TRACE_FOLDER: &str = "ui_output";

/// The saved objects under one folder.
#[derive(Default)]
pub(super) struct Saved {
    /// rocprofv3's, in the order of their names, so that those of one process are together.
    by_id: HashMap<u64, Vec<PathBuf>>,
    /// The debug agent's, by their URI with `_` for each of `:/#?&=`.
    by_uri: HashMap<String, Vec<PathBuf>>,
}

impl Saved {
    pub(super) fn under(root: &Path, depth: usize) -> Self {
        let mut saved = Self::default();
        for path in Walk::new(root, |folder, down| down < depth && !is_trace_folder(folder)).files {
            let name = file_name(&path);
            let id = name.rsplit_once(DUMP_INFIX).and_then(|(_, id)| id.strip_suffix(".out"));
            // Newer agents put a number in front.
            let uri = name.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_');
            if let Some(id) = id.and_then(|id| id.parse().ok()) {
                saved.by_id.entry(id).or_default().push(path);
            } else if uri.starts_with("memory___") || uri.starts_with("file___") {
                saved.by_uri.entry(uri.into()).or_default().push(path);
            }
        }
        for dumps in saved.by_id.values_mut() {
            dumps.sort_by(|a, b| file_name(a).cmp(file_name(b)));
        }
        saved
    }

    /// The files whose names prove that they were saved for `wanted`.
    pub(super) fn own(&self, wanted: &Wanted) -> [&[PathBuf]; 2] {
        let uri = wanted.uri.as_ref().map(|uri| uri.replace([':', '/', '#', '?', '&', '='], "_"));
        let by_uri = uri.and_then(|uri| self.by_uri.get(&uri)).map_or(&[][..], Vec::as_slice);
        [by_uri, self.of_its_process(wanted)]
    }

    /// All files with its id. That proves nothing, since every process numbers from 1.
    pub(super) fn with_id(&self, wanted: &Wanted) -> &[PathBuf] {
        wanted.id.and_then(|id| self.by_id.get(&id)).map_or(&[], Vec::as_slice)
    }

    fn of_its_process(&self, wanted: &Wanted) -> &[PathBuf] {
        let dumps = self.with_id(wanted);
        let profile = wanted.mentioned_in.as_deref().map_or("", plain_name);
        let (start, is_whole) = match (&wanted.dump, profile.strip_suffix(PROFILE_SUFFIX)) {
            (Some(dump), _) => (file_name(dump.as_ref()), true),
            (None, Some(prefix)) => (prefix, false),
            (None, None) if wanted.uri.is_none() => ("", false),
            (None, None) => return &[],
        };
        let is_own = |name: &str| if is_whole { name == start } else { name.starts_with(start) };
        let rest = &dumps[dumps.partition_point(|dump| file_name(dump) < start)..];
        &rest[..rest.partition_point(|dump| is_own(file_name(dump)))]
    }
}

/// The folder in which a tool would have saved objects for `wanted`, and how deep to look in it.
pub(super) fn home(wanted: &Wanted) -> Option<(PathBuf, usize)> {
    let mentioned_in = std::path::absolute(wanted.mentioned_in.as_ref()?).ok()?;
    let folder = mentioned_in.ancestors().skip(1).find(|folder| !is_trace_folder(folder))?;
    // A thread trace has no URIs, and has its dumps in a folder named after the host.
    Some((folder.into(), if wanted.uri.is_none() { 2 } else { 1 }))
}

/// The dumps in and below `folder` or, if that is one trace's, those beside it.
pub(crate) fn dumps_near(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let above = folder.canonicalize().ok().filter(|folder| is_trace_folder(folder));
    let above = above.as_deref().and_then(Path::parent).map(|parent| Saved::under(parent, 2));
    let saved = above.unwrap_or_else(|| Saved::under(folder, depth));
    let mut dumps: Vec<_> = saved.by_id.into_values().flatten().collect();
    dumps.sort();
    dumps
}

fn is_trace_folder(path: &Path) -> bool {
    file_name(path).starts_with(TRACE_FOLDER)
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
