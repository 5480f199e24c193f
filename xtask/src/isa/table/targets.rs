//! The processors that the tables cover, and sets of them.

use anyhow::{Context, Result, bail};

/// One row of `processors.txt`.
#[derive(Clone)]
pub(crate) struct Processor {
    pub(crate) name: String,
    /// The cargo feature that holds its tables.
    pub(crate) family: String,
    /// The most bytes that an instruction may have.
    pub(crate) longest: u8,
    pub(crate) waves: Vec<u8>,
}

/// A set of processors: a bit for each row of `processors.txt`.
pub(crate) type Targets = u64;

pub(crate) struct Processors(pub(crate) Vec<Processor>);

impl Processors {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let row = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, family, longest, waves] => Ok(Processor {
                name: name.into(),
                family: family.into(),
                longest: longest.parse()?,
                waves: waves.split(',').map(str::parse).collect::<Result<_, _>>()?,
            }),
            _ => bail!("not a processor: {line}"),
        };
        super::rows(text).map(row).collect::<Result<_>>().map(Self)
    }

    pub(super) fn print(&self) -> String {
        let row = |Processor { name, family, longest, waves }: &Processor| {
            let waves = waves.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
            format!("{name:16} {family:7} {longest:2} {waves}\n")
        };
        self.0.iter().map(row).collect()
    }

    /// Reads `gfx801..gfx810,gfx942`. A range follows the rows' order, and either end may be open.
    pub(crate) fn parse_targets(&self, text: &str) -> Result<Targets> {
        let row = |name: &str, open: usize| match name {
            "" => Ok(open),
            _ => self.0.iter().position(|p| p.name == name).context(format!("no processor {name}")),
        };
        text.split(',').try_fold(0, |targets, range| {
            let (first, last) = range.split_once("..").unwrap_or((range, range));
            Ok((row(first, 0)?..=row(last, self.0.len() - 1)?).fold(targets, |all, n| all | 1 << n))
        })
    }

    pub(super) fn print_targets(&self, targets: Targets) -> String {
        let rows: Vec<usize> = (0..self.0.len()).filter(|n| targets >> n & 1 == 1).collect();
        let ranges = rows.chunk_by(|a, b| a + 1 == *b).map(|range| match range {
            [first, .., last] => format!("{}..{}", self.0[*first].name, self.0[*last].name),
            _ => self.0[range[0]].name.clone(),
        });
        ranges.collect::<Vec<_>>().join(",")
    }
}
