//! Keeps each distinct thing once.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

/// Runs of items, laid end to end.
pub(super) struct Pool<T> {
    pub(super) items: Vec<T>,
    starts: HashMap<Vec<T>, usize>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { items: Vec::new(), starts: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> Pool<T> {
    /// Where the run starts.
    pub(super) fn run(&mut self, run: &[T]) -> usize {
        if let Some(&start) = self.starts.get(run) {
            return start;
        }
        self.starts.insert(run.to_vec(), self.items.len());
        self.items.extend_from_slice(run);
        self.items.len() - run.len()
    }

    /// Like [`run`](Self::run), for a short one, whose parts later runs may then share.
    pub(super) fn divisible_run(&mut self, run: &[T]) -> usize {
        let start = self.run(run);
        for length in 1..run.len() {
            for (offset, part) in run.windows(length).enumerate() {
                self.starts.entry(part.to_vec()).or_insert(start + offset);
            }
        }
        start
    }

    pub(super) fn one(&mut self, item: T) -> usize {
        self.run(&[item])
    }
}

impl Pool<u8> {
    /// A pool of these texts, each at an even offset. One that starts another takes no room.
    pub(super) fn sharing_prefixes<'t>(texts: impl Iterator<Item = &'t [u8]>) -> Self {
        let (mut pool, mut longer) = (Self::default(), &[][..]);
        for text in texts.collect::<BTreeSet<_>>().into_iter().rev() {
            if !longer.starts_with(text) {
                longer = text;
                pool.items.resize(pool.items.len().next_multiple_of(2), b' ');
            }
            let start = pool.run(longer);
            pool.starts.insert(text.to_vec(), start);
        }
        pool
    }

    /// The text as a Rust string, with room after its end for the printer's longest copy.
    pub(super) fn literal(&self) -> String {
        let padded = [&self.items[..], &[b' '; super::LONGEST_WORD]].concat();
        // A line that continues a string loses its leading spaces.
        let line = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes).replace('"', "\\\"");
            text.strip_prefix(' ').map_or(text.clone(), |rest| format!("\\x20{rest}"))
        };
        format!("\"\\\n{}\"", padded.chunks(96).map(line).collect::<Vec<_>>().join("\\\n"))
    }
}
