//! What one object's marker ids mean, in the form that decoding needs.

use std::borrow::Cow;

use foldhash::HashMap;
use wavesym::demangle;
use wavesym::funcmap::{ClockPacking, Entry, Funcmap, Kind};

use super::lanes::Access;

/// How many meanings of an ambiguous id its name spells out.
const MEANINGS_SHOWN: usize = 4;

/// What one id means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Label {
    /// The row's name, or for an ambiguous id all that it may mean.
    name: Box<str>,
    pub(super) location: Option<Box<str>>,
    pub(super) kind: Kind,
    pub(super) payload: usize,
    pub(super) access: Option<Access>,
    pub(super) ambiguous: bool,
}

impl Label {
    fn new(entry: &Entry<'_>, funcmap: &Funcmap<'_>) -> Self {
        let name: Box<str> = String::from_utf8_lossy(entry.name).into();
        let access = Access::of_point(&name).filter(|_| entry.kind == Kind::Point);
        let payload = match (entry.payload, access, funcmap.wave_size()) {
            // Compilers from before `R` rows leave the length to the name and the wave size.
            (0, Some(access), Some(wave)) => access.words(wave),
            (payload, ..) => payload as usize,
        };
        let location = entry.location.map(|text| String::from_utf8_lossy(text).into());
        Self { name, location, kind: entry.kind, payload, access, ambiguous: false }
    }

    /// The name for people. Most labels are never met, so this waits until one is.
    pub(super) fn name(&self) -> Cow<'_, str> {
        if self.kind == Kind::Function { demangle(&self.name) } else { Cow::Borrowed(&self.name) }
    }

    /// Stops claiming to be one of several meanings, if their names differ. A word's own bits
    /// then tell whether it is a scope or a point.
    fn blur(&mut self, names: &[String]) {
        if names.len() > 1 {
            let (name, kind, payload) = (names.join(" | ").into(), Kind::Scope, self.payload);
            *self = Self { name, location: None, kind, payload, access: None, ambiguous: true };
        }
    }
}

/// The labels of one object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Labels {
    /// For an id that linked modules share, the last one's label under all their names.
    by_id: HashMap<u32, Label>,
    /// For those ids, the label in a wave of each module's kernels.
    by_module: HashMap<(usize, u32), Label>,
    pub(super) clock: ClockPacking,
}

impl Labels {
    /// `may_call` says whether a kernel could run another module's code.
    pub(super) fn new(funcmap: &Funcmap<'_>, may_call: bool) -> Self {
        let mut labels = Self { clock: funcmap.clock(), ..Self::default() };
        for id in funcmap.ids() {
            let Some(last) = funcmap.get(id) else { continue };
            let mut label = Label::new(last, funcmap);
            if last.ambiguous {
                let meanings = funcmap.all(id).map(|e| (e.module, Label::new(e, funcmap)));
                let names = distinct_names(meanings.clone().map(|(_, label)| label));
                label.blur(&names);
                for (module, mut own) in meanings {
                    own.blur(if may_call { &names } else { &[] });
                    labels.by_module.insert((module, id), own);
                }
            }
            labels.by_id.insert(id, label);
        }
        labels
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_id.is_empty() && self.clock.bits() == 0
    }

    /// What `id` means in a wave whose kernel is from `module`.
    #[inline]
    pub(super) fn get(&self, id: u32, module: Option<usize>) -> Option<&Label> {
        let own = module.filter(|_| !self.by_module.is_empty());
        own.and_then(|module| self.by_module.get(&(module, id))).or_else(|| self.by_id.get(&id))
    }
}

fn distinct_names(labels: impl Iterator<Item = Label>) -> Vec<String> {
    let mut names = Vec::new();
    for name in labels.map(|label| label.name().into_owned()) {
        if !names.contains(&name) {
            if names.len() == MEANINGS_SHOWN {
                names.push("...".to_owned());
                break;
            }
            names.push(name);
        }
    }
    names
}
