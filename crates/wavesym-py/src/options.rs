//! Arguments that several functions share.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wavesym::catalog::{self, Choice};
use wavesym::file::Access;
use wavesym::kernels::Launch;
use wavesym::source::Remap;
use wavesym::{Limits, Load, ObjectId, Pc, RuntimeAddress, Target, WaveSize};

use crate::buffer::Integers;
use crate::error::invalid;

/// The limits that the caller has changed, by name.
pub(crate) type LimitChanges = BTreeMap<String, u64>;

/// The keywords of every function that reads files.
#[derive(Clone, Default)]
pub(crate) struct Options {
    pub(crate) changes: LimitChanges,
    threads: Option<NonZeroUsize>,
    mmap: bool,
}

impl Options {
    pub(crate) fn new(keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let mut options = Self::default();
        for (name, value) in keywords.into_iter().flatten() {
            match name.extract()? {
                "limits" => options.changes = value.extract::<Option<_>>()?.unwrap_or_default(),
                "threads" => options.threads = value.extract()?,
                "mmap" => options.mmap = value.extract()?,
                name => Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'")))?,
            }
        }
        Ok(options)
    }

    pub(crate) fn catalog(&self) -> PyResult<catalog::Options<'static>> {
        let mut options = catalog::Options::default();
        options.limits = limits(Some(&self.changes))?;
        options.threads = self.threads.unwrap_or(options.threads);
        options.access = if self.mmap { Access::Map } else { Access::Read };
        Ok(options)
    }
}

pub(crate) fn limits(changes: Option<&LimitChanges>) -> PyResult<Limits> {
    Ok(all_limits(changes)?.files)
}

/// The limits on files and on profiles, with the changes applied.
pub(crate) fn all_limits(changes: Option<&LimitChanges>) -> PyResult<wavesym_profile::Limits> {
    let mut limits = wavesym_profile::Limits::default();
    for (name, &value) in changes.into_iter().flatten() {
        limits.set(name, value).map_err(invalid)?;
    }
    Ok(limits)
}

pub(crate) fn choice(arch: Option<&str>, object: Option<usize>) -> PyResult<Choice> {
    Ok(Choice { arch: arch.map(target).transpose()?, index: object })
}

pub(crate) fn target(arch: &str) -> PyResult<Target> {
    arch.parse().map_err(|cause| invalid(format!("arch {arch:?}: {cause}")))
}

pub(crate) fn wave_size(lanes: Option<u32>) -> PyResult<Option<WaveSize>> {
    let size = |lanes| WaveSize::from_lanes(lanes).ok_or_else(|| invalid("wave_size is 32 or 64"));
    lanes.map(size).transpose()
}

/// The rules of a dict from old folders to new ones, in its order.
pub(crate) fn remap(rules: Option<&Bound<'_, PyDict>>) -> PyResult<Vec<Remap>> {
    let rules = rules.into_iter().flatten();
    rules.map(|(old, new)| Ok(Remap { old: old.extract()?, new: new.extract()? })).collect()
}

/// One path, or an iterable of them.
pub(crate) fn paths(object: &Bound<'_, PyAny>) -> PyResult<Vec<PathBuf>> {
    match object.extract() {
        Ok(path) => Ok(vec![path]),
        Err(_) => object.try_iter()?.map(|path| path?.extract()).collect(),
    }
}

pub(crate) fn load(id: u64, base: u64, size: u64, delta: Option<i64>) -> PyResult<Load> {
    let load = Load::new(ObjectId(id), RuntimeAddress(base), size).map_err(invalid)?;
    Ok(delta.map_or(load, |delta| load.with_delta(delta)))
}

/// A run-time address or, if `object` is given, an offset into that object.
pub(crate) fn pc(number: u64, object: Option<u64>) -> Pc {
    Pc::InObject { id: object.map_or(ObjectId::NONE, ObjectId), offset: number }.normalized()
}

/// Each of `numbers` as a [`pc`], with its object.
pub(crate) fn pcs(numbers: &Integers, objects: Option<&Integers>) -> impl Iterator<Item = Pc> {
    let mut objects = objects.map(Integers::iter);
    numbers.iter().map(move |number| pc(number, objects.as_mut().and_then(Iterator::next)))
}

pub(crate) fn launch(dynamic_lds: Option<u64>, workgroup: Option<NonZeroU64>) -> Launch {
    let mut launch = Launch::default();
    launch.dynamic_lds_bytes = dynamic_lds;
    launch.workgroup_size = workgroup;
    launch
}
