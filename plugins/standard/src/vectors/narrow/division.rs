//! Division by a constant, as a multiplication by its reciprocal.

use super::{Narrower, wider};
use crate::vectors::graph::Node;
use gantry_plugin::*;

impl Narrower<'_> {
    /// The divisor is above one.
    pub(super) fn divide(&mut self, node: Node, opcode: Opcode, ty: Type) -> Node {
        let (number, by) = (self.graph.arg(node, 0), self.graph.arg(node, 1));
        let (own, divisor) = (self.graph.ty(node), self.graph.range(by).unsigned.0);
        if let Opcode::Urem | Opcode::Srem = opcode {
            let division = if opcode == Opcode::Urem { Opcode::Udiv } else { Opcode::Sdiv };
            let quotient = self.graph.operation(division, &[number, by]);
            let multiple = match divisor.is_power_of_two() {
                true => self.graph.with_constant(Opcode::Ishl, quotient, divisor.ilog2().into()),
                false => self.graph.operation(Opcode::Imul, &[quotient, by]),
            };
            let remainder = self.graph.operation(Opcode::Isub, &[number, multiple]);
            return self.low_bits(remainder, ty);
        }
        let is_signed = opcode == Opcode::Sdiv && !self.graph.range(number).is_non_negative();
        let exact = wider(self.graph.exact_type(&[number, by], is_signed), Type::I16);
        let lane = wider(self.home(&[number], exact), Type::I16);
        if lane == Type::I64 && !divisor.is_power_of_two() {
            return self.unchanged(node);
        }
        let (low, high) = self.graph.bounds(number, is_signed);
        let number = if own == Type::I8 { self.graph.resize(number, lane, is_signed) } else { number };
        let number = self.exactly(number, lane);
        let quotient = match is_signed {
            true => self.signed_quotient(number, divisor, high.max(-low) as u64),
            false => self.unsigned_quotient(number, divisor, high as u64),
        };
        self.at_least(quotient, ty, is_signed)
    }

    fn signed_quotient(&mut self, number: Node, divisor: u64, most: u64) -> Node {
        let bits = i64::from(self.graph.ty(number).bits());
        let sign = self.graph.with_constant(Opcode::Sshr, number, bits - 1);
        if divisor.is_power_of_two() {
            let shift = i64::from(divisor.ilog2());
            let bias = self.graph.with_constant(Opcode::Ushr, if shift == 1 { number } else { sign }, bits - shift);
            let biased = self.graph.operation(Opcode::Iadd, &[number, bias]);
            return self.graph.with_constant(Opcode::Sshr, biased, shift);
        }
        let magnitude = self.graph.operation(Opcode::Iabs, &[number]);
        let quotient = self.unsigned_quotient(magnitude, divisor, most);
        let flipped = self.graph.operation(Opcode::Bxor, &[quotient, sign]);
        self.graph.operation(Opcode::Isub, &[flipped, sign])
    }

    /// The quotient of a number that is at most `most`.
    fn unsigned_quotient(&mut self, number: Node, divisor: u64, most: u64) -> Node {
        let graph = &mut *self.graph;
        if divisor.is_power_of_two() {
            return graph.with_constant(Opcode::Ushr, number, divisor.ilog2().into());
        }
        let (bits, divisor) = (graph.ty(number).bits(), u128::from(divisor));
        let reciprocal = |shift: u32| (1u128 << shift).div_ceil(divisor);
        let is_exact = |&shift: &u32| (reciprocal(shift) * divisor - (1 << shift)) * u128::from(most) < 1 << shift;
        let in_one_lane = (0..bits).find(is_exact).filter(|&shift| (reciprocal(shift) * u128::from(most)) >> bits == 0);
        if let Some(shift) = in_one_lane.filter(|_| bits == 32) {
            let product = graph.with_constant(Opcode::Imul, number, reciprocal(shift) as i64);
            return graph.with_constant(Opcode::Ushr, product, shift.into());
        }
        if let Some(shift) = (bits..=bits + divisor.ilog2()).find(is_exact) {
            let high = graph.with_constant(Opcode::Umulhi, number, reciprocal(shift) as i64);
            return if shift == bits { high } else { graph.with_constant(Opcode::Ushr, high, (shift - bits).into()) };
        }
        // This reciprocal has one bit more than a lane, which stands for the number itself.
        let high = graph.with_constant(Opcode::Umulhi, number, reciprocal(bits + divisor.ilog2() + 1) as i64);
        let rest = graph.operation(Opcode::Isub, &[number, high]);
        let half = graph.with_constant(Opcode::Ushr, rest, 1);
        let average = graph.operation(Opcode::Iadd, &[half, high]);
        graph.with_constant(Opcode::Ushr, average, divisor.ilog2().into())
    }
}
