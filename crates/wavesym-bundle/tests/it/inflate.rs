//! A stream gives exactly its stated size, or an error.

use proptest::prelude::*;
use wavesym_bundle::inflate::{InflateError, Inflater, Method, inflate, stream_length};

use crate::write::compress;
use crate::{fixture, seeded};

const METHODS: &[Method] = &[Method::Zlib, Method::Deflate, Method::Zstd];

/// Runs of one byte and of noise, so that every kind of block occurs; some span several blocks.
fn data() -> impl Strategy<Value = Vec<u8>> {
    let run =
        (prop::collection::vec(any::<u8>(), 1..40), prop_oneof![9 => 1..9usize, 1 => 1..9000usize]);
    prop::collection::vec(run.prop_map(|(bytes, times)| bytes.repeat(times)), 0..4)
        .prop_map(|runs| runs.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..seeded() })]

    #[test]
    fn only_the_true_size_inflates(data in data(), method in prop::sample::select(METHODS)) {
        let (stream, size) = (compress(method, &data), data.len() as u64);
        let followed = [&stream[..], b"\0more"].concat();
        prop_assert_eq!(stream_length(method, &followed, size), Ok(stream.len()));
        prop_assert!(inflate(method, &followed, size, size) == Ok(data));
        for wrong in [size.checked_sub(1), Some(size + 1)].into_iter().flatten() {
            prop_assert_eq!(inflate(method, &stream, wrong, wrong), Err(InflateError::WrongSize(wrong)));
        }
        prop_assert_eq!(stream_length(method, &stream[..stream.len() - 1], size), Err(InflateError::Truncated));
    }
}

#[test]
fn a_size_that_lies_is_refused_before_allocating() {
    // No allocator has this much, so trying would give another error.
    let size = 1 << 60;
    for &method in METHODS {
        let stream = compress(method, b"gfx942");
        assert_eq!(inflate(method, &stream, size, u64::MAX), Err(InflateError::WrongSize(size)));
        assert_eq!(
            inflate(method, &stream, 6, 5),
            Err(InflateError::TooLarge { size: 6, limit: 5 })
        );
    }
}

#[test]
fn zstd_frames_may_follow_each_other() {
    let frames = [compress(Method::Zstd, b"gfx"), compress(Method::Zstd, b"942")].concat();
    assert_eq!(inflate(Method::Zstd, &frames, 6, 6).unwrap(), b"gfx942");
}

#[test]
fn llvm_s_frame_is_measured_and_inflated() {
    let (stream, plain) =
        (&fixture("containers/zstd-v3.hipfb")[32..], fixture("containers/plain.hipfb"));
    assert_eq!(stream_length(Method::Zstd, stream, plain.len() as u64), Ok(stream.len()));
    assert!(inflate(Method::Zstd, stream, plain.len() as u64, u64::MAX) == Ok(plain));
}

#[test]
fn a_wrong_zlib_checksum_is_corruption() {
    let mut stream = compress(Method::Zlib, b"gfx942");
    *stream.last_mut().unwrap() ^= 1;
    assert_eq!(inflate(Method::Zlib, &stream, 6, 6), Err(InflateError::Corrupt));
}

#[test]
fn a_prefix_stops_at_the_count_or_the_end() {
    let stream = compress(Method::Deflate, b"gfx942");
    let mut inflater = Inflater::default();
    assert_eq!(inflater.prefix(&stream, 3).unwrap(), b"gfx");
    assert_eq!(inflater.prefix(&[0xff; 8], 3), Err(InflateError::Corrupt));
    assert_eq!(inflater.prefix(&stream, 64).unwrap(), b"gfx942");
}

#[test]
fn an_inflater_keeps_nothing_of_the_stream_before() {
    let mut inflater = Inflater::default();
    for &method in METHODS.iter().chain(METHODS.iter().rev()) {
        let stream = compress(method, b"gfx942");
        assert!(inflater.inflate(method, &stream[..stream.len() - 2], 6, 6).is_err());
        assert_eq!(inflater.inflate(method, &stream, 6, 6).unwrap(), b"gfx942");
    }
}
