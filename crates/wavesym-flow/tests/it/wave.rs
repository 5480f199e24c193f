//! A model of one gfx9 wave, which runs every path of a small program with real queues.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// What `lgkmcnt` can hold. Programs are too short to fill `vmcnt`.
pub(crate) const LDS_CAPACITY: usize = 15;

/// An instruction. Targets are counted in instructions from the first, and the numbers are those of
/// registers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Op {
    Load(u8),
    Store,
    LdsRead(u8),
    ScalarLoad(u8),
    Read(u8),
    Write(u8),
    ScalarRead(u8),
    Wait { vm: u8, lgkm: u8 },
    Branch(usize),
    Jump(usize),
    End,
}

/// The address of each instruction, and that of the end.
pub(crate) fn addresses(program: &[Op]) -> Vec<u64> {
    let is_long =
        |op: &Op| matches!(op, Op::Load(_) | Op::Store | Op::LdsRead(_) | Op::ScalarLoad(_));
    let mut addresses = vec![0];
    for op in program {
        addresses.push(addresses[addresses.len() - 1] + if is_long(op) { 8 } else { 4 });
    }
    addresses
}

/// The encodings are llvm-mc's. Addresses and data come from registers that nothing loads.
pub(crate) fn assemble(program: &[Op]) -> Vec<u8> {
    let addresses = addresses(program);
    let words = |(index, op): (usize, &Op)| {
        let offset = |target: usize| {
            u32::from((addresses[target].wrapping_sub(addresses[index + 1]) / 4) as u16)
        };
        match *op {
            Op::Load(v) => vec![0xdc50_8000, 0x0008_0009 | u32::from(v) << 24],
            Op::Store => vec![0xdc70_8000, 0x0008_0909],
            Op::LdsRead(v) => vec![0xd86c_0000, 0x0000_0009 | u32::from(v) << 24],
            Op::ScalarLoad(s) => vec![0xc002_0004 | u32::from(s) << 6, 0],
            Op::Read(v) => vec![0x7e0e_0300 | u32::from(v)],
            Op::Write(v) => vec![0x7e00_0280 | u32::from(v) << 17],
            Op::ScalarRead(s) => vec![0x7e0e_0200 | u32::from(s)],
            Op::Wait { vm, lgkm } => vec![0xbf8c_0070 | u32::from(vm) | u32::from(lgkm) << 8],
            Op::Branch(target) => vec![0xbf84_0000 | offset(target)],
            Op::Jump(target) => vec![0xbf82_0000 | offset(target)],
            Op::End => vec![0xbf81_0000],
        }
    };
    program.iter().enumerate().flat_map(words).flat_map(u32::to_le_bytes).collect()
}

/// The instructions whose work is in flight, oldest first.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Wave {
    pub(crate) next: usize,
    vector: Vec<usize>,
    lds: Vec<usize>,
    scalar: BTreeSet<usize>,
}

impl Wave {
    pub(crate) fn in_flight(&self) -> impl Iterator<Item = usize> {
        self.vector.iter().chain(&self.lds).chain(&self.scalar).copied()
    }

    /// The instructions in flight whose results the next one uses too early.
    pub(crate) fn spoiled(&self, program: &[Op]) -> Vec<usize> {
        let clashes = |cause: &usize| match (program[*cause], program[self.next]) {
            (Op::Load(a), Op::Read(b) | Op::Write(b) | Op::LdsRead(b))
            | (Op::LdsRead(a), Op::Read(b) | Op::Write(b) | Op::Load(b))
            | (Op::ScalarLoad(a), Op::ScalarRead(b) | Op::ScalarLoad(b)) => a == b,
            _ => false,
        };
        self.in_flight().filter(clashes).collect()
    }

    /// Runs the next instruction, and gives the work that it waits for.
    pub(crate) fn run(&mut self, program: &[Op], takes_branch: bool) -> Vec<usize> {
        let at = self.next;
        self.next += 1;
        let keep = |queue: &mut Vec<usize>, count: usize| {
            Vec::from_iter(queue.drain(..queue.len().saturating_sub(count)))
        };
        match program[at] {
            Op::Load(_) | Op::Store => self.vector.push(at),
            Op::LdsRead(_) => {
                self.lds.push(at);
                keep(&mut self.lds, LDS_CAPACITY);
            }
            Op::ScalarLoad(_) => _ = self.scalar.insert(at),
            Op::Wait { vm, lgkm } => {
                let mut finished = keep(&mut self.vector, vm.into());
                finished.extend(keep(&mut self.lds, lgkm.into()));
                if lgkm == 0 {
                    finished.extend(std::mem::take(&mut self.scalar));
                }
                return finished;
            }
            Op::Branch(target) if takes_branch => self.next = target,
            Op::Jump(target) => self.next = target,
            Op::End => self.next = program.len(),
            _ => {}
        }
        Vec::new()
    }
}

/// What happens on some path, for each instruction that runs.
#[derive(Default)]
pub(crate) struct Runs {
    pub(crate) in_flight: BTreeMap<usize, BTreeSet<usize>>,
    pub(crate) finished: BTreeMap<usize, BTreeSet<usize>>,
    /// The instructions whose results are used too early.
    pub(crate) spoiled: BTreeSet<usize>,
}

impl Runs {
    /// Paths are long enough to come to any instruction, and from there to any other.
    pub(crate) fn of(program: &[Op]) -> Self {
        let mut runs = Self::default();
        let mut seen = BTreeSet::new();
        let mut waiting = VecDeque::from([(Wave::default(), 0)]);
        while let Some((wave, length)) = waiting.pop_front() {
            if wave.next == program.len()
                || length > 2 * program.len()
                || !seen.insert(wave.clone())
            {
                continue;
            }
            runs.in_flight.entry(wave.next).or_default().extend(wave.in_flight());
            runs.spoiled.extend(wave.spoiled(program));
            for takes_branch in [false, true] {
                let mut after = wave.clone();
                runs.finished
                    .entry(wave.next)
                    .or_default()
                    .extend(after.run(program, takes_branch));
                waiting.push_back((after, length + 1));
            }
        }
        runs
    }
}
