//! `wavesym disasm --format code-json`: the listing that ROCprof Compute Viewer reads.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use wavesym::Function;
use wavesym::catalog::Entry;
use wavesym::file::OutputFile;
use wavesym::source::Sources;
use wavesym_profile::viewer::{self, CodeJson};

use super::Args;
use crate::console::Console;
use crate::input;

pub(super) fn run(args: &Args, sources: Option<&Sources>, console: &mut Console) -> Result<()> {
    ensure!(sources.is_none() || args.output.is_some(), "--source needs --output to copy into");
    let (catalog, choice) = (input::open(&args.input, console)?, args.selection.choice());
    let objects = match args.id {
        Some(id) => vec![(id, catalog.one(choice)?)],
        None => viewer::with_ids(&catalog.objects(choice)?)?,
    };
    let Some(output) = &args.output else { return write(&objects, args, None, console).map(drop) };

    let inputs: Vec<PathBuf> = catalog.entries().iter().map(|entry| entry.file().into()).collect();
    let path = viewer::listing_path(output)?;
    let mut file = OutputFile::create(&path, &inputs)?;
    let files = write(&objects, args, sources, &mut file)?;
    file.finish()?;
    if let Some(sources) = sources {
        let (folder, files) = (path.parent().unwrap_or(Path::new("")), files.iter().map(|f| &**f));
        for file in viewer::write_snapshots(folder, files, sources, &inputs)? {
            console.note(format_args!("the output has a copy of {file}"));
        }
    }
    Ok(())
}

/// Writes the listing, and gives the source files that it names.
fn write(
    objects: &[(u64, &Entry)],
    args: &Args,
    sources: Option<&Sources>,
    out: impl Write,
) -> Result<Vec<String>> {
    let mut matched = args.kernel.is_none();
    let mut keep = |function: Option<Function<'_>>| {
        let Some(pattern) = &args.kernel else { return true };
        let matches = function.is_some_and(|f| pattern.matches(f.symbol(), || f.name()));
        matched |= matches;
        matches
    };
    let mut code = CodeJson::for_trace(out)?;
    for &(id, entry) in objects {
        let module = input::module(entry, args.wave)?;
        code.object(id, module.object(), sources, &mut keep).with_context(|| entry.to_string())?;
    }
    ensure!(matched, "no function of {} matches --kernel", args.input.display());
    let files = code.source_files().map(str::to_owned).collect();
    Ok(code.finish().map(|_| files)?)
}
