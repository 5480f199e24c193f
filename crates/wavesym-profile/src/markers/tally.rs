//! What a replay counted, and what in the trace did not fit.

use std::collections::{BTreeMap, BTreeSet};

use super::funcmaps::{Match, Outcome};

/// How many warnings are kept for each object. A funcmap can have a bad row on every line.
const WARNINGS_AN_OBJECT: usize = 5;

/// What replays counted. Nothing odd in a trace is passed over without being counted here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// All records, payloads and the trap handler's included.
    pub records: u64,
    /// The waves that wrote any.
    pub waves: u64,
    /// Records from the trap handler, which are dropped.
    pub trap_records: u64,
    /// Exits with no scope to end, as when the trace starts in the middle of a wave.
    pub stray_exits: u64,
    /// Scopes that are still open when their wave's records end.
    pub unclosed_scopes: u64,
    /// Markers whose wave's records end before their payload does.
    pub cut_payloads: u64,
    /// Scopes nested deeper than [`Limits::marker_depth`](crate::Limits::marker_depth).
    pub too_deep_scopes: u64,
    /// Markers whose id has no row.
    pub unnamed_markers: u64,
    /// Markers whose id linked modules use for different things.
    pub ambiguous_markers: u64,
    /// Waves that were given the only funcmap that fits, though the trace does not lead to it.
    pub inferred_waves: u64,
    /// The waves without a funcmap, by the reason.
    unmatched: BTreeMap<String, u64>,
    pub(super) damaged_files: Vec<String>,
    funcmap_warnings: BTreeSet<(String, usize, String)>,
}

impl Tally {
    /// Counts the waves of one dispatch. `has_launches` is whether the trace names any kernels.
    pub(super) fn count_waves(&mut self, found: &Match<'_>, waves: u64, has_launches: bool) {
        self.waves += waves;
        if let Some(table) = found.labels.table {
            let warnings = table.warnings.iter().take(WARNINGS_AN_OBJECT);
            let warnings = warnings.map(|w| (table.origin.clone(), w.row, w.to_string()));
            self.funcmap_warnings.extend(warnings);
        }
        let of = match &found.kernel {
            Some(kernel) => format!("the kernel {kernel}"),
            None => "an unknown kernel".to_owned(),
        };
        let reason = match &found.outcome {
            Outcome::Found => return,
            Outcome::Inferred => {
                return self.inferred_waves += if has_launches { waves } else { 0 };
            }
            Outcome::Missing => {
                format!("no funcmap was found for {of}; give its code object")
            }
            Outcome::Ambiguous([one, other]) => {
                format!("both {one} and {other} fit {of}; give only the one that ran")
            }
        };
        *self.unmatched.entry(reason).or_default() += waves;
    }

    /// How many waves had no funcmap, or two that differ.
    pub fn unnamed_waves(&self) -> u64 {
        self.unmatched.values().sum()
    }

    /// A sentence for each way in which the result falls short of the trace: a damaged file, waves
    /// without a funcmap, or a limit.
    pub fn failures(&self) -> Vec<String> {
        let unmatched = self.unmatched.iter().map(|(reason, &waves)| {
            format!("{} not named: {reason}", counted(waves, "wave is", "waves are"))
        });
        let too_deep = (self.too_deep_scopes > 0).then(|| {
            let scopes = counted(self.too_deep_scopes, "scope is", "scopes are");
            format!("{scopes} nested past the limit `marker_depth`, and charged to the one at it")
        });
        self.damaged_files.iter().cloned().chain(unmatched).chain(too_deep).collect()
    }

    /// A sentence for each other thing that the reader of the result should know.
    pub fn warnings(&self) -> Vec<String> {
        let rows =
            self.funcmap_warnings.iter().map(|(origin, _, text)| format!("{origin}: {text}"));
        let mut warnings = Vec::from_iter(rows);
        let mut warn = |count: u64, one, many, what| {
            warnings.extend((count > 0).then(|| format!("{} {what}", counted(count, one, many))));
        };
        let what = "no scope to end: the trace is unbalanced, or starts in the middle of a wave";
        warn(self.stray_exits, "exit has", "exits have", what);
        let what = "never closed: the trace is unbalanced or cut off, and time after a wave's last \
                    scope marker is not counted";
        warn(self.unclosed_scopes, "scope is", "scopes are", what);
        warn(self.cut_payloads, "payload is", "payloads are", "cut off");
        let what = "an id that is ambiguous between linked modules, shown as `a | b`";
        warn(self.ambiguous_markers, "marker has", "markers have", what);
        let unnamed = if self.unmatched.is_empty() { self.unnamed_markers } else { 0 };
        warn(unnamed, "marker has", "markers have", "no funcmap row, shown as `event#ID`");
        let what = "an inferred code object: occupancy.json does not name it, but only one fits";
        warn(self.inferred_waves, "wave has", "waves have", what);
        warnings
    }
}

fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
