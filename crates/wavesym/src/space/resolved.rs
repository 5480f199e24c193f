//! The answer for one PC.

use std::path::PathBuf;
use std::sync::Arc;

use super::image::AnyFunction;
use crate::{
    DwarfError, ElfAddress, Error, FileOffset, Frames, Load, LookupError, Module, ObjectId,
    RuntimeAddress, Site, Symbol, TranslateError, host,
};

/// The code at a PC, on a GPU or on the host. Its frames and instruction are worked out when asked for.
#[derive(Clone, Copy, Debug)]
pub struct Resolved<'a> {
    load: &'a Load,
    address: RuntimeAddress,
    code: Code<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Code<'a> {
    Gpu(Site<'a>),
    Host(host::Site<'a>),
}

/// Why a PC has no answer.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ResolveError {
    /// It is in no object.
    #[error(transparent)]
    Translate(#[from] TranslateError),
    /// It is in a code object, but not at an instruction.
    #[error("in object {id}, {cause}")]
    NotCode {
        /// The object.
        id: ObjectId,
        /// What is there instead, by ELF address.
        cause: LookupError,
    },
    /// It is in a host binary, but not in its code.
    #[error("in {}, {cause}", path.display())]
    NotHostCode {
        /// The binary.
        path: PathBuf,
        /// The ELF address.
        cause: host::NotCode,
    },
    /// In a recording, several objects held the address in turn, and no time was given.
    #[error(
        "{address} was in object {first} and later in object {last}; give a time, or ID:OFFSET"
    )]
    AddressReused {
        /// The address.
        address: RuntimeAddress,
        /// The first object to hold it.
        first: ObjectId,
        /// The last.
        last: ObjectId,
    },
    /// In a recording, several objects had the id in turn, and no time was given.
    #[error("id {0} was loaded more than once; give a time")]
    IdReused(ObjectId),
    /// In a recording, an object held the address, but not at that time.
    #[error("no object was loaded at {address} at time {time}; is that the recorder's clock?")]
    NotThen {
        /// The address.
        address: RuntimeAddress,
        /// The time asked for.
        time: u64,
    },
    /// A recording has neither a copy of the object nor a file to read it from.
    #[error(
        "object {id} ({uri}) was not copied while it was loaded; record with a mode that copies it"
    )]
    NotCopied {
        /// The object.
        id: ObjectId,
        /// Where it was.
        uri: Arc<str>,
    },
    /// A recorded object's file is missing or has changed.
    #[error("object {id}: {cause}")]
    Unreadable {
        /// The object.
        id: ObjectId,
        /// What is wrong with the file.
        cause: Arc<Error>,
    },
}

impl<'a> Resolved<'a> {
    #[inline]
    pub(crate) fn in_module(
        load: &'a Load,
        module: &'a Module,
        address: RuntimeAddress,
    ) -> Result<Self, ResolveError> {
        match module.lookup(load.elf_address(address)) {
            Ok(site) => Ok(Self { load, address, code: Code::Gpu(site) }),
            Err(cause) => Err(ResolveError::NotCode { id: load.id(), cause }),
        }
    }

    #[inline]
    pub(super) fn in_binary(
        load: &'a Load,
        binary: &'a host::Binary,
        address: RuntimeAddress,
    ) -> Result<Self, ResolveError> {
        match binary.lookup(load.elf_address(address)) {
            Ok(site) => Ok(Self { load, address, code: Code::Host(site) }),
            Err(cause) => Err(ResolveError::NotHostCode { path: binary.path().into(), cause }),
        }
    }

    /// The load that it is in.
    #[inline]
    pub fn load(&self) -> &'a Load {
        self.load
    }

    /// Its run-time address, while that load lasted.
    #[inline]
    pub fn address(&self) -> RuntimeAddress {
        self.address
    }

    /// The address that its object's symbols and debug info use.
    #[inline]
    pub fn elf_address(&self) -> ElfAddress {
        self.load.elf_address(self.address)
    }

    /// Its distance from the load's base, which with the load's id is the PC that a profiler keeps.
    #[inline]
    pub fn object_offset(&self) -> u64 {
        self.address.0 - self.load.base().0
    }

    /// Its position in the ELF image, unless that has no bytes for it.
    #[inline]
    pub fn file_offset(&self) -> Option<FileOffset> {
        match self.code {
            Code::Gpu(site) => Some(site.file_offset()),
            Code::Host(site) => site.file_offset(),
        }
    }

    /// The function that holds it. Padding, and code whose symbol was stripped, have none.
    #[inline]
    pub fn function(&self) -> Option<Symbol<'a>> {
        let function = match self.code {
            Code::Gpu(site) => AnyFunction::Gpu(site.function()?),
            Code::Host(site) => AnyFunction::Host(site.function()?),
        };
        Some(Symbol { load: self.load, function })
    }

    /// How far into that function it lies.
    #[inline]
    pub fn function_offset(&self) -> Option<u64> {
        Some(self.address.0.wrapping_sub(self.function()?.address().0))
    }

    /// Its source line and inline stack, innermost first. There are none without debug info.
    #[inline]
    pub fn frames(&self) -> Result<Frames<'a>, DwarfError> {
        match self.code {
            Code::Gpu(site) => site.frames(),
            Code::Host(site) => site.frames(),
        }
    }

    /// For GPU code, the place in its code object, which has the instruction and those around it.
    #[inline]
    pub fn gpu(&self) -> Option<Site<'a>> {
        match self.code {
            Code::Gpu(site) => Some(site),
            Code::Host(_) => None,
        }
    }

    /// For host code, the place in its binary.
    #[inline]
    pub fn host(&self) -> Option<host::Site<'a>> {
        match self.code {
            Code::Gpu(_) => None,
            Code::Host(site) => Some(site),
        }
    }
}
