//! The counters of work in flight: what raises them, and what waits for them.

use crate::Processor;
use crate::tables::dialect;

/// A count of one wave's instructions that have started and not finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Counter {
    /// Vector memory, up to gfx11. From gfx10 on, it leaves out stores.
    Vm,
    /// Vector stores, on gfx10 and gfx11.
    Vs,
    /// Exports, GDS and LDS parameter loads.
    Exp,
    /// LDS, GDS, scalar memory and messages, up to gfx11.
    Lgkm,
    /// Vector loads. This and all that follow exist from gfx12 on.
    Load,
    /// Vector stores.
    Store,
    /// Image samples.
    Sample,
    /// Ray intersections.
    Bvh,
    /// LDS.
    Ds,
    /// Scalar memory and messages.
    Km,
    /// Accesses whose addresses are not yet translated, on gfx125x.
    X,
    /// Asynchronous transfers to and from LDS.
    Async,
    /// Tensor transfers.
    Tensor,
}

impl Counter {
    /// How many counters there are, over all processors. `counter as usize` is less.
    pub const COUNT: usize = 13;

    #[rustfmt::skip]
    const NAMED: [(Self, &str); Self::COUNT] = [
        (Self::Vm, "vmcnt"), (Self::Vs, "vscnt"), (Self::Exp, "expcnt"), (Self::Lgkm, "lgkmcnt"),
        (Self::Load, "loadcnt"), (Self::Store, "storecnt"), (Self::Sample, "samplecnt"),
        (Self::Bvh, "bvhcnt"), (Self::Ds, "dscnt"), (Self::Km, "kmcnt"), (Self::X, "xcnt"),
        (Self::Async, "asynccnt"), (Self::Tensor, "tensorcnt"),
    ];

    /// The name that instructions use, such as `vmcnt`.
    pub fn name(self) -> &'static str {
        Self::NAMED.get(self as usize).map_or("", |&(_, name)| name)
    }

    /// The counter's largest value, if the processor has this counter and this build its tables.
    pub fn capacity(self, processor: Processor) -> Option<u8> {
        dialect(processor.machine(), processor.default_wave_size())?.effects.capacity(self)
    }
}

/// A set of counters.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Counters(u16);

impl Counters {
    pub(crate) const fn of(mut counters: &[Counter]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = counters {
            bits |= 1 << *first as u16;
            counters = rest;
        }
        Self(bits)
    }

    /// Whether the set has this counter.
    #[inline]
    pub fn contains(self, counter: Counter) -> bool {
        self.0 >> counter as u16 & 1 == 1
    }

    /// Whether the set has no counter.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The counters, in the order of their declaration.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Counter> + Clone {
        core::iter::from_fn(move || {
            let &(counter, _) = Counter::NAMED.get(self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(counter)
        })
    }
}

impl core::fmt::Debug for Counters {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// Work that an instruction starts, and that finishes later. Its kind says in which order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Event {
    /// A buffer, global, scratch or image load, also into LDS, or an atomic that returns a value.
    Load,
    /// A store of those kinds, or an atomic that returns nothing.
    Store,
    /// A load through a flat address, which may reach LDS or memory.
    FlatLoad,
    /// A store through a flat address.
    FlatStore,
    /// An image sample or gather.
    Sample,
    /// A ray intersection.
    Bvh,
    /// The invalidation of a vector cache. It counts as a load.
    CacheInvalidate,
    /// The write-back of a vector cache. It counts as a store.
    CacheWriteBack,
    /// Any `ds_*` instruction that works on LDS, or only moves data between lanes.
    Lds,
    /// One that works on the global data share or its semaphores.
    Gds,
    /// A scalar load, store or atomic. These finish in any order.
    ScalarMemory,
    /// Scalar cache control, or a read of a clock or a barrier's state. These too have no order.
    ScalarRequest,
    /// `s_sendmsg*`
    Message,
    /// An export. Only those to one kind of target finish in order.
    Export,
    /// A parameter or direct load from LDS.
    LdsParameter,
    /// An asynchronous transfer to or from LDS, or the barrier arrival that follows such transfers.
    Async,
    /// A tensor transfer.
    Tensor,
}

impl Event {
    /// The counters that the event raises, among those that a processor has.
    #[inline]
    pub(super) fn raises(self, available: Counters) -> Counters {
        use Counter::*;
        // Each list has the counters of all generations.
        let Counters(wanted) = match self {
            Self::Load => const { Counters::of(&[Vm, Load, X]) },
            Self::Store => const { Counters::of(&[Vm, Vs, Store, X]) },
            Self::FlatLoad => const { Counters::of(&[Vm, Lgkm, Load, Ds, X]) },
            Self::FlatStore => const { Counters::of(&[Vm, Vs, Lgkm, Store, Ds, X]) },
            Self::Sample => const { Counters::of(&[Vm, Sample]) },
            Self::Bvh => const { Counters::of(&[Vm, Bvh]) },
            Self::CacheInvalidate => const { Counters::of(&[Vm, Load]) },
            Self::CacheWriteBack => const { Counters::of(&[Vm, Vs, Store]) },
            Self::Lds => const { Counters::of(&[Lgkm, Ds]) },
            Self::Gds => const { Counters::of(&[Lgkm, Ds, Exp]) },
            Self::ScalarMemory => const { Counters::of(&[Lgkm, Km, X]) },
            Self::ScalarRequest | Self::Message => const { Counters::of(&[Lgkm, Km]) },
            Self::Export | Self::LdsParameter => const { Counters::of(&[Exp]) },
            Self::Async => const { Counters::of(&[Async]) },
            Self::Tensor => const { Counters::of(&[Tensor]) },
        };
        let raised = Counters(wanted & available.0);
        // Where stores have a counter of their own, they stay out of that of loads.
        if raised.contains(Vs) { Counters(raised.0 & !Counters::of(&[Vm]).0) } else { raised }
    }
}

/// A stall until a counter has fallen far enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Wait {
    /// The counter.
    pub counter: Counter,
    /// The most that it may be for the wave to go on. `None` if that depends on a register.
    pub count: Option<u8>,
}

/// All that one instruction waits for. A count that the counter cannot exceed is no wait.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Waits {
    counters: Counters,
    counts: [u8; Counter::COUNT],
}

impl Waits {
    const UNKNOWN: u8 = u8::MAX;

    #[inline]
    pub(super) fn add(&mut self, counter: Counter, count: Option<u8>) {
        self.counters.0 |= 1 << counter as u16;
        if let Some(own) = self.counts.get_mut(counter as usize) {
            *own = count.unwrap_or(Self::UNKNOWN);
        }
    }

    /// Whether the instruction waits for no counter.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.counters.is_empty()
    }

    /// One wait for each counter.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Wait> + Clone + use<> {
        let counts = self.counts;
        self.counters.iter().map(move |counter| {
            let count = counts.get(counter as usize).copied();
            Wait { counter, count: count.filter(|&count| count != Self::UNKNOWN) }
        })
    }
}

impl core::fmt::Debug for Waits {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
