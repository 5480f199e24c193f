//! An address space at one moment.

use std::sync::Arc;

use arc_swap::Guard;
use wavesym_ranges::{Object, Translation, Translator};

use crate::{Image, ObjectId, Pc, ResolveError, Resolved, Symbol, TranslateError};

/// An [`AddressSpace`](crate::AddressSpace) at one moment. It sees no later change, and keeps its objects alive.
#[derive(Debug)]
pub struct View(pub(super) Guard<Arc<Translator<Image>>>);

impl View {
    /// Finds only the object and the offset into it. That is enough to count samples, and to
    /// resolve each distinct one later.
    #[inline]
    pub fn translate(&self, pc: impl Into<Pc>) -> Result<Translation<'_, Image>, TranslateError> {
        self.0.translate(pc)
    }

    /// The code at `pc`. Nothing is allocated once the indexes that an answer needs have been built.
    #[inline]
    pub fn resolve(&self, pc: impl Into<Pc>) -> Result<Resolved<'_>, ResolveError> {
        let Translation { object, address } = self.translate(pc)?;
        match &object.payload {
            Image::Gpu(module) => Resolved::in_module(&object.load, module, address),
            Image::Host(binary) => Resolved::in_binary(&object.load, binary, address),
        }
    }

    /// An answer for each of `pcs`, in order. A failure does not affect the others.
    pub fn resolve_all(
        &self,
        pcs: impl IntoIterator<Item: Into<Pc>>,
    ) -> impl Iterator<Item = Result<Resolved<'_>, ResolveError>> {
        pcs.into_iter().map(|pc| self.resolve(pc))
    }

    /// The function that holds `pc`, which may be any of its bytes.
    #[inline]
    pub fn symbol_at(&self, pc: impl Into<Pc>) -> Option<Symbol<'_>> {
        let Translation { object, address } = self.translate(pc).ok()?;
        object.payload.symbol_at(&object.load, address)
    }

    /// The functions of all loaded objects, by run-time address.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.loaded().flat_map(|object| object.payload.symbols(&object.load))
    }

    /// The functions of one object, loaded or not, by run-time address.
    pub fn symbols_of(
        &self,
        id: ObjectId,
    ) -> Result<impl Iterator<Item = Symbol<'_>>, TranslateError> {
        let object = self.object(id).ok_or(TranslateError::UnknownId(id))?;
        Ok(object.payload.symbols(&object.load))
    }

    /// The object with this id, loaded or not.
    pub fn object(&self, id: ObjectId) -> Option<&Object<Image>> {
        self.0.object(id)
    }

    /// The loaded objects, by address.
    pub fn loaded(&self) -> impl Iterator<Item = &Object<Image>> {
        self.0.live()
    }

    /// Every object that has not been forgotten, by id.
    pub fn known(&self) -> impl Iterator<Item = &Object<Image>> {
        self.0.known()
    }
}

impl Clone for View {
    fn clone(&self) -> Self {
        Self(Guard::from_inner(Arc::clone(&self.0)))
    }
}
