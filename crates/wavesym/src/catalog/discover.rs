//! Searches an input: first its files, then the compressed streams in them, each in parallel.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use wavesym_bundle::inflate::InflateError;
use wavesym_bundle::{Cause, Content, Format};

use super::kpack::{self, KpackRef};
use super::label::{Host, Label, Names};
use super::store::{ByteRange, Store, Stream};
use super::{BATCH_SIZE, CatalogError, CodeKind, Entry, Options, Summary, zip};
use crate::file::{Access, Bytes, InputFile, Walk};
use crate::internal::parallel;
use crate::{CodeObject, Error, ObjectError, Target, Uri};

/// What any file may inflate to, however small it is.
const FREE_INFLATION: u64 = 1 << 30;
/// A tar file is known by a word in the middle of its first header.
const TAR_HEADER_SIZE: u64 = 512;

/// A step of the search, in the order of the input.
pub(super) enum Discovered {
    /// What follows comes from this file or folder, under the folder that is searched.
    Path(PathBuf),
    Entry(Entry),
    Problem(Error),
    /// A stream that has not been inflated and searched yet.
    Compressed(Region),
    /// A reference to a kpack archive that has not been followed yet.
    KpackRef(KpackRef),
}

/// Bytes to search.
#[derive(Clone)]
pub(super) struct Region {
    pub(super) place: ByteRange,
    pub(super) label: Label,
    allowance: Arc<Allowance>,
}

/// How many more bytes one file may inflate, and how many more entries it may have. Limits on each
/// stream alone would multiply with nesting.
struct Allowance {
    bytes: AtomicU64,
    entries: AtomicU64,
}

fn take(left: &AtomicU64, amount: u64) -> bool {
    left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(amount)).is_ok()
}

pub(super) struct Discovery<'a> {
    options: &'a Options<'a>,
    access: Access,
    store: Arc<Store>,
    next_group: AtomicUsize,
}

impl<'a> Discovery<'a> {
    pub(super) fn new(options: &'a Options<'a>) -> Self {
        let store = Arc::new(Store::new(options));
        let access = options.search_access.unwrap_or(options.access);
        Self { options, access, store, next_group: AtomicUsize::new(0) }
    }

    /// The entries and problems of a file, or of the range that a URI names.
    pub(super) fn file_or_uri(&self, input: &Path) -> Result<Vec<Discovered>, Error> {
        let text = input.as_os_str().as_encoded_bytes();
        let (file, range) = if Uri::has_scheme(text) {
            InputFile::open_uri(text)?
        } else {
            (InputFile::open(input)?, 0..u64::MAX)
        };
        let place = ByteRange::file(&file)?.part(range.start, range.end - range.start);
        self.named(&self.root(place, file.path()))
    }

    /// The entries and problems of the caller's bytes.
    pub(super) fn memory(&self, name: &str, bytes: Bytes) -> Result<Vec<Discovered>, Error> {
        self.named(&self.root(ByteRange::memory(bytes), Path::new(name)))
    }

    /// Searches what the user has named. They expect GPU code there, so if no container has any, it
    /// is worth reading every byte.
    fn named(&self, region: &Region) -> Result<Vec<Discovered>, Error> {
        let Region { place, label, .. } = region;
        let head = self.store.bytes(Access::Read, &place.part(0, TAR_HEADER_SIZE), label)?;
        let format = check_format(&head, &label.file);
        let mut found = Vec::new();
        if format.is_ok() {
            found = self.complete(self.search(region));
        }
        // A tar file's plain objects would be found, and its compressed ones silently missed.
        if found.is_empty() && !is_tar(&head) {
            found = self.embedded(region)?;
        }
        if found.is_empty() { format.map(|()| found) } else { Ok(found) }
    }

    fn embedded(&self, region: &Region) -> Result<Vec<Discovered>, Error> {
        let bytes = self.store.bytes(self.access, &region.place, &region.label)?;
        let entries = wavesym_bundle::embedded_objects(&bytes).map(|item| {
            self.count(region, 1).map_err(|cause| cause.at(&region.label))?;
            let part =
                region.part(item.offset as u64, item.bytes.len() as u64, region.label.clone());
            Ok(self.entry(part, CodeKind::Object, item.bytes))
        });
        entries.collect()
    }

    fn complete(&self, found: Vec<Discovered>) -> Vec<Discovered> {
        self.inflate_all(kpack::follow(self, self.inflate_all(found)))
    }

    /// Searches a file, but not the streams in it.
    pub(super) fn file(&self, path: &Path) -> Result<Vec<Discovered>, Error> {
        let mut file = InputFile::open(path)?;
        // Most files of a folder are ruled out by their first bytes.
        let head = 0..file.size().min(Format::PREFIX as u64);
        check_format(&file.range(head, Access::Read, &self.options.limits)?, path)?;
        Ok(self.search(&self.root(ByteRange::file(&file)?, path)))
    }

    /// The entries and problems of the files under a folder.
    pub(super) fn folder(&self, folder: &Path) -> Vec<Discovered> {
        let (files, mut found) = files_in(folder);
        let search = |(path, _): &(PathBuf, u64)| match self.file(path) {
            Ok(found) => found,
            Err(Error::Catalog { .. }) => Vec::new(),
            Err(error) => vec![Discovered::Problem(error)],
        };
        let contents = self.in_parallel(&files, |file| file.1, self.access == Access::Read, search);
        for ((path, _), contents) in files.into_iter().zip(contents) {
            if !contents.is_empty() {
                found.push(Discovered::Path(path));
                found.extend(contents);
            }
        }
        // A separate debug file has no code, which is no problem: its binary has that code.
        found.retain(|found| match found {
            Discovered::Problem(Error::Catalog {
                cause: CatalogError::Container(error), ..
            }) => error.cause != Cause::CodeRemoved,
            Discovered::Problem(Error::Object { cause: ObjectError::CodeRemoved, .. }) => false,
            _ => true,
        });
        self.complete(found)
    }

    /// Replaces each compressed stream with what is found inside it.
    fn inflate_all(&self, found: Vec<Discovered>) -> Vec<Discovered> {
        let streams = found.iter().filter_map(|found| match found {
            Discovered::Compressed(region) => Some(region),
            _ => None,
        });
        let size = |region: &&Region| region.place.size();
        let mut contents = self
            .in_parallel(&Vec::from_iter(streams), size, true, |r| self.search_all(r))
            .into_iter();
        let mut all = Vec::with_capacity(found.len());
        for found in found {
            match found {
                Discovered::Compressed(_) => all.extend(contents.next().into_iter().flatten()),
                other => all.push(other),
            }
        }
        all
    }

    /// Runs `search` on each item. If `are_loaded`, an item takes `size` bytes of memory meanwhile.
    fn in_parallel<I: Sync>(
        &self,
        items: &[I],
        size: impl Fn(&I) -> u64,
        are_loaded: bool,
        search: impl Fn(&I) -> Vec<Discovered> + Sync,
    ) -> Vec<Vec<Discovered>> {
        // Even an empty file has to be opened.
        let cost = |item: &I| size(item).clamp(BATCH_SIZE / parallel::SMALL_ITEMS, u32::MAX.into());
        let memory =
            |batch: &&[I]| if are_loaded { batch.iter().map(&size).max().unwrap_or(0) } else { 0 };
        let search = |batch: &&[I]| Vec::from_iter(batch.iter().map(&search));
        let total = items.iter().map(cost).sum();
        let mut results = Vec::new();
        let mut done = 0;
        let gather = |batch: &&[I], found| {
            results.extend(found);
            done += batch.iter().map(cost).sum::<u64>();
            (self.options.progress)(done, total);
            Ok::<(), Infallible>(())
        };
        let batches = parallel::batches(items, BATCH_SIZE, cost);
        let Ok(()) =
            parallel::in_order_by_size(&batches, self.options.threads, memory, search, gather);
        results
    }

    /// Searches a stream, and those inside it while it is still in memory.
    fn search_all(&self, region: &Region) -> Vec<Discovered> {
        let bytes = match self.store.bytes(self.access, &region.place, region) {
            Ok(bytes) => bytes,
            Err(error) => return vec![Discovered::Problem(error)],
        };
        let mut all = Vec::new();
        for found in self.search_bytes(region, &bytes) {
            match found {
                Discovered::Compressed(inner) => all.extend(self.search_all(&inner)),
                other => all.push(other),
            }
        }
        all
    }

    fn search(&self, region: &Region) -> Vec<Discovered> {
        match self.store.bytes(self.access, &region.place, &region.label) {
            Ok(bytes) => self.search_bytes(region, &bytes),
            Err(error) => vec![Discovered::Problem(error)],
        }
    }

    /// Searches a region whose bytes are at hand, but not the streams in it.
    pub(super) fn search_bytes(&self, region: &Region, bytes: &[u8]) -> Vec<Discovered> {
        let problem = |cause: CatalogError| Discovered::Problem(cause.at(&region.label));
        if zip::is_zip(bytes) {
            return zip::search(self, region, bytes);
        }
        let host = match Format::detect(bytes) {
            None => return vec![self.entry(region.clone(), CodeKind::Unknown, bytes)],
            Some(Format::HostElf) => Some(Host::Elf(region.place.clone())),
            Some(Format::Pe | Format::Coff | Format::Archive) => Some(Host::Other),
            Some(_) => region.label.host.clone(),
        };
        let limits = &self.options.limits;
        let may_inflate = |size| take(&region.allowance.bytes, size);
        let contents = wavesym_bundle::scan_within(bytes, &limits.containers, &may_inflate);
        if let Err(cause) = self.count(region, contents.items.len() + contents.errors.len()) {
            return vec![problem(cause)];
        }
        let (mut groups, mut names) = (HashMap::new(), Names::default());
        let items = contents.items.into_iter().map(|item| {
            let origin = item.origin;
            let group = origin.group.map(|id| *groups.entry(id).or_insert_with(|| self.group()));
            let label =
                Label { host: host.clone(), ..region.label.inner(&origin, group, &mut names) };
            let inner = region.part(item.offset as u64, item.bytes.len() as u64, label);
            match item.content {
                Content::Code(kind) => self.entry(inner, kind, item.bytes),
                Content::Compressed { method, size } => {
                    let place = inner.place.clone();
                    self.stream(inner, Stream { place, method, size, checksum: None })
                }
                Content::KpackRef(marker) => Discovered::KpackRef(KpackRef::new(&marker, inner)),
            }
        });
        let problems = contents.errors.into_iter().map(|error| match error.cause {
            Cause::Declined(_) => problem(CatalogError::Bomb(limits.inflation_ratio)),
            _ => problem(error.into()),
        });
        items.chain(problems).collect()
    }

    fn entry(&self, region: Region, kind: CodeKind, bytes: &[u8]) -> Discovered {
        let Region { place, label, .. } = region;
        let image = (kind == CodeKind::Object).then_some(bytes);
        let whole_file = image.filter(|_| place.in_file().is_some() && place.is_whole());
        if let Some(Err(cause @ ObjectError::CodeRemoved)) = whole_file.map(CodeObject::parse) {
            return Discovered::Problem(Error::Object { origin: Some(label.to_string()), cause });
        }
        let labelled = || label.target.as_deref()?.parse().ok();
        let to_summarize = image.filter(|_| self.options.summaries && place.depth() > 0);
        Discovered::Entry(Entry {
            index: 0,
            kind,
            target: image.and_then(Target::of_image).or_else(labelled),
            summary: to_summarize
                .and_then(|image| Some(Summary::of(&CodeObject::parse(image).ok()?))),
            store: self.store.clone(),
            label,
            path_in_folder: None,
            place,
        })
    }

    /// The stream that `region` holds, if the limits allow it. They are checked by its stated
    /// size, before anything is inflated.
    pub(super) fn stream(&self, region: Region, stream: Stream) -> Discovered {
        let limits = &self.options.limits;
        let (size, limit) = (stream.size, limits.containers.inflated_size);
        let depth = region.place.depth();
        let inflated = Region { place: ByteRange::inflated(stream), ..region };
        let refusal = if size > limit {
            InflateError::TooLarge { size, limit }.into()
        } else if let Err(cause) = self.check_nesting(depth) {
            cause
        } else if !take(&inflated.allowance.bytes, size) {
            CatalogError::Bomb(limits.inflation_ratio)
        } else {
            return Discovered::Compressed(inflated);
        };
        Discovered::Problem(refusal.at(&inflated))
    }

    /// Refuses to open a container that lies inside `depth` others, if that is too deep.
    pub(super) fn check_nesting(&self, depth: usize) -> Result<(), CatalogError> {
        let limit = self.options.limits.containers.nesting;
        (depth < limit).then_some(()).ok_or(CatalogError::Limit(Cause::TooDeep(limit)))
    }

    /// Counts entries against the limit of the file that `region` is in.
    pub(super) fn count(&self, region: &Region, entries: usize) -> Result<(), CatalogError> {
        let limit = self.options.limits.containers.entries;
        let fits = take(&region.allowance.entries, entries as u64);
        fits.then_some(()).ok_or(CatalogError::Limit(Cause::TooMany(limit)))
    }

    /// A new number for a group of builds.
    pub(super) fn group(&self) -> usize {
        self.next_group.fetch_add(1, Relaxed)
    }

    fn root(&self, place: ByteRange, path: &Path) -> Region {
        let limits = &self.options.limits;
        let bytes = place.size().saturating_mul(limits.inflation_ratio).max(FREE_INFLATION);
        let entries = limits.containers.entries as u64;
        let allowance = Arc::new(Allowance { bytes: bytes.into(), entries: entries.into() });
        Region { place, label: Label::file(path), allowance }
    }
}

impl Region {
    pub(super) fn part(&self, offset: u64, size: u64, label: Label) -> Self {
        Self { place: self.place.part(offset, size), label, allowance: self.allowance.clone() }
    }
}

/// A library has many streams, which only their offsets tell apart.
impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.label)?;
        self.place.stream_offset().map_or(Ok(()), |offset| write!(f, ", stream at offset {offset}"))
    }
}

fn check_format(head: &[u8], path: &Path) -> Result<(), Error> {
    let cause = match head {
        _ if Format::detect(head).is_some() || zip::is_zip(head) => return Ok(()),
        [] => CatalogError::Empty,
        // An ELF file of 32 bits, or big-endian.
        _ if head.starts_with(&wavesym_elf::MAGIC) => CatalogError::NoCode,
        _ => CatalogError::UnknownFormat,
    };
    Err(cause.at(path.display()))
}

fn is_tar(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
}

/// The regular files under `folder` with their sizes, and the folders that could not be listed.
/// A library's links, such as `libx.so` to `libx.so.1`, would repeat its code, and are left out.
fn files_in(folder: &Path) -> (Vec<(PathBuf, u64)>, Vec<Discovered>) {
    let Walk { files, problems, .. } = Walk::new(folder, |_, _| true);
    let (links, mut files): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|path| path.is_symlink());
    if !links.is_empty() {
        let mut seen: HashSet<_> = files.iter().flat_map(|path| path.canonicalize()).collect();
        let is_new = |link: &PathBuf| link.canonicalize().is_ok_and(|real| seen.insert(real));
        files.extend(links.into_iter().filter(is_new));
        files.sort();
    }
    let sized = |path: PathBuf| path.metadata().ok().map(|metadata| (path, metadata.len()));
    let files = files.into_iter().filter_map(sized).collect();
    let located = problems.into_iter().flat_map(|problem| {
        let path = if let Error::Read { path, .. } = &problem { path } else { folder };
        [Discovered::Path(path.into()), Discovered::Problem(problem)]
    });
    (files, located.collect())
}
