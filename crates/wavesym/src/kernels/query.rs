//! Chooses and sorts kernels by what they need.

use std::num::NonZeroUsize;
use std::str::FromStr;

use super::{Figure, Listed, UnknownFigure};
use crate::internal::parallel;

/// Which kernels are wanted, and in what order. The default is all of them, as they come.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Query {
    /// Only those that spill registers or use scratch memory.
    pub spills: bool,
    /// Only those with at least this much of each figure.
    pub min: Vec<(Figure, u64)>,
    /// Only those with at most this much of each figure.
    pub max: Vec<(Figure, u64)>,
    /// What to sort them by.
    pub order: Option<Order>,
}

/// An order of kernels. As text, it is `name` or a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// By their demangled names.
    Name,
    /// By a figure, with [the worst first](Figure::worst_first).
    Figure(Figure),
}

impl Query {
    /// The kernels that are wanted, in order. A figure that is unknown is within no bound, and a
    /// kernel without any of the instructions that were [counted](Listed::uses) is not wanted.
    pub fn select<'k, 'c>(
        &self,
        kernels: &'k [Listed<'c>],
        threads: NonZeroUsize,
    ) -> Vec<&'k Listed<'c>> {
        let mut chosen = Vec::from_iter(kernels.iter().filter(|kernel| self.accepts(kernel)));
        match self.order {
            Some(Order::Name) => {
                // Demangles on all cores; the sort then finds the names ready.
                parallel::map(&chosen, threads, |kernel| _ = kernel.name());
                chosen.sort_by_key(|kernel| kernel.name());
            }
            Some(Order::Figure(figure)) => chosen.sort_by_key(|k| figure.worst_first(&k.resources)),
            None => {}
        }
        chosen
    }

    fn accepts(&self, kernel: &Listed<'_>) -> bool {
        let value = |figure: Figure| figure.of(&kernel.resources);
        kernel.uses != Some(0)
            && (!self.spills || kernel.resources.spills_or_uses_scratch())
            && self.min.iter().all(|&(figure, least)| value(figure).is_some_and(|n| n >= least))
            && self.max.iter().all(|&(figure, most)| value(figure).is_some_and(|n| n <= most))
    }
}

impl FromStr for Order {
    type Err = UnknownFigure;

    fn from_str(text: &str) -> Result<Self, UnknownFigure> {
        Ok(if text.eq_ignore_ascii_case("name") { Self::Name } else { Self::Figure(text.parse()?) })
    }
}
