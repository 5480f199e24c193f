//! A shortcut for the C++ names that most GPU kernels have: templates over classes, pointers and
//! numbers. It writes while it reads, where cpp_demangle builds a tree first, which would be half the
//! time of listing a library's kernels. It gives up on anything else, and spells as cpp_demangle does.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::literal_suffix;

/// Deeper names are left to cpp_demangle, which has its own limit.
const DEEPEST: u8 = 16;

/// The demangled name, unless it is not plain or grows longer than `limit`.
pub(super) fn demangle(name: &str, with_signature: bool, limit: usize) -> Option<String> {
    let mut reader = Reader {
        rest: name.strip_prefix("_Z")?,
        out: String::with_capacity(4 * name.len()),
        substitutions: Vec::with_capacity(32),
        arguments: Vec::with_capacity(16),
        depth: 0,
        limit,
    };
    let is_template = reader.name()?;
    let path = reader.out.len();
    reader.depth = 1;
    if is_template {
        reader.kind()?;
        reader.out.push(' ');
    }
    let returned = reader.out.len();
    reader.parameters()?;
    let mut out = reader.out;
    if !with_signature {
        out.truncate(path);
        return Some(out);
    }
    Some([out.get(path..returned)?, out.get(..path)?, out.get(returned..)?].concat())
}

struct Reader<'n> {
    rest: &'n str,
    out: String,
    /// Where in `out` each thing lies that a later `S_` may repeat.
    substitutions: Vec<Range<usize>>,
    /// Likewise the function's template arguments, for `T_`.
    arguments: Vec<Range<usize>>,
    /// How many types are open; 0 in the function's own name.
    depth: u8,
    limit: usize,
}

impl<'n> Reader<'n> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> Option<&'n str> {
        let taken;
        (taken, self.rest) =
            self.rest.split_at_checked(self.rest.bytes().take_while(wanted).count())?;
        Some(taken)
    }

    fn number(&mut self) -> Option<&'n str> {
        self.take_while(u8::is_ascii_digit)
            .filter(|n| *n == "0" || !n.is_empty() && !n.starts_with('0'))
    }

    /// The number in `_`, `0_`, `1_` and so on, counted from 0.
    fn index(&mut self, radix: u32) -> Option<usize> {
        let digits = self.take_while(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())?;
        (self.eat("_") && (digits.len() < 2 || !digits.starts_with('0'))).then_some(())?;
        if digits.is_empty() {
            Some(0)
        } else {
            usize::from_str_radix(digits, radix).ok()?.checked_add(1)
        }
    }

    fn repeat(&mut self, range: Range<usize>) -> Option<()> {
        (self.out.len() + range.len() <= self.limit).then(|| self.out.extend_from_within(range))
    }

    fn substitution(&mut self) -> Option<()> {
        let index = self.index(36)?;
        self.repeat(self.substitutions.get(index)?.clone())
    }

    fn identifier(&mut self) -> Option<()> {
        let (length, identifier) = (self.number()?.parse().ok()?, self.rest);
        let (identifier, rest) = identifier.split_at_checked(length)?;
        self.rest = rest;
        self.out.push_str(identifier);
        let is_word = identifier.bytes().all(|byte| byte.is_ascii_alphanumeric() | (byte == b'_'));
        (is_word && length > 0 && !identifier.starts_with("_GLOBAL_")).then_some(())
    }

    /// A name with its scopes and template arguments. Tells whether it ends in those.
    fn name(&mut self) -> Option<bool> {
        let (start, is_nested) = (self.out.len(), self.eat("N"));
        let mut is_known = false;
        if self.eat("St") {
            self.out.push_str("std::");
            self.identifier()?;
        } else if (is_nested || self.depth > 0) && self.eat("S") {
            self.substitution()?;
            // Only a class or a namespace has members, and none is a nested name by itself.
            let is_qualified = self.out.ends_with(['*', '&']) || self.out.ends_with(" const");
            if is_qualified || is_nested && self.rest.starts_with('E') {
                return None;
            }
            is_known = true;
        } else {
            self.identifier()?;
        }
        let mut is_template = false;
        loop {
            let has_arguments = self.rest.starts_with('I');
            let is_whole = if is_nested { self.eat("E") } else { !has_arguments };
            // A function's own name is the one thing that nothing can repeat.
            let is_function = is_whole && self.depth == 0;
            if !is_known && !is_function {
                self.substitutions.push(start..self.out.len());
            }
            if is_whole {
                return Some(is_template);
            } else if has_arguments {
                (!self.out.ends_with('>')).then_some(())?;
                self.template_arguments()?;
            } else {
                self.out.push_str("::");
                self.identifier()?;
            }
            (is_known, is_template) = (false, has_arguments);
        }
    }

    fn template_arguments(&mut self) -> Option<()> {
        let (mut own, mut separator) = (Vec::new(), "<");
        self.eat("I");
        while separator == "<" || !self.eat("E") {
            self.out.push_str(core::mem::replace(&mut separator, ", "));
            let start = self.out.len();
            if self.eat("L") { self.literal() } else { self.kind() }?;
            if self.depth == 0 {
                own.push(start..self.out.len());
            }
        }
        self.out.push_str(if self.out.ends_with('>') { " >" } else { ">" });
        if self.depth == 0 {
            // `T_` in a member of a template could mean the arguments of either.
            (self.arguments.is_empty() && !self.rest.starts_with(|c: char| c.is_ascii_digit()))
                .then_some(())?;
            self.arguments = own;
        }
        Some(())
    }

    fn literal(&mut self) -> Option<()> {
        if let Some(&(_, truth)) =
            [("b0E", "false"), ("b1E", "true")].iter().find(|(code, _)| self.eat(code))
        {
            self.out.push_str(truth);
            return Some(());
        }
        let before = self.rest;
        let suffix = self
            .builtin()
            .and_then(|kind| if kind == "int" { Some("") } else { literal_suffix(kind) });
        if suffix.is_none() {
            self.rest = before;
            self.rest
                .starts_with(|c: char| "NSachst".contains(c) || c.is_ascii_digit())
                .then_some(())?;
            self.out.push('(');
            self.kind()?;
            self.out.push(')');
        }
        let sign = if self.eat("n") { "-" } else { "" };
        let digits = self.number()?;
        self.out.extend([sign, digits, suffix.unwrap_or_default()]);
        self.eat("E").then_some(())
    }

    /// A type.
    fn kind(&mut self) -> Option<()> {
        let start = self.out.len();
        if let Some(name) = self.builtin() {
            self.out.push_str(name);
            return Some(());
        }
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= DEEPEST)?;
        let qualifiers = [("P", "*"), ("K", " const"), ("R", "&")];
        if let Some((_, qualifier)) = qualifiers.iter().find(|(code, _)| self.eat(code)) {
            self.kind()?;
            // References collapse, and `const` counts once.
            (!self.out.ends_with('&') && (*qualifier == "*" || !self.out.ends_with(qualifier)))
                .then_some(())?;
            self.out.push_str(qualifier);
            self.substitutions.push(start..self.out.len());
        } else if self.eat("T") {
            let index = self.index(10).filter(|_| !self.rest.starts_with('I'))?;
            self.repeat(self.arguments.get(index)?.clone())?;
            self.substitutions.push(start..self.out.len());
        } else if self.rest.starts_with('S')
            && !self.rest.starts_with("St")
            && !self.repeats_a_template()
        {
            self.eat("S");
            self.substitution()?;
        } else {
            self.name()?;
        }
        self.depth -= 1;
        Some(())
    }

    fn repeats_a_template(&self) -> bool {
        self.rest.bytes().skip_while(|&byte| byte != b'_').nth(1) == Some(b'I')
    }

    fn builtin(&mut self) -> Option<&'static str> {
        let name = match self.rest.as_bytes().first()? {
            b'a' => "signed char",
            b'b' => "bool",
            b'c' => "char",
            b'd' => "double",
            b'f' => "float",
            b'h' => "unsigned char",
            b'i' => "int",
            b'j' => "unsigned int",
            b'l' => "long",
            b'm' => "unsigned long",
            b's' => "short",
            b't' => "unsigned short",
            b'v' => "void",
            b'x' => "long long",
            b'y' => "unsigned long long",
            _ => return None,
        };
        self.rest = self.rest.get(1..)?;
        Some(name)
    }

    fn parameters(&mut self) -> Option<()> {
        self.out.push('(');
        if self.rest != "v" {
            self.kind()?;
            while !self.rest.is_empty() {
                self.out.push_str(", ");
                self.kind()?;
            }
        }
        self.out.push(')');
        (self.out.len() <= self.limit).then_some(())
    }
}
