//! Recorded loads, as an address space with a history.

use std::path::{Path, PathBuf};

use super::timeline::Timeline;
use super::{Record, Sample, folder};
use crate::source::Remap;
use crate::{AddressSpace, Error, Limits, Pc, ResolveError, Resolved, RuntimeAddress};

/// What a [`Recorder`](crate::Recorder) recorded: an address space with a history, which never
/// changes.
///
/// It resolves PCs as a [`View`](crate::View) does, for objects that were unloaded too.
#[derive(Debug)]
pub struct Recording(Timeline);

impl Recording {
    pub(super) fn new(records: Vec<Record>) -> Self {
        Self(Timeline::new(records))
    }

    /// Whether `path` is a saved recording's folder, or its manifest.
    pub fn is_at(path: impl AsRef<Path>) -> bool {
        Self::manifest_path(path).is_file()
    }

    /// The manifest of the recording at `path`.
    pub fn manifest_path(path: impl AsRef<Path>) -> PathBuf {
        folder::manifest_path(path.as_ref())
    }

    /// Opens a saved recording. Only the manifest is read; each object is read when it is first
    /// needed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, &[], &Limits::default())
    }

    /// Like [`open`](Self::open), with rules for where files that were not copied are now, and a choice of limits.
    pub fn open_with(
        path: impl AsRef<Path>,
        remap: &[Remap],
        limits: &Limits,
    ) -> Result<Self, Error> {
        folder::read(path.as_ref(), remap, limits).map(Self::new)
    }

    /// Writes the manifest, and each distinct copied object once, into `folder`, which is made if need be.
    ///
    /// A recording that was there is replaced in one step: whenever a save fails or is killed, the folder holds either
    /// the old one or the new.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        folder::write(folder.as_ref(), self.records())
    }

    /// Every load, in the order of their times.
    pub fn records(&self) -> &[Record] {
        &self.0.records
    }

    /// The code that was at `pc` at `time`.
    ///
    /// Without a time, an address or id that belonged to more than one load is an error, not a guess.
    #[inline]
    pub fn resolve(
        &self,
        pc: impl Into<Pc>,
        time: Option<u64>,
    ) -> Result<Resolved<'_>, ResolveError> {
        let (record, address) = self.record_at(pc.into(), time)?;
        Resolved::in_module(&record.load, record.module()?, address)
    }

    /// The load that held `pc` at `time`, and the PC as a run-time address. No object is opened.
    #[inline]
    pub fn record_at(
        &self,
        pc: Pc,
        time: Option<u64>,
    ) -> Result<(&Record, RuntimeAddress), ResolveError> {
        match pc.normalized() {
            Pc::Loaded(address) => Ok((self.0.holder(address, time)?, address)),
            Pc::InObject { id, offset } => {
                let record = self.0.with_id(id, time)?;
                Ok((record, record.load.address_at(offset)?))
            }
        }
    }

    /// An answer for each sample, in order. A failure does not affect the others.
    pub fn resolve_all(
        &self,
        samples: impl IntoIterator<Item = Sample>,
    ) -> impl Iterator<Item = Result<Resolved<'_>, ResolveError>> {
        samples.into_iter().map(|Sample { pc, time }| self.resolve(pc, time))
    }

    /// The process as it was at `time`, and the reason for each object that is left out. All objects are read.
    pub fn address_space(&self, time: u64) -> (AddressSpace, Vec<ResolveError>) {
        let space = AddressSpace::new();
        let mut missing = Vec::new();
        for record in self.records().iter().take_while(|record| record.loaded_at <= time) {
            let id = record.load.id();
            match record.module() {
                Ok(module) => drop(space.load(record.load, module.clone())),
                Err(error) => {
                    space.forget(id);
                    missing.push(error);
                }
            }
            if !record.is_live_at(time) {
                space.unload(id);
            }
        }
        (space, missing)
    }
}
