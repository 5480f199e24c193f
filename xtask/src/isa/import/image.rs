//! Image instructions. LLVM has a record for each count of data and address registers, decodes
//! one of them, and then picks the one that the other fields ask for.

use std::collections::BTreeSet;

use anyhow::Result;

use super::form::Form;
use super::records::Record;
use super::syntax::Syntax;
use crate::isa::table::{Bits, Layout};

impl Syntax<'_> {
    /// The facts that all forms of an image opcode share.
    fn image_opcode(&self) -> Result<Option<&Record>> {
        let name = Some(self.instruction.record.text("BaseOpcode")).filter(|name| !name.is_empty());
        name.map(|name| self.instruction.records.get(name)).transpose()
    }

    /// Ray tracing has no channels or dimension, and other instructions are no images at all.
    pub(super) fn has_fixed_image_shape(&self) -> Result<bool> {
        Ok(self.image_opcode()?.is_none_or(|opcode| opcode.is_set("BVH")))
    }

    pub(super) fn implies_a16(&self) -> Result<bool> {
        Ok(self.image_opcode()?.is_some_and(|opcode| opcode.is_set("BVH") && opcode.is_set("A16")))
    }

    fn address_entries(&self) -> u8 {
        (0..).take_while(|n| self.instruction.has(&format!("vaddr{n}"))).count().max(1) as u8
    }

    /// Up to gfx11, the addresses after the first are bytes that follow the instruction.
    pub(super) fn image_list_entry(&self, name: &str) -> Option<Bits> {
        let n: u8 = name.strip_prefix("vaddr")?.parse().ok()?;
        (self.instruction.is("MIMG") && n > 0).then(|| Bits::run(56 + 8 * n, 8))
    }

    pub(super) fn mark_image_operand(&self, name: &str, form: &mut Form) -> Result<()> {
        if !self.has_fixed_image_shape()? {
            match name.strip_prefix("vaddr") {
                Some(entry) => _ = form.with("address", entry.parse().unwrap_or(0)),
                None if name == "vdata" => _ = form.with("data", ""),
                None => {}
            }
        }
        Ok(())
    }

    pub(super) fn describe_image(&self, layout: &mut Layout) -> Result<()> {
        let (instruction, record) = (self.instruction, self.instruction.record);
        let entries = self.address_entries();
        if instruction.is("MIMG") {
            layout.size += 4 * (entries - 1).div_ceil(4);
        }
        let Some(opcode) = self.image_opcode()?.filter(|opcode| !opcode.is_set("BVH")) else {
            return Ok(());
        };
        let siblings = instruction.records.image_forms(record);
        let counts =
            |field| siblings.iter().map(|form| form.number(field)).collect::<BTreeSet<_>>();
        let address_counts = counts("VAddrDwords");

        let mut dimensions: Vec<_> = instruction.records.dimensions().collect();
        dimensions.sort_by_key(|dimension| dimension.number("Encoding"));
        let addresses = (0..16).map(|code| {
            let needed = match self.gpu.has("GFX10Insts") {
                true => self.address_count(opcode, dimensions[code & 7], code >= 8),
                false => record.number("VAddrDwords"),
            };
            let overflows = entries > 1 && needed > entries && !self.gpu.has("PartialNSAEncoding");
            if address_counts.contains(&needed) && !overflows { needed } else { 0 }.to_string()
        });

        let attributes = &mut layout.attributes;
        attributes.set("addresses", addresses.collect::<Vec<_>>().join(","));
        attributes.set(
            "data",
            counts("VDataDwords").iter().map(u8::to_string).collect::<Vec<_>>().join(","),
        );
        for (attribute, holds) in [
            ("gathers", instruction.is("Gather4")),
            ("packs_d16", !self.gpu.has("UnpackedD16VMem")),
            ("aligned", self.gpu.has("GFX90AInsts")),
        ] {
            if holds {
                attributes.set(attribute, "");
            }
        }
        Ok(())
    }

    /// How many registers the coordinates, gradients and other arguments take.
    fn address_count(&self, opcode: &Record, dimension: &Record, a16: bool) -> u8 {
        let when = |field, count: u8| if opcode.is_set(field) { count } else { 0 };
        let coordinates =
            when("Coordinates", dimension.number("NumCoords")) + when("LodOrClampOrMip", 1);
        // Each of the two directions packs its own 16-bit gradients.
        let per_direction = when("Gradients", dimension.number("NumGradients") / 2);
        let gradients = 2 * per_direction.div_ceil(1 + when("G16", 1));
        let count =
            opcode.number("NumExtraArgs") + coordinates.div_ceil(1 + u8::from(a16)) + gradients;
        // No class of registers in a row has 13 to 15.
        if count > 12 && self.address_entries() == 1 { 16 } else { count }
    }
}
