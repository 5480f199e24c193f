//! The names around a piece of an input.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use wavesym_bundle::Origin;

/// What the file system and the containers say about some bytes.
#[derive(Clone, Debug)]
pub(super) struct Label {
    pub(super) file: Arc<Path>,
    pub(super) members: Vec<Arc<str>>,
    pub(super) target: Option<Arc<str>>,
    /// The same for one piece of code, built for different targets.
    pub(super) group: Option<usize>,
    /// What a kpack archive files it under: `binary#index`, and the target.
    pub(super) packed: Option<(Arc<str>, Arc<str>)>,
}

impl Label {
    /// Many entries can share one long name, and each keeps a copy.
    const MAX_NAME: usize = 512;

    pub(super) fn file(path: &Path) -> Self {
        Self { file: path.into(), members: Vec::new(), target: None, group: None, packed: None }
    }

    /// The label of a member of a zip file.
    pub(super) fn member(&self, name: &[u8]) -> Self {
        let mut label = self.clone();
        label.members.push(Self::text(name));
        label
    }

    /// The label of something that a scan found inside, whose group has this number.
    pub(super) fn inner(&self, origin: &Origin<'_>, group: Option<usize>) -> Self {
        let mut label = origin.member.map_or_else(|| self.clone(), |name| self.member(name));
        label.group = group.or(label.group);
        label.target = origin.target.map(Self::text).or(label.target);
        let packed = origin.packed.map(|(name, target)| (Self::text(name), Self::text(target)));
        Self { packed: packed.or(label.packed), ..label }
    }

    fn text(name: impl AsRef<[u8]>) -> Arc<str> {
        let name = name.as_ref();
        String::from_utf8_lossy(&name[..name.len().min(Self::MAX_NAME)]).into()
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.members.iter().try_for_each(|member| write!(f, "({member})"))
    }
}
