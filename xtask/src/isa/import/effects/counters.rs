//! The counters that a processor has, the event that an opcode starts, and what it waits for.

use anyhow::{Context, Result};

use super::{Gpu, Opcode};
use crate::isa::table::{Attributes, Bits};

/// A feature, and the counters that it brings, with their widths in bits. No record has
/// these. A later row replaces an earlier one, and a width of 0 takes the counter away.
#[rustfmt::skip]
const COUNTERS: &[(&str, &[(&str, u8)])] = &[
    ("GFX8Insts", &[("vm", 4), ("exp", 3), ("lgkm", 4)]),
    ("GFX9Insts", &[("vm", 6)]),
    ("GFX10Insts", &[("vs", 6), ("lgkm", 6)]),
    ("GFX12Insts", &[
        ("vm", 0), ("vs", 0), ("lgkm", 0),
        ("load", 6), ("store", 6), ("ds", 6), ("km", 5), ("sample", 6), ("bvh", 3),
    ]),
    ("GFX1250Insts", &[("exp", 0), ("sample", 0), ("bvh", 0), ("async", 6), ("tensor", 6)]),
    ("WaitXcnt", &[("x", 6)]),
    ("GFX13", &[("exp", 3), ("sample", 6), ("async", 6), ("tensor", 6)]),
];

fn widths(gpu: &Gpu) -> Vec<(&'static str, u8)> {
    let mut widths = Vec::new();
    for &(counter, width) in COUNTERS.iter().filter(|row| gpu.has(row.0)).flat_map(|row| row.1) {
        widths.retain(|&(known, _)| known != counter);
        widths.extend((width > 0).then_some((counter, width)));
    }
    widths
}

/// The largest value of each of the processor's counters.
pub(super) fn capacities(gpu: &Gpu) -> Attributes {
    let mut capacities = Attributes::default();
    for (counter, width) in widths(gpu) {
        capacities.set(counter, (1 << width) - 1);
    }
    capacities
}

impl Opcode<'_> {
    pub(super) fn describe_counters(&self, facts: &mut Attributes) -> Result<()> {
        if let Some(event) = self.event() {
            facts.set("event", event);
        }
        for (counter, bits) in self.waits()? {
            facts.set(&format!("waits_{counter}"), bits);
        }
        if self.is_named(&["s_waitcnt_"]) && self.encoding() == "sopk" {
            facts.set("by_register", "");
        }
        Ok(())
    }

    fn event(&self) -> Option<&'static str> {
        let kind = self.memory_kind();
        let is_image = |field| self.linked("BaseOpcode").any(|opcode| opcode.is_set(field));
        Some(match self.encoding() {
            "sopp" | "sop1" if self.is_named(&["s_sendmsg"]) => "message",
            "sop1" if self.is_named(&["s_get_barrier_state", "s_barrier_signal_isfirst"]) => {
                "scalar_request"
            }
            "sopp" if self.is_named(&["s_barrier_leave"]) => "scalar_request",
            // The waits for the next two counters have their flags too.
            "sopp" => return None,
            _ if self.has_flag("ASYNC_CNT") => "async",
            _ if self.has_flag("TENSOR_CNT") => "tensor",
            "exp" => "export",
            "ldsdir" => "lds_parameter",
            _ if !self.has_flag("VM_CNT") && !self.has_flag("LGKM_CNT") => return None,
            "ds" if self.is_always_gds() => "gds",
            "ds" => "lds",
            "smem" if kind.is_some() => "scalar_memory",
            "smem" => "scalar_request",
            "flat" if kind == Some("store") => "flat_store",
            "flat" => "flat_load",
            _ if is_image("BVH") => "bvh",
            "vsample" => "sample",
            _ if is_image("Sampler") || is_image("MSAA") => "sample",
            "mimg" | "vimage" if kind.is_none() => "load",
            _ if kind == Some("store") => "store",
            _ if kind.is_some() => "load",
            // The compiler never waits for these two, and no guide says that they count.
            _ if self.is_named(&["buffer_gl0_inv", "buffer_gl1_inv"]) => return None,
            _ if self.is_named(&["global_wb", "buffer_wbl2"]) => "cache_write_back",
            _ if self.stem.contains("inv") => "cache_invalidate",
            _ => return None,
        })
    }

    /// Each counter that it waits for, with the bits of its count.
    fn waits(&self) -> Result<Vec<(&'static str, Bits)>> {
        let operands = self.variants.iter().flat_map(|variant| &variant.form.layout.operands);
        let field = |name: &str| operands.clone().find(|operand| operand.name == name);
        let mut waits = Vec::new();
        for (counter, width) in widths(self.gpu) {
            let name = format!("{counter}cnt");
            let names: Vec<_> = self.stem.split('_').filter(|word| word.ends_with("cnt")).collect();
            let bits = match self.stem {
                "s_wait_idle" => Bits::default(),
                // gfx12 keeps this opcode for old code, and takes it for `s_wait_idle`.
                "s_waitcnt" if self.gpu.has("GFX12Insts") => Bits::default(),
                "s_waitcnt" if counter != "vs" => field(&name).context(name)?.bits.clone(),
                _ if self.is_named(&["s_wait"]) && names.contains(&name.as_str()) => {
                    // Of two counts in one instruction, the first is in the upper byte.
                    let is_upper = self.stem.ends_with("cnt_dscnt") && counter != "ds";
                    Bits::run(if is_upper { 8 } else { 0 }, width)
                }
                _ => match field("wait_exp").filter(|_| counter == "exp") {
                    Some(operand) => operand.bits.clone(),
                    None => continue,
                },
            };
            waits.push((counter, bits));
        }
        Ok(waits)
    }
}
