//! Code object URIs.

use proptest::prelude::*;
use wavesym_grammar::{FileUri, MemoryUri, Uri, UriError, UriPath};

fn parse(text: &str) -> Result<Uri<'_>, UriError> {
    Uri::parse(text.as_bytes())
}

fn file(path: &[u8], offset: u64, size: Option<u64>) -> FileUri<'_> {
    FileUri { path: UriPath::new(path), offset, size }
}

#[test]
fn file_uris_follow_the_runtimes_readers() {
    for (text, expected) in [
        ("file:///opt/k.so", file(b"/opt/k.so", 0, None)),
        ("file:///opt/a.out#offset=8192&size=5856", file(b"/opt/a.out", 8192, Some(5856))),
        ("FILE://app.o?size=2&offset=1", file(b"app.o", 1, Some(2))),
        ("file://./app#offset=0X1f", file(b"./app", 31, None)),
        ("file://a#offset=010&size=0xA", file(b"a", 8, Some(10))),
        ("file://a#offset=0", file(b"a", 0, None)),
        ("file://a#Offset=3&SIZE=4", file(b"a", 3, Some(4))),
        ("file://a#pid=x&offset&&offset=3&offset=junk", file(b"a", 3, None)),
        ("file://a#", file(b"a", 0, None)),
        ("file://a+b%2b%2B%23%ff", file(b"a+b++#\xff", 0, None)),
        ("file://%zz%+1%2541%4", file(b"%zz%+1%41%4", 0, None)),
    ] {
        assert_eq!(parse(text), Ok(Uri::File(expected)), "{text}");
    }
}

#[test]
fn memory_uris_may_have_gdbs_suffix() {
    let expected = Uri::Memory(MemoryUri { pid: 4711, address: 0x7f3a_2c00_1000, size: 9120 });
    assert_eq!(parse("memory://4711#offset=0x7f3a2c001000&size=9120"), Ok(expected));
    assert_eq!(parse("Memory://04711/mem?size=9120&offset=0x7F3A2C001000"), Ok(expected));
    assert_eq!(expected.to_string(), "memory://4711#offset=0x7f3a2c001000&size=9120");
}

#[test]
fn each_fault_has_its_own_error() {
    for (text, expected) in [
        ("/opt/k.so", UriError::Scheme),
        ("https://example.org/k.so", UriError::Scheme),
        ("file://#size=1", UriError::NoPath),
        ("file://a#offset=4&size=0", UriError::Empty),
        ("file://a#size=12k", UriError::Junk("size")),
        ("file://a#offset=08", UriError::Junk("offset")),
        ("file://a#offset=0x", UriError::Junk("offset")),
        ("file://a#offset=-1", UriError::Number("offset")),
        ("file://a#offset=", UriError::Number("offset")),
        ("file://a#offset=%31", UriError::Number("offset")),
        ("file://a#size=18446744073709551616", UriError::Number("size")),
        ("file://a#size=0x10000000000000000", UriError::Number("size")),
        ("file://a#offset=0xffffffffffffffff&size=1", UriError::Overflow),
        ("memory://self#offset=1&size=1", UriError::Pid),
        ("memory://0x10#offset=1&size=1", UriError::Pid),
        ("memory://1#size=1", UriError::Missing("offset")),
        ("memory://1#offset=1", UriError::Missing("size")),
    ] {
        assert_eq!(parse(text), Err(expected), "{text}");
    }
}

#[test]
fn a_range_must_lie_in_its_file() {
    let past_end = |needed| Err(UriError::PastEnd { needed, file_size: 10 });
    assert_eq!(file(b"a", 4, None).range(10), Ok(4..10));
    assert_eq!(file(b"a", 4, Some(6)).range(10), Ok(4..10));
    assert_eq!(file(b"a", 4, Some(7)).range(10), past_end(11));
    assert_eq!(file(b"a", 10, None).range(10), past_end(11));
    assert_eq!(file(b"a", 4, Some(0)).range(10), Err(UriError::Empty));
    assert_eq!(file(b"a", u64::MAX, Some(1)).range(10), Err(UriError::Overflow));
}

#[test]
fn printing_is_the_runtimes_spelling() {
    let uri = file(b"/a b/lib-x_y~++.so%41\xe9", 8192, Some(16));
    assert_eq!(uri.to_string(), "file:///a%20b/lib-x_y~%2B%2B.so%2541%E9#offset=8192&size=16");
    assert_eq!(file(b"a", 0, None).to_string(), "file://a");
    assert_eq!(format!("{:?}", UriPath::new(b"a b")), "a%20b");
}

#[test]
fn a_path_remembers_how_it_was_written() {
    let Ok(Uri::File(uri)) = parse("file://a%41#size=1") else { panic!("a file URI") };
    assert_eq!(uri.path.as_written(), b"a%41");
    assert_ne!(uri.path, UriPath::new(b"a%41"));
}

#[test]
fn plain_paths_have_no_scheme() {
    for (text, is_uri) in [
        ("file://a", true),
        ("s3+x://a", true),
        ("a.out", false),
        ("./a://b", false),
        ("://", false),
    ] {
        assert_eq!(Uri::has_scheme(text.as_bytes()), is_uri, "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn printed_uris_parse_back(
        path in prop::collection::vec(any::<u8>(), 1..40),
        pid: u32,
        offset in prop_oneof![Just(0), 0..1_u64 << 63],
        size in prop::option::of(1..1_u64 << 63),
    ) {
        let memory = MemoryUri { pid, address: offset, size: size.unwrap_or(1) };
        for uri in [Uri::File(file(&path, offset, size)), Uri::Memory(memory)] {
            let text = uri.to_string();
            prop_assert_eq!(parse(&text), Ok(uri));
        }
    }

    #[test]
    fn every_radix_gives_the_same_number(offset: u64) {
        for number in [format!("{offset}"), format!("0{offset:o}"), format!("{offset:#X}")] {
            let text = format!("file://a#offset={number}");
            prop_assert_eq!(parse(&text), Ok(Uri::File(file(b"a", offset, None))));
        }
    }
}
