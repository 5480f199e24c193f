//! The register counts of image instructions, which follow from the channels and the dimension.

use super::Reading;
use crate::tables::{Image, Slot, Style};
use crate::{Instruction, Register};

/// How many registers hold an image instruction's data, and how many its address.
#[derive(Clone, Copy)]
struct Shape {
    data: u8,
    address: u8,
}

impl Instruction {
    pub(super) fn image_data(&self, slot: &Slot) -> Reading {
        self.resized(slot, self.shape().map(|(_, shape)| shape.data))
    }

    pub(super) fn image_address(&self, slot: &Slot, entry: u8) -> Reading {
        match self.shape() {
            Some((_, shape)) if entry >= shape.address => Reading::Absent,
            Some((image, shape)) if entry + 1 == image.entries => {
                self.resized(slot, Some(shape.address - entry))
            }
            _ => self.resized(slot, None),
        }
    }

    /// How many entries of the address list the text shows.
    pub(crate) fn image_entries(&self) -> u8 {
        let entries = self.image().map_or(1, |image| image.entries);
        self.shape().map_or(entries, |(_, shape)| shape.address.min(entries))
    }

    fn resized(&self, slot: &Slot, count: Option<u8>) -> Reading {
        let word = self.word(slot);
        match (word.register(), count) {
            (Some(registers), Some(count)) => Reading::Registers(Register { count, ..registers }),
            _ => Reading::Word(word),
        }
    }

    fn image(&self) -> Option<&'static Image> {
        self.extras()?.image.as_ref()
    }

    /// The shape that the fields ask for. If the opcode has no such form, or the registers would
    /// not exist, there is none, and each operand keeps the count that the layout gives it.
    fn shape(&self) -> Option<(&'static Image, Shape)> {
        let image = self.image()?;
        let channels =
            if image.gathers { 4 } else { self.bits.piece(image.dmask).count_ones().max(1) };
        let data =
            (channels.div_ceil(1 + self.bits.piece(image.d16)) + self.bits.piece(image.tfe)) as u8;
        let address = *image.addresses.get(self.bits.field(&image.dim_and_a16) as usize)?;

        let has_room = |slot: &Slot| {
            let count = match slot.style {
                Style::ImageData => data,
                Style::ImageAddress(entry) if entry + 1 == image.entries => {
                    address.saturating_sub(entry)
                }
                _ => return true,
            };
            self.word(slot).register().is_some_and(|Register { first, count: usual, .. }| {
                let misaligned = image.aligned && count > 1 && first % 2 == 1;
                count == usual || (first + u16::from(count) <= 256 && !misaligned)
            })
        };
        let exists = address != 0 && image.data_counts >> data & 1 == 1;
        (exists && self.slots().all(has_room)).then_some((image, Shape { data, address }))
    }
}
