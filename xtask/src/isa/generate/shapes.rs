//! For the effect tables: where each form has its registers, and the fields that matter.

use anyhow::{Result, bail};

use super::array;
use super::layout::{access, low_mask, pieces};
use super::pool::Pool;
use crate::isa::table::{Bit, Bits, Layout, Operand};

/// For an operand that only its slot can read: the code is always that of a literal.
const NO_SOURCE_CODE: &str = "(0,0,0,0,255,0)";

#[derive(Default)]
pub(super) struct Shapes {
    shapes: Pool<String>,
    registers: Pool<String>,
    fields: Pool<String>,
}

impl Shapes {
    /// The number of a form's shape. `slots` has the number of each operand's slot.
    pub(super) fn add(
        &mut self,
        mnemonic: &str,
        layout: &Layout,
        slots: &[usize],
    ) -> Result<usize> {
        let mut registers = Vec::new();
        for (operand, slot) in layout.operands.iter().zip(slots).filter(|(o, _)| is_register(o)) {
            let role = role(operand, layout)?;
            let is_mask = operand.kind.ends_with("mask");
            let may_be_partial = matches!(role, "Result" | "Data") && !is_mask;
            let (access, quick) =
                (access(operand), source_code(operand).unwrap_or(NO_SOURCE_CODE.into()));
            registers.push(format!("r({slot},{access},{role},{may_be_partial},{quick})"));
        }
        let run = (self.registers.divisible_run(&registers), registers.len());

        let (mut names, mut fields) = (0, Vec::new());
        for (n, field) in named_fields(mnemonic, layout).into_iter().enumerate() {
            if let Some((bits, is_signed)) = field {
                names |= 1 << n;
                fields.push(field_source(&bits, is_signed)?);
            }
        }
        let first_field = self.fields.divisible_run(&fields);
        let has = |name: &str| layout.operands.iter().any(|operand| operand.name == name);
        Ok(self.shapes.one(format!(
            "s(Run{run:?},{names:#x},{first_field},{},{},{})",
            implicit(mnemonic, layout),
            layout.operands.iter().any(|operand| access(operand) != "Read"),
            has("dpp_ctrl") || has("dpp8"),
        )))
    }

    pub(super) fn source(&self) -> String {
        array("static SHAPES", "Shape", &self.shapes.items)
            + &array("static REGISTERS", "RegisterOperand", &self.registers.items)
            + &array("static FIELDS", "Field", &self.fields.items)
    }
}

fn is_register(operand: &Operand) -> bool {
    let kind = operand.kind.split('.').next().unwrap_or_default();
    matches!(
        kind.trim_end_matches(|c: char| c.is_ascii_digit()),
        "reg"
            | "vector"
            | "half"
            | "low_half"
            | "mask"
            | "sdwa"
            | "sdwa_mask"
            | "vopd_result"
            | "export_source"
    )
}

/// How to get the operand's source code from one run of bits, if it has one and a fixed count.
fn source_code(operand: &Operand) -> Option<String> {
    let kind = operand.kind.split('.').next()?;
    let (width, base, count) = match (kind.strip_prefix("reg"), kind.strip_prefix("vector")) {
        _ if ["quarters", "data", "address"].iter().any(|key| operand.attributes.has(key)) => {
            return None;
        }
        (Some(count), _) => (9, 0, count.parse::<u8>().ok()?),
        (_, Some(count)) => (8, 256, count.parse().ok()?),
        _ if kind == "mask" => (9, 0, 0),
        _ => return None,
    };
    // The bit above the code picks accumulators.
    let (code, above) = (operand.bits.slice(0, width), operand.bits.slice(width, 1));
    if above.value(0) != 0 {
        return None;
    }
    let (position, length) = match pieces(&code)[..] {
        [] => (0, 0),
        [piece] => piece,
        _ => return None,
    };
    let scale = code.0.iter().position(|bit| matches!(bit, Bit::At(_))).unwrap_or(0);
    let (unusual, mask) = (low_mask(above.positions())?, (1 << length) - 1);
    Some(format!("({unusual:#x},{position},{mask},{scale},{},{count})", base + code.value(0)))
}

/// The variant of wavesym-isa's `Role`.
fn role(operand: &Operand, layout: &Layout) -> Result<&'static str> {
    let name = operand.name.trim_end_matches(['X', 'Y']);
    Ok(match (name, access(operand)) {
        (_, "Write") => "Result",
        _ if operand.kind == "mask" => "Mask",
        _ if layout.encoding == "exp" => "Data",
        ("sdst", "ReadWrite") if layout.encoding == "smem" => "Data",
        ("vdst" | "sdst", "ReadWrite") => "Result",
        // These are the addresses in LDS of an asynchronous transfer, or sources in a result's field.
        ("vdst", _) => "Other",
        ("sdst" | "src0" | "vsrc", _) => "Source0",
        ("src1" | "vsrc1", _) => "Source1",
        ("src2" | "vsrc2" | "idx", _) => "Source2",
        ("vdata" | "sdata" | "data0" | "data1", _) => "Data",
        ("sbase", _) if operand.kind == "reg4" => "Descriptor",
        ("sbase" | "saddr", _) => "Base",
        ("soffset", _) => "Offset",
        ("srsrc" | "rsrc", _) => "Descriptor",
        ("ssamp" | "samp" | "scale_src0" | "scale_src1", _) => "Other",
        _ if name == "addr" || name.starts_with("vaddr") => "Address",
        _ => bail!("the operand {name} has no role"),
    })
}

/// The implicit registers that only some forms of a mnemonic have.
fn implicit(mnemonic: &str, layout: &Layout) -> &'static str {
    const SELECT: &str = "v_dual_cndmask_b32";
    let has_flag = |name| layout.operands.iter().any(|o| o.name == name && o.kind == "flag");
    let selects = mnemonic == SELECT || layout.operands.iter().any(|o| o.kind.ends_with(SELECT));
    match () {
        () if has_flag("lds") || has_flag("row_en") => "READS_M0",
        () if selects && layout.encoding == "vopd" => "READS_VCC",
        () => "0",
    }
}

/// The bits of each of wavesym-isa's `FieldName`s, in their order, and whether they have a sign.
fn named_fields(mnemonic: &str, layout: &Layout) -> [Option<(Bits, bool)>; 16] {
    let whole = |name: &str| {
        let operand = layout.operands.iter().find(|operand| operand.name == name)?;
        Some((operand.bits.clone(), operand.kind.starts_with("signed")))
    };
    let lowest_bit = |name| whole(name).map(|(bits, _)| (bits.slice(0, 1), false));
    let op_sel_bit = |position| {
        let (bits, _) = whole("op_sel")?;
        bits.positions().any(|own| own == position).then(|| (Bits::run(position, 1), false))
    };
    let returns = ["glc", "sc0", "th"].into_iter().find_map(lowest_bit);
    [
        whole("offset").or(whole("offset0")),
        whole("offset1"),
        whole("idxen"),
        whole("scale_offset"),
        whole("lds"),
        whole("gds"),
        // Other atomics have a form for each value of this bit.
        returns.filter(|_| mnemonic.starts_with("image_atomic")),
        whole("row_mask"),
        whole("bank_mask"),
        whole("bound_ctrl"),
        whole("dst_sel"),
        whole("dst_unused"),
        op_sel_bit(14),
        op_sel_bit(13),
        whole("cbsz"),
        whole("blgp"),
    ]
}

fn field_source(bits: &Bits, is_signed: bool) -> Result<String> {
    Ok(match (&pieces(bits)[..], &bits.0[..]) {
        ([], [Bit::Is(true)]) => "Set".into(),
        ([], []) => "Unsigned(B(0,0))".into(),
        (&[piece], all) if usize::from(piece.1) == all.len() => {
            format!("{}(B{piece:?})", if is_signed { "Signed" } else { "Unsigned" })
        }
        _ => bail!("{bits} is not one run of bits"),
    })
}
