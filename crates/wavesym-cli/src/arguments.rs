//! Values that several commands take as arguments.

use std::num::NonZeroU64;
use std::path::PathBuf;

use wavesym::file::Access;
use wavesym::kernels::Launch;
use wavesym::{WaveSize, host};
use wavesym_profile::Limits;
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
        options.access = access;
        options.pipes = true;
        options.limits = console.limits();
        options
    }
}

// What a code object does not record of how its kernels are launched.
#[derive(clap::Args)]
pub(crate) struct LaunchOptions {
    /// Bytes of LDS that the launch adds to each workgroup [default: from Triton's JSON, if any]
    #[arg(long, value_name = "BYTES")]
    dynamic_lds: Option<u64>,
    /// Work-items in each workgroup, such as 256 or 16x16 [default: the size that fits most waves]
    #[arg(long, value_name = "N", value_parser = workgroup_size)]
    workgroup: Option<NonZeroU64>,
}

impl LaunchOptions {
    pub(crate) fn launch(&self) -> Launch {
        let mut launch = Launch::default();
        launch.dynamic_lds_bytes = self.dynamic_lds;
        launch.workgroup_size = self.workgroup;
        launch
    }
}

fn workgroup_size(text: &str) -> Result<NonZeroU64, &'static str> {
    let mut sides = text.split(['x', 'X', ',']).map(|side| side.trim().parse().ok());
    let size = sides.try_fold(NonZeroU64::MIN, |size, side| size.checked_mul(side?));
    size.ok_or("expected a number of work-items above 0, such as 256 or 16x16")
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

/// `NAME=NUMBER`, for a limit that exists.
pub(crate) fn limit(text: &str) -> Result<(String, u64), String> {
    let (name, number) = text.split_once('=').ok_or("expected NAME=NUMBER")?;
    if !Limits::names().contains(&name) {
        return Err(format!("the limits are {}", Limits::names().join(", ")));
    }
    Ok((name.into(), number.parse().map_err(|_| format!("'{number}' is not a whole number"))?))
}

/// Where `--output` says to write, unless that is standard output.
pub(crate) fn output_file(output: &Option<std::path::PathBuf>) -> Option<&std::path::Path> {
    output.as_deref().filter(|path| *path != "-")
}
