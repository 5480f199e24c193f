//! Target ids, and the entry ids of offload bundles that end in one.

use core::fmt;

use nom::Parser;
use nom::bytes::complete::{tag, tag_no_case, take_till, take_till1, take_while1};
use nom::combinator::{not, opt, value};
use nom::sequence::{preceded, terminated};

use crate::syntax::Parsed;

/// A processor and the settings that code for it needs: `gfx90a:sramecc+:xnack-`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetId<'a> {
    /// The processor's name as written, known or not.
    pub processor: &'a str,
    /// Whether SRAM error correction is on, or `None` for either.
    pub sramecc: Option<bool>,
    /// Whether page faults are replayed, or `None` for either.
    pub xnack: Option<bool>,
}

/// Why text is not a target id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TargetIdError {
    /// The text does not start with a name.
    #[error("a target starts with a processor's name, such as gfx942")]
    NoProcessor,
    /// What follows the processor is not a list of features.
    #[error("a target's features are :sramecc and :xnack, each with + or -, as in gfx90a:xnack-")]
    Feature,
    /// Several targets are given where one is expected.
    #[error("this is a list of targets; give one at a time")]
    List,
    /// One feature is stated twice.
    #[error("the target states one feature twice")]
    Repeated,
}

impl<'a> TargetId<'a> {
    /// Parses a target id, alone or after its triple (`amdgcn-amd-amdhsa--gfx942`).
    ///
    /// Features come in any order and letter case. In `gfx906+xnack`, the spelling of code object
    /// v2 and v3, a feature that is left out is off.
    pub fn parse(text: &'a str) -> Result<Self, TargetIdError> {
        let amd_triple = triple.map_opt(|arch| arch.starts_with("amdg").then_some(()));
        let name = take_while1(|c: char| c.is_ascii_alphanumeric() || c == '-');
        let (mut features, processor) = preceded(opt(amd_triple), name)
            .parse_complete(text)
            .map_err(|_| TargetIdError::NoProcessor)?;

        if features.as_bytes().windows(3).any(|word| word.eq_ignore_ascii_case(b"gfx")) {
            return Err(TargetIdError::List);
        }
        let is_old = features.starts_with('+');
        let mut sramecc = None;
        let mut xnack = None;
        while !features.is_empty() {
            let parsed = if is_old { old_setting(features) } else { setting(features) };
            let (after, (feature, on)) = parsed.map_err(|_| TargetIdError::Feature)?;
            let slot = match feature {
                Feature::Sramecc => &mut sramecc,
                Feature::Xnack => &mut xnack,
            };
            if slot.replace(on).is_some() {
                return Err(TargetIdError::Repeated);
            }
            features = after;
        }
        let absent = is_old.then_some(false);
        Ok(Self { processor, sramecc: sramecc.or(absent), xnack: xnack.or(absent) })
    }
}

#[derive(Clone, Copy)]
enum Feature {
    Sramecc,
    Xnack,
}

fn feature(text: &str) -> Parsed<'_, Feature, str> {
    let sramecc = value(Feature::Sramecc, tag_no_case("sramecc").or(tag_no_case("sram-ecc")));
    sramecc.or(value(Feature::Xnack, tag_no_case("xnack"))).parse_complete(text)
}

fn setting(text: &str) -> Parsed<'_, (Feature, bool), str> {
    let sign = value(true, tag("+")).or(value(false, tag("-")));
    preceded(tag(":"), (feature, sign)).parse_complete(text)
}

fn old_setting(text: &str) -> Parsed<'_, (Feature, bool), str> {
    preceded(tag("+"), feature).map(|feature| (feature, true)).parse_complete(text)
}

/// Prints today's spelling, with the features in alphabetical order.
impl fmt::Display for TargetId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor)?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(on) = setting {
                write!(f, ":{name}{}", if on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}

/// The label of an offload bundle's entry: `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`.
///
/// It is only a label. Where the entry is an ELF file, its header says what it was built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryId<'a> {
    /// The offload kind: `host`, `hip`, `hipv4`, `openmp` or another.
    pub kind: &'a str,
    /// The triple's architecture, such as `amdgcn`, `spirv64` or `x86_64`.
    pub arch: &'a str,
    /// What follows the triple: a [`TargetId`], or nothing for the host.
    pub target: &'a str,
}

impl<'a> EntryId<'a> {
    /// Parses `kind-arch-vendor-os-env-target`, where `env` may be empty or, in old files, absent.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (target, (kind, arch)) = (field, triple).parse_complete(text).ok()?;
        Some(Self { kind, arch, target: target.trim_start_matches('-') })
    }

    /// Whether this is the placeholder for the host's code, which has no bytes.
    pub fn is_host(&self) -> bool {
        self.kind == "host"
    }
}

/// A field that is not empty, and the dash after it.
fn field(text: &str) -> Parsed<'_, &str, str> {
    terminated(take_till1(|c| c == '-'), tag("-")).parse_complete(text)
}

/// A field that may be empty, and may be the last.
fn optional_field(text: &str) -> Parsed<'_, &str, str> {
    terminated(take_till(|c| c == '-'), opt(tag("-"))).parse_complete(text)
}

/// Takes `arch-vendor-os-env-`, and gives the architecture.
fn triple(text: &str) -> Parsed<'_, &str, str> {
    // Targets have dashes of their own, so only its first letters tell a target from an `env`.
    let env = opt(preceded(not(tag_no_case("gfx")), optional_field));
    terminated(field, (optional_field, optional_field, env)).parse_complete(text)
}
