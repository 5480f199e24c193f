//! What holds for any object that parses, however damaged. The fuzz target uses this file too.

use wavesym_elf::ElfAddress;
use wavesym_object::{CodeObject, Function};

pub(crate) fn check(bytes: &[u8]) {
    let Ok(object) = CodeObject::parse(bytes) else { return };
    assert!(!object.target().to_string().is_empty());
    assert!(object.functions().is_sorted_by(|a, b| a.address() < b.address()));
    for function in object.functions() {
        assert_eq!(object.function_at(function.address()), Some(function));
        assert!(function.code_range().start >= function.address());
        let _ = (function.name(), object.function_named(function.symbol()));
    }
    check_spans(&object);

    let kernels = object.kernels();
    assert_eq!(kernels.all.len(), object.kernel_count());
    for kernel in kernels.all {
        let resources = kernel.resources();
        assert!(kernel.function().is_kernel() && resources.code_size <= bytes.len() as u64);
        if let Some(occupancy) = resources.occupancy {
            assert!(occupancy.waves <= occupancy.max_waves);
            assert_eq!(occupancy.limiters.is_empty(), occupancy.waves == occupancy.max_waves);
        }
        kernel.arguments().iter().flatten().for_each(|argument| _ = argument.to_string());
    }
}

/// Spans hold each byte of code at most once, and a lookup agrees with a listing.
fn check_spans(object: &CodeObject<'_>) {
    let (mut end, mut total) = (ElfAddress(0), 0);
    for span in object.spans() {
        let range = span.range();
        assert!(end <= range.start);
        assert_eq!(range.end.offset_from(range.start), Some(span.bytes().len() as u64));
        assert_eq!(span.function(), innermost(object, range.start));
        (end, total) = (range.end, total + span.bytes().len());

        let mut next = range.start;
        for decoded in span.instructions().into_iter().flatten() {
            assert!(decoded.address == next && next < range.end);
            next = next.checked_add(decoded.bytes.len() as u64).unwrap();
            let site = object.lookup(decoded.address);
            assert_eq!(site.is_ok(), decoded.address.0 % 4 == 0);
            let Ok(site) = site else { continue };
            assert_eq!(site.function(), span.function());
            assert_eq!(site.instruction().unwrap().bytes, decoded.bytes);
            assert!(
                object.elf().bytes()[site.file_offset().0 as usize..].starts_with(decoded.bytes)
            );
            let _ = site.frames().map(Iterator::count);
        }
    }
    assert!(total <= object.elf().bytes().len());
}

fn innermost<'a>(object: &'a CodeObject<'_>, address: ElfAddress) -> Option<Function<'a>> {
    object.functions().rfind(|f| (f.address()..f.code_range().end).contains(&address))
}
