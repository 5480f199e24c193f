//! `lookup --host`: addresses in a program or library for the CPU, or in a running process.

use std::path::Path;

use anyhow::{Result, ensure};
use wavesym::catalog::CatalogError;
use wavesym::file::Access;
use wavesym::host::{Binary, Process};
use wavesym::{AddressSpace, ElfAddress, Image, RuntimeAddress};

use super::{Args, access, answer_all};
use crate::arguments;
use crate::console::Console;

/// Adds the likely next step to the error about a file without GPU code.
pub(super) fn suggest(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(wavesym::Error::Catalog { cause: CatalogError::NoCode, .. }) => {
            anyhow::anyhow!("{error}; for the CPU's code, add --host")
        }
        _ => error,
    }
}

pub(super) fn in_file(path: &Path, args: &Args, console: &mut Console) -> Result<()> {
    let binary = Binary::open_with(path, &args.host_options.with(access(&args.pcs), console))?;
    // 0 is what `host --pid` gives for a program that is loaded where it was linked.
    let start = args.load_address.filter(|&start| start != 0);
    let displacement = start.map_or(0, |start| binary.displacement(start));
    answer_all(
        args,
        &args.pcs,
        console,
        |_| Ok(()),
        |query, answers| {
            let Some(pc) = answers.address(query) else { return };
            let address = match start {
                Some(start) if pc < start => return answers.below(query, pc, start),
                _ => pc.wrapping_sub(displacement),
            };
            match binary.lookup(ElfAddress(address)) {
                Ok(site) => answers.host_site(pc, &site),
                Err(cause) => answers.failure(query, Some(pc), cause),
            }
        },
    )
}

pub(super) fn in_process(pid: u32, args: &Args, console: &mut Console) -> Result<()> {
    // Reading all that a process has loaded would take far longer than most lookups.
    let (space, options) = (AddressSpace::new(), args.host_options.with(Access::Map, console));
    let (_, errors) = space.load_process(&Process::read(pid)?, &options);
    errors.into_iter().for_each(|error| console.warn(error));
    let view = space.snapshot();

    // The process says which files there are, so INPUT may be left out, and is then the first PC.
    let mut pcs = args.pcs.clone();
    if let Some(input) = &args.input {
        let text = input.to_string_lossy();
        match input.canonicalize() {
            Ok(path) if arguments::address(&text).is_err() => {
                let is_input = |image: &Image| matches!(image, Image::Host(b) if b.path() == path);
                let is_loaded = view.loaded().any(|object| is_input(&object.payload));
                ensure!(is_loaded, "process {pid} has not loaded {}", path.display());
            }
            _ => pcs.insert(0, text.into()),
        }
    }
    answer_all(
        args,
        &pcs,
        console,
        |_| Ok(()),
        |query, answers| {
            let Some(pc) = answers.address(query) else { return };
            match view.resolve(RuntimeAddress(pc)) {
                Ok(found) => found.host().iter().for_each(|site| answers.host_site(pc, site)),
                Err(cause) => answers.failure(query, Some(pc), cause),
            }
        },
    )
}
