//! Values that several commands take as arguments.

use wavesym::{CodeObject, Limits, WaveSize};
use wavesym_ranges::{Pc, RuntimeAddress};

pub(crate) fn wave_size(text: &str) -> Result<WaveSize, &'static str> {
    text.parse().ok().and_then(WaveSize::from_lanes).ok_or("a wave has 32 or 64 lanes")
}

/// Hex, with or without `0x`.
#[inline]
pub(crate) fn address(text: &str) -> Result<u64, &'static str> {
    match text.parse() {
        Ok(Pc::Loaded(RuntimeAddress(address))) => Ok(address),
        _ => Err("not an address in hex, such as 0x1b60"),
    }
}

/// What turns an ELF address into a run-time one, if the first segment lies at `load_address`.
pub(crate) fn displacement(object: &CodeObject, load_address: u64) -> u64 {
    load_address.wrapping_sub(object.elf().load_range().map_or(0, |range| range.start.0))
}

/// `NAME=NUMBER`, for a limit that exists.
pub(crate) fn limit(text: &str) -> Result<(String, u64), String> {
    let (name, number) = text.split_once('=').ok_or("expected NAME=NUMBER")?;
    if !Limits::NAMES.contains(&name) {
        return Err(format!("the limits are {}", Limits::NAMES.join(", ")));
    }
    Ok((name.into(), number.parse().map_err(|_| format!("'{number}' is not a whole number"))?))
}
