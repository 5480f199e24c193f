//! An instruction's access to memory, and the parts of its address.

use super::{Effects, RegisterRange, Role};
use crate::tables::effects::{FieldName, MemoryFacts, RegisterOperand};
use crate::{Value, VgprMsb};

/// What is done to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// It is read.
    Load,
    /// It is written.
    Store,
    /// It is read and written in one step.
    Atomic,
    /// It is brought into a cache.
    Prefetch,
}

impl MemoryKind {
    /// The name in lower case, such as `load`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Load => "load",
            Self::Store => "store",
            Self::Atomic => "atomic",
            Self::Prefetch => "prefetch",
        }
    }
}

/// How an address is to be understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressSpace {
    /// A 64-bit virtual address, as `global_*` and `s_load_*` have.
    Global,
    /// A 64-bit address that may also lie in the apertures of LDS and scratch.
    Flat,
    /// An offset in the lane's private memory.
    Scratch,
    /// An index and an offset in what a descriptor describes.
    Buffer,
    /// Coordinates in an image, or a node of a ray-tracing tree.
    Image,
    /// A tile that scalar descriptors describe.
    Tensor,
    /// An offset in the local data share.
    Lds,
    /// An offset in the global data share.
    Gds,
}

impl AddressSpace {
    /// The name in lower case, such as `global`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Flat => "flat",
            Self::Scratch => "scratch",
            Self::Buffer => "buffer",
            Self::Image => "image",
            Self::Tensor => "tensor",
            Self::Lds => "lds",
            Self::Gds => "gds",
        }
    }
}

/// One access to memory. Its address is the sum of the parts that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryAccess {
    /// What is done.
    pub kind: MemoryKind,
    /// How the address is to be understood.
    pub space: AddressSpace,
    /// The bytes at each lane's address, unless a format, a descriptor or a mask decides that.
    pub bytes: Option<u8>,
    /// The descriptor of a buffer or an image.
    pub descriptor: Option<RegisterRange>,
    /// The scalar registers that the address starts from.
    pub base: Option<RegisterRange>,
    /// The vector register with each lane's index in a buffer.
    pub index: Option<RegisterRange>,
    /// The vector registers with each lane's address: 64 bits in two, or an offset in one.
    /// [`Effects::registers`] has the coordinates of an image.
    pub address: Option<RegisterRange>,
    /// The scalar register with an offset.
    pub scalar_offset: Option<RegisterRange>,
    /// The constant offset in bytes, with any constant in the place of the scalar offset.
    pub offset: i32,
    /// The offset of the second of two accesses to LDS, as `ds_read2_b32` makes.
    pub second_offset: Option<i32>,
    /// Whether the offset in a register counts in units of `bytes`.
    pub scales_offset: bool,
    /// Whether the hardware adds four times each lane's number, as `*_addtid_*` does.
    pub adds_lane: bool,
    /// Whether the data goes to LDS or comes from it, without passing through registers.
    pub transfers_with_lds: bool,
}

impl Effects<'_> {
    /// The access to memory that it makes. Cache controls, clocks and lane permutes make none.
    #[inline(always)]
    pub fn memory(&self, msb: VgprMsb) -> Option<MemoryAccess> {
        Some(self.access(self.facts.memory?, msb))
    }

    fn access(&self, facts: MemoryFacts, msb: VgprMsb) -> MemoryAccess {
        let offset = |name| Some(self.field(name)? * i32::from(facts.offset_unit));
        let mut access = MemoryAccess {
            kind: facts.kind,
            space: if self.is_set(FieldName::Gds) { AddressSpace::Gds } else { facts.space },
            bytes: facts.bytes,
            descriptor: None,
            base: None,
            index: None,
            address: None,
            scalar_offset: None,
            offset: offset(FieldName::Offset).unwrap_or(0),
            second_offset: offset(FieldName::SecondOffset),
            scales_offset: self.is_set(FieldName::ScaleOffset),
            adds_lane: facts.adds_lane,
            transfers_with_lds: facts.transfers_with_lds || self.is_set(FieldName::Lds),
        };
        let has_coordinates = matches!(facts.space, AddressSpace::Image | AddressSpace::Tensor);
        for operand in self.shape.registers.of(self.tables().registers) {
            let part = match operand.role {
                Role::Descriptor => &mut access.descriptor,
                Role::Base => &mut access.base,
                Role::Address if !has_coordinates => &mut access.address,
                Role::Offset => &mut access.scalar_offset,
                _ => continue,
            };
            *part = self.range(operand, msb).map(|(range, _)| range);
            if operand.role == Role::Offset && part.is_none() {
                access.offset = access.offset.wrapping_add(self.constant(operand).unwrap_or(0));
            }
        }
        // A buffer's address registers hold the index first, and then the offset.
        if self.is_set(FieldName::Idxen)
            && let Some(both) = access.address
        {
            let mut single = both.iter().map(|first| RegisterRange { first, count: 1 });
            (access.index, access.address) = (single.next(), single.next());
        }
        access
    }

    /// The 32 bits of an operand that is a constant.
    fn constant(&self, operand: &RegisterOperand) -> Option<i32> {
        let slot = self.instruction.dialect.family.slots.get(usize::from(operand.slot))?;
        match self.instruction.operand(slot)?.value {
            Value::Integer(number) => Some(number as i32),
            Value::Float(number) => Some((number as f32).to_bits() as i32),
            Value::Literal(bits) => Some(bits as i32),
            _ => None,
        }
    }
}
