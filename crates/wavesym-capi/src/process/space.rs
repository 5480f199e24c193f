//! The address space, for the threads that load and unload.

use std::mem::MaybeUninit;

use wavesym::host::Process;
use wavesym::{AddressSpace, ObjectId};

use super::view::wavesym_view;
use crate::boundary::{
    BatchFailures, Failure, List, c_bytes, create, guard, required, shield, sized,
};
use crate::options::Options;
use crate::{
    wavesym_error, wavesym_load, wavesym_module, wavesym_object, wavesym_options, wavesym_status,
};

/// The code loaded into a process. The caller reports loads and unloads, and reads through a view.
pub struct wavesym_space {
    space: AddressSpace,
    options: Options,
}

/// An address space with nothing loaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_space_new(
    options: *const wavesym_options,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_space>> {
    create(error, || {
        // SAFETY: the rule for structs.
        let options = unsafe { Options::read(options) }?;
        Ok(wavesym_space { space: AddressSpace::with_limits(options.limits), options })
    })
}

/// Frees an address space. Its views stay as they are.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_space_free(space: Option<Box<wavesym_space>>) {
    shield(|| drop(space));
}

/// Loads `module` or, if that is NULL, a copy of the load's image, or else what its `file://` URI
/// names. Loads of equal images, such as one for each GPU, share one copy and its indexes.
///
/// The new load always takes over: an object that had its id is forgotten, and those that it
/// overlaps are unloaded. It lists them in `displaced`, and has happened even if they do not fit.
/// After any other failure, nothing has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_space_load(
    space: Option<&wavesym_space>,
    load: *const wavesym_load,
    module: Option<&wavesym_module>,
    displaced: *mut wavesym_object,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rules for lists, structs, memory and strings.
        let (out, (load, image), uri) = unsafe {
            let (out, load) = (List::new(displaced, capacity, count)?, sized(load)?);
            let load = required!(load);
            (out, load.read()?, c_bytes(load.uri))
        };
        let space = &required!(space).space;
        out.fill(match (module, image, uri) {
            (Some(module), ..) => space.load(load, module.0.clone()),
            (_, Some(image), _) => space.load_bytes(load, image)?,
            (.., Some(uri)) => space.load_uri(load, uri)?,
            _ => return Err(Failure::argument("the load has no image, URI or module")),
        })
    })
}

/// Loads a Linux process's program and libraries, with ids from 2^48 on, so that host addresses
/// resolve too. Call it again after dlopen or dlclose. If some cannot be read, the others are
/// loaded and the status is INCOMPLETE.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_space_load_process(
    space: Option<&wavesym_space>,
    pid: u32,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        let wavesym_space { space, options } = required!(space);
        let (_, left_out) = space.load_process(&Process::read(pid)?, &options.for_host());
        BatchFailures::of(&left_out).finish()
    })
}

/// Frees an object's addresses, and says whether it was loaded. Its id still resolves, for the
/// samples that arrive late.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_space_unload(space: Option<&wavesym_space>, id: u64) -> bool {
    shield(|| space?.space.unload(ObjectId(id))).is_some()
}

/// Unloads an object and forgets its id, and says whether it was known. Its memory is freed with
/// the last view that has it.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_space_forget(space: Option<&wavesym_space>, id: u64) -> bool {
    shield(|| space?.space.forget(ObjectId(id))).is_some()
}

/// Forgets every object.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_space_clear(space: Option<&wavesym_space>) {
    shield(|| space.map(|space| space.space.clear()));
}

/// The objects as they are now. It never waits for a loader; one for each batch of samples is usual.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_space_snapshot(
    space: Option<&wavesym_space>,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_view>> {
    create(error, || Ok(wavesym_view(required!(space).space.snapshot())))
}
