//! What an instruction does, as `--effects` has it in JSON.

use wavesym::Decoded;
use wavesym::isa::{Counter, VgprMsb};

use super::{Row, Shown};

impl Row<'_> {
    /// The fields of `--effects`. They are all null for what is no instruction.
    pub(crate) fn effects(&mut self, decoded: &Decoded, msb: VgprMsb) -> &mut Self {
        let Ok(instruction) = &decoded.instruction else {
            let keys = ["class", "flow", "reads", "writes", "raises", "waits", "memory", "passes"];
            return keys.into_iter().fold(self, Row::null);
        };
        let summary = instruction.summary();
        self.field("class", summary.class.name()).field("flow", summary.flow.name());
        self.values("reads", instruction.reads(msb).iter().map(Shown));
        self.values("writes", instruction.writes(msb).iter().map(Shown));
        self.values("raises", summary.raises.iter().map(Counter::name));
        self.object("waits", |row| {
            summary.waits.iter().for_each(|wait| _ = row.field(wait.counter.name(), wait.count));
        });
        match instruction.memory(msb) {
            Some(access) => self.object("memory", |row| {
                row.field("kind", access.kind.name()).field("space", access.space.name());
                row.field("bytes", access.bytes).field("offset", access.offset);
            }),
            None => self.null("memory"),
        };
        self.field("passes", instruction.hazards().matrix.and_then(|matrix| matrix.passes))
    }
}
