//! What an object was built for, and which GPUs can run it.

use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;
use core::str::FromStr;

use scroll::{LE, Pread};
use wavesym_elf::{Elf, Header, OsAbi};
use wavesym_grammar::{TargetId, TargetIdError};
use wavesym_isa::Processor;

use crate::product;

/// The `AMD` note that names a version 2 object's processor.
const ISA_VERSION_NOTE: u32 = 3;

/// A processor, and the settings that code for it needs: `gfx90a:sramecc+:xnack-`.
///
/// ```
/// use wavesym_object::Target;
///
/// let device: Target = "gfx942:sramecc+:xnack-".parse()?;
/// let fit = |object: &str| object.parse::<Target>().map(|target| target.fit(device));
/// assert_eq!(fit("gfx942:xnack+")?, None);
/// assert!(fit("gfx9-4-generic")?.is_some());
/// assert!(fit("gfx942")? > fit("gfx9-4-generic")?);
/// # Ok::<(), wavesym_object::TargetError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    /// The GPU model or generic target.
    pub processor: Processor,
    /// Whether SRAM error correction must be on or off; `None` for either.
    pub sramecc: Option<bool>,
    /// Whether the replay of page faults must be on or off; `None` for either.
    pub xnack: Option<bool>,
}

/// How well code suits a device. Of several objects, choose those whose fit is greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    same_target: bool,
    same_processor: bool,
    stated_features: u8,
}

/// Why text does not name a target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    /// It is not a target id.
    #[error(transparent)]
    Syntax(#[from] TargetIdError),
    /// No processor has this name.
    #[error("unknown processor {0}; names look like gfx90a, gfx1100, gfx11-generic or MI300X")]
    UnknownProcessor(String),
}

impl Target {
    /// The target of an AMD GPU ELF file.
    pub fn of(elf: &Elf<'_>) -> Self {
        let stated = Self::in_header(elf.header());
        match stated.processor.machine() {
            0 => Self::in_note(elf).unwrap_or(stated),
            _ => stated,
        }
    }

    /// The target of an AMD GPU ELF image, of which only the header is read if that is enough.
    pub fn of_image(bytes: &[u8]) -> Option<Self> {
        let stated = Self::in_header(Header::parse(bytes).ok()?);
        match stated.processor.machine() {
            0 => Elf::parse(bytes).ok().map(|elf| Self::of(&elf)),
            _ => Some(stated),
        }
    }

    /// How well code for this target suits `device`, if it runs there at all. A feature that either
    /// side leaves out matches both settings.
    pub fn fit(self, device: Self) -> Option<Fit> {
        let agree = |ours: Option<bool>, its| ours.zip(its).is_none_or(|(ours, its)| ours == its);
        let runs = self.processor.runs_on(device.processor)
            && agree(self.sramecc, device.sramecc)
            && agree(self.xnack, device.xnack);
        runs.then_some(Fit {
            same_target: self == device,
            same_processor: self.processor == device.processor,
            stated_features: u8::from(self.sramecc.is_some()) + u8::from(self.xnack.is_some()),
        })
    }

    fn in_header(header: &Header) -> Self {
        let flags = header.flags();
        let processor = Processor::from_machine(flags as u8);
        if version(header).is_some_and(|version| version >= 4) {
            // Two bits each: unsupported, any, off, on.
            let setting = |shift: u32| (flags >> shift & 2 != 0).then_some(flags >> shift & 1 != 0);
            return Self { processor, xnack: setting(8), sramecc: setting(10) };
        }
        Self::with_old_features(processor, flags & 0x200 != 0, flags & 0x100 != 0)
    }

    fn in_note(elf: &Elf<'_>) -> Option<Self> {
        let mut notes = elf.notes().flatten();
        let note = notes.find(|note| note.owner == b"AMD" && note.kind == ISA_VERSION_NOTE)?;
        let word = |offset| note.data.pread_with::<u32>(offset, LE).ok();
        let (major, minor, stepping) = (word(4)?, word(8)?, word(12)?);
        // Some steppings were other names for a processor, or stood for one with xnack on.
        let (stepping, xnack) = match (major, minor, stepping) {
            (8, 0, 0) => (2, false),
            (8, 0, 4) => (3, false),
            (8, 0, 1) | (8, 1, 0) => (stepping, true),
            (9, 0, 1 | 3 | 5 | 7) => (stepping - 1, true),
            _ => (stepping, elf.header().flags() & 1 != 0),
        };
        let processor = Processor::from_name(&format!("gfx{major}{minor}{stepping:x}"))?;
        Some(Self::with_old_features(processor, false, xnack))
    }

    /// Before version 4 a feature was one bit, which is also clear where the processor lacks it.
    fn with_old_features(processor: Processor, sramecc: bool, xnack: bool) -> Self {
        let name = processor.name().unwrap_or_default();
        let is_one_of = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let has_sramecc = is_one_of(&["gfx906", "gfx908", "gfx90a", "gfx94", "gfx95"]);
        let has_xnack = is_one_of(&["gfx801", "gfx810", "gfx9", "gfx101"]);
        Self {
            processor,
            sramecc: has_sramecc.then_some(sramecc),
            xnack: has_xnack.then_some(xnack),
        }
    }
}

/// The code object version, which only ROCm's objects have.
pub(crate) fn version(header: &Header) -> Option<u32> {
    (header.os_abi() == OsAbi::AMDGPU_HSA).then(|| u32::from(header.abi_version()) + 2)
}

impl From<Processor> for Target {
    fn from(processor: Processor) -> Self {
        Self { processor, sramecc: None, xnack: None }
    }
}

impl TryFrom<TargetId<'_>> for Target {
    type Error = TargetError;

    fn try_from(id: TargetId<'_>) -> Result<Self, TargetError> {
        let processor = Processor::from_name(id.processor)
            .ok_or_else(|| TargetError::UnknownProcessor(id.processor.into()))?;
        Ok(Self { processor, sramecc: id.sramecc, xnack: id.xnack })
    }
}

/// Takes a target id, in which a product such as `MI300X` may stand for its processor.
impl FromStr for Target {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        let (name, features) = text.split_at(text.find(':').unwrap_or(text.len()));
        if let Some(processor) = product::processor_of(name) {
            return TargetId::parse(&format!("{processor}{features}"))?.try_into();
        }
        match TargetId::parse(text) {
            // As in `sm_90`, which states no feature.
            Err(TargetIdError::Feature) if !text.contains([':', '+']) => {
                Err(TargetError::UnknownProcessor(text.into()))
            }
            id => id?.try_into(),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let processor = &self.processor.to_string();
        f.pad(&TargetId { processor, sramecc: self.sramecc, xnack: self.xnack }.to_string())
    }
}
