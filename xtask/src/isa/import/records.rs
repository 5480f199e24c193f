//! Reads what `llvm-tblgen --print-records` prints.

use std::collections::{BTreeMap, HashMap};
use std::io::BufRead;

use anyhow::{Context, Result};

/// Records that only code generation or the assembler needs: most of the input's bulk.
const IRRELEVANT_CLASSES: [&str; 3] = ["Pattern", "Intrinsic", "InstAlias"];

#[derive(Default)]
pub(super) struct Records {
    by_name: BTreeMap<String, Record>,
    /// The instructions that stand for an operation on all processors, by the name that links them.
    pseudos: HashMap<String, Record>,
    /// The names of the bits of an instruction's `TSFlags`, lowest first.
    flag_names: Vec<String>,
    /// The names of the image instructions, by opcode and encoding.
    image_forms: HashMap<[String; 2], Vec<String>>,
    dimensions: Vec<String>,
}

/// A record's classes and fields. Fields that are 0, empty or unset are left out.
#[derive(Default)]
pub(super) struct Record {
    pub(super) name: String,
    classes: Vec<String>,
    fields: HashMap<String, String>,
}

impl Records {
    pub(super) fn read(input: impl BufRead) -> Result<Self> {
        let mut records = Self::default();
        let mut open: Option<Record> = None;
        for line in input.lines() {
            let line = line?;
            if let Some(header) = line.strip_prefix("def ") {
                let mut words = header.split_whitespace().map(str::to_owned);
                let name = words.next().unwrap_or_default();
                let record = Record { name, classes: words.collect(), ..Record::default() };
                open = Some(record).filter(|r| !IRRELEVANT_CLASSES.iter().any(|class| r.is(class)));
            } else if line.starts_with("class InstSI<") {
                open = Some(Record { name: "InstSI".into(), ..Record::default() });
            } else if let Some(record) = open.take_if(|_| line == "}") {
                records.add(record);
            } else if let (Some(record), Some((field, value))) = (&mut open, line.split_once(" = "))
            {
                let value = value.trim_end_matches(';');
                if !matches!(value, "0" | "?" | "\"\"" | "[]") {
                    let name = field.rsplit(' ').next().unwrap_or_default();
                    record.fields.insert(name.into(), value.into());
                }
            }
        }
        let flag_names = records.get("InstSI")?.bits("TSFlags").map(str::to_owned).collect();
        Ok(Self { flag_names, ..records })
    }

    fn add(&mut self, record: Record) {
        if record.is("MIMG") {
            self.image_forms.entry(record.image_key()).or_default().push(record.name.clone());
        } else if record.is("AMDGPUDimProps") {
            self.dimensions.push(record.name.clone());
        }
        if record.is_set("isPseudo") {
            self.pseudos.insert(record.text("PseudoInstr").into(), record);
        } else {
            self.by_name.insert(record.name.clone(), record);
        }
    }

    /// The pseudo-instruction that this one encodes. It has fields that the other may lack.
    pub(super) fn pseudo(&self, instruction: &Record) -> Option<&Record> {
        self.pseudos.get(Some(instruction.text("PseudoInstr")).filter(|name| !name.is_empty())?)
    }

    /// The records that differ from this image instruction only in their counts of registers.
    pub(super) fn image_forms(&self, instruction: &Record) -> Vec<&Record> {
        let names = self.image_forms.get(&instruction.image_key()).into_iter().flatten();
        names.filter_map(|name| self.by_name.get(name)).collect()
    }

    /// The shapes that an image can have.
    pub(super) fn dimensions(&self) -> impl Iterator<Item = &Record> {
        self.dimensions.iter().filter_map(|name| self.by_name.get(name))
    }

    pub(super) fn get(&self, name: &str) -> Result<&Record> {
        self.by_name.get(name).with_context(|| format!("no record is named {name}"))
    }

    pub(super) fn of_class(&self, class: &str) -> impl Iterator<Item = &Record> {
        self.by_name.values().filter(move |record| record.is(class))
    }

    /// The names of the target's flags that an instruction has.
    pub(super) fn flags(&self, instruction: &Record) -> Vec<&str> {
        let flags = self.flag_names.iter().zip(instruction.bits("TSFlags"));
        flags.filter(|(_, bit)| *bit == "1").map(|(name, _)| name.as_str()).collect()
    }
}

impl Record {
    pub(super) fn is(&self, class: &str) -> bool {
        self.classes.iter().any(|own| own == class)
    }

    fn image_key(&self) -> [String; 2] {
        ["BaseOpcode", "MIMGEncoding"].map(|field| self.text(field).into())
    }

    pub(super) fn is_set(&self, field: &str) -> bool {
        self.text(field) == "1"
    }

    /// A field's value, without the quotes of a string.
    pub(super) fn text(&self, field: &str) -> &str {
        self.fields.get(field).map_or("", |value| value.trim_matches('"'))
    }

    /// The names in a list or a dag.
    pub(super) fn names(&self, field: &str) -> impl Iterator<Item = &str> {
        let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
        self.text(field).split(is_separator).filter(|name| !name.is_empty())
    }

    /// The entries of a `bits` field, lowest first.
    pub(super) fn bits(&self, field: &str) -> impl Iterator<Item = &str> {
        let text = self.text(field);
        let list = text.strip_prefix('{').and_then(|list| list.strip_suffix('}')).unwrap_or(text);
        split_outside_brackets(list).into_iter().rev()
    }

    /// The value of a `bits` field.
    pub(super) fn number(&self, field: &str) -> u8 {
        self.bits(field).enumerate().map(|(n, bit)| u8::from(bit == "1") << n).sum()
    }
}

/// Splits at the commas that lie outside all brackets.
pub(super) fn split_outside_brackets(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |c| {
        depth += i32::from("({".contains(c)) - i32::from(")}".contains(c));
        c == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim).collect()
}
