//! Chooses among a catalog's entries.

use std::collections::{BTreeSet, HashMap};

use super::error::LISTED;
use super::{Catalog, CatalogError, CodeKind, Entry};
use crate::{Error, Target};

/// Which entries are wanted. The default is all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    /// Those that this GPU would run. Where one piece of code is built for several targets that
    /// fit, only the best count: the processor's own before a generic one, and more stated
    /// features before fewer.
    pub arch: Option<Target>,
    /// The one with this [index](Entry::index).
    pub index: Option<usize>,
}

impl Catalog {
    /// The chosen entries, of any kind. If there are none, the error says what there is instead.
    pub fn select(&self, choice: Choice) -> Result<Vec<&Entry>, Error> {
        let offered = match choice.index {
            None => &self.entries[..],
            Some(index) => self.entries.get(index..=index).ok_or_else(|| {
                CatalogError::NoSuchIndex { index, last: self.entries.len() - 1 }.at(&self.name)
            })?,
        };
        let Some(arch) = choice.arch else { return Ok(offered.iter().collect()) };

        let fit = |entry: &Entry| entry.target?.fit(arch);
        let mut best = HashMap::new();
        for entry in offered {
            if let Some(group) = entry.label.group {
                let best = best.entry(group).or_insert(None);
                *best = fit(entry).max(*best);
            }
        }
        let is_best = |entry: &Entry| entry.label.group.is_none_or(|id| best[&id] == fit(entry));
        let chosen: Vec<_> = offered.iter().filter(|e| fit(e).is_some() && is_best(e)).collect();
        if chosen.is_empty() {
            let available = target_names(offered);
            let place =
                if choice.index.is_some() { offered[0].to_string() } else { self.name.clone() };
            return Err(CatalogError::NoSuchTarget { arch, available }.at(place));
        }
        Ok(chosen)
    }

    /// The chosen entries that are code objects, of which there must be at least one.
    pub fn objects(&self, choice: Choice) -> Result<Vec<&Entry>, Error> {
        let (objects, others): (Vec<_>, Vec<_>) =
            self.select(choice)?.into_iter().partition(|entry| entry.kind == CodeKind::Object);
        match (&objects[..], &others[..]) {
            ([], [first, ..]) => Err(CatalogError::NotMachineCode(first.kind).at(first)),
            _ => Ok(objects),
        }
    }

    /// The one code object that is chosen. If there are several, the error lists them.
    pub fn one(&self, choice: Choice) -> Result<&Entry, Error> {
        match self.objects(choice)?[..] {
            [only] => Ok(only),
            ref several => {
                let listed = several.iter().take(LISTED).map(|entry| entry.as_choice()).collect();
                Err(CatalogError::SeveralObjects { count: several.len(), listed }.at(&self.name))
            }
        }
    }
}

/// The targets of some entries, each once, as a message lists them.
pub(crate) fn target_names<'c>(entries: impl IntoIterator<Item = &'c Entry>) -> String {
    let name = |entry: &Entry| entry.target_name().unwrap_or("an unknown target".into());
    Vec::from_iter(BTreeSet::from_iter(entries.into_iter().map(name))).join(", ")
}
