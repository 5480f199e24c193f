//! `wavesym.explain`.

use std::num::NonZeroU64;

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyTuple};
use wavesym::explain::{Explanation, LoopSummary, Mix, Spill, Subject, WaitSite};
use wavesym::internal::parallel;
use wavesym::kernels::ModuleKernels;
use wavesym::{Frames, NamePattern, catalog};

use crate::catalog::Source;
use crate::error::{exception, invalid, warn};
use crate::options::{Options, choice, launch};
use crate::records::{Made, record, tuple};

/// Explain each function of the chosen code objects in `source`, which is anything `open` takes.
///
/// An explanation has the function's loops, its peak of live registers, its spills and its waits.
/// The other arguments are those of `kernels`.
#[pyfunction]
#[pyo3(signature = (source, *, arch=None, object=None, kernel=None, dynamic_lds=None, workgroup=None, **options))]
pub(crate) fn explain<'py>(
    source: &Bound<'py, PyAny>,
    arch: Option<&str>,
    object: Option<usize>,
    kernel: Option<&str>,
    dynamic_lds: Option<u64>,
    workgroup: Option<NonZeroU64>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let py = source.py();
    let pattern: Option<NamePattern> = kernel.map(str::parse).transpose().map_err(invalid)?;
    let reading = Options::new(options)?.catalog()?;
    let catalog = Source::new(source)?.catalog(py, &reading)?;
    let mut records = Vec::new();
    for entry in catalog.objects(choice(arch, object)?).map_err(exception)? {
        let module = py.detach(|| entry.open()).map_err(exception)?;
        let ModuleKernels { kernels, config, .. } = module.kernels(launch(dynamic_lds, workgroup));
        warn(py, kernels.problem.map(|cause| format!("{entry}: {cause}")))?;
        warn(py, config.as_ref().err())?;
        let config = config.unwrap_or_default();
        let explained = py.detach(|| {
            let subjects =
                Subject::matching(module.object(), &kernels.all, pattern.as_ref(), reading.threads);
            let explained = parallel::map(&subjects, reading.threads, |subject| {
                subject.explain().map(|one| (one.to_string(), one))
            });
            explained.into_iter().collect::<Result<Vec<_>, _>>()
        });
        warn(py, explained.as_ref().err().map(|cause| format!("{entry}: {cause}")))?;
        for (text, explanation) in explained.unwrap_or_default() {
            records.push(explanation_record(py, &explanation, text, entry, config.as_deref())?);
        }
    }
    Ok(records)
}

fn explanation_record<'py>(
    py: Python<'py>,
    explanation: &Explanation<'_>,
    text: String,
    entry: &catalog::Entry,
    config: Option<&str>,
) -> Made<'py> {
    let Explanation { subject, resources, mix, peak, .. } = explanation;
    let occupancy = resources.and_then(|resources| resources.occupancy);
    let spill = |spill: &Spill| {
        let (file, line) = position(explanation.frames(spill.address));
        record!(py, Spill {
            address: spill.address,
            kind: spill.kind.name(),
            reload: spill.is_reload,
            guess: spill.is_guess,
            loop: explanation.loop_at(spill.address).map(|found| found.header),
            file: file,
            line: line,
        })
    };
    let wait = |wait: &WaitSite| {
        let causes = PyTuple::new(py, wait.causes.iter().map(|cause| cause.address))?;
        let distance = wait.causes.first().map(|cause| cause.distance);
        record!(py, Wait { address: wait.address, causes: causes, distance: distance })
    };
    record!(
        py,
        Explanation {
            symbol: subject.function.symbol(),
            name: subject.function.name(),
            target: subject.span.object().target().to_string(),
            address: subject.function.address().0,
            object: entry.index(),
            file: entry.source().to_string(),
            config: config,
            kernel: resources.is_some(),
            approximate: explanation.is_approximate,
            vgprs: resources.and_then(|resources| resources.vgprs),
            waves_per_simd: occupancy.map(|occupancy| occupancy.waves),
            waves_is_upper_bound: occupancy.map(|occupancy| occupancy.is_upper_bound),
            vgprs_for_one_more_wave: explanation.vgprs_for_one_more_wave,
            peak_vgprs: peak.map(|peak| peak.vgprs),
            peak_address: peak.map(|peak| peak.address),
            instructions: mix.instructions,
            classes: classes(py, mix)?,
            mix: kinds(py, mix)?,
            loops: tuple(py, explanation.loops.iter().map(|found| loop_record(py, found)))?,
            spills: tuple(py, explanation.spills.iter().map(spill))?,
            waits: tuple(py, explanation.waits.iter().map(wait))?,
            text: text,
        }
    )
}

fn loop_record<'py>(py: Python<'py>, found: &LoopSummary<'_>) -> Made<'py> {
    let (file, line) = position(found.frames.clone());
    record!(
        py,
        Loop {
            header: found.header,
            label: &found.label,
            depth: found.depth,
            irreducible: found.is_irreducible,
            own_instructions: found.own_instructions,
            instructions: found.mix.instructions,
            classes: classes(py, &found.mix)?,
            mix: kinds(py, &found.mix)?,
            file: file,
            line: line,
        }
    )
}

fn classes<'py>(py: Python<'py>, mix: &Mix) -> PyResult<Bound<'py, PyDict>> {
    mix.classes().map(|(class, count)| (class.name(), count)).into_py_dict(py)
}

fn kinds<'py>(py: Python<'py>, mix: &Mix) -> PyResult<Bound<'py, PyDict>> {
    mix.kinds().map(|(key, _, count)| (key, count)).into_py_dict(py)
}

fn position(mut frames: Frames<'_>) -> (Option<&str>, Option<u32>) {
    let innermost = frames.next();
    (
        innermost.and_then(|frame| frame.file()),
        innermost.map(|frame| frame.line()).filter(|&n| n > 0),
    )
}
