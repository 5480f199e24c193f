//! One sampled instruction, as a report's reader sees it.

use std::cmp::Ordering;
use std::fmt::{self, Write};

use wavesym::ElfAddress;

use super::{Call, Object, Place, Tables, Unresolved};
use crate::intern::{Address, Id};

/// A kernel or another function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Function<'r> {
    /// The demangled name.
    pub name: &'r str,
    /// The mangled name, which tells functions apart. A kernel trace may only have the other.
    pub symbol: &'r str,
}

/// By name, and then by symbol.
impl Ord for Function<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        compare(self.name, other.name).then_with(|| compare(self.symbol, other.symbol))
    }
}

impl PartialOrd for Function<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A report stores each name once, and a sort would read a long one again for every site.
pub(super) fn compare(a: &str, b: &str) -> Ordering {
    if std::ptr::eq(a, b) { Ordering::Equal } else { a.cmp(b) }
}

/// One frame of an inline stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Frame<'r> {
    /// The function. Profiles do not name inlined functions: only an object's debug info does.
    pub function: Option<Function<'r>>,
    /// The source file, after remapping.
    pub file: Option<&'r str>,
    /// The line, or 0 where the compiler gave none.
    pub line: u32,
}

/// One function in a [stack](Site::stack), which displays as exports name it.
#[derive(Clone, Copy)]
pub(crate) struct Level<'r> {
    pub(crate) function: Result<Function<'r>, Unresolved>,
    pub(crate) inferred: bool,
}

/// Equal for levels of one report that display alike, and quick to hash.
pub(crate) type LevelKey = (Result<Address, Unresolved>, bool);

impl Level<'_> {
    pub(crate) fn key(self) -> LevelKey {
        (self.function.map(|function| Address::of(function.symbol)), self.inferred)
    }
}

impl fmt::Display for Level<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.function {
            Ok(function) if self.inferred => write!(f, "{} (inferred)", function.name),
            Ok(function) => f.write_str(function.name),
            Err(why) => write!(f, "[{why}]"),
        }
    }
}

/// An instruction in a report, with as much as is known about it.
#[derive(Clone, Copy)]
pub struct Site<'r> {
    pub(super) tables: &'r Tables,
    pub(super) place: &'r Place,
}

impl<'r> Site<'r> {
    /// The code object's position in [`Report::objects`](super::Report::objects).
    pub fn object_index(self) -> Option<usize> {
        self.place.object.map(|id| id.index())
    }

    /// The code object.
    pub fn object(self) -> Option<&'r Object> {
        self.object_index().map(|index| &self.tables.objects[index])
    }

    /// The address in the object. rocprofv3's CSV files have none.
    pub fn address(self) -> Option<ElfAddress> {
        self.place.address.map(ElfAddress)
    }

    /// The kernel that was running.
    pub fn kernel(self) -> Option<Function<'r>> {
        self.place.kernel.map(|id| self.tables.function(id))
    }

    /// The function whose symbol covers the address: the kernel, or a device function.
    pub fn function(self) -> Option<Function<'r>> {
        self.place.function.map(|id| self.tables.function(id))
    }

    /// The instruction's text.
    pub fn text(self) -> Option<&'r str> {
        self.place.text.map(|id| &self.tables.strings[id])
    }

    /// The name of the instruction's [`Class`](wavesym::isa::Class).
    pub fn class(self) -> Option<&'r str> {
        self.place.class.map(|id| &self.tables.strings[id])
    }

    /// The inline stack, innermost first. It is empty without line information.
    pub fn frames(self) -> impl Iterator<Item = Frame<'r>> + Clone {
        self.tables.calls(self.place.stack).map(move |call| Frame {
            function: self.function_of(call).map(|id| self.tables.function(id)),
            file: call.file.map(|id| &self.tables.strings[id]),
            line: call.line,
        })
    }

    /// The inline stack's lines in AMD's form, innermost first: `a.h:2 -> k.hip:9`.
    pub fn source(self) -> Option<String> {
        let mut source = String::new();
        for Frame { file, line, .. } in self.frames() {
            let arrow = if source.is_empty() { "" } else { " -> " };
            _ = write!(source, "{arrow}{}:{line}", file.unwrap_or("??"));
        }
        self.frames().any(|frame| frame.file.is_some()).then_some(source)
    }

    /// Why something about the site is unknown: its own reason if it has one, or else `otherwise`.
    pub fn unresolved(self, otherwise: Unresolved) -> Unresolved {
        self.place.problem.unwrap_or(otherwise)
    }

    /// Whether the object, or with no object the kernel, was inferred rather than named.
    pub fn is_inferred(self) -> bool {
        self.place.inferred
    }

    /// Whether the [function](Self::function) was inferred. With no object a profile names only
    /// kernels, and one may stand for a device function that it called. Without its split debug
    /// info, a function stands for those that were inlined into it.
    pub fn is_function_inferred(self) -> bool {
        self.place.inferred || self.place.function_inferred
    }

    /// What was running, outermost first: the kernel, the device function if the instruction is in
    /// one, and the functions inlined there. The last is unknown if the site is in no function.
    pub(crate) fn stack(self) -> Vec<Level<'r>> {
        let mut stack = Vec::from_iter(
            self.function_ids().map(|id| self.level(Some(self.tables.function(id)))),
        );
        if stack.is_empty() {
            stack.push(self.level(None));
        }
        stack.extend(self.caller());
        stack.reverse();
        stack
    }

    /// One of this site's functions, or the reason that it has none.
    pub(crate) fn level(self, function: Option<Function<'r>>) -> Level<'r> {
        let inferred = function.is_some() && self.is_function_inferred();
        Level { function: function.ok_or(self.unresolved(Unresolved::NoSymbol)), inferred }
    }

    /// The kernel, unless the instruction is its own.
    pub(crate) fn caller(self) -> Option<Level<'r>> {
        let kernel = self.kernel().filter(|_| self.place.kernel != self.place.function)?;
        Some(Level { function: Ok(kernel), inferred: self.is_inferred() })
    }

    /// Equal for sites that differ only in their instruction. Names are long and sites many, so
    /// exports work out each such stack once.
    pub(crate) fn stack_key(self) -> Place {
        Place { address: None, text: None, class: None, ..*self.place }
    }

    /// Sorts sites by their object and function.
    pub(crate) fn listing_key(self) -> [Option<Id>; 2] {
        [self.place.object, self.place.function]
    }

    /// The functions of the inline stack that have names, innermost first, or else the symbol's.
    pub(super) fn function_ids(self) -> impl Iterator<Item = Id> + 'r {
        let calls = self.tables.calls(self.place.stack);
        let mut named = calls.filter_map(move |call| self.function_of(call));
        named.next().or(self.place.function).into_iter().chain(named)
    }

    /// A profile's stacks name no function, so that all functions can share them.
    fn function_of(self, call: &Call) -> Option<Id> {
        call.function.or(self.place.function.filter(|_| call.caller.is_none()))
    }
}

impl fmt::Debug for Site<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut site = f.debug_struct("Site");
        site.field("function", &self.function()).field("address", &self.address());
        site.field("text", &self.text()).field("source", &self.source()).finish_non_exhaustive()
    }
}
