//! Names against what the demanglers of GNU and LLVM print.

use wavesym_names::{DEFAULT_LENGTH_LIMIT, Name, demangle, identifier, spellings};

/// The table is what GNU's `c++filt -i` prints for each name.
#[test]
fn cpp_names_read_as_in_other_tools() {
    for line in include_str!("names.tsv").lines() {
        let (mangled, expected) = line.split_once('\t').unwrap();
        assert_eq!(demangle(mangled), expected);
    }
}

/// As llvm-cxxfilt prints them but for parentheses, where GNU's gives up or leaves a stray comma.
#[test]
fn empty_packs_and_clang_s_newer_forms_read_too() {
    assert_eq!(demangle("_Z1fIJEEviDpT_i"), "void f<>(int, int)");
    assert_eq!(demangle("_Z1vIXadsoiL_Z2gaE4EEEvv"), "void v<&(ga.<int at offset 4>)>()");
    assert!(demangle("_Z1pIJicEEvDp1QIT_XsZT_EE").ends_with("Q<char, sizeof...(int, char)>)"));
    assert_eq!(demangle("_Z1fITnmLm3EEvv"), "void f<3ul>()");
    assert_eq!(demangle("_Z1fITkSt8integraliQgtstT_Li1EEvv"), "void f<int>()");
}

/// Clang numbers the parts of these otherwise than other demanglers expect. Each ends in the same
/// pointer type twice, as its declaration does.
#[test]
fn a_type_that_is_repeated_after_one_of_clang_s_own_is_the_right_one() {
    for (mangled, end) in [
        ("_Z4loadu22__amdgpu_buffer_rsrc_tPfS_", "(__amdgpu_buffer_rsrc_t, float*, float*)"),
        ("_Z2s5I1XEvPDTcvT__EEPN2enIXsrNS2_1AE1vE1ZE4typeEP1YSA_", ", Y*, Y*)"),
        ("_Z2k2ILi3EEvPU2ASIT_EfP1YS3_", "(float AS<3>*, Y*, Y*)"),
        ("_Z2a8PvU17pass_object_size0iP1YS1_", "(void*, int, Y*, Y*)"),
    ] {
        assert!(demangle(mangled).ends_with(end), "{}", demangle(mangled));
    }
}

/// `g(T&)` is given a lambda of `f(T&)`, and the name has `T&` only once.
#[test]
fn a_repeated_parameter_is_that_of_the_function_that_it_is_in() {
    let lambda = "f<int>(int&)::{lambda()#1}";
    assert_eq!(demangle("_Z1gIZ1fIiEvRT_EUlvE_EvS2_"), format!("void g<{lambda}>({lambda}&)"));
}

#[test]
fn a_name_without_its_signature_keeps_its_scopes_and_arguments() {
    let name = Name::new(b"_ZNK2ns1A1fIiEEPFvT_ES2_.kd", DEFAULT_LENGTH_LIMIT);
    assert_eq!(name.without_signature(), "ns::A::f<int> [clone .kd]");
}

#[test]
fn what_a_loader_appends_is_kept() {
    assert_eq!(demangle("_ZSt4cout@@GLIBCXX_3.4"), "std::cout@@GLIBCXX_3.4");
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
    assert_eq!(Name::new(b"a\xffb", DEFAULT_LENGTH_LIMIT).demangled(), "a\u{fffd}b");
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
fn no_fragment_makes_a_name_that_takes_for_ever_or_overflows_the_stack() {
    let fragments = "Z E I N L X J P F DT Dp sr cl cv T_ S_ 1a Ul M A gs tl nw U1a K sp L_Z St DO Tn Tt Tp Q CI1 rq";
    for (first, second) in
        fragments.split(' ').flat_map(|a| fragments.split(' ').map(move |b| (a, b)))
    {
        for start in ["_Z", "_Z1fI", "_Z1fIX"] {
            for count in [40, 2000] {
                let name = format!("{start}{}?", [first, second].concat().repeat(count));
                assert_eq!(demangle(&name), name);
            }
        }
    }
}

#[test]
fn the_length_limit_can_be_changed() {
    assert_eq!(Name::new(b"_Z1fi", 6).demangled(), "f(int)");
    assert_eq!(Name::new(b"_Z1fl", 6).demangled(), "_Z1fl");
}

#[test]
fn a_name_is_cut_only_outside_its_brackets() {
    for (name, word, shortened) in [
        ("void ns::f<a::b, 2>(int) const", "f", "ns::f<a::b, 2>"),
        ("(anonymous namespace)::g(ns::A)", "g", "g(ns::A)"),
        ("ns::h[abi:cxx11](int)", "h", "ns::h[abi:cxx11]"),
        ("ns::k(int) [clone .intern.1f]", "k", "ns::k"),
        ("ns::{unnamed type#1}::m()", "m", "ns::{unnamed type#1}::m"),
    ] {
        assert_eq!(identifier(name), word);
        assert!(spellings(name).contains(&shortened), "{name}");
    }
    assert_eq!(identifier("fade.kd"), "fade");
}
