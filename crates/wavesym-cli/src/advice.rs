//! The next step after a library's error, in the command line's own terms.

use wavesym::Error;
use wavesym::catalog::CatalogError;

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
