//! One fault, as plain data that outlives its code object.

use std::sync::Arc;

use crate::isa::RegisterId;
use crate::listing::SourceLine;
use crate::{ElfAddress, Target, demangle};

/// What kind of fault a [`Finding`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A register is used while an instruction in flight holds it.
    Wait,
    /// Two instructions have too few wait states between them.
    Hazard,
    /// A library has no code that the GPU can run.
    NoCode,
    /// A code object needs a symbol that it does not define.
    UndefinedSymbol,
    /// The host registers a kernel that no code object has.
    MissingKernel,
}

impl Kind {
    /// The name in lower case, such as `no_code`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wait => "wait",
            Self::Hazard => "hazard",
            Self::NoCode => "no_code",
            Self::UndefinedSymbol => "undefined_symbol",
            Self::MissingKernel => "missing_kernel",
        }
    }
}

/// One fault. Its strings quote the input, so show them [escaped](crate::Printable).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What kind of fault it is.
    pub kind: Kind,
    /// What [accepts](super::Accepted) it. It stays the same when code moves.
    pub id: String,
    /// What is wrong.
    pub message: String,
    /// What would mend it.
    pub fix: Option<String>,
    /// The file that holds the code, with any members of archives.
    pub file: String,
    /// The [index](crate::catalog::Entry::index) of the code object, if it is about one.
    pub object: Option<usize>,
    /// What that was built for, or the GPU that has no code.
    pub target: Option<Target>,
    /// The mangled name of the function or symbol that it is about.
    pub symbol: Option<Arc<str>>,
    /// The demangled one.
    pub name: Option<Arc<str>>,
    /// The instructions of a wait or a hazard.
    pub too_early: Option<TooEarly>,
}

/// An instruction that comes too early after another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TooEarly {
    /// The instruction that comes too early.
    pub instruction: Quote,
    /// The earlier one.
    pub cause: Quote,
    /// The first register that ties the two together, if one does.
    pub register: Option<RegisterId>,
    /// The conditional branches between the two, on the path that has the fewest. If there are any,
    /// the path may be impossible. It is `None` if the search for a path took too long.
    pub path: Option<Vec<Branch>>,
}

/// An instruction, and where it comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Quote {
    /// Its address.
    pub address: ElfAddress,
    /// Its text.
    pub text: String,
    /// Its inline stack, innermost first. It is empty without debug info.
    pub frames: Vec<QuotedFrame>,
    /// The innermost frame's line, if sources were asked for and that one could be read.
    pub source: Option<SourceLine>,
}

/// A place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct QuotedFrame {
    /// The path on the machine that compiled it.
    pub file: Option<String>,
    /// From 1, or 0 where the compiler gave none.
    pub line: u32,
}

/// A conditional branch, and the way that it goes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Branch {
    /// Its address.
    pub address: ElfAddress,
    /// Its mnemonic.
    pub mnemonic: &'static str,
    /// Whether it jumps.
    pub is_taken: bool,
}

impl Finding {
    /// A finding about a whole file. The report gives it its id.
    pub(super) fn new(kind: Kind, file: String, message: String) -> Self {
        Self {
            kind,
            id: String::new(),
            message,
            fix: None,
            file,
            object: None,
            target: None,
            symbol: None,
            name: None,
            too_early: None,
        }
    }

    pub(super) fn about(self, symbol: Option<&str>) -> Self {
        let name = symbol.map(|symbol| demangle(symbol).into());
        Self { symbol: symbol.map(Into::into), name, ..self }
    }

    /// How many branches must go one way for it to happen. An unknown path counts as the longest.
    pub(super) fn decision_count(&self) -> usize {
        self.too_early.as_ref().map_or(0, |it| it.path.as_ref().map_or(usize::MAX, Vec::len))
    }
}
