//! What the text of an instruction or a kernel's name says, whichever tool printed it.

mod compare;

use wavesym::Site;
use wavesym::isa::{Class, Decoder, TEXT_CAPACITY};
pub(crate) use wavesym_names::kernel_name;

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
    (Class::End, &["s_endpgm"]),
    (Class::Nop, &["s_nop", "s_delay_alu", "s_sleep", "s_monitor_sleep", "s_code_end"]),
    (Class::Control, &[
        "s_clause", "s_decperflevel", "s_denorm_mode", "s_icache_inv", "s_incperflevel",
        "s_inst_prefetch", "s_round_mode", "s_set_gpr_idx_mode", "s_set_gpr_idx_off",
        "s_set_inst_prefetch", "s_set_vgpr_msb", "s_sethalt", "s_setkill", "s_setprio", "s_trap",
        "s_wakeup",
    ]),
    (Class::Branch, &[
        "s_branch", "s_cbranch", "s_call", "s_rfe", "s_setpc", "s_set_pc", "s_swappc",
        "s_swap_pc", "s_add_pc", "s_subvector_loop",
    ]),
    (Class::ScalarMemory, &[
        "s_load", "s_store", "s_buffer", "s_scratch", "s_atomic", "s_dcache", "s_gl1", "s_atc",
        "s_prefetch", "s_memtime", "s_memrealtime",
    ]),
    (Class::Salu, &["s_"]),
];

/// A profile gives each text once, for any number of places, so what is longer than any
/// instruction is dropped.
pub(crate) fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(2 * TEXT_CAPACITY)]
}

pub(crate) fn class(text: &str) -> Option<Class> {
    let matches = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    PREFIXES.iter().find(|(_, prefixes)| matches(prefixes)).map(|&(class, _)| class)
}

/// How the instruction at `site` differs from the one that another tool printed as `told`, if that
/// is by more than spelling.
pub(crate) fn difference(site: Site<'_>, told: &str) -> Option<String> {
    let decoded = site.instruction().ok().filter(|decoded| decoded.instruction.is_ok())?;
    let mut text = [0; TEXT_CAPACITY];
    let length = decoded.write(&mut text);
    let ours = str::from_utf8(&text[..length]).ok()?;
    if ours == told {
        return None;
    }
    let decoder = Decoder::new(site.object().target().processor, site.wave_size()).ok()?;
    compare::differ(&decoder, ours, &clipped(told).to_ascii_lowercase())
        .then(|| format!("it has `{ours}` at {}, not `{told:.100}`", site.address()))
}
