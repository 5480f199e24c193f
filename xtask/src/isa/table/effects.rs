//! `effects.txt`: what each mnemonic does, and each processor's counters.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};

use super::{Attributes, IMPORTED, Processors, Targets, folder, rows};

/// The name of the rows that give processors' counters, and not the facts of a mnemonic.
pub(crate) const COUNTERS: &str = "*counters";

/// For each name, its facts on each set of processors.
#[derive(Default)]
pub(crate) struct Effects(BTreeMap<String, BTreeMap<Attributes, Targets>>);

impl Effects {
    /// Adds the facts on the processor in this row of `processors.txt`.
    pub(crate) fn add(&mut self, name: &str, row: usize, facts: Attributes) {
        *self.0.entry(name.into()).or_default().entry(facts).or_default() |= 1 << row;
    }

    /// The facts on the first of these processors that has the name.
    pub(crate) fn get(&self, name: &str, rows: &[usize]) -> Result<&Attributes> {
        let on =
            |row: &usize| self.0.get(name)?.iter().find(|(_, targets)| *targets >> row & 1 == 1);
        let (facts, _) = rows.iter().find_map(on).context(format!("effects.txt lacks {name}"))?;
        Ok(facts)
    }

    pub(crate) fn read(processors: &Processors) -> Result<Self> {
        let mut effects = Self::default();
        for line in rows(&fs::read_to_string(folder().join("effects.txt"))?) {
            let words: Vec<_> = line.split_whitespace().collect();
            let ([name, targets], facts) = words.split_first_chunk().context(line.to_owned())?;
            let rows = effects.0.entry((*name).into()).or_default();
            rows.insert(Attributes::parse(facts), processors.parse_targets(targets)?);
        }
        Ok(effects)
    }

    pub(crate) fn write(&self, processors: &Processors) -> Result<()> {
        let mut text = IMPORTED.to_owned();
        for (name, rows) in &self.0 {
            let mut rows = Vec::from_iter(rows);
            rows.sort_by_key(|(_, targets)| targets.trailing_zeros());
            for (facts, targets) in rows {
                writeln!(text, "{name} {}{}", processors.print_targets(*targets), facts.print())?;
            }
        }
        Ok(fs::write(folder().join("effects.txt"), text)?)
    }
}
