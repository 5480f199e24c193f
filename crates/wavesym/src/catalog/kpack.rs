//! Follows a host binary to the kpack archives that hold its GPU code, as ROCm's runtime does.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use wavesym_bundle::KpackRef as Marker;

use super::CatalogError;
use super::discover::{Discovered, Discovery, Region};
use super::label::Label;

/// How the name of a GPU starts, and that of SPIR-V for any of them.
const TARGETS: [&str; 2] = ["gfx", "amdgcn"];

/// A binary whose GPU code is elsewhere.
pub(super) struct KpackRef {
    name: String,
    /// Where the archives may be, most preferred first.
    patterns: Vec<PathBuf>,
    label: Label,
}

impl KpackRef {
    pub(super) fn new(marker: &Marker<'_>, binary: Region) -> Self {
        let from_env = |name| {
            let list = env::var_os(name).filter(|list| !list.is_empty())?;
            Some(env::split_paths(&list).collect::<Vec<_>>())
        };
        // A binary inside an archive has no folder; what it would find there is left for the message.
        let file = binary.place.in_file().filter(|_| binary.label.members.is_empty());
        let real = file.and_then(|(file, _)| file.canonicalize().ok());
        let folder = real.as_deref().and_then(Path::parent).unwrap_or(&binary.label.file);
        let own = marker.search_paths.iter().map(|path| folder.join(path));
        let patterns = from_env("ROCM_KPACK_PATH").unwrap_or_else(|| {
            from_env("ROCM_KPACK_PATH_PREFIX").into_iter().flatten().chain(own).collect()
        });
        Self { name: marker.name.into(), patterns, label: binary.label }
    }
}

/// Puts the code that each reference points to in its place, unless the input has it anyway.
pub(super) fn follow(discovery: &Discovery<'_>, found: Vec<Discovered>) -> Vec<Discovered> {
    if !found.iter().any(|found| matches!(found, Discovered::KpackRef(_))) {
        return found;
    }
    let packed = found.iter().filter_map(|found| match found {
        Discovered::Entry(entry) => entry.label.packed.clone(),
        _ => None,
    });
    let seen: HashSet<ArchiveKey> = packed.collect();
    let binaries = seen.iter().map(|(member, _)| binary_of(member)).collect();
    let (archives, listings, groups) = Default::default();
    let mut follower = Follower { discovery, seen, binaries, archives, listings, groups };
    let mut all = Vec::new();
    for found in found {
        match found {
            Discovered::KpackRef(reference) => follower.follow(&reference, &mut all),
            other => all.push(other),
        }
    }
    all
}

/// An archive's name for one object: `binary#index`, and the target.
type ArchiveKey = (Arc<str>, Arc<str>);

fn binary_of(member: &str) -> String {
    Marker::binary_of(member).into()
}

struct Follower<'d> {
    discovery: &'d Discovery<'d>,
    seen: HashSet<ArchiveKey>,
    /// The binaries of which any code has been found.
    binaries: HashSet<String>,
    /// What each archive has for each binary. Many binaries share one archive.
    archives: HashMap<PathBuf, HashMap<String, Vec<Discovered>>>,
    listings: Listings,
    /// Each member's group, so that a choice picks the best target across all archives.
    groups: HashMap<Arc<str>, usize>,
}

impl Follower<'_> {
    fn follow(&mut self, reference: &KpackRef, all: &mut Vec<Discovered>) {
        let paths =
            reference.patterns.iter().flat_map(|pattern| expand(pattern, &mut self.listings));
        for path in paths.filter_map(|path| path.canonicalize().ok()) {
            let archive = self
                .archives
                .entry(path)
                .or_insert_with_key(|path| read(self.discovery, path, all));
            for mut found in archive.remove(&reference.name).into_iter().flatten() {
                if let Some(label) = label_of(&mut found)
                    && let Some(key) = label.packed.clone()
                    && self.seen.insert(key.clone())
                {
                    let group = self.groups.entry(key.0).or_insert_with(|| self.discovery.group());
                    label.group = Some(*group);
                    self.binaries.insert(reference.name.clone());
                    all.push(found);
                }
            }
        }
        if !self.binaries.contains(&reference.name) {
            let paths = reference.patterns.iter().map(|pattern| pattern.display().to_string());
            let (name, searched) = (reference.name.clone(), Vec::from_iter(paths).join(" or "));
            let cause = CatalogError::MissingKpack { name, searched };
            all.push(Discovered::Problem(cause.at(&reference.label)));
        }
    }
}

fn label_of(found: &mut Discovered) -> Option<&mut Label> {
    match found {
        Discovered::Entry(entry) => Some(&mut entry.label),
        Discovered::Compressed(region) => Some(&mut region.label),
        Discovered::Path(_) | Discovered::Problem(_) | Discovered::KpackRef(_) => None,
    }
}

/// An archive's objects by binary, none of them inflated. What is wrong with it goes to `problems`.
fn read(
    discovery: &Discovery<'_>,
    path: &Path,
    problems: &mut Vec<Discovered>,
) -> HashMap<String, Vec<Discovered>> {
    let mut by_binary = HashMap::<_, Vec<_>>::new();
    for mut found in discovery.file(path).unwrap_or_else(|e| vec![Discovered::Problem(e)]) {
        match label_of(&mut found).and_then(|label| label.packed.clone()) {
            Some((member, _)) => by_binary.entry(binary_of(&member)).or_default().push(found),
            None if matches!(found, Discovered::Problem(_)) => problems.push(found),
            None => {}
        }
    }
    by_binary
}

/// The names in each real folder that may hold a target's, in order.
type Listings = HashMap<PathBuf, Vec<String>>;

/// The paths that `pattern` gives for each target that has a file or folder.
fn expand(pattern: &Path, listings: &mut Listings) -> Vec<PathBuf> {
    let Some((text, (before, after))) =
        pattern.to_str().and_then(|text| Some((text, text.split_once(Marker::ANY_TARGET)?)))
    else {
        return vec![pattern.into()];
    };
    let (folder, prefix) =
        before.split_at(before.rfind(std::path::is_separator).map_or(0, |i| i + 1));
    let suffix = after.split(std::path::is_separator).next().unwrap_or_default();
    let with_target = |name: &String| {
        let target = name.strip_prefix(prefix)?.strip_suffix(suffix)?;
        let is_target = TARGETS.iter().any(|start| target.starts_with(start));
        is_target.then(|| text.replace(Marker::ANY_TARGET, target).into())
    };
    let list = |folder: &PathBuf| {
        let items = fs::read_dir(folder).into_iter().flatten().flatten();
        let names = items.filter_map(|item| item.file_name().into_string().ok());
        let mut names =
            Vec::from_iter(names.filter(|name| TARGETS.iter().any(|start| name.contains(start))));
        names.sort();
        names
    };
    let Ok(folder) = Path::new(".").join(folder).canonicalize() else { return Vec::new() };
    listings.entry(folder).or_insert_with_key(list).iter().filter_map(with_target).collect()
}
