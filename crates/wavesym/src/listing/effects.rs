//! What an instruction does, as a comment in a listing.

use crate::Decoded;
use crate::isa::{Flow, RegisterFile, RegisterId, RegisterSet, VgprMsb};
use crate::text::{Style, Text};

impl Text {
    /// A comment with the instruction's effects. `msb` is what holds before it.
    pub fn effects(&mut self, decoded: &Decoded, msb: VgprMsb) -> &mut Self {
        let Ok(instruction) = &decoded.instruction else { return self };
        let summary = instruction.summary();
        self.style(Style::Faint).push("  ; ").push(summary.class.name());
        if summary.flow != Flow::Next && summary.flow.name() != summary.class.name() {
            self.push(", ").push(summary.flow.name());
        }
        if let Some(access) = instruction.memory(msb) {
            self.push(", ").push(access.space.name()).push(" ").push(access.kind.name());
        }
        if let Some(passes) = instruction.hazards().matrix.and_then(|matrix| matrix.passes) {
            self.push(", ").decimal(passes).push(" passes");
        }
        self.registers(", reads", &instruction.reads(msb));
        self.registers(", writes", &instruction.writes(msb));
        for (n, counter) in summary.raises.iter().enumerate() {
            self.push(if n == 0 { ", raises " } else { " " }).push(counter.name());
        }
        for (n, wait) in summary.waits.iter().enumerate() {
            self.push(if n == 0 { ", waits for " } else { " " }).push(wait.counter.name());
            match wait.count {
                Some(count) => self.push("(").decimal(count).push(")"),
                None => self.push("(?)"),
            };
        }
        self.style(Style::Plain)
    }

    /// The label and the registers, unless there are none. Those in a row are written as one.
    fn registers(&mut self, label: &'static str, set: &RegisterSet) {
        let mut registers = set.iter().peekable();
        if registers.peek().is_some() {
            self.push(label);
        }
        while let Some(first) = registers.next() {
            let mut last = first;
            while let Some(next) = registers.next_if(|&next| follows(last, next)) {
                last = next;
            }
            let (from, to) = (first.number(), last.number());
            match first.file() {
                _ if first == last => self.show(format_args!(" {first}")),
                RegisterFile::Exec => self.push(" exec"),
                RegisterFile::Vcc => self.push(" vcc"),
                RegisterFile::Scalar => self.show(format_args!(" s[{from}:{to}]")),
                RegisterFile::Vector => self.show(format_args!(" v[{from}:{to}]")),
                RegisterFile::Accumulator => self.show(format_args!(" a[{from}:{to}]")),
                _ => self.show(format_args!(" {first}..{last}")),
            };
        }
    }
}

fn follows(first: RegisterId, second: RegisterId) -> bool {
    first.file() == second.file() && first.number() + 1 == second.number()
}
