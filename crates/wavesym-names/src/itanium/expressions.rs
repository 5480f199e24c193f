//! Operators, literals, and the expressions that templates and `decltype` hold.

use self::Part::{Arguments, Expression, Expressions, Identifier, Offset, Operator, Type};
use super::reader::{Compiler, Reader};
use super::tree::{Id, NOTHING, Node};

/// Each operator's code and its sign, or its word after a space.
#[rustfmt::skip]
const OPERATORS: &[(&str, &str)] = &[
    ("aN", "&="), ("aS", "="), ("aa", "&&"), ("ad", "&"), ("an", "&"), ("aw", " co_await"),
    ("cl", "()"), ("cm", ","), ("co", "~"), ("dV", "/="), ("da", " delete[]"), ("de", "*"),
    ("dl", " delete"), ("ds", ".*"), ("dt", "."), ("dv", "/"), ("eO", "^="), ("eo", "^"),
    ("eq", "=="), ("ge", ">="), ("gt", ">"), ("ix", "[]"), ("lS", "<<="), ("le", "<="),
    ("ls", "<<"), ("lt", "<"), ("mI", "-="), ("mL", "*="), ("mi", "-"), ("ml", "*"), ("mm", "--"),
    ("na", " new[]"), ("ne", "!="), ("ng", "-"), ("nt", "!"), ("nw", " new"), ("oR", "|="),
    ("oo", "||"), ("or", "|"), ("pL", "+="), ("pl", "+"), ("pm", "->*"), ("pp", "++"), ("ps", "+"),
    ("pt", "->"), ("rM", "%="), ("rS", ">>="), ("rm", "%"), ("rs", ">>"), ("ss", "<=>"),
];

/// What follows an expression's code.
#[derive(Clone, Copy)]
enum Part {
    Type,
    Expression,
    Identifier,
    Operator,
    /// A number of bytes, and all else up to an `E`.
    Offset,
    /// Any number of them, up to an `E`.
    Expressions,
    Arguments,
}

/// Each expression's code, form and parts. Any other starts with an operator of two operands.
#[rustfmt::skip]
const EXPRESSIONS: &[(&str, &str, &[Part])] = &[
    ("ad", "&@0", &[Expression]), ("co", "~@0", &[Expression]), ("de", "*@0", &[Expression]),
    ("ng", "-@0", &[Expression]), ("nt", "!@0", &[Expression]), ("ps", "+@0", &[Expression]),
    ("pp_", "++@0", &[Expression]), ("pp", "@0++", &[Expression]),
    ("mm_", "--@0", &[Expression]), ("mm", "@0--", &[Expression]),
    // The parentheses keep it from ending a list of arguments.
    ("gt", "(@0>@1)", &[Expression, Expression]),
    ("ix", "@0[$1]", &[Expression, Expression]),
    ("qu", "@0?@1 : @2", &[Expression, Expression, Expression]),
    ("cl", "@0($1)", &[Expression, Expressions]),
    ("cp", "($0)($1)", &[Expression, Expressions]),
    ("mc", "($0)($1)", &[Type, Expression, Offset]),
    ("so", "$1.<$0 at offset $2>", &[Type, Expression, Offset]),
    ("u", "$0($1)", &[Identifier, Arguments]),
    ("cc", "const_cast<$0>($1)", &[Type, Expression]),
    ("dc", "dynamic_cast<$0>($1)", &[Type, Expression]),
    ("rc", "reinterpret_cast<$0>($1)", &[Type, Expression]),
    ("sc", "static_cast<$0>($1)", &[Type, Expression]),
    ("at", "alignof ($0)", &[Type]), ("az", "alignof @0", &[Expression]),
    ("st", "sizeof ($0)", &[Type]), ("sz", "sizeof @0", &[Expression]),
    ("sP", "sizeof...($0)", &[Arguments]), ("sZ", "sizeof...($0)", &[Expression]),
    ("ti", "typeid ($0)", &[Type]), ("te", "typeid ($0)", &[Expression]),
    ("nx", "noexcept($0)", &[Expression]), ("aw", "co_await @0", &[Expression]),
    ("tw", "throw @0", &[Expression]), ("tr", "throw", &[]),
    ("dl", "delete @0", &[Expression]), ("da", "delete[] @0", &[Expression]),
    ("gs", "::$0", &[Expression]), ("fpT", "this", &[]),
    ("il", "{$0}", &[Expressions]), ("tl", "$0{$1}", &[Type, Expressions]),
    ("di", ".$0=$1", &[Identifier, Expression]), ("dx", "[$0]=$1", &[Expression, Expression]),
    ("dX", "[$0 ... $1]=$2", &[Expression, Expression, Expression]),
    ("fl", "(...$0@1)", &[Operator, Expression]), ("fr", "(@1$0...)", &[Operator, Expression]),
    ("fL", "(@1$0...$0@2)", &[Operator, Expression, Expression]),
    ("fR", "(@1$0...$0@2)", &[Operator, Expression, Expression]),
];

impl Reader<'_> {
    pub(super) fn expression(&mut self) -> Option<Id> {
        self.nested(|reader| match reader.rest.as_bytes() {
            [b'L', ..] => reader.literal(),
            [b'T', ..] => reader.parameter(),
            [b'0'..=b'9', ..] | [b'o' | b'd', b'n', ..] => reader.unresolved(NOTHING),
            [b'f', b'L', b'0'..=b'9', ..] => reader.function_parameter(),
            [b'f', b'p', next, ..] if *next != b'T' => reader.function_parameter(),
            _ => reader.operation(),
        })
    }

    fn operation(&mut self) -> Option<Id> {
        if let Some((code, form, kinds)) = EXPRESSIONS.iter().find(|(code, ..)| self.eat(code)) {
            let mut parts = [NOTHING; 3];
            for (part, kind) in parts.iter_mut().zip(*kinds) {
                *part = match kind {
                    Type => self.any_type(),
                    Expression => self.expression(),
                    Identifier => self.identifier(),
                    Operator => self.operator(),
                    Offset => self.offset(),
                    Expressions => self.list("E", Self::expression),
                    Arguments => self.list("E", Self::argument),
                }?;
            }
            let id = self.form(form, &parts)?;
            return match *code {
                "sZ" | "fl" | "fr" | "fL" | "fR" => self.add(Node::Unexpanded(id)),
                "il" | "tl" | "fpT" => self.add(Node::Primary(id)),
                _ => Some(id),
            };
        }
        if self.eat("sr") {
            self.unresolved_member()
        } else if self.eat("sp") {
            self.expression().and_then(|pattern| self.add(Node::Expansion(pattern)))
        } else if self.eat("cv") {
            let kind = self.any_type()?;
            let value =
                if self.eat("_") { self.list("E", Self::expression) } else { self.expression() };
            self.form("($0)@1", &[kind, value?])
        } else if self.eat("nw") || self.eat("na") {
            self.allocation()
        } else if self.eat("rq") || self.eat("rQ") && self.list("_", Self::any_type).is_some() {
            self.wrap("requires {$0}", |reader| reader.list("E", Self::requirement))
        } else {
            let parts = [self.operator()?, self.expression()?, self.expression()?];
            self.form("@1$0@2", &parts)
        }
    }

    fn offset(&mut self) -> Option<Id> {
        let form = if self.eat("n") { "-$0" } else { "$0" };
        let digits = self.digits();
        // Which members of unions lead there, and whether it is past the end, are not shown.
        self.take_while(|byte| matches!(byte, b'0'..=b'9' | b'_' | b'p'));
        self.expect("E")?;
        let number = self.text(if digits.is_empty() { "0" } else { digits });
        self.form(form, &[number])
    }

    fn operator(&mut self) -> Option<Id> {
        let (_, sign) = OPERATORS.iter().find(|(code, _)| self.eat(code))?;
        Some(self.text(sign))
    }

    pub(super) fn operator_name(&mut self) -> Option<Id> {
        if self.eat("cv") {
            self.converting(true, |reader| reader.wrap("operator $0", Self::any_type))
        } else if self.eat("li") {
            self.wrap("operator\"\" $0", Self::identifier)
        } else if self.eat("v") {
            // A vendor's operator, after its number of operands.
            self.take(1)?;
            self.wrap("operator $0", Self::identifier)
        } else {
            self.wrap("operator$0", Self::operator)
        }
    }

    /// `new`, with its placement, type and initializer.
    fn allocation(&mut self) -> Option<Id> {
        let placement = match self.eat("_") {
            true => NOTHING,
            false => self.wrap("($0) ", |reader| reader.list("_", Self::expression))?,
        };
        let kind = self.any_type()?;
        let initializer = if self.eat("E") {
            NOTHING
        } else if self.eat("pi") {
            self.wrap("($0)", |reader| reader.list("E", Self::expression))?
        } else {
            self.expression()?
        };
        self.form("new $0$1$2", &[placement, kind, initializer])
    }

    fn requirement(&mut self) -> Option<Id> {
        match self.take(1)? {
            "T" => self.wrap("typename $0", Self::any_type),
            "Q" => self.wrap("requires $0", Self::expression),
            "X" => {
                let value = self.expression()?;
                let value = if self.eat("N") { self.form("$0 noexcept", &[value])? } else { value };
                let Some(()) = self.expect("R") else { return Some(value) };
                let concept = self.name()?.id;
                self.form("{$0} -> $1", &[value, concept])
            }
            _ => None,
        }
    }

    fn function_parameter(&mut self) -> Option<Id> {
        // Neither how many functions out it is nor its qualifiers are shown.
        if self.take(2)? == "fL" {
            self.digits();
            self.expect("p")?;
        }
        self.qualifiers();
        self.wrap("{parm#$0}", Self::ordinal).and_then(|id| self.add(Node::Primary(id)))
    }

    /// What follows `sr`: a name in a scope that depends on a template's arguments.
    fn unresolved_member(&mut self) -> Option<Id> {
        let mut scope = match self.peek() {
            [b'0'..=b'9', _] if self.compiler == Compiler::Clang => NOTHING,
            [b'N', _] if self.compiler == Compiler::Clang && self.starts_at_a_parameter() => {
                self.take(1).and_then(|_| self.any_type())?
            }
            _ => return self.any_type().and_then(|scope| self.unresolved(scope)),
        };
        while !self.eat("E") {
            scope = self.unresolved(scope)?;
        }
        self.unresolved(scope)
    }

    /// Whether the nested name that comes next starts at a parameter or a `decltype`. Clang lets
    /// nothing repeat the scopes after those. Any other is GCC's, and a type.
    fn starts_at_a_parameter(&mut self) -> bool {
        let rest = self.rest;
        let mut root =
            if self.eat("NS") { self.back_reference().unwrap_or(NOTHING) } else { NOTHING };
        self.rest = rest;
        if let Node::Template(name, _) = self.tree.node(root) {
            root = name;
        }
        rest.starts_with("NT")
            || rest.starts_with("ND")
            || matches!(self.tree.node(root), Node::Parameter(_) | Node::Decltype(_))
    }

    /// A name that is looked up only once a template is used, inside `scope` unless that is nothing.
    fn unresolved(&mut self, scope: Id) -> Option<Id> {
        let name = match self.peek() {
            [b'0'..=b'9', _] => self.identifier()?,
            [b'd', b'n'] => {
                self.take(2)?;
                let is_named = self.rest.starts_with(|first: char| first.is_ascii_digit());
                self.wrap("~$0", if is_named { Self::identifier } else { Self::any_type })?
            }
            _ => {
                self.eat("on");
                self.operator_name()?
            }
        };
        let name = if scope == NOTHING { name } else { self.add(Node::Scoped(scope, name))? };
        self.maybe_template(name)
    }

    /// A number, or the name of a function or a variable, from `L` to `E`.
    pub(super) fn literal(&mut self) -> Option<Id> {
        self.expect("L")?;
        if self.eat("_Z") || self.eat("Z") {
            let entity = self.encoding(true)?;
            return self.eat("E").then_some(entity);
        }
        if let Some((_, truth)) =
            [("b0E", "false"), ("b1E", "true")].iter().find(|(code, _)| self.eat(code))
        {
            return Some(self.text(truth));
        }
        let form = match self.peek() {
            [b'i', _] => "$1",
            [b'j', _] => "$1u",
            [b'l', _] => "$1l",
            [b'm', _] => "$1ul",
            [b'x', _] => "$1ll",
            [b'y', _] => "$1ull",
            // The bits of a floating-point number, in hex.
            [b'd'..=b'g', _] | [b'D', b'F' | b'h'] => "($0)[$1]",
            _ => "($0)$1",
        };
        let kind = self.any_type()?;
        let is_negative = self.eat("n");
        let digits = self.take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'_'));
        self.expect("E")?;
        let value = self.text(digits);
        let value = if is_negative { self.form("-$0", &[value])? } else { value };
        if digits.is_empty() { Some(kind) } else { self.form(form, &[kind, value]) }
    }
}
