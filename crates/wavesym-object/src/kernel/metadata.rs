//! The `AMDGPU` metadata notes: a MessagePack map each, with an entry for every kernel.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use wavesym_bundle::msgpack::{self, Reader};
use wavesym_elf::Elf;

use crate::descriptor::without_suffix;

const METADATA_NOTE: u32 = 32;

/// Why metadata could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MetadataError {
    /// The notes cannot be told apart.
    #[error("cannot read the kernel metadata: {0}")]
    Notes(wavesym_elf::Error),
    /// A note's contents are malformed.
    #[error("the kernel metadata is corrupt: {0}")]
    Contents(msgpack::Error),
}

/// One argument of a kernel. HIP's compiler records neither names nor types by default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Where it lies among the kernel's arguments, in bytes.
    pub offset: Option<u64>,
    /// Its size in bytes.
    pub size: Option<u64>,
    /// How it is passed, such as `by_value` or `global_buffer`.
    pub kind: Option<String>,
    /// What a pointer points into, such as `global` or `local`.
    pub address_space: Option<String>,
    /// Its name in the source.
    pub name: Option<String>,
    /// Its type in the source.
    pub type_name: Option<String>,
}

/// The entries of all notes.
pub(super) struct Metadata<'a> {
    /// In the order of the notes.
    kernels: Vec<Stated<'a>>,
    /// The name and index of each entry not yet taken. Lengths go first: long names start alike.
    untaken: BTreeSet<(usize, &'a [u8], usize)>,
    pub(super) problem: Option<MetadataError>,
}

/// One kernel's entry. Assembly omits even the keys that are called required.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stated<'a> {
    symbol: &'a [u8],
    arguments: Option<Reader<'a>>,
    pub(super) vgprs: Option<u64>,
    pub(super) agprs: Option<u64>,
    pub(super) sgprs: Option<u64>,
    pub(super) vgpr_spills: Option<u64>,
    pub(super) sgpr_spills: Option<u64>,
    pub(super) lds_bytes: Option<u64>,
    pub(super) scratch_bytes: Option<u64>,
    pub(super) dynamic_stack: bool,
    pub(super) max_workgroup_size: Option<u64>,
    pub(super) required_workgroup_size: Option<u64>,
}

impl<'a> Metadata<'a> {
    pub(super) fn of(elf: &Elf<'a>) -> Self {
        let (mut kernels, mut problem) = (Vec::new(), None);
        for note in elf.notes() {
            let outcome = note.map_err(MetadataError::Notes).and_then(|note| match note {
                _ if note.owner != b"AMDGPU" || note.kind != METADATA_NOTE => Ok(()),
                _ => read_note(note.data, &mut kernels).map_err(MetadataError::Contents),
            });
            problem = problem.or(outcome.err());
        }
        let keys = kernels.iter().zip(0..).map(|(k, place)| (k.symbol.len(), k.symbol, place));
        Self { untaken: keys.collect(), kernels, problem }
    }

    /// The next entry for a kernel of this name. Static kernels can share a name and have an
    /// entry each; of a template's copies the linker keeps the first.
    pub(super) fn take(&mut self, symbol: &'a str) -> Option<Stated<'a>> {
        let key = |place| (symbol.len(), symbol.as_bytes(), place);
        let (.., place) = self.untaken.extract_if(key(0)..key(usize::MAX), |_| true).next()?;
        self.kernels.get(place).copied()
    }
}

fn read_note<'a>(note: &'a [u8], kernels: &mut Vec<Stated<'a>>) -> Result<(), msgpack::Error> {
    let mut reader = Reader::new(note);
    for _ in 0..reader.map()? {
        if reader.bytes()? != b"amdhsa.kernels" {
            reader.skip()?;
            continue;
        }
        for _ in 0..reader.array()? {
            // Entries without a name are dropped: each takes one byte of input, but much memory.
            kernels.extend(Some(Stated::read(&mut reader)?).filter(|k| !k.symbol.is_empty()));
        }
    }
    Ok(())
}

impl<'a> Stated<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, msgpack::Error> {
        let mut kernel = Self::default();
        for _ in 0..reader.map()? {
            let (key, mut value) = pair(reader)?;
            match key {
                b".symbol" => kernel.symbol = without_suffix(value.bytes()?),
                b".name" if kernel.symbol.is_empty() => kernel.symbol = value.bytes()?,
                b".args" => kernel.arguments = Some(value),
                b".vgpr_count" => kernel.vgprs = value.unsigned().ok(),
                b".agpr_count" => kernel.agprs = value.unsigned().ok(),
                b".sgpr_count" => kernel.sgprs = value.unsigned().ok(),
                b".vgpr_spill_count" => kernel.vgpr_spills = value.unsigned().ok(),
                b".sgpr_spill_count" => kernel.sgpr_spills = value.unsigned().ok(),
                b".group_segment_fixed_size" => kernel.lds_bytes = value.unsigned().ok(),
                b".private_segment_fixed_size" => kernel.scratch_bytes = value.unsigned().ok(),
                b".uses_dynamic_stack" => kernel.dynamic_stack = value.bool() == Ok(true),
                b".max_flat_workgroup_size" => kernel.max_workgroup_size = value.unsigned().ok(),
                b".reqd_workgroup_size" => kernel.required_workgroup_size = product(value),
                _ => {}
            }
        }
        Ok(kernel)
    }

    /// Whether an argument points to the LDS that a launch adds, or gives its size.
    pub(super) fn has_dynamic_lds_argument(&self) -> bool {
        let kinds = [&b"dynamic_shared_pointer"[..], b"hidden_dynamic_lds_size"];
        let search = |mut reader: Reader<'_>| {
            for _ in 0..reader.array()? {
                for _ in 0..reader.map()? {
                    let (key, mut value) = pair(&mut reader)?;
                    if key == b".value_kind" && kinds.contains(&value.bytes()?) {
                        return Ok(true);
                    }
                }
            }
            Ok::<_, msgpack::Error>(false)
        };
        self.arguments.is_some_and(|reader| search(reader) == Ok(true))
    }

    pub(super) fn arguments(&self) -> Option<Vec<Argument>> {
        let Some(mut reader) = self.arguments else { return Some(Vec::new()) };
        (0..reader.array().ok()?).map(|_| Argument::read(&mut reader)).collect()
    }
}

impl Argument {
    /// Whether the runtime adds it, and not the caller.
    pub fn is_hidden(&self) -> bool {
        self.kind.as_ref().is_some_and(|kind| kind.starts_with("hidden_"))
    }

    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let mut argument = Self::default();
        for _ in 0..reader.map().ok().filter(|&pairs| pairs > 0)? {
            let (key, mut value) = pair(reader).ok()?;
            let text = move || Some(String::from_utf8_lossy({ value }.bytes().ok()?).into_owned());
            match key {
                b".offset" => argument.offset = value.unsigned().ok(),
                b".size" => argument.size = value.unsigned().ok(),
                b".value_kind" => argument.kind = text(),
                b".address_space" => argument.address_space = text(),
                b".name" => argument.name = text(),
                b".type_name" => argument.type_name = text(),
                _ => {}
            }
        }
        Some(argument)
    }
}

/// What is known of it: `0..8 global_buffer global float* out`.
impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset.zip(self.size) {
            Some((offset, size)) => write!(f, "{offset}..{}", offset.saturating_add(size))?,
            None => f.write_str("?")?,
        }
        let words = [&self.kind, &self.address_space, &self.type_name, &self.name];
        words.into_iter().flatten().try_for_each(|word| write!(f, " {word}"))
    }
}

/// A map's next key, and a reader at its value, so that a value of an odd type costs only itself.
#[inline]
fn pair<'a>(reader: &mut Reader<'a>) -> Result<(&'a [u8], Reader<'a>), msgpack::Error> {
    let (key, value) = (reader.bytes()?, *reader);
    reader.skip().map(|()| (key, value))
}

/// The number of work-items in an array of dimensions, where zeros mean that none is required.
fn product(mut dimensions: Reader<'_>) -> Option<u64> {
    (0..dimensions.array().ok()?)
        .try_fold(1u64, |product, _| product.checked_mul(dimensions.unsigned().ok()?))
        .filter(|&product| product > 0)
}
