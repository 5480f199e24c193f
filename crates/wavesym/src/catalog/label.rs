//! The file, archive members and target that name a piece of an input.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use wavesym_bundle::Origin;

use super::store::ByteRange;

/// A longer name is cut, because every entry inside the container repeats it.
const LONGEST_NAME: usize = 512;

/// What the file system and the containers say about some bytes.
#[derive(Clone, Debug)]
pub(super) struct Label {
    pub(super) file: Arc<Path>,
    pub(super) members: Vec<Arc<str>>,
    pub(super) target: Option<Arc<str>>,
    /// A number that the builds of one piece of code for different targets share.
    pub(super) group: Option<usize>,
    /// What a kpack archive files it under: `binary#index`, and the target.
    pub(super) packed: Option<(Arc<str>, Arc<str>)>,
    pub(super) host: Option<Host>,
}

/// The program, library or object file for the CPU that some GPU code is part of.
#[derive(Clone, Debug)]
pub(super) enum Host {
    Elf(ByteRange),
    /// A Windows file, or a static archive.
    Other,
}

impl Label {
    pub(super) fn file(path: &Path) -> Self {
        Self {
            file: path.into(),
            members: Vec::new(),
            target: None,
            group: None,
            packed: None,
            host: None,
        }
    }

    /// The label of a member of a zip file.
    pub(super) fn member(&self, name: &[u8]) -> Self {
        let mut label = self.clone();
        label.members.push(text(name));
        label
    }

    /// The label of something that a scan found inside, whose group has this number.
    pub(super) fn inner<'a>(
        &self,
        origin: &Origin<'a>,
        group: Option<usize>,
        names: &mut Names<'a>,
    ) -> Self {
        let mut label = self.clone();
        label.members.extend(origin.member.map(|name| names.get(name)));
        label.group = group.or(label.group);
        label.target = origin.target.map(|name| names.get(name)).or(label.target);
        let packed = origin.packed.map(|(name, target)| (names.get(name), names.get(target)));
        Self { packed: packed.or(label.packed), ..label }
    }
}

/// The names in one container. A million entries may share one.
#[derive(Default)]
pub(super) struct Names<'a>(HashMap<&'a [u8], Arc<str>>);

impl<'a> Names<'a> {
    fn get(&mut self, name: &'a (impl AsRef<[u8]> + ?Sized)) -> Arc<str> {
        self.0.entry(shown(name.as_ref())).or_insert_with_key(|name| text(name)).clone()
    }
}

fn shown(name: &[u8]) -> &[u8] {
    &name[..name.len().min(LONGEST_NAME)]
}

fn text(name: &[u8]) -> Arc<str> {
    String::from_utf8_lossy(shown(name)).into()
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.members.iter().try_for_each(|member| write!(f, "({member})"))
    }
}
