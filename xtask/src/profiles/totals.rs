//! What a run's totals are, counted sample by sample.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::{Place, Run, STALLS, Sample};

const KINDS: [&str; 4] = ["kernel", "function", "line", "instruction"];

#[derive(Default)]
struct Count {
    samples: u64,
    inclusive: u64,
    lanes: u64,
    issued: u64,
    stalls: [u64; STALLS.len()],
}

impl Run<'_> {
    /// For each kind of total, the rows that `report --json` must give, with some of their keys.
    pub(crate) fn totals(&self) -> BTreeMap<&'static str, Vec<Value>> {
        KINDS.into_iter().map(|kind| (kind, self.rows(kind))).collect()
    }

    fn rows(&self, kind: &str) -> Vec<Value> {
        let mut counts = BTreeMap::<String, Count>::new();
        for sample in self.samples() {
            let keys = self.keys(kind, &sample);
            let own = counts.entry(keys[0].to_string()).or_default();
            own.samples += 1;
            own.lanes += u64::from(sample.mask.count_ones());
            *if sample.issued { &mut own.issued } else { &mut own.stalls[sample.stall] } += 1;
            for key in keys.iter().map(Value::to_string).collect::<BTreeSet<_>>() {
                counts.entry(key).or_default().inclusive += 1;
            }
        }

        let listed =
            counts.into_iter().filter(|(_, count)| count.samples > 0 || kind == "function");
        let row = |(key, count): (String, Count)| {
            let mut row: Map<_, _> = serde_json::from_str(&key).expect("keys are objects");
            let mut set = |key: &str, value: Value| row.insert(key.into(), value);
            set("samples", count.samples.into());
            set("lanes", (count.lanes as f64 / count.samples as f64).into());
            if kind == "function" || kind == "line" {
                set("inclusive", count.inclusive.into());
            }
            if self.stochastic {
                set("issued", count.issued.into());
                for (name, stalls) in STALLS.iter().zip(count.stalls) {
                    set(&format!("stall_{}", name.to_lowercase()), stalls.into());
                }
            }
            row.into()
        };
        listed.map(row).collect()
    }

    /// What a sample counts for: its own row first, and then those that it was inlined into.
    fn keys(&self, kind: &str, sample: &Sample) -> Vec<Value> {
        let unresolved = |why| vec![json!({ "unresolved": why })];
        let Some(place) = sample.place else { return unresolved("in no known code object") };
        let Place { address, symbol, text, frames, .. } = &self.program.places[place];
        match (kind, frames.is_empty()) {
            ("kernel", _) => {
                vec![json!({"symbol": self.program.kernels[self.kernel_of(sample.dispatch)].0})]
            }
            ("function", true) => vec![json!({ "linkage_name": symbol })],
            ("function", false) => {
                frames.iter().map(|frame| json!({"linkage_name": frame.function_name})).collect()
            }
            ("line", true) => unresolved("no line information"),
            ("line", false) => frames
                .iter()
                .map(|frame| json!({"file": frame.file_name, "line": frame.line}))
                .collect(),
            _ => vec![json!({"address": address, "text": text, "symbol": symbol})],
        }
    }
}
