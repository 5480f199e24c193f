//! Own and total cycles for each stack of scopes.

use std::cmp::Reverse;
use std::io::{self, Write};

use foldhash::HashMap;
use wavesym::funcmap::Kind;

use super::replay::{Event, Mark};
use crate::export::folded;
use crate::intern::{Id, Map, Strings};

/// One stack of scopes in one kernel, or one point in such a stack.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stack<'a> {
    /// The kernel, if the trace tells.
    pub kernel: Option<&'a str>,
    /// The scopes, outermost first. With none, this is the kernel itself and `count` its waves.
    pub names: Vec<&'a str>,
    /// Whether the last name is a point, which has a count but no time.
    pub is_point: bool,
    /// The cycles spent in the last scope itself, summed over waves.
    pub cycles: u64,
    /// The same, with those of the scopes inside it.
    pub total_cycles: u64,
    /// How often it was entered.
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Name {
    Root,
    Kernel(Option<Id>),
    Scope(Id),
    Point(Id),
}

#[derive(Clone, Debug, Default)]
struct Node {
    cycles: u64,
    count: u64,
}

/// The tree of all stacks, summed over the waves whose [`Event`]s it is given.
#[derive(Clone, Debug)]
pub struct Stacks {
    /// Each node by its parent and name. The root is first, and a node comes after its parent.
    nodes: Map<(usize, Name), Node>,
    names: Strings,
    /// The child for each parent, marker id and whether that is a point, within this dispatch.
    shortcuts: HashMap<(usize, u32, bool), usize>,
    /// The demangled name of each label, by the hash of its name and its kind.
    labels: HashMap<(u64, Kind), Id>,
    kernel: usize,
    current: usize,
    since: i64,
}

impl Default for Stacks {
    fn default() -> Self {
        let nodes = Map::from_iter([((0, Name::Root), Node::default())]);
        let (names, shortcuts, labels) = Default::default();
        Self { nodes, names, shortcuts, labels, kernel: 0, current: 0, since: 0 }
    }
}

impl Stacks {
    /// Takes the next event of a replay.
    #[inline]
    pub fn add(&mut self, event: Event<'_>) {
        match event {
            Event::Dispatch { kernel, .. } => {
                self.shortcuts = HashMap::default();
                let name = Name::Kernel(kernel.map(|name| self.names.add(name)));
                self.kernel = self.child(0, name);
            }
            Event::Wave(_) => {
                self.current = self.kernel;
                self.nodes[self.kernel].count += 1;
            }
            Event::Enter(mark) => {
                self.charge(mark.time);
                self.current = self.count(&mark, false);
            }
            Event::Exit(time) => {
                self.charge(time);
                self.current = self.key(self.current).0;
            }
            Event::Point(mark) => _ = self.count(&mark, true),
        }
    }

    /// Gives the time up to `now` to the current stack, unless that is empty.
    #[inline]
    fn charge(&mut self, now: i64) {
        if self.current != self.kernel {
            let cycles = &mut self.nodes[self.current].cycles;
            *cycles = cycles.saturating_add(now.abs_diff(self.since));
        }
        self.since = now;
    }

    #[inline]
    fn count(&mut self, mark: &Mark<'_>, is_point: bool) -> usize {
        let key = (self.current, mark.id, is_point);
        let node = self.shortcuts.get(&key).copied().unwrap_or_else(|| {
            let mut add = || self.names.add(&mark.name());
            let name = match mark.label {
                Some(label) => {
                    *self.labels.entry((label.name_hash, label.kind)).or_insert_with(add)
                }
                None => add(),
            };
            let name = if is_point { Name::Point(name) } else { Name::Scope(name) };
            let node = self.child(self.current, name);
            self.shortcuts.insert(key, node);
            node
        });
        self.nodes[node].count += 1;
        node
    }

    fn child(&mut self, parent: usize, name: Name) -> usize {
        let entry = self.nodes.entry((parent, name));
        let node = entry.index();
        entry.or_default();
        node
    }

    /// A node's parent and name.
    #[inline]
    fn key(&self, node: usize) -> (usize, Name) {
        self.nodes.keys()[node]
    }

    /// Each node's cycles, with those of the nodes below it.
    fn totals(&self) -> Vec<u64> {
        let mut totals = Vec::from_iter(self.nodes.values().map(|node| node.cycles));
        for (node, &(parent, _)) in self.nodes.keys().enumerate().skip(1).rev() {
            totals[parent] = totals[parent].saturating_add(totals[node]);
        }
        totals
    }

    /// Every node but the root, in the order of [`tree`](Self::tree).
    fn depth_first(&self, totals: &[u64]) -> Vec<usize> {
        let mut children = Vec::from_iter(1..self.nodes.len());
        children.sort_by_key(|&node| {
            let (parent, name) = self.key(node);
            (parent, Reverse(totals[node]), matches!(name, Name::Point(_)), self.text(name))
        });
        let mut order = Vec::new();
        let mut pending = vec![0];
        while let Some(parent) = pending.pop() {
            order.extend((parent > 0).then_some(parent));
            let rest = &children[children.partition_point(|&node| self.key(node).0 < parent)..];
            pending.extend(
                rest[..rest.partition_point(|&node| self.key(node).0 == parent)].iter().rev(),
            );
        }
        order
    }

    fn text(&self, name: Name) -> Option<&str> {
        match name {
            Name::Root | Name::Kernel(None) => None,
            Name::Kernel(Some(id)) | Name::Scope(id) | Name::Point(id) => Some(&self.names[id]),
        }
    }

    fn stack(&self, node: usize, totals: &[u64]) -> Stack<'_> {
        let mut names = Vec::new();
        let (mut parent, mut name) = self.key(node);
        let is_point = matches!(name, Name::Point(_));
        while let Name::Scope(id) | Name::Point(id) = name {
            names.push(&self.names[id]);
            (parent, name) = self.key(parent);
        }
        names.reverse();
        let Node { cycles, count } = self.nodes[node];
        Stack {
            kernel: self.text(name),
            names,
            is_point,
            cycles,
            total_cycles: totals[node],
            count,
        }
    }

    /// The tree, depth first: each kernel and scope before what is in it, the costliest first.
    pub fn tree(&self) -> impl Iterator<Item = Stack<'_>> {
        let totals = self.totals();
        self.depth_first(&totals).into_iter().map(move |node| self.stack(node, &totals))
    }

    /// Writes a line for each stack that has cycles of its own, for flame graph tools. It starts
    /// with the kernel, where the trace tells.
    pub fn write_folded(&self, mut out: impl Write) -> io::Result<()> {
        self.tree().filter(|stack| stack.cycles > 0).try_for_each(|stack| {
            folded::write_line(&mut out, stack.kernel.into_iter().chain(stack.names), stack.cycles)
        })
    }

    /// Each stack of scopes summed over the kernels, with each kernel's part; most own cycles
    /// first. The sum names a kernel only if there is just one.
    pub fn across_kernels(&self) -> impl Iterator<Item = (Stack<'_>, Vec<Stack<'_>>)> {
        let totals = self.totals();
        // Stacks can be many and deep, so each stays a node's index until it is yielded.
        let mut groups = Map::<_, Vec<_>>::default();
        let mut group_of = vec![None; self.nodes.len()];
        for node in self.depth_first(&totals) {
            if let (parent, Name::Scope(name)) = self.key(node) {
                let group = groups.entry((group_of[parent], name));
                group_of[node] = Some(group.index());
                group.or_default().push(node);
            }
        }
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort_by_cached_key(|nodes| Reverse(sum(nodes, |&node| self.nodes[node].cycles)));
        groups.into_iter().map(move |nodes| {
            let parts = Vec::from_iter(nodes.into_iter().map(|node| self.stack(node, &totals)));
            let whole = Stack {
                kernel: parts[0].kernel.filter(|_| parts.len() == 1),
                cycles: sum(&parts, |part| part.cycles),
                total_cycles: sum(&parts, |part| part.total_cycles),
                count: sum(&parts, |part| part.count),
                ..parts[0].clone()
            };
            (whole, parts)
        })
    }
}

fn sum<T>(parts: &[T], of: impl Fn(&T) -> u64) -> u64 {
    parts.iter().map(of).fold(0, u64::saturating_add)
}

impl Stack<'_> {
    /// Whether this ends in a scope, and so is neither a kernel nor a point.
    pub fn is_scope(&self) -> bool {
        !self.is_point && !self.names.is_empty()
    }
}
