//! Containers, by the number of their parts and by their size.

use anyhow::Result;
use zip::CompressionMethod::Deflated;

use super::objects::repeated;
use super::{Case, Folder};
use crate::stress::fixture;
use crate::write::containers::{
    archive, bundle, bundle_table, compressed_bundle, kpack, wheel, zlib,
};
use crate::write::elf::{section, set};
use crate::write::object::{Object, usual_name};

const ALL: &[(&str, i32)] = &[
    ("ls input", 0),
    ("kernels input", 0),
    ("disasm input", 0),
    ("diff input input --instructions", 0),
];

pub(super) const CASES: &[Case] = &[
    Case {
        name: "bundles of a library",
        usual: 1000,
        write: |folder, count| library(folder, count, Ok),
        commands: &[
            ("ls input", 0),
            ("extract input -o out", 0),
            ("kernels input", 0),
            ("disasm input", 0),
            ("lookup input k0_0+4", 0),
            ("diff input input --instructions", 0),
        ],
    },
    Case {
        name: "compressed bundles of a library",
        usual: 1000,
        write: |folder, count| library(folder, count, compress),
        commands: ALL,
    },
    Case {
        name: "entries of one compressed bundle",
        usual: 1000,
        write: |folder, count| {
            let objects = objects(count)?;
            let plain = bundle(&Vec::from_iter(objects.iter().map(|code| ("gfx942", &code[..]))));
            folder.write("input", compress(plain)?)
        },
        commands: ALL,
    },
    Case {
        name: "megabytes of a library",
        usual: 150,
        write: |folder, megabytes| {
            let object = Object::of(1000, 500, usual_name).into_kernels().bytes()?;
            let (one, mut file) = (bundle(&[("gfx942", &object)]), folder.create("input")?);
            let mut copies = 0..megabytes * 1_000_000 / one.len();
            Ok(copies.try_for_each(|_| std::io::Write::write_all(&mut file, &one))?)
        },
        commands: &[("ls input", 0), ("kernels input", 0)],
    },
    Case {
        name: "members of an archive",
        usual: 1000,
        write: |folder, count| folder.write("input", archive(objects(count)?)),
        commands: ALL,
    },
    Case {
        name: "members of a wheel",
        usual: 2000,
        write: |folder, count| {
            let objects = objects(count)?;
            let members = objects
                .iter()
                .enumerate()
                .map(|(n, code)| (format!("{n}.co"), Deflated, &code[..]));
            folder.write("input", wheel(members)?)
        },
        commands: ALL,
    },
    Case {
        name: "entries of a kpack archive",
        usual: 1000,
        write: |folder, count| {
            let packed = |(n, code)| (format!("lib/libsplit.so#{n}"), vec![("gfx942", code)]);
            let members = Vec::from_iter(objects(count)?.into_iter().enumerate().map(packed));
            folder.write("kpack/image_gfx942.kpack", kpack(&members, true)?)?;
            folder.write("lib/libsplit.so", fixture("containers/split/lib/libsplit.so")?)
        },
        commands: &[("ls lib/libsplit.so", 0), ("kernels kpack/image_gfx942.kpack", 0)],
    },
    Case {
        name: "files of a folder",
        usual: 1000,
        write: |folder, count| {
            let mut objects = objects(count)?.into_iter().enumerate();
            objects.try_for_each(|(n, code)| folder.write(&format!("input/{n}.co"), code))
        },
        commands: &[("ls input", 0), ("extract input -o out", 0), ("kernels input", 0)],
    },
    Case {
        name: "bundle entries that overlap",
        usual: 20_000,
        write: |folder, count| {
            let object = Object::of(count, 4, |n| format!("k{n}")).into_kernels().bytes()?;
            folder.write(
                "input",
                [bundle_table(&vec![("gfx942", 0..object.len()); count]), object].concat(),
            )
        },
        commands: &[("ls input", 1), ("kernels input", 1)],
    },
    Case {
        name: "bundle sections that share one range",
        usual: 20_000,
        write: |folder, count| {
            let empty = bundle(&[]).repeat(count);
            let mut bytes = repeated(section(".hip_fatbin", 1, &empty), count)?;
            set(&mut bytes, 18, 62, 2);
            folder.write("input", bytes)
        },
        commands: &[("ls input", 2)],
    },
    Case {
        name: "compressed bundles inside one another",
        usual: 100,
        write: |folder, count| {
            let inner = compress(bundle(&[("gfx942", &objects(1)?[0])]))?;
            // The larger outermost stream is more than the cache keeps.
            let middle = [compress(inner.repeat(2))?.repeat(count), vec![0; count * 300_000]];
            folder.write("input", compress(middle.concat())?)
        },
        commands: &[("diff input input", 0)],
    },
    Case {
        name: "entries that share one long name",
        usual: 30_000,
        write: |folder, count| {
            let builds = vec![("gfx942", b"BC\xc0\xde".to_vec()); count];
            folder.write("input", compress(kpack(&[("n".repeat(count), builds)], false)?)?)
        },
        commands: &[("ls input", 0)],
    },
    Case {
        name: "damaged members of an archive",
        usual: 50_000,
        write: |folder, count| folder.write("input", archive(vec![b"CCOB"; count])),
        commands: &[("ls input", 2)],
    },
];

/// Objects of two kernels each, all with names of their own.
fn objects(count: usize) -> Result<Vec<Vec<u8>>> {
    (0..count).map(|n| Object::of(2, 64, |k| format!("k{n}_{k}")).into_kernels().bytes()).collect()
}

fn compress(plain: Vec<u8>) -> Result<Vec<u8>> {
    Ok(compressed_bundle(&zlib(&plain)?, plain.len()))
}

fn library(folder: &Folder, count: usize, pack: impl Fn(Vec<u8>) -> Result<Vec<u8>>) -> Result<()> {
    let bundles = objects(count)?.into_iter().map(|code| pack(bundle(&[("gfx942", &code)])));
    let sections = vec![section(".hip_fatbin", 1, &bundles.collect::<Result<Vec<_>>>()?.concat())];
    folder.write("input", Object { sections, ..Object::default() }.host_bytes()?)
}
