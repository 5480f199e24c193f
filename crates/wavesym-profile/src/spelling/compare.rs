//! Whether two texts are of different instructions, and not just from different releases of LLVM.
//!
//! Releases differ in suffixes, in the names of operations, in which operands they print and how,
//! and in the wave size that they assume. Only what they all agree on is compared.

use std::borrow::Cow;

use wavesym::isa::{Class, Decoder};

/// Operations that have had another name.
const RENAMED: [&str; 5] = ["ff1", "ffbh", "ffbl", "flbit", "inst"];

/// The modifiers and counters that all releases print alike, and whenever they are set.
#[rustfmt::skip]
const STEADY: &[&str] = &[
    "vmcnt", "expcnt", "lgkmcnt", "glc", "slc", "dlc", "sc0", "sc1", "nt", "scope", "offen", "idxen",
    "offset0", "offset1", "dmask", "clamp", "mul", "div", "quad_perm", "row_shl", "row_shr",
    "row_ror", "row_bcast", "row_share", "row_xmask", "row_mask", "bank_mask", "dpp8", "dst_sel",
    "src0_sel", "src1_sel", "neg_lo", "neg_hi",
];

/// The words that end a mnemonic to say how it is encoded.
const ENCODINGS: [&str; 4] = ["e32", "e64", "dpp", "sdwa"];

/// `ours` is what `decoder` prints, and `told` is in lower case.
pub(super) fn differ(decoder: &Decoder, ours: &str, told: &str) -> bool {
    let ours = ours.to_ascii_lowercase();
    let ours = with_signed_dot_named(&ours);
    let told = with_signed_dot_named(told);
    // A dual instruction has two operations.
    ours.split(" :: ").zip(told.split(" :: ")).any(|(a, b)| one_differs(decoder, a, b))
}

/// On gfx11, LLVM 23 gives two dot products another name when a modifier makes both sources signed.
/// This gives any text that spelling.
fn with_signed_dot_named(text: &str) -> Cow<'_, str> {
    const BOTH_SIGNED: &str = " neg_lo:[1,1,0]";
    let is_mixed_dot = text.starts_with("v_dot4_i32_iu8") || text.starts_with("v_dot8_i32_iu4");
    if is_mixed_dot && text.contains(BOTH_SIGNED) {
        text.replace("_iu", "_i").replace(BOTH_SIGNED, "").into()
    } else {
        text.into()
    }
}

fn one_differs(decoder: &Decoder, ours: &str, told: &str) -> bool {
    let (Some(a), Some(b)) = (Text::parse(ours), Text::parse(told)) else { return false };
    a.class != b.class
        || operations_differ(&a, &b)
        || a.bits().zip(b.bits()).is_some_and(|(a, b)| a != b)
        || names_another_opcode(decoder, &a, &b)
        || !a.is_misprinted_by_llvm() && (operands_differ(&a, &b) || modifiers_differ(&a, &b))
}

/// An instruction's text.
struct Text<'t> {
    class: Class,
    mnemonic: &'t str,
    /// Its operands, with its modifiers after the last.
    rest: &'t str,
}

impl<'t> Text<'t> {
    fn parse(text: &'t str) -> Option<Self> {
        let (mnemonic, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        Some(Self { class: super::class(mnemonic)?, mnemonic, rest })
    }

    /// The mnemonic's words, without those for the encoding.
    fn words(&self) -> impl DoubleEndedIterator<Item = &'t str> {
        self.mnemonic.split('_').filter(|word| !ENCODINGS.contains(word))
    }

    /// The size of the type that ends the mnemonic: 32 for `_f32_e64`, `_b32` and `_dword`.
    fn bits(&self) -> Option<u32> {
        match self.words().next_back()? {
            "byte" | "ubyte" | "sbyte" => Some(8),
            "short" | "ushort" | "sshort" => Some(16),
            "dword" => Some(32),
            word if let Some(count) = word.strip_prefix("dwordx") => {
                count.parse::<u32>().ok()?.checked_mul(32)
            }
            word => word.strip_prefix(['b', 'f', 'i', 'u'])?.parse().ok(),
        }
    }

    fn operands(&self) -> impl Iterator<Item = Operand> {
        // Older releases leave out the source modifiers of this one.
        let is_unsteady = self.mnemonic == "v_cndmask_b32_dpp";
        self.rest.split(", ").map(move |text| match Operand::parse(text) {
            Operand::Register(register) if is_unsteady => {
                Operand::Register(Register { negated: false, absolute: false, ..register })
            }
            operand => operand,
        })
    }

    /// Whether LLVM may show a wrong value for the instruction whose true text this is. It confuses
    /// some values with the codes of constants, which are from 0x80 to 0xff.
    fn is_misprinted_by_llvm(&self) -> bool {
        let lanes = |name, endings: [&str; 2]| {
            self.modifier(name).is_some_and(|lanes| endings.iter().any(|end| lanes.ends_with(end)))
        };
        let starts_with = |starts: &[&str]| starts.iter().any(|s| self.mnemonic.starts_with(s));
        let has_literal_field =
            self.words().any(|word| ["fmaak", "fmamk", "madak", "madmk"].contains(&word));
        let has_code = || self.operands().any(|one| matches!(one, Operand::Integer(0x80..=0xff)));
        let has_constant = || self.operands().any(|one| !matches!(one, Operand::Register(_)));

        lanes("dpp8", [",2,0,0,0,0,0]", ",3,0,0,0,0,0]"])
            || starts_with(&["v_fma_mix", "v_cvt_pk_fp8", "v_cvt_pk_bf8"])
                && lanes("quad_perm", [",2]", ",3]"])
            || has_literal_field && has_code()
            || starts_with(&["v_fmac_"]) && self.mnemonic.ends_with("_e64_dpp") && has_constant()
    }

    /// What follows a modifier's name: `:2` for `mul:2`, `(0)` for `vmcnt(0)`, nothing for `glc`.
    fn modifier(&self, name: &str) -> Option<&'t str> {
        let mut values = self.rest.split_whitespace().filter_map(|word| word.strip_prefix(name));
        values.find(|value| value.is_empty() || value.starts_with([':', '(']))
    }
}

fn operations_differ(a: &Text<'_>, b: &Text<'_>) -> bool {
    let (class, a, b) = (a.class, a.mnemonic, b.mnemonic);
    match class {
        // Compares the `add` of `v_add_f32`, and the `cmp` and `lt` of `v_cmp_lt_f32`. Words have
        // been split and joined, as in `s_getpc_b64` and `s_get_pc_i64`, so one may start the other.
        Class::Valu | Class::Salu | Class::Branch | Class::Nop | Class::Control => {
            let has_variant = ["_cmp", "_cbranch", "_dual"].iter().any(|w| a[1..].starts_with(w));
            let words = a.split('_').zip(b.split('_')).skip(1);
            words.take(if has_variant { 2 } else { 1 }).any(|(a, b)| {
                !a.starts_with(b)
                    && !b.starts_with(a)
                    && !RENAMED.contains(&a)
                    && !RENAMED.contains(&b)
            })
        }
        // The counter, as in `s_wait_loadcnt`.
        Class::Wait => a != b && a.ends_with("cnt") && b.ends_with("cnt"),
        _ => false,
    }
}

/// Releases rename opcodes, but do not pass a name on to another opcode of the same processor. So a
/// name that the processor still has is no old spelling of ours.
fn names_another_opcode(decoder: &Decoder, ours: &Text<'_>, told: &Text<'_>) -> bool {
    ours.words().ne(told.words()) && decoder.has_mnemonic(told.mnemonic)
}

fn operands_differ(a: &Text<'_>, b: &Text<'_>) -> bool {
    if a.mnemonic.contains("branch") || a.mnemonic.starts_with("s_call") {
        // A target may also be an address, in hex, or a label.
        let distance = |text: &Text<'_>| {
            let word = text.rest.rsplit(", ").next()?.split_whitespace().next()?;
            word.parse::<i32>().ok().map(|words| words as u16)
        };
        return distance(a).zip(distance(b)).is_some_and(|(a, b)| a != b);
    }
    // Masks and matrices are as wide as the wave size says, and releases count differently the
    // addresses of an image and the status that `tfe` adds.
    let has_steady_width = |file: char| match a.class {
        Class::Valu => file != 's',
        Class::Matrix => false,
        _ => !a.mnemonic.starts_with("image_") && a.modifier("tfe").is_none(),
    };
    a.operands().count() == b.operands().count()
        && a.operands().zip(b.operands()).any(|(a, b)| a.differs(b, has_steady_width))
}

fn modifiers_differ(a: &Text<'_>, b: &Text<'_>) -> bool {
    // Counters may be printed as one number.
    let is_raw = |text: &Text<'_>| text.rest.starts_with(|c: char| c.is_ascii_digit());
    if a.class == Class::Wait && (is_raw(a) || is_raw(b)) {
        return false;
    }
    let offset = |text: &Text<'_>| match text.modifier("offset") {
        Some(value) => integer(value.get(1..)?),
        // A scalar load has it as a modifier or as an operand.
        None => (text.class != Class::ScalarMemory).then_some(0),
    };
    // A negative offset may be printed as its field, of 12 bits or more.
    let offsets_differ = |(a, b): (u64, u64)| {
        if (a ^ b).cast_signed() < 0 { (a ^ b) & 0xfff != 0 } else { a != b }
    };
    // Before LLVM 23, scalar prefetches and probes were printed without their scope.
    let is_always_printed = |name: &str| {
        name != "scope" || !a.words().any(|word| word == "prefetch" || word == "probe")
    };
    offset(a).zip(offset(b)).is_some_and(offsets_differ)
        || STEADY.iter().any(|name| a.modifier(name) != b.modifier(name) && is_always_printed(name))
}

fn integer(word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse().map(i64::cast_unsigned).ok(),
    }
}

#[derive(Clone, Copy)]
enum Operand {
    Register(Register),
    Integer(u64),
    Float(f32),
    Other,
}

#[derive(Clone, Copy, PartialEq)]
struct Register {
    /// `v`, `s` or `a`.
    file: char,
    first: u32,
    last: u32,
    negated: bool,
    absolute: bool,
}

impl Register {
    fn parse(word: &str) -> Option<Self> {
        let name = word.trim_start_matches(['-', '|']);
        let numbers = name.strip_prefix(['v', 's', 'a'])?.trim_start_matches('[');
        let numbers = numbers.split([']', '.', '|']).next()?;
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        Some(Self {
            file: name.chars().next()?,
            first: first.parse().ok()?,
            last: last.parse().ok()?,
            negated: word.starts_with('-'),
            absolute: word.contains('|'),
        })
    }
}

impl Operand {
    fn parse(text: &str) -> Self {
        let word = text.split_whitespace().next().unwrap_or_default();
        let number =
            integer(word).map(Self::Integer).or_else(|| word.parse().ok().map(Self::Float));
        number.or_else(|| Register::parse(word).map(Self::Register)).unwrap_or(Self::Other)
    }

    fn differs(self, other: Self, has_steady_width: impl Fn(char) -> bool) -> bool {
        // A literal may be printed as it is stored, or as wide as its operand.
        let holds =
            |wide: u64, part| [wide & 0xffff, wide & 0xffff_ffff, wide >> 32].contains(&part);
        match (self, other) {
            (Self::Register(a), Self::Register(b)) if has_steady_width(a.file) => a != b,
            (Self::Register(a), Self::Register(b)) => Register { last: b.last, ..a } != b,
            (Self::Integer(0), Self::Integer(n)) | (Self::Integer(n), Self::Integer(0)) => n != 0,
            (Self::Integer(a), Self::Integer(b)) => a != b && !holds(a, b) && !holds(b, a),
            (Self::Float(a), Self::Float(b)) => (a - b).abs() > 1e-3,
            (Self::Register(_), Self::Integer(_) | Self::Float(_))
            | (Self::Integer(_) | Self::Float(_), Self::Register(_)) => true,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use wavesym::isa::{Decoder, Processor};

    fn decoder(name: &str) -> Decoder {
        let processor = Processor::from_name(name).unwrap();
        Decoder::new(processor, processor.default_wave_size()).unwrap()
    }

    fn differ_on(processor: &str, ours: &str, told: &str) -> bool {
        super::differ(&decoder(processor), ours, &told.to_ascii_lowercase())
    }

    #[test]
    fn another_spelling_is_the_same_instruction() {
        for (a, b) in [
            ("v_add_f32_e32 v0, v1, v2", "v_add_f32\tv0,v1,v2"),
            ("v_max_num_f16_e32 v0.l, v1.h, v2.l", "v_max_f16 v0, v1, v2 op_sel:[1,0,0]"),
            (
                "global_load_b32 v4, v[2:3], off offset:-1",
                "global_load_dword v4, v[2:3], off offset:8191",
            ),
            ("s_load_dword s4, s[0:1], s2 offset:0x10", "s_load_dword s4, s[0:1], s2"),
            ("s_waitcnt vmcnt(0)", "s_waitcnt 0xf70"),
            ("s_cbranch_execz 65530", "s_cbranch_execz -6"),
            (
                "v_mov_b32_dpp v0, v1 row_shr:1 bound_ctrl:1",
                "v_mov_b32_dpp v0, v1 row_shr:1 bound_ctrl:0",
            ),
            ("image_load v0, v[0:4], s[0:7] dmask:0x1", "image_load v0, v[0:7], s[0:7] dmask:0x1"),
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
            ("v_cndmask_b32_dpp v0, |v1|, v2, vcc", "v_cndmask_b32_dpp v0, v1, v2, vcc"),
            ("s_nop 0", ".long 0xbf800000"),
        ] {
            // The first text of each pair is ours, for some processor.
            let has = |name: &&str| decoder(name).has_mnemonic(a.split(' ').next().unwrap());
            let processor = ["gfx942", "gfx1201", "gfx1250"].into_iter().find(has).unwrap();
            assert!(!differ_on(processor, a, b), "{a}");
        }
    }

    #[test]
    fn another_operation_operand_or_modifier_is_not() {
        for (a, b) in [
            ("s_waitcnt vmcnt(0)", "s_nop 0"),
            ("v_add_f32_e32 v0, v1, v2", "v_mul_f32_e32 v0, v1, v2"),
            ("v_cmp_lt_f32_e32 vcc, v1, v2", "v_cmp_le_f32_e32 vcc, v1, v2"),
            ("global_load_dword v4, v[2:3], off", "global_load_dword v4, v[0:1], off"),
            ("v_mul_f32_e32 v0, 2.0, v1", "v_mul_f32_e32 v0, 4.0, v1"),
            ("v_mul_f32_e32 v0, 2.0, v1", "v_mul_f32_e32 v0, s2, v1"),
            ("v_mov_b32_e32 v0, 0x40400000", "v_mov_b32_e32 v0, 0x40a00000"),
            ("s_add_i32 s0, s3, 0", "s_add_i32 s0, s3, 1"),
            ("s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)"),
            ("s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(0) lgkmcnt(0)"),
            ("s_wait_loadcnt 0x0", "s_wait_dscnt 0x0"),
            ("s_cbranch_execz 19", "s_cbranch_execz 20  # 0x1b70 <fade+112>"),
            ("s_setpc_b64 s[30:31]", "s_setpc_b64 s[0:1]"),
            ("ds_read_b32 v0, v1 offset:4096", "ds_read_b32 v0, v1"),
            ("global_load_dword v4, v[2:3], off nt", "global_load_dword v4, v[2:3], off"),
            ("global_load_dword v4, v[2:3], off", "global_load_ubyte v4, v[2:3], off"),
            ("global_atomic_add v[0:1], v2, off", "global_atomic_add_x2 v[0:1], v[2:3], off"),
            ("v_add_f32_e32 v0, v1, v2", "v_add_f16_e32 v0, v1, v2"),
            ("v_fma_f32 v0, -v1, v2, v3", "v_fma_f32 v0, v1, v2, v3"),
            ("v_fma_f32 v0, v1, v2, v3 mul:2", "v_fma_f32 v0, v1, v2, v3 mul:4"),
        ] {
            assert!(differ_on("gfx942", a, b) && differ_on("gfx942", b, a), "{a}");
        }
    }

    #[test]
    fn another_opcode_of_the_processor_is_another_instruction() {
        for (processor, a, b, operands) in [
            ("gfx942", "global_atomic_add", "global_atomic_smax", "v[0:1], v2, off"),
            ("gfx942", "global_atomic_add", "global_atomic_add_f32", "v[0:1], v2, off"),
            ("gfx942", "global_load_ubyte", "global_load_sbyte", "v4, v[2:3], off"),
            ("gfx942", "ds_add_u32", "ds_or_b32", "v0, v1"),
            ("gfx942", "s_load_dword", "s_store_dword", "s4, s[0:1], 0x10"),
            ("gfx942", "v_add_f32_e32", "v_add_u32_e32", "v0, v1, v2"),
            ("gfx1201", "global_atomic_max_i32", "global_atomic_max_u32", "v[0:1], v2, off"),
        ] {
            let (a, b) = (format!("{a} {operands}"), format!("{b} {operands}"));
            assert!(differ_on(processor, &a, &b) && differ_on(processor, &b, &a), "{a}");
        }
    }

    #[test]
    fn both_operations_of_a_dual_instruction_count() {
        let ours = "v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, v4, v6";
        assert!(differ_on("gfx1100", ours, &ours.replace("add", "mul")));
        assert!(differ_on("gfx1100", ours, &ours.replace("v3", "v5")));
    }

    /// Bytes, and LLVM 22's text for them. It is misprinted, or LLVM 23 spells it differently.
    const FROM_LLVM_22: &str = "\
gfx906 f058684c v_add_u16_e32 v52, 0x3800, v44
gfx906 650000c4000220e2 exp mrt6 v0, off, v32, off
gfx942 08619030f4000000 v_fmaak_f32 v72, v8, v48, 0x40000000
gfx1100 040016cc1c480662 v_dot4_i32_iu8 v4, s28, v36, 1 neg_lo:[1,1,0]
gfx1100 e96c607e00800000 v_cos_f32_dpp v48, v0 dpp8:[0,0,0,0,0,0,0,0]
gfx1100 080102ca28001a24f4000000 v_dual_mov_b32 v36, v8 :: v_dual_fmaak_f32 v27, s40, v0, 0x40000000
gfx1100 0c0036d5ea82012848880000 v_fmac_f16_e64_dpp v12.l, -v72.l, 0xc1 mul:2 dpp8:[0,1,2,0,0,0,0,0] fi:1
gfx1100 000021ccfa040e0401b100ff v_fma_mixlo_f16_e64_dpp v0, v1, v2, v3 quad_perm:[1,0,3,0] row_mask:0xf bank_mask:0xf
gfx1201 000069d7fa04020001b100ff v_cvt_pk_fp8_f32_e64_dpp v0, v1, v2 quad_perm:[1,0,3,0] row_mask:0xf bank_mask:0xf
gfx1201 083c18a385000000 s_fmamk_f32 s24, s8, 0x5, s60
gfx1250 fa08580218518502 v_cndmask_b32_dpp v44, v24, |v4, vcc_lo| row_share:1 row_mask:0x0 bank_mask:0x2 fi:1
gfx1250 00a424f514000070 s_prefetch_inst_pc_rel 0x14, s56, 16";

    #[test]
    fn an_older_releases_text_for_the_same_bytes_is_the_same_instruction() {
        for row in FROM_LLVM_22.lines() {
            let (processor, rest) = row.split_once(' ').unwrap();
            let (hex, told) = rest.split_once(' ').unwrap();
            let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
            let bytes = Vec::from_iter((0..hex.len()).step_by(2).map(byte));
            let ours = decoder(processor).decode(&bytes).unwrap().to_string();
            assert_ne!(ours, told);
            assert!(!differ_on(processor, &ours, told), "{row}");
        }
    }
}
