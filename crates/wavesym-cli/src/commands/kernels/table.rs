//! Kernels as a table for people.

use anyhow::Result;
use wavesym::catalog::Entry;
use wavesym::kernels::{Figure, Listed, Origin};

use crate::console::Console;
use crate::output::{Align, Names, Style, Table, Waves, triton_folder};

/// A column that would say the same in every row is left out.
struct Columns {
    file: bool,
    object: bool,
    config: bool,
    origin: bool,
    uses: bool,
    figures: Vec<Figure>,
}

impl Columns {
    fn of(kernels: &[&Listed]) -> Self {
        use Figure::*;
        let same_file = |a: &Entry, b: &Entry| a.file() == b.file() && a.members().eq(b.members());
        // They lie in one vector, where those of a file follow each other.
        let mut entries = Vec::from_iter(kernels.iter().map(|kernel| kernel.entry));
        entries.sort_by_key(|&entry| std::ptr::from_ref(entry));
        entries.dedup_by_key(|entry| std::ptr::from_ref(*entry));
        let says_something = |figure: &Figure| match figure {
            Agprs => kernels.iter().any(|kernel| kernel.resources.agprs.is_some_and(|n| n > 0)),
            DynamicLds => kernels.iter().any(|k| k.resources.dynamic_lds_bytes != Some(0)),
            _ => true,
        };
        let figures =
            [Size, WaveSize, Vgprs, Agprs, Sgprs, VgprSpills, SgprSpills, Scratch, Lds, DynamicLds];
        Self {
            file: entries.windows(2).any(|pair| !same_file(pair[0], pair[1])),
            object: entries.windows(2).any(|pair| same_file(pair[0], pair[1])),
            config: kernels.iter().any(|kernel| kernel.config.is_some()),
            uses: kernels.iter().any(|kernel| kernel.uses.is_some()),
            origin: kernels.iter().any(|kernel| kernel.resources.origin == Origin::Descriptor),
            figures: figures.into_iter().filter(says_something).collect(),
        }
    }

    fn headings(&self) -> Vec<(&'static str, Align)> {
        let mut headings = Vec::from_iter(self.file.then_some(("file", Align::Left)));
        headings.extend(self.object.then_some(("object", Align::Right)));
        headings.extend(self.config.then_some(("config", Align::Left)));
        headings.push(("target", Align::Left));
        headings.extend(self.figures.iter().map(|figure| (figure.label(), Align::Right)));
        headings.extend([("waves", Align::Right), ("limit", Align::Left)]);
        headings.extend(self.origin.then_some(("from", Align::Left)));
        headings.extend(self.uses.then_some(("uses", Align::Right)));
        headings.push(("kernel", Align::Left));
        headings
    }

    /// Adds every cell of a kernel's row but its name.
    fn fill(&self, table: &mut Table, kernel: &Listed) {
        let resources = &kernel.resources;
        if self.file {
            table.cell(triton_folder(kernel).unwrap_or_else(|| kernel.entry.source().to_string()));
        }
        if self.object {
            table.cell(kernel.entry.index());
        }
        if self.config {
            table.maybe(kernel.config.as_ref());
        }
        table.cell(kernel.target);
        for &figure in &self.figures {
            match (figure, figure.of(resources)) {
                (Figure::Scratch, Some(bytes)) if resources.dynamic_stack => {
                    table.styled(Style::Warning, format_args!("{bytes}+"))
                }
                (Figure::Scratch | Figure::VgprSpills | Figure::SgprSpills, Some(count @ 1..)) => {
                    table.styled(Style::Warning, count)
                }
                (_, value) => table.maybe(value),
            };
        }
        table.maybe(resources.occupancy.map(Waves));
        table.cell(resources.occupancy.map(|fit| fit.limiters).unwrap_or_default());
        if self.origin {
            table.cell(resources.origin);
        }
        if self.uses {
            table.maybe(kernel.uses);
        }
    }
}

pub(super) fn print(kernels: &[&Listed], names: Names, console: &mut Console) -> Result<()> {
    let columns = Columns::of(kernels);
    let headings = columns.headings();
    let mut table = Table::new(&headings);
    for (kernel, name) in kernels.iter().zip(names.of(kernels, console.threads())) {
        columns.fill(&mut table, kernel);
        table.styled(Style::Function, name);
        for argument in kernel.arguments.iter().flatten() {
            headings[1..].iter().for_each(|_| _ = table.cell(""));
            let style = if argument.is_hidden() { Style::Faint } else { Style::Plain };
            table.styled(style, format_args!("  {argument}"));
        }
    }
    table.print(console)?;
    let fits = || kernels.iter().filter_map(|kernel| kernel.resources.occupancy);
    let notes = [
        (
            fits().any(|fit| fit.is_upper_bound),
            "≤: the launch adds LDS, so fewer waves may fit; --dynamic-lds BYTES gives its size",
        ),
        (
            fits().any(|fit| fit.waves == 0),
            "0 waves: the launch would fail, as its workgroup is too large or needs too much LDS",
        ),
        (
            columns.origin,
            "descriptor: the kernel has no metadata, so its register counts may be rounded up",
        ),
    ];
    let mut gap = "\n";
    for (_, note) in notes.into_iter().filter(|&(applies, _)| applies) {
        console.push(std::mem::take(&mut gap)).styled(Style::Faint, note).push("\n");
    }
    Ok(())
}
