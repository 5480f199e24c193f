//! The reader against rmp's writer.

use proptest::prelude::*;
use rmp::encode;
use wavesym_bundle::msgpack::{Error, Reader};

use crate::seeded;

fn written<T, E: std::fmt::Debug>(write: impl FnOnce(&mut Vec<u8>) -> Result<T, E>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    bytes
}

fn value() -> impl Strategy<Value = Vec<u8>> {
    let scalar = prop_oneof![
        Just(written(encode::write_nil)),
        (any::<i64>(), 0..64).prop_map(|(n, shift)| written(|w| encode::write_sint(w, n >> shift))),
        any::<f32>().prop_map(|number| written(|w| encode::write_f32(w, number))),
        any::<f64>().prop_map(|number| written(|w| encode::write_f64(w, number))),
        (0..300usize).prop_map(|length| written(|w| encode::write_bin(w, &vec![0xc1; length]))),
        (0..20u32).prop_map(|length| {
            [written(|w| encode::write_ext_meta(w, length, 5)), vec![0xc1; length as usize]]
                .concat()
        }),
    ];
    scalar.prop_recursive(3, 40, 20, |inner| {
        (prop::collection::vec(inner, 0..40), any::<bool>()).prop_map(|(values, as_map)| {
            let count = values.len() as u32;
            let head = match as_map && count.is_multiple_of(2) {
                true => written(|w| encode::write_map_len(w, count / 2)),
                false => written(|w| encode::write_array_len(w, count)),
            };
            [head, values.concat()].concat()
        })
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn skip_takes_exactly_one_value(value in value()) {
        let followed = [&value[..], b"next"].concat();
        let mut reader = Reader::new(&followed);
        prop_assert_eq!((reader.skip(), reader.rest()), (Ok(()), &b"next"[..]));
        prop_assert_eq!(Reader::new(&value[..value.len() - 1]).skip(), Err(Error::Truncated));
    }

    #[test]
    fn scalars_come_back(number: i64, shift in 0..64, text in ".{0,300}", flag: bool) {
        let number = number >> shift;
        let expected = u64::try_from(number).map_err(|_| Error::Expected("a count"));
        for bytes in [written(|w| encode::write_sint(w, number)), written(|w| encode::write_i64(w, number))] {
            prop_assert_eq!(Reader::new(&bytes).unsigned(), expected);
        }
        let bytes = written(|w| encode::write_str(w, &text));
        prop_assert_eq!(Reader::new(&bytes).text(), Ok(&*text));
        prop_assert_eq!(Reader::new(&written(|w| encode::write_bool(w, flag))).bool(), Ok(flag));
    }
}

#[test]
fn depth_costs_no_stack() {
    let nested = [vec![0x91; 1_000_000], vec![0]].concat();
    assert_eq!(Reader::new(&nested).skip(), Ok(()));
}
