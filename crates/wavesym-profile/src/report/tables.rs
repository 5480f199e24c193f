//! How a report is stored: each name and inline stack once, and sites that refer to them.

use indexmap::map::serde_seq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wavesym::listing::Outline;

use super::{Function, Object, Tally, Unresolved};
use crate::intern::{Id, Map, Set, Strings};

/// All that is known of where some samples fell.
///
/// The fields are in the order that sorts sites into listings. Those that can differ between
/// samples of one instruction come last.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct CodePlace {
    pub(crate) object: Option<Id>,
    /// The function whose symbol covers the address.
    pub(crate) function: Option<Id>,
    pub(crate) address: Option<u64>,
    pub(crate) text: Option<Id>,
    pub(crate) class: Option<Id>,
    /// The innermost of the calls.
    pub(crate) stack: Option<Id>,
    /// Why fields are unknown, unless the object simply lacks them.
    pub(crate) problem: Option<Unresolved>,
    pub(crate) kernel: Option<Id>,
    pub(crate) inferred: bool,
    /// Whether the code may really be in a function that `function` called or inlined.
    pub(crate) function_inferred: bool,
}

/// The object and the function of a listing.
type ListingKey = (Option<Id>, Option<Id>);

impl CodePlace {
    pub(crate) fn listing(&self) -> ListingKey {
        (self.object, self.function)
    }
}

/// One frame of an inline stack. Stacks with the same callers share them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Call {
    pub(crate) function: Option<Id>,
    pub(crate) file: Option<Id>,
    pub(crate) line: u32,
    /// The caller always comes earlier in the table, so every stack ends.
    pub(crate) caller: Option<Id>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub(crate) struct Tables {
    /// Files, instructions and classes.
    pub(crate) strings: Strings,
    /// Each function's symbol and demangled name.
    #[serde(with = "serde_seq")]
    functions: Map<Box<str>, Box<str>>,
    calls: Set<Call>,
    /// The files that debug info names, with the MD5 that it gives them.
    #[serde(with = "serde_seq")]
    pub(crate) compiled: Map<Id, Option<[u8; 16]>>,
    /// Each object by its checksum or, if it was not found, by the fingerprint of what was wanted.
    #[serde(with = "serde_seq")]
    pub(crate) objects: Map<[u8; 16], Object>,
    #[serde(with = "serde_seq")]
    pub(super) sites: Map<CodePlace, Tally>,
    /// The labels, loops and branches of each function whose instructions are all among the sites.
    #[serde(with = "serde_seq")]
    pub(crate) outlines: Map<ListingKey, Outline>,
    /// The functions that the outlines refer to, by object and address.
    #[serde(with = "serde_seq")]
    pub(crate) callees: Map<(Id, u64), Id>,
}

impl Tables {
    pub(crate) fn add_function(&mut self, symbol: &str) -> Id {
        self.add_named_function(symbol, || wavesym::demangle(symbol).into())
    }

    fn add_named_function(&mut self, symbol: &str, name: impl FnOnce() -> Box<str>) -> Id {
        let known = self.functions.get_index_of(symbol);
        Id::new(known.unwrap_or_else(|| self.functions.insert_full(symbol.into(), name()).0))
    }

    pub(crate) fn add_call(&mut self, call: Call) -> Id {
        Id::new(self.calls.insert_full(call).0)
    }

    pub(crate) fn add_object(&mut self, identity: [u8; 16], object: Object) -> Id {
        let entry = self.objects.entry(identity);
        let id = Id::new(entry.index());
        entry.or_insert(object);
        id
    }

    pub(crate) fn add_site(&mut self, place: CodePlace, tally: Tally) {
        self.sites.entry(place).and_modify(|sum| *sum += &tally).or_insert(tally);
    }

    pub(crate) fn reserve_sites(&mut self, count: usize) {
        self.sites.reserve_exact(count);
    }

    pub(crate) fn function(&self, id: Id) -> Function<'_> {
        let (symbol, name) = self.functions.get_index(id.index()).expect("ids are checked");
        Function { name, symbol }
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.functions.iter().map(|(symbol, name)| Function { name, symbol })
    }

    /// The calls of a stack, innermost first.
    pub(super) fn calls(&self, stack: Option<Id>) -> impl Iterator<Item = &Call> + Clone {
        let call = |id: Option<Id>| id.map(|id| &self.calls[id.index()]);
        std::iter::successors(call(stack), move |callee| call(callee.caller))
    }

    pub(super) fn merge(&mut self, other: Self) {
        let ours = |ids: &[Id], theirs: Option<Id>| theirs.map(|id| ids[id.index()]);
        let strings: Vec<_> = other.strings.iter().map(|text| self.strings.add(text)).collect();
        let functions: Vec<_> = (other.functions.into_iter())
            .map(|(symbol, name)| self.add_named_function(&symbol, || name))
            .collect();
        let objects: Vec<_> = (other.objects.into_iter())
            .map(|(identity, object)| self.add_object(identity, object))
            .collect();
        self.compiled.extend(other.compiled.iter().map(|(id, &md5)| (strings[id.index()], md5)));
        let mut calls = Vec::with_capacity(other.calls.len());
        for call in other.calls {
            calls.push(self.add_call(Call {
                function: ours(&functions, call.function),
                file: ours(&strings, call.file),
                line: call.line,
                caller: ours(&calls, call.caller),
            }));
        }
        for ((object, function), outline) in other.outlines {
            let listing = (ours(&objects, object), ours(&functions, function));
            self.outlines.entry(listing).or_insert(outline);
        }
        for ((object, address), callee) in other.callees {
            self.callees.insert((objects[object.index()], address), functions[callee.index()]);
        }
        for (place, tally) in other.sites {
            let place = CodePlace {
                object: ours(&objects, place.object),
                function: ours(&functions, place.function),
                text: ours(&strings, place.text),
                class: ours(&strings, place.class),
                stack: ours(&calls, place.stack),
                kernel: ours(&functions, place.kernel),
                ..place
            };
            self.add_site(place, tally);
        }
    }

    /// Whether every id is in its table, and every stack ends.
    fn is_sound(&self) -> bool {
        let within = |length: usize| move |id: Option<Id>| id.is_none_or(|id| id.index() < length);
        let string = within(self.strings.len());
        let function = within(self.functions.len());
        let object = within(self.objects.len());
        let is_sound_call = |(index, call): (usize, &Call)| {
            function(call.function) && string(call.file) && within(index)(call.caller)
        };
        let is_sound_place = |place: &CodePlace| {
            object(place.object)
                && [place.function, place.kernel].into_iter().all(function)
                && [place.text, place.class].into_iter().all(string)
                && within(self.calls.len())(place.stack)
        };
        self.calls.iter().enumerate().all(is_sound_call)
            && self.sites.keys().all(is_sound_place)
            && self.compiled.keys().all(|&id| string(Some(id)))
            && self.outlines.keys().all(|key| object(key.0) && function(key.1))
            && self.callees.iter().all(|(key, &id)| object(Some(key.0)) && function(Some(id)))
    }
}

impl Serialize for Tables {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Tables {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Some(Self::deserialize(deserializer)?)
            .filter(Self::is_sound)
            .ok_or_else(|| serde::de::Error::custom("the report refers to entries that it lacks"))
    }
}
