//! What an opcode does to memory.

use super::Opcode;
use crate::isa::table::Attributes;

impl Opcode<'_> {
    pub(super) fn describe_memory(&self, facts: &mut Attributes) {
        let Some(kind) = self.memory_kind() else { return };
        facts.set("memory", kind);
        facts.set("space", self.space());
        if let Some(bytes) = self.bytes() {
            facts.set("bytes", bytes);
            // Where there are two offsets, they count elements, or rows of 64.
            if self.variants[0].instruction.has("offset0") {
                let is_strided = self.stem.contains("st64") || self.stem.contains("stride64");
                facts.set("offset_unit", bytes * if is_strided { 64 } else { 1 });
            }
        }
        if self.stem.contains("_addtid") {
            facts.set("adds_lane", "");
        }
        if self.transfers_with_lds() {
            facts.set("with_lds", "");
        }
    }

    pub(super) fn memory_kind(&self) -> Option<&'static str> {
        let is_memory = self.variants[0].instruction.class().ends_with("memory")
            || matches!(self.encoding(), "ds" | "ldsdir");
        // The records of prefetches, and of transfers with LDS, say that they load and store.
        let is_transfer = self.has_flag("VALU");
        let has_own = |field| self.variants.iter().any(|v| v.instruction.record.is_set(field));
        match (has_own("mayLoad"), has_own("mayStore")) {
            _ if !is_memory || self.has_flag("GWS") => None,
            _ if self.stem.contains("_prefetch_") => Some("prefetch"),
            (true, true) if is_transfer && self.stem.contains("_store_") => Some("store"),
            (true, true) if is_transfer => Some("load"),
            (true, true) => Some("atomic"),
            (true, false) => Some("load"),
            (false, true) => Some("store"),
            (false, false) => None,
        }
    }

    fn space(&self) -> &'static str {
        match self.encoding() {
            "ds" if self.is_always_gds() => "gds",
            "ds" | "ldsdir" => "lds",
            "mubuf" | "mtbuf" => "buffer",
            "smem" if self.is_named(&["s_buffer"]) => "buffer",
            "smem" if self.is_named(&["s_scratch"]) => "scratch",
            "smem" => "global",
            "vimage" if self.has_flag("TENSOR_CNT") => "tensor",
            "mimg" | "vimage" | "vsample" => "image",
            flat_global_or_scratch => flat_global_or_scratch,
        }
    }

    /// These have no `gds` bit to choose with.
    pub(super) fn is_always_gds(&self) -> bool {
        self.has_flag("GWS") || self.stem == "ds_ordered_count" || self.stem.contains("_gs_reg_")
    }

    /// Whether all forms do. In the others, an `lds` flag says so.
    pub(super) fn transfers_with_lds(&self) -> bool {
        !self.is_named(&["lds_"]) && self.stem.contains("_lds")
    }

    /// The size of the access. No field has it, but the first type in the mnemonic does.
    pub(super) fn bytes(&self) -> Option<u32> {
        let kind = self.memory_kind()?;
        if kind == "prefetch" || self.space() == "image" || self.stem.contains("_bvh_") {
            return None;
        }
        let size = |word: &str| match word {
            "byte" | "ubyte" | "sbyte" => Some(1),
            "short" | "ushort" | "sshort" => Some(2),
            "dword" | "pk" => Some(4),
            "x2" => Some(8),
            _ => match word.strip_prefix("dwordx") {
                Some(count) => Some(4 * count.parse::<u32>().ok()?),
                None => Some(word.strip_prefix(['b', 'f', 'i', 'u'])?.parse::<u32>().ok()? / 8),
            },
        };
        self.stem.split('_').find_map(size).or((kind == "atomic").then_some(4))
    }
}
