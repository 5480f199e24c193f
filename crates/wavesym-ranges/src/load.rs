//! Where an object lies in a process.

use core::ops::Range;

use wavesym_elf::ElfAddress;

use crate::{ObjectId, RuntimeAddress, TranslateError};

/// Where an object lies in a process. Its range is never empty and never wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Load {
    id: ObjectId,
    base: u64,
    size: u64,
    delta: i64,
}

/// Why numbers do not describe a [`Load`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The id is [`ObjectId::NONE`].
    #[error("an object cannot have id 0, which in a sample means \"no object\"; count from 1")]
    ReservedId,
    /// The size is 0.
    #[error("object {0} has a load size of 0")]
    Empty(ObjectId),
    /// The range ends beyond the last address.
    #[error("object {0}'s load base + load size does not fit in 64 bits")]
    Wraps(ObjectId),
}

impl Load {
    /// The load of an object whose lowest ELF address is 0, as in every code object that LLVM
    /// links.
    pub fn new(id: ObjectId, base: RuntimeAddress, size: u64) -> Result<Self, LoadError> {
        match base.0.checked_add(size) {
            _ if id == ObjectId::NONE => Err(LoadError::ReservedId),
            _ if size == 0 => Err(LoadError::Empty(id)),
            None => Err(LoadError::Wraps(id)),
            Some(_) => Ok(Self { id, base: base.0, size, delta: base.0.cast_signed() }),
        }
    }

    /// The same range, with this [`delta`](Self::delta).
    #[must_use]
    pub fn with_delta(self, delta: i64) -> Self {
        Self { delta, ..self }
    }

    /// The runtime's `code_object_id`.
    #[inline]
    pub fn id(&self) -> ObjectId {
        self.id
    }

    /// The runtime's `load_base`: the address of the lowest loaded byte.
    #[inline]
    pub fn base(&self) -> RuntimeAddress {
        RuntimeAddress(self.base)
    }

    /// The runtime's `load_size`, which has nothing to do with the file's size.
    #[inline]
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The runtime's `load_delta`: a run-time address minus its ELF address.
    #[inline]
    pub fn delta(&self) -> i64 {
        self.delta
    }

    /// The run-time addresses, as the interval types take them.
    pub fn range(&self) -> Range<u64> {
        self.base..self.base + self.size
    }

    /// The address that a sample's `offset` stands for.
    #[inline]
    pub fn address_at(&self, offset: u64) -> Result<RuntimeAddress, TranslateError> {
        if offset >= self.size {
            return Err(TranslateError::PastEnd { id: self.id, offset, size: self.size });
        }
        Ok(RuntimeAddress(self.base + offset))
    }

    /// The ELF address that was loaded at `address`.
    #[inline]
    pub fn elf_address(&self, address: RuntimeAddress) -> ElfAddress {
        ElfAddress(address.0.wrapping_sub_signed(self.delta))
    }

    /// Where `address` was loaded.
    #[inline]
    pub fn runtime_address(&self, address: ElfAddress) -> RuntimeAddress {
        RuntimeAddress(address.0.wrapping_add_signed(self.delta))
    }
}
