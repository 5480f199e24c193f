//! Compares our answers with clang's, on code that it has just compiled.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use wavesym::flow::{Graph, Liveness, Spill, SpillKind, convention};
use wavesym::isa::{Operation, VgprMsb};
use wavesym::{CodeObject, Function};

use super::reference::Reference;
use crate::tool::llvm;

/// The share of clang's live registers, and of its spills, that we must find.
const LEAST_FOUND: f64 = 0.97;
/// The share of our live registers that must be clang's too. Only a compiler knows where a register
/// is read though its value does not matter, so we have more.
const LEAST_CONFIRMED: f64 = 0.9;

/// How often something held, and how often it was tried.
#[derive(Clone, Copy, Default)]
struct Share(usize, usize);

#[derive(Default)]
pub(super) struct Tally {
    /// Blocks whose live registers are clang's.
    equal_blocks: Share,
    /// Blocks for which that holds of the vector and accumulation registers.
    equal_vectors: Share,
    /// Of the registers that are live at the start of a block by clang's account, those that we have.
    live_found: Share,
    /// Of ours, those that it has.
    live_confirmed: Share,
    /// Of the vector spills and reloads that clang marks, those that we find.
    spills_found: Share,
    /// Of those that we are sure of, those that it marks.
    right_when_sure: Share,
    right_when_guessed: Share,
}

impl Tally {
    pub(super) fn add_source(&mut self, source: &Path, target: &str, verbose: bool) -> Result<()> {
        let mut clang = llvm("clang");
        clang.args(["--target=amdgcn-amd-amdhsa", &format!("-mcpu={target}"), "-O2", "-nogpulib"]);
        if source.extension().is_some_and(|extension| extension != "cl") {
            clang.args(["-x", "ir"]);
        }
        let reference = Reference::of(clang.arg(std::path::absolute(source)?), target)?;
        let object = CodeObject::parse(&reference.object)?;
        let kernels = object.kernels().all;
        for function in object.functions() {
            let span = function.span();
            let graph = span.graph()?;
            let kernel = kernels.iter().find(|kernel| kernel.function() == function);
            let spills = span.spills(&graph, kernel.map(|kernel| kernel.resources()).as_ref())?;
            let liveness = span.liveness(&graph)?;
            let mut differences =
                self.add_blocks(&reference, &graph, &liveness, &reserved(function)?);
            let marked = reference.spills.range(span.range().start.0..span.range().end.0);
            differences.extend(self.add_spills(&marked.copied().collect(), &spills));
            if verbose {
                differences.iter().for_each(|it| println!("{target} {}: {it}", function.symbol()));
            }
        }
        Ok(())
    }

    fn add_blocks(
        &mut self,
        reference: &Reference,
        graph: &Graph,
        live: &Liveness,
        reserved: &BTreeSet<String>,
    ) -> Vec<String> {
        let mut differences = Vec::new();
        for block in graph.ids() {
            let start = graph[block].start;
            let Some(theirs) = reference.live_in.get(&start) else { continue };
            let ours = BTreeSet::from_iter(live.live_in(block).iter().map(|it| it.to_string()));
            let ours = &ours - reserved;
            let theirs = &(theirs - reserved);
            let is_scalar = |name: &String| name.starts_with('s') || name.starts_with("vcc");
            self.equal_blocks.count(ours == *theirs);
            self.equal_vectors.count(ours.symmetric_difference(theirs).all(is_scalar));
            let common = ours.intersection(theirs).count();
            self.live_found.add(Share(common, theirs.len()));
            self.live_confirmed.add(Share(common, ours.len()));
            if ours != *theirs {
                let extra = &ours - theirs;
                let missing = theirs - &ours;
                differences.push(format!("block {start:#x} has {extra:?} and lacks {missing:?}"));
            }
        }
        differences
    }

    fn add_spills(&mut self, marked: &BTreeSet<u64>, spills: &[Spill]) -> Vec<String> {
        let mut differences = Vec::new();
        let mut missed = marked.clone();
        for spill in spills {
            let is_marked = missed.remove(&spill.address);
            // No comment marks a move to or from a lane, which is also how a caller's SGPRs are saved.
            if matches!(spill.kind, SpillKind::SgprToLane | SpillKind::SavedForCaller) {
                continue;
            }
            match spill.is_guess {
                true => self.right_when_guessed.count(is_marked),
                false => self.right_when_sure.count(is_marked),
            }
            if !is_marked {
                differences.push(format!("clang does not mark {spill:x?}"));
            }
        }
        self.spills_found.add(Share(marked.len() - missed.len(), marked.len()));
        differences.extend(missed.iter().map(|at| format!("the spill at {at:#x} is missed")));
        differences
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.equal_blocks.add(other.equal_blocks);
        self.equal_vectors.add(other.equal_vectors);
        self.live_found.add(other.live_found);
        self.live_confirmed.add(other.live_confirmed);
        self.spills_found.add(other.spills_found);
        self.right_when_sure.add(other.right_when_sure);
        self.right_when_guessed.add(other.right_when_guessed);
    }

    pub(super) fn check(&self) -> Result<()> {
        ensure!(self.live_found.is_at_least(LEAST_FOUND), "too many live registers are missed");
        ensure!(self.live_confirmed.is_at_least(LEAST_CONFIRMED), "too many registers are live");
        ensure!(self.spills_found.is_at_least(LEAST_FOUND), "too many spills are missed");
        ensure!(self.right_when_sure.is_at_least(1.0), "something is wrongly called a sure spill");
        Ok(())
    }
}

/// The registers whose liveness LLVM does not track: those whose lanes hold spills, and outside
/// kernels the scratch descriptor, the return address, and the stack and frame pointers.
fn reserved(function: Function<'_>) -> Result<BTreeSet<String>> {
    let code = function.span().code()?;
    let instructions = code.instructions(code.range()).filter_map(|(_, instruction)| instruction);
    let lane_writes = instructions.filter(|it| it.effects().operation() == Operation::WriteLane);
    let with_spills = lane_writes.flat_map(|it| it.writes(VgprMsb::default()).iter());
    let mut reserved = BTreeSet::from_iter(with_spills.map(|register| register.to_string()));
    if !function.is_kernel() {
        reserved.extend((30..34).map(|number| format!("s{number}")));
        if convention::has_scratch_descriptor(code.decoder().processor()) {
            reserved.extend((0..4).map(|number| format!("s{number}")));
        }
    }
    Ok(reserved)
}

impl Share {
    fn count(&mut self, holds: bool) {
        self.add(Self(holds.into(), 1));
    }

    fn add(&mut self, other: Self) {
        *self = Self(self.0 + other.0, self.1 + other.1);
    }

    fn is_at_least(self, share: f64) -> bool {
        self.0 as f64 >= share * self.1 as f64
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.0, self.1)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { equal_blocks, equal_vectors, live_found, live_confirmed, .. } = self;
        writeln!(f, "blocks: {equal_blocks} equal, {equal_vectors} in their vector registers")?;
        writeln!(f, "  live registers: {live_found} found, {live_confirmed} confirmed")?;
        let Self { spills_found, right_when_sure: sure, right_when_guessed: guessed, .. } = self;
        write!(f, "  spills: {spills_found} found, {sure} right when sure, {guessed} when guessed")
    }
}
