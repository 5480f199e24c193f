//! The class of an instruction of which a profile has only the text.

use wavesym::isa::Class;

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

pub(super) fn of_text(text: &str) -> Option<Class> {
    let matches = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    PREFIXES.iter().find(|(_, prefixes)| matches(prefixes)).map(|&(class, _)| class)
}
