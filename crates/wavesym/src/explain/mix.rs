//! How many instructions of each kind some code has.

use std::fmt;
use std::ops::AddAssign;

use crate::flow::{Code, Graph, Loops, Spill};
use crate::isa::{Class, Instruction, MemoryKind, Operation, VgprMsb};

/// How many instructions of each kind some code has. An instruction is of at most one kind, so a
/// spill is not also a store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mix {
    /// All of them.
    pub instructions: u64,
    /// Matrix multiplications.
    pub matrix: u64,
    /// Other vector arithmetic.
    pub vector: u64,
    /// Vector and scalar loads from memory.
    pub loads: u64,
    /// Stores to memory, and atomics.
    pub stores: u64,
    /// Accesses to LDS, and moves between lanes through it.
    pub lds: u64,
    /// Waits.
    pub waits: u64,
    /// Barriers.
    pub barriers: u64,
    /// Spills and reloads.
    pub spills: u64,
    /// Moves to and from accumulation registers.
    pub agpr_moves: u64,
    by_class: [u64; Class::ALL.len()],
}

impl Mix {
    /// Each kind's name in JSON, its name for people, and its count.
    pub fn kinds(&self) -> [(&'static str, &'static str, u64); 9] {
        [
            ("matrix", "matrix", self.matrix),
            ("vector", "vector", self.vector),
            ("loads", "loads", self.loads),
            ("stores", "stores", self.stores),
            ("lds", "LDS", self.lds),
            ("waits", "waits", self.waits),
            ("barriers", "barriers", self.barriers),
            ("spills", "spill", self.spills),
            ("agpr_moves", "AGPR moves", self.agpr_moves),
        ]
    }

    /// How many instructions each class has, for those that have any.
    pub fn classes(&self) -> impl Iterator<Item = (Class, u64)> + use<> {
        Class::ALL.into_iter().zip(self.by_class).filter(|&(_, count)| count > 0)
    }

    #[inline]
    fn count(&mut self, instruction: &Instruction, is_spill: bool) {
        let class = instruction.class();
        self.instructions += 1;
        self.by_class[class as usize] += 1;
        let kind = match class {
            _ if is_spill => &mut self.spills,
            Class::Matrix => &mut self.matrix,
            Class::Valu if instruction.summary().operation == Operation::AccumulatorMove => {
                &mut self.agpr_moves
            }
            Class::Valu => &mut self.vector,
            Class::Lds => &mut self.lds,
            Class::Wait => &mut self.waits,
            Class::Barrier => &mut self.barriers,
            Class::VectorMemory | Class::ScalarMemory => {
                match instruction.memory(VgprMsb::default()).map(|access| access.kind) {
                    Some(MemoryKind::Load) => &mut self.loads,
                    Some(MemoryKind::Store | MemoryKind::Atomic) => &mut self.stores,
                    _ => return,
                }
            }
            _ => return,
        };
        *kind += 1;
    }
}

impl AddAssign for Mix {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.matrix += other.matrix;
        self.vector += other.vector;
        self.loads += other.loads;
        self.stores += other.stores;
        self.lds += other.lds;
        self.waits += other.waits;
        self.barriers += other.barriers;
        self.spills += other.spills;
        self.agpr_moves += other.agpr_moves;
        self.by_class.iter_mut().zip(other.by_class).for_each(|(sum, count)| *sum += count);
    }
}

/// As in `12 instructions: 4 vector, 1 load, 1 wait`.
impl fmt::Display for Mix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Count(self.instructions, "instructions"))?;
        let mut separator = ": ";
        for (_, name, count) in self.kinds().into_iter().filter(|&(.., count)| count > 0) {
            write!(f, "{separator}{}", Count(count, name))?;
            separator = ", ";
        }
        Ok(())
    }
}

/// A number with commas between its thousands, and a noun that loses its last `s` after 1.
pub(super) struct Count(pub(super) u64, pub(super) &'static str);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self.0.to_string();
        for (position, digit) in digits.char_indices() {
            let starts_group = position > 0 && (digits.len() - position).is_multiple_of(3);
            write!(f, "{}{digit}", if starts_group { "," } else { "" })?;
        }
        write!(
            f,
            " {}",
            if self.0 == 1 { self.1.strip_suffix('s').unwrap_or(self.1) } else { self.1 }
        )
    }
}

/// The mix of all the code that can run, and that of each loop without the loops inside it.
pub(super) fn by_loop(
    code: &Code<'_>,
    graph: &Graph,
    nest: &Loops,
    spills: &[Spill],
) -> (Mix, Vec<Mix>) {
    // What an unresolved jump leads to is not known, so all code counts then.
    let mut can_run = vec![!graph.unresolved_jumps().is_empty(); graph.blocks().len()];
    graph.reverse_postorder().into_iter().for_each(|block| can_run[block.index()] = true);

    let mut outside = Mix::default();
    let mut own = vec![Mix::default(); nest.all().len()];
    let mut spills = spills.iter().map(|spill| spill.address).peekable();
    for block in graph.ids() {
        let mix = match nest.innermost(block) {
            Some(id) => &mut own[id.index()],
            None if can_run[block.index()] => &mut outside,
            None => continue,
        };
        for (address, instruction) in code.instructions(graph[block].start..graph[block].end) {
            while spills.next_if(|&spill| spill < address).is_some() {}
            if let Some(instruction) = &instruction {
                mix.count(instruction, spills.peek() == Some(&address));
            }
        }
    }
    own.iter().for_each(|&mix| outside += mix);
    (outside, own)
}
