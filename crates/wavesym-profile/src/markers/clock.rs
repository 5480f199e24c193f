//! Takes the delay on the way to the trace out of a marker's time, by the clock bits in its word.
//!
//! The shader clock and the trace's differ by an unknown constant on each SIMD. The marker that
//! came soonest is taken to have had no delay, and the others are measured against it.

use foldhash::HashMap;
use wavesym::funcmap::ClockPacking;

use super::trace::Slot;

/// What is known of one SIMD's clock.
struct Clock {
    /// Arrival time minus clock bits, of the first marker seen.
    reference: i64,
    least_delay: i64,
    /// Some decoders correct times and clear the bits themselves, which leaves only zeros.
    has_bits: bool,
}

impl Clock {
    /// A marker's delay beyond the reference's. The clock bits wrap, so the smallest delay is taken.
    fn delay(&self, packing: ClockPacking, time: i64, bits: u32) -> i64 {
        let unknown_bits = i64::BITS - packing.bits() - packing.shift();
        time.wrapping_sub(bits.into()).wrapping_sub(self.reference) << unknown_bits >> unknown_bits
    }
}

/// The clocks of a trace. Without observations it corrects nothing.
#[derive(Default)]
pub(super) struct Clocks(HashMap<(u8, u8, u8, ClockPacking), Clock>);

impl Clocks {
    /// Learns from one marker. All must be observed before any is corrected.
    pub(super) fn observe(&mut self, slot: Slot, packing: ClockPacking, time: i64, bits: u32) {
        let first =
            Clock { reference: time.wrapping_sub(bits.into()), least_delay: 0, has_bits: false };
        let clock = self.0.entry((slot.engine, slot.cu, slot.simd, packing)).or_insert(first);
        clock.least_delay = clock.least_delay.min(clock.delay(packing, time, bits));
        clock.has_bits |= bits != 0;
    }

    /// Turns a time and clock bits from this slot into the time that the marker was written.
    pub(super) fn corrector(&self, slot: Slot, packing: ClockPacking) -> impl Fn(i64, u32) -> i64 {
        let clock = self.0.get(&(slot.engine, slot.cu, slot.simd, packing)).filter(|c| c.has_bits);
        // This much of a difference may only be the low bits that words leave out.
        let resolution = (1 << packing.shift()) - 1;
        move |time, bits| {
            let excess = |clock: &Clock| clock.delay(packing, time, bits) - clock.least_delay;
            time.saturating_sub(clock.map_or(0, |clock| (excess(clock) - resolution).max(0)))
        }
    }
}
