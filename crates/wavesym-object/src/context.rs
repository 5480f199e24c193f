//! The instructions around an address.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use wavesym_dwarf::Frames;
use wavesym_elf::ElfAddress;
use wavesym_isa::Unsupported;

use crate::listing::{Content, Line, Outline};
use crate::{Decoded, Site};

/// The instructions around a [`Site`], from its own function only.
#[derive(Clone, Debug)]
pub struct Context<'a> {
    site: Site<'a>,
    /// The instructions that lead up to it, in order.
    pub before: Vec<Decoded<'a>>,
    /// The instruction that holds it. This starts earlier if the address was inside one.
    pub at: Decoded<'a>,
    /// The instructions that follow it, in order.
    pub after: Vec<Decoded<'a>>,
}

impl<'a> Site<'a> {
    /// Up to `before` instructions before this one, and up to `after` after it. No debug info is needed.
    ///
    /// Instructions differ in size, so code cannot be read backwards: this decodes, once, from the start of the
    /// function, or in code without a symbol from the end of the function before.
    pub fn context(&self, before: usize, after: usize) -> Result<Context<'a>, Unsupported> {
        let instructions = self.span_from_before(before).map(|span| span.instructions());
        let mut instructions = instructions.transpose()?.into_iter().flatten().peekable();

        let mut window = VecDeque::new();
        while let Some(decoded) = instructions.next_if(|next| next.address <= self.address()) {
            if window.len() > before {
                window.pop_front();
            }
            window.push_back(decoded);
        }
        let at = window.pop_back().map_or_else(|| self.instruction(), Ok)?;
        Ok(Context {
            site: *self,
            before: window.into(),
            at,
            after: instructions.take(after).collect(),
        })
    }
}

impl<'a> Context<'a> {
    /// All its instructions, in order.
    pub fn instructions(&self) -> impl Iterator<Item = &Decoded<'a>> {
        self.before.iter().chain([&self.at]).chain(&self.after)
    }

    /// All its instructions as the lines that a listing of their function has for them.
    pub fn lines(&self) -> impl Iterator<Item = Line<'a>> {
        static NO_OUTLINE: Outline = Outline::EMPTY;
        let outline = self.site.outline().unwrap_or(&NO_OUTLINE);
        self.instructions().map(|decoded| {
            let msb = self.site.vgpr_msb_before(decoded.address).unwrap_or_default();
            outline.line(decoded.address, Content::Decoded(*decoded, msb))
        })
    }

    /// The inline stack at one of its instructions; empty without sound debug info.
    pub fn frames(&self, address: ElfAddress) -> Frames<'a> {
        self.site.object().frames(address).unwrap_or_default()
    }
}
