//! The formats of other tools, to standard output or to a file.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use wavesym::file::OutputFile;
use wavesym::source::Sources;
use wavesym_profile::report::{By, Report};
use wavesym_profile::viewer::write_snapshots;

use super::Args;
use crate::console::Console;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    /// The totals that --by chooses, for a spreadsheet (.csv)
    Csv,
    /// Stacks for flame graph tools (.folded)
    Folded,
    /// A listing for ROCprof Compute Viewer
    CodeJson,
}

impl Format {
    pub(super) fn chosen(args: &Args) -> Result<Option<Self>> {
        let (None, Some(path)) = (args.format, &args.output) else { return Ok(args.format) };
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(Some(match extension.to_str() {
            Some("csv") => Self::Csv,
            Some("folded") => Self::Folded,
            _ => bail!("the name {} does not tell the format; give --format", path.display()),
        }))
    }

    /// Whether it shows the instructions without samples too.
    pub(super) fn lists_code(self) -> bool {
        self == Self::CodeJson
    }

    pub(super) fn export(
        self,
        report: &Report,
        args: &Args,
        sources: &Sources,
        console: &mut Console,
    ) -> Result<()> {
        let write = |out: &mut dyn Write| -> io::Result<()> {
            match self {
                Self::Csv => report.write_csv(args.by.unwrap_or(By::Kernel), args.rank(), out),
                Self::Folded => report.write_folded(out),
                Self::CodeJson => report.write_code_json(out),
            }
        };
        let Some(path) = &args.output else { return Ok(write(console)?) };

        let named = args.files.iter().chain(&args.search.code_objects).cloned();
        let inputs: Vec<PathBuf> = named.chain(report.files().map(PathBuf::from)).collect();
        if self == Self::CodeJson && path.extension().is_none_or(|extension| extension != "json") {
            report.write_viewer_folder(path, &inputs)?;
            if args.source {
                let sampled = report.sites().filter(|(_, tally)| tally.weight() > 0);
                let files: BTreeSet<_> = sampled
                    .flat_map(|(site, _)| site.frames())
                    .filter_map(|frame| frame.file)
                    .collect();
                for file in write_snapshots(path, files, sources, &inputs)? {
                    console.line(format_args!("copied {file}"));
                }
            }
            return Ok(());
        }
        let mut file = OutputFile::create(path, &inputs)?;
        write(&mut file).map_err(wavesym::Error::writing(path))?;
        Ok(file.finish()?)
    }
}
