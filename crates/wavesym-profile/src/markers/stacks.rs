//! Own and total cycles for each stack of scopes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use foldhash::HashMap;

use super::replay::{Event, Mark};
use crate::export::folded;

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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Kernel(Option<String>),
    Scope(String),
    Point(String),
}

#[derive(Clone, Debug, Default)]
struct Node {
    parent: usize,
    children: BTreeMap<Name, usize>,
    cycles: u64,
    count: u64,
}

/// The tree of all stacks, summed over the waves whose [`Event`]s it is given.
#[derive(Clone, Debug)]
pub struct Stacks {
    /// The root, whose children are the kernels; then every node after its parent.
    nodes: Vec<Node>,
    /// Saves looking a child up by name: its parent, its id in this dispatch, and if it is a point.
    shortcuts: HashMap<(usize, u32, bool), usize>,
    kernel: usize,
    current: usize,
    since: i64,
}

impl Default for Stacks {
    fn default() -> Self {
        let nodes = vec![Node::default()];
        Self { nodes, shortcuts: HashMap::default(), kernel: 0, current: 0, since: 0 }
    }
}

impl Stacks {
    /// Takes the next event of a replay.
    #[inline]
    pub fn add(&mut self, event: Event<'_>) {
        match event {
            Event::Dispatch { kernel, .. } => {
                self.shortcuts = HashMap::default();
                self.kernel = self.child(0, Name::Kernel(kernel.map(str::to_owned)));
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
                self.current = self.nodes[self.current].parent;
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
            let name = if is_point { Name::Point } else { Name::Scope }(mark.name().into_owned());
            let node = self.child(self.current, name);
            self.shortcuts.insert(key, node);
            node
        });
        self.nodes[node].count += 1;
        node
    }

    fn child(&mut self, parent: usize, name: Name) -> usize {
        let new = self.nodes.len();
        let node = *self.nodes[parent].children.entry(name).or_insert(new);
        if node == new {
            self.nodes.push(Node { parent, ..Node::default() });
        }
        node
    }

    /// The tree, depth first: each kernel and scope before what is in it, the costliest first.
    pub fn tree(&self) -> impl Iterator<Item = Stack<'_>> {
        let mut totals: Vec<u64> = self.nodes.iter().map(|node| node.cycles).collect();
        for (index, node) in self.nodes.iter().enumerate().skip(1).rev() {
            totals[node.parent] = totals[node.parent].saturating_add(totals[index]);
        }
        let mut pending = Vec::new();
        let (mut kernel, mut names, mut opened) = (None, Vec::new(), 0);
        std::iter::from_fn(move || {
            let mut children: Vec<_> = self.nodes[opened].children.iter().collect();
            children.sort_by_key(|&(_, &child)| Reverse(totals[child]));
            pending.extend(children.into_iter().rev().map(|(name, &at)| (name, at, names.len())));

            let (name, index, depth) = pending.pop()?;
            opened = index;
            names.truncate(depth);
            match name {
                Name::Kernel(name) => kernel = name.as_deref(),
                Name::Scope(name) | Name::Point(name) => names.push(name.as_str()),
            }
            let Node { cycles, count, .. } = self.nodes[index];
            let (is_point, total_cycles) = (matches!(name, Name::Point(_)), totals[index]);
            Some(Stack { kernel, names: names.clone(), is_point, cycles, total_cycles, count })
        })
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
    pub fn across_kernels(&self) -> Vec<(Stack<'_>, Vec<Stack<'_>>)> {
        let mut stacks: Vec<_> = self.tree().filter(Stack::is_scope).collect();
        stacks.sort_by(|a, b| a.names.cmp(&b.names));
        let sum = |parts: &[Stack<'_>], of: fn(&Stack<'_>) -> u64| {
            parts.iter().map(of).fold(0, u64::saturating_add)
        };
        let merged = stacks.chunk_by(|a, b| a.names == b.names).map(|parts| {
            let whole = Stack {
                kernel: parts[0].kernel.filter(|_| parts.len() == 1),
                cycles: sum(parts, |part| part.cycles),
                total_cycles: sum(parts, |part| part.total_cycles),
                count: sum(parts, |part| part.count),
                ..parts[0].clone()
            };
            (whole, parts.to_vec())
        });
        let mut merged: Vec<_> = merged.collect();
        merged.sort_by_key(|(whole, _)| Reverse(whole.cycles));
        merged
    }
}

impl Stack<'_> {
    /// Whether this ends in a scope, and so is neither a kernel nor a point.
    pub fn is_scope(&self) -> bool {
        !self.is_point && !self.names.is_empty()
    }
}
