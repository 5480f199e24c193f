//! One sampled instruction, as a report's reader sees it.

use std::cmp::Ordering;
use std::fmt::{self, Write};

use wavesym::ElfAddress;

use super::{Call, CodePlace, Object, Tables, Unresolved};
use crate::intern::Id;

/// A kernel or another function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Function<'r> {
    /// The demangled name.
    pub name: &'r str,
    /// The mangled name, or the demangled one if a kernel trace has only that.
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

/// One function in a [stack](Site::stack), or the reason why it is unknown.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Level {
    pub(crate) function: Result<Id, Unresolved>,
    inferred: bool,
}

impl Level {
    /// What exports call it.
    pub(crate) fn name(self, tables: &Tables) -> String {
        match self.function.map(|id| tables.function(id).name) {
            Ok(name) if self.inferred => format!("{name} (inferred)"),
            Ok(name) => name.into(),
            Err(why) => format!("[{why}]"),
        }
    }
}

/// An instruction in a report, with as much as is known about it.
#[derive(Clone, Copy)]
pub struct Site<'r> {
    pub(crate) tables: &'r Tables,
    pub(crate) place: &'r CodePlace,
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
        self.calls().map(move |call| Frame {
            function: call.function.map(|id| self.tables.function(id)),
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

    /// The reason why parts of the site are unknown, or `otherwise` if it has no reason of its own.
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
    pub(crate) fn stack(self) -> Vec<Level> {
        let mut stack = Vec::from_iter(self.function_ids().map(|id| self.level(Some(id))));
        if stack.is_empty() {
            stack.push(self.level(None));
        }
        stack.extend(self.caller());
        stack.reverse();
        stack
    }

    /// One of this site's functions, or the reason that it has none.
    pub(crate) fn level(self, function: Option<Id>) -> Level {
        let inferred = function.is_some() && self.is_function_inferred();
        Level { function: function.ok_or(self.unresolved(Unresolved::NoSymbol)), inferred }
    }

    /// The kernel, if the instruction is in a device function that it called.
    pub(crate) fn caller(self) -> Option<Level> {
        let kernel = self.place.kernel.filter(|&kernel| Some(kernel) != self.place.function)?;
        Some(Level { function: Ok(kernel), inferred: self.is_inferred() })
    }

    /// Equal for sites that differ only in their instruction. Names are long and sites many, so
    /// exports work out each such stack once.
    pub(crate) fn stack_key(self) -> CodePlace {
        CodePlace { address: None, text: None, class: None, ..*self.place }
    }

    /// The functions of the inline stack that have names, innermost first, or else the symbol's.
    pub(super) fn function_ids(self) -> impl Iterator<Item = Id> + 'r {
        let mut named = self.calls().filter_map(|call| call.function);
        named.next().or(self.place.function).into_iter().chain(named)
    }

    /// The inline stack, innermost first. A stack from a profile's text names no function, so that
    /// all functions can share it, and its outermost call gets the site's function here.
    pub(crate) fn calls(self) -> impl Iterator<Item = Call> + Clone + 'r {
        self.tables.calls(self.place.stack).map(move |&call| match call.caller {
            None => Call { function: call.function.or(self.place.function), ..call },
            Some(_) => call,
        })
    }
}

impl fmt::Debug for Site<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut site = f.debug_struct("Site");
        site.field("function", &self.function()).field("address", &self.address());
        site.field("text", &self.text()).field("source", &self.source()).finish_non_exhaustive()
    }
}
