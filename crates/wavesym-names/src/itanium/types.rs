//! Types, and the arguments of templates.

use super::reader::Reader;
use super::tree::{Id, NOTHING, Node};

/// By their bits: 1 for `const`, 2 for `volatile` and 4 for `restrict`.
const QUALIFIERS: [&str; 8] = [
    "",
    " const",
    " volatile",
    " const volatile",
    " restrict",
    " const restrict",
    " volatile restrict",
    " const volatile restrict",
];

/// The type that these bytes start with, if it needs no more than them.
#[inline]
fn builtin(code: [u8; 2]) -> Option<&'static str> {
    Some(match code {
        [b'a', _] => "signed char",
        [b'b', _] => "bool",
        [b'c', _] => "char",
        [b'd', _] => "double",
        [b'e', _] => "long double",
        [b'f', _] => "float",
        [b'g', _] => "__float128",
        [b'h', _] => "unsigned char",
        [b'i', _] => "int",
        [b'j', _] => "unsigned int",
        [b'l', _] => "long",
        [b'm', _] => "unsigned long",
        [b'n', _] => "__int128",
        [b'o', _] => "unsigned __int128",
        [b's', _] => "short",
        [b't', _] => "unsigned short",
        [b'v', _] => "void",
        [b'w', _] => "wchar_t",
        [b'x', _] => "long long",
        [b'y', _] => "unsigned long long",
        [b'z', _] => "...",
        [b'D', b'a'] => "auto",
        [b'D', b'c'] => "decltype(auto)",
        [b'D', b'd'] => "decimal64",
        [b'D', b'e'] => "decimal128",
        [b'D', b'f'] => "decimal32",
        [b'D', b'h'] => "half",
        [b'D', b'i'] => "char32_t",
        [b'D', b'n'] => "decltype(nullptr)",
        [b'D', b's'] => "char16_t",
        [b'D', b'u'] => "char8_t",
        _ => return None,
    })
}

impl Reader<'_> {
    /// A type.
    #[inline]
    pub(super) fn any_type(&mut self) -> Option<Id> {
        let code @ [first, _] = self.peek();
        match builtin(code) {
            Some(name) => self.take(if first == b'D' { 2 } else { 1 }).map(|_| self.text(name)),
            None => self.nested(Self::compound),
        }
    }

    fn compound(&mut self) -> Option<Id> {
        let id = match self.peek() {
            [b'S', next] if next != b't' => {
                let id = self.take(1).and_then(|_| self.substitution())?;
                if !self.rest.starts_with('I') {
                    return Some(id);
                }
                self.maybe_template(id)?
            }
            [b'0'..=b'9' | b'N' | b'S' | b'Z', _] | [b'U', b'l' | b't'] => self.name()?.id,
            // `struct`, `union` or `enum` was written before it.
            [b'T', b's' | b'u' | b'e'] => self.take(2).and_then(|_| self.name())?.id,
            [b'T', _] => {
                let id = self.parameter()?;
                if self.is_converting || !self.rest.starts_with('I') {
                    id
                } else {
                    self.add_substitution(id);
                    self.maybe_template(id)?
                }
            }
            [b'D', b'F'] => return self.sized_float(),
            // Unlike other vendors' types, Clang does not let these be repeated.
            [b'u', _] if self.is_at_amdgpu_type() => return self.derived(),
            [b'r' | b'V' | b'K' | b'U' | b'F', _] | [b'D', b'o' | b'O' | b'w' | b'x'] => {
                self.qualified()?
            }
            [b'D', _] => self.extension()?,
            _ => self.derived()?,
        };
        Some(self.add_substitution(id))
    }

    fn is_at_amdgpu_type(&self) -> bool {
        let name = self.rest.get(1..).unwrap_or_default();
        name.trim_start_matches(|digit: char| digit.is_ascii_digit()).starts_with("__amdgpu_")
    }

    fn derived(&mut self) -> Option<Id> {
        let node = match self.take(1)? {
            "P" => Node::Pointer(self.any_type()?, NOTHING),
            code @ ("R" | "O") => Node::Reference { to: self.any_type()?, is_rvalue: code == "O" },
            "C" => Node::Qualified(self.any_type()?, self.text(" _Complex")),
            "G" => Node::Qualified(self.any_type()?, self.text(" _Imaginary")),
            "M" => {
                let class = self.any_type()?;
                Node::Pointer(self.any_type()?, class)
            }
            "A" => {
                let length = if self.eat("_") { NOTHING } else { self.length()? };
                Node::Array(self.any_type()?, length)
            }
            // A vendor's own type, or its operator on types.
            "u" => {
                let name = self.identifier()?;
                if !self.rest.starts_with('I') {
                    return Some(name);
                }
                Node::Form("$0($1)", [name, self.arguments()?, NOTHING])
            }
            _ => return None,
        };
        self.add(node)
    }

    /// The types that start with `D`.
    fn extension(&mut self) -> Option<Id> {
        match self.take(2)? {
            "Dp" => self.any_type().and_then(|pattern| self.add(Node::Expansion(pattern))),
            "Dt" | "DT" => {
                let value = self.expression()?;
                self.expect("E")?;
                self.add(Node::Decltype(value))
            }
            "Dv" => {
                self.eat("_");
                let parts = [self.length()?, self.any_type()?];
                self.form("$1 __vector($0)", &parts)
            }
            "DB" => self.wrap("_BitInt($0)", Self::length),
            "DU" => self.wrap("unsigned _BitInt($0)", Self::length),
            "Dk" => self.wrap("$0 auto", |reader| Some(reader.name()?.id)),
            "DK" => self.wrap("$0 decltype(auto)", |reader| Some(reader.name()?.id)),
            _ => None,
        }
    }

    fn sized_float(&mut self) -> Option<Id> {
        if self.eat("DF16b") {
            return Some(self.text("std::bfloat16_t"));
        }
        self.expect("DF")?;
        let bits = self.digits();
        let bits = self.text(bits);
        match self.take(1)? {
            "_" => self.form("_Float$0", &[bits]),
            "x" => self.form("_Float$0x", &[bits]),
            _ => None,
        }
    }

    /// A number or an expression, and the `_` after it.
    fn length(&mut self) -> Option<Id> {
        let length = match self.digits() {
            "" => self.expression()?,
            digits => self.text(digits),
        };
        self.expect("_").map(|()| length)
    }

    /// A type with all its qualifiers, which can only be repeated together.
    fn qualified(&mut self) -> Option<Id> {
        if self.eat("U") {
            let words = if self.eat("2ASI") {
                self.wrap(" AS<$0>", |reader| reader.list("E", Self::expression))?
            } else {
                let name = self.identifier().and_then(|name| self.maybe_template(name))?;
                self.form(" $0", &[name])?
            };
            // An atomic type is written like a qualifier, but is a type of its own.
            let is_atomic = self.rest.starts_with("U7_Atomic");
            let inner = if is_atomic { self.any_type() } else { self.nested(Self::qualified) }?;
            return self.add(Node::Qualified(inner, words));
        }
        let qualifiers = self.qualifiers();
        if let [b'F', _] | [b'D', b'o' | b'O' | b'w' | b'x'] = self.peek() {
            return self.function_type(qualifiers);
        }
        let inner = self.any_type()?;
        if qualifiers == NOTHING {
            Some(inner)
        } else {
            self.add(Node::Qualified(inner, qualifiers))
        }
    }

    #[inline]
    pub(super) fn qualifiers(&mut self) -> Id {
        let bits =
            ["r", "V", "K"].iter().fold(0, |bits, code| 2 * bits + usize::from(self.eat(code)));
        self.text(QUALIFIERS.get(bits).unwrap_or(&""))
    }

    /// The form that adds a member function's `&` or `&&`, if one comes next, and `then` after it.
    #[inline]
    pub(super) fn reference_qualifier(&mut self, then: &str) -> Option<&'static str> {
        let form = match self.peek() {
            [b'R', _] => "$0 &",
            [b'O', _] => "$0 &&",
            _ => return None,
        };
        self.rest = self.rest.get(1..).filter(|rest| rest.starts_with(then))?;
        Some(form)
    }

    fn function_type(&mut self, mut qualifiers: Id) -> Option<Id> {
        let exceptions = if self.eat("Do") {
            self.text(" noexcept")
        } else if self.eat("DO") {
            self.wrap(" noexcept($0)", |reader| reader.list("E", Self::expression))?
        } else if self.eat("Dw") {
            self.wrap(" throw($0)", |reader| reader.list("E", Self::any_type))?
        } else {
            NOTHING
        };
        // Neither `transaction_safe` nor `extern "C"` is shown.
        self.eat("Dx");
        self.expect("F")?;
        self.eat("Y");
        let returns = self.any_type()?;
        let parameters = self.parameters()?;
        if let Some(form) = self.reference_qualifier("E") {
            qualifiers = self.form(form, &[qualifiers])?;
        }
        self.expect("E")?;
        let qualifiers = self.form("$0$1", &[qualifiers, exceptions])?;
        self.add(Node::Function { returns, parameters, qualifiers })
    }

    /// A function's parameters, up to whatever ends them.
    pub(super) fn parameters(&mut self) -> Option<Id> {
        let is_done =
            |reader: &mut Self| matches!(reader.peek(), [0 | b'E' | b'Q', _] | [b'R' | b'O', b'E']);
        if self.eat("v") {
            return is_done(self).then_some(NOTHING);
        }
        let read = |reader: &mut Self| {
            let kind = reader.any_type()?;
            // Clang puts this attribute of a parameter after its type. It is not shown.
            if reader.eat("U17pass_object_size") || reader.eat("U25pass_dynamic_object_size") {
                reader.take(1)?;
            }
            Some(kind)
        };
        let items = self.items(is_done, read).filter(|items| items.count > 0)?;
        self.add(Node::List(items))
    }

    /// A template's parameter: `T_`, `T0_` and so on.
    #[inline]
    pub(super) fn parameter(&mut self) -> Option<Id> {
        self.expect("T")?;
        // One of an outer template is only ever met in a constraint or a lambda.
        if self.eat("L") {
            let parts = [self.ordinal()?, self.ordinal()?];
            return self.form("auto:$1", &parts);
        }
        let index = self.index(10)?;
        self.add(Node::Parameter(index))
    }

    /// A template's arguments, from `I` to `E`.
    pub(super) fn arguments(&mut self) -> Option<Id> {
        self.expect("I")?;
        let is_done = |reader: &mut Self| reader.rest.starts_with(['E', 'Q']);
        let items = self.converting(false, |reader| reader.items(is_done, Self::argument))?;
        self.constraint()?;
        self.expect("E")?;
        self.add(Node::List(items))
    }

    pub(super) fn argument(&mut self) -> Option<Id> {
        self.parameter_declaration()?;
        match self.peek() {
            [b'L', _] => self.literal(),
            [b'X', _] => self.take(1).and_then(|_| self.expression()).filter(|_| self.eat("E")),
            // Early releases of GCC wrote a pack as they did a list.
            [b'J' | b'I', _] => {
                self.take(1)?;
                let items = self.nested(|reader| reader.items(|it| it.eat("E"), Self::argument))?;
                self.add(Node::Pack(items))
            }
            _ => self.any_type(),
        }
    }

    /// Skips what kind of parameter a template has, if that comes next, and tells whether it did.
    #[inline]
    pub(super) fn parameter_declaration(&mut self) -> Option<bool> {
        let [b'T', code @ (b'y' | b'k' | b'n' | b't' | b'p')] = self.peek() else {
            return Some(false);
        };
        self.take(2)?;
        self.nested(|reader| match code {
            b'k' => reader.name().map(drop),
            b'n' => reader.any_type().map(drop),
            b'p' => reader.parameter_declaration()?.then_some(()),
            b't' => {
                while reader.parameter_declaration()? {}
                reader.constraint()?;
                reader.expect("E")
            }
            _ => Some(()),
        })?;
        Some(true)
    }

    /// Skips a `requires` clause, if one comes next. It may name the parameters of outer templates,
    /// whose arguments the name does not always give.
    #[inline]
    pub(super) fn constraint(&mut self) -> Option<()> {
        if self.eat("Q") { self.expression().map(drop) } else { Some(()) }
    }
}
