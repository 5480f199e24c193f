//! Recording loads and unloads as they happen.

use std::ffi::c_void;

use wavesym::{Capture, CopyMode, ObjectId, Recorder, RuntimeAddress};

use super::recording::wavesym_recording;
use crate::boundary::{
    BatchFailures, Failure, c_text, create, guard, items, required, shield, sized,
};
use crate::options::Options;
use crate::{wavesym_error, wavesym_load, wavesym_options, wavesym_status};

/// Copy no image. Files are read again when they are needed, and objects in memory are lost.
pub const WAVESYM_COPY_NONE: u32 = 0;
/// Copy the images that no file holds, such as `memory://` objects.
pub const WAVESYM_COPY_MEMORY: u32 = 1;
/// Copy every image, so that a saved recording stands alone.
pub const WAVESYM_COPY_ALL: u32 = 2;

/// Records a process's loads and unloads, and keeps copies of the objects. Times are the caller's,
/// from the clock that stamps its samples.
pub struct wavesym_recorder(Recorder);

/// A stretch of a recorder's life, from wavesym_recorder_start to wavesym_recorder_stop.
pub struct wavesym_capture(Capture);

fn copy_mode(mode: u32) -> Result<CopyMode, Failure> {
    match mode {
        WAVESYM_COPY_NONE => Ok(CopyMode::RecordOnly),
        WAVESYM_COPY_MEMORY => Ok(CopyMode::Memory),
        WAVESYM_COPY_ALL => Ok(CopyMode::All),
        _ => Err(Failure::argument(format!("mode is {mode}, which is no WAVESYM_COPY_ constant"))),
    }
}

/// A recorder with no records. `mode` is one of the WAVESYM_COPY_ constants.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_recorder_new(
    mode: u32,
    options: *const wavesym_options,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_recorder>> {
    create(error, || {
        // SAFETY: the rule for structs.
        let options = unsafe { Options::read(options) }?;
        let mut recorder = Recorder::new(copy_mode(mode)?).with_limits(options.limits);
        if options.reads_process_memory {
            recorder = recorder.reading_process_memory();
        }
        Ok(wavesym_recorder(recorder))
    })
}

/// Frees a recorder. Its recordings stay as they are.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_recorder_free(recorder: Option<Box<wavesym_recorder>>) {
    shield(|| drop(recorder));
}

/// Records a load. Objects that it overlaps, or whose id it has, count as unloaded at `time`.
///
/// If its image cannot be read, it is recorded all the same and the status is INCOMPLETE;
/// wavesym_recorder_raise and wavesym_recorder_supply try again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_recorder_load(
    recorder: Option<&wavesym_recorder>,
    load: *const wavesym_load,
    time: u64,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rules for structs, memory and strings.
        let ((load, image), uri) = unsafe {
            let load = sized(load)?;
            let load = required!(load);
            (load.read()?, c_text(load.uri)?)
        };
        let copied = required!(recorder).0.load(load, uri.unwrap_or_default(), image, time);
        BatchFailures::of(&copied.err()).finish()
    })
}

/// Records an unload, and says whether an object with this id was loaded.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_recorder_unload(
    recorder: Option<&wavesym_recorder>,
    id: u64,
    time: u64,
) -> bool {
    shield(|| recorder?.0.unload(ObjectId(id), time)).is_some()
}

/// Like wavesym_recorder_unload, for the object that holds a run-time address.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_recorder_unload_at(
    recorder: Option<&wavesym_recorder>,
    address: u64,
    time: u64,
) -> bool {
    shield(|| recorder?.0.unload_at(RuntimeAddress(address), time)).is_some()
}

/// Raises the mode to at least `mode`, and makes the copies that are then missing. If some cannot
/// be made, the status is INCOMPLETE.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_recorder_raise(
    recorder: Option<&wavesym_recorder>,
    mode: u32,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        let failures = required!(recorder).0.raise(copy_mode(mode)?);
        BatchFailures::of(failures.iter().map(|(_, cause)| cause)).finish()
    })
}

/// Copies a recorded object's image from here, whatever the mode, unless there is a copy already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_recorder_supply(
    recorder: Option<&wavesym_recorder>,
    id: u64,
    image: *const c_void,
    size: usize,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    // SAFETY: the rule for memory.
    let image = unsafe { items(image.cast(), size) };
    guard(error, || Ok(required!(recorder).0.supply(ObjectId(id), required!(image))?))
}

/// Frees the records and copies of unloaded objects, except those that a running capture needs.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_recorder_forget_unloaded(recorder: Option<&wavesym_recorder>) {
    shield(|| recorder.map(|recorder| recorder.0.forget_unloaded()));
}

/// Everything that has been recorded and not forgotten.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_recorder_recording(
    recorder: Option<&wavesym_recorder>,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_recording>> {
    create(error, || Ok(wavesym_recording(required!(recorder).0.recording())))
}

/// Starts a capture of the objects that are loaded now, and of all that are loaded before it stops.
/// Any number can run at once.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_recorder_start(
    recorder: Option<&wavesym_recorder>,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_capture>> {
    create(error, || Ok(wavesym_capture(required!(recorder).0.start())))
}

/// Ends a capture that this recorder started, and frees it whatever happens.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_recorder_stop(
    recorder: Option<&wavesym_recorder>,
    capture: Option<Box<wavesym_capture>>,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_recording>> {
    create(error, || Ok(wavesym_recording(required!(recorder).0.stop(required!(capture).0))))
}

/// Cancels a capture that was not stopped.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_capture_free(capture: Option<Box<wavesym_capture>>) {
    drop(capture);
}
