//! The status that each of the library's errors has in C.

use std::fmt::Display;

use wavesym::catalog::CatalogError;
use wavesym::isa::Unsupported;
use wavesym::{
    DwarfError, Error, LoadError, LookupError, ObjectError, RecordError, ResolveError, UnknownLimit,
};

use super::{Failure, wavesym_status};

/// One of the library's errors, which has a status in C.
pub(crate) trait Cause: Display {
    fn status(&self) -> wavesym_status;
}

impl<C: Cause> From<C> for Failure {
    fn from(cause: C) -> Self {
        Self::new(cause.status(), cause)
    }
}

/// Gives each error's variants their status.
macro_rules! statuses {
    ($($error:ty { $($pattern:pat => $status:ident,)* })*) => {$(
        impl Cause for $error {
            fn status(&self) -> wavesym_status {
                match self {
                    $($pattern => wavesym_status::$status,)*
                }
            }
        }
    )*};
}

statuses! {
    Error {
        Self::Read { .. } | Self::Write { .. } | Self::NotAFile { .. } => Io,
        Self::Process { .. } => Io,
        Self::Uri { .. } | Self::InMemory(_) => InvalidArgument,
        Self::Record(RecordError::UnknownId(_)) => NotFound,
        Self::Record(RecordError::Manifest { .. } | RecordError::Version { .. }) => BadInput,
        Self::Record(_) | Self::Replaced(_) => Unavailable,
        Self::Catalog { cause: CatalogError::NoCode, .. } => NotFound,
        Self::Catalog { cause: CatalogError::NoSuchTarget { .. }, .. } => NotFound,
        Self::Catalog { cause: CatalogError::NoSuchIndex { .. }, .. } => NotFound,
        Self::Catalog { cause: CatalogError::MissingKpack { .. }, .. } => NotFound,
        Self::Catalog { cause: CatalogError::NotMachineCode(_), .. } => Unsupported,
        Self::Catalog { cause: CatalogError::Changed, .. } => Unavailable,
        _ => BadInput,
    }
    ResolveError {
        Self::NotCode { .. } | Self::NotHostCode { .. } => NotCode,
        Self::AddressReused { .. } | Self::IdReused(_) => Ambiguous,
        Self::NotCopied { .. } | Self::Unreadable { .. } => Unavailable,
        _ => NotFound,
    }
    wavesym::TranslateError { _ => NotFound, }
    LookupError { _ => NotCode, }
    Unsupported { _ => Unsupported, }
    DwarfError { _ => BadInput, }
    ObjectError { _ => BadInput, }
    wavesym::kernels::MetadataError { _ => BadInput, }
    LoadError { _ => InvalidArgument, }
    UnknownLimit { _ => InvalidArgument, }
}
