use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wavesym_dwarf::{Dwarf, Limits};
use wavesym_elf::{Elf, ElfAddress};

use crate::program::generate;
use crate::{fixture, open, spelled};

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_address_of_a_generated_program_has_its_frames(dice in vec(any::<u8>(), 2000)) {
        let program = generate(&dice).unwrap();
        let dwarf = open(&program.elf);
        for (address, expected) in (0..).zip(&program.frames) {
            prop_assert_eq!(&spelled(dwarf.frames(ElfAddress(address)).unwrap()), expected, "at {}", address);
        }
    }

    #[test]
    fn the_last_row_at_an_address_is_the_innermost_frame(dice in vec(any::<u8>(), 2000)) {
        let program = generate(&dice).unwrap();
        let dwarf = open(&program.elf);
        let mut places = vec![None; program.frames.len()];
        for row in dwarf.rows().unwrap() {
            let place = format!("{}:{}:{}", row.file.unwrap(), row.line, row.column);
            places[row.address.0 as usize..row.end.0 as usize].fill(Some(place));
            prop_assert_eq!((row.discriminator, row.is_statement), (row.column % 3, row.line % 2 == 0));
        }
        for (place, frames) in places.iter().zip(&program.frames) {
            let innermost = frames.first().map(|frame| frame.split_once(' ').unwrap().1);
            prop_assert_eq!(place.as_deref(), innermost.filter(|&place| place != ":0:0"));
        }
    }

    #[test]
    fn damage_gives_answers_or_errors_and_the_same_ones_again(
        name in prop::sample::select(&["image-gfx942.co", "image-gfx90a-dwarf4.co", "image-gfx942.o"]),
        damage in vec((any::<prop::sample::Index>(), any::<u8>()), 1..20),
    ) {
        let mut bytes = fixture(&format!("objects/{name}"));
        let sections = Elf::parse(&bytes).unwrap().sections();
        let debug = sections.filter(|section| section.name().unwrap().windows(6).any(|part| part == b".debug"));
        let places: Vec<u64> = debug.flat_map(|section| section.offset().0..section.offset().0 + section.size()).collect();
        damage.iter().for_each(|(place, byte)| bytes[*place.get(&places) as usize] = *byte);

        let dwarf = Dwarf::new(Elf::parse(&bytes).unwrap(), Limits::default());
        let answers = || -> Vec<_> { (0..0x2200).step_by(16).map(|at| dwarf.frames(ElfAddress(at)).map(spelled)).collect() };
        prop_assert_eq!(answers(), answers());
        prop_assert!(dwarf.rows().unwrap_or_default().iter().all(|row| row.address < row.end));
    }
}
