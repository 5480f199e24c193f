//! `cargo xtask limits`: an input past each limit's default is refused, by name, within a second.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::growth::{exploding_name, lines, markers, overlapping_abbreviations};
use super::process::{STDOUT, Watch, cap_memory};
use super::{Folder, fixture};
use crate::product;
use crate::write::containers::{archive, bundle, compressed_bundle, zlib};
use crate::write::debug_info::Shape;
use crate::write::elf::fields;
use crate::write::object::Object;

const WATCH: Watch = Watch {
    cpu_seconds: 10,
    interval: Duration::from_millis(1),
    quick_looks: 0,
    keep_output: true,
};
const MOST_CPU: Duration = Duration::from_secs(1);

/// Check that an input past each limit is refused quickly, with the limit's name.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    binary: product::Choice,
}

/// A limit, a command, and what writes an input for it that is past the limit.
type Case = (&'static str, &'static str, fn(&Folder) -> Result<()>);

const CASES: &[Case] = &[
    ("read_size", "lookup . 1:0", |folder| {
        Ok(folder.create("wavesym-recording.json")?.set_len(9 << 30)?)
    }),
    ("source_size", "disasm input --source", |folder| {
        folder.create("u0.hip")?.set_len(1 << 30)?;
        folder.write("input", Shape::LEAST.object().bytes()?)
    }),
    ("inflated_size", "ls input", |folder| {
        folder.write("input", compressed_bundle(&zlib(&[0; 1000])?, 9 << 30))
    }),
    ("inflation_ratio", "ls input", |folder| {
        let inner = compressed_bundle(&zlib(&[0; 1000])?, 2 << 30).repeat(1000);
        folder.write("input", compressed_bundle(&zlib(&inner)?, inner.len()))
    }),
    ("inflation_ratio", "ls input", |folder| {
        // Version 1 has no length, so that even finding the next bundle takes inflating this one.
        let old = [&b"CCOB\x01\0\0\0\xff\xff\xff\x7f"[..], &[0; 8], &zlib(&vec![0; 16 << 20])?];
        let inner = old.concat().repeat(1000);
        folder.write("input", compressed_bundle(&zlib(&inner)?, inner.len()))
    }),
    ("nesting", "ls input", |folder| {
        folder.write(
            "input",
            (0..100).fold(fixture("objects/image-gfx942.co")?, |inner, _| archive([inner])),
        )
    }),
    ("entries", "ls input", |folder| {
        folder.write("input", bundle(&vec![("gfx942", &b"BC\xc0\xde"[..]); 2 << 20]))
    }),
    ("shared_code", "diff input input --instructions", |folder| {
        let functions = (0..1000).map(|n| (format!("k{n}"), n..1_000_000)).collect();
        folder.write(
            "input",
            Object { functions, ..Object::of(1, 1_000_000, |_| String::new()) }
                .into_kernels()
                .bytes()?,
        )
    }),
    ("line_bytes", "report input", |folder| {
        folder.write("input", ["{\"", &"x".repeat(100 << 20)].concat())
    }),
    ("line_bytes", "fault input", |folder| folder.write("input", "x".repeat(100 << 20))),
    ("line_bytes", "decode --arch=gfx942 < input", |folder| {
        folder.write("input", "0".repeat(100 << 20))
    }),
    ("json_depth", "report input", |folder| folder.write("input", "{\"a\":".repeat(1 << 20))),
    ("log_places", "fault input", |folder| {
        folder.write(
            "input",
            lines(2 << 20, |n| format!("wave_1: pc={:#x} (stopped, reason: ASSERT_TRAP)", 4 * n)),
        )
    }),
    ("log_places", "fault input", |folder| {
        folder.write(
            "input",
            lines(2 << 20, |n| format!("[{n}]: wave_1: pc=0x1000 (stopped, reason: ASSERT_TRAP)")),
        )
    }),
    ("marker_depth", "markers .", |folder| markers(folder, std::iter::repeat_n(0x0a, 1 << 20))),
    ("debug_section_size", "lookup input 0x1000", |folder| {
        let mut object = Shape::LEAST.object();
        let info = &mut object.sections[1];
        (info.flags, info.data) =
            (0x800, [fields(&[(1, 8), (5 << 30, 8), (1, 8)]), zlib(&info.data)?].concat());
        folder.write("input", object.bytes()?)
    }),
    ("debug_expansion", "lookup input < pcs", |folder| overlapping_abbreviations(folder, 100_000)),
    ("debug_expansion", "lookup input 0x1000", |folder| {
        let mut object = Shape::LEAST.object();
        let lines = &mut object.sections[2];
        (lines.flags, lines.data) =
            (0x800, [fields(&[(1, 8), (1 << 30, 8), (1, 8)]), zlib(&[])?].concat());
        folder.write("input", object.bytes()?)
    }),
    ("shared_code", "host host --lines", |folder| {
        let object = Shape { calls_a_function: 10_000, ..Shape::LEAST }.object();
        let functions = (0..10_000).map(|n| (format!("f{n}"), 0..object.code.len())).collect();
        folder.write("host", Object { functions, ..object }.host_bytes()?)
    }),
    ("inline_depth", "lookup input 0x1000", |folder| {
        folder.write("input", Shape { depth: 1 << 20, ..Shape::LEAST }.object().bytes()?)
    }),
    ("demangled_length", "kernels input --names=full", |folder| {
        folder.write("input", Object::of(1, 4, exploding_name).into_kernels().bytes()?)
    }),
];

pub(crate) fn run(args: &Args) -> Result<()> {
    let wavesym = args.binary.or_build("release")?;
    cap_memory(2_000_000_000)?;
    for name in &wavesym_profile::Limits::names() {
        ensure!(CASES.iter().any(|(limit, ..)| limit == name), "no case passes `{name}`");
    }
    println!("| limit | command | CPU | memory |\n|---|---|--:|--:|");
    let mut failed = 0;
    for (limit, command, write) in CASES {
        let folder = Folder::new(&wavesym)?;
        write(&folder)?;
        let outcome = folder.run(command, WATCH)?;
        let said = [std::fs::read(folder.path(STDOUT))?, outcome.stderr.clone()].concat();
        // A name is no reason to refuse a file, so it is shown as it is.
        let sign = if *limit == "demangled_length" { exploding_name(0) } else { limit.to_string() };
        println!(
            "| `{limit}` | `{command}` | {:.0?} | {:.0} MB |",
            outcome.cpu,
            outcome.memory as f64 / 1e6
        );
        let is_refused = String::from_utf8_lossy(&said).contains(&sign);
        if !is_refused || outcome.cpu >= MOST_CPU || !matches!(outcome.status.code(), Some(0..=2)) {
            println!("  FAILED: {}", outcome.ending());
            failed += 1;
        }
    }
    ensure!(failed == 0, "{failed} inputs were not refused by name within {MOST_CPU:?}");
    Ok(())
}
