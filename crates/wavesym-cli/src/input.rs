//! `INPUT`, and the options that choose among its code objects.

use std::path::{Path, PathBuf};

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
    /// Only the code that this GPU would run, such as gfx942, gfx90a:xnack- or MI300X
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
    let catalog = read(input, console, adjust)?;
    report(catalog.problems().iter(), Status::Failed, console);
    Ok(catalog)
}

/// Like [`open_with`], for a command that judges the catalog's problems itself.
pub(crate) fn read(
    input: &Path,
    console: &Console,
    adjust: impl FnOnce(&mut catalog::Options<'_>),
) -> Result<Catalog> {
    let progress = Progress::new("reading");
    let progress = |done, total| progress.set(done, total);
    let mut options = catalog::Options::default();
    options.access = Access::Map;
    options.search_access = Some(Access::Map);
    options.pipes = true;
    options.limits = console.limits();
    options.threads = console.threads();
    options.progress = &progress;
    adjust(&mut options);
    Ok(Catalog::open_with(input, &options)?)
}

/// Reports the parts of an input that cannot be read.
pub(crate) fn report<'e>(
    mut problems: impl ExactSizeIterator<Item = &'e wavesym::Error>,
    status: Status,
    console: &mut Console,
) {
    problems.by_ref().take(PROBLEMS_SHOWN).for_each(|problem| console.error(status, problem));
    if problems.len() > 0 {
        console.error(status, format_args!("{} more parts cannot be read", problems.len()));
    }
}

/// The catalog of each input that is usable, and the code objects that are chosen from them all.
pub(crate) fn objects(
    inputs: &[PathBuf],
    selection: &Selection,
    console: &mut Console,
) -> Result<(Vec<Catalog>, Vec<Entry>)> {
    let mut catalogs = Vec::new();
    let mut entries = Vec::new();
    each(inputs, console, |input, console| {
        let catalog = open(input, console)?;
        entries.extend(catalog.objects(selection.choice())?.into_iter().cloned());
        catalogs.push(catalog);
        Ok(())
    })?;
    Ok((catalogs, entries))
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
