//! Opening a code object, and looking addresses up in it.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use wavesym::file::Bytes;
use wavesym::{ElfAddress, Module};

use super::site::Answers;
use crate::boundary::{
    Array, Buffer, c_bytes, c_path, create, growable, guard, items, required, shield,
};
use crate::options::Options;
use crate::{wavesym_error, wavesym_frame, wavesym_options, wavesym_site, wavesym_status};

/// One code object. Opening it reads only headers; each index is built when it is first needed.
pub struct wavesym_module(pub(crate) Module);

/// What a module is.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_module_info {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// Its ELF image, which lives as long as the module.
    pub image: *const c_void,
    /// The image's size in bytes.
    pub image_size: usize,
    /// Its lowest ELF address that is loaded.
    pub load_start: u64,
    /// How many addresses a load takes; 0 if it is not linked.
    pub load_size: u64,
    /// The code object version; 0 if it states none.
    pub version: u32,
    /// Whether it has source lines.
    pub has_debug_info: bool,
}

growable!(wavesym_module_info);

/// Opens the code object in a file. For a library or a bundle, open a catalog.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_module_open(
    path: *const c_char,
    options: *const wavesym_options,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_module>> {
    create(error, || {
        // SAFETY: the rules for strings and structs.
        let (path, options) = unsafe { (c_path(path)?, Options::read(options)?) };
        Ok(wavesym_module(Module::open_with(required!(path), options.access, &options.limits)?))
    })
}

/// Opens the code object that a `file://` URI names. A `memory://` URI is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_module_from_uri(
    uri: *const c_char,
    options: *const wavesym_options,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_module>> {
    create(error, || {
        // SAFETY: the rules for strings and structs.
        let (uri, options) = unsafe { (c_bytes(uri), Options::read(options)?) };
        Ok(wavesym_module(Module::from_uri_with(required!(uri), options.access, &options.limits)?))
    })
}

/// Opens a copy of an ELF image.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_module_from_bytes(
    image: *const c_void,
    size: usize,
    options: *const wavesym_options,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_module>> {
    create(error, || {
        // SAFETY: the rules for memory and structs.
        let (image, options) =
            unsafe { (items(image.cast::<u8>(), size), Options::read(options)?) };
        let copy = Bytes::copy_from_slice(required!(image));
        Ok(wavesym_module(Module::from_bytes_with(copy, &options.limits)?))
    })
}

/// Frees a module.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_module_free(module: Option<Box<wavesym_module>>) {
    shield(|| drop(module));
}

/// Says what a module is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_module_describe(
    module: Option<&wavesym_module>,
    info: *mut wavesym_module_info,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        let module = &required!(module).0;
        let object = module.object();
        let image = module.bytes();
        let loaded = object.load_range().map_or(0..0, |range| range.start.0..range.end.0);
        // SAFETY: the rule for structs.
        unsafe { Array::new(info, 1) }?.push(wavesym_module_info {
            struct_size: size_of::<wavesym_module_info>(),
            image: image.as_ptr().cast(),
            image_size: image.len(),
            load_start: loaded.start,
            load_size: loaded.end.saturating_sub(loaded.start),
            version: object.version().unwrap_or(0),
            has_debug_info: object.has_debug_info(),
        });
        Ok(())
    })
}

/// The target that a module was built for, such as "gfx90a:xnack-".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_module_target(
    module: Option<&wavesym_module>,
    buffer: *mut c_char,
    capacity: usize,
) -> usize {
    // SAFETY: the rule for text.
    unsafe { Buffer::new(buffer, capacity) }.fill(|| Some(module?.0.object().target().to_string()))
}

/// Writes a site for each of `count` ELF addresses, and lists their frames one site after another.
///
/// An address without an answer costs the others nothing: its site says why, and the status is
/// INCOMPLETE. If `frames` and `frame_count` are both NULL, no debug info is read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_module_lookup(
    module: Option<&wavesym_module>,
    addresses: *const u64,
    count: usize,
    sites: *mut wavesym_site,
    frames: *mut wavesym_frame,
    frame_capacity: usize,
    frame_count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rules for memory, structs and lists.
        let (addresses, out) = unsafe {
            (
                items(addresses, count),
                Answers::new(sites, count, frames, frame_capacity, frame_count)?,
            )
        };
        let object = required!(module).0.object();
        let sites = required!(addresses).iter().map(|&address| object.lookup(ElfAddress(address)));
        out.fill(sites, wavesym::Site::frames)
    })
}
