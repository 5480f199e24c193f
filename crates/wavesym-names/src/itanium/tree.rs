//! A name that has been read. A part that it repeats is one node with several parents.

use alloc::vec::Vec;
use core::ops::Range;

/// A node's index in its [`Tree`].
pub(super) type Id = u32;
/// The empty text, which stands for any part that is absent.
pub(super) const NOTHING: Id = 0;

#[derive(Clone, Copy)]
pub(super) enum Node<'n> {
    Text(&'n str),
    Number(usize),
    /// Text in which `$0` stands for the first part, and `@0` for the same as an operand.
    Form(&'static str, [Id; 3]),
    /// A scope, and a name in it.
    Scoped(Id, Id),
    /// A name and its ABI tag.
    Tagged(Id, Id),
    /// A name and its list of arguments.
    Template(Id, Id),
    List(Items),
    /// The arguments for one variadic parameter.
    Pack(Items),
    /// A template's parameter, by number. Its meaning depends on the function that it is shown in.
    Parameter(usize),
    /// A pattern that is repeated for each element of a pack in it.
    Expansion(Id),
    /// An operand that takes a pack as a whole, even inside an expansion.
    Unexpanded(Id),
    /// An expression that needs no parentheses as an operand.
    Primary(Id),
    /// The type of an expression.
    Decltype(Id),
    /// A lambda's list of parameters, in which a template's parameter is an `auto`.
    Lambda(Id),
    /// What is pointed to, and the class if it is a member.
    Pointer(Id, Id),
    Reference {
        to: Id,
        is_rvalue: bool,
    },
    /// A type and the words after it.
    Qualified(Id, Id),
    /// Its element and its length.
    Array(Id, Id),
    Function {
        returns: Id,
        parameters: Id,
        qualifiers: Id,
    },
    /// A function's name and type, and the arguments that its template's parameters stand for.
    Encoding {
        name: Id,
        function: Id,
        arguments: Id,
        is_conversion: bool,
    },
}

/// The range of the tree's `items` that holds the ids of a list.
#[derive(Clone, Copy)]
pub(super) struct Items {
    start: u32,
    pub(super) count: u32,
}

pub(super) struct NodeSlot<'n> {
    pub(super) node: Node<'n>,
    /// Whether it has no [`Node::Parameter`] in it, and so reads the same wherever it is shown.
    pub(super) is_fixed: bool,
    /// Where in the output it has been printed, if it is fixed. That text is copied when the node
    /// is repeated.
    pub(super) printed: Range<u32>,
}

pub(super) struct Tree<'n> {
    slots: Vec<NodeSlot<'n>>,
    items: Vec<Id>,
}

impl Node<'_> {
    /// The node's children. The items of a list are not among them.
    #[inline(always)]
    pub(super) fn parts(self) -> [Id; 3] {
        match self {
            Self::Form(_, parts) => parts,
            Self::Function { returns, parameters, qualifiers } => [returns, parameters, qualifiers],
            Self::Scoped(a, b)
            | Self::Tagged(a, b)
            | Self::Template(a, b)
            | Self::Pointer(a, b)
            | Self::Qualified(a, b)
            | Self::Array(a, b)
            | Self::Encoding { name: a, function: b, .. } => [a, b, NOTHING],
            Self::Expansion(a)
            | Self::Unexpanded(a)
            | Self::Primary(a)
            | Self::Decltype(a)
            | Self::Reference { to: a, .. } => [a, NOTHING, NOTHING],
            // What a lambda's parameters mean does not depend on where it is.
            Self::Lambda(_)
            | Self::Text(_)
            | Self::Number(_)
            | Self::List(_)
            | Self::Pack(_)
            | Self::Parameter(_) => [NOTHING; 3],
        }
    }
}

impl<'n> Tree<'n> {
    pub(super) fn with_capacity(nodes: usize) -> Self {
        let mut tree = Self { slots: Vec::with_capacity(nodes), items: Vec::new() };
        tree.add(Node::Text(""));
        tree
    }

    #[inline(always)]
    pub(super) fn add(&mut self, node: Node<'n>) -> Id {
        let is_fixed = |&id: &Id| id == NOTHING || self.is_fixed(id);
        let is_fixed = match node {
            Node::Parameter(_) => false,
            Node::List(items) | Node::Pack(items) => self.items(items).iter().all(is_fixed),
            _ => node.parts().iter().all(is_fixed),
        };
        self.slots.push(NodeSlot { node, is_fixed, printed: 0..0 });
        self.slots.len() as Id - 1
    }

    pub(super) fn add_items(&mut self, ids: impl ExactSizeIterator<Item = Id>) -> Items {
        let items = Items { start: self.items.len() as u32, count: ids.len() as u32 };
        self.items.extend(ids);
        items
    }

    #[inline]
    pub(super) fn node(&self, id: Id) -> Node<'n> {
        self.slots.get(id as usize).map_or(Node::Text(""), |slot| slot.node)
    }

    #[inline]
    pub(super) fn slot(&mut self, id: Id) -> Option<&mut NodeSlot<'n>> {
        self.slots.get_mut(id as usize)
    }

    #[inline]
    pub(super) fn is_fixed(&self, id: Id) -> bool {
        self.slots.get(id as usize).is_some_and(|slot| slot.is_fixed)
    }

    #[inline]
    pub(super) fn items(&self, Items { start, count }: Items) -> &[Id] {
        self.items.get(start as usize..(start + count) as usize).unwrap_or_default()
    }
}
