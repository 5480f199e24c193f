//! Writes a tree out. Each method gives `None` if the name is too long, too deep or makes no sense.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;

use super::tree::{Id, Items, NOTHING, Node, Tree};

/// How deeply nodes may lie in each other. By repeating its parts, a name nests deeper than it is written.
const MAX_DEPTH: u16 = 384;

/// Appends `root` to `out`, unless that takes more than `limit` bytes, or about as many steps.
pub(super) fn print(tree: Tree, root: Id, out: String, limit: usize) -> Option<String> {
    let mut printer = Printer {
        tree,
        out,
        limit,
        steps_left: limit.saturating_add(256),
        depth: 0,
        templates: Vec::new(),
    };
    printer.print(Cursor { id: root, template: None, element: None, is_in_lambda: false })?;
    Some(printer.out)
}

struct Printer<'n> {
    tree: Tree<'n>,
    out: String,
    limit: usize,
    /// Empty packs take steps and write nothing.
    steps_left: usize,
    depth: u16,
    /// The arguments of each function template that was entered, and the template around it.
    templates: Vec<(Items, Option<u32>)>,
}

/// A node, and what its template parameters mean where it is being shown.
#[derive(Clone, Copy)]
struct Cursor {
    id: Id,
    template: Option<u32>,
    /// Which element of each pack is meant, inside an expansion.
    element: Option<u32>,
    is_in_lambda: bool,
}

impl Cursor {
    fn at(self, id: Id) -> Self {
        Self { id, ..self }
    }
}

impl<'n> Printer<'n> {
    #[inline]
    fn push(&mut self, text: &str) -> Option<()> {
        (self.out.len() + text.len() <= self.limit).then(|| self.out.push_str(text))
    }

    #[inline]
    fn step(&mut self) -> Option<()> {
        self.steps_left.checked_sub(1).map(|left| self.steps_left = left)
    }

    #[inline]
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.step()?;
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        let value = work(self);
        self.depth -= 1;
        value
    }

    /// Enters a function template, and gives the cursors for printing its name and its type.
    fn enter(&mut self, cursor: Cursor, arguments: Id, is_conversion: bool) -> [Cursor; 2] {
        let Node::List(arguments) = self.tree.node(arguments) else { return [cursor; 2] };
        let template = Some(self.templates.len() as u32);
        self.templates.push((arguments, cursor.template));
        let inside = Cursor { id: cursor.id, template, element: None, is_in_lambda: false };
        [if is_conversion { inside } else { cursor }, inside]
    }

    /// The argument that a template's parameter stands for; any other node stands for itself.
    #[inline(always)]
    fn resolve(&mut self, mut cursor: Cursor) -> Option<(Cursor, Node<'n>)> {
        self.step()?;
        while let (Node::Parameter(index), false) = (self.tree.node(cursor.id), cursor.is_in_lambda)
        {
            self.step()?;
            let &(arguments, outer) = self.templates.get(cursor.template? as usize)?;
            let mut id = *self.tree.items(arguments).get(index)?;
            if let (Node::Pack(elements), Some(element)) = (self.tree.node(id), cursor.element) {
                id = *self.tree.items(elements).get(element as usize)?;
            }
            cursor = Cursor { id, template: outer, element: None, is_in_lambda: false };
        }
        Some((cursor, self.tree.node(cursor.id)))
    }

    #[inline(always)]
    fn print(&mut self, cursor: Cursor) -> Option<()> {
        match self.tree.node(cursor.id) {
            Node::Text(text) => self.step().and_then(|()| self.push(text)),
            _ => self.compound(cursor),
        }
    }

    fn compound(&mut self, cursor: Cursor) -> Option<()> {
        let (cursor, _) = self.resolve(cursor)?;
        let printed = &self.tree.slot(cursor.id)?.printed;
        let printed = printed.start as usize..printed.end as usize;
        let start = self.out.len();
        if !printed.is_empty() {
            return (start + printed.len() <= self.limit)
                .then(|| self.out.extend_from_within(printed));
        }
        self.nested(|printer| printer.print_anew(cursor))?;
        let slot = self.tree.slot(cursor.id)?;
        if slot.is_fixed {
            slot.printed = start as u32..self.out.len() as u32;
        }
        Some(())
    }

    fn print_anew(&mut self, cursor: Cursor) -> Option<()> {
        match self.tree.node(cursor.id) {
            Node::Text(text) => self.push(text),
            Node::Number(number) => self.number("", number),
            Node::Parameter(index) => self.number("auto:", index + 1),
            Node::Form(form, parts) => self.form(cursor, form, parts),
            Node::Tagged(name, tag) => self.form(cursor, "$0[abi:$1]", [name, tag, NOTHING]),
            Node::Scoped(scope, name) => {
                self.print(cursor.at(scope))?;
                self.push("::")?;
                self.print(cursor.at(name))
            }
            Node::Template(name, arguments) => {
                self.print(cursor.at(name))?;
                self.push(if self.out.ends_with('<') { " <" } else { "<" })?;
                self.print(cursor.at(arguments))?;
                self.push(if self.out.ends_with('>') { " >" } else { ">" })
            }
            Node::List(items) | Node::Pack(items) => self.list(items.count, |tree, index| {
                Some(cursor.at(*tree.items(items).get(index as usize)?))
            }),
            Node::Expansion(pattern) => match self.pack_length(cursor.at(pattern))? {
                Some(length) => self.list(length, |_, index| {
                    Some(Cursor { id: pattern, element: Some(index), ..cursor })
                }),
                None => self.form(cursor, "@0...", [pattern, NOTHING, NOTHING]),
            },
            Node::Unexpanded(id) => self.print(Cursor { id, element: None, ..cursor }),
            Node::Primary(id) => self.print(cursor.at(id)),
            Node::Decltype(id) => self.form(cursor, "decltype ($0)", [id, NOTHING, NOTHING]),
            Node::Lambda(id) => self.print(Cursor { id, is_in_lambda: true, ..cursor }),
            Node::Encoding { name, function, arguments, is_conversion } => {
                let [outside, inside] = self.enter(cursor, arguments, is_conversion);
                self.before(inside.at(function))?;
                self.print(outside.at(name))?;
                self.after(inside.at(function))
            }
            Node::Pointer(..)
            | Node::Reference { .. }
            | Node::Qualified(..)
            | Node::Array(..)
            | Node::Function { .. } => self.before(cursor).and_then(|_| self.after(cursor)),
        }
    }

    fn number(&mut self, before: &str, number: usize) -> Option<()> {
        write!(self.out, "{before}{number}").ok().and_then(|()| self.push(""))
    }

    fn form(&mut self, cursor: Cursor, mut form: &str, parts: [Id; 3]) -> Option<()> {
        while let Some(at) = form.bytes().position(|byte| matches!(byte, b'$' | b'@')) {
            let &[sign, digit] = form.as_bytes().get(at..)?.first_chunk()?;
            let part = *parts.get(usize::from(digit - b'0'))?;
            let is_enclosed = sign == b'@' && !self.is_one_word(part);
            self.push(form.get(..at)?)?;
            self.push(if is_enclosed { "(" } else { "" })?;
            self.print(cursor.at(part))?;
            self.push(if is_enclosed { ")" } else { "" })?;
            form = form.get(at + 2..)?;
        }
        self.push(form)
    }

    /// Whether an operand needs no parentheses.
    fn is_one_word(&self, id: Id) -> bool {
        matches!(self.tree.node(id), Node::Text(_) | Node::Scoped(..) | Node::Primary(_))
    }

    /// Prints items with commas between them, and leaves out empty packs.
    fn list(&mut self, count: u32, item: impl Fn(&Tree, u32) -> Option<Cursor>) -> Option<()> {
        let start = self.out.len();
        for index in 0..count {
            let end = self.out.len();
            self.push(if end > start { ", " } else { "" })?;
            let item_start = self.out.len();
            self.print(item(&self.tree, index)?)?;
            if self.out.len() == item_start {
                self.out.truncate(end);
            }
        }
        Some(())
    }

    /// The length of the first pack that a pattern names, if it names one.
    fn pack_length(&mut self, cursor: Cursor) -> Option<Option<u32>> {
        self.nested(|printer| {
            let (count, items, parts) = match printer.tree.node(cursor.id) {
                _ if printer.tree.is_fixed(cursor.id) => return Some(None),
                Node::Expansion(_) | Node::Unexpanded(_) | Node::Encoding { .. } => {
                    return Some(None);
                }
                Node::Parameter(_) => {
                    let (_, node) = printer.resolve(Cursor { element: None, ..cursor })?;
                    return Some(if let Node::Pack(items) = node {
                        Some(items.count)
                    } else {
                        None
                    });
                }
                Node::List(items) | Node::Pack(items) => (items.count, Some(items), [NOTHING; 3]),
                node => (3, None, node.parts()),
            };
            for index in 0..count as usize {
                let id = *items.map_or(&parts[..], |items| printer.tree.items(items)).get(index)?;
                if let length @ Some(_) = printer.pack_length(cursor.at(id))? {
                    return Some(length);
                }
            }
            Some(None)
        })
    }

    /// The part of a type that comes before the name that it declares: `void (*` of `void (*f)(int)`.
    /// Tells whether that leaves a parenthesis open.
    fn before(&mut self, cursor: Cursor) -> Option<bool> {
        self.nested(|printer| match printer.resolve(cursor)? {
            (cursor, Node::Pointer(_, class)) if class != NOTHING => {
                let is_open = printer.open(cursor)?;
                printer.push(if printer.out.ends_with('(') { "" } else { " " })?;
                printer.form(cursor, "$0::*", [class, NOTHING, NOTHING]).map(|()| is_open)
            }
            (cursor, Node::Pointer(..) | Node::Reference { .. }) => {
                let is_open = printer.open(cursor)?;
                let (_, sign) = printer.target(cursor)?;
                printer.push(sign).map(|()| is_open)
            }
            (cursor, Node::Qualified(inner, words)) => {
                let is_open = printer.before(cursor.at(inner))?;
                // An argument that is `const` already is not made so twice.
                match printer.tree.node(words) {
                    Node::Text(words) if printer.out.ends_with(words) => Some(is_open),
                    _ => printer.print(cursor.at(words)).map(|()| is_open),
                }
            }
            (cursor, Node::Array(element, _)) => printer.before(cursor.at(element)),
            (cursor, Node::Function { returns, .. }) => {
                let is_open = printer.before(cursor.at(returns))?;
                printer.push(if is_open || returns == NOTHING { "" } else { " " }).map(|()| is_open)
            }
            (cursor, _) => printer.print(cursor).map(|()| false),
        })
    }

    /// The rest of that type.
    fn after(&mut self, cursor: Cursor) -> Option<()> {
        self.nested(|printer| match printer.resolve(cursor)? {
            (cursor, Node::Pointer(..) | Node::Reference { .. }) => {
                let (target, _) = printer.target(cursor)?;
                let is_enclosed = printer.opening(target)?.is_some();
                printer.push(if is_enclosed { ")" } else { "" })?;
                printer.after(target)
            }
            (cursor, Node::Qualified(inner, _)) => printer.after(cursor.at(inner)),
            (cursor, Node::Array(element, length)) => {
                let form = if printer.out.ends_with(']') { "[$0]" } else { " [$0]" };
                printer.form(cursor, form, [length, NOTHING, NOTHING])?;
                printer.after(cursor.at(element))
            }
            (cursor, Node::Function { returns, parameters, qualifiers }) => {
                printer.form(cursor, "($0)$1", [parameters, qualifiers, NOTHING])?;
                printer.after(cursor.at(returns))
            }
            _ => Some(()),
        })
    }

    /// All that comes [before](Self::before) the sign of a pointer or a reference.
    fn open(&mut self, pointer: Cursor) -> Option<bool> {
        let (target, _) = self.target(pointer)?;
        let is_open = self.before(target)?;
        let opening = self.opening(target)?;
        self.push(opening.unwrap_or_default()).map(|()| is_open || opening.is_some())
    }

    /// What a pointer or a reference leads to, and its sign. A reference to a reference is one.
    fn target(&mut self, pointer: Cursor) -> Option<(Cursor, &'static str)> {
        if let Node::Pointer(to, _) = self.tree.node(pointer.id) {
            return Some((pointer.at(to), "*"));
        }
        let mut target = pointer;
        let mut sign = "&&";
        while let (cursor, Node::Reference { to, is_rvalue }) = self.resolve(target)? {
            target = cursor.at(to);
            sign = if is_rvalue { sign } else { "&" };
        }
        Some((target, sign))
    }

    /// The parenthesis that a pointer to `target` stands in, if that is a function or an array.
    fn opening(&mut self, mut target: Cursor) -> Option<Option<&'static str>> {
        loop {
            match self.resolve(target)? {
                (cursor, Node::Qualified(inner, _)) => target = cursor.at(inner),
                (_, Node::Function { .. }) => return Some(Some("(")),
                (_, Node::Array(..)) => return Some(Some(" (")),
                _ => return Some(None),
            }
        }
    }
}
