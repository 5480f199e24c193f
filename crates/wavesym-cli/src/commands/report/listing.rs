//! `--annotate`: each sampled function, instruction by instruction.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use wavesym::listing::{Printer, SourceLine};
use wavesym::source::{SourceFile, Sources};
use wavesym_profile::report::{CountedLine, Listing, Report, SampledFile, Site, Unresolved};

use super::table::{Share, top_stall};
use crate::console::Console;
use crate::output::{Style, Text};

/// From this share of its function on, in percent, an instruction stands out.
const HOT: u64 = 5;
/// The stall reasons stand in a column this far in, which clears most instructions.
const TEXT_WIDTH: usize = 60;
const SHARE_WIDTH: usize = "100.0%".len();

/// The source files to show, each with whether it has been edited since the build.
type Files<'r> = HashMap<&'r str, (Arc<SourceFile>, bool)>;

pub(super) fn print<'r>(
    report: &'r Report,
    top: Option<usize>,
    sources: Option<&Sources>,
    console: &mut Console,
) -> io::Result<()> {
    let whole = report.total().weight();
    let unit = report.unit().name();
    let read = |sampled: SampledFile<'r>| {
        let file = sampled.read(sources?)?;
        let edited = sampled.differs_from(&file);
        Some((sampled.path, (file, edited)))
    };
    let files: Files<'_> = report.source_files().into_iter().filter_map(read).collect();
    let listings = report.listings();
    let mut rest = whole;
    for (index, listing) in listings.iter().take(top.unwrap_or(usize::MAX)).enumerate() {
        let weight = listing.total.weight();
        rest = rest.saturating_sub(weight);
        console.push(if index > 0 { "\n" } else { "" });
        console.styled(Style::Function, listing.function.map_or("??", |function| function.name));
        console.show(format_args!(": {weight} {unit}, {} of all", Share(weight, whole)));
        console.push(if listing.inferred { " (inferred)\n" } else { "\n" });
        instructions(listing, &files, console)?;
    }
    if rest > 0 {
        console
            .push("\n")
            .styled(Style::Faint, format_args!("({rest} {unit} are not listed)"))
            .push("\n");
    }
    Ok(())
}

fn instructions(listing: &Listing<'_>, files: &Files<'_>, console: &mut Console) -> io::Result<()> {
    let whole = listing.total.weight();
    let digits = whole.to_string().len();
    let margin = SHARE_WIDTH + digits + 4;
    let mut last: Option<Site<'_>> = None;
    let printer = listing.printer();
    for counted in listing.lines() {
        let CountedLine { line, site, ref tally, .. } = counted;
        console.label(line.and_then(|line| line.label));
        if last.is_none_or(|last| !last.frames().eq(site.frames())) {
            heading(site, files, margin, console);
        }
        last = Some(site);

        match tally.weight() {
            0 => console.spaces(margin),
            weight => {
                let style =
                    if weight >= whole.div_ceil(100 / HOT) { Style::Error } else { Style::Plain };
                let share = Share(weight, whole);
                console.styled(style, format_args!("{share:SHARE_WIDTH$}  {weight:digits$}  "))
            }
        };
        instruction(&counted, &printer, console);
        if let Some(stall) = top_stall(tally) {
            let mut plain = Text::new(false);
            instruction(&counted, &printer, &mut plain);
            console.spaces(TEXT_WIDTH.saturating_sub(plain.as_bytes().len()) + 1);
            console.styled(Style::Faint, stall);
        }
        console.push("\n");
        console.spill()?;
    }
    Ok(())
}

/// The inline stack of the instructions that follow, and the text of its innermost line.
fn heading(site: Site<'_>, files: &Files<'_>, margin: usize, console: &mut Console) {
    let Some(innermost) = site.frames().next() else { return };
    let file = innermost.file.and_then(|path| files.get(path));
    let frames = site.frames().map(|frame| (frame.file, frame.line));
    let source = file.cloned().map(|(file, has_changed)| SourceLine {
        file,
        number: innermost.line,
        has_changed,
    });
    console.spaces(margin).source_stack(frames, source.as_ref()).push("\n");
}

fn instruction(counted: &CountedLine<'_>, printer: &Printer<'_>, text: &mut Text) {
    let CountedLine { line, site, .. } = counted;
    text.spaces(2);
    match line {
        Some(line) => printer.instruction(line, text),
        None => _ = text.name(site.text().unwrap_or_default()),
    }
    if site.text().is_none() {
        text.styled(Style::Warning, format_args!("[{}]", site.unresolved(Unresolved::Undecoded)));
    }
}
