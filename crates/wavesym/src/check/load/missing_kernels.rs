//! Kernels that a host binary registers, and that its GPU code lacks.

use std::collections::BTreeSet;

use wavesym_elf::Elf;

use super::registered;
use crate::catalog::Library;
use crate::catalog::nearest::NearestNames;
use crate::check::{Finding, Kind};
use crate::{Error, demangle};

/// Looking for the nearest name demangles all the others, so only the first findings get one.
const MOST_SUGGESTIONS: usize = 20;

/// The registered kernels that no code object of `library` has, for any target. Libraries do build
/// some kernels for a few GPUs only, and choose among them at run time.
pub(in crate::check) fn missing_kernels(library: &Library<'_>) -> Result<Vec<Finding>, Error> {
    let Some(host) = library.host_elf()? else { return Ok(Vec::new()) };
    let Ok(elf) = Elf::parse(&host) else { return Ok(Vec::new()) };
    let mut missing = registered::kernels(&elf);
    let mut present = BTreeSet::new();
    for entry in library.bundles.iter().flatten() {
        if missing.is_empty() {
            break;
        }
        // SPIR-V, or an object that cannot be read, may have any kernel.
        let Ok(module) = entry.open_in_place() else { return Ok(Vec::new()) };
        for (symbol, _) in module.object().kernel_symbols() {
            if !present.contains(symbol) {
                missing.remove(symbol);
                present.insert(symbol.to_owned());
            }
        }
    }
    let finding = |(index, symbol): (usize, &str)| {
        let name = demangle(symbol);
        let mut message =
            format!("the host registers the kernel {name}, and no code object has it");
        if index < MOST_SUGGESTIONS
            && let Some(nearest) = nearest(&name, &present)
        {
            message += &format!("; the nearest name is {nearest}");
        }
        Finding::new(Kind::MissingKernel, library.name.clone(), message).about(Some(symbol))
    };
    Ok(missing.into_iter().enumerate().map(finding).collect())
}

/// The name is whole, since the two often differ only in a type.
fn nearest(wanted: &str, symbols: &BTreeSet<String>) -> Option<String> {
    let mut nearest = NearestNames::to(wanted);
    symbols.iter().for_each(|symbol| nearest.offer(symbol, &demangle(symbol)));
    nearest.symbols().first().map(|symbol| demangle(symbol).into())
}
