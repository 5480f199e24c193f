//! Kernels' resources, against `llvm-readelf --notes` and `clang -S`.

use wavesym_object::{CodeObject, Launch, MetadataError, Origin, Resources};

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
fn the_limiters_are_what_the_kernel_was_written_to_use_up() {
    for (symbol, limiters) in [
        ("light", ""),
        ("vgprs_97", "vgprs"),
        ("agprs_200", "vgprs"),
        ("sgprs_100", "sgprs"),
        ("lds_20k", "lds"),
        ("lds_and_vgprs", "vgprs"),
        ("lds_ties_with_vgprs", "lds+vgprs"),
        ("odd_groups", "workgroup"),
        ("reserved", "reserved"),
    ] {
        let occupancy = resources("kernels/occupancy-gfx942.co", symbol).occupancy.unwrap();
        assert_eq!(occupancy.limiters.to_string(), limiters, "{symbol}");
        assert_eq!(occupancy.max_waves, 8);
    }
}

#[test]
fn lds_that_a_launch_adds_counts_as_the_same_declared_in_the_kernel() {
    for target in ["gfx942", "gfx950", "gfx1201"] {
        let name = format!("kernels/occupancy-{target}.co");
        let bytes = fixture(&name);
        let object = CodeObject::parse(&bytes).unwrap();
        let mut light = object.kernels().all[0];
        for (bytes, declared) in [(21800, "lds_21800"), (32768, "lds_32k"), (54000, "lds_54000")] {
            let mut launch = Launch::default();
            launch.dynamic_lds_bytes = Some(bytes);
            light.set_launch(launch);
            assert_eq!(light.resources().occupancy, resources(&name, declared).occupancy);
        }
    }
}

#[test]
fn waves_are_an_upper_bound_where_the_launch_must_add_lds() {
    for (name, symbol, adds_lds) in [
        ("dynamic-gfx942", "only_added", true),
        ("dynamic-gfx942", "own_and_added", true),
        ("dynamic-gfx942", "only_own", false),
        ("dynamic-gfx942", "shuffle", false),
        ("arguments", "saxpy", true),
    ] {
        let kernel = resources(&format!("kernels/{name}.co"), symbol);
        assert_eq!(kernel.dynamic_lds_bytes, if adds_lds { None } else { Some(0) }, "{symbol}");
        assert_eq!(kernel.occupancy.unwrap().is_upper_bound, adds_lds, "{symbol}");
    }
}

#[test]
fn agprs_come_from_the_descriptor_where_the_metadata_has_none() {
    let mut bytes = fixture("kernels/occupancy-gfx942.co");
    while let Some(at) = bytes.windows(11).position(|key| key == b".agpr_count") {
        bytes[at + 1] = b'x';
    }
    let object = CodeObject::parse(&bytes).unwrap();
    let kernels = object.kernels().all;
    for (symbol, agprs) in [("light", 0), ("vgprs_97", 0), ("agprs_200", 200)] {
        let kernel = kernels.iter().find(|kernel| kernel.symbol() == symbol).unwrap();
        assert_eq!(kernel.resources().agprs, Some(agprs), "{symbol}");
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
    assert_eq!(kernels.all.len(), 22);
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
