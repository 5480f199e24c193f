//! Gives each sampled place its instruction, function and inline stack: from its code object,
//! or failing that from what the profile says.

use wavesym::{ElfAddress, Module, Processor};
use wavesym_ranges::IntervalIndex;

use super::Options;
use super::describe::Describer;
use super::profile::{Loaded, Profile, Spot};
use crate::drain;
use crate::intern::{Id, Strings};
use crate::objects::{Finder, Found};
use crate::report::{Note, Object, Origin, Place, Report, Tally, Unresolved};
use crate::spelling;

pub(super) fn report(profile: Profile, finder: &Finder, options: &Options<'_>) -> Report {
    let Profile { unit, objects, strings, mut spots, .. } = profile;
    // In the order of addresses, neighbours share their function and most of their stack.
    spots.sort_unstable_by_key(|spot| (spot.object, spot.address));
    let mut report = Report { unit, ..Report::default() };
    report.tables.reserve_sites(spots.len());

    let sought = objects.values().enumerate().filter(|(_, loaded)| loaded.recorded.is_none());
    let (ids, wanted): (Vec<_>, Vec<_>) =
        sought.map(|(index, loaded)| (Some(Id::new(index)), &loaded.wanted)).unzip();
    let difference = |index: usize, module: &Module| {
        let rest = &spots[spots.partition_point(|spot| spot.object < ids[index])..];
        let own = &rest[..rest.partition_point(|spot| spot.object == ids[index])];
        other_instruction(module, own, &strings)
    };
    let mut sought = finder.find_verified(wanted, difference).into_iter();
    let find = |loaded: &Loaded| match loaded.recorded.clone() {
        Some(module) => Some(Ok(Found::new(module, "the recording".into()))),
        None => sought.next(),
    };
    let outcomes: Vec<_> = objects.values().filter_map(find).collect();

    spots.reverse();
    let mut rest = drain::vector(spots).peekable();
    let mut describer = Describer::new(&mut report, &strings, &options.search);
    while let Some(object) = rest.peek().map(|spot| spot.object) {
        let spots = std::iter::from_fn(|| rest.next_if(|spot| spot.object == object));
        match object.map(|id| (&objects[id.index()], &outcomes[id.index()])) {
            None => add_without_address(&mut describer, spots),
            Some((loaded, Ok(found))) => add_found(&mut describer, loaded, found, spots, options),
            Some((loaded, Err(why))) => add_missing(&mut describer, loaded, why.to_string(), spots),
        }
    }
    report
}

/// Rows of a CSV file, and samples in no object.
fn add_without_address(describer: &mut Describer<'_>, spots: impl Iterator<Item = Spot>) {
    for spot in spots {
        let kernel = describer.dispatched(&spot);
        let (problem, function_inferred) = (spot.problem, kernel.is_some());
        let place =
            Place { function: kernel, kernel, problem, function_inferred, ..Place::default() };
        describer.add(place, spot, true);
    }
}

fn add_missing<'a>(
    describer: &mut Describer<'a>,
    loaded: &'a Loaded,
    why: String,
    spots: impl Iterator<Item = Spot>,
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

    let mut rest = spots.peekable();
    while let Some(address) = rest.peek().map(|spot| spot.address) {
        let spots =
            Vec::from_iter(std::iter::from_fn(|| rest.next_if(|spot| spot.address == address)));
        let nearest = entries.get(address).map(|symbol| describer.function(symbol));
        // If several kernels came here, or another than the nearest, it is a device function.
        let dispatched = spots.iter().filter_map(|spot| describer.dispatched(spot));
        let mut claims = nearest.into_iter().chain(dispatched);
        let function = claims.next().filter(|&first| claims.all(|other| other == first));
        // So is code that comes before every kernel.
        let function = function.filter(|_| nearest.is_some() || first_entry.is_none());

        for spot in spots {
            if spot.text.is_none() && loaded.end.is_some_and(|end| address >= end) {
                describer.add_outside(spot);
                continue;
            }
            let dispatched = describer.dispatched(&spot);
            let place = Place {
                object,
                address: Some(address),
                function,
                kernel: dispatched.or(nearest),
                inferred: dispatched.is_none() && nearest.is_some() && !loaded.labelled,
                // It may as well be a device function that lies after its only caller.
                function_inferred: function.is_some() && !loaded.labelled,
                problem: Some(Unresolved::ObjectMissing),
                ..Place::default()
            };
            describer.add(place, spot, true);
        }
    }
}

fn add_found<'a>(
    describer: &mut Describer<'a>,
    loaded: &'a Loaded,
    found: &'a Found,
    spots: impl Iterator<Item = Spot>,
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
    let base = Place { object, inferred: *inferred, ..Place::default() };

    // The profiler's lines spill over into code that has none, so they are only a last resort.
    let needs_lines = !module.object().has_debug_info();
    let (mut sampled, mut added) = (Vec::new(), Vec::new());
    for spot in spots {
        let Ok(site) = module.lookup(ElfAddress(spot.address)) else {
            describer.add_outside(spot);
            continue;
        };
        let mut place = describer.describe(site, base, source);
        if site.function().is_none_or(|function| !function.is_kernel()) {
            place.kernel = describer.dispatched(&spot).or(place.kernel);
        }
        if spot.tally.weight() > 0 && sampled.last() != site.function().as_ref() {
            sampled.extend(site.function());
        }
        added.extend(options.unsampled.then_some(site.address()));
        describer.add(place, spot, needs_lines);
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
fn other_instruction(module: &Module, spots: &[Spot], strings: &Strings) -> Option<String> {
    spots.iter().find_map(|spot| {
        let told = &strings[spot.text?];
        spelling::difference(module.lookup(ElfAddress(spot.address)).ok()?, told)
    })
}

fn generation(processor: Processor) -> Option<u8> {
    processor.version().map(|(major, _)| major)
}
