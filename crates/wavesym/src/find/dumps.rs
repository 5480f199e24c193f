//! The files in which AMD's tools save code objects, known by their names.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{Outcome, Wanted};
use crate::file::Walk;

/// rocprofv3 names a dump `<prefix>_<gfx>_code_object_id_<id>.out`.
const DUMP_INFIX: &str = "code_object_id";
/// rocprofv3 names a profile `<prefix>_results.json`.
const PROFILE_SUFFIX: &str = "results.json";
/// The start of the name of each folder of a thread trace, which has many files and no dump.
const TRACE_FOLDER: &str = "ui_output";

/// What a dump's name says of its object.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DumpName {
    /// rocprofv3 gives the object's id.
    Id(u64),
    /// The debug agent gives its URI, with `_` for each of `:/#?&=`.
    Uri(String),
}

impl DumpName {
    fn of(path: &Path) -> Option<Self> {
        let name = file_name(path);
        let start = name.strip_suffix(".out").and_then(|stem| Some(stem.rsplit_once('_')?.0));
        if start.is_some_and(|start| start.ends_with(DUMP_INFIX)) {
            return dump_id(path).map(Self::Id);
        }
        // Newer agents put a number in front.
        let uri = name.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_');
        (uri.starts_with("memory___") || uri.starts_with("file___")).then(|| Self::Uri(uri.into()))
    }
}

/// The id of the code object in a dump. It is the number that ends the file's name, as in
/// `77_gfx942_code_object_id_2.out` and `codeobj_2.out`.
pub fn dump_id(file: &Path) -> Option<u64> {
    file.file_stem()?.to_str()?.rsplit_once('_')?.1.parse().ok()
}

/// The dumps under one folder.
pub(super) struct Dumps {
    /// They are sorted by object and then by file name, so that those of one process are together.
    pub(super) files: Vec<(DumpName, PathBuf)>,
    /// The objects in each range of `files` that has been opened.
    pub(super) opened: Mutex<HashMap<Range<usize>, Vec<Outcome>>>,
}

impl Dumps {
    pub(super) fn under(root: &Path, depth: usize) -> Self {
        let paths = Walk::new(root, |folder, down| down < depth && !is_trace_folder(folder)).files;
        let named = paths.into_iter().filter_map(|path| Some((DumpName::of(&path)?, path)));
        let mut files = Vec::from_iter(named);
        files.sort_by(|a, b| (&a.0, file_name(&a.1)).cmp(&(&b.0, file_name(&b.1))));
        Self { files, opened: Mutex::default() }
    }

    /// The files whose names prove that they were saved for `wanted`, by each of the two tools.
    pub(super) fn own(&self, wanted: &Wanted) -> [Range<usize>; 2] {
        let uri = wanted.uri.as_ref().map(|uri| uri.replace([':', '/', '#', '?', '&', '='], "_"));
        [uri.map_or(0..0, |uri| self.named(&DumpName::Uri(uri))), self.of_its_process(wanted)]
    }

    /// All files with its id. That proves nothing, since every process numbers from 1.
    pub(super) fn with_id(&self, wanted: &Wanted) -> Range<usize> {
        wanted.id.map_or(0..0, |id| self.named(&DumpName::Id(id)))
    }

    fn named(&self, name: &DumpName) -> Range<usize> {
        let files = &self.files;
        files.partition_point(|file| file.0 < *name)..files.partition_point(|file| file.0 <= *name)
    }

    fn of_its_process(&self, wanted: &Wanted) -> Range<usize> {
        let profile = wanted.mentioned_in.as_deref().map_or("", file_name);
        let (prefix, is_whole) = match (&wanted.dump, profile.rsplit_once(PROFILE_SUFFIX)) {
            (Some(dump), _) => (file_name(dump.as_ref()), true),
            (None, Some((prefix, _))) => (prefix, false),
            (None, None) if wanted.uri.is_none() => ("", false),
            (None, None) => return 0..0,
        };
        let is_own = |name: &str| if is_whole { name == prefix } else { name.starts_with(prefix) };
        let Range { start, end } = self.with_id(wanted);
        let start = start + self.files[start..end].partition_point(|it| file_name(&it.1) < prefix);
        start..start + self.files[start..end].partition_point(|it| is_own(file_name(&it.1)))
    }
}

/// The folder in which a tool would have saved objects for `wanted`, and how deep to look in it.
pub(super) fn home(wanted: &Wanted) -> Option<(PathBuf, usize)> {
    let mentioned_in = std::path::absolute(wanted.mentioned_in.as_ref()?).ok()?;
    let folder = mentioned_in.ancestors().skip(1).find(|folder| !is_trace_folder(folder))?;
    // A thread trace has no URIs, and has its dumps in a folder named after the host.
    Some((folder.into(), if wanted.uri.is_none() { 2 } else { 1 }))
}

/// rocprofv3's dumps in `folder` and down to `depth` below it or, if it is the folder of one thread
/// trace, those beside it. They are in the order of their paths.
pub fn dumps_near(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let trace = folder.canonicalize().ok().filter(|folder| is_trace_folder(folder));
    let beside = trace.as_deref().and_then(Path::parent).map(|parent| Dumps::under(parent, 2));
    let files = beside.unwrap_or_else(|| Dumps::under(folder, depth)).files.into_iter();
    let with_ids = files.filter(|(name, _)| matches!(name, DumpName::Id(_)));
    let mut dumps = Vec::from_iter(with_ids.map(|(_, path)| path));
    dumps.sort();
    dumps
}

fn is_trace_folder(path: &Path) -> bool {
    file_name(path).starts_with(TRACE_FOLDER)
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
