//! Libraries, and bundles in them, that have no code for a GPU.

use crate::catalog::{CodeKind, Entry, Library, target_names};
use crate::check::{Finding, Kind};
use crate::{Target, demangle};

/// One finding if none of the library runs on `gpu`, and otherwise one for each bundle that does not.
pub(in crate::check) fn no_code(library: &Library<'_>, gpu: Target) -> Vec<Finding> {
    let finding = |subject: &str, builds: &[&Entry]| {
        let message = format!("{subject} has no code for {gpu}; {}", reason(builds, gpu));
        Finding {
            fix: Some(format!("build it with --offload-arch={gpu}")),
            target: Some(gpu),
            ..Finding::new(Kind::NoCode, library.name.clone(), message)
        }
    };
    let lacking = Vec::from_iter(library.bundles.iter().filter(|bundle| lacks_build(bundle, gpu)));
    if lacking.len() == library.bundles.len() {
        let start = if library.is_remainder { "outside any library, " } else { "" };
        return vec![finding(&format!("{start}{}", library.name), &library.bundles.concat())];
    }
    let of_bundle = |bundle: &Vec<&Entry>| {
        // A bundle has no name, so one of its kernels stands for it.
        let kernel = bundle.iter().find_map(|entry| first_kernel(entry));
        let subject = match &kernel {
            Some(symbol) => format!("the bundle with the kernel {}", demangle(symbol)),
            None => "a bundle".to_owned(),
        };
        let finding = finding(&format!("in {}, {subject}", library.name), bundle);
        Finding {
            object: bundle.first().map(|entry| entry.index()),
            ..finding.about(kernel.as_deref())
        }
    };
    lacking.into_iter().map(of_bundle).collect()
}

/// SPIR-V is compiled for whichever GPU loads it. Code that names no target may be another vendor's.
fn lacks_build(bundle: &[&Entry], gpu: Target) -> bool {
    let fits = |entry: &Entry| entry.target().is_some_and(|target| target.fit(gpu).is_some());
    bundle.iter().any(|entry| entry.target_name().is_some())
        && !bundle.iter().any(|entry| entry.kind() == CodeKind::SpirV || fits(entry))
}

fn first_kernel(entry: &Entry) -> Option<String> {
    let module = entry.open_in_place().ok()?;
    module.object().kernel_symbols().next().map(|(symbol, _)| symbol.to_owned())
}

/// Why none of `builds` runs on `gpu`.
fn reason(builds: &[&Entry], gpu: Target) -> String {
    let clashes = |build: &Target| {
        let features = [("sramecc", build.sramecc, gpu.sramecc), ("xnack", build.xnack, gpu.xnack)];
        let clashes = features.into_iter().filter_map(|(name, needed, actual)| {
            let is_on = needed?;
            (is_on != actual?).then(|| format!("{name} {}", if is_on { "on" } else { "off" }))
        });
        Vec::from_iter(clashes)
    };
    let targets = builds.iter().filter_map(|entry| entry.target());
    let for_processor = targets.filter(|build| build.processor.runs_on(gpu.processor));
    match for_processor.min_by_key(|build| clashes(build).len()) {
        Some(build) => format!("its code for {build} needs {}", clashes(&build).join(" and ")),
        None => format!("it has code for {}", target_names(builds.iter().copied())),
    }
}
