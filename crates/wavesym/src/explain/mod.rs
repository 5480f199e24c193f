//! Why a kernel may be slow, from its binary alone: its loops and what is in them, where its
//! registers peak, what it spills, and what each wait waits for.
//!
//! ```
//! use std::num::NonZeroUsize;
//! use wavesym::explain::Subject;
//!
//! let module = wavesym::Module::open("../../fixtures/objects/image-gfx942.co")?;
//! let kernels = module.kernels(Default::default()).kernels.all;
//! let subjects = Subject::matching(module.object(), &kernels, Some(&"blur".parse()?), NonZeroUsize::MIN);
//! let blur = subjects[0].explain()?;
//! assert_eq!((blur.loops[0].label.as_str(), blur.loops[0].mix.loads), (".L0", 1));
//! println!("{blur}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod findings;
mod loops;
mod mix;
mod text;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::num::NonZeroUsize;

pub use loops::LoopSummary;
pub use mix::Mix;
pub use wavesym_flow::{Peak, Spill, SpillKind, WaitCause, WaitSite};

use crate::flow::{Graph, LoopId, Loops};
use crate::isa::Unsupported;
use crate::kernels::{Kernel, Resources};
use crate::listing::spans_matching;
use crate::{CodeObject, ElfAddress, Frames, Function, NamePattern, Span};

/// A function that can be explained.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Subject<'a> {
    /// The function.
    pub function: Function<'a>,
    /// The kernel that it is, if any.
    pub kernel: Option<Kernel<'a>>,
    /// Its code, up to any other function that lies inside it.
    pub span: Span<'a>,
}

/// What the code of one function shows.
#[derive(Debug)]
#[non_exhaustive]
pub struct Explanation<'a> {
    /// The function.
    pub subject: Subject<'a>,
    /// What it needs of the GPU, if it is a kernel.
    pub resources: Option<Resources>,
    /// Its instructions, without those that nothing leads to.
    pub mix: Mix,
    /// Its loops, each followed by those inside it.
    pub loops: Vec<LoopSummary<'a>>,
    /// Where the most vector registers are live.
    pub peak: Option<Peak>,
    /// The most vector registers with which one more wave would fit, if they are the only limit.
    pub vgprs_for_one_more_wave: Option<u64>,
    /// Each spill and reload, in the order of their addresses.
    pub spills: Vec<Spill>,
    /// Each wait and what it may wait for, in the order of their addresses.
    pub waits: Vec<WaitSite>,
    /// Whether some of the code could not be followed: it has an unresolved jump, relative
    /// addressing of registers, bytes that are no instruction, or another function inside it.
    pub is_approximate: bool,
    graph: Graph,
    nest: Loops,
    /// For each loop of `nest`, its position in `loops`.
    positions: Vec<usize>,
}

impl<'a> Subject<'a> {
    /// The functions of `object` whose names match, or all of them, in the order of their addresses.
    /// `kernels` are the object's own.
    pub fn matching(
        object: &'a CodeObject<'a>,
        kernels: &[Kernel<'a>],
        pattern: Option<&NamePattern>,
        threads: NonZeroUsize,
    ) -> Vec<Self> {
        let by_address: HashMap<_, _> =
            kernels.iter().map(|k| (k.function().address(), *k)).collect();
        let subject = |span: Span<'a>| {
            let function =
                span.function().filter(|f| f.code_range().start == span.range().start)?;
            Some(Self { function, kernel: by_address.get(&function.address()).copied(), span })
        };
        spans_matching(object, pattern, threads).into_iter().filter_map(subject).collect()
    }

    /// Analyses its code. Time and memory grow in step with that.
    pub fn explain(self) -> Result<Explanation<'a>, Unsupported> {
        let Self { function, kernel, span } = self;
        let resources = kernel.map(|kernel| kernel.resources());
        let graph = span.graph()?;
        let nest = Loops::of(&graph);
        let liveness = span.liveness(&graph)?;
        let spills = span.spills(&graph, resources.as_ref())?;
        let (mix, own_mixes) = mix::by_loop(&span.code()?, &graph, &nest, &spills);
        let (loops, positions) = loops::summarize(&span, &graph, &nest, own_mixes);
        Ok(Explanation {
            subject: self,
            resources,
            mix,
            loops,
            peak: liveness.peak(),
            vgprs_for_one_more_wave: kernel.and_then(|kernel| kernel.vgprs_for_one_more_wave()),
            spills,
            waits: span.waits(&graph)?,
            is_approximate: liveness.is_approximate() || span.range() != function.code_range(),
            graph,
            nest,
            positions,
        })
    }
}

impl<'a> Explanation<'a> {
    /// The innermost loop that holds the instruction at `address`.
    pub fn loop_at(&self, address: u64) -> Option<&LoopSummary<'a>> {
        let id: LoopId = self.nest.innermost(self.graph.block_at(address)?)?;
        Some(&self.loops[self.positions[id.index()]])
    }

    /// Its loops, from the one with the most instructions. Each comes before those inside it.
    pub fn largest_loops(&self) -> Vec<&LoopSummary<'a>> {
        let mut loops = Vec::from_iter(&self.loops);
        loops.sort_by_key(|found| Reverse(found.mix.instructions));
        loops
    }

    /// The inline stack at `address`; empty without sound debug info.
    pub fn frames(&self, address: u64) -> Frames<'a> {
        frames_at(&self.subject.span, address)
    }
}

fn frames_at<'a>(span: &Span<'a>, address: u64) -> Frames<'a> {
    span.object().frames(ElfAddress(address)).unwrap_or_default()
}
