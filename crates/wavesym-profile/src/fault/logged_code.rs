//! An instruction that a log shows, which a code object must have too.

use wavesym::{ElfAddress, Module};
use wavesym_names::identifier;

use crate::spelling;

/// An instruction that an object is known to have, as another disassembler printed it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct LoggedCode {
    /// Where it is.
    pub(super) address: ElfAddress,
    /// The demangled name of its function.
    pub(super) function: Option<String>,
    /// How far into that function it is.
    pub(super) offset: Option<u64>,
    /// Its text.
    pub(super) text: String,
}

impl LoggedCode {
    /// How `module` contradicts this, if it does. Releases of LLVM differ in how they spell names
    /// and instructions, so only what they all agree on is compared.
    pub(super) fn difference(&self, module: &Module) -> Option<String> {
        let address = self.address;
        let Ok(site) = module.lookup(address) else {
            // The PC of a wave that ran off the end of the code is in no section.
            return self.offset.map(|_| format!("it has no code at {address}"));
        };
        if let Some(offset) = self.offset.filter(|&offset| site.function_offset() != Some(offset)) {
            return Some(format!("{address} is not {offset} bytes into a function"));
        }
        if let Some((word, function)) =
            self.function.as_deref().map(identifier).zip(site.function())
            && !function.symbol().contains(word)
            && !function.name().contains(word)
        {
            return Some(format!("{address} is in {}", function.name()));
        }
        spelling::difference(site, &self.text)
    }
}
