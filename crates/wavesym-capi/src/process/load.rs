//! What the runtime tells a profiler: loads, and PCs.

use std::ffi::{c_char, c_void};

use wavesym::{Load, ObjectId, Pc, RuntimeAddress};

use crate::boundary::{Failure, Growable, growable, items, required};

/// A program counter, laid out as in rocprofiler-sdk's samples. It will not grow.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct wavesym_pc {
    /// The load that it is in, or 0 if `offset` is a run-time address.
    pub object_id: u64,
    /// The distance from that load's base. It is not a file offset.
    pub offset: u64,
}

impl From<&wavesym_pc> for Pc {
    #[inline]
    fn from(pc: &wavesym_pc) -> Self {
        Self::InObject { id: ObjectId(pc.object_id), offset: pc.offset }
    }
}

/// What the runtime says of a code object that it has loaded. Nothing in it is kept by pointer.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_load {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// Its code_object_id, which is not 0.
    pub id: u64,
    /// Its load_base: the address of the lowest loaded byte.
    pub base: u64,
    /// Its load_size, which has nothing to do with the image's size.
    pub size: u64,
    /// Its load_delta. NULL means the base, which is right if the lowest ELF address is 0.
    pub delta: *const i64,
    /// Its uri, or NULL.
    pub uri: *const c_char,
    /// Its ELF image (memory_base) if the runtime has that in memory, and otherwise NULL.
    pub image: *const c_void,
    /// The image's size in bytes (memory_size).
    pub image_size: usize,
}

growable!(wavesym_load);

impl wavesym_load {
    /// Where it lies, and its image if it has one.
    ///
    /// # Safety
    ///
    /// Its pointers keep the header's rules.
    pub(super) unsafe fn read(&self) -> Result<(Load, Option<&[u8]>), Failure> {
        let load = Load::new(ObjectId(self.id), RuntimeAddress(self.base), self.size)?;
        // SAFETY: the caller's promise.
        let (delta, image) =
            unsafe { (self.delta.as_ref(), items(self.image.cast(), self.image_size)) };
        let load = delta.map_or(load, |&delta| load.with_delta(delta));
        Ok((load, (!self.image.is_null()).then_some(required!(image))))
    }
}

/// An object that is, or was, in a process.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_object {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// Its id.
    pub id: u64,
    /// The address of its lowest loaded byte.
    pub base: u64,
    /// How many addresses it takes.
    pub size: u64,
    /// A run-time address minus its ELF address.
    pub delta: i64,
}

growable!(wavesym_object);

impl From<Load> for wavesym_object {
    fn from(load: Load) -> Self {
        Self {
            id: load.id().0,
            base: load.base().0,
            size: load.size(),
            delta: load.delta(),
            ..Self::init()
        }
    }
}
