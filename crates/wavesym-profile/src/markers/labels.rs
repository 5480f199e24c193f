//! What one object's marker ids mean, in the form that decoding needs.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use twox_hash::XxHash64;
use wavesym::demangle;
use wavesym::funcmap::{ClockPacking, Funcmap, FuncmapEntry, Kind};

use super::lanes::Access;

/// How many meanings of an ambiguous id its name spells out.
const MEANINGS_SHOWN: usize = 4;

/// What one id means.
#[derive(Clone, Debug, Hash)]
pub(super) struct Label {
    /// The row's name, or for an ambiguous id all that it may mean.
    pub(super) name: Arc<str>,
    /// A hash of `name`, so that a long one need not be read again for each dispatch.
    pub(super) name_hash: u64,
    pub(super) location: Option<Box<str>>,
    pub(super) kind: Kind,
    pub(super) payload: usize,
    pub(super) access: Option<Access>,
    pub(super) ambiguous: bool,
}

impl Label {
    fn new(entry: &FuncmapEntry<'_>, funcmap: &Funcmap<'_>) -> Self {
        let name: Arc<str> = String::from_utf8_lossy(entry.name).into();
        let access = Access::of_point(&name).filter(|_| entry.kind == Kind::Point);
        let payload = match (entry.payload, access, funcmap.wave_size()) {
            // Compilers from before `R` rows leave the length to the name and the wave size.
            (0, Some(access), Some(wave)) => access.words(wave),
            (payload, ..) => payload as usize,
        };
        let location = entry.location.map(|text| String::from_utf8_lossy(text).into());
        let name_hash = XxHash64::oneshot(0, entry.name);
        Self { name, name_hash, location, kind: entry.kind, payload, access, ambiguous: false }
    }

    /// The demangled name. It is made on request, since most labels never occur in a trace.
    pub(super) fn name(&self) -> Cow<'_, str> {
        if self.kind == Kind::Function { demangle(&self.name) } else { Cow::Borrowed(&self.name) }
    }

    /// This label for an id that has several meanings, under the name that joins them all. A word's
    /// own bits then tell whether it is a scope or a point.
    fn with_joined_name(self, joined: Option<&(Arc<str>, u64)>) -> Self {
        let Some((name, name_hash)) = joined.cloned() else { return self };
        let kind = Kind::Scope;
        Self { name, name_hash, location: None, kind, access: None, ambiguous: true, ..self }
    }
}

/// The labels of one object.
#[derive(Clone, Debug, Default)]
pub(super) struct Labels {
    /// For an id that linked modules share, the last one's label under all their names.
    by_id: HashMap<u32, Label>,
    /// For those ids, the label in a wave of each module's kernels.
    by_module: HashMap<(usize, u32), Label>,
    pub(super) clock: ClockPacking,
    /// A hash of all that, which tells whether two objects' markers mean the same.
    pub(super) fingerprint: u64,
}

impl Labels {
    /// `may_call` says whether a kernel could run another module's code.
    pub(super) fn new(funcmap: &Funcmap<'_>, may_call: bool) -> Self {
        let mut labels = Self { clock: funcmap.clock(), ..Self::default() };
        let mut hasher = XxHash64::default();
        labels.clock.hash(&mut hasher);
        for id in funcmap.ids() {
            let Some(last) = funcmap.get(id) else { continue };
            let mut label = Label::new(last, funcmap);
            (id, &label).hash(&mut hasher);
            if last.ambiguous {
                let meanings = funcmap.all(id).map(|e| (e.module, Label::new(e, funcmap)));
                let all = joined_names(meanings.clone().map(|(_, label)| label));
                label = label.with_joined_name(all.as_ref());
                for (module, own) in meanings {
                    (module, &own, may_call).hash(&mut hasher);
                    let own = if may_call { own.with_joined_name(all.as_ref()) } else { own };
                    labels.by_module.insert((module, id), own);
                }
            }
            labels.by_id.insert(id, label);
        }
        Self { fingerprint: hasher.finish(), ..labels }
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

/// One name for all these labels and its hash, if their names differ.
fn joined_names(labels: impl Iterator<Item = Label>) -> Option<(Arc<str>, u64)> {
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
    let joined = names.join(" | ");
    (names.len() > 1).then(|| (joined.as_str().into(), XxHash64::oneshot(0, joined.as_bytes())))
}
