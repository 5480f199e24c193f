//! An address space at one moment, for the threads that resolve.

use std::mem::MaybeUninit;

use wavesym::{ObjectId, TranslateError, View};

use crate::boundary::{
    BatchFailures, Failure, List, create, guard, items, items_mut, required, shield,
};
use crate::object::Answers;
use crate::{
    wavesym_error, wavesym_frame, wavesym_function, wavesym_module, wavesym_object, wavesym_pc,
    wavesym_site, wavesym_status,
};

/// An address space at one moment. It sees no later change, and keeps its objects alive.
pub struct wavesym_view(pub(super) View);

/// Frees a view.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_view_free(view: Option<Box<wavesym_view>>) {
    shield(|| drop(view));
}

/// Like wavesym_module_lookup, for `count` PCs of a process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_view_resolve(
    view: Option<&wavesym_view>,
    pcs: *const wavesym_pc,
    count: usize,
    sites: *mut wavesym_site,
    frames: *mut wavesym_frame,
    frame_capacity: usize,
    frame_count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rules for memory, structs and lists.
        let (pcs, out) = unsafe {
            (items(pcs, count), Answers::new(sites, count, frames, frame_capacity, frame_count)?)
        };
        out.fill(required!(view).0.resolve_all(required!(pcs)), wavesym::Resolved::frames)
    })
}

/// Rewrites `count` PCs as an id and an offset, which stay meaningful after an unload. It is the
/// quickest way to count samples. A PC in no object stays as it is, and the status is INCOMPLETE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_view_translate(
    view: Option<&wavesym_view>,
    pcs: *mut wavesym_pc,
    count: usize,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rule for memory.
        let pcs = unsafe { items_mut(pcs, count) };
        let view = &required!(view).0;
        let mut failures = BatchFailures::default();
        for pc in required!(pcs) {
            match view.translate(&*pc) {
                Ok(place) => {
                    *pc =
                        wavesym_pc { object_id: place.object.load.id().0, offset: place.offset() };
                }
                Err(cause) => _ = failures.note(&cause),
            }
        }
        failures.finish()
    })
}

/// Lists the objects that are loaded, by address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_view_objects(
    view: Option<&wavesym_view>,
    objects: *mut wavesym_object,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rule for lists.
        let out = unsafe { List::new(objects, capacity, count) }?;
        out.fill(required!(view).0.loaded().map(|object| object.load))
    })
}

/// Lists the functions of one object, loaded or not, by run-time address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_view_functions(
    view: Option<&wavesym_view>,
    id: u64,
    functions: *mut wavesym_function,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rule for lists.
        let out = unsafe { List::new(functions, capacity, count) }?;
        out.fill(required!(view).0.symbols_of(ObjectId(id))?)
    })
}

/// The module of a GPU object, loaded or not. It shares the view's copy and indexes.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_view_module(
    view: Option<&wavesym_view>,
    id: u64,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_module>> {
    create(error, || {
        let id = ObjectId(id);
        let object = required!(view).0.object(id).ok_or(TranslateError::UnknownId(id))?;
        let host =
            || Failure::new(wavesym_status::Unsupported, format!("object {id} is host code"));
        Ok(wavesym_module(object.payload.module().ok_or_else(host)?.clone()))
    })
}
