//! Functions, from symbols as compilers and people write them.

use wavesym_elf::ElfAddress;
use wavesym_isa::{Decoder, Processor, WaveSize};
use wavesym_object::{CodeObject, Instructions, LookupError};

use crate::support::fixture;

#[test]
fn a_stripped_object_keeps_its_kernels_and_all_its_code() {
    let [full, stripped] =
        ["", "-stripped"].map(|kind| fixture(&format!("objects/image-gfx942{kind}.co")));
    let [full, stripped] = [&full, &stripped].map(|bytes| CodeObject::parse(bytes).unwrap());
    let kernels = full.functions().filter(|function| function.is_kernel());
    assert!(kernels.map(|f| f.symbol()).eq(stripped.functions().map(|f| f.symbol())));
    assert!(full.kernel_symbols().eq(stripped.kernel_symbols()));
    assert_eq!((full.has_debug_info(), stripped.has_debug_info()), (true, false));

    let local = full.functions().find(|function| !function.is_kernel()).unwrap();
    assert_eq!(local.name(), "tone_curve(float)");
    assert!(stripped.lookup(local.address()).unwrap().function().is_none());
}

#[test]
fn a_device_function_has_the_wave_size_of_the_kernels() {
    let bytes = fixture("objects/image-gfx1030.co");
    let object = CodeObject::parse(&bytes).unwrap();
    let function = object.functions().find(|function| !function.is_kernel()).unwrap();
    assert_eq!(function.wave_size(), WaveSize::Wave64);
}

#[test]
fn a_kernel_without_a_size_runs_past_its_labels_to_the_next() {
    let bytes = fixture("objects/countdown-gfx90a.co");
    let object = CodeObject::parse(&bytes).unwrap();
    let text = object.elf().section_named(".text").unwrap().unwrap();
    let functions =
        Vec::from_iter(object.functions().map(|f| (f.symbol(), f.size(), f.is_kernel())));
    assert_eq!(functions, [("countdown", 256, true), ("skip_data", text.size() - 256, true)]);
    assert!(object.function_named("label_again").is_none());
}

#[test]
fn unusual_assembly_reads_as_its_author_meant_linked_or_not() {
    for name in ["kernels/unusual.co", "kernels/unusual.o"] {
        let bytes = fixture(name);
        let object = CodeObject::parse(&bytes).unwrap();
        let functions = Vec::from_iter(object.functions().map(|f| (f.symbol(), f.size())));
        assert_eq!(functions, [("untyped", 8), ("outer", 16), ("inner", 4), ("overlong", 4)]);
        assert_eq!(object.function_named("outer_alias"), object.function_named("outer"));
        assert_eq!(Vec::from_iter(object.kernel_symbols().map(|(name, _)| name)), ["untyped"]);
        assert_eq!(object.function_named("untyped").unwrap().wave_size(), WaveSize::Wave64);

        let spans =
            object.spans().map(|s| (s.function().map_or("", |f| f.symbol()), s.bytes().len()));
        let expected =
            [("", 256), ("untyped", 8), ("outer", 4), ("inner", 4), ("outer", 8), ("overlong", 4)];
        assert_eq!(Vec::from_iter(spans), expected);
    }
}

#[test]
fn a_version_2_kernel_starts_after_its_header() {
    let bytes = fixture("kernels/version2.co");
    let object = CodeObject::parse(&bytes).unwrap();
    assert_eq!((object.version(), object.target().to_string()), (Some(2), "gfx900:xnack+".into()));
    let kernel = object.function_named("scale").unwrap();
    let (header, entry) = (kernel.address(), kernel.code_range().start);
    assert_eq!((entry.offset_from(header), kernel.size()), (Some(256), 264));
    assert_eq!(object.lookup(header).unwrap_err(), LookupError::KernelHeader(header));
    assert_eq!(object.lookup(entry).unwrap().function_offset(), Some(256));
    assert_eq!(Vec::from_iter(object.spans().map(|span| span.range())), [kernel.code_range()]);
    let text = kernel.instructions().unwrap().map(|decoded| decoded.to_string());
    assert_eq!(Vec::from_iter(text), ["v_mul_f32_e32 v0, 2.0, v0", "s_endpgm"]);
}

#[test]
fn what_is_no_instruction_prints_as_data() {
    let decoder = Decoder::new(Processor::from_name("gfx942").unwrap(), WaveSize::Wave64).unwrap();
    let all = Instructions::new(decoder, &[0x09, 0x1a, 0xfe, 0xff, 0x01, 0xab], ElfAddress(8));
    let text = |some: Instructions| Vec::from_iter(some.map(|d| format!("{} {d}", d.address)));
    assert_eq!(text(all.clone()), ["0x8 .long 0xfffe1a09", "0xc .byte 0x01, 0xab"]);
    assert_eq!(text(all.clone().before(ElfAddress(9))), ["0x8 .long 0xfffe1a09"]);
    assert!(text(all.before(ElfAddress(0))).is_empty());
}
