//! Values that several commands take as arguments.

use std::ops::Range;
use std::path::PathBuf;

use wavesym::file::Access;
use wavesym::{ElfAddress, Limits, WaveSize, host};
use wavesym_ranges::{Pc, RuntimeAddress};

use crate::console::Console;

// How host binaries are read.
#[derive(clap::Args)]
pub(crate) struct HostOptions {
    /// Look for host binaries' separate debug files here, before /usr/lib/debug; may be repeated
    #[arg(long, value_name = "DIR")]
    debug_dir: Vec<PathBuf>,
    /// Read only host binaries' symbol tables
    #[arg(long, conflicts_with = "debug_dir")]
    pub(crate) no_debug_info: bool,
}

impl HostOptions {
    pub(crate) fn with(&self, access: Access, console: &Console) -> host::Options {
        let mut options = host::Options::default();
        options.debug_info = !self.no_debug_info;
        options.debug_folders.splice(..0, self.debug_dir.clone());
        (options.access, options.limits) = (access, console.limits());
        options
    }
}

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
pub(crate) fn displacement(loaded: Option<Range<ElfAddress>>, load_address: u64) -> u64 {
    load_address.wrapping_sub(loaded.map_or(0, |range| range.start.0))
}

/// `NAME=NUMBER`, for a limit that exists.
pub(crate) fn limit(text: &str) -> Result<(String, u64), String> {
    let (name, number) = text.split_once('=').ok_or("expected NAME=NUMBER")?;
    if !Limits::NAMES.contains(&name) {
        return Err(format!("the limits are {}", Limits::NAMES.join(", ")));
    }
    Ok((name.into(), number.parse().map_err(|_| format!("'{number}' is not a whole number"))?))
}
