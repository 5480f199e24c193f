//! Gives each sampled place its instruction, function and inline stack: from its code object,
//! or failing that from what the profile says.

use wavesym::find::{Finder, Found};
use wavesym::{ElfAddress, Module, Processor};

use super::Options;
use super::describe::Describer;
use super::profile::{LoadedObject, Profile, RawSite};
use crate::intern::{Id, Map, Strings};
use crate::report::{CodePlace, Note, Object, Origin, Report, Tally, Unresolved};
use crate::spelling;

pub(super) fn report(profile: Profile, finder: &Finder, options: &Options<'_>) -> Report {
    let Profile { unit, objects, strings, mut raw_sites, .. } = profile;
    // In the order of addresses, neighbours share their function and most of their stack.
    raw_sites.sort_unstable_by_key(|raw| (raw.object, raw.address));
    let mut report = Report { unit, ..Report::default() };
    report.tables.reserve_sites(raw_sites.len());

    let sought = objects.values().enumerate().filter(|(_, loaded)| loaded.recorded.is_none());
    let (ids, wanted): (Vec<_>, Vec<_>) =
        sought.map(|(index, loaded)| (Some(Id::new(index)), &loaded.wanted)).unzip();
    let difference = |index: usize, found: &Found| {
        let rest = &raw_sites[raw_sites.partition_point(|raw| raw.object < ids[index])..];
        let own = &rest[..rest.partition_point(|raw| raw.object == ids[index])];
        other_instruction(&found.module, own, &strings)
    };
    let mut sought = finder.find(&wanted, difference).into_iter();
    let find = |loaded: &LoadedObject| match loaded.recorded.clone() {
        Some(module) => Some(Ok(Found::new(module, "the recording".into()))),
        None => sought.next(),
    };
    let outcomes: Vec<_> = objects.values().filter_map(find).collect();

    let mut describer = Describer::new(&mut report, &strings, &options.search);
    for raw_sites in raw_sites.chunk_by(|a, b| a.object == b.object) {
        let Some(index) = raw_sites[0].object.map(Id::index) else {
            add_without_address(&mut describer, raw_sites);
            continue;
        };
        let loaded = &objects[index];
        let object = match &outcomes[index] {
            Ok(found) => add_found(&mut describer, loaded, found, raw_sites, options),
            Err(why) => add_missing(&mut describer, loaded, why.to_string(), raw_sites),
        };
        if loaded.is_from_listing {
            describer.outline_text(object, raw_sites, &loaded.functions());
        }
    }
    report
}

/// Adds the rows of a CSV file, and samples that are in no object.
fn add_without_address(describer: &mut Describer<'_>, raw_sites: &[RawSite]) {
    for raw in raw_sites {
        let kernel = describer.dispatched(raw);
        let place = CodePlace {
            function: kernel,
            kernel,
            problem: raw.problem,
            function_inferred: kernel.is_some(),
            ..CodePlace::default()
        };
        describer.add(place, raw, true);
    }
}

/// Adds the sites of an object that was not found, as the profile describes them.
fn add_missing(
    describer: &mut Describer<'_>,
    loaded: &LoadedObject,
    why: String,
    raw_sites: &[RawSite],
) -> Id {
    let wanted = &loaded.wanted;
    let generation = wanted.processor.and_then(generation);
    let object = Object { name: wanted.name(), origin: Origin::Missing(why), generation };
    let object = describer.report.tables.add_object(wanted.fingerprint().to_bytes(), object);

    let functions = loaded.functions();
    let has_addresses = wanted.known_functions.iter().any(|known| known.address.is_some());
    for same_address in raw_sites.chunk_by(|a, b| a.address == b.address) {
        let address = same_address[0].address;
        let nearest = functions.get(address).map(|(_, symbol)| describer.function(symbol));
        // Code is in a device function if several kernels came here, or another than the nearest,
        // or if it lies before every kernel.
        let dispatched = same_address.iter().filter_map(|raw| describer.dispatched(raw));
        let mut kernels = nearest.into_iter().chain(dispatched);
        let first = if has_addresses { kernels.next().and(nearest) } else { kernels.next() };
        let function = first.filter(|&first| kernels.all(|other| other == first));

        for raw in same_address {
            if raw.text.is_none() && loaded.end.is_some_and(|end| address >= end) {
                describer.add_outside(raw);
                continue;
            }
            let dispatched = describer.dispatched(raw);
            let place = CodePlace {
                object: Some(object),
                address: Some(address),
                function,
                kernel: dispatched.or(nearest),
                inferred: dispatched.is_none() && nearest.is_some() && !loaded.is_from_listing,
                // It may as well be a device function that lies after its only caller.
                function_inferred: function.is_some() && !loaded.is_from_listing,
                problem: Some(Unresolved::ObjectMissing),
                ..CodePlace::default()
            };
            describer.add(place, raw, true);
        }
    }
    object
}

/// Adds the sites of an object that was found, as the object describes them.
fn add_found<'a>(
    describer: &mut Describer<'a>,
    loaded: &LoadedObject,
    found: &'a Found,
    raw_sites: &[RawSite],
    options: &Options<'_>,
) -> Id {
    let Found { module, source, inferred, passed_over, checksum, .. } = found;
    if let Some(rebuilt) = passed_over {
        describer.report.note(Note::Unreadable(rebuilt.to_string()));
    }
    let origin = if *inferred { Origin::Inferred } else { Origin::Named }(source.clone());
    let generation = generation(module.object().target().processor);
    let object = Object { name: loaded.wanted.name(), origin, generation };
    let object = describer.report.tables.add_object(checksum.to_bytes(), object);
    let base = CodePlace { object: Some(object), inferred: *inferred, ..CodePlace::default() };

    // The profiler's lines spill over into code that has none, so they are only a last resort.
    let needs_lines = !module.object().has_debug_info();
    let mut listed = Map::default();
    for raw in raw_sites {
        let Ok(site) = module.lookup(ElfAddress(raw.address)) else {
            describer.add_outside(raw);
            continue;
        };
        let mut place = describer.describe(site, base, source);
        if site.function().is_none_or(|function| !function.is_kernel()) {
            place.kernel = describer.dispatched(raw).or(place.kernel);
        }
        if options.unsampled && raw.tally.weight() > 0 {
            listed.extend(site.function().map(|function| (function.address(), function)));
        }
        describer.add(place, raw, needs_lines);
    }

    for function in listed.into_values() {
        describer.outline_function(object, function);
        for decoded in function.instructions().into_iter().flatten() {
            if raw_sites.binary_search_by_key(&decoded.address.0, |raw| raw.address).is_err()
                && let Ok(site) = module.lookup(decoded.address)
            {
                let place = describer.describe(site, base, source);
                describer.report.tables.add_site(place, Tally::default());
            }
        }
    }
    object
}

/// Where `module` has another instruction than the profile, if anywhere.
fn other_instruction(module: &Module, raw_sites: &[RawSite], strings: &Strings) -> Option<String> {
    raw_sites.iter().find_map(|raw| {
        let profiled = &strings[raw.text?];
        spelling::difference(module.lookup(ElfAddress(raw.address)).ok()?, profiled)
    })
}

fn generation(processor: Processor) -> Option<u8> {
    processor.version().map(|(major, _)| major)
}
