//! The next step after a library's error, in the command line's own terms.

use wavesym::Error;
use wavesym::catalog::CatalogError;

/// For a profile, log or trace whose code objects were not all found.
pub(crate) const SEARCH: &str = "--code-objects PATH names a library, dump or folder to search";
/// The same, where they are named by paths.
pub(crate) const REMAP: &str = "--remap OLD=NEW says where files have moved";

/// An error's message, with the command that helps, if there is one.
pub(crate) fn advised(error: &(dyn std::error::Error + 'static)) -> String {
    format!("{error}{}", catalog_cause(error).map_or("", command_for))
}

/// What to put after a cause that another command helps with.
pub(crate) fn command_for(cause: &CatalogError) -> &'static str {
    match cause {
        CatalogError::NoSuchFunction => "; `wavesym kernels` lists them",
        CatalogError::NotMachineCode(_) => "; `wavesym extract` saves it as it is",
        _ => "",
    }
}

/// How to choose, if the error is that several objects fit.
pub(crate) fn choice(error: &(dyn std::error::Error + 'static)) -> Option<&'static str> {
    match error.downcast_ref() {
        Some(wavesym_profile::Error::SameId { .. }) => {
            Some("choose one with --arch or --object, and give its id with --id")
        }
        _ => choice_for(catalog_cause(error)?),
    }
}

/// Like [`choice`], for a cause by itself.
pub(crate) fn choice_for(cause: &CatalogError) -> Option<&'static str> {
    matches!(cause, CatalogError::SeveralObjects { .. } | CatalogError::SeveralFunctions { .. })
        .then_some("add --arch TARGET or --object N; `wavesym ls` lists every object")
}

fn catalog_cause<'e>(error: &'e (dyn std::error::Error + 'static)) -> Option<&'e CatalogError> {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Error::Catalog { cause, .. }), _)
        | (_, Some(wavesym_profile::Error::File(Error::Catalog { cause, .. }))) => Some(cause),
        _ => None,
    }
}
