//! The committed tables of facts, in memory and as text. `xtask/isa/README.md` explains the text.

mod bits;
mod effects;
mod targets;

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::fs;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail};
pub(crate) use bits::{Bit, Bits};
pub(crate) use effects::{COUNTERS, Effects};
pub(crate) use targets::{Processor, Processors, Targets};

const IMPORTED: &str = "# Written by `cargo xtask import-isa`. See README.md in xtask/isa.\n";

pub(crate) fn folder() -> PathBuf {
    crate::root().join("xtask/isa")
}

pub(crate) struct Table {
    pub(crate) processors: Processors,
    pub(crate) layouts: BTreeMap<Layout, Vec<Opcode>>,
}

/// What many opcodes share.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Layout {
    pub(crate) encoding: String,
    pub(crate) size: u8,
    /// Which bits are fixed.
    pub(crate) mask: u128,
    pub(crate) class: String,
    pub(crate) operands: Vec<Operand>,
    pub(crate) attributes: Attributes,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Operand {
    /// The text before it.
    pub(crate) lead: String,
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) bits: Bits,
    pub(crate) attributes: Attributes,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Opcode {
    /// The fixed bits.
    pub(crate) value: u128,
    pub(crate) mnemonic: String,
    /// Lower ranks are tried first.
    pub(crate) rank: u8,
    /// The one wave size in which it exists, if there is only one.
    pub(crate) wave: Option<u8>,
    pub(crate) targets: Targets,
}

impl Opcode {
    /// Whether the processor in this row of `processors.txt` has it, in waves of this many lanes.
    pub(crate) fn exists_on(&self, row: usize, lanes: u8) -> bool {
        self.targets >> row & 1 == 1 && self.wave.is_none_or(|only| only == lanes)
    }
}

/// The `key` and `key=value` words at the end of a row.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Attributes(BTreeMap<String, String>);

impl Attributes {
    pub(crate) fn set(&mut self, key: &str, value: impl Display) {
        self.0.insert(key.into(), value.to_string());
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub(crate) fn get<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        let parse = |value: &String| value.parse().map_err(|_| anyhow!("bad {key}={value}"));
        self.0.get(key).map(parse).transpose()
    }

    fn parse(words: &[&str]) -> Self {
        let pairs = words.iter().map(|word| word.split_once('=').unwrap_or((word, "")));
        Self(pairs.map(|(key, value)| (key.into(), value.into())).collect())
    }

    fn print(&self) -> String {
        let word = |(key, value)| format!(" {key}={value}").trim_end_matches('=').to_owned();
        self.0.iter().map(word).collect()
    }
}

impl Table {
    /// Every opcode, with its layout.
    pub(crate) fn forms(&self) -> impl Iterator<Item = (&Layout, &Opcode)> {
        self.layouts.iter().flat_map(|(layout, all)| all.iter().map(move |one| (layout, one)))
    }

    pub(crate) fn read() -> Result<Self> {
        let processors = Processors::parse(&fs::read_to_string(folder().join("processors.txt"))?)?;
        let mut layouts = Vec::new();
        for file in fs::read_dir(folder().join("encodings"))? {
            let path = file?.path();
            let encoding = path.file_stem().unwrap_or_default().to_string_lossy();
            for line in rows(&fs::read_to_string(&path)?) {
                parse_row(line, &encoding, &processors, &mut layouts)
                    .with_context(|| format!("{}: {line}", path.display()))?;
            }
        }
        Ok(Self { processors, layouts: layouts.into_iter().collect() })
    }

    pub(crate) fn write(&self) -> Result<()> {
        let mut files = BTreeMap::<_, String>::new();
        for (layout, opcodes) in &self.layouts {
            let Layout { encoding, size, mask, class, operands, attributes } = layout;
            let text = files.entry(encoding).or_insert(IMPORTED.into());
            writeln!(text, "\nlayout {size} {mask:x} {class}{}", attributes.print())?;
            for Operand { lead, name, kind, bits, attributes } in operands {
                let (lead, kind) = (escape(lead), escape(kind));
                writeln!(text, "  . {lead} {name} {kind} {bits}{}", attributes.print())?;
            }
            for Opcode { value, mnemonic, rank, wave, targets } in opcodes {
                let targets = self.processors.print_targets(*targets);
                let wave = wave.map(|lanes| format!(" wave={lanes}")).unwrap_or_default();
                writeln!(text, "  {value:x} {mnemonic} {rank} {targets}{wave}")?;
            }
        }
        fs::write(folder().join("processors.txt"), IMPORTED.to_owned() + &self.processors.print())?;
        let encodings = folder().join("encodings");
        if encodings.exists() {
            fs::remove_dir_all(&encodings)?;
        }
        fs::create_dir(&encodings)?;
        let write = |(name, text)| Ok(fs::write(encodings.join(format!("{name}.txt")), text)?);
        files.into_iter().try_for_each(write)
    }
}

fn parse_row(
    line: &str,
    encoding: &str,
    processors: &Processors,
    layouts: &mut Vec<(Layout, Vec<Opcode>)>,
) -> Result<()> {
    match (&line.split_whitespace().collect::<Vec<_>>()[..], layouts.last_mut()) {
        (["layout", size, mask, class, rest @ ..], _) => {
            let layout = Layout {
                encoding: encoding.into(),
                size: size.parse()?,
                mask: u128::from_str_radix(mask, 16)?,
                class: (*class).into(),
                operands: Vec::new(),
                attributes: Attributes::parse(rest),
            };
            layouts.push((layout, Vec::new()));
        }
        ([".", lead, name, kind, bits, rest @ ..], Some((layout, _))) => {
            layout.operands.push(Operand {
                lead: unescape(lead),
                name: (*name).into(),
                kind: unescape(kind),
                bits: bits.parse()?,
                attributes: Attributes::parse(rest),
            });
        }
        ([value, mnemonic, rank, targets, rest @ ..], Some((_, opcodes))) => opcodes.push(Opcode {
            value: u128::from_str_radix(value, 16)?,
            mnemonic: (*mnemonic).into(),
            rank: rank.parse()?,
            wave: Attributes::parse(rest).get("wave")?,
            targets: processors.parse_targets(targets)?,
        }),
        _ => bail!("not a layout, an operand or an opcode"),
    }
    Ok(())
}

/// The lines that are neither empty nor comments.
pub(crate) fn rows(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Makes any text one word.
fn escape(text: &str) -> String {
    if text.is_empty() { "-".into() } else { text.replace(' ', "~") }
}

pub(crate) fn unescape(word: &str) -> String {
    if word == "-" { String::new() } else { word.replace('~', " ") }
}
