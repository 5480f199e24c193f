//! Gives each sampled place its instruction, function and inline stack: from its code object,
//! or failing that from what the profile says.

use wavesym::{ElfAddress, Module, Processor};
use wavesym_ranges::IntervalIndex;

use super::Options;
use super::describe::Describer;
use super::profile::{Loaded, Profile, RawSite};
use crate::intern::{Id, Strings};
use crate::objects::{Finder, Found};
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
    let difference = |index: usize, module: &Module| {
        let rest = &raw_sites[raw_sites.partition_point(|raw| raw.object < ids[index])..];
        let own = &rest[..rest.partition_point(|raw| raw.object == ids[index])];
        other_instruction(module, own, &strings)
    };
    let mut sought = finder.find_verified(wanted, difference).into_iter();
    let find = |loaded: &Loaded| match loaded.recorded.clone() {
        Some(module) => Some(Ok(Found::new(module, "the recording".into()))),
        None => sought.next(),
    };
    let outcomes: Vec<_> = objects.values().filter_map(find).collect();

    let mut rest = raw_sites.into_iter().peekable();
    let mut describer = Describer::new(&mut report, &strings, &options.search);
    while let Some(object) = rest.peek().map(|raw| raw.object) {
        let raw_sites = std::iter::from_fn(|| rest.next_if(|raw| raw.object == object));
        match object.map(|id| (&objects[id.index()], &outcomes[id.index()])) {
            None => add_without_address(&mut describer, raw_sites),
            Some((loaded, Ok(found))) => {
                add_found(&mut describer, loaded, found, raw_sites, options)
            }
            Some((loaded, Err(why))) => {
                add_missing(&mut describer, loaded, why.to_string(), raw_sites)
            }
        }
    }
    report
}

/// Rows of a CSV file, and samples in no object.
fn add_without_address(describer: &mut Describer<'_>, raw_sites: impl Iterator<Item = RawSite>) {
    for raw in raw_sites {
        let kernel = describer.dispatched(&raw);
        let (problem, function_inferred) = (raw.problem, kernel.is_some());
        let place = CodePlace {
            function: kernel,
            kernel,
            problem,
            function_inferred,
            ..CodePlace::default()
        };
        describer.add(place, raw, true);
    }
}

fn add_missing<'a>(
    describer: &mut Describer<'a>,
    loaded: &'a Loaded,
    why: String,
    raw_sites: impl Iterator<Item = RawSite>,
) {
    let wanted = &loaded.wanted;
    let generation = wanted.processor.and_then(generation);
    let object = Object { name: wanted.name(), origin: Origin::Missing(why), generation };
    let object = Some(describer.report.tables.add_object(wanted.fingerprint(), object));

    // Profiles give no sizes, so each function reaches to the next.
    let entries = wanted.landmarks.iter().filter_map(|mark| Some((mark.address?.0, &*mark.symbol)));
    let mut entries: Vec<_> = entries.collect();
    entries.sort_unstable();
    let first_entry = entries.first().copied();
    let ends = entries.iter().skip(1).map(|&(next, _)| next).chain([u64::MAX]);
    let entries: IntervalIndex<_> =
        entries.iter().zip(ends).map(|(&(start, symbol), end)| (start..end, symbol)).collect();

    let mut rest = raw_sites.peekable();
    while let Some(address) = rest.peek().map(|raw| raw.address) {
        let raw_sites =
            Vec::from_iter(std::iter::from_fn(|| rest.next_if(|raw| raw.address == address)));
        let nearest = entries.get(address).map(|symbol| describer.function(symbol));
        // If several kernels came here, or another than the nearest, it is a device function.
        let dispatched = raw_sites.iter().filter_map(|raw| describer.dispatched(raw));
        let mut claims = nearest.into_iter().chain(dispatched);
        let function = claims.next().filter(|&first| claims.all(|other| other == first));
        // So is code that comes before every kernel.
        let function = function.filter(|_| nearest.is_some() || first_entry.is_none());

        for raw in raw_sites {
            if raw.text.is_none() && loaded.end.is_some_and(|end| address >= end) {
                describer.add_outside(raw);
                continue;
            }
            let dispatched = describer.dispatched(&raw);
            let place = CodePlace {
                object,
                address: Some(address),
                function,
                kernel: dispatched.or(nearest),
                inferred: dispatched.is_none() && nearest.is_some() && !loaded.labelled,
                // It may as well be a device function that lies after its only caller.
                function_inferred: function.is_some() && !loaded.labelled,
                problem: Some(Unresolved::ObjectMissing),
                ..CodePlace::default()
            };
            describer.add(place, raw, true);
        }
    }
}

fn add_found<'a>(
    describer: &mut Describer<'a>,
    loaded: &'a Loaded,
    found: &'a Found,
    raw_sites: impl Iterator<Item = RawSite>,
    options: &Options<'_>,
) {
    let Found { module, source, inferred, passed_over, content } = found;
    if let Some(rebuilt) = passed_over {
        describer.report.note(Note::Unreadable(rebuilt.to_string()));
    }
    let origin = if *inferred { Origin::Inferred } else { Origin::Named }(source.clone());
    let generation = generation(module.object().target().processor);
    let object = Object { name: loaded.wanted.name(), origin, generation };
    let object = Some(describer.report.tables.add_object(*content, object));
    let base = CodePlace { object, inferred: *inferred, ..CodePlace::default() };

    // The profiler's lines spill over into code that has none, so they are only a last resort.
    let needs_lines = !module.object().has_debug_info();
    let (mut sampled, mut added) = (Vec::new(), Vec::new());
    for raw in raw_sites {
        let Ok(site) = module.lookup(ElfAddress(raw.address)) else {
            describer.add_outside(raw);
            continue;
        };
        let mut place = describer.describe(site, base, source);
        if site.function().is_none_or(|function| !function.is_kernel()) {
            place.kernel = describer.dispatched(&raw).or(place.kernel);
        }
        if raw.tally.weight() > 0 && sampled.last() != site.function().as_ref() {
            sampled.extend(site.function());
        }
        added.extend(options.unsampled.then_some(site.address()));
        describer.add(place, raw, needs_lines);
    }

    let listed = sampled.iter().filter(|_| options.unsampled);
    for decoded in listed.flat_map(|function| function.instructions()).flatten() {
        if added.binary_search(&decoded.address).is_err()
            && let Ok(site) = module.lookup(decoded.address)
        {
            let place = describer.describe(site, base, source);
            describer.report.tables.add_site(place, Tally::default());
        }
    }
}

/// Where `module` has another instruction than the profile, if anywhere.
fn other_instruction(module: &Module, raw_sites: &[RawSite], strings: &Strings) -> Option<String> {
    raw_sites.iter().find_map(|raw| {
        let told = &strings[raw.text?];
        spelling::difference(module.lookup(ElfAddress(raw.address)).ok()?, told)
    })
}

fn generation(processor: Processor) -> Option<u8> {
    processor.version().map(|(major, _)| major)
}
