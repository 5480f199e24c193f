//! Any code object that parses has consistent functions, spans, lookups, metadata and listings, and
//! does not differ from itself.

#![no_main]

#[path = "../../crates/wavesym-object/tests/it/invariants.rs"]
mod invariants;

use std::convert::Infallible;
use std::num::NonZeroUsize;

use wavesym::catalog::{self, Catalog};
use wavesym::explain::Subject;
use wavesym::file::Bytes;
use wavesym::kernels::{self, Diff, Inventory, Side};
use wavesym::listing::{Content, Printer};
use wavesym::text::Text;
use wavesym::{CodeObject, ElfAddress, Module, Target, WaveSize};
use wavesym_fuzz::{Choices, IMAGE, fixture, or_explained, says_something};
use wavesym_profile::viewer::CodeJson;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut choices = Choices::of(bytes);
    let module = Module::from_bytes_with(Bytes::copy_from_slice(bytes), &choices.limits());
    let Some(mut module) = or_explained(module) else { return };
    if let Some(wave_size) = choices.pick(&[None, Some(WaveSize::Wave32), Some(WaveSize::Wave64)]) {
        module = or_explained(module.with_wave_size(wave_size)).unwrap_or(module);
    }
    let object = module.object();
    assert!(CodeObject::check_header(bytes).is_ok());
    assert_eq!(Target::of_image(bytes), Some(object.target()));
    metadata(object);

    // Each of these reads all the code, so an input gets one. Its length chooses, which differs
    // among the seeds.
    match (bytes.len() / 8 + usize::from(choices.byte())) % 7 {
        0 => invariants::check(bytes),
        1 => listing(object),
        2 => surroundings(&module),
        3 => viewer(object),
        4 => comparison(bytes),
        5 => explanations(&module),
        _ => changes(bytes),
    }
});

fn metadata(object: &CodeObject) {
    let kernels = object.kernels();
    kernels.problem.iter().for_each(says_something);
    assert!(kernels.all.iter().map(|k| k.symbol()).eq(object.kernel_symbols().map(|k| k.0)));
    for kernel in &kernels.all {
        let resources = kernel.resources();
        says_something(resources.origin);
        resources.occupancy.iter().flat_map(|fit| fit.limiters.iter()).for_each(says_something);
        assert!(resources.spills_or_uses_scratch() || resources.scratch_bytes == 0);
        for argument in kernel.arguments().iter().flatten() {
            assert!(argument.kind.is_some() || !argument.is_hidden());
        }
    }
    if let Some(funcmap) = or_explained(object.funcmap()).flatten() {
        assert!(funcmap.ids().all(|id| funcmap.get(id).is_some()));
        funcmap.warnings().iter().for_each(says_something);
    }
}

/// A listing accounts for every byte of code once, and prints every label that it refers to.
fn listing(object: &CodeObject) {
    let mut printer = Printer::of_object(object, 0);
    printer.shows_frames = true;
    printer.details.waits = true;
    printer.details.live = true;
    for span in object.spans() {
        let Some(outline) = or_explained(span.outline()) else { continue };
        let mut next = span.range().start;
        let mut labels = Vec::new();
        let mut wanted = Vec::new();
        for line in outline.lines(&span).unwrap() {
            assert_eq!(line.address, next);
            next.0 += match line.content {
                Content::Decoded(decoded, _) => decoded.bytes.len() as u64,
                Content::Padding(size) => size,
                Content::Text(_) => unreachable!("an object has its bytes"),
            };
            labels.extend(line.label.map(|label| (label.name, line.address)));
            let destinations = line.branch.into_iter().chain(line.computes);
            wanted.extend(destinations.filter_map(|to| Some((to.label?, to.address))));
        }
        assert!(next >= span.range().end);
        assert!(wanted.iter().all(|label| labels.contains(label)));
        printer.span(&span, &mut Text::new(true)).unwrap();
    }
}

/// Every function has an explanation, in which no loop has more than the whole.
fn explanations(module: &Module) {
    let kernels = module.object().kernels().all;
    for subject in Subject::matching(module.object(), &kernels, None, NonZeroUsize::MIN) {
        let Some(explanation) = or_explained(subject.explain()) else { continue };
        let in_loops: u64 = explanation.loops.iter().map(|found| found.own_instructions).sum();
        assert!(in_loops <= explanation.mix.instructions);
        assert!(explanation.loops.iter().all(|found| !found.label.is_empty()));
        says_something(&explanation);
    }
}

/// The instructions around an address follow each other, and columns say what lookups do.
fn surroundings(module: &Module) {
    let edges = module.object().spans().take(8).flat_map(|span| {
        let (start, end) = (span.range().start.0, span.range().end.0);
        [start, start.wrapping_add(2), start.wrapping_add(4), start.midpoint(end) & !3, end]
    });
    let addresses = Vec::from_iter(edges.map(ElfAddress));
    let columns = module.lookup_columns(addresses.iter().copied());
    for (&address, &row) in addresses.iter().zip(&columns.rows) {
        let Some(site) = or_explained(module.lookup(address)) else {
            assert!(columns.error.get(row).is_some());
            continue;
        };
        assert_eq!(columns.symbol_offset.get(row), site.function_offset());
        let Some(context) = or_explained(site.context(2, 2)) else { continue };
        // Code is decoded from its symbol on, even if that lies where no instruction can.
        if !context.at.address.0.is_multiple_of(4) {
            continue;
        }
        assert_eq!(context.at.address, site.containing_instruction().unwrap().address);
        assert_eq!(columns.text.get(row), Some(&*context.at.to_string()));
        assert!(context.before.len() <= 2 && context.after.len() <= 2);
        let lines = context.instructions();
        assert!(
            context
                .lines()
                .map(|line| line.address)
                .eq(context.instructions().map(|it| it.address))
        );
        assert!(lines.is_sorted_by(|a, b| a.address.0 + a.bytes.len() as u64 == b.address.0));
    }
}

/// The viewer's listing is JSON, with a row for each instruction.
fn viewer(object: &CodeObject) {
    let mut code = CodeJson::for_trace(Vec::new()).unwrap();
    let Some(problems) = or_explained(code.object(1, object, None, |_| true)) else { return };
    problems.iter().for_each(says_something);
    let listing: serde_json::Value = serde_json::from_slice(&code.finish().unwrap()).unwrap();
    let rows = listing["code"].as_array().unwrap().iter();
    let instructions = object.spans().flat_map(|span| span.instructions().unwrap());
    let addresses = rows.filter(|row| !row[0].as_str().unwrap().starts_with("; "));
    assert!(addresses.map(|row| row[5].as_u64().unwrap()).eq(instructions.map(|i| i.address.0)));
}

fn catalog_of(bytes: &[u8]) -> Option<Catalog> {
    let options = catalog::Options::default();
    or_explained(Catalog::from_bytes("input", Bytes::copy_from_slice(bytes), &options))
}

/// Against the fixture that it may have grown from, each hunk has a change, and its lines in order.
fn changes(bytes: &[u8]) {
    let Some(new) = catalog_of(bytes) else { return };
    let catalogs = [Catalog::open(fixture(IMAGE)).unwrap(), new];
    let [old, new] = catalogs.each_ref().map(|catalog| {
        Inventory::read(&Vec::from_iter(catalog.entries()), &Default::default()).kernels
    });
    let Ok(()) = Diff::new(&old, &new).compare_code(NonZeroUsize::MIN, |_, code| {
        for hunk in or_explained(code).into_iter().flat_map(|code| code.hunks) {
            assert!(hunk.iter().any(|line| line.side != Side::Both));
            assert!(
                hunk.iter().filter(|line| line.side != Side::Old).is_sorted_by_key(|l| l.offset)
            );
        }
        Ok::<_, Infallible>(())
    });
}

fn comparison(bytes: &[u8]) {
    let Some(catalog) = catalog_of(bytes) else { return };
    let mut options = kernels::Options::default();
    options.arguments = true;
    let listed = Inventory::read(&Vec::from_iter(catalog.entries()), &options).kernels;
    assert_eq!(
        kernels::short_names(&Vec::from_iter(&listed), NonZeroUsize::MIN).len(),
        listed.len()
    );

    let mut diff = Diff::new(&listed, &listed);
    let Ok(()) = diff.compare_code(NonZeroUsize::MIN, |_, code| {
        assert!(or_explained(code).is_none_or(|code| code.hunks.is_empty()));
        Ok::<_, Infallible>(())
    });
    assert!(!diff.has_regression() && diff.pairs().all(|pair| pair.changes().next().is_none()));
}
