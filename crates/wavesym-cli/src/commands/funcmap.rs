//! `wavesym funcmap`.

use std::path::PathBuf;

use anyhow::Result;
use wavesym::catalog::{self, Entry};
use wavesym::funcmap::Funcmap;

use crate::console::{Console, Status};
use crate::input::{self, Selection};
use crate::output::{Align, JsonLines, Style, Table};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A code object, a file or folder that holds some, or a code object URI
    input: PathBuf,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    let catalog = input::open(&args.input, console)?;
    let objects = catalog.objects(args.selection.choice())?;
    let (mut sections, mut damaged) = (0, false);
    catalog::for_each(&objects, console.threads(), Entry::open, |object, module| -> Result<()> {
        let funcmap = match &module {
            Ok(module) => module.object().funcmap().map_err(|cause| format!("{object}: {cause}")),
            Err(error) => Err(error.to_string()),
        };
        let funcmap = match funcmap {
            Ok(Some(funcmap)) => funcmap,
            Ok(None) => return Ok(()),
            Err(error) => {
                damaged = true;
                let is_all = objects.len() == 1;
                console.error(if is_all { Status::Unusable } else { Status::Failed }, error);
                return Ok(());
            }
        };
        if console.json() {
            rows(object, &funcmap, console)?;
        } else {
            if objects.len() > 1 {
                console.push(if sections > 0 { "\n" } else { "" });
                console.styled(Style::Heading, object).push("\n");
            }
            table(&funcmap, console)?;
        }
        sections += 1;
        for warning in funcmap.warnings() {
            console.warn(format_args!("{object}: {warning}"));
        }
        if funcmap.entries().is_empty() {
            console.warn(format_args!("{object}: the .sqtt_funcmap section has no entries"));
        }
        Ok(())
    })?;
    if sections == 0 && !damaged {
        let input = args.input.display();
        console.warn(format_args!("{input} has no .sqtt_funcmap section: it was not instrumented"));
    }
    Ok(())
}

fn rows(object: &Entry, funcmap: &Funcmap<'_>, console: &mut Console) -> Result<()> {
    let (text, target) = (String::from_utf8_lossy, object.target_name());
    for entry in funcmap.entries() {
        console.row(|row| {
            row.field("kind", entry.kind.name()).field("id", entry.id);
            row.field("name", text(entry.name)).field("demangled", entry.demangled());
            row.field("location", entry.location.map(text));
            row.field("address", entry.address.map(|address| address.0));
            row.field("payload", entry.payload).field("ambiguous", entry.ambiguous);
            row.field("module", entry.module).field("row", entry.row);
            row.field("object", object.index()).field("target", &target);
        });
        console.spill()?;
    }
    Ok(())
}

fn table(funcmap: &Funcmap<'_>, console: &mut Console) -> Result<()> {
    let mut table = Table::new(&[
        ("kind", Align::Left),
        ("id", Align::Right),
        ("payload", Align::Right),
        ("address", Align::Right),
        ("name", Align::Left),
        ("location", Align::Left),
    ]);
    for entry in funcmap.entries() {
        let mark = if entry.ambiguous { " (ambiguous id)" } else { "" };
        table.cell(entry.kind.name()).maybe(entry.id);
        table.maybe(Some(entry.payload).filter(|&words| words > 0)).maybe(entry.address);
        table.cell(format_args!("{}{mark}", entry.demangled()));
        table.maybe(entry.location.map(String::from_utf8_lossy));
    }
    table.print(console)?;
    if let Some(wave) = funcmap.wave_size() {
        console.line(format_args!("wave size: {}", wave.lanes()));
    }
    let clock = funcmap.clock();
    if clock.bits() > 0 {
        let (low, high) = (clock.shift(), clock.shift() + clock.bits() - 1);
        console.line(format_args!("markers carry bits {low} to {high} of the shader clock"));
    }
    Ok(())
}
