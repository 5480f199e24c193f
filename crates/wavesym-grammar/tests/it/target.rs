//! Target ids and entry ids.

use proptest::prelude::*;
use wavesym_grammar::{EntryId, TargetId, TargetIdError};

#[test]
fn targets_parse_in_every_spelling() {
    for (text, today) in [
        ("gfx942", "gfx942"),
        ("gfx10-3-generic", "gfx10-3-generic"),
        ("gfx9-4-generic:xnack-", "gfx9-4-generic:xnack-"),
        ("gfx90a:XNACK-:SramEcc+", "gfx90a:sramecc+:xnack-"),
        ("gfx906+xnack", "gfx906:sramecc-:xnack+"),
        ("amdgcn-amd-amdhsa--gfx906+sram-ecc", "gfx906:sramecc+:xnack-"),
        ("amdgcn-amd-amdhsa--gfx11-generic", "gfx11-generic"),
        ("amdgcnspirv", "amdgcnspirv"),
    ] {
        assert_eq!(TargetId::parse(text).unwrap().to_string(), today);
    }
}

#[test]
fn bad_targets_say_why() {
    for (text, expected) in [
        ("", TargetIdError::NoProcessor),
        (":xnack+", TargetIdError::NoProcessor),
        ("gfx90a:xnack", TargetIdError::Feature),
        ("gfx90a:cumode+", TargetIdError::Feature),
        ("gfx90a+xnack:sramecc+", TargetIdError::Feature),
        ("gfx90a,gfx942", TargetIdError::List),
        ("gfx90a:xnack-; GFX942", TargetIdError::List),
        ("gfx90a,xnack-", TargetIdError::Feature),
        ("gfx90a:xnack+:xnack-", TargetIdError::Repeated),
    ] {
        assert_eq!(TargetId::parse(text), Err(expected), "{text}");
    }
}

#[test]
fn entry_ids_split_where_the_triple_ends() {
    for (text, kind, arch, target) in [
        ("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", "hipv4", "amdgcn", "gfx90a:xnack-"),
        ("hip-amdgpu-amd-amdhsa--gfx10-3-generic", "hip", "amdgpu", "gfx10-3-generic"),
        ("hipv4-amdgcn-amd-amdhsa-unknown-gfx942", "hipv4", "amdgcn", "gfx942"),
        ("hip-amdgcn-amd-amdhsa-gfx906", "hip", "amdgcn", "gfx906"),
        ("openmp-amdgcn-amd-amdhsa-gfx9-4-generic", "openmp", "amdgcn", "gfx9-4-generic"),
        ("hip-spirv64-amd-amdhsa--amdgcnspirv", "hip", "spirv64", "amdgcnspirv"),
        ("host-x86_64-unknown-linux", "host", "x86_64", ""),
        ("host-x86_64-unknown-linux--", "host", "x86_64", ""),
        ("host-x86_64-unknown-linux-gnu", "host", "x86_64", ""),
        ("host-x86_64-unknown-linux-gnu-", "host", "x86_64", ""),
    ] {
        let entry = EntryId::parse(text).unwrap();
        assert_eq!(entry, EntryId { kind, arch, target }, "{text}");
        assert_eq!(entry.is_host(), target.is_empty());
    }
    assert_eq!(EntryId::parse("gfx942"), None);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn printed_targets_parse_back(
        processor in "gfx[0-9a-f]{1,4}(-[0-9])?(-generic)?",
        sramecc: Option<bool>,
        xnack: Option<bool>,
        env in "(-|unknown-)?",
    ) {
        let target = TargetId { processor: &processor, sramecc, xnack };
        let entry = format!("hipv4-amdgcn-amd-amdhsa-{env}{target}");
        prop_assert_eq!(TargetId::parse(EntryId::parse(&entry).unwrap().target), Ok(target));
    }
}
