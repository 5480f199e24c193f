//! Recorded loads, as an address space with a history.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use wavesym::{Record, Recording, Sample};

use crate::boundary::{Failure, List, c_path, create, growable, guard, items, required, shield};
use crate::object::Answers;
use crate::options::Options;
use crate::{
    WAVESYM_UNKNOWN, wavesym_error, wavesym_frame, wavesym_module, wavesym_options, wavesym_pc,
    wavesym_site, wavesym_status, wavesym_str,
};

/// What a recorder recorded: an address space with a history, which never changes.
pub struct wavesym_recording(pub(super) Recording);

/// One load of a code object: where it was, when, and what was kept of it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_record {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// Its id.
    pub id: u64,
    /// The address of its lowest loaded byte.
    pub base: u64,
    /// How many addresses it took.
    pub size: u64,
    /// A run-time address minus its ELF address.
    pub delta: i64,
    /// The URI that the runtime gave it.
    pub uri: wavesym_str,
    /// When it was loaded.
    pub loaded_at: u64,
    /// When it was unloaded or displaced; WAVESYM_UNKNOWN, which is after any time, if it was not.
    pub unloaded_at: u64,
    /// Whether the recording has a copy of its image.
    pub is_copied: bool,
}

growable!(wavesym_record);

impl From<&Record> for wavesym_record {
    fn from(record: &Record) -> Self {
        let load = record.load();
        Self {
            struct_size: size_of::<Self>(),
            id: load.id().0,
            base: load.base().0,
            size: load.size(),
            delta: load.delta(),
            uri: record.uri().into(),
            loaded_at: record.loaded_at(),
            unloaded_at: record.unloaded_at().unwrap_or(WAVESYM_UNKNOWN),
            is_copied: record.is_copied(),
        }
    }
}

/// Opens a saved recording. Each object is read when it is first needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_recording_open(
    folder: *const c_char,
    options: *const wavesym_options,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_recording>> {
    create(error, || {
        // SAFETY: the rules for strings and structs.
        let (folder, options) = unsafe { (c_path(folder)?, Options::read(options)?) };
        Ok(wavesym_recording(Recording::open_with(
            required!(folder),
            &options.remap,
            &options.limits,
        )?))
    })
}

/// Frees a recording.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_recording_free(recording: Option<Box<wavesym_recording>>) {
    shield(|| drop(recording));
}

/// Saves a recording in a folder, which is made if need be. One that was there is replaced in one
/// step, or not at all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_recording_save(
    recording: Option<&wavesym_recording>,
    folder: *const c_char,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rule for strings.
        let folder = unsafe { c_path(folder) }?;
        Ok(required!(recording).0.save(required!(folder))?)
    })
}

/// Lists every load, in the order of their times.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_recording_records(
    recording: Option<&wavesym_recording>,
    records: *mut wavesym_record,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rule for lists.
        unsafe { List::new(records, capacity, count) }?.fill(required!(recording).0.records())
    })
}

/// The module of the record at `index` in that list.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_recording_module(
    recording: Option<&wavesym_recording>,
    index: usize,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_module>> {
    create(error, || {
        let missing = || Failure::not_found(format!("the recording has no record {index}"));
        let record = required!(recording).0.records().get(index).ok_or_else(missing)?;
        Ok(wavesym_module(record.module()?.clone()))
    })
}

/// Like wavesym_view_resolve, with a time for each PC. If `times` is NULL, an address or id that
/// belonged to more than one load is AMBIGUOUS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_recording_resolve(
    recording: Option<&wavesym_recording>,
    pcs: *const wavesym_pc,
    times: *const u64,
    count: usize,
    sites: *mut wavesym_site,
    frames: *mut wavesym_frame,
    frame_capacity: usize,
    frame_count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rules for memory, structs and lists.
        let (pcs, times, out) = unsafe {
            let out = Answers::new(sites, count, frames, frame_capacity, frame_count)?;
            (items(pcs, count), items(times, count).unwrap_or_default(), out)
        };
        let samples = required!(pcs).iter().enumerate();
        let samples =
            samples.map(|(at, pc)| Sample { pc: pc.into(), time: times.get(at).copied() });
        out.fill(required!(recording).0.resolve_all(samples), wavesym::Resolved::frames)
    })
}
