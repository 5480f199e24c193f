//! Code objects for gfx942, and host libraries, with any code and any symbols.

use std::ops::Range;

use anyhow::Result;
use rmp::encode::{write_array_len, write_map_len, write_str};

use super::containers::{write_number, write_text};
use super::elf::{File, Section, fields, section, set};
use super::words;

/// Where the code starts.
pub(crate) const TEXT: usize = 0x1000;
/// The number of the first of [`Object::sections`].
pub(crate) const FIRST_EXTRA: usize = 6;

#[derive(Default)]
pub(crate) struct Object {
    pub(crate) code: Vec<u32>,
    /// Each name, and which words of the code it stands for.
    pub(crate) functions: Vec<(String, Range<usize>)>,
    /// How many registers each function uses, if they are kernels.
    pub(crate) kernel_vgprs: Option<usize>,
    pub(crate) sections: Vec<Section>,
}

/// Random moves between registers, with a short branch in every sixteen words.
pub(crate) fn code(length: usize, seed: u64) -> Vec<u32> {
    let mut dice = fastrand::Rng::with_seed(seed);
    let word = |at| match at % 16 {
        7 => 0xbf84_0003,
        _ => 0x7e00_0300 | dice.u32(..256) << 17 | dice.u32(..256),
    };
    (0..length).map(word).collect()
}

/// The mangled name of an instance of a template, of about 170 characters as libraries have.
pub(crate) fn usual_name(number: usize) -> String {
    let config = "NS0_21wrapped_reduce_configINS_14default_configEfEE";
    format!(
        "_ZN7rocprim6detail19block_reduce_kernelI{config}Lj{number}EN6hipcub22TransformInputIterator\
         IfNS_4plusIfEEPflEEEEvT1_mT_"
    )
}

impl Object {
    /// `count` functions of `length` words each, one after another.
    pub(crate) fn of(count: usize, length: usize, name: impl Fn(usize) -> String) -> Self {
        let functions = (0..count).map(|n| (name(n), n * length..(n + 1) * length)).collect();
        Self { code: code(count * length, 1), functions, ..Self::default() }
    }

    pub(crate) fn into_kernels(self) -> Self {
        Self { kernel_vgprs: Some(32), ..self }
    }

    pub(crate) fn file(self) -> Result<File> {
        const FUNCTION: usize = 0x1_0012;
        const DATA: usize = 0x2_0011;
        let data = (TEXT + 4 * self.code.len()).next_multiple_of(64);
        let (mut descriptors, mut symbols, mut names) = (Vec::new(), vec![0; 24], vec![0]);
        let mut add = |name: &str, suffix: &str, kind: usize, address, size| {
            symbols.extend(words([names.len() | kind << 32, address, size]));
            names.extend([name, suffix, "\0"].concat().as_bytes());
        };
        for (name, place) in &self.functions {
            let (start, descriptor) = (TEXT + 4 * place.start, data + descriptors.len());
            add(name, "", FUNCTION, start, 4 * place.len());
            if let Some(vgprs) = self.kernel_vgprs {
                add(name, ".kd", DATA, descriptor, 64);
                let (entry, blocks) = (start.wrapping_sub(descriptor), vgprs.div_ceil(8) - 1);
                descriptors.extend(words([0, 0, entry, 0, 0, 0, blocks, 0]));
            }
        }
        let metadata = self.metadata()?;
        let note = [
            &fields(&[(7, 4), (metadata.len() as u64, 4), (32, 4)]),
            &b"AMDGPU\0\0"[..],
            &metadata,
        ];
        let mut note = note.concat();
        note.resize(note.len().next_multiple_of(4), 0);
        let code = Vec::from_iter(self.code.iter().flat_map(|word| word.to_le_bytes()));
        let own: [_; FIRST_EXTRA - 1] = [
            Section { flags: 6, address: TEXT as u64, ..section(".text", 1, &code) },
            Section { flags: 2, address: data as u64, ..section(".rodata", 1, &descriptors) },
            Section { link: 4, info: 1, ..section(".symtab", 2, &symbols) },
            section(".strtab", 3, &names),
            Section { alignment: 4, ..section(".note", 7, &note) },
        ];
        let extended = self.sections.len() > 60_000;
        Ok(File { extended, ..File::of(own.into_iter().chain(self.sections)) })
    }

    pub(crate) fn bytes(self) -> Result<Vec<u8>> {
        let mut bytes = self.file()?.bytes();
        set(&mut bytes, super::elf::section_field(3, 56), 24, 8);
        Ok(bytes)
    }

    /// The same as a library for x86-64.
    pub(crate) fn host_bytes(self) -> Result<Vec<u8>> {
        let mut bytes = self.bytes()?;
        set(&mut bytes, 18, 62, 2);
        Ok(bytes)
    }

    fn metadata(&self) -> Result<Vec<u8>> {
        let kernels = if self.kernel_vgprs.is_some() { &self.functions[..] } else { &[] };
        let mut map = Vec::new();
        write_map_len(&mut map, 1)?;
        write_str(&mut map, "amdhsa.kernels")?;
        write_array_len(&mut map, kernels.len().try_into()?)?;
        for (name, _) in kernels {
            write_map_len(&mut map, 3)?;
            write_str(&mut map, ".args")?;
            write_array_len(&mut map, 1)?;
            write_map_len(&mut map, 1)?;
            write_text(&mut map, ".value_kind", "by_value")?;
            write_text(&mut map, ".symbol", &format!("{name}.kd"))?;
            write_number(&mut map, ".vgpr_count", self.kernel_vgprs.unwrap_or(0))?;
        }
        Ok(map)
    }
}
