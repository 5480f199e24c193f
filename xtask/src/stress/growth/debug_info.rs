//! Debug info, of GPU and host code.

use anyhow::Result;

use super::objects::{both, repeated};
use super::{Case, Folder};
use crate::write::debug_info::Shape;
use crate::write::elf::{File, fields, section, set};
use crate::write::object::{Object, TEXT};

const ALL: &[(&str, i32)] = &[
    ("lookup input 0x1000", 0),
    ("lookup input < pcs", 0),
    ("disasm input --lines", 0),
    ("host host --lines", 0),
    ("lookup --host host < pcs", 0),
];

pub(super) const CASES: &[Case] = &[
    Case {
        name: "functions with inlined calls, in one unit",
        usual: 5000,
        write: |folder, count| {
            let shape =
                Shape { functions_a_unit: count, calls_a_function: 8, depth: 4, ..Shape::LEAST };
            both(folder, || shape.object(), 8 * count)
        },
        commands: ALL,
    },
    Case {
        name: "inlined calls of one function",
        usual: 50_000,
        write: |folder, count| {
            both(folder, || Shape { calls_a_function: count, ..Shape::LEAST }.object(), count)
        },
        commands: ALL,
    },
    Case {
        name: "calls inlined into one another",
        usual: 400,
        write: |folder, depth| {
            both(folder, || Shape { calls_a_function: 100, depth, ..Shape::LEAST }.object(), 400)
        },
        commands: ALL,
    },
    Case {
        name: "tiny units",
        usual: 100_000,
        write: |folder, units| {
            both(folder, || Shape { units, ..Shape::LEAST }.object(), units / 10)
        },
        commands: &[
            ("lookup input 0x1000", 0),
            ("lookup input < pcs", 0),
            ("lookup --host host < pcs", 0),
        ],
    },
    Case {
        name: "units that share one line program",
        usual: 2000,
        write: shared_line_program,
        commands: &[("lookup input < pcs", 0), ("disasm input --lines", 0)],
    },
    Case {
        name: "instructions of source lines that are as long",
        usual: 20_000,
        write: |folder, count| {
            folder.write("u0.hip", "x".repeat(10 * count))?;
            let shape = Shape { functions_a_unit: count / 4, depth: 0, ..Shape::LEAST };
            both(folder, || shape.object(), 1)
        },
        commands: &[("disasm input --source", 0), ("disasm input --source --json", 0)],
    },
    Case {
        name: "units that name one split file",
        usual: 5000,
        write: one_split_file,
        commands: &[("lookup input < pcs", 0)],
    },
    Case {
        name: "tables of abbreviations that overlap",
        usual: 10_000,
        write: overlapping_abbreviations,
        commands: &[("lookup input < pcs", 1), ("disasm input --lines", 1)],
    },
    Case {
        name: "debug sections that share one range",
        usual: 20_000,
        write: |folder, count| {
            folder.write("input", repeated(section(".debug_info", 1, &vec![0; 16 * count]), count)?)
        },
        commands: &[("disasm input --lines", 1)],
    },
];

/// Units whose line program is the same one, for the code of them all.
fn shared_line_program(folder: &Folder, units: usize) -> Result<()> {
    let object = || {
        let mut object = Shape { units, calls_a_function: 8, ..Shape::LEAST }.object();
        let one = Shape { calls_a_function: 8 * units, depth: 0, ..Shape::LEAST }.object();
        object.sections[2] = one.sections[2].clone();
        let info = &mut object.sections[1].data;
        let names = Vec::from_iter(memchr::memmem::find_iter(info, b".hip\0"));
        names.into_iter().for_each(|name| info[name + 5..][..4].fill(0));
        object
    };
    both(folder, object, units)
}

/// Skeletons for a word of code each, and one `.dwo` file with an empty unit for each.
fn one_split_file(folder: &Folder, units: usize) -> Result<()> {
    let all = |kind, entry: &dyn Fn(u64) -> Vec<u8>| {
        let header = |id| {
            fields(&[(16 + entry(id).len() as u64, 4), (5, 2), (kind, 1), (8, 1), (0, 4), (id, 8)])
        };
        Vec::from_iter((0..units as u64).flat_map(|id| [header(id), entry(id)].concat()))
    };
    let skeleton =
        |id| [fields(&[(1, 1), (TEXT as u64 + 4 * id, 8), (4, 1)]), b"dwo\0".into()].concat();
    let sections = vec![
        section(".debug_abbrev", 1, &[1, 0x4a, 0, 0x11, 1, 0x12, 0xb, 0x76, 8, 0, 0, 0]),
        section(".debug_info", 1, &all(4, &skeleton)),
    ];
    let split = [
        section(".debug_abbrev.dwo", 1, &[1, 0x11, 0, 0, 0, 0]),
        section(".debug_info.dwo", 1, &all(5, &|_| vec![1])),
    ];
    folder.write("dwo", File::of(split).bytes())?;
    super::objects::object(
        folder,
        Object { sections, ..Object::of(units, 1, |n| format!("f{n}")) },
        units,
    )
}

/// Units that each start one entry further into one long table of abbreviations.
pub(in crate::stress) fn overlapping_abbreviations(folder: &Folder, units: usize) -> Result<()> {
    let mut object = Shape { units, ..Shape::LEAST }.object();
    let unused =
        |n: usize| [n as u8 | 0x80, (n >> 7) as u8 | 0x80, 1 + (n >> 14) as u8, 0x24, 0, 0, 0];
    object.sections[0].data.splice(..0, (0..units).flat_map(unused));
    let (info, mut at) = (&mut object.sections[1].data, 0);
    for unit in 0..units {
        set(info, at + 6, (unit * unused(0).len()) as u64, 4);
        at += 4 + usize::from(info[at]);
    }
    super::objects::object(folder, object, 10)
}
