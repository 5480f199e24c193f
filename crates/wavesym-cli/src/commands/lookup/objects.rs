//! Answers from the code objects of a file: by address if one is chosen, and by name.

use std::path::Path;

use anyhow::Result;
use wavesym::catalog::{CatalogError, FunctionOffset, Functions};
use wavesym::{CodeObject, ElfAddress, Module};

use super::answer::Answers;
use super::{Args, answer_all};
use crate::advice::advised_cause;
use crate::console::Console;
use crate::{arguments, input};

pub(super) fn run(path: &Path, args: &Args, console: &mut Console) -> Result<()> {
    let (catalog, choice) = (input::open(path, console)?, args.selection.choice());
    let entries = catalog.objects(choice)?;
    let only = if let [only] = entries[..] { Some(input::module(only, args.wave)?) } else { None };
    let functions = Functions::new(entries, console.threads()).with_wave_size(args.wave);

    // A name such as `add` or `fade` is hex too. It is the address only where there is code.
    let address = |query: &str| {
        let pc = arguments::address(query).ok()?;
        let has_code = |module: &Module| {
            let object = module.object();
            let shift = args.load_address.map_or(0, |start| arguments::displacement(object, start));
            object.lookup(ElfAddress(pc.wrapping_sub(shift))).is_ok()
        };
        let is_name = query.starts_with(char::is_alphabetic)
            && !only.as_ref().is_some_and(has_code)
            && functions.has(query);
        (!is_name).then_some(pc)
    };
    // Objects' addresses overlap, so an address means nothing until one is chosen.
    let check = |queries: &[&str]| {
        if only.is_none() && queries.iter().any(|query| address(query).is_some()) {
            catalog.one(choice)?;
        }
        Ok(())
    };
    answer_all(args, &args.pcs, console, check, |query, answers| {
        match (address(query), only.as_ref().map(Module::object)) {
            (Some(pc), Some(object)) => by_address(object, args.load_address, query, pc, answers),
            _ => by_name(&functions, args.load_address, query, answers),
        }
    })
}

#[inline]
fn by_address(
    object: &CodeObject,
    load_address: Option<u64>,
    query: &str,
    pc: u64,
    answers: &mut Answers,
) {
    let address = match load_address {
        None => pc,
        Some(start) if pc < start => return answers.below(query, pc, start),
        Some(start) => pc.wrapping_sub(arguments::displacement(object, start)),
    };
    match object.lookup(ElfAddress(address)) {
        Ok(site) => answers.site(pc, &site),
        Err(cause) => answers.failure(query, Some(pc), cause),
    }
}

fn by_name(functions: &Functions, load_address: Option<u64>, query: &str, answers: &mut Answers) {
    const NEITHER: &str = "not an address in hex, such as 0x1b60, or a function's name";
    let Some(place) = FunctionOffset::parse_or_start(query) else {
        return answers.failure(query, None, NEITHER);
    };
    match functions.locate(place) {
        Ok((entry, module, address)) => {
            answers.object = Some(entry.index());
            let object = module.object();
            let displacement = load_address.map(|start| arguments::displacement(object, start));
            let pc = address.0.wrapping_add(displacement.unwrap_or(0));
            by_address(object, load_address, query, pc, answers);
            answers.object = None;
        }
        Err(wavesym::Error::Catalog { cause: CatalogError::NoSuchFunction, .. })
            if place.name == query =>
        {
            answers.failure(query, None, format_args!("{NEITHER}; `wavesym kernels` lists those"))
        }
        Err(wavesym::Error::Catalog { cause, .. }) => {
            answers.failure(query, None, advised_cause(&cause))
        }
        Err(error) => answers.failure(query, None, error),
    }
}
