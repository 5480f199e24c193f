//! The parser's state, and the helpers that all its rules use. Each method gives `None` if the name
//! is malformed.

use alloc::vec::Vec;

use super::tree::{Id, Items, NOTHING, Node, Tree};

/// How deeply types, arguments and expressions may nest. Real names reach about a third of it.
const MAX_DEPTH: u8 = 128;

/// The two ways in which compilers mangle a member of a class that is not yet known. They number
/// what follows differently, and a name that reads both ways is taken for Clang's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Compiler {
    /// `sr1AE1b`
    Clang,
    /// `sr1A1b`, in which the class is a type that can be repeated.
    Gcc,
}

pub(super) struct Reader<'n> {
    pub(super) rest: &'n str,
    pub(super) tree: Tree<'n>,
    pub(super) compiler: Compiler,
    /// What `S_`, `S0_` and so on repeat.
    substitutions: Vec<Id>,
    /// The items so far of each list that is being read.
    pending: Vec<Id>,
    depth: u8,
    /// Whether the arguments after a `T_` are those of the conversion operator whose type it is in.
    pub(super) is_converting: bool,
}

impl<'n> Reader<'n> {
    /// The tree of all that follows `_Z`, and its root. A signature that is not wanted is not read.
    pub(super) fn read(
        name: &'n str,
        compiler: Compiler,
        with_signature: bool,
    ) -> Option<(Tree<'n>, Id)> {
        let mut reader = Self {
            rest: name,
            tree: Tree::with_capacity(16 + name.len() / 3),
            compiler,
            substitutions: Vec::with_capacity(32),
            pending: Vec::with_capacity(32),
            depth: 0,
            is_converting: false,
        };
        if !with_signature && !reader.is_at_special() {
            return reader.bare_name().map(|root| (reader.tree, root));
        }
        let root = reader.encoding(true)?;
        reader.rest.is_empty().then_some((reader.tree, root))
    }

    /// The next two bytes, with NUL past the end.
    #[inline]
    pub(super) fn peek(&self) -> [u8; 2] {
        match *self.rest.as_bytes() {
            [first, second, ..] => [first, second],
            [first] => [first, 0],
            [] => [0; 2],
        }
    }

    #[inline]
    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    #[inline]
    pub(super) fn expect(&mut self, prefix: &str) -> Option<()> {
        self.eat(prefix).then_some(())
    }

    #[inline]
    pub(super) fn take(&mut self, length: usize) -> Option<&'n str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }

    #[inline]
    pub(super) fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'n str {
        self.take(self.rest.bytes().take_while(wanted).count()).unwrap_or_default()
    }

    #[inline]
    pub(super) fn digits(&mut self) -> &'n str {
        self.take_while(u8::is_ascii_digit)
    }

    /// The number in `_`, `0_`, `1_` and so on, counted from 0.
    #[inline]
    pub(super) fn index(&mut self, radix: u32) -> Option<usize> {
        let digits = self.take_while(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        self.expect("_")?;
        match digits {
            "" => Some(0),
            _ => Some(usize::from(u16::from_str_radix(digits, radix).ok()?) + 1),
        }
    }

    /// The same number counted from 1, as a node.
    pub(super) fn ordinal(&mut self) -> Option<Id> {
        let index = self.index(10)?;
        self.add(Node::Number(index + 1))
    }

    #[inline(always)]
    pub(super) fn add(&mut self, node: Node<'n>) -> Option<Id> {
        Some(self.tree.add(node))
    }

    #[inline]
    pub(super) fn text(&mut self, text: &'n str) -> Id {
        if text.is_empty() { NOTHING } else { self.tree.add(Node::Text(text)) }
    }

    pub(super) fn form(&mut self, form: &'static str, parts: &[Id]) -> Option<Id> {
        let parts = [0, 1, 2].map(|n| parts.get(n).copied().unwrap_or(NOTHING));
        self.add(Node::Form(form, parts))
    }

    /// A form of the one part that `read` gives.
    pub(super) fn wrap(&mut self, form: &'static str, read: Read<'n>) -> Option<Id> {
        let part = read(self)?;
        self.form(form, &[part])
    }

    /// Lets a later `S_` repeat `id`.
    #[inline]
    pub(super) fn add_substitution(&mut self, id: Id) -> Id {
        self.substitutions.push(id);
        id
    }

    /// Reads the number after an `S`, and gives the earlier part that it refers to.
    #[inline]
    pub(super) fn back_reference(&mut self) -> Option<Id> {
        let index = self.index(36)?;
        self.substitutions.get(index).copied()
    }

    /// Limits the depth of recursion. Every cycle of the grammar passes through this.
    #[inline]
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// Reads with [`is_converting`](Self::is_converting) set as given.
    #[inline]
    pub(super) fn converting<T>(
        &mut self,
        is_converting: bool,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = core::mem::replace(&mut self.is_converting, is_converting);
        let value = read(self);
        self.is_converting = outer;
        value
    }

    /// Calls `read` until `is_done`, and gives the items that it read.
    #[inline]
    pub(super) fn items(
        &mut self,
        is_done: impl Fn(&mut Self) -> bool,
        read: impl Fn(&mut Self) -> Option<Id>,
    ) -> Option<Items> {
        let start = self.pending.len();
        while !is_done(self) {
            let item = read(self)?;
            self.pending.push(item);
        }
        Some(self.tree.add_items(self.pending.drain(start..)))
    }

    /// A list of what `read` gives up to `end`, which is taken too.
    pub(super) fn list(&mut self, end: &str, read: Read<'n>) -> Option<Id> {
        let items = self.items(|reader| reader.eat(end), read)?;
        self.add(Node::List(items))
    }
}

/// One of the methods that read a part.
pub(super) type Read<'n> = fn(&mut Reader<'n>) -> Option<Id>;
