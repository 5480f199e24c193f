//! Sorts a catalog's entries into what is loaded as one: libraries, and the bundles in each.

use std::sync::Arc;

use indexmap::IndexMap;
use wavesym_bundle::KpackRef;

use super::label::Host;
use super::{Catalog, Entry};
use crate::Error;
use crate::file::Bytes;

/// The GPU code of one host binary, or all the code of a catalog that belongs to none.
pub(crate) struct Library<'c> {
    pub(crate) name: String,
    /// Whether it is the code that belongs to no binary, in a catalog that also has binaries.
    pub(crate) is_remainder: bool,
    /// A GPU needs a build from each.
    pub(crate) bundles: Vec<Vec<&'c Entry>>,
}

#[derive(PartialEq, Eq, Hash)]
enum BundleKey {
    Packed(Arc<str>),
    Group(Option<usize>),
}

impl Catalog {
    /// Its libraries, in the order of the input.
    ///
    /// Code objects and bundles that are files of their own usually come as one for each GPU, and
    /// their user picks among them. So together they count as a single bundle.
    pub(crate) fn libraries(&self) -> Vec<Library<'_>> {
        let mut libraries = IndexMap::<_, IndexMap<_, Vec<_>>>::new();
        for entry in &self.entries {
            let (name, bundle) = match (&entry.label.packed, &entry.label.host) {
                (Some((member, _)), _) => (
                    Some(KpackRef::binary_of(member).to_owned()),
                    BundleKey::Packed(member.clone()),
                ),
                (None, Some(_)) => {
                    (Some(entry.label.to_string()), BundleKey::Group(entry.label.group))
                }
                (None, None) => (None, BundleKey::Group(None)),
            };
            libraries.entry(name).or_default().entry(bundle).or_default().push(entry);
        }
        let has_several = libraries.len() > 1;
        let library = |(name, bundles): (Option<_>, IndexMap<_, _>)| Library {
            is_remainder: name.is_none() && has_several,
            name: name.unwrap_or_else(|| self.name.clone()),
            bundles: bundles.into_values().collect(),
        };
        libraries.into_iter().map(library).collect()
    }
}

impl Library<'_> {
    /// The bytes of its host binary, if that is an ELF file with the GPU code inside.
    pub(crate) fn host_elf(&self) -> Result<Option<Bytes>, Error> {
        let Some(entry) = self.bundles.iter().flatten().next() else { return Ok(None) };
        let Some(Host::Elf(place)) = &entry.label.host else { return Ok(None) };
        entry.store.bytes(entry.store.access, place, &self.name).map(Some)
    }
}
