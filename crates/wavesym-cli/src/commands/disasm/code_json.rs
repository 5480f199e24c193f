//! `wavesym disasm --format code-json`: the listing that ROCprof Compute Viewer reads.

use std::io::Write;
use std::num::NonZeroUsize;
use std::slice;

use anyhow::{Context, Result, ensure};
use wavesym::Function;
use wavesym::catalog::{Alternatives, Catalog, Entry};
use wavesym::source::Sources;
use wavesym_profile::create_output;
use wavesym_profile::viewer::{self, CodeJson};

use super::Args;
use crate::console::{Console, Status};
use crate::{arguments, input};

pub(super) fn run(args: &Args, sources: Option<&Sources>, console: &mut Console) -> Result<()> {
    let output = arguments::output_file(&args.output);
    ensure!(sources.is_none() || output.is_some(), "--source needs --output to copy into");
    let catalog = input::open(&args.input, console)?;
    let choice = args.selection.choice();
    let objects = match args.id {
        Some(id) => vec![(id, catalog.one(choice)?)],
        None => viewer::with_ids(&catalog.objects(choice)?)?,
    };
    let written = match output {
        None => write(&catalog, &objects, args, None, &mut *console)?,
        Some(output) => {
            let inputs = Vec::from_iter(catalog.entries().iter().map(|entry| entry.file().into()));
            let path = viewer::listing_path(output)?;
            let mut file = create_output(&path, &inputs)?;
            let written = write(&catalog, &objects, args, sources, &mut file)?;
            file.finish()?;
            if let Some((sources, folder)) = sources.zip(path.parent()) {
                let files = written.source_files.iter().map(String::as_str);
                for file in viewer::write_snapshots(folder, files, sources, &inputs)? {
                    console.note(format_args!("the output has a copy of {file}"));
                }
            }
            written
        }
    };
    written.left_out.iter().for_each(|what| console.error(Status::Failed, what));
    Ok(())
}

struct Written {
    source_files: Vec<String>,
    left_out: Vec<String>,
}

fn write(
    catalog: &Catalog,
    objects: &[(u64, &Entry)],
    args: &Args,
    sources: Option<&Sources>,
    out: impl Write,
) -> Result<Written> {
    let mut matched = false;
    let mut keep = |function: Option<Function<'_>>| {
        let Some(pattern) = &args.kernel else { return true };
        let matches = function.is_some_and(|f| pattern.matches(f.symbol(), || f.name()));
        matched |= matches;
        matches
    };
    let (mut code, mut left_out) = (CodeJson::for_trace(out)?, Vec::new());
    for &(id, entry) in objects {
        let module = input::module(entry, args.wave)?;
        let damage = code.object(id, module.object(), sources, &mut keep);
        let damage = damage.with_context(|| entry.to_string())?;
        left_out.extend(damage.iter().map(|what| format!("{entry}: {what}")));
    }
    args.require_match(matched, |pattern| {
        Alternatives::to_pattern(slice::from_ref(catalog), pattern, |_| true, NonZeroUsize::MIN)
    })?;
    let source_files = code.source_files().map(str::to_owned).collect();
    code.finish()?;
    Ok(Written { source_files, left_out })
}
