//! What the text of an instruction or a kernel's name says, whichever tool printed it.

use wavesym::Site;
use wavesym::isa::{Class, TEXT_CAPACITY};

/// The first prefix that matches decides. A test holds these against the decoder's classes.
#[rustfmt::skip]
const PREFIXES: &[(Class, &[&str])] = &[
    (Class::Matrix, &["v_mfma", "v_smfmac", "v_wmma", "v_swmmac"]),
    (Class::Valu, &["v_"]),
    (Class::Lds, &["ds_", "lds_"]),
    (Class::VectorMemory, &[
        "global_", "flat_", "scratch_", "buffer_", "tbuffer_", "image_", "tensor_", "cluster_",
    ]),
    (Class::Export, &["exp"]),
    (Class::Wait, &["s_wait"]),
    (Class::Barrier, &["s_barrier", "s_get_barrier", "s_wakeup_barrier"]),
    (Class::Message, &["s_sendmsg", "s_ttracedata"]),
    (Class::Branch, &[
        "s_branch", "s_cbranch", "s_call", "s_endpgm", "s_rfe", "s_setpc", "s_set_pc", "s_swappc",
        "s_swap_pc", "s_add_pc", "s_subvector_loop",
    ]),
    (Class::ScalarMemory, &[
        "s_load", "s_store", "s_buffer", "s_scratch", "s_atomic", "s_dcache", "s_gl1", "s_atc",
        "s_prefetch", "s_memtime", "s_memrealtime",
    ]),
    (Class::Salu, &["s_"]),
];

/// Operations that have had another name.
const RENAMED: [&str; 5] = ["ff1", "ffbh", "ffbl", "flbit", "inst"];

pub(crate) fn class(text: &str) -> Option<Class> {
    let matches = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    PREFIXES.iter().find(|(_, prefixes)| matches(prefixes)).map(|&(class, _)| class)
}

/// A kernel's name, given that of its descriptor in either of the ways that rocprofv3 prints it.
pub(crate) fn kernel_name(name: &str) -> &str {
    [" [clone .kd]", " (.kd)", ".kd"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name)
}

/// How the instruction at `site` differs from the one that another tool printed as `told`, if that
/// is by more than spelling.
pub(crate) fn difference(site: Site<'_>, told: &str) -> Option<String> {
    let decoded = site.instruction().ok().filter(|decoded| decoded.instruction.is_ok())?;
    let mut text = [0; TEXT_CAPACITY];
    let length = decoded.write(&mut text);
    let ours = str::from_utf8(&text[..length]).ok()?;
    (ours != told && differ(ours, &told.to_ascii_lowercase()))
        .then(|| format!("it has `{ours}` at {}, not `{told:.100}`", site.address()))
}

/// Releases differ in suffixes, in the names of memory operations, in modifiers, and in which
/// operands they print and how. They agree on the class, on what an ALU does, on where a register
/// starts and on a constant's value.
fn differ(ours: &str, told: &str) -> bool {
    let [(a, a_operands), (b, b_operands)] =
        [ours, told].map(|text| text.split_once(char::is_whitespace).unwrap_or((text, "")));
    let (Some(kind), Some(other)) = (class(a), class(b)) else { return false };
    if kind != other
        || matches!(kind, Class::Valu | Class::Salu | Class::Branch) && operations_differ(a, b)
    {
        return true;
    }
    let [a, b] = [a_operands, b_operands].map(|text| text.split(", ").map(Operand::parse));
    // A branch's target may be a distance or an address.
    kind != Class::Branch && a.clone().count() == b.clone().count() && a.zip(b).any(Operand::differ)
}

/// Compares the `add` of `v_add_f32`, and the `cmp` and `lt` of `v_cmp_lt_f32`. Words have been
/// split and joined, as in `s_getpc_b64` and `s_get_pc_i64`, so one may be the start of the other.
fn operations_differ(a: &str, b: &str) -> bool {
    let has_variant = ["_cmp", "_cbranch", "_dual"].iter().any(|word| a[1..].starts_with(word));
    let mut words = a.split('_').zip(b.split('_')).skip(1).take(if has_variant { 2 } else { 1 });
    words.any(|(a, b)| {
        !a.starts_with(b) && !b.starts_with(a) && !RENAMED.contains(&a) && !RENAMED.contains(&b)
    })
}

#[derive(Clone, Copy)]
enum Operand {
    /// The letter of its file, and its first number.
    Register(char, u32),
    Integer(u64),
    Float(f32),
    Other,
}

impl Operand {
    fn parse(text: &str) -> Self {
        let word = text.split_whitespace().next().unwrap_or_default();
        let register = || {
            let name = word.trim_start_matches(['-', '|']);
            let number = name.strip_prefix(['v', 's', 'a'])?.trim_start_matches('[');
            let number = number.split([':', ']', '.', '|']).next()?.parse().ok()?;
            Some(Self::Register(name.chars().next()?, number))
        };
        let integer = match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => word.parse().map(i64::cast_unsigned),
        };
        let number = integer.map(Self::Integer).or_else(|_| word.parse().map(Self::Float));
        number.ok().or_else(register).unwrap_or(Self::Other)
    }

    fn differ(pair: (Self, Self)) -> bool {
        // A literal may be printed as it is stored, or as wide as its operand.
        let holds =
            |wide: u64, part| [wide & 0xffff, wide & 0xffff_ffff, wide >> 32].contains(&part);
        match pair {
            (Self::Register(a, m), Self::Register(b, n)) => (a, m) != (b, n),
            (Self::Integer(0), Self::Integer(n)) | (Self::Integer(n), Self::Integer(0)) => n != 0,
            (Self::Integer(a), Self::Integer(b)) => a != b && !holds(a, b) && !holds(b, a),
            (Self::Float(a), Self::Float(b)) => (a - b).abs() > 1e-3,
            (Self::Register(..), Self::Integer(_) | Self::Float(_))
            | (Self::Integer(_) | Self::Float(_), Self::Register(..)) => true,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::differ;

    #[test]
    fn another_spelling_is_the_same_instruction() {
        for (a, b) in [
            ("v_add_f32_e32 v0, v1, v2", "v_add_f32\tv0,v1,v2"),
            ("v_max_num_f16_e32 v0.l, v1.h, v2.l", "v_max_f16 v0, v1, v2 op_sel:[1,0,0]"),
            ("global_load_b32 v4, v[2:3], off offset:-1", "global_load_dword v4, v[2:3], off"),
            ("ds_load_b32 v0, v1", "ds_read_b32 v0, v1"),
            ("s_wait_alu depctr_va_vdst(0)", "s_waitcnt_depctr 0xfff"),
            ("s_get_pc_i64 s[0:1]", "s_getpc_b64 s[0:1]"),
            ("v_clz_i32_u32_e32 v0, v1", "v_ffbh_u32_e32 v0, v1"),
            ("v_cmp_lt_f32_e64 s0, v1, v2", "v_cmp_lt_f32_e64 s[0:1], v1, v2"),
            ("s_cbranch_execz 65530", "s_cbranch_execz 0x1b70 <fade+112>"),
            ("v_mov_b32_e32 v1 /*v257*/, 1.0", "v_mov_b32_e32 v1, 0x3f800000"),
            (
                "v_add_f64 v[0:1], 0x4020000000000000, v[2:3]",
                "v_add_f64 v[0:1], 0x40200000, v[2:3]",
            ),
            ("v_add_u16_e32 v0, -1, v1", "v_add_u16_e32 v0, 0xffff, v1"),
            (
                "buffer_load_dword v1, s[0:3], 0 offen lds",
                "buffer_load_dword v0, v1, s[0:3], 0 offen lds",
            ),
            ("s_nop 0", ".long 0xbf800000"),
        ] {
            assert!(!differ(a, b) && !differ(b, a), "{a}");
        }
    }

    #[test]
    fn another_operation_register_or_constant_is_not() {
        for (a, b) in [
            ("s_waitcnt vmcnt(0)", "s_nop 0"),
            ("v_add_f32_e32 v0, v1, v2", "v_mul_f32_e32 v0, v1, v2"),
            ("v_cmp_lt_f32_e32 vcc, v1, v2", "v_cmp_le_f32_e32 vcc, v1, v2"),
            ("global_load_dword v4, v[2:3], off", "global_load_dword v4, v[0:1], off"),
            ("v_mul_f32_e32 v0, 2.0, v1", "v_mul_f32_e32 v0, 4.0, v1"),
            ("v_mul_f32_e32 v0, 2.0, v1", "v_mul_f32_e32 v0, s2, v1"),
            ("v_mov_b32_e32 v0, 0x40400000", "v_mov_b32_e32 v0, 0x40a00000"),
            ("s_add_i32 s0, s3, 0", "s_add_i32 s0, s3, 1"),
        ] {
            assert!(differ(a, b) && differ(b, a), "{a}");
        }
    }
}
