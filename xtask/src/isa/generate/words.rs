//! Vocabularies: for each value of a field, its text and its meaning.

use anyhow::Result;

use super::names::Names;
use super::registers::Registers;
use crate::isa::table::{Bit, Bits, Operand};

/// Numbers below this have ready-made text.
const READY_NUMBERS: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Word {
    pub(super) text: Option<String>,
    /// A variant of wavesym-isa's `Meaning`, as Rust.
    pub(super) meaning: String,
    pub(super) bytes: [u8; 2],
}

impl Word {
    pub(super) fn new(text: impl Into<String>, meaning: impl Into<String>, bytes: [u8; 2]) -> Self {
        Self { text: Some(text.into()), meaning: meaning.into(), bytes }
    }

    pub(super) fn without_text(meaning: &str) -> Self {
        Self { text: None, meaning: meaning.into(), bytes: [0; 2] }
    }

    pub(super) fn invalid() -> Self {
        Self::without_text("Invalid")
    }

    pub(super) fn syntax(text: &str) -> Self {
        Self::new(text, "Syntax", [0; 2])
    }

    pub(super) fn integer(value: i32) -> Self {
        Self::new(value.to_string(), "Integer", [value as u8, 0])
    }
}

/// All about an operand that decides its words: not where its bits lie.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Vocabulary {
    kind: String,
    name: String,
    bits: Bits,
    /// How many of the top bits change the text without being part of the value.
    context: usize,
    quarters: u32,
    /// Whether a bar comes before it.
    is_joined: bool,
}

impl Vocabulary {
    pub(super) fn of(operand: &Operand) -> Result<Self> {
        let anywhere = |bit: &Bit| if let Bit::At(_) = bit { Bit::At(0) } else { *bit };
        Ok(Self {
            kind: operand.kind.clone(),
            name: operand.name.clone(),
            bits: Bits(operand.bits.0.iter().map(anywhere).collect()),
            context: operand.attributes.get("context")?.unwrap_or(0),
            quarters: operand.attributes.get("quarters")?.unwrap_or(4),
            is_joined: operand.attributes.has("joined"),
        })
    }

    /// How a field that is a number is written, and whether it is left out at zero.
    pub(super) fn notation(&self) -> Option<(&'static str, bool)> {
        let notation = match self.kind.trim_end_matches('?') {
            "decimal" => "Decimal",
            "signed" => "SignedDecimal",
            "hex" => "Hex",
            "signed_hex" => "SignedHex",
            "constant" => "Constant",
            _ => return None,
        };
        Some((notation, self.kind.ends_with('?')))
    }

    /// How many values have a word.
    pub(super) fn len(&self) -> usize {
        let values = 1usize.checked_shl(self.bits.positions().count() as u32).unwrap_or(usize::MAX);
        match &self.kind[..] {
            "literal" | "lanes" => 0,
            _ if self.notation().is_some() => values.min(READY_NUMBERS),
            _ => values,
        }
    }

    /// The words on the processor in this row of `processors.txt`.
    pub(super) fn words(
        &self,
        names: &Names,
        registers: &Registers,
        row: usize,
    ) -> Result<Vec<Word>> {
        let word = |stored| {
            let value = self.bits.value(stored as u32);
            match registers.word(&self.kind, value, self.quarters) {
                Some(word) => Ok(word),
                None => self.word(value, names, row),
            }
        };
        (0..self.len()).map(word).collect()
    }

    fn word(&self, value: u32, names: &Names, row: usize) -> Result<Word> {
        let Self { name, kind, bits, .. } = self;
        if let Some((notation, is_optional)) = self.notation() {
            let is_hex = notation.ends_with("Hex") || (notation == "Constant" && value > 64);
            let digits = if is_hex { format!("{value:#x}") } else { value.to_string() };
            return Ok(Word::syntax(&match (is_optional, value) {
                (true, 0) => String::new(),
                (true, _) => format!(" {name}:{digits}"),
                (false, _) => digits,
            }));
        }
        let ones = u32::MAX.checked_shr(32 - bits.0.len() as u32).unwrap_or(0);
        let list = (0..bits.0.len()).map(|n| (value >> n & 1).to_string());
        let text = match kind.split_once(':').unwrap_or((kind, "")) {
            ("text", text) => return Ok(Word::syntax(text)),
            ("mnemonic", text) => return Ok(Word::new(text, "Mnemonic", [0; 2])),
            ("count", _) => return Ok(Word::integer(value as i32 + 1)),
            ("symbol", text) => text.into(),
            ("flag" | "list", _) if value == 0 => String::new(),
            ("list_of_ones" | "counter?", _) if value == ones => String::new(),
            ("flag", _) => format!(" {name}"),
            ("list" | "list_of_ones", _) => {
                format!(" {name}:[{}]", list.collect::<Vec<_>>().join(","))
            }
            ("counter" | "counter?", _) => format!(" {name}({value})"),
            _ => match names.text(kind, name, value, row)? {
                Some(text) if self.is_joined && !text.is_empty() => format!(" | {text}"),
                Some(text) => text,
                None => return Ok(Word::invalid()),
            },
        };
        Ok(match text.is_empty() || name == "-" {
            true => Word::syntax(&text),
            false => {
                Word::new(text, "Symbol", ((value & ones >> self.context) as u16).to_le_bytes())
            }
        })
    }
}
