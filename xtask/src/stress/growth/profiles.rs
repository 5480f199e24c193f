//! What profilers, recorders and the debug agent write.

use std::fs;
use std::io::BufWriter;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::objects::lines;
use super::{Case, Folder};
use crate::profiles::{Layout, Program, Run};
use crate::stress::fixture;
use crate::tool::Run as _;
use crate::write::debug_info::Shape;
use crate::{fault_log, marker_trace};

const MARKERS: &[(&str, i32)] =
    &[("markers .", 0), ("markers . --format=folded", 0), ("markers . --format=chrome", 0)];
const ONE_RECORD: &str = r#"{"records": [[1, 6, 0, 0, 0, 0]]}"#;
const FAULT: &[(&str, i32)] = &[("fault log --code-objects=object.co", 0)];
const RECORDING: &[(&str, i32)] =
    &[("lookup . < pcs", 0), ("report . pcs", 0), ("disasm . --kernel=tone", 0)];

pub(super) const CASES: &[Case] = &[
    Case {
        name: "samples",
        usual: 200_000,
        write: |folder, samples| profile(folder, 1000, 10, samples),
        commands: &[("report 1_results.json", 0), ("report 1_pc_sampling_host_trap.csv", 0)],
    },
    Case {
        name: "distinct PCs of a profile",
        usual: 20_000,
        write: |folder, places| {
            profile(folder, places, places / 100, 2 * places)?;
            let export = ["report", "1_results.json", "--format=code-json", "-o", "code.json"];
            Command::new(&folder.wavesym).args(export).current_dir(folder.path("")).run()
        },
        commands: &[
            ("report 1_results.json", 0),
            ("report 1_results.json --by=instruction --json", 0),
            ("report 1_results.json --annotate", 0),
            ("report 1_results.json --format=html", 0),
            ("report 1_results.json --format=pprof", 0),
            ("report 1_results.json --format=folded", 0),
            ("report 1_results.json --format=code-json", 0),
            ("report 1_pc_sampling_host_trap.csv --by=line --format=csv", 0),
            ("report stats.csv --code-objects=object.co", 0),
            ("report code.json --code-objects=object.co", 0),
        ],
    },
    Case {
        name: "ranks of a job, each with a profile and a dump",
        usual: 1000,
        write: |folder, ranks| {
            profile(folder, 16, 2, 20)?;
            let [profile, object] = ["1_results.json", "object.co"].map(|name| folder.path(name));
            fs::create_dir(folder.path("ranks"))?;
            (0..ranks).try_for_each(|rank| {
                let path = |name| folder.path(&format!("ranks/{rank}_{name}"));
                fs::copy(&profile, path("results.json"))?;
                Ok(fs::copy(&object, path("gfx942_code_object_id_2.out")).map(drop)?)
            })
        },
        commands: &[("report ranks", 0)],
    },
    Case {
        name: "ranks of a job, each with a thread trace, and half with a dump",
        usual: 200,
        write: |folder, ranks| {
            let object = fs::read(crate::root().join(marker_trace::OBJECT))?;
            let listing = json!({"code": [["", 0, 0, "", 2, 0, 1, 4, 0, 0]]}).to_string();
            (0..ranks).try_for_each(|rank| {
                folder.write(&format!("{rank}/ui_output/shaderdata_0_0.json"), ONE_RECORD)?;
                folder.write(&format!("ui_output_{rank}/code.json"), &listing)?;
                folder.write(&format!("{}/{rank}_code_object_id_2.out", rank & !1), &object)
            })
        },
        commands: &[("report .", 0), ("markers .", 0)],
    },
    Case {
        name: "kernels and objects that share one deep source line",
        usual: 400,
        write: |folder, count| {
            let each = |item: &dyn Fn(usize) -> Value| Vec::from_iter((1..=count).map(item));
            let process = json!({
                "code_objects": each(&|id| json!({"code_object_id": id})),
                "kernel_symbols": each(&|id| json!({"kernel_id": id, "code_object_id": id,
                    "kernel_name": format!("k{id}"), "kernel_address": {"handle": 256}})),
                "strings": {"pc_sample_instructions": ["s_nop 0"],
                    "pc_sample_comments": [vec!["a".repeat(10 * count) + ":1"; 100].join(" -> ")]},
                "buffer_records": {"pc_sample_host_trap": each(&|id| json!({"inst_index": 0,
                    "record": {"pc": {"code_object_id": id, "code_object_offset": 256}}}))},
            });
            folder.write("results.json", json!({"rocprofiler-sdk-tool": [process]}).to_string())
        },
        commands: &[("report results.json --by=kernel", 0)],
    },
    Case {
        name: "spellings of the URI of one object",
        usual: 150,
        write: |folder, count| {
            let mut object = fixture("objects/image-gfx942.co")?;
            object.resize(object.len() + 2000 * count, 0);
            folder.write("object.co", object)?;
            let wave = |n: usize| {
                let dots = String::from_iter((0..16).map(|bit| ["./", ".//"][n >> bit & 1]));
                format!(
                    "[{n}]: wave_1: pc=0x11b60 (stopped, reason: ASSERT_TRAP)\n[{n}]: Disassembly:\n\
                    [{n}]:  code object: file://{dots}object.co\n[{n}]:  loaded at: [0x10000-0x20000]\n\
                    [{n}]: End of disassembly."
                )
            };
            folder.write("log", lines(count, wave))
        },
        commands: &[("fault log", 0)],
    },
    Case {
        name: "modules that share the id of one long name",
        usual: 1000,
        write: |folder, count| {
            let mut rows = vec![json!([1, 1, "U", "b"]); count];
            rows[0] = json!([1, 1, "U", "a".repeat(20 * count)]);
            folder.write("code.json", json!({"sqtt_funcmap": rows}).to_string())?;
            folder.write("shaderdata_0_0.json", ONE_RECORD)
        },
        commands: &[("markers .", 0)],
    },
    Case {
        name: "marker records",
        usual: 1_000_000,
        write: |folder, records| {
            folder.write("object.co", fs::read(crate::root().join(marker_trace::OBJECT))?)?;
            marker_trace::write(&folder.path(""), records)
        },
        commands: &[
            ("markers . --code-objects=object.co", 0),
            ("markers . --code-objects=object.co --format=chrome", 0),
        ],
    },
    Case {
        name: "distinct marker stacks",
        usual: 10_000,
        write: |folder, count| {
            // The digits of each number choose a path through two scopes.
            let path = |n: usize| (0..17).map(move |bit| [0x0a, 0x0e][n >> bit & 1]).chain([1; 17]);
            markers(folder, (0..count).flat_map(path))
        },
        commands: MARKERS,
    },
    Case {
        name: "waves of a fault log",
        usual: 5000,
        write: |folder, waves| fault(folder, 8, waves / 8, 8),
        commands: FAULT,
    },
    Case {
        name: "ranks of a fault log",
        usual: 2000,
        write: |folder, ranks| fault(folder, ranks, 3, 0),
        commands: FAULT,
    },
    Case {
        name: "loads of a recording",
        usual: 10_000,
        write: |folder, loads| recording(folder, loads, loads),
        commands: RECORDING,
    },
    Case {
        name: "loads that take turns at few addresses",
        usual: 10_000,
        write: |folder, loads| recording(folder, loads, loads / 100),
        commands: RECORDING,
    },
    Case {
        name: "samples of a recording",
        usual: 500_000,
        write: |folder, samples| {
            recording(folder, 2, 2)?;
            folder.write("pcs", "1:0x1b60\n".repeat(samples))
        },
        commands: &[("report . pcs", 0)],
    },
];

/// One run in each format, over an object of this many instructions and kernels.
fn profile(folder: &Folder, places: usize, kernels: usize, samples: usize) -> Result<()> {
    let shape = Shape {
        functions_a_unit: kernels,
        calls_a_function: places / kernels / 4,
        depth: 2,
        ..Shape::LEAST
    };
    folder.write("object.co", shape.object().into_kernels().bytes()?)?;
    let program = &Program::new(&folder.path("object.co"), places)?;
    let run = Run { program, uri: "file://object.co", samples, stochastic: false };
    run.write_json(Layout::AsWritten, folder.create("1_results.json")?)?;
    run.write_csv(folder.create("1_pc_sampling_host_trap.csv")?)?;
    run.write_kernel_trace(BufWriter::new(folder.create("1_kernel_trace.csv")?))?;
    program.write_stats(BufWriter::new(folder.create("stats.csv")?))
}

/// A trace of one wave of the fixture's kernel, which writes these words.
pub(in crate::stress) fn markers(folder: &Folder, words: impl Iterator<Item = u32>) -> Result<()> {
    let records = Vec::from_iter((0..).zip(words).map(|(time, word)| [time, word, 0, 0, 0, 0]));
    let file = BufWriter::new(folder.create("shaderdata_0_0.json")?);
    serde_json::to_writer(file, &std::collections::BTreeMap::from([("records", records)]))?;
    folder
        .write("1_gfx942_code_object_id_2.out", fs::read(crate::root().join(marker_trace::OBJECT))?)
}

fn fault(
    folder: &Folder,
    ranks: usize,
    waves_per_rank: usize,
    vector_registers: usize,
) -> Result<()> {
    folder.write("object.co", fixture(&format!("objects/{}", fault_log::OBJECT))?)?;
    let job = fault_log::Job { ranks: ranks as u64, waves_per_rank, vector_registers };
    job.write(&mut BufWriter::new(folder.create("log")?))
}

/// Loads of one image that go round this many addresses, and a PC in each.
fn recording(folder: &Folder, loads: usize, addresses: usize) -> Result<()> {
    const CHECKSUM: &str = "008fdca127707e635ada00d15a055ab6";
    let base = |n: usize| 0x7f00_0000_0000 + n % addresses * 0x1_0000;
    let load = |n: usize| {
        json!({"id": n + 1, "uri": "", "load_base": base(n), "load_size": 0x5000, "load_delta": base(n),
            "loaded_at": n, "unloaded_at": n + addresses, "checksum": CHECKSUM, "copied": true})
    };
    let index = json!({"version": 1, "loads": Vec::from_iter((0..loads).map(load))});
    folder.write("wavesym-recording.json", index.to_string())?;
    let image = format!("objects/{CHECKSUM}.co");
    folder.write(&image, fixture(&format!("recording/{image}"))?)?;
    folder.write("pcs", lines(loads, |n| format!("{:#x}@{n}", base(n) + 0x1b60)))
}
