//! The order in which work leaves each counter.

use wavesym_isa::{Counter, Counters, Event, Processor};

/// Work that shares a counter and an order. Other work on that counter can only make a wait longer,
/// so it proves nothing about this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Queue {
    pub(crate) counter: Counter,
    pub(crate) order: Order,
}

/// Work with the same order finishes as it was issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Order {
    Vector,
    Lds,
    Gds,
    Message,
    Export,
    Parameter,
    /// Only a wait for zero proves any of it finished.
    Unordered,
}

/// What differs between generations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Queues {
    processor: Processor,
    /// The processor's major version.
    pub(crate) generation: u8,
    /// The largest value of each counter that has been [prepared](Self::prepare).
    capacities: [u8; Counter::COUNT],
}

impl Queues {
    pub(crate) fn of(processor: Processor) -> Self {
        let generation = processor.version().map_or(u8::MAX, |(major, _)| major);
        Self { processor, generation, capacities: [0; Counter::COUNT] }
    }

    /// Looks up the capacities of `counters`, once each.
    #[inline]
    pub(crate) fn prepare(&mut self, counters: Counters) {
        for counter in counters.iter() {
            let capacity = &mut self.capacities[counter as usize];
            if *capacity == 0 {
                *capacity = counter.capacity(self.processor).unwrap_or(u8::MAX);
            }
        }
    }

    #[inline]
    pub(crate) fn capacity(&self, counter: Counter) -> u8 {
        self.capacities[counter as usize]
    }

    /// The queue that `event` joins on one of the counters that it raises.
    #[inline]
    pub(crate) fn joined_by(&self, event: Event, counter: Counter) -> Option<Queue> {
        let order = match event {
            Event::FlatLoad | Event::FlatStore => {
                let is_lds_half = matches!(counter, Counter::Lgkm | Counter::Ds);
                match (self.generation, is_lds_half) {
                    // gfx8 has no global instructions, so compilers use flat ones in their place.
                    (..=8, true) => return None,
                    (9, _) => Order::Unordered,
                    (_, true) => Order::Lds,
                    (_, false) => Order::Vector,
                }
            }
            Event::ScalarMemory | Event::ScalarRequest => Order::Unordered,
            Event::Lds => Order::Lds,
            Event::Gds => Order::Gds,
            Event::Message => Order::Message,
            Event::Export => Order::Export,
            Event::LdsParameter => Order::Parameter,
            _ => Order::Vector,
        };
        Some(Queue { counter, order })
    }
}
