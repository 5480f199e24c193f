//! The GPU code in libraries, bundles, archives, wheels and folders.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use wavesym::catalog::{Catalog, Choice, CodeKind, Entry};
use wavesym::file::Bytes;

use crate::boundary::{
    BatchFailures, Buffer, Failure, Growable, List, c_parsed, c_path, create, growable, guard,
    items, items_mut, required, shield,
};
use crate::options::Options;
use crate::{wavesym_error, wavesym_module, wavesym_options, wavesym_status};

/// All the GPU code in one input. It keeps where each piece is, not its bytes.
pub struct wavesym_catalog(Catalog);

impl wavesym_catalog {
    fn entry(&self, index: usize) -> Result<&Entry, Failure> {
        Ok(self.0.select(Choice { arch: None, index: Some(index) })?[0])
    }
}

/// The form that a piece of GPU code is in.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum wavesym_code_kind {
    /// Something else that a container offers for a GPU, such as assembly text.
    Unknown,
    /// A code object. Only this opens as a module.
    Object,
    /// LLVM bitcode.
    Bitcode,
    /// SPIR-V.
    Spirv,
}

impl From<CodeKind> for wavesym_code_kind {
    fn from(kind: CodeKind) -> Self {
        match kind {
            CodeKind::Object => Self::Object,
            CodeKind::Bitcode => Self::Bitcode,
            CodeKind::SpirV => Self::Spirv,
            _ => Self::Unknown,
        }
    }
}

/// One piece of GPU code in a catalog.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_catalog_entry {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// Its index among all the catalog's entries, which the other calls take.
    pub index: usize,
    /// Its size in bytes, inflated.
    pub size: u64,
    /// The form that it is in.
    pub kind: wavesym_code_kind,
}

growable!(wavesym_catalog_entry);

impl From<&Entry> for wavesym_catalog_entry {
    fn from(entry: &Entry) -> Self {
        Self { index: entry.index(), size: entry.size(), kind: entry.kind().into(), ..Self::init() }
    }
}

/// Finds the GPU code in a file of any container format, a folder, or the range that a `file://`
/// URI names. The status is NOT_FOUND if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_catalog_open(
    input: *const c_char,
    options: *const wavesym_options,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_catalog>> {
    create(error, || {
        // SAFETY: the rules for strings and structs.
        let (input, options) = unsafe { (c_path(input)?, Options::read(options)?) };
        Ok(wavesym_catalog(Catalog::open_with(required!(input), &options.for_catalog())?))
    })
}

/// Finds the GPU code in a copy of a file's bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_catalog_from_bytes(
    bytes: *const c_void,
    size: usize,
    options: *const wavesym_options,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_catalog>> {
    create(error, || {
        // SAFETY: the rules for memory and structs.
        let (bytes, options) =
            unsafe { (items(bytes.cast::<u8>(), size), Options::read(options)?) };
        let copy = Bytes::copy_from_slice(required!(bytes));
        Ok(wavesym_catalog(Catalog::from_bytes("memory", copy, &options.for_catalog())?))
    })
}

/// Frees a catalog.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_catalog_free(catalog: Option<Box<wavesym_catalog>>) {
    shield(|| drop(catalog));
}

/// Lists the entries that a GPU such as "gfx942:xnack-" would run, or all of them if `target` is
/// NULL.
///
/// If none fits, the status is NOT_FOUND and the message names the targets that there are. If part
/// of the input could not be read, the rest is listed and the status is INCOMPLETE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_catalog_entries(
    catalog: Option<&wavesym_catalog>,
    target: *const c_char,
    entries: *mut wavesym_catalog_entry,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rules for lists and strings.
        let (out, arch) = unsafe { (List::new(entries, capacity, count)?, c_parsed(target)?) };
        let catalog = &required!(catalog).0;
        out.fill(catalog.select(Choice { arch, index: None })?)?;
        BatchFailures::of(catalog.problems()).finish()
    })
}

/// Opens an entry that is a code object.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_catalog_module(
    catalog: Option<&wavesym_catalog>,
    index: usize,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_module>> {
    create(error, || Ok(wavesym_module(required!(catalog).entry(index)?.open()?)))
}

/// Copies the bytes of an entry of any kind. `capacity` must be at least its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_catalog_read(
    catalog: Option<&wavesym_catalog>,
    index: usize,
    bytes: *mut c_void,
    capacity: usize,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rule for memory.
        let bytes = unsafe { items_mut(bytes.cast::<MaybeUninit<u8>>(), capacity) };
        let entry = required!(catalog).entry(index)?;
        let out = required!(bytes).get_mut(..entry.size().try_into().unwrap_or(usize::MAX));
        let short = || {
            let message =
                format!("{entry} has {} bytes, and there is room for {capacity}", entry.size());
            Failure::new(wavesym_status::BufferTooSmall, message)
        };
        out.ok_or_else(short)?.write_copy_of_slice(&entry.bytes()?);
        Ok(())
    })
}

/// The target that an entry was built for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_catalog_target(
    catalog: Option<&wavesym_catalog>,
    index: usize,
    buffer: *mut c_char,
    capacity: usize,
) -> usize {
    // SAFETY: the rule for text.
    unsafe { Buffer::new(buffer, capacity) }.fill(|| catalog?.entry(index).ok()?.target_name())
}

/// The file that holds an entry, and any archive members, as "file(member)".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_catalog_source(
    catalog: Option<&wavesym_catalog>,
    index: usize,
    buffer: *mut c_char,
    capacity: usize,
) -> usize {
    // SAFETY: the rule for text.
    let buffer = unsafe { Buffer::new(buffer, capacity) };
    buffer.fill(|| Some(catalog?.entry(index).ok()?.source().to_string()))
}

/// A `file://` URI for an entry. An entry inside compressed data has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_catalog_uri(
    catalog: Option<&wavesym_catalog>,
    index: usize,
    buffer: *mut c_char,
    capacity: usize,
) -> usize {
    // SAFETY: the rule for text.
    unsafe { Buffer::new(buffer, capacity) }.fill(|| catalog?.entry(index).ok()?.uri())
}

/// Why a part of the input could not be read, for each `index` from 0 until the text is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_catalog_problem(
    catalog: Option<&wavesym_catalog>,
    index: usize,
    buffer: *mut c_char,
    capacity: usize,
) -> usize {
    // SAFETY: the rule for text.
    let buffer = unsafe { Buffer::new(buffer, capacity) };
    buffer.fill(|| Some(wavesym::Printable(catalog?.0.problems().get(index)?).to_string()))
}
