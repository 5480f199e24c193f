//! `cargo xtask check-report`: holds `wavesym report` against generated profiles of real libraries.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Layout, Program, Run};
use crate::corpus::Library;
use crate::product;
use crate::tool::{Run as _, json_lines};

const PLACES: usize = 5_000;
const SAMPLES: usize = 30_000;
/// The keys that tell one row from another.
const IDENTITY: [&str; 6] = ["unresolved", "address", "file", "line", "linkage_name", "symbol"];

/// Hold `report` against generated profiles, whose frames are llvm-symbolizer's.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    binary: product::Choice,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let wavesym = args.binary.or_build("xtask")?;
    let profile = tempfile::NamedTempFile::new()?;
    for (library, processor, stochastic, layout) in [
        (Library::Rocrand, "gfx90a", false, Layout::AsWritten),
        (Library::Rocrand, "gfx908", true, Layout::Resaved),
        (Library::BnbRocm715, "gfx942", true, Layout::AsWritten),
        (Library::BnbRocm715, "gfx1201", false, Layout::Resaved),
    ] {
        // The object is only in memory, so `report` must pick it out of its library.
        let program = &Program::new(&library.object(&wavesym, processor)?, PLACES)?;
        let run = Run { program, uri: &program.memory_uri(), samples: SAMPLES, stochastic };
        run.write_json(layout, File::create(&profile)?)?;
        let library = library.path()?;
        for (kind, expected) in run.totals() {
            let rows = report(&wavesym, profile.path(), &library, kind)?;
            let case = format!("{} {processor} by {kind}", library.display());
            compare(rows, expected)
                .context(case.clone())
                .map(|rows| println!("{case}: {rows} rows agree"))?;
        }
    }
    Ok(())
}

fn report(wavesym: &Path, profile: &Path, library: &Path, kind: &str) -> Result<Vec<Value>> {
    let mut report = Command::new(wavesym);
    report.args(["report", "--json", "--by", kind]).arg(profile).arg("--code-objects").arg(library);
    json_lines(&report.pipe(&[])?)
}

fn compare(mut rows: Vec<Value>, mut expected: Vec<Value>) -> Result<usize> {
    ensure!(rows.is_sorted_by_key(|row| std::cmp::Reverse(row["samples"].as_u64())), "unsorted");
    ensure!(rows.len() == expected.len(), "{} rows, not {}", rows.len(), expected.len());
    let identity = |row: &Value| IDENTITY.map(|key| row[key].to_string());
    rows.sort_by_cached_key(identity);
    expected.sort_by_cached_key(identity);
    for (row, expected) in rows.iter().zip(&expected) {
        for (key, value) in expected.as_object().into_iter().flatten() {
            let close =
                row[key].as_f64().zip(value.as_f64()).is_some_and(|(a, b)| (a - b).abs() < 1e-9);
            ensure!(
                close || row[key] == *value,
                "{key} differs\n  wavesym: {row}\n  true: {expected}"
            );
        }
    }
    Ok(rows.len())
}
