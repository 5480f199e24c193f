//! Where bytes are, and how to get them again: from a file, or by inflating what is around them.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use wavesym_bundle::inflate::{InflateError, Inflater, Method};

use super::{CatalogError, Options};
use crate::file::{Access, Bytes, InputFile, OutputFile, Stamp};
use crate::internal::parallel::lock;
use crate::{Error, Limits};

/// How many inflated bytes are kept in case they are needed again.
const CACHE_SIZE: usize = 256 << 20;

/// A range of a file, of the caller's bytes, or of an inflated stream.
#[derive(Clone, Debug)]
pub(super) struct ByteRange {
    source: Arc<Source>,
    range: Range<u64>,
}

#[derive(Debug)]
enum Source {
    File(SearchedFile),
    Memory(Bytes),
    Stream { stream: Stream, inflated: Mutex<Weak<Vec<u8>>> },
}

/// A file as it was when it was searched. It is opened anew for each read: a folder has more than
/// can stay open.
#[derive(Debug)]
struct SearchedFile {
    path: PathBuf,
    size: u64,
    stamp: Stamp,
}

impl SearchedFile {
    /// Gives what `read` does, unless the file has changed before or during that.
    fn read<T>(&self, read: impl FnOnce(&mut InputFile) -> Result<T, Error>) -> Result<T, Error> {
        let mut file = InputFile::open(&self.path)?;
        let result = read(&mut file);
        if file.stamp()? == self.stamp {
            result
        } else {
            Err(CatalogError::Changed.at(self.path.display()))
        }
    }
}

/// Compressed bytes, and what their container says about them.
#[derive(Clone, Debug)]
pub(super) struct Stream {
    pub(super) place: ByteRange,
    pub(super) method: Method,
    pub(super) size: u64,
    pub(super) checksum: Option<u32>,
}

impl ByteRange {
    pub(super) fn file(file: &InputFile) -> Result<Self, Error> {
        let path = std::path::absolute(file.path()).map_err(Error::reading(file.path()))?;
        let (size, stamp) = (file.size(), file.stamp()?);
        Ok(Self::whole(size, Source::File(SearchedFile { path, size, stamp })))
    }

    pub(super) fn memory(bytes: Bytes) -> Self {
        Self::whole(bytes.len() as u64, Source::Memory(bytes))
    }

    pub(super) fn inflated(stream: Stream) -> Self {
        Self::whole(stream.size, Source::Stream { stream, inflated: Mutex::default() })
    }

    fn whole(size: u64, source: Source) -> Self {
        Self { source: Arc::new(source), range: 0..size }
    }

    /// The part that starts `offset` bytes in, cut short where this place ends.
    pub(super) fn part(&self, offset: u64, size: u64) -> Self {
        let start = self.range.start.saturating_add(offset).min(self.range.end);
        let range = start..start.saturating_add(size).min(self.range.end);
        Self { source: self.source.clone(), range }
    }

    pub(super) fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// The file and offset of these very bytes, unless they are inside compression.
    pub(super) fn in_file(&self) -> Option<(&Path, u64)> {
        let Source::File(file) = &*self.source else { return None };
        Some((&file.path, self.range.start))
    }

    /// Whether nothing else is in the same file or stream.
    pub(super) fn is_whole(&self) -> bool {
        self.size()
            == match &*self.source {
                Source::File(file) => file.size,
                Source::Memory(bytes) => bytes.len() as u64,
                Source::Stream { stream, .. } => stream.size,
            }
    }

    /// How many streams must be inflated to get here.
    pub(super) fn depth(&self) -> usize {
        self.stream().map_or(0, |stream| 1 + stream.place.depth())
    }

    pub(super) fn shares_stream_with(&self, other: &Self) -> bool {
        self.stream().is_some() && Arc::ptr_eq(&self.source, &other.source)
    }

    /// The inflated size of the innermost stream around this place.
    pub(super) fn own_stream(&self) -> u64 {
        self.stream().map_or(0, |stream| stream.size)
    }

    /// Where the innermost stream around this place starts, in what holds it.
    pub(super) fn stream_offset(&self) -> Option<u64> {
        Some(self.stream()?.place.range.start)
    }

    /// Keeps the streams around this place in memory while the result lives, outermost first, as
    /// far as they are there now.
    pub(super) fn hold(&self) -> Vec<Arc<Vec<u8>>> {
        let Source::Stream { stream, inflated } = &*self.source else { return Vec::new() };
        let mut held = stream.place.hold();
        held.extend(lock(inflated).upgrade());
        held
    }

    fn stream(&self) -> Option<&Stream> {
        let Source::Stream { stream, .. } = &*self.source else { return None };
        Some(stream)
    }
}

/// Fetches the bytes of places, and keeps the streams that were last used.
#[derive(Debug)]
pub(super) struct Store {
    pub(super) access: Access,
    pub(super) limits: Limits,
    cache: Mutex<Cache>,
    /// The inflaters that no thread is using.
    inflaters: Mutex<Vec<Inflater>>,
}

impl Store {
    pub(super) fn new(options: &Options<'_>) -> Self {
        let capacity = if options.summaries { 0 } else { CACHE_SIZE };
        let cache = Mutex::new(Cache { buffers: VecDeque::new(), size: 0, capacity });
        Self { access: options.access, limits: options.limits, cache, inflaters: Mutex::default() }
    }

    /// The bytes at `place`, which `name` stands for in errors.
    pub(super) fn bytes(
        &self,
        access: Access,
        place: &ByteRange,
        name: &impl ToString,
    ) -> Result<Bytes, Error> {
        let whole = match &*place.source {
            Source::File(file) => {
                return file.read(|file| file.range(place.range.clone(), access, &self.limits));
            }
            Source::Memory(bytes) => bytes.clone(),
            Source::Stream { stream, inflated } => {
                // Holding the lock makes other threads wait for these bytes, not inflate them too.
                let mut inflated = lock(inflated);
                let buffer = match inflated.upgrade() {
                    Some(buffer) => buffer,
                    None => Arc::new(self.inflate(access, stream, name)?),
                };
                *inflated = Arc::downgrade(&buffer);
                let mut in_use = stream.place.hold();
                in_use.push(buffer.clone());
                lock(&self.cache).keep(in_use);
                Bytes::from_owner(Shared(buffer))
            }
        };
        let range = place.range.start as usize..place.range.end as usize;
        let part = whole.get(range).ok_or_else(|| CatalogError::Changed.at(name.to_string()))?;
        Ok(whole.slice_ref(part))
    }

    /// Appends the bytes at `place` to `output`.
    pub(super) fn copy(
        &self,
        place: &ByteRange,
        name: &impl ToString,
        output: &mut OutputFile,
    ) -> Result<(), Error> {
        match &*place.source {
            Source::File(file) => file.read(|file| output.copy(file, place.range.clone())),
            _ => output.append(&self.bytes(self.access, place, name)?),
        }
    }

    fn inflate(
        &self,
        access: Access,
        stream: &Stream,
        name: &impl ToString,
    ) -> Result<Vec<u8>, Error> {
        let input = self.bytes(access, &stream.place, name)?;
        lock(&self.cache).make_room(stream.size as usize, stream.place.depth());
        let limit = self.limits.containers.inflated_size;
        let checked = |output: Vec<u8>| match stream.checksum {
            Some(checksum) if checksum != crc32fast::hash(&output) => Err(InflateError::Corrupt),
            _ => Ok(output),
        };
        let mut inflater = lock(&self.inflaters).pop().unwrap_or_default();
        let output = inflater.inflate(stream.method, &input, stream.size, limit);
        lock(&self.inflaters).push(inflater);
        output.and_then(checked).map_err(|cause| CatalogError::from(cause).at(name.to_string()))
    }
}

/// Inflated streams, from the least recently used to the most.
#[derive(Debug)]
struct Cache {
    buffers: VecDeque<Arc<Vec<u8>>>,
    size: usize,
    capacity: usize,
}

impl Cache {
    /// Only this many recent buffers are searched, for speed. An older one is then counted twice.
    const RECENT_SEARCHED: usize = 1024;

    /// Marks a stream, and the streams that contain it, as the most recently used.
    fn keep(&mut self, in_use: Vec<Arc<Vec<u8>>>) {
        let count = in_use.len();
        for buffer in in_use {
            let mut recent = self.buffers.iter().enumerate().rev().take(Self::RECENT_SEARCHED);
            match recent.find(|(_, kept)| Arc::ptr_eq(kept, &buffer)) {
                Some((index, _)) => drop(self.buffers.remove(index)),
                None => self.size += Self::cost(&buffer),
            }
            self.buffers.push_back(buffer);
        }
        self.make_room(0, count);
    }

    /// The last `in_use` buffers stay whatever their size: they are a stream and those around it,
    /// which would otherwise be inflated again for each entry.
    fn make_room(&mut self, wanted: usize, in_use: usize) {
        while self.buffers.len() > in_use && self.size.saturating_add(wanted) > self.capacity {
            self.size -= self.buffers.pop_front().map_or(0, |buffer| Self::cost(&buffer));
        }
    }

    /// A buffer's size plus its overhead, so that empty buffers count too.
    fn cost(buffer: &[u8]) -> usize {
        buffer.len() + 64
    }
}

struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
