//! What live registers must be, by their definition. The fuzz target uses this too.

use std::collections::{BTreeMap, BTreeSet};

use wavesym_flow::{Code, Exit, Graph, LiveCount, Liveness};
use wavesym_isa::{
    Access, Encoding, Instruction, Part, RegisterFile, RegisterId, RegisterSet, RegisterUse,
    VgprMsb,
};

/// What an instruction does, and where it may lead.
struct Step {
    uses: Vec<RegisterUse>,
    next: Vec<u64>,
}

impl Step {
    fn has(&self, register: RegisterId, is_wanted: impl Fn(&RegisterUse) -> bool) -> bool {
        self.uses.iter().any(|used| is_wanted(used) && used.range.iter().any(|it| it == register))
    }
}

/// Whether the definition alone decides: nothing in the code has a rule of its own, as calls, 16-bit
/// halves, packed pairs, `exec` and gfx125x's high registers have.
pub(crate) fn applies(code: &Code<'_>, graph: &Graph) -> bool {
    let is_plain_use = |used: RegisterUse| {
        let sets_exec = used.is_written() && used.range.first == RegisterId::EXEC_LO;
        matches!(used.part, Part::Whole | Part::Some) && !sets_exec
    };
    let is_plain = |instruction: Instruction| {
        let is_packed =
            instruction.encoding() == Encoding::Vop3p && instruction.mnemonic().starts_with("v_pk");
        let mut uses = instruction.registers(VgprMsb::default());
        uses.all(is_plain_use) && !is_packed && VgprMsb::set_by(&instruction).is_none()
    };
    let stays_inside = |block| match graph[block].exit {
        Exit::Jump => !graph.successors(block).is_empty(),
        exit => !matches!(exit, Exit::Call | Exit::Return),
    };
    code.instructions(code.range()).filter_map(|(_, known)| known).all(is_plain)
        && graph.ids().all(stays_inside)
}

/// Follows each register alone, from instruction to instruction.
pub(crate) fn check(code: &Code<'_>, graph: &Graph, inputs: &RegisterSet) {
    let steps = steps(code, graph);
    let mut counts = BTreeMap::from_iter(steps.keys().map(|&at| (at, LiveCount::default())));
    let mut live_in = vec![RegisterSet::default(); graph.blocks().len()];
    let used = steps.values().flat_map(|step| &step.uses).flat_map(|used| used.range.iter());
    for register in RegisterSet::from_iter(used).iter() {
        let written = steps.values().filter(|step| step.has(register, RegisterUse::is_written));
        let mut starts = Vec::from_iter(written.flat_map(|step| step.next.clone()));
        if inputs.contains(register) {
            starts.extend(graph.entries().iter().map(|&entry| graph[entry].start));
        }
        let defined = reach(&steps, starts, |_| true);
        let keeps =
            |step: &Step| !step.has(register, |it| it.is_written() && it.part == Part::Whole);
        for (&address, count) in &mut counts {
            let count = match register.file() {
                RegisterFile::Vector => &mut count.vgprs,
                RegisterFile::Accumulator => &mut count.agprs,
                RegisterFile::Scalar | RegisterFile::Vcc => &mut count.sgprs,
                _ => break,
            };
            let reads = |at: &u64| steps[at].has(register, |used| used.access != Access::Write);
            let is_live =
                defined.contains(&address) && reach(&steps, vec![address], keeps).iter().any(reads);
            *count += u16::from(is_live || steps[&address].has(register, RegisterUse::is_written));
            let block = graph.block_at(address).unwrap();
            if is_live && graph[block].start == address {
                live_in[block.index()].insert(register);
            }
        }
    }
    let liveness = Liveness::of(code, graph, inputs);
    assert_eq!(liveness.counts(), Vec::from_iter(counts));
    assert_eq!(Vec::from_iter(graph.ids().map(|block| liveness.live_in(block))), live_in);
}

fn steps(code: &Code<'_>, graph: &Graph) -> BTreeMap<u64, Step> {
    let mut steps = BTreeMap::new();
    for block in graph.ids() {
        let mut next = Vec::from_iter(graph.successors(block).iter().map(|&it| graph[it].start));
        let instructions = Vec::from_iter(code.instructions(graph[block].start..graph[block].end));
        for (address, instruction) in instructions.into_iter().rev() {
            let uses = instruction.iter().flat_map(|it| it.registers(VgprMsb::default())).collect();
            steps.insert(address, Step { uses, next });
            next = vec![address];
        }
    }
    steps
}

/// The instructions that `waiting` lead to, through those that `is_open` accepts.
fn reach(
    steps: &BTreeMap<u64, Step>,
    mut waiting: Vec<u64>,
    is_open: impl Fn(&Step) -> bool,
) -> BTreeSet<u64> {
    let mut seen = BTreeSet::new();
    while let Some(address) = waiting.pop() {
        if seen.insert(address) && is_open(&steps[&address]) {
            waiting.extend(&steps[&address].next);
        }
    }
    seen
}
