//! Reads `names.txt`: the names of the values of fields that choose among several things.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};

use crate::isa::table::{self, Processors, Targets};

pub(super) struct Names(HashMap<String, Vec<Row>>);

struct Row {
    targets: Targets,
    /// The first value and the step to the next, or none if the row names every value.
    values: Option<(u32, u32)>,
    names: Vec<String>,
}

impl Names {
    pub(super) fn read(processors: &Processors) -> Result<Self> {
        let mut kinds = HashMap::<_, Vec<_>>::new();
        for line in table::rows(&std::fs::read_to_string(table::folder().join("names.txt"))?) {
            let [kind, targets, first, names @ ..] = &line.split(' ').collect::<Vec<_>>()[..]
            else {
                bail!("names.txt: too few words in {line}");
            };
            let values = match first.split_once('+').unwrap_or((first, "1")) {
                ("*", _) => None,
                (first, step) => Some((first.parse()?, step.parse()?)),
            };
            let names = names.iter().flat_map(|name| expand(name)).collect();
            let row = Row { targets: processors.parse_targets(targets)?, values, names };
            kinds.entry((*kind).to_owned()).or_default().push(row);
        }
        Ok(Self(kinds))
    }

    /// The text of `value` in the operand `field` on one processor, if it is allowed there.
    pub(super) fn text(
        &self,
        kind: &str,
        field: &str,
        value: u32,
        row: usize,
    ) -> Result<Option<String>> {
        let rows = self.0.get(kind).with_context(|| format!("names.txt lacks the kind {kind}"))?;
        let name = rows.iter().rev().filter(|one| one.targets >> row & 1 == 1).find_map(|one| {
            let Some((first, step)) = one.values else { return one.names.first() };
            let distance = value.checked_sub(first).filter(|distance| distance % step == 0)?;
            one.names.get((distance / step) as usize)
        });
        Ok(name.filter(|name| !name.contains('!')).map(|name| {
            let name = table::unescape(name).replace(';', ",").replace('@', field);
            name.replace('#', &value.to_string()).replace('%', &format!("{value:x}"))
        }))
    }
}

/// Expands `{a,b}` and `{1..3}`. The leftmost varies fastest, as a value's lowest bits do.
fn expand(pattern: &str) -> Vec<String> {
    let Some((before, (choices, after))) =
        pattern.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return vec![pattern.into()];
    };
    let range =
        choices.split_once("..").and_then(|(a, b)| Some(a.parse::<u32>().ok()?..=b.parse().ok()?));
    let choices: Vec<String> = match range {
        Some(range) => range.map(|n| n.to_string()).collect(),
        None => choices.split(',').map(str::to_owned).collect(),
    };
    let join = |rest: &String| {
        choices.iter().map(|choice| format!("{before}{choice}{rest}")).collect::<Vec<_>>()
    };
    expand(after).iter().flat_map(join).collect()
}
