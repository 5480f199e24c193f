//! A run, written as rocprofv3 would write it.

use std::io::{BufWriter, Write};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Place, Program, Run, STALLS, Sample};

const OBJECT_ID: u64 = 2;
const LOAD_BASE: u64 = 0x7f00_0001_0000;
/// Where the samples that are in no object are.
const STRAY_PC: u64 = 0x7e00_0000_0100;
const TYPE: &str = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_";
const REASON: &str = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_";
const ARBITERS: [&str; 10] =
    ["valu", "matrix", "lds", "lds_direct", "scalar", "vmem_tex", "flat", "exp", "misc", "brmsg"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// One line, with the tables first.
    AsWritten,
    /// As another tool might save it again: indented, with keys in another order and the tables last.
    Resaved,
}

impl Place {
    fn comment(&self) -> String {
        let frames = self.frames.iter().map(|f| format!("{}:{}", f.file_name.display(), f.line));
        frames.collect::<Vec<_>>().join(" -> ")
    }
}

impl Program {
    /// Writes a thread trace's stats CSV, with a row for each kernel and each of the places.
    pub(crate) fn write_stats(&self, mut out: impl Write) -> Result<()> {
        writeln!(
            out,
            r#""CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source""#
        )?;
        let labels = self
            .kernels
            .iter()
            .map(|(symbol, address)| (address, format!(r#""; {symbol}",0,0,0,0,"""#)));
        let instructions = self.places.iter().map(|place @ Place { address, text, .. }| {
            (address, format!(r#""{text}",4,16,2,0,"{}""#, place.comment()))
        });
        // It is a listing: by address, and a label before its instruction.
        let mut rows = Vec::from_iter(labels.chain(instructions));
        rows.sort_by_key(|&(address, _)| address);
        for (address, cells) in rows {
            writeln!(out, "{OBJECT_ID},{address},{cells}")?;
        }
        Ok(out.flush()?)
    }
}

impl Sample {
    fn instruction_type(&self) -> &'static str {
        if self.issued { "VALU" } else { "NO_INST" }
    }
}

impl Run<'_> {
    /// Writes `results.json`.
    pub(crate) fn write_json(&self, layout: Layout, out: impl Write) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 20, out);
        let members = |object: Value| object.to_string().trim_matches(['{', '}']).to_owned();
        let dispatch = |id: usize| {
            let info = json!({"kernel_id": 1 + self.kernel_of(id), "dispatch_id": id});
            json!({"start_timestamp": 10 * id, "end_timestamp": 10 * id + 9, "dispatch_info": info})
        };
        let dispatches =
            members(json!({"kernel_dispatch": Vec::from_iter(self.dispatches().map(dispatch))}));
        let tables = self.tables().map(|(key, table)| format!("\"{key}\":{table}")).join(",");
        let [used, unused] = match self.stochastic {
            true => ["pc_sample_stochastic", "pc_sample_host_trap"],
            false => ["pc_sample_host_trap", "pc_sample_stochastic"],
        };
        let (before, after) = match layout {
            Layout::AsWritten => {
                (format!("{tables},\"buffer_records\":{{{dispatches},"), "}".into())
            }
            Layout::Resaved => ("\"buffer_records\":{".into(), format!(",{dispatches}}},{tables}")),
        };

        write!(out, "{{\"rocprofiler-sdk-tool\":[{{{before}\"{unused}\":[],\"{used}\":[")?;
        for (number, sample) in self.samples().enumerate() {
            out.write_all(if number == 0 { b"" } else { b"," })?;
            let record = self.record(&sample);
            match layout {
                Layout::AsWritten => out.write_all(record.as_bytes())?,
                Layout::Resaved => write!(out, "{:#}", record.parse::<Value>()?)?,
            }
        }
        write!(out, "]{after}}}]}}")?;
        Ok(out.flush()?)
    }

    fn tables(&self) -> [(&str, Value); 5] {
        let program = self.program;
        let blank = json!({"size": 0, "code_object_id": 0, "agent_id": {"handle": 0}, "uri": "",
            "load_base": 0, "load_size": 0, "load_delta": 0, "storage_type": 0});
        let object = json!({"size": 88, "code_object_id": OBJECT_ID, "agent_id": {"handle": 9},
            "uri": self.uri, "load_base": LOAD_BASE, "load_size": program.size + 0x3000,
            "load_delta": LOAD_BASE, "storage_type": 2, "memory_base": 0x7f3a_2c00_1000_u64,
            "memory_size": program.size});
        let kernels = (1..).zip(&program.kernels).map(|(id, (symbol, entry))| {
            json!({"size": 88, "kernel_id": id, "code_object_id": OBJECT_ID,
                "kernel_name": format!("{symbol}.kd"), "kernel_object": LOAD_BASE + 64 * id,
                "kernel_code_entry_byte_offset": *entry as i64 - 64 * id as i64,
                "kernel_address": {"handle": LOAD_BASE + entry}})
        });
        let places = program.places.iter();
        let strings = json!({
            "pc_sample_instructions": Vec::from_iter(places.clone().map(|place| &place.text)),
            "pc_sample_comments": Vec::from_iter(places.map(Place::comment)),
            "code_object_snapshot_filenames": [""],
        });
        [
            ("metadata", json!({"pid": 4711, "command": ["./app"]})),
            ("agents", json!([{"id": {"handle": 9}, "type": 2, "name": program.processor}])),
            ("strings", strings),
            ("code_objects", json!([blank, object])),
            ("kernel_symbols", kernels.collect()),
        ]
    }

    fn record(&self, sample: &Sample) -> String {
        let Sample { dispatch, timestamp, mask, noise: [a, b, c, d, e, f, g, h], .. } = sample;
        let (id, offset, index) = match sample.place {
            Some(place) => (OBJECT_ID, self.program.places[place].address, place as i64),
            None => (0, STRAY_PC, -1),
        };
        let (chiplet, wave, simd, unit, engine) = (a % 8, b % 10, c % 4, d % 12, e % 4);
        let (x, in_group) = (u32::from(*f) * u32::from(*g), h % 4);
        let snapshot = if self.stochastic { self.snapshot(sample) } else { String::new() };
        // The space after `workgroup_id` is in real files.
        format!(
            "{{\"record\":{{\"hw_id\":{{\"chiplet\":{chiplet},\"wave_id\":{wave},\"simd_id\":{simd},\
             \"pipe_id\":0,\"cu_or_wgp_id\":{unit},\"shader_array_id\":0,\"shader_engine_id\":{engine},\
             \"workgroup_id \":0,\"vm_id\":3,\"queue_id\":2,\"microengine_id\":1}},\
             \"pc\":{{\"code_object_id\":{id},\"code_object_offset\":{offset}}},\"exec_mask\":{mask},\
             \"timestamp\":{timestamp},\"dispatch_id\":{dispatch},\
             \"corr_id\":{{\"internal\":{dispatch},\"external\":0}},\
             \"wrkgrp_id\":{{\"x\":{x},\"y\":0,\"z\":0}},\"wave_in_grp\":{in_group}{snapshot}}},\
             \"inst_index\":{index}}}"
        )
    }

    fn snapshot(&self, sample: &Sample) -> String {
        let bits = u64::from_le_bytes(sample.noise);
        let states = ["issue", "stall"].iter().flat_map(|state| ARBITERS.map(|unit| (state, unit)));
        let arbiters: Vec<_> = (states.enumerate())
            .map(|(n, (state, unit))| format!("\"arb_state_{state}_{unit}\":{}", bits >> n & 1))
            .collect();
        format!(
            ",\"flags\":{{\"has_mem_cnt\":0}},\"wave_issued\":{},\"inst_type\":\"{TYPE}{}\",\"wave_cnt\":{},\
             \"snapshot\":{{\"stall_reason\":\"{REASON}{}\",\"dual_issue_valu\":0,{}}}",
            u8::from(sample.issued),
            sample.instruction_type(),
            1 + bits % 32,
            STALLS[sample.stall],
            arbiters.join(","),
        )
    }

    /// Writes the PC-sampling CSV. Like rocprofv3, it does not escape quotes.
    pub(crate) fn write_csv(&self, out: impl Write) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 20, out);
        let more = r#","Wave_Issued_Instruction","Instruction_Type","Stall_Reason","Wave_Count""#;
        writeln!(
            out,
            r#""Sample_Timestamp","Exec_Mask","Dispatch_Id","Instruction","Instruction_Comment","Correlation_Id"{}"#,
            if self.stochastic { more } else { "" }
        )?;
        let stray =
            format!("Unrecognized code object id, physical virtual address of PC:{STRAY_PC}");
        let comments: Vec<_> = self.program.places.iter().map(Place::comment).collect();
        for sample @ Sample { timestamp, mask, dispatch, issued, stall, .. } in self.samples() {
            let told = |place: usize| (&*self.program.places[place].text, &comments[place]);
            let (text, comment) = sample.place.map_or(("", &stray), told);
            write!(out, "{timestamp},{mask},{dispatch},\"{text}\",\"{comment}\",{dispatch}")?;
            if self.stochastic {
                let (issued, kind, stall) =
                    (u8::from(issued), sample.instruction_type(), STALLS[stall]);
                write!(out, ",{issued},\"{TYPE}{kind}\",\"{REASON}{stall}\",4")?;
            }
            writeln!(out)?;
        }
        Ok(out.flush()?)
    }

    /// Writes the kernel trace, with mangled names as `--mangled-kernels` gives them.
    pub(crate) fn write_kernel_trace(&self, mut out: impl Write) -> Result<()> {
        writeln!(out, r#""Kind","Agent_Id","Dispatch_Id","Kernel_Id","Kernel_Name""#)?;
        for dispatch in self.dispatches() {
            let kernel = self.kernel_of(dispatch);
            let (id, name) = (kernel + 1, &self.program.kernels[kernel].0);
            writeln!(out, r#""KERNEL_DISPATCH","Agent 2",{dispatch},{id},"{name}.kd""#)?;
        }
        Ok(())
    }
}
