//! Takes one wait or one wait state out of compiled code, and sees whether the checker notices.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, ensure};
use fastrand::Rng;
use wavesym::flow::check::{Checker, Options, Problem, Violation};
use wavesym::flow::{Code, Graph};
use wavesym::isa::{Class, Event, Flow, Instruction, Operation, VgprMsb};
use wavesym::{CodeObject, Span};

const S_NOP: u32 = 0xbf80_0000;
/// How many instructions after a missed wait are searched for the reason that it is there.
const NEARBY: usize = 8;
/// LLVM marks the first `v_writelane` of a spill as writing all the scalar registers that are
/// spilled, and then pads the next one for that. No such write happens, so no rule can be broken.
const NEEDLESS: &str = "inside a spill of scalar registers, for a write that does not happen";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Damage {
    RemoveWait,
    ShortenNop,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::RemoveWait { "a wait removed" } else { "an s_nop shortened" })
    }
}

/// How one experiment has turned out.
#[derive(Default)]
pub(super) struct Tally {
    cases: usize,
    caught: usize,
    /// With `--strict`. It includes the others that are caught.
    caught_strictly: usize,
    misses: BTreeMap<&'static str, usize>,
}

impl Tally {
    /// Chooses `cases` places evenly among all that `objects` have.
    pub(super) fn of(
        damage: Damage,
        objects: &[&CodeObject<'_>],
        cases: usize,
        rng: &mut Rng,
    ) -> Result<Self> {
        let functions = objects.iter().flat_map(|object| object.functions());
        let spans = Vec::from_iter(functions.map(|function| function.span()));
        let mut places = Vec::new();
        for (index, span) in spans.iter().enumerate() {
            places.extend(damage.places(span)?.into_iter().map(|address| (index, address)));
        }
        ensure!(!places.is_empty(), "the code has no place for {damage}");
        let mut chosen = rng.choose_multiple(places, cases);
        chosen.sort_unstable();

        let mut tally = Self::default();
        for in_function in chosen.chunk_by(|a, b| a.0 == b.0) {
            let function = Function::new(spans[in_function[0].0])?;
            in_function
                .iter()
                .try_for_each(|&(_, address)| tally.add(damage, &function, address))?;
        }
        Ok(tally)
    }

    /// The share that `--strict` catches, of the cases that are not known to be needless.
    pub(super) fn strict_share(&self) -> f64 {
        let needless = self.misses.get(NEEDLESS).unwrap_or(&0);
        self.caught_strictly as f64 / (self.cases - needless) as f64
    }

    fn add(&mut self, damage: Damage, function: &Function<'_>, address: u64) -> Result<()> {
        let bytes = damage.apply(function, address);
        self.cases += 1;
        if function.notices(damage, &bytes, true) {
            self.caught_strictly += 1;
            self.caught += usize::from(function.notices(damage, &bytes, false));
        } else {
            let reason = match damage {
                Damage::RemoveWait => function.reason_for_wait(address)?,
                Damage::ShortenNop => function.reason_for_nop(address),
            };
            *self.misses.entry(reason).or_default() += 1;
        }
        Ok(())
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |count: usize| 100.0 * count as f64 / self.cases as f64;
        let [usual, strict] = [self.caught, self.caught_strictly].map(share);
        write!(f, "{usual:.1}% of {} caught, {strict:.1}% with --strict", self.cases)?;
        if self.misses.contains_key(NEEDLESS) {
            write!(f, ", or {:.1}% leaving out spills", 100.0 * self.strict_share())?;
        }
        self.misses.iter().try_for_each(|(reason, count)| write!(f, "\n  {count:>5}  {reason}"))
    }
}

impl Damage {
    /// The addresses in code that can run at which it can be done.
    fn places(self, span: &Span<'_>) -> Result<Vec<u64>> {
        let code = span.code()?;
        let graph = span.graph()?;
        let mut places = Vec::new();
        for block in graph.reverse_postorder() {
            let mut instructions =
                code.instructions(graph[block].start..graph[block].end).peekable();
            while let Some((address, Some(instruction))) = instructions.next() {
                let next = instructions.peek().and_then(|(_, next)| next.as_ref());
                if self.fits(&instruction, next) {
                    places.push(address);
                }
            }
        }
        Ok(places)
    }

    fn fits(self, instruction: &Instruction, next_in_block: Option<&Instruction>) -> bool {
        let is_nop = |it: &Instruction| it.class() == Class::Nop && it.mnemonic() == "s_nop";
        let can_move = |next: &Instruction| !is_nop(next) && next.summary().flow == Flow::Next;
        match self {
            Self::RemoveWait => {
                instruction.class() == Class::Wait && !instruction.summary().waits.is_empty()
            }
            Self::ShortenNop => {
                is_nop(instruction)
                    && (instruction.hazards().wait_states > 1
                        || next_in_block.is_some_and(can_move))
            }
        }
    }

    /// The function's bytes after the damage. No instruction that ends or starts a block moves.
    fn apply(self, function: &Function<'_>, address: u64) -> Vec<u8> {
        let mut bytes = function.span.bytes().to_vec();
        let rest = &mut bytes[(address - function.code.range().start) as usize..];
        match self {
            Self::RemoveWait => rest[..4].copy_from_slice(&S_NOP.to_le_bytes()),
            Self::ShortenNop if rest[0] > 0 => rest[0] -= 1,
            // The last wait state goes behind the instruction that it was put in for.
            Self::ShortenNop => {
                let size = function.from(address).take(2).map(|it| it.size()).sum();
                rest[..size].rotate_left(4);
            }
        }
        bytes
    }
}

/// One function, as the compiler made it.
struct Function<'a> {
    span: Span<'a>,
    code: Code<'a>,
    graph: Graph,
    /// The causes of the violations that it has already, under `--strict`.
    known: Vec<u64>,
}

impl<'a> Function<'a> {
    fn new(span: Span<'a>) -> Result<Self> {
        let mut function =
            Self { span, code: span.code()?, graph: span.graph()?, known: Vec::new() };
        function.known =
            function.violations(span.bytes(), true).iter().map(|it| it.cause).collect();
        Ok(function)
    }

    fn from(&self, address: u64) -> impl Iterator<Item = Instruction> + use<'a> {
        self.code.instructions(address..u64::MAX).map_while(|(_, instruction)| instruction)
    }

    /// What the checker finds if the function has these bytes.
    fn violations(&self, bytes: &[u8], strict: bool) -> Vec<Violation> {
        let target = self.span.object().target();
        let mut options = Options::default();
        options.strict = strict;
        options.xnack = target.xnack;
        let code = Code::new(self.code.decoder(), self.code.range().start, bytes);
        Checker::new(target.processor, options).check(&code, &self.graph).violations
    }

    /// Whether `bytes` have a new violation, of the kind that the damage should give.
    fn notices(&self, damage: Damage, bytes: &[u8], strict: bool) -> bool {
        self.violations(bytes, strict).iter().any(|it| {
            let is_wait = matches!(it.problem, Problem::Wait(_));
            is_wait == (damage == Damage::RemoveWait) && !self.known.contains(&it.cause)
        })
    }

    /// Why the compiler may have put a wait at `address`, though no register needs it.
    fn reason_for_wait(&self, address: u64) -> Result<&'static str> {
        let waits = self.span.waits(&self.graph)?;
        let causes = waits.iter().filter(|wait| wait.address == address).flat_map(|it| &it.causes);
        let causes = Vec::from_iter(causes.filter_map(|cause| self.from(cause.address).next()));
        let has_result =
            |it: &Instruction| it.registers(VgprMsb::default()).any(|it| it.is_written());
        let is_near = |test: fn(Instruction) -> bool| self.from(address).take(NEARBY).any(test);
        let is_cache_control = |it: Instruction| {
            matches!(it.summary().event, Some(Event::CacheInvalidate | Event::CacheWriteBack))
                || it.mnemonic().contains("_inv")
                || it.mnemonic().contains("wbinv")
        };
        let is_kernel = self.span.function().is_some_and(|function| function.is_kernel());
        let mut before = self.code.instructions(0..address);
        let is_first = before.all(|(_, it)| it.is_some_and(|it| it.class() == Class::Wait));
        Ok(match () {
            () if is_first && !is_kernel => "at a function's entry, for its caller's loads",
            () if is_near(|it| it.class() == Class::Barrier) => "before a barrier",
            () if is_near(is_cache_control) => "part of a fence",
            () if causes.iter().any(|it| it.mnemonic().contains("d16")) => {
                "for a load into the other half of a register"
            }
            () if causes.is_empty() => "earlier waits have finished everything",
            () if !causes.iter().any(has_result) => "for stores, which hold no register",
            () if self.indexes_registers() => "in a function that indexes registers",
            () => "a later wait, or a full counter, comes before any use",
        })
    }

    fn reason_for_nop(&self, address: u64) -> &'static str {
        let next = self.from(address).find(|it| it.class() != Class::Nop);
        let previous = self.code.instructions(0..address).last().and_then(|(_, it)| it);
        let writes_lane = |it: Option<Instruction>| {
            it.is_some_and(|it| it.summary().operation == Operation::WriteLane)
        };
        match next.map(|it| it.class()) {
            _ if writes_lane(previous) && writes_lane(next) => NEEDLESS,
            Some(Class::VectorMemory | Class::ScalarMemory) => "before a memory instruction",
            Some(Class::Valu | Class::Matrix) => "before vector arithmetic",
            _ => "before something else",
        }
    }

    fn indexes_registers(&self) -> bool {
        let mut operations = self.from(0).map(|it| it.summary().operation);
        operations.any(|it| matches!(it, Operation::RelativeMove | Operation::IndexingOn))
    }
}
