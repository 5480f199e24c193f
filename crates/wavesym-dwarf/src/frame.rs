//! The answer to a lookup.

use core::fmt;

use crate::Name;
use crate::info::Scope;
use crate::source::{Location, SourceFile};

/// The calls that are active at an address, innermost first.
///
/// There is one frame for each inlined call, then one for the function that holds the code. There
/// are none where the debug info knows neither a function nor a line.
///
/// It prints as AMD's tools print an instruction's source: `blend.h:2 -> image.hip:9`.
#[derive(Clone, Default)]
pub struct Frames<'a> {
    pub(crate) files: &'a [SourceFile],
    pub(crate) scopes: &'a [Scope],
    /// The scope of the next frame, and the source location in it.
    pub(crate) next: Option<(u32, Location)>,
    pub(crate) symbol: Option<&'a Name>,
    pub(crate) lacks_split_unit: bool,
}

impl<'a> Frames<'a> {
    /// Names the outermost frame after the symbol that holds the address, if any, as
    /// `llvm-symbolizer` does. Unlike debug info, a symbol tells the clones of a function apart.
    #[inline]
    #[must_use]
    pub fn in_symbol(self, symbol: Option<&'a Name>) -> Self {
        Self { symbol, ..self }
    }

    /// Whether inlined calls may be missing, because their `.dwo` or `.dwp` file was not found.
    /// There is then one frame, with the innermost call's source location and the outermost
    /// function's name.
    #[inline]
    pub fn is_incomplete(&self) -> bool {
        self.lacks_split_unit
    }

    /// Whether no frame is left.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.next.is_none()
    }
}

impl<'a> Iterator for Frames<'a> {
    type Item = Frame<'a>;

    #[inline]
    fn next(&mut self) -> Option<Frame<'a>> {
        let (scope, location) = self.next?;
        let scope = self.scopes.get(scope as usize);
        let label = scope.and_then(|scope| scope.label.built());
        self.next = scope.and_then(|scope| Some((scope.caller?, label?.call)));
        let symbol = if self.next.is_none() { self.symbol } else { None };
        Some(Frame {
            name: symbol.or_else(|| label?.name.as_deref()),
            file: self.files.get(location.file as usize),
            line: location.line,
            column: location.column,
        })
    }
}

impl fmt::Display for Frames<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, frame) in self.clone().enumerate() {
            let arrow = if depth == 0 { "" } else { " -> " };
            write!(f, "{arrow}{}:{}", frame.file().unwrap_or("??"), frame.line)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Frames<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// A function and a source location in it. The innermost frame has the instruction's location, and
/// each other frame has that of the call which was inlined.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    name: Option<&'a Name>,
    file: Option<&'a SourceFile>,
    line: u32,
    column: u32,
}

impl<'a> Frame<'a> {
    /// The function's mangled name, or its plain name if it has no other.
    #[inline]
    pub fn linkage_name(&self) -> Option<&'a str> {
        self.name.map(Name::mangled)
    }

    /// The function's demangled name, which is worked out once.
    #[inline]
    pub fn function(&self) -> Option<&'a str> {
        self.name.map(Name::demangled)
    }

    /// The source file's path on the machine that compiled it.
    #[inline]
    pub fn file(&self) -> Option<&'a str> {
        self.file?.path.as_deref()
    }

    /// The source file's text, if the compiler embedded it (`-gembed-source`).
    pub fn embedded_source(&self) -> Option<&'a str> {
        self.file?.text.as_deref()
    }

    /// The MD5 digest of the source file that the compiler read. DWARF has it from version 5 on.
    pub fn source_md5(&self) -> Option<[u8; 16]> {
        self.file?.md5
    }

    /// The line, from 1; 0 where the compiler gave none.
    #[inline]
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The column, from 1; 0 where the compiler gave none.
    #[inline]
    pub fn column(&self) -> u32 {
        self.column
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame")
            .field("linkage_name", &self.linkage_name())
            .field("file", &self.file())
            .field("line", &self.line)
            .field("column", &self.column)
            .finish()
    }
}
