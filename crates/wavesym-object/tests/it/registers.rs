//! Live registers and spills, against what clang says of the code that it compiled.

use std::collections::BTreeSet;

use wavesym_flow::{Spill, SpillKind};
use wavesym_object::{CodeObject, Limiter};

use crate::support::{expected, fixture};

const TARGETS: [&str; 2] = ["gfx908", "gfx1201"];

fn pressure(target: &str) -> Vec<u8> {
    fixture(&format!("registers/pressure-{target}.co"))
}

/// The rows of one kind that lie in a function: each address, and the registers that follow it.
fn rows(object: &CodeObject<'_>, name: &str, kind: &str) -> Vec<(u64, String)> {
    let range = object.function_named(name).unwrap().code_range();
    let table = expected(&format!("registers/pressure-{}", object.target()));
    let rows = table.iter().filter(|row| row[0] == kind);
    let rows = rows.map(|row| (row[1].parse().unwrap(), row[2..].concat()));
    rows.filter(|(address, _)| (range.start.0..range.end.0).contains(address)).collect()
}

fn spills(object: &CodeObject<'_>, name: &str) -> Vec<Spill> {
    let span = object.function_named(name).unwrap().span();
    let kernel = object.kernels().all.into_iter().find(|kernel| kernel.symbol() == name);
    span.spills(&span.graph().unwrap(), kernel.map(|it| it.resources()).as_ref()).unwrap()
}

#[test]
fn live_registers_are_those_that_clang_lists() {
    for target in TARGETS {
        let bytes = pressure(target);
        let object = CodeObject::parse(&bytes).unwrap();
        for name in ["two_arms", "vector_spills", "stack_array"] {
            let span = object.function_named(name).unwrap().span();
            let graph = span.graph().unwrap();
            let liveness = span.liveness(&graph).unwrap();
            let rows = rows(&object, name, "live");
            for block in graph.ids() {
                let start = graph[block].start;
                let (_, theirs) = rows.iter().find(|row| row.0 == start).unwrap();
                let ours =
                    BTreeSet::from_iter(liveness.live_in(block).iter().map(|it| it.to_string()));
                assert_eq!(Vec::from_iter(ours).join(" "), *theirs, "{target} {name} {start}");
            }
        }
    }
}

#[test]
fn the_peak_is_within_the_count_of_the_metadata() {
    for target in ["gfx803", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"] {
        let bytes = fixture(&format!("objects/image-{target}.co"));
        let object = CodeObject::parse(&bytes).unwrap();
        for kernel in object.kernels().all {
            let span = kernel.function().span();
            let peak = span.liveness(&span.graph().unwrap()).unwrap().peak().unwrap();
            assert!((1..=kernel.resources().vgprs.unwrap()).contains(&peak.vgprs.into()));
        }
    }
}

#[test]
fn vector_spills_are_those_that_clang_marks() {
    for target in TARGETS {
        let bytes = pressure(target);
        let object = CodeObject::parse(&bytes).unwrap();
        let ours = spills(&object, "vector_spills");
        let theirs = rows(&object, "vector_spills", "spill").into_iter().map(|row| row.0);
        assert_eq!(Vec::from_iter(ours.iter().map(|it| it.address)), Vec::from_iter(theirs));
        assert!(ours.iter().all(|spill| spill.kind == SpillKind::VgprToMemory && !spill.is_guess));
    }
}

/// clang 22 parks values in accumulators without counting them. Older releases count them.
#[test]
fn moves_to_accumulators_are_spills_if_the_metadata_counts_them() {
    let bytes = pressure("gfx908");
    let object = CodeObject::parse(&bytes).unwrap();
    let kernel =
        object.kernels().all.into_iter().find(|it| it.symbol() == "vector_spills").unwrap();
    let span = kernel.function().span();
    let texts = span.instructions().unwrap().map(|decoded| decoded.to_string());
    let parked = texts.filter(|text| text.starts_with("v_accvgpr_write_b32")).count();
    assert!(parked > 0);

    let mut resources = kernel.resources();
    resources.vgpr_spills = resources.vgpr_spills.map(|in_memory| in_memory + parked as u64);
    let ours = span.spills(&span.graph().unwrap(), Some(&resources)).unwrap();
    let is_parked = |spill: &&Spill| spill.kind == SpillKind::VgprToAgpr && !spill.is_reload;
    assert_eq!(ours.iter().filter(is_parked).count(), parked);
    assert!(ours.iter().all(|spill| !spill.is_guess));
}

#[test]
fn scalar_spills_are_as_many_as_the_metadata_counts() {
    for target in TARGETS {
        let bytes = pressure(target);
        let object = CodeObject::parse(&bytes).unwrap();
        let kernel = object.kernels().all.into_iter().find(|it| it.symbol() == "scalar_spills");
        let ours = spills(&object, "scalar_spills");
        assert!(ours.iter().all(|spill| spill.kind == SpillKind::SgprToLane && !spill.is_guess));
        for is_reload in [false, true] {
            let count = ours.iter().filter(|spill| spill.is_reload == is_reload).count() as u64;
            assert_eq!(Some(count), kernel.unwrap().resources().sgpr_spills);
        }
    }
}

#[test]
fn only_metadata_tells_a_stack_array_from_a_spill() {
    for target in TARGETS {
        let bytes = pressure(target);
        let object = CodeObject::parse(&bytes).unwrap();
        assert_eq!(spills(&object, "stack_array"), []);

        let kernel =
            object.kernels().all.into_iter().find(|it| it.symbol() == "stack_array").unwrap();
        let mut resources = kernel.resources();
        resources.vgpr_spills = Some(7);
        let span = kernel.function().span();
        let guesses = span.spills(&span.graph().unwrap(), Some(&resources)).unwrap();
        assert!(!guesses.is_empty() && guesses.iter().all(|spill| spill.is_guess));
    }
}

#[test]
fn what_a_function_saves_for_its_caller_is_told_apart() {
    for target in TARGETS {
        let bytes = pressure(target);
        let object = CodeObject::parse(&bytes).unwrap();
        let ours = spills(&object, "leaf");
        assert!(ours.iter().all(|spill| spill.kind == SpillKind::SavedForCaller), "{ours:?}");
        // It saves and restores v40, s48, and the register whose lane gets s48.
        assert_eq!(ours.len(), 6);
        for (address, _) in rows(&object, "leaf", "spill") {
            assert!(ours.iter().any(|spill| spill.address == address));
        }
    }
}

/// The fixture has kernels on both sides of these steps, and clang's occupancy for each.
#[test]
fn one_more_wave_fits_at_the_last_count_before_a_step() {
    let bytes = fixture("kernels/occupancy-gfx942.co");
    let object = CodeObject::parse(&bytes).unwrap();
    let kernel = |name| object.kernels().all.into_iter().find(|it| it.symbol() == name).unwrap();
    assert_eq!(kernel("vgprs_65").vgprs_for_one_more_wave(), Some(64));
    assert_eq!(kernel("vgprs_97").vgprs_for_one_more_wave(), Some(96));
    assert_eq!(kernel("vgprs_129").vgprs_for_one_more_wave(), Some(128));
    assert_eq!(kernel("vgprs_64").vgprs_for_one_more_wave(), None);

    let tied = kernel("lds_ties_with_vgprs");
    assert!(tied.resources().occupancy.unwrap().limiters.contains(Limiter::Vgprs));
    assert_eq!(tied.vgprs_for_one_more_wave(), None);
}
