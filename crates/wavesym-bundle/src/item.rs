//! What a scan finds.

use crate::KpackRef;
use crate::inflate::Method;

/// One thing that a scan found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item<'a> {
    /// Where it starts in the scanned bytes.
    pub offset: usize,
    /// Its bytes as they are stored.
    pub bytes: &'a [u8],
    /// What they are.
    pub content: Content<'a>,
    /// What the containers around it say about it.
    pub origin: Origin<'a>,
}

/// What an [`Item`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content<'a> {
    /// GPU code.
    Code(CodeKind),
    /// A compressed stream: inflate it, and scan the result.
    Compressed {
        /// How it is compressed.
        method: Method,
        /// The inflated size that its header states.
        size: u64,
    },
    /// A host file's pointer to the kpack archives that its GPU code was moved to.
    KpackRef(KpackRef<'a>),
}

/// The form that GPU code is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CodeKind {
    /// A code object: an AMDGPU ELF file, with machine code.
    Object,
    /// LLVM bitcode, which the linker or the runtime has yet to compile.
    Bitcode,
    /// SPIR-V, which the runtime has yet to compile.
    SpirV,
    /// Something else that a container offers for a GPU, such as assembly text.
    Unknown,
}

impl CodeKind {
    /// The kind's name in lower case: `object`, `bitcode`, `spirv` or `unknown`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Object => "object",
            Self::Bitcode => "bitcode",
            Self::SpirV => "spirv",
            Self::Unknown => "unknown",
        }
    }
}

/// What containers say about something inside them. Where several do, the innermost counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin<'a> {
    /// Its name in a static archive or a kpack archive.
    pub member: Option<&'a [u8]>,
    /// The target that it is offered for. This is only a label: a code object's header knows best.
    pub target: Option<&'a str>,
    /// A number that is shared by the builds of one piece of code for different targets, and by no
    /// other item of the scan.
    pub group: Option<usize>,
    /// Its key in the kpack archive that holds it: `binary#index`, and the target.
    pub packed: Option<(&'a str, &'a str)>,
}

impl<'a> Origin<'a> {
    /// The origin of a member of an archive.
    pub(crate) fn member(name: &'a [u8]) -> Self {
        Self { member: Some(name), ..Self::default() }
    }

    /// The origin of one of the builds that the table at offset `group` offers.
    pub(crate) fn build(target: &'a str, group: usize) -> Self {
        Self { target: Some(target), group: Some(group), ..Self::default() }
    }

    pub(crate) fn within(self, outer: Self) -> Self {
        Self {
            member: self.member.or(outer.member),
            target: self.target.or(outer.target),
            group: self.group.or(outer.group),
            packed: self.packed.or(outer.packed),
        }
    }
}
