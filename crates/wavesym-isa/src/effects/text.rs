//! The summary of an instruction of which a profile has only the text.

use super::summary::{Details, summarize};
use super::{MemoryKind, Summary};
use crate::tables::dialect;
use crate::tables::effects::{Facts, WaitField};
use crate::{Processor, Register, RegisterFile};

impl Summary {
    /// The summary of the instruction that LLVM prints as `text`, such as `s_waitcnt vmcnt(2)`.
    ///
    /// It is `None` if no processor of this one's family has the mnemonic. A count or a target that
    /// the text does not give as a number is unknown.
    pub fn from_text(processor: Processor, text: &str) -> Option<Self> {
        let dialect = dialect(processor.machine(), processor.default_wave_size())?;
        let text = text.trim();
        let (mnemonic, operands) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let find = |mnemonic| {
            let examples = dialect.effects.family.examples;
            let form = |number: &u16| dialect.family.forms.get(usize::from(*number));
            let name = |number: &u16| form(number).map(|form| form.mnemonic());
            let index = examples.binary_search_by_key(&Some(mnemonic), name).ok()?;
            let layout = form(examples.get(index)?)?.layout;
            let class = dialect.family.layouts.get(usize::from(layout))?.class;
            Some((class, dialect.effects.facts(index)?))
        };
        let (class, facts) = find(mnemonic)?;
        Some(summarize(class, facts, &dialect.effects, &Operands { text: operands, facts }))
    }
}

/// The text after a mnemonic.
struct Operands<'t> {
    text: &'t str,
    facts: &'static Facts,
}

impl Operands<'_> {
    fn words(&self) -> impl Iterator<Item = &str> {
        // Some tools add a comment.
        let text = self.text.split(['#', ';', '/', '<']).next().unwrap_or_default();
        text.split([' ', '\t', ',', '&']).filter(|word| !word.is_empty())
    }

    /// The bits of a wait that names its counts, as `vmcnt(1) lgkmcnt(0)` and `wait_exp:7` do.
    fn named_counts(&self) -> Option<u16> {
        let mut bits = None;
        for field @ WaitField { counter, .. } in self.facts.waits {
            let count = self.words().find_map(|word| {
                let named = || word.strip_prefix(counter.name())?.strip_prefix('(');
                word.strip_prefix("wait_exp:").or_else(|| named()?.strip_suffix(')'))
            });
            if let Some(count) = count {
                // The counters that the text leaves out keep all ones, which is no wait.
                bits = Some(field.with_count(bits.unwrap_or(u16::MAX), count.parse().ok()?)?);
            }
        }
        bits
    }
}

impl Details for Operands<'_> {
    fn immediate(&self) -> Option<u16> {
        let plain = || {
            let number = number(self.words().last()?)?;
            (-0x8000..=0xffff).contains(&number).then_some(number as u16)
        };
        self.named_counts().or_else(plain)
    }

    fn first_register(&self) -> Option<Register> {
        let (file, first, count) = match self.words().next()? {
            "null" => (RegisterFile::Null, 0, 1),
            pair => {
                let (first, _) = pair.strip_prefix("s[")?.split_once(':')?;
                (RegisterFile::Scalar, first.parse().ok()?, 2)
            }
        };
        Some(Register { file, first, count, half: None })
    }

    fn distance_added_to_pc(&self) -> Option<i64> {
        let word = self.words().next()?;
        let inside = |start| word.strip_prefix(start)?.strip_suffix(')');
        let addend = number(inside("lit64(").or(inside("lit(")).unwrap_or(word))?;
        // The spelling tells the size: inline constants are in decimal, and literals in hex.
        let is_wide = word.starts_with("lit64(") || u32::try_from(addend).is_err();
        Some(match word.contains("0x") {
            false => addend.wrapping_add(4),
            true if is_wide => addend.wrapping_add(12),
            true => i64::from(addend as i32) + 8,
        })
    }

    fn discards_old_value(&self) -> bool {
        let returns = |word: &str| {
            matches!(word, "glc" | "sc0" | "th:TH_ATOMIC_0x5" | "th:TH_ATOMIC_0x7")
                || word.ends_with("_RETURN")
        };
        self.facts.memory.is_some_and(|memory| memory.kind == MemoryKind::Atomic)
            && !self.words().any(returns)
    }

    fn uses_gds(&self) -> bool {
        self.words().any(|word| word == "gds")
    }
}

fn number(word: &str) -> Option<i64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(|bits| bits as i64),
        None => word.parse().ok(),
    }
}
