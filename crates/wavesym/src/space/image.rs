//! What is loaded, and its functions at their run-time addresses.

use std::fmt;

use crate::{Function, Load, Module, ObjectId, RuntimeAddress};

/// An ELF image that can be loaded into an address space. Clones share it.
#[derive(Clone, Debug)]
pub enum Image {
    /// A GPU code object.
    Gpu(Module),
}

impl From<Module> for Image {
    fn from(module: Module) -> Self {
        Self::Gpu(module)
    }
}

impl Image {
    /// The code object, if this is GPU code.
    #[inline]
    pub fn module(&self) -> Option<&Module> {
        match self {
            Self::Gpu(module) => Some(module),
        }
    }

    /// Its functions, by address, where `load` has put them.
    pub fn symbols<'a>(&'a self, load: &'a Load) -> impl Iterator<Item = Symbol<'a>> {
        let functions = match self {
            Self::Gpu(module) => module.object().functions().map(AnyFunction::Gpu),
        };
        // A load may cover only part of its image.
        let symbols = functions.map(move |function| Symbol { load, function });
        symbols.filter(|symbol| load.range().contains(&symbol.address().0))
    }

    #[inline]
    pub(super) fn symbol_at<'a>(
        &'a self,
        load: &'a Load,
        address: RuntimeAddress,
    ) -> Option<Symbol<'a>> {
        let address = load.elf_address(address);
        let function = match self {
            Self::Gpu(module) => AnyFunction::Gpu(module.object().function_at(address)?),
        };
        Some(Symbol { load, function })
    }
}

/// A function of a loaded object.
#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub(super) load: &'a Load,
    pub(super) function: AnyFunction<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum AnyFunction<'a> {
    Gpu(Function<'a>),
}

impl<'a> Symbol<'a> {
    /// The object that it belongs to.
    #[inline]
    pub fn id(&self) -> ObjectId {
        self.load.id()
    }

    /// Its mangled name.
    #[inline]
    pub fn symbol(&self) -> &'a str {
        match self.function {
            AnyFunction::Gpu(function) => function.symbol(),
        }
    }

    /// Its demangled name, which is worked out once.
    #[inline]
    pub fn name(&self) -> &'a str {
        match self.function {
            AnyFunction::Gpu(function) => function.name(),
        }
    }

    /// Where it starts.
    #[inline]
    pub fn address(&self) -> RuntimeAddress {
        self.load.runtime_address(match self.function {
            AnyFunction::Gpu(function) => function.address(),
        })
    }

    /// Its size in bytes.
    #[inline]
    pub fn size(&self) -> u64 {
        match self.function {
            AnyFunction::Gpu(function) => function.size(),
        }
    }
}

impl fmt::Debug for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Symbol({:?} at {}, {} bytes)", self.symbol(), self.address(), self.size())
    }
}
