//! Whether doing each access for several iterations at once changes what any of them reads or leaves behind.
//!
//! It does only if an access touches, in one iteration, what an access before it in the loop touches a few iterations
//! later.

use super::Outcome;
use super::plan::Stream;
use crate::support::address::Address;
use crate::support::memory::{Base, Memory};
use gantry_plugin::*;

/// Two groups of accesses that have to be compared at run time.
pub struct Check {
    pub earlier: Span,
    pub later: Span,
}

/// Accesses that lie close together and move alike.
pub struct Span {
    base: Base,
    stride: i64,
    /// The lowest address in the first iteration, and the distances from it to the last start and the last end.
    pub address: Address,
    spread: i64,
    length: i64,
}

impl Span {
    fn of(stream: &Stream) -> Span {
        let length = stream.region.size.unwrap_or(0).into();
        Span { base: stream.region.base, stride: stream.stride, address: stream.address, spread: 0, length }
    }

    fn is_near(&self, other: &Span) -> bool {
        self.base == other.base && self.address.offset.abs_diff(other.address.offset) < 256
    }

    fn absorb(&mut self, other: &Span) {
        let lowest = self.address.offset.min(other.address.offset);
        let (own, others) = (self.address.offset - lowest, other.address.offset - lowest);
        self.spread = (own + self.spread).max(others + other.spread);
        self.length = (own + self.length).max(others + other.length);
        self.address.offset = lowest;
    }
}

pub fn checks(f: &Function, memory: &Memory, streams: &[Stream], factor: u32) -> Outcome<Vec<Check>> {
    let mut checks: Vec<Check> = Vec::new();
    for (index, later) in streams.iter().enumerate() {
        for earlier in &streams[..index] {
            let writes = [earlier, later].iter().any(|stream| f.opcode(stream.inst) == Opcode::Store);
            let moved_up =
                if f.opcode(earlier.inst) == Opcode::Load { earlier.region } else { earlier.region.untyped() };
            if writes && earlier.region.base == later.region.base {
                let distance = later.address.offset.wrapping_sub(earlier.address.offset);
                if (1..later.stride * i64::from(factor)).contains(&distance) {
                    return Err("an iteration depends on memory that a recent one touches");
                }
            } else if writes && memory.may_ever_overlap(&moved_up, &later.region) {
                let (earlier, later) = (Span::of(earlier), Span::of(later));
                match checks.iter_mut().find(|check| check.earlier.is_near(&earlier) && check.later.is_near(&later)) {
                    Some(check) => {
                        check.earlier.absorb(&earlier);
                        check.later.absorb(&later);
                    }
                    None => checks.push(Check { earlier, later }),
                }
            }
        }
    }
    Ok(checks)
}

impl Check {
    /// Builds, before `at`, whether it is safe to vectorize `iterations`, given the addresses of the two spans.
    pub fn build(
        &self,
        f: &mut Function,
        at: Inst,
        (earlier, later): (Value, Value),
        factor: u32,
        iterations: Value,
    ) -> Value {
        let mut build = f.before(at);
        if self.earlier.stride == self.later.stride {
            let (least, most) =
                (1 - self.later.spread, self.later.stride * i64::from(factor) - 1 + self.earlier.spread);
            let distance = build.isub(later, earlier);
            let excess = build.binary_imm(Opcode::Iadd, distance, -least);
            return build.icmp_imm(IntCC::Ugt, excess, most - least);
        }
        let mut ends_before = |span: &Span, start: Value, other: Value| {
            let travel = build.binary_imm(Opcode::Imul, iterations, span.stride);
            let length = build.binary_imm(Opcode::Iadd, travel, span.length - span.stride);
            let end = build.iadd(start, length);
            build.icmp(IntCC::Ule, end, other)
        };
        let (first, second) = (ends_before(&self.earlier, earlier, later), ends_before(&self.later, later, earlier));
        build.bor(first, second)
    }
}
