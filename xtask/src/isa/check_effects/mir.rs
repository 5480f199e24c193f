//! Reads the machine IR that clang prints after its last pass.

use anyhow::{Context, Result};
use wavesym_isa::{Part, RegisterFile, RegisterId, WaveSize};

/// The opcodes that are notes for the compiler, and become no code.
#[rustfmt::skip]
const NOTES: &[&str] = &[
    "ASYNCMARK", "ATOMIC_FENCE", "BUNDLE", "CFI_INSTRUCTION", "DBG_", "EH_LABEL", "FAKE_USE",
    "IGLP_OPT", "IMPLICIT_DEF", "KILL", "MEMBARRIER", "SCHED_", "SI_MASKED_UNREACHABLE",
    "SI_RETURN_TO_EPILOG", "WAIT_ASYNCMARK", "WAVE_BARRIER",
];

/// The registers that are a wave's settings or counters. Effects leave them out.
const SETTINGS: &[&str] = &["mode", "flat_scr", "asynccnt", "tensorcnt"];

pub(super) struct Function<'t> {
    pub(super) name: &'t str,
    pub(super) instructions: Vec<Instruction<'t>>,
    /// Each block's number, with the index of its first instruction.
    pub(super) blocks: Vec<(u32, usize)>,
}

pub(super) struct Instruction<'t> {
    pub(super) line: &'t str,
    pub(super) opcode: &'t str,
    results: &'t str,
    inputs: &'t str,
    /// What follows `::`, which the compiler knows from the source and not from the opcode.
    memory: &'t str,
}

/// One register of one operand.
pub(super) struct Operand {
    pub(super) register: RegisterId,
    pub(super) part: Part,
    pub(super) is_written: bool,
    pub(super) is_implicit: bool,
}

pub(super) fn functions(dump: &str) -> Vec<Function<'_>> {
    dump.split("# Machine code for function ").skip(1).map(function).collect()
}

fn function(text: &str) -> Function<'_> {
    let name = text.split(": ").next().unwrap_or_default();
    let mut function = Function { name, instructions: Vec::new(), blocks: Vec::new() };
    for line in text.lines().take_while(|line| !line.starts_with("# End")) {
        if let Some(rest) = line.strip_prefix("bb.") {
            function.blocks.extend(leading_number(rest).zip(Some(function.instructions.len())));
        } else if line.starts_with("  ") && !function.blocks.is_empty() {
            function.instructions.extend(Instruction::parse(line.trim()));
        }
    }
    function
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

impl<'t> Instruction<'t> {
    fn parse(line: &'t str) -> Option<Self> {
        if line.starts_with("successors:") || line.starts_with("liveins:") {
            return None;
        }
        let (operands, memory) = line.split_once(" :: ").unwrap_or((line, ""));
        let start = operands.find(|c: char| c.is_ascii_uppercase())?;
        let (results, rest) = operands.split_at(start);
        let (opcode, inputs) = rest.split_once(' ').unwrap_or((rest, ""));
        let is_note = NOTES.iter().any(|note| opcode.starts_with(note));
        (!is_note).then_some(Self { line, opcode, results, inputs, memory })
    }

    pub(super) fn operands(&self, wave: WaveSize) -> Result<Vec<Operand>> {
        let results = self.results.split(", ").map(|text| (text, true));
        let inputs = self.inputs.split(", ").map(|text| (text, text.starts_with("implicit-def")));
        let mut operands = Vec::new();
        for (text, is_written) in results.chain(inputs).filter(|(text, _)| !text.starts_with('<')) {
            let Some((_, name)) = text.split_once('$') else { continue };
            let name = name.split([' ', '(']).next().unwrap_or_default();
            let is_implicit = text.starts_with("implicit");
            let (name, part) = match (name.strip_suffix("_lo16"), name.strip_suffix("_hi16")) {
                (Some(name), _) => (name, Part::LowHalf),
                (_, Some(name)) => (name, Part::HighHalf),
                _ => (name, Part::Whole),
            };
            let registers = match name {
                _ if is_implicit && SETTINGS.contains(&name) => Vec::new(),
                // An opcode's own list names the whole mask in waves of either size.
                "exec" | "vcc" if is_implicit && wave == WaveSize::Wave32 => {
                    registers(&format!("{name}_lo"))?
                }
                _ => registers(name)?,
            };
            let operand = |register| Operand { register, part, is_written, is_implicit };
            operands.extend(registers.into_iter().map(operand));
        }
        Ok(operands)
    }

    /// The number of the block that it branches to.
    pub(super) fn target(&self) -> Option<u32> {
        leading_number(self.inputs.strip_prefix("%bb.")?)
    }

    /// Whether it loads, whether it stores, and how many bytes, if the compiler notes one access.
    pub(super) fn access(&self) -> Option<(bool, bool, u32)> {
        if self.memory.contains("), (") {
            return None;
        }
        let (verbs, size) = self.memory.split_once(" (s").or(self.memory.split_once(" (i"))?;
        Some((verbs.contains("load"), verbs.contains("store"), leading_number(size)?.div_ceil(8)))
    }
}

/// The registers of a name such as `vgpr4_vgpr5`.
fn registers(name: &str) -> Result<Vec<RegisterId>> {
    use RegisterFile::*;
    let pair = |file, rest| match rest {
        "" => vec![(file, 0), (file, 1)],
        _ => vec![(file, u16::from(rest == "_hi"))],
    };
    let numbered = |one: &str| {
        let (prefix, number) = one.split_at(one.find(|c: char| c.is_ascii_digit())?);
        let files =
            [("sgpr", Scalar), ("vgpr", Vector), ("agpr", Accumulator), ("ttmp", TrapTemporary)];
        Some((files.into_iter().find(|file| file.0 == prefix)?.1, number.parse().ok()?))
    };
    let unknown = || format!("unknown register ${name}");
    let pairs =
        [("exec", Exec), ("vcc", Vcc), ("flat_scr", FlatScratch), ("xnack_mask", XnackMask)];
    let places = match name {
        "m0" => vec![(M0, 0)],
        "scc" | "src_scc" => vec![(Scc, 0)],
        _ if ["src_", "sgpr_null", "noreg"].iter().any(|start| name.starts_with(start)) => {
            Vec::new()
        }
        _ => match pairs
            .iter()
            .find_map(|&(start, file)| Some(pair(file, name.strip_prefix(start)?)))
        {
            Some(places) => places,
            None => name.split('_').map(numbered).collect::<Option<_>>().with_context(unknown)?,
        },
    };
    places.into_iter().map(|(file, n)| RegisterId::new(file, n).with_context(unknown)).collect()
}
