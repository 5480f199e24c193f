//! Decoding bytes that are in no object.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use wavesym::isa::Decoder;
use wavesym::{ElfAddress, Instructions, Target, WaveSize};

use crate::boundary::{Array, Failure, c_parsed, create, guard, items, report_count, required};
use crate::{wavesym_error, wavesym_instruction, wavesym_status};

/// Decodes for one processor and wave size.
pub struct wavesym_decoder(Decoder);

/// A decoder for a target such as "gfx90a" or "gfx942:xnack-", and waves of 32 or 64 lanes. With a
/// `wave_size` of 0 it takes the processor's default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_decoder_new(
    target: *const c_char,
    wave_size: u32,
    error: Option<&mut wavesym_error>,
) -> Option<Box<wavesym_decoder>> {
    create(error, || {
        // SAFETY: the rule for strings.
        let target = unsafe { c_parsed::<Target>(target) }?;
        let processor = required!(target).processor;
        let wave_size = match wave_size {
            0 => processor.default_wave_size(),
            lanes => WaveSize::from_lanes(lanes)
                .ok_or_else(|| Failure::argument(format!("wave_size is {lanes}, not 32 or 64")))?,
        };
        Ok(wavesym_decoder(Decoder::new(processor, wave_size)?))
    })
}

/// Frees a decoder.
#[unsafe(no_mangle)]
pub extern "C" fn wavesym_decoder_free(decoder: Option<Box<wavesym_decoder>>) {
    drop(decoder);
}

/// Decodes `size` bytes, the first of which lies at `address`, until they end or `instructions` is
/// full. `*decoded` is how many were written; to go on, start after the last of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_decode(
    decoder: Option<&wavesym_decoder>,
    bytes: *const c_void,
    size: usize,
    address: u64,
    instructions: *mut wavesym_instruction,
    capacity: usize,
    decoded: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    let mut written = 0;
    let status = guard(error, || {
        // SAFETY: the rules for memory and structs.
        let (bytes, mut out) =
            unsafe { (items(bytes.cast(), size), Array::new(instructions, capacity)?) };
        let decoder = required!(decoder).0;
        for each in Instructions::new(decoder, required!(bytes), ElfAddress(address)).take(capacity)
        {
            out.push(wavesym_instruction::new(&each, decoder.processor(), decoder.wave_size()));
            written += 1;
        }
        Ok(())
    });
    report_count(decoded, written);
    status
}
