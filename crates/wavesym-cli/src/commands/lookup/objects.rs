//! Answers from the code objects of a file: by address if one is chosen, and by name.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::Result;
use wavesym::catalog::{Alternatives, Catalog, CatalogError, Choice, FunctionOffset, Functions};
use wavesym::{CodeObject, ElfAddress, Module};

use super::answer::Answers;
use super::{Args, access, answer_all};
use crate::console::Console;
use crate::{advice, arguments, input};

/// Finding what may have been meant takes a search of the whole input for each name.
const MOST_NAMES_WITH_ALTERNATIVES: usize = 4;

pub(super) fn run(path: &Path, args: &Args, console: &mut Console) -> Result<()> {
    let catalog = input::open_with(path, console, |options| options.access = access(&args.pcs))?;
    let choice = args.selection.choice();
    let entries = catalog.objects(choice)?;
    let only = if let [only] = entries[..] { Some(input::module(only, args.wave)?) } else { None };
    let functions = Functions::new(entries, console.threads()).with_wave_size(args.wave);
    let objects = Objects {
        catalog: &catalog,
        choice,
        only,
        functions,
        load_address: args.load_address,
        finds_alternatives: (1..=MOST_NAMES_WITH_ALTERNATIVES).contains(&args.pcs.len()),
        threads: console.threads(),
    };
    let check = |queries: &[&str]| objects.check(queries);
    answer_all(args, &args.pcs, console, check, |query, answers| objects.answer(query, answers))
}

struct Objects<'c> {
    catalog: &'c Catalog,
    choice: Choice,
    /// The object that was chosen, if there is just one.
    only: Option<Module>,
    functions: Functions<'c>,
    load_address: Option<u64>,
    finds_alternatives: bool,
    threads: NonZeroUsize,
}

impl Objects<'_> {
    #[inline]
    fn answer(&self, query: &str, answers: &mut Answers) {
        match (self.address(query), &self.only) {
            (Some(pc), Some(only)) => self.by_address(only.object(), query, pc, answers),
            _ => self.by_name(query, answers),
        }
    }

    /// Objects' addresses overlap, so an address means nothing until one is chosen.
    fn check(&self, queries: &[&str]) -> Result<()> {
        if self.only.is_none() && queries.iter().any(|query| self.address(query).is_some()) {
            self.catalog.one(self.choice)?;
        }
        Ok(())
    }

    /// A name such as `add` or `fade` is hex too. It is the address only where there is code.
    #[inline]
    fn address(&self, query: &str) -> Option<u64> {
        let pc = arguments::address(query).ok()?;
        let has_code = |only: &Module| {
            only.lookup(ElfAddress(pc.wrapping_sub(self.displacement(only.object())))).is_ok()
        };
        let is_name = query.starts_with(char::is_alphabetic)
            && !self.only.as_ref().is_some_and(has_code)
            && self.functions.has(query);
        (!is_name).then_some(pc)
    }

    #[inline]
    fn displacement(&self, object: &CodeObject) -> u64 {
        self.load_address.map_or(0, |start| object.displacement(start))
    }

    #[inline]
    fn by_address(&self, object: &CodeObject, query: &str, pc: u64, answers: &mut Answers) {
        if let Some(start) = self.load_address.filter(|&start| pc < start) {
            return answers.below(query, pc, start);
        }
        match object.lookup(ElfAddress(pc.wrapping_sub(self.displacement(object)))) {
            Ok(site) => answers.site(pc, &site, None),
            Err(cause) => answers.failure(query, Some(pc), cause),
        }
    }

    fn by_name(&self, query: &str, answers: &mut Answers) {
        const NEITHER: &str = "not an address in hex, such as 0x1b60, or a function's name";
        let Some(place) = FunctionOffset::parse_or_start(query) else {
            return answers.failure(query, None, NEITHER);
        };
        if self.finds_alternatives && !self.functions.has(place.name) {
            let alternatives = Alternatives::to_name(self.catalog, place.name, self.threads);
            if alternatives != Alternatives::Nearest(Vec::new()) {
                let cause = CatalogError::NoSuchFunction;
                return answers.failure(query, None, format_args!("{cause}{alternatives}"));
            }
        }
        match self.functions.locate(place) {
            Ok((entry, module, address)) => {
                answers.object = Some(entry.index());
                let object = module.object();
                let pc = address.0.wrapping_add(self.displacement(object));
                self.by_address(object, query, pc, answers);
                answers.object = None;
            }
            Err(wavesym::Error::Catalog { cause: CatalogError::NoSuchFunction, .. })
                if place.name == query =>
            {
                answers.failure(
                    query,
                    None,
                    format_args!("{NEITHER}; `wavesym kernels` lists those"),
                )
            }
            Err(wavesym::Error::Catalog { cause, .. }) => {
                let command = advice::command_for(&cause);
                let help = advice::choice_for(&cause).map(|help| format!("\nhelp: {help}"));
                let help = help.unwrap_or_default();
                answers.failure(query, None, format_args!("{cause}{command}{help}"))
            }
            Err(error) => answers.failure(query, None, error),
        }
    }
}
