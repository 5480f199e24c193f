//! Finds the object that holds a program counter.

use alloc::vec::Vec;

use wavesym_elf::ElfAddress;

use crate::shared_map::SharedMap;
use crate::{IntervalMap, Load, ObjectId, Pc, RuntimeAddress};

/// The objects of a process, each with a payload, found by address or by id.
///
/// An object is *live* from its load until it is unloaded or displaced, and only then has
/// addresses. It is *known*, and answers to its id, until it is forgotten or its id is loaded
/// again.
///
/// A clone is a snapshot: it takes constant time and sees no later change. Changes clone the
/// payloads of a few neighbours, so a payload should be an index or a shared pointer.
#[derive(Clone, Debug)]
pub struct Translator<T> {
    live: IntervalMap<Object<T>>,
    known: SharedMap<Object<T>>,
}

/// An object in a [`Translator`].
#[derive(Clone, Debug)]
pub struct Object<T> {
    /// Where it is, or was.
    pub load: Load,
    /// What it was loaded with.
    pub payload: T,
}

/// An address and the object that it is in.
#[derive(Debug)]
pub struct Translation<'a, T> {
    /// The object.
    pub object: &'a Object<T>,
    /// The address, which is inside the object's range.
    pub address: RuntimeAddress,
}

/// Why a PC is in no object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TranslateError {
    /// No live object has this address.
    #[error("no loaded object holds {0}")]
    NoObject(RuntimeAddress),
    /// The id was never loaded, or has been forgotten.
    #[error("no object has id {0}")]
    UnknownId(ObjectId),
    /// The offset is not less than the object's size.
    #[error("offset {offset:#x} is past the end of object {id}, whose load size is {size:#x}")]
    PastEnd {
        /// The object.
        id: ObjectId,
        /// The offset asked for.
        offset: u64,
        /// The object's load size.
        size: u64,
    },
}

impl<T> Translator<T> {
    /// A translator with no objects.
    pub fn new() -> Self {
        Self { live: IntervalMap::new(), known: SharedMap::new() }
    }

    /// The object that `pc` is in, and the address there.
    #[inline]
    pub fn translate(&self, pc: impl Into<Pc>) -> Result<Translation<'_, T>, TranslateError> {
        match pc.into().normalized() {
            Pc::Loaded(address) => {
                let object = self.object_at(address).ok_or(TranslateError::NoObject(address))?;
                Ok(Translation { object, address })
            }
            Pc::InObject { id, offset } => {
                let object = self.object(id).ok_or(TranslateError::UnknownId(id))?;
                Ok(Translation { object, address: object.load.address_at(offset)? })
            }
        }
    }

    /// The known object with this id.
    #[inline]
    pub fn object(&self, id: ObjectId) -> Option<&Object<T>> {
        self.known.get(id.0)
    }

    #[inline]
    fn object_at(&self, address: RuntimeAddress) -> Option<&Object<T>> {
        self.live.find(address.0).map(|interval| &interval.value)
    }

    /// The live objects, by address.
    pub fn live(&self) -> impl Iterator<Item = &Object<T>> {
        self.live.iter().map(|interval| &interval.value)
    }

    /// The known objects, live or not, by id.
    pub fn known(&self) -> impl Iterator<Item = &Object<T>> {
        self.known.iter_from(0).map(|(_, object)| object)
    }
}

impl<T: Clone> Translator<T> {
    /// Adds an object, and returns the loads that it displaced.
    ///
    /// First comes the known object that had its id, which is forgotten. The live objects that it
    /// overlaps follow in address order, and are unloaded.
    pub fn load(&mut self, load: Load, payload: T) -> Vec<Load> {
        let same_id = self.forget(load.id());
        let object = Object { load, payload };
        self.known.insert(load.id().0, object.clone());
        let overlapped = self.live.insert(load.range(), object);
        same_id.into_iter().chain(overlapped.iter().map(|old| old.value.load)).collect()
    }

    /// Frees a live object's addresses. Its id still translates. Returns its load, or `None` if it
    /// was not live.
    pub fn unload(&mut self, id: ObjectId) -> Option<Load> {
        let load = self.object(id)?.load;
        self.object_at(load.base()).filter(|live| live.load.id() == id)?;
        self.live.remove(load.base().0);
        Some(load)
    }

    /// Unloads an object and drops it. Returns its load, or `None` if it was not known.
    pub fn forget(&mut self, id: ObjectId) -> Option<Load> {
        self.unload(id);
        self.known.remove(id.0).map(|object| object.load)
    }
}

impl<T> Translation<'_, T> {
    /// The distance from the object's base, as a PC sample gives it.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.address.0.wrapping_sub(self.object.load.base().0)
    }

    /// The address that the object's symbols and debug info use.
    #[inline]
    pub fn elf_address(&self) -> ElfAddress {
        self.object.load.elf_address(self.address)
    }
}

// These are written out because `derive` would require the payload to have the same traits.

impl<T> Default for Translator<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for Translation<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Translation<'_, T> {}
