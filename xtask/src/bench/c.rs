//! The C API's batch call, beside the Rust one that it wraps.

#![allow(unsafe_code, reason = "it calls the C API")]

use std::hint::black_box;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use wavesym::{AddressSpace, Load, Module, ObjectId, RuntimeAddress, View};
use wavesym_capi::*;

use super::{Bench, Cost, draw_pcs};
use crate::corpus::Library;

const PCS: usize = 1_000_000;
const BASE: u64 = 0x7f00_0000_0000;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let cases = [
        ("C: a million PCs to functions and frames, in one call", PCS),
        ("C: the same in calls of 1,000", 1000),
        ("C: the same one by one", 1),
    ];
    for (case, batch) in cases.into_iter().filter(|(case, _)| bench.wants(case)) {
        let module = Module::open(bench.object(Library::Rocrand, "gfx90a")?)?;
        let (c, rust) = race(&module, batch)?;
        bench.record(case, c, Some(("wavesym in Rust", rust)));
    }
    Ok(())
}

fn race(module: &Module, batch: usize) -> Result<(Cost, Cost)> {
    let pcs = draw_pcs(module, PCS, usize::MAX).into_iter();
    let pcs = Vec::from_iter(pcs.map(|pc| wavesym_pc { object_id: 0, offset: BASE + pc }));

    let (view, c_view) = views(module)?;
    let mut rows = Rows::default();
    let most = pcs.chunks(batch).map(|pcs| rows.fill(&view, pcs).frames.len()).max().unwrap_or(0);
    let (mut sites, mut frames) =
        (vec![wavesym_site::init(); batch], vec![wavesym_frame::init(); most]);
    // Through a pointer, as from another library.
    let resolve =
        black_box(wavesym_view_resolve as unsafe extern "C" fn(_, _, _, _, _, _, _, _) -> _);
    let (view_in_c, sites, first) = (c_view.as_deref(), sites.as_mut_ptr(), frames.as_mut_ptr());
    let in_c = || {
        pcs.chunks(batch).all(|pcs| {
            // SAFETY: the arrays have room for `batch` sites and `most` frames.
            let status = unsafe {
                resolve(view_in_c, pcs.as_ptr(), pcs.len(), sites, first, most, None, None)
            };
            status == wavesym_status::Ok
        })
    };
    ensure!(in_c() && rows.frames.iter().zip(&frames).all(|(rust, c)| rust.1 == c.line));

    let in_rust = || pcs.chunks(batch).for_each(|pcs| _ = black_box(rows.fill(&view, pcs)));
    Ok((Cost::per_item(PCS, in_c)?, Cost::per_item(PCS, in_rust)?))
}

/// An address space of each language, with the module loaded.
fn views(module: &Module) -> Result<(View, Option<Box<wavesym_view>>)> {
    let size = module.object().elf().load_range().context("it is not linked")?.end.0;
    let space = AddressSpace::new();
    space.load(Load::new(ObjectId(1), RuntimeAddress(BASE), size)?, module.clone());

    let (image, image_size) = (module.bytes().as_ptr().cast(), module.bytes().len());
    let load = wavesym_load { id: 1, base: BASE, size, image, image_size, ..Growable::init() };
    // SAFETY: the load points to the whole image, and every other pointer may be NULL.
    let c_space = unsafe {
        let space = wavesym_space_new(null(), None);
        wavesym_space_load(space.as_deref(), &load, None, null_mut(), 0, None, None);
        space
    };
    Ok((space.snapshot(), wavesym_space_snapshot(c_space.as_deref(), None)))
}

/// The facts of C's sites and frames, as a Rust program would keep them.
#[derive(Default)]
struct Rows<'a> {
    sites: Vec<([u64; 4], Names<'a, 2>, usize)>,
    frames: Vec<(Names<'a, 3>, u32, u32)>,
}

type Names<'a, const N: usize> = [Option<&'a str>; N];

impl<'a> Rows<'a> {
    fn fill(&mut self, view: &'a View, pcs: &[wavesym_pc]) -> &Self {
        self.sites.clear();
        self.frames.clear();
        for site in view.resolve_all(pcs).flatten() {
            for frame in site.frames().unwrap_or_default() {
                let names = [frame.function(), frame.linkage_name(), frame.file()];
                self.frames.push((names, frame.line(), frame.column()));
            }
            let (function, offset) = (site.function(), site.function_offset().unwrap_or(0));
            self.sites.push((
                [site.load().id().0, site.address().0, site.elf_address().0, offset],
                [
                    function.map(|function| function.symbol()),
                    function.map(|function| function.name()),
                ],
                self.frames.len(),
            ));
        }
        self
    }
}
