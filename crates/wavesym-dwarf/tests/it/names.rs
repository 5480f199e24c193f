use wavesym_dwarf::{Limits, Name, demangle};

/// The expected names are GNU c++filt's.
#[test]
fn cpp_names_read_as_in_other_tools() {
    for (mangled, expected) in [
        ("_Z1fILj256ELln3ELm1ELx2ELy0ELi7EEvv", "void f<256u, -3l, 1ul, 2ll, 0ull, 7>()"),
        ("_Z1fPFvjEl", "f(void (*)(unsigned int), long)"),
        ("_Z1fI1AIiEEvPNT_4typeEi", "void f<A<int> >(A<int>::type*, int)"),
        ("_Z1fv.cold", "f() [clone .cold]"),
        ("_ZSt4cout@@GLIBCXX_3.4", "std::cout@@GLIBCXX_3.4"),
    ] {
        assert_eq!(demangle(mangled), expected);
    }
}

#[test]
fn what_a_loader_appends_is_kept() {
    assert_eq!(demangle("_Z1fv.intern.1f2e"), "f() [clone .intern.1f2e]");
    assert_eq!(demangle("_Z1fv$jit$42$"), "f() [clone $jit$42$]");
}

#[test]
fn rust_names_lose_their_hashes() {
    assert_eq!(demangle("_RNvCs1234_7mycrate3foo"), "mycrate::foo");
    let legacy = "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.12";
    assert_eq!(demangle(legacy), "core::ptr::drop_in_place<u8>");
}

#[test]
fn other_names_stay_as_they_are() {
    for name in [
        "",
        "f",
        "i",
        "_Z",
        "_Z9short",
        "_Rubbish",
        "_RC0",
        "_RC0@V",
        "_Z0",
        "Cijk_Ailk.kd",
        "_Z\u{e9}",
    ] {
        assert_eq!(demangle(name), name);
    }
    assert_eq!(Name::new(b"a\xffb", &Limits::default()).demangled(), "a\u{fffd}b");
}

#[test]
fn a_name_that_explodes_or_nests_without_end_stays_mangled() {
    // Each parameter is a pair of the one before.
    let digit = |n| char::from_digit(n, 36).unwrap().to_ascii_uppercase();
    let doubling: String = (0..35).map(|n| format!("S_IS{0}_S{0}_E", digit(n))).collect();
    let deep =
        |open: &str, close: &str| format!("_Z1f{}i{}", open.repeat(50_000), close.repeat(50_000));
    for name in [format!("_Z1f1PIiiE{doubling}"), deep("P", ""), deep("1AI", "E"), deep("Fv", "E")]
    {
        assert_eq!(demangle(&name), name);
    }
    // About 100 kB, which is within the limit, but from 130 bytes.
    let short = format!("_Z1f1PIiiE{}", &doubling[..120]);
    assert_eq!(demangle(&short), short);
    assert_eq!(
        demangle(&format!("_Z1f1PIiiE{}", &doubling[..10])),
        "f(P<int, int>, P<P<int, int>, P<int, int> >)"
    );
}

#[test]
fn a_name_that_takes_exponential_time_to_parse_stays_mangled() {
    for open in ["T_I", "T0_I"] {
        let name = format!("_Z1fN1Acv{}i{}", open.repeat(40), "E".repeat(41));
        assert_eq!(demangle(&name), name);
    }
    assert_eq!(demangle("_ZN1AcvT_IiEEv"), "A::operator int<int>()");
}

#[test]
fn the_length_limit_can_be_changed() {
    let mut limits = Limits::default();
    limits.demangled_length = 6;
    assert_eq!(Name::new(b"_Z1fi", &limits).demangled(), "f(int)");
    assert_eq!(Name::new(b"_Z1fl", &limits).demangled(), "_Z1fl");
}
