//! The kernels of many code objects: what each needs of the GPU, and what changed between builds.
//!
//! ```
//! use wavesym::catalog::{Catalog, Choice};
//! use wavesym::kernels::{Diff, Figure, Inventory, Options, Verdict};
//!
//! let old = Catalog::open("../../fixtures/kernels/old/tuning-gfx942.co")?;
//! let new = Catalog::open("../../fixtures/kernels/new/tuning-gfx942.co")?;
//! let old = Inventory::read(&old.objects(Choice::default())?, &Options::default());
//! let new = Inventory::read(&new.objects(Choice::default())?, &Options::default());
//!
//! let diff = Diff::new(&old.kernels, &new.kernels);
//! let stencil = diff.pairs().find(|pair| pair.either().symbol() == "stencil").unwrap();
//! assert_eq!(stencil.verdict(), Verdict::Regressed);
//! assert!(stencil.changes().any(|change| change.figure == Figure::VgprSpills));
//! # Ok::<(), wavesym::Error>(())
//! ```

mod align;
mod code_diff;
mod diff;
mod figure;
mod inventory;
mod pairing;
mod query;
mod script;
mod short_names;
mod triton;
mod uses;

pub use code_diff::{CodeDiff, DiffLine, Side};
pub use diff::{Change, Diff, Pair, TargetDiff, Verdict};
pub use figure::{Figure, UnknownFigure};
pub use inventory::{Inventory, Listed, Options};
pub use query::{Order, Query};
pub use short_names::{short_names, short_symbols};
pub use triton::ModuleKernels;
pub use uses::InstructionPattern;
pub use wavesym_object::{
    Argument, Kernel, Kernels, Launch, Limiter, Limiters, MetadataError, Occupancy, Origin,
    Resources,
};
