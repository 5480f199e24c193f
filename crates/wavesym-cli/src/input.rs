//! `INPUT`, and the options that choose among its code objects.

use std::path::Path;

use anyhow::Result;
use wavesym::catalog::{self, Catalog, Choice, Entry};
use wavesym::file::Access;
use wavesym::{Module, Target, WaveSize};

use crate::console::{Console, Status};
use crate::output::Progress;

/// A file that is damaged throughout should not bury the answer in messages.
const PROBLEMS_SHOWN: usize = 20;

// What every command with an INPUT takes.
#[derive(clap::Args)]
pub(crate) struct Selection {
    /// Only the code that this GPU would run, such as gfx942 or gfx90a:xnack-
    #[arg(long, value_name = "TARGET")]
    arch: Option<Target>,
    /// Only the code object with this index in `wavesym ls`
    #[arg(long, value_name = "N")]
    object: Option<usize>,
}

impl Selection {
    pub(crate) fn choice(&self) -> Choice {
        Choice { arch: self.arch, index: self.object }
    }
}

/// Finds the GPU code in `input`. Parts that cannot be read are reported, and fail the command.
pub(crate) fn open(input: &Path, console: &mut Console) -> Result<Catalog> {
    open_with(input, console, |_| ())
}

/// Like [`open`], for a command that sets some options itself.
pub(crate) fn open_with(
    input: &Path,
    console: &mut Console,
    adjust: impl FnOnce(&mut catalog::Options<'_>),
) -> Result<Catalog> {
    let catalog = {
        let progress = Progress::new("reading");
        let progress = |done, total| progress.set(done, total);
        let mut options = catalog::Options::default();
        options.access = Access::Map;
        options.search_access = Some(Access::Map);
        options.limits = console.limits();
        options.threads = console.threads();
        options.progress = &progress;
        adjust(&mut options);
        Catalog::open_with(input, &options)?
    };
    let problems = catalog.problems();
    for problem in problems.iter().take(PROBLEMS_SHOWN) {
        console.error(Status::Failed, problem);
    }
    if let Some(more @ 1..) = problems.len().checked_sub(PROBLEMS_SHOWN) {
        console.error(Status::Failed, format_args!("{more} more parts cannot be read"));
    }
    Ok(catalog)
}

/// Opens a code object, to be decoded with this wave size if one is given.
pub(crate) fn module(entry: &Entry, wave: Option<WaveSize>) -> Result<Module, wavesym::Error> {
    with_wave_size(&entry.open()?, wave)
}

pub(crate) fn with_wave_size(
    module: &Module,
    wave: Option<WaveSize>,
) -> Result<Module, wavesym::Error> {
    wave.map_or_else(|| Ok(module.clone()), |wave| module.with_wave_size(wave))
}

/// Runs `command` on each input. One that is unusable is reported, and does not cost the others.
pub(crate) fn each<I>(
    inputs: impl IntoIterator<Item = I>,
    console: &mut Console,
    mut command: impl FnMut(I, &mut Console) -> Result<()>,
) -> Result<()> {
    for input in inputs {
        match command(input, console).map_err(anyhow::Error::downcast::<wavesym::Error>) {
            Ok(()) => {}
            Err(Ok(error @ wavesym::Error::Write { .. })) => return Err(error.into()),
            Err(Ok(error)) => console.give_up_on(&error.into()),
            Err(Err(other)) => return Err(other),
        }
    }
    Ok(())
}
