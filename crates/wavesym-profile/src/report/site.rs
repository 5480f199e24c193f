//! One sampled instruction, as a report's reader sees it.

use std::fmt::{self, Write};

use wavesym::ElfAddress;

use super::{Object, Place, Tables, Unresolved};

/// A kernel or another function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Function<'r> {
    /// The demangled name.
    pub name: &'r str,
    /// The mangled name, which tells functions apart. A kernel trace may only have the other.
    pub symbol: &'r str,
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

    /// The functions that were running, outermost first: the kernel, the device function if the
    /// instruction is in one, and those inlined there. It is empty if none is known.
    pub fn stack(self) -> Vec<Function<'r>> {
        let caller = self.place.kernel.filter(|_| self.place.kernel != self.place.function);
        let mut stack: Vec<_> =
            self.function_ids().chain(caller).map(|id| self.tables.function(id)).collect();
        stack.reverse();
        stack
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
    /// kernels, and one may stand for a device function that it called.
    pub fn is_function_inferred(self) -> bool {
        self.place.inferred || self.place.function_inferred
    }

    /// Equal for sites whose [`stack`](Self::stack), or reason to have none, is the same.
    pub(crate) fn stack_key(self) -> impl Eq + std::hash::Hash {
        (self.place.kernel, self.place.function, self.place.stack, self.place.problem)
    }

    /// The functions of the inline stack that have names, innermost first, or else the symbol's.
    pub(super) fn function_ids(self) -> impl Iterator<Item = crate::intern::Id> + 'r {
        let mut named = self.tables.calls(self.place.stack).filter_map(|call| call.function);
        named.next().or(self.place.function).into_iter().chain(named)
    }
}

impl fmt::Debug for Site<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut site = f.debug_struct("Site");
        site.field("function", &self.function()).field("address", &self.address());
        site.field("text", &self.text()).field("source", &self.source()).finish_non_exhaustive()
    }
}
