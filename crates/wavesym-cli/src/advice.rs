//! The next step after a library's error, in the command line's own terms.

use wavesym::Error;
use wavesym::catalog::CatalogError;

/// For a profile, log or trace whose code objects were not all found.
pub(crate) const SEARCH: &str = "--code-objects PATH names a library, dump or folder to search";
/// The same, where they are named by paths.
pub(crate) const REMAP: &str = "--remap OLD=NEW says where files have moved";

/// Any error's message, with the flag or command that helps, if there is one.
pub(crate) fn advised_any(error: &(dyn std::error::Error + 'static)) -> String {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(error), _) | (_, Some(wavesym_profile::Error::File(error))) => advised(error),
        (_, Some(wavesym_profile::Error::SameId { .. })) => {
            format!("{error}\nhelp: choose one with --arch or --object, and give its id with --id")
        }
        _ => error.to_string(),
    }
}

/// The error's message, with the flag or command that helps, if there is one.
pub(crate) fn advised(error: &Error) -> String {
    match error {
        Error::Catalog { place, cause } => format!("{place}: {}", advised_cause(cause)),
        _ => error.to_string(),
    }
}

/// Like [`advised`], where the place has been named already.
pub(crate) fn advised_cause(cause: &CatalogError) -> String {
    let advice = match cause {
        CatalogError::SeveralObjects { .. } | CatalogError::SeveralFunctions { .. } => {
            "\nhelp: add --arch TARGET or --object N; `wavesym ls` lists every object"
        }
        CatalogError::NoSuchFunction => "; `wavesym kernels` lists them",
        CatalogError::NotMachineCode(_) => "; `wavesym extract` saves it as it is",
        _ => "",
    };
    format!("{cause}{advice}")
}
