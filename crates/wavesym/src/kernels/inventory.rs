//! The kernels of many code objects, kept without the objects.

use std::convert::Infallible;
use std::hash::BuildHasher;
use std::num::NonZeroUsize;
use std::sync::Arc;

use foldhash::HashMap;
use wavesym_dwarf::Name;

use super::{Argument, InstructionPattern, Kernel, Launch, ModuleKernels, Resources};
use crate::catalog::{self, CatalogError, Entry};
use crate::explain::{Explanation, Subject};
use crate::internal::parallel;
use crate::{ElfAddress, Error, Module, NamePattern, Target};

/// How to read an [`Inventory`].
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Keeps only the kernels whose name matches.
    pub pattern: Option<&'a NamePattern>,
    /// Counts these instructions in each kernel.
    pub uses: Option<&'a InstructionPattern>,
    /// Whether to read each kernel's arguments.
    pub arguments: bool,
    /// How the kernels are launched. What it leaves open is taken from Triton's files, if any.
    pub launch: Launch,
    /// How many threads may work at once. One, the default, starts none.
    pub threads: NonZeroUsize,
    /// Is told how many of the objects have been read, and how many there are.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            pattern: None,
            uses: None,
            arguments: false,
            launch: Launch::default(),
            threads: NonZeroUsize::MIN,
            progress: &|_, _| (),
        }
    }
}

/// The kernels of some of a catalog's entries.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Inventory<'c> {
    /// In the order of the entries, and in each, of the addresses.
    pub kernels: Vec<Listed<'c>>,
    /// The objects, the metadata and Triton's files that could not be read.
    pub problems: Vec<Error>,
}

/// A kernel in an [`Inventory`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Listed<'c> {
    /// The code object that has it.
    pub entry: &'c Entry,
    /// What that was built for.
    pub target: Target,
    /// The address of its function there.
    pub address: ElfAddress,
    /// What it needs of the GPU.
    pub resources: Resources,
    /// For a kernel of Triton's, the options that it was compiled with, such as `warps=4 stages=2`.
    pub config: Option<String>,
    /// How many of its instructions match [`Options::uses`], if that was given.
    pub uses: Option<u64>,
    /// Its arguments, if they were asked for and the object records them.
    pub arguments: Option<Vec<Argument>>,
    pub(super) name: Arc<Name>,
}

impl<'c> Inventory<'c> {
    /// Opens each entry in turn. One that cannot be read does not cost the others.
    pub fn read(entries: &[&'c Entry], options: &Options<'_>) -> Self {
        let (mut all, mut names, mut done) = (Self::default(), Names::default(), 0);
        let read = |entry| Self::of_one(entry, options);
        let Ok(()) = catalog::for_each(entries, options.threads, read, |_, mut one| {
            one.kernels.iter_mut().for_each(|kernel| names.share(&mut kernel.name));
            if all.kernels.is_empty() {
                all.kernels = one.kernels;
            } else {
                all.kernels.append(&mut one.kernels);
            }
            all.problems.append(&mut one.problems);
            done += 1;
            (options.progress)(done, entries.len() as u64);
            Ok::<_, Infallible>(())
        });
        if let Some(pattern) = options.pattern {
            let matches = |kernel: &Listed<'_>| pattern.matches(kernel.symbol(), || kernel.name());
            let mut wanted = parallel::map(&all.kernels, options.threads, matches).into_iter();
            all.kernels.retain(|_| wanted.next() == Some(true));
        }
        all
    }

    fn of_one(entry: &'c Entry, options: &Options<'_>) -> Self {
        let module = match entry.open_in_place() {
            Ok(module) => module,
            Err(error) => return Self { kernels: Vec::new(), problems: vec![error] },
        };
        let ModuleKernels { kernels, config } = module.kernels(options.launch);
        let metadata = |cause| Error::Metadata { origin: entry.to_string(), cause };
        let mut problems = Vec::from_iter(kernels.problem.map(metadata));
        let config = config.map_err(|error| problems.push(error)).unwrap_or_default();
        let uses = options.uses.map(|pattern| {
            let undecodable = |cause| Error::Undecodable { origin: entry.to_string(), cause };
            let counts = pattern.count_by_kernel(module.object());
            counts.map_err(|cause| problems.push(undecodable(cause))).unwrap_or_default()
        });
        let list = |kernel: &Kernel<'_>| Listed {
            entry,
            target: module.object().target(),
            address: kernel.function().address(),
            resources: kernel.resources(),
            config: config.clone(),
            uses: uses
                .as_ref()
                .map(|all| all.get(&kernel.function().address()).copied().unwrap_or(0)),
            arguments: options.arguments.then(|| kernel.arguments()).flatten(),
            name: Name::new(
                kernel.symbol().as_bytes(),
                module.limits().debug_info.demangled_length,
            )
            .into(),
        };
        Self { kernels: kernels.all.iter().map(list).collect(), problems }
    }
}

/// A library has each kernel once for every target, but its name is kept and demangled only once.
#[derive(Default)]
struct Names(HashMap<u64, Arc<Name>>);

impl Names {
    fn share(&mut self, name: &mut Arc<Name>) {
        let hash = self.0.hasher().hash_one(name.mangled());
        let first = self.0.entry(hash).or_insert_with(|| name.clone());
        if !Arc::ptr_eq(first, name) && first.mangled() == name.mangled() {
            *name = first.clone();
        }
    }
}

impl Listed<'_> {
    /// Analyses its code. `module` is that of its [entry](Self::entry), opened again.
    pub fn explain<'m>(&self, module: &'m Module) -> Result<Explanation<'m>, Error> {
        let kernels = module.object().kernels().all;
        let subjects = Subject::matching(module.object(), &kernels, None, NonZeroUsize::MIN);
        let subject =
            subjects.into_iter().find(|subject| subject.function.address() == self.address);
        let subject = subject.ok_or_else(|| CatalogError::NoSuchFunction.at(self.entry))?;
        subject
            .explain()
            .map_err(|cause| Error::Undecodable { origin: self.entry.to_string(), cause })
    }

    /// Its mangled name, without `.kd`.
    pub fn symbol(&self) -> &str {
        self.name.mangled()
    }

    /// Its demangled name, which is worked out once.
    pub fn name(&self) -> &str {
        self.name.demangled()
    }
}
