//! Marker words, with and without clock bits.

use proptest::prelude::*;
use wavesym_grammar::marker::{ClockPacking, Marker};

#[test]
fn the_low_bits_are_exit_and_enter() {
    for (word, id, enter, exit) in [
        (0x0a, 2, true, false),
        (1, 0, false, true),
        (0x0f, 3, true, true),
        (0x10, 4, false, false),
    ] {
        assert_eq!(Marker::from_word(word), Marker { id, enter, exit });
    }
}

#[test]
fn the_immediate_form_has_ids_up_to_63() {
    assert_eq!(Marker::from_immediate(0xdead_befe), Marker { id: 63, enter: true, exit: false });
}

#[test]
fn a_word_is_packed_only_if_it_has_a_row_or_is_a_bare_exit() {
    let packing = ClockPacking::new(12, 4).unwrap();
    let unpack = |word| packing.unpack(word, |id| id == 3);
    assert_eq!(unpack(0xabc0_000e), (Marker::from_word(0x0e), Some(0xabc0)));
    assert_eq!(unpack(0xabc0_0001), (Marker::from_word(1), Some(0xabc0)));
    for plain in [0xabc0_0012, 0xabc0_0011, 0xabc0_0003, 0xabc0_0000] {
        assert_eq!(unpack(plain), (Marker::from_word(plain), None));
    }
}

#[test]
fn a_clock_field_must_fit() {
    for (bits, shift, fits) in [
        (0, 99, true),
        (29, 3, true),
        (1, 31, true),
        (29, 4, false),
        (30, 0, false),
        (1, 32, false),
        (1, u32::MAX, false),
    ] {
        assert_eq!(ClockPacking::new(bits, shift).is_some(), fits, "{bits} {shift}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_plain_word_is_an_id_above_two_flags(id in 0..1_u32 << 30, enter: bool, exit: bool) {
        let (marker, word) = (Marker { id, enter, exit }, 4 * id + 2 * u32::from(enter) + u32::from(exit));
        prop_assert_eq!(ClockPacking::default().unpack(word, |_| true), (marker, None));
    }

    #[test]
    fn packed_words_come_apart(bits in 1..=29_u32, shift: u32, clock: u32, low: u32) {
        let shift = shift % (33 - bits);
        let (field, low) = ((clock >> shift) % (1 << bits), low % (1 << (32 - bits)));
        let packing = ClockPacking::new(bits, shift).unwrap();
        prop_assert_eq!(
            packing.unpack(field << (32 - bits) | low, |_| true),
            (Marker::from_word(low), Some(field << shift))
        );
    }
}
