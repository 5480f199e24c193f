//! For any input, and arrays of any capacity and struct size, the C API says what the Rust one
//! does and writes nowhere else. The fuzz target uses this too.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "it keeps the header's rules")]

mod arrays;

use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use arbitrary::Unstructured;
use arrays::{Array, bytes, list, text, up_to};
use wavesym::catalog::{Catalog, Options};
use wavesym::file::Bytes;
use wavesym::isa::Decoder;
use wavesym::{
    AddressSpace, CopyMode, Decoded, ElfAddress, Instructions, Load, Module, ObjectId, Recorder,
    ResolveError, Resolved, RuntimeAddress,
};
use wavesym_capi::*;

/// How many items of each list are looked into.
const SOME: usize = 8;

pub(crate) fn check(input: &[u8], choices: &[u8]) {
    let choices = &mut Unstructured::new(choices);
    let (data, size) = (input.as_ptr().cast(), input.len());
    let c = unsafe { wavesym_catalog_from_bytes(data, size, null(), None) };
    let rust = Catalog::from_bytes("memory", Bytes::copy_from_slice(input), &Options::default());
    assert_eq!(c.is_some(), rust.is_ok());
    if let Ok(rust) = rust {
        catalog(c.as_deref(), &rust, choices);
    }
    wavesym_catalog_free(c);

    let c = unsafe { wavesym_module_from_bytes(data, size, null(), None) };
    let rust = Module::from_bytes(input.to_vec());
    assert_eq!(c.is_some(), rust.is_ok());
    if let Ok(rust) = rust {
        module(c.as_deref(), &rust, choices);
        funcmap(c.as_deref(), &rust, choices);
        process(&rust, choices);
    }
    wavesym_module_free(c);
    decoder(choices);
}

fn catalog(c: Option<&wavesym_catalog>, rust: &Catalog, choices: &mut Unstructured) {
    let listed = list(choices, rust.entries().len(), |items, capacity, count| unsafe {
        wavesym_catalog_entries(c, null(), items, capacity, count, None)
    });
    for (ours, entry) in listed.iter().zip(rust.entries()).take(SOME) {
        assert_eq!((ours.index, ours.size), (entry.index(), entry.size()));
        text(choices, &entry.target_name().unwrap_or_default(), |buffer, capacity| unsafe {
            wavesym_catalog_target(c, ours.index, buffer, capacity)
        });
        assert_eq!(wavesym_catalog_module(c, ours.index, None).is_some(), entry.open().is_ok());
    }
}

fn module(c: Option<&wavesym_module>, rust: &Module, choices: &mut Unstructured) {
    let object = rust.object();
    text(choices, &object.target().to_string(), |buffer, capacity| unsafe {
        wavesym_module_target(c, buffer, capacity)
    });
    let kernels = object.kernels().all;
    let listed = list(choices, kernels.len(), |items, capacity, count| unsafe {
        wavesym_module_kernels(c, items, capacity, count, None)
    });
    for (ours, kernel) in listed.iter().zip(kernels) {
        assert_eq!(ours.vgprs, kernel.resources().vgprs.unwrap_or(WAVESYM_UNKNOWN));
    }
    let listed = list(choices, object.functions().len(), |items, capacity, count| unsafe {
        wavesym_module_functions(c, items, capacity, count, None)
    });
    for (ours, function) in listed.iter().zip(object.functions()).take(SOME) {
        assert_eq!((bytes(ours.name), ours.size), (function.name().as_bytes(), function.size()));
        let holder = object.function_at(ElfAddress(ours.address));
        let Some(Ok(code)) = holder.map(|holder| holder.instructions()) else { continue };
        let listed = list(choices, code.clone().count(), |items, capacity, count| unsafe {
            wavesym_module_disassemble(c, ours.address, items, capacity, count, None)
        });
        listed.iter().zip(code).take(SOME).for_each(|(c, rust)| instruction(c, &rust, choices));
    }
}

fn funcmap(c: Option<&wavesym_module>, rust: &Module, choices: &mut Unstructured) {
    let (c, rust) = (wavesym_module_funcmap(c, None), rust.object().funcmap().ok().flatten());
    assert_eq!(c.is_some(), rust.is_some());
    let Some(rust) = rust else { return };
    let listed = list(choices, rust.entries().len(), |items, capacity, count| unsafe {
        wavesym_funcmap_entries(c.as_deref(), items, capacity, count, None)
    });
    for (ours, entry) in listed.iter().zip(rust.entries()) {
        assert_eq!((bytes(ours.name), ours.payload), (entry.name, entry.payload));
    }
}

fn decoder(choices: &mut Unstructured) {
    let target = *choices.choose(&[c"gfx803", c"gfx950", c"gfx1100", c"gfx1250"]).unwrap();
    let processor = wavesym::Processor::from_name(target.to_str().unwrap()).unwrap();
    let rust = Decoder::new(processor, processor.default_wave_size()).unwrap();
    let c = unsafe { wavesym_decoder_new(target.as_ptr(), 0, None) };

    let (code, address, capacity): ([u8; 30], u64, _) =
        (choices.arbitrary().unwrap(), choices.arbitrary().unwrap(), up_to(choices, 9));
    let expected =
        Vec::from_iter(Instructions::new(rust, &code, ElfAddress(address)).take(capacity));
    let mut out = Array::new(choices, capacity);
    let (c, code, first) = (c.as_deref(), code.as_ptr().cast(), out.first());
    unsafe { wavesym_decode(c, code, 30, address, first, capacity, None, None) };
    for (c, rust) in out.written(expected.len()).iter().zip(&expected) {
        instruction(c, rust, choices);
    }
}

fn instruction(c: &wavesym_instruction, rust: &Decoded, choices: &mut Unstructured) {
    assert_eq!((c.address, &c.bytes[..c.size as usize]), (rust.address.0, rust.bytes));
    text(choices, &rust.to_string(), |buffer, capacity| unsafe {
        wavesym_instruction_text(c, buffer, capacity)
    });
    let Ok(rust) = rust.instruction else {
        return assert_eq!(c.instruction_class, wavesym_class::Invalid);
    };
    let kinds = format!("{:?}", (c.instruction_class, c.encoding));
    assert_eq!(kinds, format!("{:?}", (rust.class(), rust.encoding())));
    let listed = list(choices, rust.operands().count(), |items, capacity, count| unsafe {
        wavesym_instruction_operands(c, items, capacity, count, None)
    });
    for (ours, operand) in listed.iter().zip(rust.operands()) {
        assert_eq!(bytes(ours.name), operand.name.as_bytes());
        assert!(format!("{:?}", operand.value).starts_with(&format!("{:?}", ours.kind)));
    }
}

/// Loads and unloads the module a few times, in an address space and a recorder of each language.
fn process(module: &Module, choices: &mut Unstructured) {
    let (space, recorder) = (AddressSpace::new(), Recorder::new(CopyMode::All));
    let c_space = unsafe { wavesym_space_new(null(), None) };
    let c_recorder = unsafe { wavesym_recorder_new(WAVESYM_COPY_ALL, null(), None) };
    let (c_space, c_recorder) = (c_space.as_deref(), c_recorder.as_deref());
    let id_and_base = |c: &mut Unstructured| (up_to(c, 3) as u64, 0x3000 * up_to(c, 3) as u64);

    for time in 0..6 {
        let ((id, base), image) = (id_and_base(choices), module.bytes());
        let (size, image_size, mut c) = (0x5000, image.len(), wavesym_load::init());
        c = wavesym_load { id, base, size, image: image.as_ptr().cast(), image_size, ..c };
        match Load::new(ObjectId(id), RuntimeAddress(base), size) {
            Err(_) => {
                let status = unsafe { wavesym_recorder_load(c_recorder, &c, time, None) };
                assert_eq!(status, wavesym_status::InvalidArgument);
            }
            Ok(load) if up_to(choices, 3) == 3 => {
                assert_eq!(wavesym_space_unload(c_space, id), space.unload(load.id()).is_some());
                let was_loaded = recorder.unload(load.id(), time).is_some();
                assert_eq!(wavesym_recorder_unload(c_recorder, id, time), was_loaded);
            }
            Ok(load) => {
                list(
                    choices,
                    space.load(load, module.clone()).len(),
                    |items, room, count| unsafe {
                        wavesym_space_load(c_space, &c, None, items, room, count, None)
                    },
                );
                recorder.load(load, "", Some(image), time).unwrap();
                unsafe { wavesym_recorder_load(c_recorder, &c, time, None) };
            }
        }
    }

    let start = module.object().functions().next().map_or(0, |function| function.address().0);
    let pcs: [_; SOME] = std::array::from_fn(|_| {
        let ((object_id, base), step) = (id_and_base(choices), 2 * up_to(choices, 255) as u64);
        let base = if object_id == 0 { base } else { 0 };
        wavesym_pc { object_id, offset: start.wrapping_add(base + step) }
    });
    let (view, c) = (space.snapshot(), wavesym_space_snapshot(c_space, None));
    answers(view.resolve_all(&pcs).collect(), choices, |sites, frames, room, count| unsafe {
        wavesym_view_resolve(c.as_deref(), pcs.as_ptr(), SOME, sites, frames, room, count, None)
    });
    let times: [_; SOME] = std::array::from_fn(|_| up_to(choices, 6) as u64);
    let (recording, c) = (recorder.recording(), wavesym_recorder_recording(c_recorder, None));
    let expected = pcs.iter().zip(times).map(|(pc, time)| recording.resolve(pc, Some(time)));
    let (c, pcs, times) = (c.as_deref(), pcs.as_ptr(), times.as_ptr());
    answers(expected.collect(), choices, |sites, frames, room, count| unsafe {
        wavesym_recording_resolve(c, pcs, times, SOME, sites, frames, room, count, None)
    });
}

type Count<'a> = Option<&'a mut MaybeUninit<usize>>;

fn answers(
    expected: Vec<Result<Resolved, ResolveError>>,
    choices: &mut Unstructured,
    call: impl FnOnce(*mut wavesym_site, *mut wavesym_frame, usize, Count) -> wavesym_status,
) {
    let all = expected.iter().flatten().flat_map(|site| site.frames()).flatten();
    let (mut sites, mut first_frame) = (Array::new(choices, SOME), null_mut());
    let frames = list(choices, all.clone().count(), |frames, capacity, count| {
        first_frame = frames;
        call(sites.first(), frames, capacity, count)
    });
    for (ours, frame) in frames.iter().zip(all) {
        assert_eq!(bytes(ours.function), frame.function().unwrap_or_default().as_bytes());
        assert_eq!(bytes(ours.file), frame.file().unwrap_or_default().as_bytes());
        assert_eq!((ours.line, ours.column), (frame.line(), frame.column()));
    }

    let mut frames_so_far = 0;
    for (index, (ours, site)) in sites.written(SOME).iter().zip(&expected).enumerate() {
        let Ok(site) = site else {
            assert!(ours.status != wavesym_status::Ok && ours.gpu_code.is_null());
            continue;
        };
        assert_eq!((ours.object_id, ours.elf_address), (site.load().id().0, site.elf_address().0));
        assert_eq!(bytes(ours.symbol), site.function().map_or("", |f| f.symbol()).as_bytes());
        assert_eq!(ours.frames_incomplete, site.frames().is_ok_and(|stack| stack.is_incomplete()));
        let depth = site.frames().map(Iterator::count);
        let starts_at_first = frames_so_far == 0 && ours.frame_count > 0;
        assert_eq!(ours.frames == first_frame, starts_at_first);
        frames_so_far += depth.unwrap_or(0);
        let outcome = match depth {
            Err(_) => (wavesym_status::BadInput, 0),
            Ok(1..) if frames_so_far > frames.len() => (wavesym_status::BufferTooSmall, 0),
            Ok(depth) => (wavesym_status::Ok, depth),
        };
        assert_eq!((ours.status, ours.frame_count as usize), outcome);

        let (mut out, rust) =
            (Array::new(choices, 1), site.gpu().unwrap().containing_instruction());
        unsafe { wavesym_site_instruction(sites.at(index), out.first(), None) };
        for (c, rust) in out.written(rust.iter().len()).iter().zip(rust) {
            instruction(c, &rust, choices);
        }
    }
}
