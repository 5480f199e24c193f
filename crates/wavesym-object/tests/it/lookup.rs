//! Addresses, against `llvm-objdump` and `llvm-symbolizer`.

use wavesym_elf::ElfAddress;
use wavesym_isa::{TEXT_CAPACITY, WaveSize};
use wavesym_object::{CodeObject, LookupError, Site};

use crate::support::{expected, fixture};

fn address(row: &[String]) -> ElfAddress {
    ElfAddress(u64::from_str_radix(&row[0][2..], 16).unwrap())
}

/// The symbol, the offset into it and the frames, as the tables have them.
fn source(site: &Site) -> Vec<String> {
    let frames = site.frames().unwrap().map(|frame| {
        let (name, file) = (frame.linkage_name().unwrap(), frame.file().unwrap());
        format!("{name} {file}:{}:{}", frame.line(), frame.column())
    });
    let place =
        [site.function().unwrap().symbol().into(), site.function_offset().unwrap().to_string()];
    place.into_iter().chain(frames).collect()
}

const ANSWERED: [&str; 14] = [
    "countdown-gfx90a.co",
    "image-gfx803.co",
    "image-gfx90a-dwarf4.co",
    "image-gfx942.co",
    "image-gfx1030.co",
    "image-gfx1100.co",
    "image-gfx11-generic.co",
    "image-gfx1201.co",
    "image-gfx1250.co",
    "mixed-waves-gfx1100.co",
    "threshold-gfx942.o",
    "threshold-gfx1170.co",
    "threshold-gfx12-5-generic.co",
    "threshold-gfx1310.co",
];

#[test]
fn functions_and_frames_are_llvm_symbolizers_linked_or_not() {
    for name in ANSWERED {
        // An object inside a bundle or an archive can start at any offset.
        let bytes = [vec![0], fixture(&format!("objects/{name}"))].concat();
        let object = CodeObject::parse(&bytes[1..]).unwrap();
        for row in expected(name) {
            let site = object.lookup(address(&row)).unwrap();
            assert_eq!(source(&site), [&row[2..4], &row[5..]].concat(), "{name} {}", row[0]);
        }
    }
}

#[test]
fn instructions_are_llvm_objdumps_with_each_kernels_wave_size() {
    for name in ANSWERED {
        let bytes = fixture(&format!("objects/{name}"));
        let object = CodeObject::parse(&bytes).unwrap();
        let listed = object.functions().flat_map(|function| function.instructions().unwrap());
        let rows = expected(name);
        assert_eq!(listed.clone().count(), rows.len(), "{name}");
        for (listed, row) in listed.zip(rows) {
            let site = object.lookup(address(&row)).unwrap();
            for decoded in [listed, site.instruction().unwrap()] {
                assert_eq!(decoded.address, address(&row));
                assert_eq!(
                    [&decoded.bytes.len().to_string(), &decoded.to_string()],
                    [&row[1], &row[4]]
                );
                assert!(bytes[site.file_offset().0 as usize..].starts_with(decoded.bytes));
            }
        }
    }
}

/// llvm-symbolizer cannot tell an unlinked object's sections apart, so the linked one answers.
#[test]
fn an_unlinked_object_of_two_sections_answers_as_it_does_linked() {
    let bytes = fixture("objects/image-gfx942.o");
    let object = CodeObject::parse(&bytes).unwrap();
    for row in expected("image-gfx942.co") {
        let start = object.function_named(&row[2]).unwrap().address();
        let site = object.lookup(start.checked_add(row[3].parse().unwrap()).unwrap()).unwrap();
        assert_eq!(source(&site), [&row[2..4], &row[5..]].concat(), "{}", row[0]);
    }
    assert_eq!(object.functions().next().unwrap().address(), ElfAddress(0));
}

#[test]
fn frames_print_as_amds_chain() {
    let bytes = fixture("objects/image-gfx942.co");
    let object = CodeObject::parse(&bytes).unwrap();
    let row = expected("image-gfx942.co").into_iter().max_by_key(Vec::len).unwrap();
    let lines =
        row[5..].iter().map(|frame| frame.split_once(' ').unwrap().1.rsplit_once(':').unwrap().0);
    let chain = object.frames(address(&row)).unwrap().to_string();
    assert_eq!(chain, Vec::from_iter(lines).join(" -> "));
    assert!(chain.matches(" -> ").count() >= 2);
}

#[test]
fn a_warm_lookup_allocates_nothing() {
    let bytes = fixture("objects/image-gfx1100.co");
    let object = CodeObject::parse(&bytes).unwrap();
    let addresses = Vec::from_iter(expected("image-gfx1100.co").iter().map(|row| address(row)));
    let look_up_all = || {
        for &address in &addresses {
            let site = object.lookup(address).unwrap();
            let length = site.instruction().unwrap().write(&mut [0; TEXT_CAPACITY]);
            let frames = site.frames().unwrap().filter(|f| f.function().and(f.file()).is_some());
            assert!(length * site.function().unwrap().name().len() * frames.count() > 0);
        }
        assert!(object.lookup(ElfAddress(1)).is_err());
    };
    assert!(allocation_counter::measure(look_up_all).count_total > 0);
    assert_eq!(allocation_counter::measure(look_up_all).count_total, 0);
}

#[test]
fn an_address_that_is_no_instruction_says_why() {
    let bytes = fixture("objects/image-gfx942.co");
    let object = CodeObject::parse(&bytes).unwrap();
    let text = object.elf().section_named(".text").unwrap().unwrap();
    let (start, end) = (text.address(), text.address().checked_add(text.size()).unwrap());
    for address in [ElfAddress(0), ElfAddress(start.0 - 4), end, ElfAddress(u64::MAX)] {
        assert_eq!(
            object.lookup(address).unwrap_err(),
            LookupError::OutsideCode { address, start, end }
        );
    }
    let odd = ElfAddress(start.0 + 2);
    assert_eq!(object.lookup(odd).unwrap_err(), LookupError::Misaligned(odd));

    let gap = object.spans().find(|span| span.function().is_none()).unwrap();
    let padding = object.lookup(gap.range().start).unwrap();
    assert!(padding.function().is_none() && padding.frames().unwrap().is_empty());
    assert_eq!(Some(padding.file_offset()), object.elf().file_offset(padding.address()));
}

#[test]
fn an_unknown_processor_keeps_its_functions_and_lines() {
    let mut bytes = fixture("objects/image-gfx942.co");
    bytes[48] = 0xee;
    let object = CodeObject::parse(&bytes).unwrap();
    let row = &expected("image-gfx942.co")[0];
    let site = object.lookup(address(row)).unwrap();
    assert_eq!(source(&site), [&row[2..4], &row[5..]].concat());
    assert!(site.instruction().is_err());
    let resources = object.kernels().all[0].resources();
    assert!(resources.vgprs.is_some() && resources.occupancy.is_none());
}

#[test]
fn a_chosen_wave_size_overrides_the_kernels() {
    let bytes = fixture("objects/mixed-waves-gfx1100.co");
    let sizes =
        |object: &CodeObject| Vec::from_iter(object.functions().map(|f| f.wave_size().lanes()));
    let object = CodeObject::parse(&bytes).unwrap();
    let lanes = |name| object.function_named(name).unwrap().wave_size().lanes();
    assert_eq!((lanes("narrow"), lanes("wide.kd")), (32, 64));
    assert!(sizes(&object.with_wave_size(WaveSize::Wave64)).iter().all(|&lanes| lanes == 64));
}
