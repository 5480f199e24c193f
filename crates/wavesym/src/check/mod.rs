//! Finds the faults in GPU code that give wrong numbers only now and then: a register that is used
//! before the wait for its load, or too few wait states after another instruction. It also says why
//! code will not load.
//!
//! ```
//! use wavesym::catalog::Catalog;
//! use wavesym::check::{Kind, Options, Report};
//!
//! let mut report = Report::default();
//! report.add(&Catalog::open("../../fixtures/check/hazards-gfx942.co")?, &Options::default())?;
//! let kinds = Vec::from_iter(report.findings.iter().map(|finding| finding.kind));
//! assert_eq!(kinds, [Kind::Hazard, Kind::Wait]);
//! # Ok::<(), wavesym::Error>(())
//! ```

mod accepted;
mod code;
mod finding;
mod load;
mod text;
mod wording;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::num::NonZeroUsize;

pub use self::accepted::Accepted;
use self::accepted::Ids;
use self::code::Checked;
pub use self::finding::{Branch, Finding, Kind, Quote, QuotedFrame, TooEarly};
use crate::catalog::{self, Catalog, CatalogError, Choice, Entry};
use crate::source::Sources;
use crate::{Error, NamePattern, Processor};

/// What to check, and how.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Which code objects to check.
    pub choice: Choice,
    /// Checks only the functions whose name matches.
    pub pattern: Option<&'a NamePattern>,
    /// Whether to add the rules that LLVM keeps to and AMD's guides do not have.
    pub strict: bool,
    /// The findings to leave out.
    pub accepted: Option<&'a Accepted>,
    /// Where to get the text of source lines, if findings are to have that.
    pub sources: Option<&'a Sources>,
    /// How many threads may work at once. One, the default, starts none.
    pub threads: NonZeroUsize,
    /// Is told how many of the objects have been checked, and how many there are.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            choice: Choice::default(),
            pattern: None,
            strict: false,
            accepted: None,
            sources: None,
            threads: NonZeroUsize::MIN,
            progress: &|_, _| (),
        }
    }
}

/// What has been found in some inputs, and what could not be looked at.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Those that need the fewest branch decisions come first. Otherwise they are in the order of
    /// the inputs.
    pub findings: Vec<Finding>,
    /// How many findings were left out because they are accepted.
    pub accepted: usize,
    /// How many functions were checked.
    pub functions: usize,
    /// The symbols of the functions in which some paths could not be followed.
    pub partly_checked: Vec<String>,
    /// The processors whose code was checked for waits, but not for wait states.
    pub without_wait_states: BTreeSet<Processor>,
    /// The objects that could not be read or decoded.
    pub problems: Vec<Error>,
    ids: Ids,
}

impl Report {
    /// Checks the code in `catalog`. An object that cannot be read does not cost the others.
    pub fn add(&mut self, catalog: &Catalog, options: &Options<'_>) -> Result<(), Error> {
        let has_load_faults =
            options.choice.index.is_none() && self.check_libraries(catalog, options);
        match catalog.objects(options.choice) {
            // The findings say that already.
            Err(Error::Catalog { cause: CatalogError::NoSuchTarget { .. }, .. })
                if has_load_faults => {}
            objects => self.check_code(&objects?, options),
        }
        self.findings.sort_by_key(Finding::decision_count);
        Ok(())
    }

    /// Whether nothing has been checked at all.
    pub fn is_empty(&self) -> bool {
        self.functions == 0 && self.findings.is_empty() && self.accepted == 0
    }

    /// What was left unchecked, as sentences for the user.
    pub fn caveats(&self) -> Vec<String> {
        wording::caveats(self)
    }

    /// Gives whether anything was found, accepted or not.
    fn check_libraries(&mut self, catalog: &Catalog, options: &Options<'_>) -> bool {
        let before = self.findings.len() + self.accepted;
        let gpu = options.choice.arch;
        for library in catalog.libraries() {
            let mut findings = gpu.map(|gpu| load::no_code(&library, gpu)).unwrap_or_default();
            // The part of the input that could not be read may have any kernel.
            if catalog.problems().is_empty() {
                match load::missing_kernels(&library) {
                    Ok(missing) => findings.extend(missing),
                    Err(problem) => self.problems.push(problem),
                }
            }
            findings.into_iter().for_each(|finding| self.push(finding, options));
        }
        self.findings.len() + self.accepted > before
    }

    fn check_code(&mut self, entries: &[&Entry], options: &Options<'_>) {
        // With fewer objects than threads, each object's functions are shared out too.
        let threads_each = NonZeroUsize::new(options.threads.get() / entries.len().max(1));
        let threads_each = threads_each.unwrap_or(NonZeroUsize::MIN);
        let check = |entry| Checked::of_entry(entry, options, threads_each);
        let mut done = 0;
        let Ok(()) = catalog::for_each(entries, options.threads, check, |_, checked| {
            match checked {
                Ok(checked) => {
                    checked.findings.into_iter().for_each(|finding| self.push(finding, options));
                    self.functions += checked.functions;
                    self.partly_checked.extend(checked.partly_checked);
                    self.without_wait_states.extend(checked.without_wait_states);
                }
                Err(problem) => self.problems.push(problem),
            }
            done += 1;
            (options.progress)(done, entries.len() as u64);
            Ok::<_, Infallible>(())
        });
    }

    /// Gives a finding its id, and keeps it unless it is accepted.
    fn push(&mut self, mut finding: Finding, options: &Options<'_>) {
        finding.id = self.ids.next(&finding);
        if options.accepted.is_some_and(|accepted| accepted.contains(&finding.id)) {
            self.accepted += 1;
        } else {
            self.findings.push(finding);
        }
    }
}
