//! Kernels' resources, against `llvm-readelf --notes` and `clang -S`.

use wavesym_object::{CodeObject, Limiter, MetadataError, Origin, Resources};

use crate::support::{expected, fixture};

fn resources(name: &str, symbol: &str) -> Resources {
    let bytes = fixture(name);
    let object = CodeObject::parse(&bytes).unwrap();
    object.kernels().all.iter().find(|kernel| kernel.symbol() == symbol).unwrap().resources()
}

#[test]
fn resources_and_occupancy_are_llvms() {
    let targets = "908 90a 942 950 1030 1100 1102-wave64-cu 1201 1250".split(' ');
    let names = targets.map(|target| format!("kernels/occupancy-gfx{target}"));
    for name in
        names.chain(["kernels/new/tuning-gfx942", "kernels/new/tuning-gfx1201"].map(Into::into))
    {
        let bytes = fixture(&format!("{name}.co"));
        let object = CodeObject::parse(&bytes).unwrap();
        let kernels = object.kernels();
        let rows = kernels.all.iter().map(|kernel| {
            let r = kernel.resources();
            assert_eq!(r.origin, Origin::Metadata);
            let registers =
                [r.vgprs, r.agprs, r.sgprs, r.vgpr_spills, r.sgpr_spills].map(Option::unwrap);
            let rest = [r.lds_bytes, r.scratch_bytes, r.occupancy.unwrap().waves.into()];
            let numbers = [r.wave_size.lanes().into()].into_iter().chain(registers).chain(rest);
            Vec::from_iter(
                [kernel.symbol().into()].into_iter().chain(numbers.map(|n| n.to_string())),
            )
        });
        assert_eq!(Vec::from_iter(rows), expected(&name)[1..], "{name}");
        assert_eq!(kernels.problem, None);
    }
}

#[test]
fn the_limiter_is_what_the_kernel_was_written_to_use_up() {
    for (symbol, limiter) in [
        ("light", None),
        ("vgprs_97", Some(Limiter::Vgprs)),
        ("agprs_200", Some(Limiter::Vgprs)),
        ("sgprs_100", Some(Limiter::Sgprs)),
        ("lds_20k", Some(Limiter::Lds)),
        ("lds_and_vgprs", Some(Limiter::Vgprs)),
        ("odd_groups", Some(Limiter::Workgroup)),
        ("reserved", Some(Limiter::Reserved)),
    ] {
        let occupancy = resources("kernels/occupancy-gfx942.co", symbol).occupancy.unwrap();
        assert_eq!((occupancy.limiter, occupancy.max_waves), (limiter, 8), "{symbol}");
    }
}

#[test]
fn the_notes_of_linked_objects_are_merged() {
    for (symbol, lanes) in [("narrow", 32), ("wide", 64)] {
        let kernel = resources("objects/mixed-waves-gfx1100.co", symbol);
        assert_eq!((kernel.origin, kernel.wave_size.lanes()), (Origin::Metadata, lanes));
    }
}

#[test]
fn without_metadata_the_descriptor_answers_and_says_so() {
    let figures = |r: Resources| {
        assert_eq!((r.origin, r.vgpr_spills, r.code_size), (Origin::Descriptor, None, 8));
        (r.vgprs, r.sgprs, r.lds_bytes, r.scratch_bytes)
    };
    assert_eq!(figures(resources("kernels/unusual.co", "untyped")), (Some(24), None, 512, 16));
    assert_eq!(figures(resources("kernels/version2.co", "scale")), (Some(41), Some(18), 1024, 32));
}

#[test]
fn corrupt_metadata_is_reported_and_loses_no_kernel() {
    let mut bytes = fixture("kernels/occupancy-gfx942.co");
    let at = bytes.windows(8).position(|window| window == b"vgprs_65").unwrap();
    bytes[at - 1] = 0xc1;
    let object = CodeObject::parse(&bytes).unwrap();
    let kernels = object.kernels();
    assert!(matches!(kernels.problem, Some(MetadataError::Contents(_))));
    for (n, (kernel, row)) in
        kernels.all.iter().zip(&expected("kernels/occupancy-gfx942")[1..]).enumerate()
    {
        let resources = kernel.resources();
        assert_eq!(resources.origin, if n < 2 { Origin::Metadata } else { Origin::Descriptor });
        assert_eq!((kernel.symbol(), &resources.lds_bytes.to_string()), (&*row[0], &row[7]));
        assert_eq!(kernel.arguments().is_some(), n < 2);
    }
    assert_eq!(kernels.all.len(), 16);
}

#[test]
fn arguments_are_those_of_the_source() {
    let bytes = fixture("kernels/arguments.co");
    let object = CodeObject::parse(&bytes).unwrap();
    let arguments = object.kernels().all[0].arguments().unwrap();
    let written = arguments.iter().filter(|argument| !argument.is_hidden());
    assert_eq!(
        Vec::from_iter(written.map(ToString::to_string)),
        [
            "0..8 global_buffer global float* y",
            "8..16 global_buffer constant float* x",
            "16..20 by_value float factor",
            "20..24 dynamic_shared_pointer local float* staging",
        ]
    );
}
