//! Loads, unloads and the two forms of a PC.

use std::rc::Rc;

use proptest::prelude::*;
use wavesym_elf::ElfAddress;
use wavesym_ranges::{Load, LoadError, ObjectId, Pc, RuntimeAddress, TranslateError, Translator};

use crate::{model, seeded};

fn load(id: u64, base: u64, size: u64) -> Load {
    Load::new(ObjectId(id), RuntimeAddress(base), size).unwrap()
}

fn at(translator: &Translator<char>, address: u64) -> Option<char> {
    translator.translate(RuntimeAddress(address)).ok().map(|place| place.object.payload)
}

fn sample(id: u64, offset: u64) -> Pc {
    Pc::InObject { id: ObjectId(id), offset }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn agrees_with_a_naive_model(
        origin in prop_oneof![Just(0), Just(u64::MAX - 300), any::<u64>()],
        spread in 0..8,
        mut steps in prop::collection::vec(any::<model::TranslatorStep>(), 0..600),
    ) {
        steps.iter_mut().for_each(|step| step.2 >>= spread);
        model::check_translator(origin, &steps);
    }

    #[test]
    fn a_printed_pc_parses_back(id: u64, offset: u64) {
        for pc in [sample(id, offset), RuntimeAddress(offset).into()] {
            prop_assert_eq!(pc.to_string().parse(), Ok(pc));
        }
    }
}

/// Enough objects for three levels of the tree, which then drain to nothing.
#[test]
fn many_objects_and_their_snapshots_match_a_btree() {
    let id = prop_oneof![7 => 1..4000u64, 1 => u64::MAX - 20.., 1 => any::<u64>()];
    proptest!(seeded(2), |(ids in prop::collection::vec(id, 3000))| {
        let filling = ids.iter().enumerate().map(|(step, &id)| (id, step % 5 != 0));
        let draining = ids.iter().map(|&id| (id, false));
        model::check_many_objects(&Vec::from_iter(filling.chain(draining)));
    });
}

#[test]
fn loading_an_id_again_removes_its_old_range() {
    let mut translator = Translator::new();
    translator.load(load(1, 0x1000, 0x100), 'a');
    assert_eq!(translator.load(load(1, 0x5000, 0x100), 'b'), [load(1, 0x1000, 0x100)]);
    assert_eq!((at(&translator, 0x1000), at(&translator, 0x5000)), (None, Some('b')));
}

#[test]
fn an_overlapping_load_takes_over_and_the_displaced_keep_their_ids() {
    let mut translator = Translator::new();
    let (a, b) = (load(1, 0x1000, 0x100), load(2, 0x1100, 0x100));
    translator.load(a, 'a');
    assert_eq!(translator.load(b, 'b'), [], "ranges that touch do not overlap");
    assert_eq!(translator.load(load(3, 0x10ff, 2), 'c'), [a, b]);
    assert_eq!((at(&translator, 0x1000), at(&translator, 0x1100)), (None, Some('c')));
    assert_eq!(translator.translate(sample(2, 0)).unwrap().object.payload, 'b');
}

#[test]
fn a_late_unload_leaves_the_range_to_its_new_owner() {
    let mut translator = Translator::new();
    translator.load(load(1, 0x1000, 0x100), 'a');
    translator.load(load(2, 0x1000, 0x100), 'b');
    assert_eq!(translator.unload(ObjectId(1)), None);
    assert!(translator.forget(ObjectId(1)).is_some());
    assert_eq!(at(&translator, 0x1000), Some('b'));
}

#[test]
fn forgetting_frees_the_payload_once_no_snapshot_has_it() {
    let payload = Rc::new(());
    let mut translator = Translator::new();
    translator.load(load(1, 0x1000, 0x100), Rc::clone(&payload));
    let snapshot = translator.clone();
    translator.forget(ObjectId(1));
    assert!(Rc::strong_count(&payload) > 1);
    drop(snapshot);
    assert_eq!(Rc::strong_count(&payload), 1);
}

#[test]
fn the_end_is_outside() {
    let mut translator = Translator::new();
    translator.load(load(1, 0x1000, 0x100), 'a');
    assert_eq!((at(&translator, 0x10ff), at(&translator, 0x1100)), (Some('a'), None));
    for offset in [0x100, u64::MAX] {
        let past_end = TranslateError::PastEnd { id: ObjectId(1), offset, size: 0x100 };
        assert_eq!(translator.translate(sample(1, offset)).unwrap_err(), past_end);
    }
}

#[test]
fn impossible_loads_are_refused() {
    let new = |id, base, size| Load::new(ObjectId(id), RuntimeAddress(base), size);
    assert_eq!(new(0, 0x1000, 1), Err(LoadError::ReservedId));
    assert_eq!(new(1, 0x1000, 0), Err(LoadError::Empty(ObjectId(1))));
    assert_eq!(new(1, u64::MAX - 1, 2), Err(LoadError::Wraps(ObjectId(1))));
}

#[test]
fn an_offset_counts_from_the_base_and_an_elf_address_from_the_delta() {
    // The lowest segment has ELF address 0x9000 and lies below that, so the delta is negative.
    let load = load(1, 0x1000, 0x100).with_delta(-0x8000);
    assert_eq!((load.size(), load.delta()), (0x100, -0x8000));
    let mut translator = Translator::new();
    translator.load(load, 'a');
    let place = translator.translate(sample(1, 0x10)).unwrap();
    assert_eq!((place.address, place.elf_address()), (RuntimeAddress(0x1010), ElfAddress(0x9010)));
    assert_eq!(load.runtime_address(ElfAddress(0x9010)), RuntimeAddress(0x1010));
}

#[test]
fn pcs_parse_as_people_type_them() {
    assert_eq!("7F10".parse(), Ok(Pc::Loaded(RuntimeAddress(0x7f10))));
    assert_eq!(" 10 : 0X10\r".parse(), Ok(sample(10, 0x10)));
    for text in ["", "0x", "+1", "0x+1", "-1", "a:1", "1:", "1:2:3", "10000000000000000"] {
        assert!(text.parse::<Pc>().is_err(), "{text}");
    }
}
