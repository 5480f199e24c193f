//! The names of a thread trace's markers.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use wavesym::Module;
use wavesym::funcmap::{Funcmap, FuncmapEntry, Kind, Marker};

use crate::boundary::{
    Array, Buffer, Failure, List, create, growable, guard, items, mirror, required, shield,
};
use crate::{WAVESYM_UNKNOWN, wavesym_error, wavesym_module, wavesym_status, wavesym_str};

self_cell::self_cell! {
    struct Parsed {
        owner: Source,
        #[covariant]
        dependent: Funcmap,
    }
}

enum Source {
    Module(Module),
    Section(Box<[u8]>),
}

/// A `.sqtt_funcmap` section: the names of the markers that code writes into a thread trace.
pub struct wavesym_funcmap(Parsed);

impl wavesym_funcmap {
    fn of(source: Source) -> Result<Self, Failure> {
        let missing =
            || Failure::not_found("the object has no .sqtt_funcmap: it is not instrumented");
        let parsed = Parsed::try_new(source, |source| match source {
            Source::Module(module) => module.object().funcmap()?.ok_or_else(missing),
            Source::Section(section) => Ok(Funcmap::parse(section)),
        });
        parsed.map(Self)
    }

    fn get(&self) -> &Funcmap<'_> {
        self.0.borrow_dependent()
    }
}

/// What a funcmap's entry names.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum wavesym_funcmap_kind {
    /// An instrumented device function.
    Function,
    /// A kernel.
    Kernel,
    /// A scope that the programmer named.
    Scope,
    /// A point event.
    Point,
}

mirror!(Kind => wavesym_funcmap_kind: Function Kernel Scope Point);

/// A function, kernel, scope or point.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_funcmap_entry {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// Its name, which for a function or kernel is mangled. It may not be UTF-8.
    pub name: wavesym_str,
    /// "file:line", or an inline chain with the innermost first. It may not be UTF-8.
    pub location: wavesym_str,
    /// The id in its markers; WAVESYM_UNKNOWN for a kernel.
    pub id: u64,
    /// The ELF address of its code; WAVESYM_UNKNOWN if it has none of its own.
    pub address: u64,
    /// Which of the linked modules it is from, counted from 0.
    pub linked_module: usize,
    /// What it names.
    pub kind: wavesym_funcmap_kind,
    /// How many records after each of its markers are data.
    pub payload: u32,
    /// Whether another linked module uses its id too.
    pub ambiguous: bool,
}

/// What one word of a trace does to its wave's stack. With neither flag it is a point event.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_marker {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// The scope to enter, or the point. An exit ends the innermost scope, whatever its id.
    pub id: u32,
    /// If `has_clock`, the word's bits of the shader clock, shifted to their position in the clock.
    pub clock: u32,
    /// Whether to pop first.
    pub exit: bool,
    /// Whether to push `id`.
    pub enter: bool,
    /// Whether the word holds clock bits.
    pub has_clock: bool,
}

growable!(wavesym_funcmap_entry, wavesym_marker);

impl From<&FuncmapEntry<'_>> for wavesym_funcmap_entry {
    fn from(entry: &FuncmapEntry<'_>) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            name: entry.name.into(),
            location: entry.location.into(),
            id: entry.id.map_or(WAVESYM_UNKNOWN, Into::into),
            address: entry.address.map_or(WAVESYM_UNKNOWN, |address| address.0),
            linked_module: entry.module,
            kind: entry.kind.into(),
            payload: entry.payload,
            ambiguous: entry.ambiguous,
        }
    }
}

/// A module's funcmap. The status is NOT_FOUND if it was not instrumented.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_module_funcmap(
    module: Option<&wavesym_module>,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_funcmap>> {
    create(error, || wavesym_funcmap::of(Source::Module(required!(module).0.clone())))
}

/// Parses a copy of a section on its own, so no entry has an address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_funcmap_parse(
    section: *const c_void,
    size: usize,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_funcmap>> {
    // SAFETY: the rule for memory.
    let section = unsafe { items(section.cast::<u8>(), size) };
    create(error, || wavesym_funcmap::of(Source::Section(required!(section).into())))
}

/// Frees a funcmap.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_funcmap_free(funcmap: Option<Box<wavesym_funcmap>>) {
    shield(|| drop(funcmap));
}

/// Lists every entry, in the order of the rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_funcmap_entries(
    funcmap: Option<&wavesym_funcmap>,
    entries: *mut wavesym_funcmap_entry,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rule for lists.
        unsafe { List::new(entries, capacity, count) }?.fill(required!(funcmap).get().entries())
    })
}

/// Lists what an id means: nothing, one entry, or one for each linked module that uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_funcmap_find(
    funcmap: Option<&wavesym_funcmap>,
    id: u32,
    entries: *mut wavesym_funcmap_entry,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rule for lists.
        unsafe { List::new(entries, capacity, count) }?.fill(required!(funcmap).get().all(id))
    })
}

/// The wave size, which only a build with address tracing states; otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_funcmap_wave_size(funcmap: Option<&wavesym_funcmap>) -> u32 {
    funcmap.and_then(|funcmap| funcmap.get().wave_size()).map_or(0, |size| size.lanes())
}

/// What is wrong with a row, for each `index` from 0 until the text is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_funcmap_warning(
    funcmap: Option<&wavesym_funcmap>,
    index: usize,
    buffer: *mut c_char,
    capacity: usize,
) -> usize {
    // SAFETY: the rule for text.
    let buffer = unsafe { Buffer::new(buffer, capacity) };
    buffer.fill(|| Some(funcmap?.get().warnings().get(index)?.to_string()))
}

/// Writes a marker for each of `count` words from s_ttracedata, or from s_ttracedata_imm if
/// `immediate`. The words of a payload are not markers, so the caller must skip them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_funcmap_read_markers(
    funcmap: Option<&wavesym_funcmap>,
    words: *const u32,
    count: usize,
    immediate: bool,
    markers: *mut wavesym_marker,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rules for memory and structs.
        let (words, mut out) = unsafe { (items(words, count), Array::new(markers, count)?) };
        let funcmap = required!(funcmap).get();
        for &word in required!(words) {
            let (Marker { id, enter, exit }, clock) =
                if immediate { (Marker::from_immediate(word), None) } else { funcmap.marker(word) };
            let struct_size = size_of::<wavesym_marker>();
            let has_clock = clock.is_some();
            let clock = clock.unwrap_or(0);
            out.push(wavesym_marker { struct_size, id, clock, exit, enter, has_clock });
        }
        Ok(())
    })
}
