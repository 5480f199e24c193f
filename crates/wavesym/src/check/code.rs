//! Checks the functions of one code object, and quotes the instructions of each violation.

use std::convert::Infallible;
use std::num::NonZeroUsize;
use std::sync::Arc;

use super::{Branch, Finding, Kind, Options, Quote, QuotedFrame, TooEarly, load, wording};
use crate::catalog::Entry;
use crate::flow::check::{self, Checker, Decision, Outcome, Problem, Violation};
use crate::internal::parallel;
use crate::isa::Unsupported;
use crate::listing::SourceLine;
use crate::{CodeObject, Decoded, ElfAddress, Error, Frame, Processor, Span};

/// How many bytes of code a thread takes at a time.
const BATCH_SIZE: u64 = 64 << 10;

/// What one code object adds to a report.
#[derive(Default)]
pub(super) struct Checked {
    pub(super) findings: Vec<Finding>,
    pub(super) functions: usize,
    pub(super) partly_checked: Vec<String>,
    pub(super) without_wait_states: Option<Processor>,
}

impl Checked {
    pub(super) fn of_entry(
        entry: &Entry,
        options: &Options<'_>,
        threads: NonZeroUsize,
    ) -> Result<Self, Error> {
        let module = entry.open_in_place()?;
        let object = module.object();
        let target = object.target();
        let mut rules = check::Options::default();
        rules.strict = options.strict;
        rules.xnack = target.xnack.or(options.choice.arch.and_then(|gpu| gpu.xnack));
        let checker = Checker::new(target.processor, rules);

        let is_wanted = |span: &&Span<'_>| {
            let matches = |it: crate::Function<'_>| {
                options.pattern.is_none_or(|pattern| pattern.matches(it.symbol(), || it.name()))
            };
            span.function().is_some_and(matches)
        };
        let check_one = |span: &Span<'_>| -> Result<Outcome, Unsupported> {
            Ok(checker.check(&span.code()?, &span.graph()?))
        };
        let spans = Vec::from_iter(object.spans());
        let batches = parallel::batches(&spans, BATCH_SIZE, |span| span.bytes().len() as u64);
        let mut outcomes = Vec::new();
        let Ok(()) = parallel::in_order(
            &batches,
            threads,
            |batch| Vec::from_iter(batch.iter().filter(is_wanted).map(|it| (*it, check_one(it)))),
            |_, done| {
                outcomes.extend(done);
                Ok::<_, Infallible>(())
            },
        );

        let mut checked =
            Self { findings: load::undefined_symbols(entry, object), ..Self::default() };
        let quoter = Quoter { entry, object, options };
        for (span, outcome) in outcomes {
            let undecodable = |cause| Error::Undecodable { origin: entry.to_string(), cause };
            checked.add(&span, &outcome.map_err(undecodable)?, &quoter);
        }
        if checked.functions > 0 && !checker.checks_wait_states() {
            checked.without_wait_states = Some(target.processor);
        }
        Ok(checked)
    }

    fn add(&mut self, span: &Span<'_>, outcome: &Outcome, quoter: &Quoter<'_>) {
        let Some(function) = span.function() else { return };
        self.functions += 1;
        if outcome.is_partial {
            self.partly_checked.push(function.symbol().into());
        }
        if outcome.violations.is_empty() {
            return;
        }
        let symbol = Arc::<str>::from(function.symbol());
        let name = Arc::<str>::from(function.name());
        self.findings.extend(outcome.violations.iter().map(|violation| Finding {
            symbol: Some(symbol.clone()),
            name: Some(name.clone()),
            ..quoter.finding(violation)
        }));
    }
}

struct Quoter<'a> {
    entry: &'a Entry,
    object: &'a CodeObject<'a>,
    options: &'a Options<'a>,
}

impl Quoter<'_> {
    fn finding(&self, violation: &Violation) -> Finding {
        let target = self.object.target();
        let kind = match violation.problem {
            Problem::Wait(_) => Kind::Wait,
            Problem::Hazard(_) => Kind::Hazard,
        };
        let branches = |path: &Vec<Decision>| path.iter().map(|it| self.branch(it)).collect();
        let too_early = TooEarly {
            instruction: self.quote(violation.address),
            cause: self.quote(violation.cause),
            register: violation.register,
            path: violation.path.as_ref().map(branches),
        };
        Finding {
            fix: Some(wording::fix(violation, target.processor)),
            object: Some(self.entry.index()),
            target: Some(target),
            too_early: Some(too_early),
            ..Finding::new(kind, self.entry.source().to_string(), wording::message(violation))
        }
    }

    fn decoded(&self, address: u64) -> Option<Decoded<'_>> {
        self.object.lookup(ElfAddress(address)).ok()?.instruction().ok()
    }

    /// Debug info that cannot be read counts as none, since the finding stands without it.
    fn quote(&self, address: u64) -> Quote {
        let frames = self.object.frames(ElfAddress(address)).unwrap_or_default();
        let innermost = frames.clone().next();
        let copy = |it: Frame<'_>| QuotedFrame { file: it.file().map(Into::into), line: it.line() };
        Quote {
            address: ElfAddress(address),
            text: self.decoded(address).map(|decoded| decoded.to_string()).unwrap_or_default(),
            frames: frames.map(copy).collect(),
            source: self.options.sources.and_then(|sources| SourceLine::of(&innermost?, sources)),
        }
    }

    fn branch(&self, decision: &Decision) -> Branch {
        let instruction = self.decoded(decision.address).and_then(|it| it.instruction.ok());
        Branch {
            address: ElfAddress(decision.address),
            mnemonic: instruction.map_or("", |it| it.mnemonic()),
            is_taken: decision.is_taken,
        }
    }
}
