//! The words of fields that name registers, or constants in their place.

use anyhow::Result;

use super::words::Word;
use crate::isa::table::{Processors, Targets};

/// How a set of scalar registers is named, alone and in a row.
#[derive(Clone, Copy)]
enum Shape {
    /// `s4`, `s[4:5]`: this many have codes, and a row may reach up to the second number.
    Numbered(u32, u32),
    /// `vcc_lo`, `vcc_hi`, `vcc`. The pair's name ends in this.
    Pair(&'static str),
    /// One name, for at most this many registers.
    Single(u32),
}

/// The first code of each set of scalar registers, its name in our API and in text, and who has it.
#[rustfmt::skip]
const SCALARS: &[(u32, &str, &str, Shape, &str)] = &[
    (0, "Scalar", "s", Shape::Numbered(102, 108), "..gfx950"),
    (0, "Scalar", "s", Shape::Numbered(106, 108), "gfx1010.."),
    (102, "FlatScratch", "flat_scratch", Shape::Pair(""), "..gfx950"),
    (104, "XnackMask", "xnack_mask", Shape::Pair(""), "..gfx950"),
    (106, "Vcc", "vcc", Shape::Pair(""), ".."),
    (108, "TrapBase", "tba", Shape::Pair(""), "..gfx810"),
    (110, "TrapMemory", "tma", Shape::Pair(""), "..gfx810"),
    (112, "TrapTemporary", "ttmp", Shape::Numbered(12, 16), "..gfx810"),
    (108, "TrapTemporary", "ttmp", Shape::Numbered(16, 16), "gfx900.."),
    (124, "M0", "m0", Shape::Single(1), "..gfx10-3-generic"),
    (125, "Null", "null", Shape::Single(32), "..gfx10-3-generic"),
    (124, "Null", "null", Shape::Single(32), "gfx1100.."),
    (125, "M0", "m0", Shape::Single(1), "gfx1100.."),
    (126, "Exec", "exec", Shape::Pair(""), ".."),
    (230, "FlatScratchBase", "src_flat_scratch_base", Shape::Pair("_lo"), ".."),
    (235, "SharedBase", "src_shared_base", Shape::Single(2), ".."),
    (236, "SharedLimit", "src_shared_limit", Shape::Single(2), ".."),
    (237, "PrivateBase", "src_private_base", Shape::Single(2), ".."),
    (238, "PrivateLimit", "src_private_limit", Shape::Single(2), ".."),
    (239, "PopsExitingWaveId", "src_pops_exiting_wave_id", Shape::Single(2), ".."),
    (251, "VccZero", "src_vccz", Shape::Single(2), ".."),
    (252, "ExecZero", "src_execz", Shape::Single(2), ".."),
    (253, "Scc", "src_scc", Shape::Single(2), ".."),
    (254, "LdsDirect", "src_lds_direct", Shape::Single(1), "..gfx12-generic"),
];
const WIDE_LITERALS: &str = "gfx1250..";
const SCALARS_IN_SDWA: &str = "gfx900..";

const VCC: u32 = 106;
const FLOATS: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.159_154_943_091_895_32];

/// The registers of one processor at one wave size.
pub(super) struct Registers {
    scalars: Vec<(u32, &'static str, &'static str, Shape)>,
    has_wide_literals: bool,
    has_scalars_in_sdwa: bool,
    /// How many scalar registers a lane mask takes.
    mask: u32,
}

impl Registers {
    pub(super) fn new(processors: &Processors, row: usize, lanes: u8) -> Result<Self> {
        let has =
            |targets| processors.parse_targets(targets).map(|set: Targets| set >> row & 1 == 1);
        let mut scalars = Vec::new();
        for &(code, file, name, shape, targets) in SCALARS {
            if has(targets)? {
                scalars.push((code, file, name, shape));
            }
        }
        let (has_wide_literals, has_scalars_in_sdwa) = (has(WIDE_LITERALS)?, has(SCALARS_IN_SDWA)?);
        Ok(Self { scalars, has_wide_literals, has_scalars_in_sdwa, mask: u32::from(lanes) / 32 })
    }

    /// The word for `code`, if `kind` is one that names registers.
    ///
    /// Only `quarters` of a matrix's registers are shown, though all of them must exist.
    pub(super) fn word(&self, kind: &str, code: u32, quarters: u32) -> Option<Word> {
        let (kind, number) = kind.split_once('.').unwrap_or((kind, ""));
        let name = kind.trim_end_matches(|c: char| c.is_ascii_digit());
        let count = kind[name.len()..].parse().unwrap_or(1);
        let (low, bit8, bit9) = (code & 255, code >> 8 & 1 == 1, code >> 9 & 1 == 1);
        Some(match name {
            "vector" => vector(low, count, count, bit8),
            "reg" if bit8 => vector(low, count, count * quarters / 4, bit9),
            "half" if bit8 => half(low, bit9),
            "low_half" if bit8 => half(low & 127, low >= 128),
            "reg" | "half" | "low_half" => self.scalar(low, count, number),
            "mask" if bit8 => vector(low, self.mask, self.mask, false),
            "mask" => self.scalar(low, self.mask, ""),
            "sdwa" if !(bit8 && self.has_scalars_in_sdwa) => vector(low, 1, 1, false),
            "sdwa" if low == 255 => Word::invalid(),
            "sdwa" => self.scalar(low, 1, number),
            "sdwa_mask" => self.scalar(if low < 128 { VCC } else { low - 128 }, self.mask, ""),
            // The two results of a VOPD pair lie in different banks, so the lowest bit is implied.
            "vopd_result" => vector(low ^ 1, 1, 1, false),
            "export_source" if bit8 => vector(low, 1, 1, false),
            "export_source" => Word::syntax("off"),
            _ => return None,
        })
    }

    fn scalar(&self, code: u32, count: u32, number: &str) -> Word {
        match code {
            128..=192 => Word::integer(code as i32 - 128),
            193..=208 => Word::integer(192 - code as i32),
            240..=248 => float(code as usize - 240, number),
            254 if self.has_wide_literals => Word::without_text("WideLiteral"),
            255 => Word::without_text("Literal"),
            _ => self.scalar_register(code, count).unwrap_or_else(Word::invalid),
        }
    }

    fn scalar_register(&self, code: u32, count: u32) -> Option<Word> {
        let &(start, file, name, shape) =
            self.scalars.iter().filter(|set| set.0 <= code).max_by_key(|set| set.0)?;
        let first = code - start;
        let alignment = count.next_power_of_two().min(4);
        let text = match (shape, first, count) {
            (Shape::Numbered(codes, reach), ..) => {
                let exists =
                    first < codes && first.is_multiple_of(alignment) && first + count <= reach;
                // LLVM has no rows of three trap registers.
                let is_refused = (name, count) == ("ttmp", 3);
                if !exists || is_refused {
                    return None;
                }
                if first + count > VCC {
                    reaching_vcc(first, count)
                } else {
                    numbered(name, first, count)
                }
            }
            (Shape::Pair(_), 0, 1) => format!("{name}_lo"),
            (Shape::Pair(_), 1, 1) => format!("{name}_hi"),
            (Shape::Pair(suffix), 0, 2) => format!("{name}{suffix}"),
            (Shape::Single(most), 0, _) if count <= most => name.into(),
            _ => return None,
        };
        Some(Word::new(text, format!("R({file})"), [first as u8, count as u8]))
    }
}

fn numbered(prefix: &str, first: u32, count: u32) -> String {
    match count {
        1 => format!("{prefix}{first}"),
        _ => format!("{prefix}[{first}:{}]", first + count - 1),
    }
}

/// The last scalar registers are followed by `vcc`. A row that reaches it is written as a list.
fn reaching_vcc(first: u32, count: u32) -> String {
    let names = (first..VCC).map(|n| format!("s{n}")).chain(["vcc_lo".into(), "vcc_hi".into()]);
    format!("[{}]", Vec::from_iter(names.take(count as usize)).join(","))
}

/// Vector registers may run past v255, which gfx125x can reach; accumulators may not.
fn vector(first: u32, count: u32, shown: u32, is_accumulator: bool) -> Word {
    let (prefix, meaning) =
        if is_accumulator { ("a", "R(Accumulator)") } else { ("v", "R(Vector)") };
    if is_accumulator && first + count > 256 {
        return Word::invalid();
    }
    Word::new(numbered(prefix, first, shown), meaning, [first as u8, shown as u8])
}

fn half(register: u32, is_high: bool) -> Word {
    let (suffix, meaning) = if is_high { ("h", "HighHalf") } else { ("l", "LowHalf") };
    Word::new(format!("v{register}.{suffix}"), meaning, [register as u8, 1])
}

fn float(n: usize, number: &str) -> Word {
    Word::new(float_text(n, number), "Float", [n as u8, 0])
}

fn float_text(n: usize, number: &str) -> String {
    let value = FLOATS[n];
    match number {
        "raw" => format!("{:#x}", (value as f32).to_bits()),
        "i64" | "f64" => format!("{value:?}"),
        _ => format!("{:?}", value as f32),
    }
}

/// The inline floating-point constants in the order of their codes, as Rust.
pub(super) fn inline_floats() -> [String; 9] {
    std::array::from_fn(|n| {
        let [single, double] = ["f32", "f64"].map(|number| float_text(n, number));
        format!("InlineFloat{{value:{double},single:{single:?},double:{double:?}}}")
    })
}
