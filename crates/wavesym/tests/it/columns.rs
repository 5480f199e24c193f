//! Columns, against LLVM's answers and against single lookups.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavesym::{AddressSpace, ElfAddress, Module, Pc, Recording, RuntimeAddress, Sample};

use crate::support::{IMAGE, expected, fixtures, load, object_path, sample};

const BASE: u64 = 0x7f00_0000_0000;

#[test]
fn each_site_is_llvms_and_is_kept_once() {
    let (module, expected) = (Module::open(object_path(IMAGE)).unwrap(), expected(IMAGE));
    let twice = || expected.iter().chain(expected.iter().rev());
    let columns = module.lookup_columns(twice().map(|site| ElfAddress(site.address)));
    assert_eq!((columns.rows.len(), columns.pc.values.len()), (2 * expected.len(), expected.len()));
    for (site, &row) in twice().zip(&columns.rows) {
        assert_eq!(columns.address.get(row), Some(site.address));
        assert_eq!(columns.text.get(row), Some(&*site.text));
        assert_eq!(columns.symbol.get(row), Some(&*site.symbol));
        assert_eq!(columns.symbol_offset.get(row), Some(site.offset));
        let places = site.frames.iter().map(|frame| frame.split_once(' ').unwrap().1);
        let (line, column) = (columns.line.get(row).unwrap(), columns.column.get(row).unwrap());
        let place = format!("{}:{line}:{column}", columns.file.get(row).unwrap());
        assert_eq!(places.clone().next(), Some(&*place));
        let lines = Vec::from_iter(places.map(|place| place.rsplit_once(':').unwrap().0));
        assert_eq!(columns.source.get(row), Some(&*lines.join(" -> ")));
    }
}

#[test]
fn a_missing_split_unit_is_marked_and_is_no_error() {
    let path = fixtures().join("host/threshold.o");
    let alone = Module::from_bytes(std::fs::read(&path).unwrap()).unwrap();
    for (module, is_incomplete) in [(alone, true), (Module::open(path).unwrap(), false)] {
        let columns = module.lookup_columns([ElfAddress(0)]);
        assert_eq!(columns.frames_incomplete, [is_incomplete]);
        assert!(columns.line.get(0).is_some() && columns.error.get(0).is_none());
    }
}

#[test]
fn time_tells_apart_the_loads_of_one_address() {
    let recording = Recording::open(fixtures().join("recording")).unwrap();
    let other = recording.records()[2].module().unwrap().object().functions().next().unwrap();
    let at = |offset, time| Sample { pc: RuntimeAddress(BASE + offset).into(), time };
    let (early, late) = (|time| at(0x1b60, Some(time)), |time| at(other.address().0, Some(time)));
    let columns =
        recording.resolve_columns([early(100), late(600), early(499), at(0x1b60, None), late(700)]);
    assert_eq!(columns.rows, [0, 1, 0, 2, 1]);
    assert_eq!([0, 1, 2].map(|row| columns.object.get(row)), [Some(1), Some(3), None]);
    assert!(columns.error.get(2).unwrap().contains("give a time"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn rows_equal_single_answers(queries in prop::collection::vec((0..4u64, 0xd70..0xdd0u64), 0..200)) {
        let space = AddressSpace::new();
        space.load_path(load(1, BASE), object_path(IMAGE)).unwrap();
        space.load_path(load(2, 2 * BASE), object_path("image-gfx942-stripped.co")).unwrap();
        let pc = |&(id, half)| sample(id, 2 * half + if id == 0 { BASE } else { 0 });
        let (view, pcs): (_, Vec<Pc>) = (space.snapshot(), queries.iter().map(pc).collect());
        let columns = view.resolve_columns(pcs.iter().copied());
        prop_assert_eq!(columns.rows.len(), pcs.len());
        for (answer, &row) in view.resolve_all(pcs).zip(&columns.rows) {
            let error = answer.as_ref().err().map(ToString::to_string);
            prop_assert_eq!(columns.error.get(row), error.as_deref());
            let site = answer.ok();
            prop_assert_eq!(columns.object.get(row), site.map(|site| site.load().id().0));
            prop_assert_eq!(columns.object_offset.get(row), site.map(|site| site.elf_address().0));
            let innermost = site.and_then(|site| match site.frames().unwrap().next() {
                Some(frame) => frame.function(),
                None => Some(site.function()?.name()),
            });
            prop_assert_eq!(columns.function.get(row), innermost);
        }
    }
}
