//! The formats of other tools, to standard output or to a file.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use wavesym::source::Sources;
use wavesym_profile::create_output;
use wavesym_profile::report::{By, Report};
use wavesym_profile::viewer::{is_listing_file, listing_path};

use super::Args;
use crate::arguments::output_file;
use crate::console::Console;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    /// One page with a flame graph, and the source beside the instructions (.html)
    Html,
    /// A profile for pprof (.pb.gz, .pprof)
    Pprof,
    /// The totals that --by chooses, for a spreadsheet (.csv)
    Csv,
    /// Stacks for flame graph tools (.folded)
    Folded,
    /// A listing for ROCprof Compute Viewer
    CodeJson,
}

impl Format {
    pub(super) fn chosen(args: &Args) -> Result<Option<Self>> {
        let (None, Some(path)) = (args.format, output_file(&args.output)) else {
            return Ok(args.format);
        };
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(Some(match extension.to_str() {
            Some("html" | "htm") => Self::Html,
            Some("pprof") => Self::Pprof,
            Some("gz")
                if path.with_extension("").extension().is_some_and(|inner| inner == "pb") =>
            {
                Self::Pprof
            }
            Some("csv") => Self::Csv,
            Some("folded") => Self::Folded,
            _ => bail!("the name {} does not tell the format; give --format", path.display()),
        }))
    }

    /// Whether it shows the instructions without samples too.
    pub(super) fn lists_code(self) -> bool {
        matches!(self, Self::CodeJson | Self::Html)
    }

    pub(super) fn export(
        self,
        report: &Report,
        args: &Args,
        sources: &Sources,
        console: &mut Console,
    ) -> Result<()> {
        let mut copied = Vec::new();
        let mut write = |out: &mut dyn Write| match self {
            Self::Html => {
                let sources = (!args.no_source).then_some(sources);
                report.write_html(out, sources).map(|embedded| copied = embedded)
            }
            Self::Pprof => report.write_pprof(out),
            Self::Csv => report.write_csv(args.by.unwrap_or(By::Kernel), args.rank(), out),
            Self::Folded => report.write_folded(out),
            Self::CodeJson => report.write_code_json(out),
        };
        let named = args
            .files
            .iter()
            .map(|file| if file == "-" { "/dev/stdin".into() } else { file.clone() });
        let inputs: Vec<PathBuf> = named.chain(report.inputs().map(PathBuf::from)).collect();
        match output_file(&args.output) {
            None => {
                let would_garble = self == Self::Pprof && io::stdout().is_terminal();
                ensure!(!would_garble, "a pprof profile is binary; give --output");
                write(console)?;
            }
            Some(folder) if self == Self::CodeJson && !is_listing_file(folder) => {
                report.write_viewer_folder(folder, &inputs)?;
                if args.source {
                    copied = report.write_snapshots(folder, sources, &inputs)?;
                }
            }
            Some(path) => {
                let path = &if self == Self::CodeJson { listing_path(path)? } else { path.into() };
                let mut file = create_output(path, &inputs)?;
                write(&mut file).map_err(wavesym::Error::writing(path))?;
                file.finish()?;
            }
        }
        copied
            .iter()
            .for_each(|file| console.note(format_args!("the output has a copy of {file}")));
        if self == Self::Html
            && !args.no_source
            && let Some(file) = report.withheld_sources().next()
        {
            let what = "files that may not be the compiled source";
            console.note(format_args!("{what}, such as {file}, are left out; --source adds them"));
        }
        Ok(())
    }
}
