//! What is loaded, and its functions at their run-time addresses.

use std::fmt;

use crate::{Function, Load, Module, ObjectId, RuntimeAddress, host};

/// An ELF image that can be loaded into an address space. Clones share it.
#[derive(Clone, Debug)]
pub enum Image {
    /// A GPU code object.
    Gpu(Module),
    /// A program or shared library.
    Host(host::Binary),
}

impl From<Module> for Image {
    fn from(module: Module) -> Self {
        Self::Gpu(module)
    }
}

impl From<host::Binary> for Image {
    fn from(binary: host::Binary) -> Self {
        Self::Host(binary)
    }
}

impl Image {
    /// The code object, if this is GPU code.
    #[inline]
    pub fn module(&self) -> Option<&Module> {
        match self {
            Self::Gpu(module) => Some(module),
            Self::Host(_) => None,
        }
    }

    /// Its functions, by address, where `load` has put them.
    pub fn symbols<'a>(&'a self, load: &'a Load) -> impl Iterator<Item = Symbol<'a>> {
        let functions: Box<dyn Iterator<Item = _> + Send> = match self {
            Self::Gpu(module) => Box::new(module.object().functions().map(AnyFunction::Gpu)),
            Self::Host(binary) => Box::new(binary.functions().map(AnyFunction::Host)),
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
            Self::Host(binary) => AnyFunction::Host(binary.function_at(address)?),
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
    Host(host::Symbol<'a>),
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
            AnyFunction::Host(function) => function.symbol(),
        }
    }

    /// Its demangled name, which is worked out once.
    #[inline]
    pub fn name(&self) -> &'a str {
        match self.function {
            AnyFunction::Gpu(function) => function.name(),
            AnyFunction::Host(function) => function.name(),
        }
    }

    /// Where it starts.
    #[inline]
    pub fn address(&self) -> RuntimeAddress {
        self.load.runtime_address(match self.function {
            AnyFunction::Gpu(function) => function.address(),
            AnyFunction::Host(function) => function.address(),
        })
    }

    /// Its size in bytes. If its symbol has none, it runs to the next function.
    #[inline]
    pub fn size(&self) -> u64 {
        match self.function {
            AnyFunction::Gpu(function) => function.size(),
            AnyFunction::Host(function) => function.range().end.0 - function.address().0,
        }
    }
}

impl fmt::Debug for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Symbol({:?} at {}, {} bytes)", self.symbol(), self.address(), self.size())
    }
}
