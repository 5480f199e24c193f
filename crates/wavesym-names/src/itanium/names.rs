//! The names of functions, variables and classes.

use super::reader::Reader;
use super::tree::{Id, NOTHING, Node};

/// What the compiler makes for a type or for a variable: its code, and its text.
const FOR_TYPES: [(&str, &str); 4] = [
    ("TV", "vtable for $0"),
    ("TT", "VTT for $0"),
    ("TI", "typeinfo for $0"),
    ("TS", "typeinfo name for $0"),
];
const FOR_VARIABLES: [(&str, &str); 3] = [
    ("GV", "guard variable for $0"),
    ("TH", "TLS init function for $0"),
    ("TW", "TLS wrapper function for $0"),
];

/// The classes of `std` that are mangled as one letter: the letter, their name, their template's
/// name and its arguments.
const ABBREVIATIONS: [(&str, &str, &str, &str); 6] = [
    ("a", "allocator", "allocator", ""),
    ("b", "basic_string", "basic_string", ""),
    ("s", "string", "basic_string", "char, std::char_traits<char>, std::allocator<char>"),
    ("i", "istream", "basic_istream", "char, std::char_traits<char>"),
    ("o", "ostream", "basic_ostream", "char, std::char_traits<char>"),
    ("d", "iostream", "basic_iostream", "char, std::char_traits<char>"),
];

/// A name, and what it tells of the function that it may name.
#[derive(Clone, Copy, Default)]
pub(super) struct Name {
    pub(super) id: Id,
    /// The template arguments that it ends in.
    arguments: Id,
    /// The qualifiers of a member function, such as `const`.
    qualifiers: Id,
    role: Role,
}

/// Constructors, destructors and conversions have no return type.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Role {
    #[default]
    Ordinary,
    CtorOrDtor,
    Conversion,
}

impl Reader<'_> {
    /// A function with its type, a variable, or something that the compiler made for one.
    pub(super) fn encoding(&mut self, shows_return_type: bool) -> Option<Id> {
        self.nested(|reader| match reader.is_at_special() {
            true => reader.special(),
            false => reader.function_or_variable(shows_return_type),
        })
    }

    pub(super) fn is_at_special(&self) -> bool {
        self.rest.starts_with(['T', 'G'])
    }

    /// A function or a variable, without the type that may follow.
    pub(super) fn bare_name(&mut self) -> Option<Id> {
        let name = self.name()?;
        self.declared(name, NOTHING)
    }

    fn declared(&mut self, Name { id, arguments, role, .. }: Name, function: Id) -> Option<Id> {
        self.add(Node::Encoding {
            name: id,
            function,
            arguments,
            is_conversion: role == Role::Conversion,
        })
    }

    fn function_or_variable(&mut self, shows_return_type: bool) -> Option<Id> {
        let name @ Name { arguments, mut qualifiers, role, .. } = self.name()?;
        if let [0 | b'E', _] = self.peek() {
            return Some(name.id);
        }
        if self.eat("Ua9enable_if") {
            let conditions = self.arguments()?;
            qualifiers = self.form("$0 [enable_if:$1]", &[qualifiers, conditions])?;
        }
        let has_return_type = arguments != NOTHING && role == Role::Ordinary;
        let returns = if has_return_type { self.any_type()? } else { NOTHING };
        let returns = if shows_return_type { returns } else { NOTHING };
        let parameters = self.parameters()?;
        self.constraint()?;
        let function = self.add(Node::Function { returns, parameters, qualifiers })?;
        self.declared(name, function)
    }

    fn special(&mut self) -> Option<Id> {
        if let Some((_, form)) = FOR_TYPES.iter().find(|(code, _)| self.eat(code)) {
            return self.wrap(form, Self::any_type);
        }
        if let Some((_, form)) = FOR_VARIABLES.iter().find(|(code, _)| self.eat(code)) {
            return self.wrap(form, |reader| Some(reader.name()?.id));
        }
        let form = match self.take(2)? {
            "Th" => self.offsets(1).map(|()| "non-virtual thunk to $0")?,
            "Tv" => self.offsets(2).map(|()| "virtual thunk to $0")?,
            "Tc" => {
                for _ in 0..2 {
                    let count = if self.take(1)? == "v" { 2 } else { 1 };
                    self.offsets(count)?;
                }
                "covariant return thunk to $0"
            }
            "GT" if self.eat("t") => "transaction clone for $0",
            "GT" if self.eat("n") => "non-transaction clone for $0",
            "TA" => return self.wrap("template parameter object for $0", Self::argument),
            "TC" => {
                let parts = [self.any_type()?, self.offsets(1).and_then(|()| self.any_type())?];
                return self.form("construction vtable for $1-in-$0", &parts);
            }
            "GR" => {
                let name = self.name()?.id;
                let number = self.index(36).unwrap_or(0);
                let number = self.add(Node::Number(number))?;
                return self.form("reference temporary #$1 for $0", &[name, number]);
            }
            _ => return None,
        };
        self.wrap(form, |reader| reader.encoding(true))
    }

    /// Skips a thunk's offsets, which are not shown.
    fn offsets(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| {
            self.eat("n");
            self.digits();
            self.expect("_")
        })
    }

    pub(super) fn name(&mut self) -> Option<Name> {
        if self.eat("N") {
            return self.nested_name();
        }
        if self.eat("Z") {
            return self.nested(Self::local_name);
        }
        let name = if self.eat("St") {
            let std = self.text("std");
            self.member(std)?
        } else if self.eat("S") {
            let id = self.substitution()?;
            return self.with_arguments(Name { id, ..Name::default() });
        } else {
            self.member(NOTHING)?
        };
        if self.rest.starts_with('I') {
            self.add_substitution(name.id);
        }
        self.with_arguments(name)
    }

    /// `name`, with the template arguments that may follow.
    #[inline]
    fn with_arguments(&mut self, name: Name) -> Option<Name> {
        if !self.rest.starts_with('I') {
            return Some(name);
        }
        let arguments = self.arguments()?;
        Some(Name { id: self.add(Node::Template(name.id, arguments))?, arguments, ..name })
    }

    /// Like [`with_arguments`](Self::with_arguments), for a name that is not a function's.
    pub(super) fn maybe_template(&mut self, id: Id) -> Option<Id> {
        Some(self.with_arguments(Name { id, ..Name::default() })?.id)
    }

    fn nested_name(&mut self) -> Option<Name> {
        // It has `this` as a parameter, which is then listed like the others.
        self.eat("H");
        let mut qualifiers = self.qualifiers();
        if let Some(form) = self.reference_qualifier("") {
            qualifiers = self.form(form, &[qualifiers])?;
        }
        let mut name = Name::default();
        let mut is_new = false;
        while !self.eat("E") {
            // What follows is in the initializer of this member.
            if self.eat("M") {
                continue;
            }
            if is_new {
                self.add_substitution(name.id);
            }
            let is_first = name.id == NOTHING;
            let first = |id| (Name { id, ..Name::default() }, false);
            (name, is_new) = match self.peek() {
                [b'S', b't'] if is_first => first(self.take(2).map(|_| self.text("std"))?),
                [b'S', _] if is_first => first(self.take(1).and_then(|_| self.substitution())?),
                [b'T', _] if is_first => (first(self.parameter()?).0, true),
                [b'D', b't' | b'T'] if is_first => first(self.any_type()?),
                [b'I', _] if !is_first => (self.with_arguments(name)?, true),
                _ => (self.member(name.id)?, true),
            };
        }
        (name.id != NOTHING).then_some(Name { qualifiers, ..name })
    }

    /// Something that is declared inside a function.
    fn local_name(&mut self) -> Option<Name> {
        let mut scope = self.encoding(false)?;
        self.expect("E")?;
        if self.eat("d") {
            let number = self.ordinal()?;
            scope = self.form("$0::{default arg#$1}", &[scope, number])?;
        }
        let name = match self.eat("s") {
            true => Name { id: self.text("string literal"), ..Name::default() },
            false => self.name()?,
        };
        self.discriminator();
        Some(Name { id: self.add(Node::Scoped(scope, name.id))?, ..name })
    }

    /// Skips the number that tells apart like names in one function.
    fn discriminator(&mut self) {
        match self.peek() {
            [b'_', b'0'..=b'9'] => _ = self.take(2),
            [b'_', b'_'] if self.eat("__") && !self.digits().is_empty() => _ = self.eat("_"),
            _ => {}
        }
    }

    /// One name without template arguments, inside `scope` unless that is nothing.
    fn member(&mut self, scope: Id) -> Option<Name> {
        // A friend, and internal linkage, are not shown.
        self.eat("F");
        self.eat("L");
        let (mut id, role) = match self.peek() {
            [b'0'..=b'9', _] => (self.identifier()?, Role::Ordinary),
            [b'C' | b'D', b'0'..=b'5'] | [b'C', b'I'] => {
                (self.ctor_or_dtor(scope)?, Role::CtorOrDtor)
            }
            [b'c', b'v'] => (self.operator_name()?, Role::Conversion),
            [b'a'..=b'z', _] => (self.operator_name()?, Role::Ordinary),
            _ => (self.unnamed()?, Role::Ordinary),
        };
        while self.eat("B") {
            let tag = self.identifier()?;
            id = self.add(Node::Tagged(id, tag))?;
        }
        if scope != NOTHING {
            id = self.add(Node::Scoped(scope, id))?;
        }
        Some(Name { id, role, ..Name::default() })
    }

    #[inline]
    pub(super) fn identifier(&mut self) -> Option<Id> {
        let length = self.digits().parse().ok().filter(|&length| length > 0)?;
        let word = self.take(length)?;
        Some(self.text(if word.starts_with("_GLOBAL__N") { "(anonymous namespace)" } else { word }))
    }

    /// A constructor or destructor, which is named after `class`.
    fn ctor_or_dtor(&mut self, mut class: Id) -> Option<Id> {
        let code = self.take(2)?;
        if code == "CI" {
            // One that is inherited is named after the base class.
            self.take(1)?;
            class = self.any_type()?;
        }
        // Tags are few, and a long chain of them would be walked for each constructor.
        for _ in 0..16 {
            if let Node::Scoped(_, name) | Node::Tagged(name, _) | Node::Template(name, _) =
                self.tree.node(class)
            {
                class = name;
            }
        }
        (class != NOTHING).then_some(())?;
        if code.starts_with('D') { self.form("~$0", &[class]) } else { Some(class) }
    }

    /// A lambda, a class without a name, or a structured binding.
    fn unnamed(&mut self) -> Option<Id> {
        match self.take(2)? {
            "Ut" => self.wrap("{unnamed type#$0}", Self::ordinal),
            "DC" => self.wrap("[$0]", |reader| reader.list("E", Self::identifier)),
            "Ul" => {
                while self.parameter_declaration()? {}
                self.constraint()?;
                let parameters = self.parameters()?;
                self.constraint()?;
                self.expect("E")?;
                let parts = [self.add(Node::Lambda(parameters))?, self.ordinal()?];
                self.form("{lambda($0)#$1}", &parts)
            }
            _ => None,
        }
    }

    /// What the letters after an `S` stand for.
    #[inline]
    pub(super) fn substitution(&mut self) -> Option<Id> {
        if !self.rest.starts_with(|letter: char| letter.is_ascii_lowercase()) {
            return self.back_reference();
        }
        let &(_, short, template, arguments) =
            ABBREVIATIONS.iter().find(|(code, ..)| self.eat(code))?;
        // A constructor has the name of the template, so that is spelled out before it.
        let name = if matches!(self.peek(), [b'C' | b'D', b'0'..=b'5']) && !arguments.is_empty() {
            let node = Node::Template(self.text(template), self.text(arguments));
            self.add(node)?
        } else {
            self.text(short)
        };
        let std = self.text("std");
        self.add(Node::Scoped(std, name))
    }
}
