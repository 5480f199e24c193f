//! Code objects and host binaries by their symbols, sections and code, and what is asked of them.

use std::fmt::Write;
use std::ops::Range;

use anyhow::Result;

use super::{Case, Folder};
use crate::write::elf::{Section, section, section_field, set};
use crate::write::object::{FIRST_EXTRA, Object, code, usual_name};

const KERNELS: &[(&str, i32)] = &[
    ("ls input", 0),
    ("kernels input", 0),
    ("kernels input --json --args --sort=name", 0),
    ("check input", 0),
    ("disasm input", 0),
    ("explain input", 0),
    ("lookup input < pcs", 0),
    ("diff input input --instructions", 0),
];
const SHARING: &[(&str, i32)] = &[
    ("kernels input", 0),
    ("disasm input", 0),
    ("explain input --json", 0),
    ("lookup input --context=2 < pcs", 0),
    ("diff input input", 0),
    ("host host", 0),
    ("lookup --host host < pcs", 0),
];
const NAMES: &[(&str, i32)] = &[("kernels input", 0), ("disasm input", 0), ("host host", 0)];
const DIFF: &[(&str, i32)] = &[("diff input new --instructions --all", 0)];

pub(super) const CASES: &[Case] = &[
    Case {
        name: "kernels",
        usual: 10_000,
        write: |folder, count| {
            object(folder, Object::of(count, 64, usual_name).into_kernels(), count)
        },
        commands: KERNELS,
    },
    Case {
        name: "functions",
        usual: 50_000,
        write: |folder, count| both(folder, || Object::of(count, 16, usual_name), count),
        commands: &[
            ("disasm input --json", 0),
            ("disasm input --kernel=777", 0),
            ("lookup input --json < pcs", 0),
            ("host host", 0),
            ("lookup --host host < pcs", 0),
        ],
    },
    Case {
        name: "instructions of one function",
        usual: 1_000_000,
        write: |folder, count| object(folder, giant(count), count / 100),
        commands: &[
            ("disasm input", 0),
            ("disasm input --json", 0),
            ("check input --strict", 0),
            ("explain input", 0),
            ("lookup input --context=2 < pcs", 0),
        ],
    },
    Case {
        name: "PCs on standard input",
        usual: 1_000_000,
        write: |folder, count| object(folder, giant(10_000), count),
        commands: &[("lookup input < pcs", 0)],
    },
    Case {
        name: "PCs given by their kernel's name",
        usual: 10_000,
        write: |folder, count| {
            folder.write(
                "input",
                Object::of(count, 4, |n| format!("k{n}")).into_kernels().bytes()?,
            )?;
            folder.write("pcs", lines(count, |n| format!("k{n}+4")))
        },
        commands: &[("lookup input < pcs", 0)],
    },
    Case {
        name: "hex lines",
        usual: 200_000,
        write: |folder, count| folder.write("hex", "0x01,0x03,0x00,0x7e\n".repeat(count)),
        commands: &[("decode --arch=gfx942 < hex", 0)],
    },
    Case {
        name: "words on one hex line",
        usual: 150_000,
        write: |folder, count| folder.write("hex", "7E000301 ".repeat(count)),
        commands: &[("decode --arch=gfx942 --json < hex", 0)],
    },
    Case {
        name: "changed kernels",
        usual: 10_000,
        write: |folder, count| {
            let old = || Object::of(count, 16, usual_name).into_kernels();
            folder.write("input", old().bytes()?)?;
            folder.write(
                "new",
                Object { kernel_vgprs: Some(200), code: code(16 * count, 2), ..old() }.bytes()?,
            )
        },
        commands: &[("diff input new", 1), ("diff input new --instructions --json", 1)],
    },
    Case {
        name: "instructions of a kernel with scattered changes",
        usual: 50_000,
        write: |folder, count| changed(folder, count, 100),
        commands: DIFF,
    },
    Case {
        name: "instructions of a rewritten kernel",
        usual: 10_000,
        write: |folder, count| changed(folder, count, 1),
        commands: DIFF,
    },
    Case {
        name: "funcmap rows",
        usual: 50_000,
        write: |folder, count| funcmap(folder, count, |n| format!("F:{}:f{n}@k.hip:{n}", n + 1)),
        commands: &[("funcmap input", 0), ("funcmap input --json", 0)],
    },
    Case {
        name: "funcmap modules that share an id",
        usual: 20_000,
        write: |folder, count| {
            funcmap(folder, count, |n| format!("P:1:f{n}\nR:1:extra_payload_count=1\n\0"))
        },
        commands: &[("funcmap input", 0)],
    },
    Case {
        name: "symbols that share one range",
        usual: 20_000,
        write: |folder, count| ranges(folder, count, |_| 0..count),
        commands: SHARING,
    },
    Case {
        name: "symbols inside one another",
        usual: 20_000,
        write: |folder, count| ranges(folder, count, |n| n..2 * count - n),
        commands: SHARING,
    },
    Case {
        name: "symbols that share one long name",
        usual: 20_000,
        write: |folder, count| {
            let name = |n| if n == 0 { "x".repeat(10 * count) } else { String::new() };
            let mut file = Object::of(count, 4, name).file()?;
            file.sections[2].data.chunks_mut(24).for_each(|symbol| set(symbol, 0, 1, 4));
            let mut bytes = file.bytes();
            folder.write("input", &bytes)?;
            set(&mut bytes, 18, 62, 2);
            folder.write("host", bytes)
        },
        commands: NAMES,
    },
    Case {
        name: "kernels that have the same name",
        usual: 10_000,
        write: |folder, count| {
            object(folder, Object::of(count, 4, |_| usual_name(0)).into_kernels(), count)
        },
        commands: KERNELS,
    },
    Case {
        name: "names that explode when demangled",
        usual: 200,
        write: |folder, count| {
            both(folder, || Object::of(count, 4, exploding_name).into_kernels(), 1)
        },
        commands: NAMES,
    },
    Case {
        name: "names that nest what a demangler might read twice",
        usual: 2000,
        write: |folder, count| {
            let name =
                |n: usize| format!("_Z1fI{}Li{n}E", ["Xnw", "LStI", "L1aI"][n % 3].repeat(40));
            both(folder, || Object::of(count, 4, name).into_kernels(), 1)
        },
        commands: NAMES,
    },
    Case {
        name: "template arguments of one name",
        usual: 10_000,
        write: |folder, count| {
            let name = |n| format!("_Z1fI{}Li{n}EEvv", "PKi".repeat(count));
            both(folder, || Object::of(4, 4, name).into_kernels(), 1)
        },
        commands: NAMES,
    },
    Case {
        name: "bytes of the name of a section of many symbols",
        usual: 100_000,
        write: |folder, length| {
            let mut file = Object::of(length / 25, 4, |n| format!("f{n}")).file()?;
            file.sections[0].name = "t".repeat(length);
            let mut bytes = file.bytes();
            set(&mut bytes, 18, 62, 2);
            folder.write("host", bytes)
        },
        commands: &[("host host", 0)],
    },
    Case {
        name: "segments",
        usual: 5000,
        write: |folder, count| {
            let mut file = giant(count).file()?;
            file.segments = vec![(1, 0, 0, 0, 1 << 20); count];
            folder.write_pcs(10 * count, count)?;
            folder.write("input", file.bytes())
        },
        commands: &[("lookup input --load-address=0 < pcs", 0)],
    },
    Case {
        name: "code sections",
        usual: 20_000,
        write: |folder, count| {
            let text =
                |n| Section { flags: 6, ..section(&format!(".text.f{n}"), 1, &[0, 0, 0x81, 0xbf]) };
            let mut file =
                Object { sections: (0..count).map(text).collect(), ..giant(4) }.file()?;
            file.unlinked = true;
            folder.write("input", file.bytes())
        },
        commands: &[("ls input", 0), ("disasm input --lines", 0)],
    },
    Case {
        name: "code sections that share one range",
        usual: 20_000,
        write: |folder, count| {
            let text = Section { flags: 6, ..section(".text", 1, &vec![1; 16 * count]) };
            folder.write("input", repeated(text, count)?)
        },
        commands: &[("disasm input", 2)],
    },
    Case {
        name: "note sections that share one range",
        usual: 20_000,
        write: |folder, count| {
            folder.write("input", repeated(section(".note", 7, &vec![0; 12 * count]), count)?)
        },
        commands: &[("kernels input", 1)],
    },
    Case {
        name: "funcmap sections that share one range",
        usual: 20_000,
        write: |folder, count| {
            folder.write(
                "input",
                repeated(section(".sqtt_funcmap", 1, "U:1:a\n".repeat(count).as_bytes()), count)?,
            )
        },
        commands: &[("funcmap input", 2)],
    },
];

fn giant(length: usize) -> Object {
    Object::of(1, length, usual_name).into_kernels()
}

/// Writes `input`, and this many of its addresses.
pub(super) fn object(folder: &Folder, object: Object, pcs: usize) -> Result<()> {
    folder.write_pcs(pcs, object.code.len())?;
    folder.write("input", object.bytes()?)
}

/// Writes the same as `host` too.
pub(super) fn both(folder: &Folder, make: impl Fn() -> Object, pcs: usize) -> Result<()> {
    folder.write("host", Object { kernel_vgprs: None, ..make() }.host_bytes()?)?;
    object(folder, make(), pcs)
}

pub(in crate::stress) fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, n| {
        let _ = writeln!(text, "{}", line(n));
        text
    })
}

fn ranges(folder: &Folder, count: usize, range: impl Fn(usize) -> Range<usize>) -> Result<()> {
    let functions = || (0..count).map(|n| (format!("k{n}"), range(n))).collect();
    both(folder, || Object { functions: functions(), ..giant(range(0).end) }, count)
}

/// A kernel, and as `new` the same with one word in each `step` changed.
fn changed(folder: &Folder, length: usize, step: usize) -> Result<()> {
    let (mut new, other) = (giant(length), code(length, 2));
    (0..length).step_by(step).for_each(|at| new.code[at] = other[at]);
    folder.write("input", giant(length).bytes()?)?;
    folder.write("new", new.bytes()?)
}

fn funcmap(folder: &Folder, count: usize, row: impl Fn(usize) -> String) -> Result<()> {
    let sections = vec![section(".sqtt_funcmap", 1, lines(count, row).as_bytes())];
    folder.write("input", Object { sections, ..Object::of(count, 4, |n| format!("f{n}")) }.bytes()?)
}

/// Each parameter is a template of the one before, twice, so the last has 2^30 words.
pub(in crate::stress) fn exploding_name(number: usize) -> String {
    let digit = |n| char::from_digit(n, 36).unwrap_or('0').to_ascii_uppercase();
    let doublings = (0..30).map(|n| format!("S_IS{0}_S{0}_E", digit(n)));
    format!("_Z8f{number:07}1pIiiE{}", String::from_iter(doublings))
}

/// An object in which `count` section headers stand for the same bytes.
pub(super) fn repeated(first: Section, count: usize) -> Result<Vec<u8>> {
    let mut sections = vec![Section { data: Vec::new(), ..first.clone() }; count];
    sections[0] = first;
    let mut bytes = Object { sections, ..giant(4) }.bytes()?;
    let place = section_field(FIRST_EXTRA, 24);
    (1..count)
        .for_each(|n| bytes.copy_within(place..place + 16, section_field(FIRST_EXTRA + n, 24)));
    Ok(bytes)
}
