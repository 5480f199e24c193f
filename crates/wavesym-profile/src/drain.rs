//! Turns one large table into another in little more memory than one of them takes.

use crate::intern::Map;

/// The items from last to first. Their memory is given back as they go.
pub(crate) fn vector<T>(mut items: Vec<T>) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || {
        if has_slack(items.len(), items.capacity()) {
            items.shrink_to_fit();
        }
        items.pop()
    })
}

/// The same for a map.
pub(crate) fn map<K, V>(mut entries: Map<K, V>) -> impl Iterator<Item = (K, V)> {
    std::iter::from_fn(move || {
        if has_slack(entries.len(), entries.capacity()) {
            entries.shrink_to_fit();
        }
        entries.pop()
    })
}

/// Shrinking may copy, so it waits until it saves a fixed share.
fn has_slack(length: usize, capacity: usize) -> bool {
    capacity - length > (length / 8).max(1 << 15)
}
