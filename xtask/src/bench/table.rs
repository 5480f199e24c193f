//! The results, as Markdown.

use std::sync::Once;

use super::Cost;

/// Prints rows as they come, and its heading before the first.
pub(super) struct Table {
    title: &'static str,
    /// Only commands are run cold.
    has_cold: bool,
    heading: Once,
}

impl Table {
    pub(super) fn new(title: &'static str, has_cold: bool) -> Self {
        Self { title, has_cold, heading: Once::new() }
    }

    /// The ratios say how many times faster wavesym is.
    pub(super) fn row(&self, case: &str, ours: Cost, peer: Option<(&str, Cost)>) {
        self.heading.call_once(|| {
            println!("\n## {}\n", self.title);
            self.print([
                "case", "wavesym", "cold", "memory", "peer", "time", "cold", "memory", "ratio",
                "cold",
            ]);
            self.print(["---", "--:", "--:", "--:", "---", "--:", "--:", "--:", "--:", "--:"]);
        });
        let [warm, cold, memory] = cells(ours);
        let Some((peer, theirs)) = peer else {
            return self.print([case, &warm, &cold, &memory, "", "", "", "", "", ""]);
        };
        let [peer_warm, peer_cold, peer_memory] = cells(theirs);
        let ratio = format!("{:.1}", theirs.seconds / ours.seconds);
        let cold_ratio = match (ours.cold_seconds, theirs.cold_seconds) {
            (Some(ours), Some(theirs)) => format!("{:.1}", theirs / ours),
            (Some(ours), None) => format!("≥ {:.1}", theirs.seconds / ours),
            (None, _) => String::new(),
        };
        self.print([
            case,
            &warm,
            &cold,
            &memory,
            peer,
            &peer_warm,
            &peer_cold,
            &peer_memory,
            &ratio,
            &cold_ratio,
        ]);
    }

    fn print(&self, cells: [&str; 10]) {
        const COLD: [usize; 3] = [2, 6, 9];
        let cells = (0..).zip(cells).filter(|(column, _)| self.has_cold || !COLD.contains(column));
        println!("| {} |", Vec::from_iter(cells.map(|(_, cell)| cell)).join(" | "));
    }
}

fn cells(Cost { seconds, cold_seconds, memory }: Cost) -> [String; 3] {
    let memory = memory.map(|bytes| format!("{:.1} MB", bytes as f64 / 1e6));
    [Some(duration(seconds)), cold_seconds.map(duration), memory].map(Option::unwrap_or_default)
}

/// With three digits.
fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) =
        units.into_iter().find(|(scale, _)| seconds >= *scale).unwrap_or((1e-9, "ns"));
    let time = seconds / scale;
    let decimals = usize::from(time < 100.0) + usize::from(time < 10.0);
    format!("{time:.decimals$} {unit}")
}
