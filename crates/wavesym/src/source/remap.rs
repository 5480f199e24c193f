//! Rewriting the paths of another machine.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// A rule that says where the files of one folder are now, written `OLD=NEW`.
///
/// ```
/// use std::path::Path;
/// use wavesym::source::Remap;
///
/// let rules = ["/build=/home/me/app".parse()?];
/// assert_eq!(Remap::apply(&rules, Path::new("/build/k.hip")), Path::new("/home/me/app/k.hip"));
/// assert_eq!(Remap::apply(&rules, Path::new("/builder/k.hip")), Path::new("/builder/k.hip"));
/// # Ok::<(), wavesym::source::RemapError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remap {
    /// The start of the paths to rewrite. It matches whole components.
    pub old: PathBuf,
    /// What takes its place.
    pub new: PathBuf,
}

/// A text is not a [`Remap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected OLD=NEW, such as /build=/home/me/app")]
#[non_exhaustive]
pub struct RemapError;

impl Remap {
    /// Rewrites `path` by the rule that matches most of it; of equals, by the last.
    pub fn apply<'p>(rules: &[Self], path: &'p Path) -> Cow<'p, Path> {
        let matches =
            rules.iter().filter_map(|rule| Some((rule, path.strip_prefix(&rule.old).ok()?)));
        match matches.max_by_key(|(rule, _)| rule.old.components().count()) {
            // Joining nothing would add a separator, which a file's name must not end in.
            Some((rule, rest)) => {
                Cow::Owned(rule.new.components().chain(rest.components()).collect())
            }
            None => Cow::Borrowed(path),
        }
    }
}

impl FromStr for Remap {
    type Err = RemapError;

    fn from_str(text: &str) -> Result<Self, RemapError> {
        let (old, new) =
            text.split_once('=').filter(|(old, _)| !old.is_empty()).ok_or(RemapError)?;
        Ok(Self { old: old.into(), new: new.into() })
    }
}
