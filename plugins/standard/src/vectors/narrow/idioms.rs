//! The operations that vectors have for pixels and samples: saturation, averages and widening products.

use super::{Narrower, holding, narrower, wider};
use crate::vectors::graph::{Kind, Node, limits};
use gantry_plugin::*;

impl Narrower<'_> {
    /// Whether some integers are at hand in lanes of a type that holds them.
    pub fn are_within(&mut self, nodes: &[Node], ty: Type, is_signed: bool) -> bool {
        nodes.iter().all(|&node| self.graph.fits(node, ty, is_signed) && self.home(&[node], ty) == ty)
    }

    /// A number that is clamped to just what `ty` holds.
    pub(super) fn saturated(&mut self, node: Node, ty: Type) -> Option<Node> {
        if ty.bits() >= self.graph.ty(node).bits().min(32) {
            return None;
        }
        let (number, clamped) = self.without_bounds(node)?;
        let (low, high) = self.graph.bounds(number, true);
        let saturates = |&is_signed: &bool| {
            let (least, most) = limits(ty, is_signed);
            clamped == (low.clamp(least, most), high.clamp(least, most))
        };
        let is_signed = [false, true].into_iter().find(saturates)?;
        if let Some(sum) = self.saturated_sum(number, ty, is_signed) {
            return Some(sum);
        }
        let mut lane = self.home(&[number], self.graph.exact_type(&[number], true));
        if lane == Type::I64
            || lane.bits() <= ty.bits()
            || !(is_signed || self.can_saturate_unsigned(holding(2 * ty.bits())))
        {
            return None;
        }
        let mut result = self.exactly(number, lane);
        while lane != ty {
            lane = holding(lane.bits() / 2);
            result = self.graph.node(Kind::Saturate { is_signed: is_signed || lane != ty }, lane, &[result]);
        }
        Some(result)
    }

    /// The number within some minima and maxima with constants, and the bounds that they leave it.
    fn without_bounds(&self, node: Node) -> Option<(Node, (i128, i128))> {
        let Kind::Operation(opcode @ (Opcode::Smin | Opcode::Smax | Opcode::Umin)) = self.graph.kind(node) else {
            return None;
        };
        let (inner, bound) = (self.graph.arg(node, 0), i128::from(self.graph.number(self.graph.arg(node, 1))?));
        let (number, (low, high)) = self.without_bounds(inner).unwrap_or((inner, self.graph.bounds(inner, true)));
        match opcode {
            Opcode::Smax => Some((number, (low.max(bound), high.max(bound)))),
            Opcode::Umin if low < 0 || bound < 0 => None,
            _ => Some((number, (low.min(bound), high.min(bound)))),
        }
    }

    fn saturated_sum(&mut self, number: Node, ty: Type, is_signed: bool) -> Option<Node> {
        let Kind::Operation(opcode @ (Opcode::Iadd | Opcode::Isub)) = self.graph.kind(number) else { return None };
        let (mut args, mut adds) = (self.graph.args(number), opcode == Opcode::Iadd);
        if let Some(negative) = self.graph.number(args[1]).filter(|&constant| constant < 0 && !is_signed) {
            (args[1], adds) = (self.graph.constant(self.graph.ty(number), negative.wrapping_neg()), !adds);
        }
        if !self.are_within(&args, ty, is_signed) {
            return None;
        }
        let opcode = match (adds, is_signed) {
            (true, true) => Opcode::SaddSat,
            (true, false) => Opcode::UaddSat,
            (false, true) => Opcode::SsubSat,
            (false, false) => Opcode::UsubSat,
        };
        let args = self.each_exactly(&args, ty);
        Some(self.graph.operation(opcode, &args))
    }

    /// An average, or the high half of a product.
    pub(super) fn shifted_idiom(&mut self, opcode: Opcode, number: Node, amount: i64, ty: Type) -> Option<Node> {
        if amount == 1 {
            let average = self.average(number)?;
            return Some(self.at_least(average, ty, false));
        }
        if let Some(product) = self.fixed_point_product(number, amount, ty) {
            return Some(product);
        }
        let (a, b) = self.graph.operands(number, Opcode::Imul)?;
        if self.graph.ty(number) != Type::I32 || amount < 16 {
            return None;
        }
        let sees_sign = i64::from(ty.bits()) + amount > 32 && !self.graph.range(number).is_non_negative();
        let is_signed = [true, false].into_iter().find(|&is_signed| self.are_within(&[a, b], Type::I16, is_signed))?;
        let args = self.each_exactly(&[a, b], Type::I16);
        let high = self.graph.operation(if is_signed { Opcode::Smulhi } else { Opcode::Umulhi }, &args);
        let shifted = if amount == 16 { high } else { self.graph.with_constant(opcode, high, amount - 16) };
        Some(self.at_least(shifted, ty, sees_sign && opcode == Opcode::Sshr))
    }

    /// Sixteen bits from the middle of a product, rounded or not, put together from its two halves.
    fn fixed_point_product(&mut self, number: Node, amount: i64, ty: Type) -> Option<Node> {
        if ty != Type::I16 || self.graph.ty(number) != Type::I32 || !(2..=16).contains(&amount) {
            return None;
        }
        let sum = self.graph.operands(number, Opcode::Iadd);
        let rounded = sum.filter(|&(_, half)| self.graph.number(half) == Some(1 << (amount - 1))).map(|sum| sum.0);
        let (a, b) = self.graph.operands(rounded.unwrap_or(number), Opcode::Imul)?;
        let is_short = [true, false].into_iter().any(|is_signed| self.graph.fits(number, ty, is_signed));
        if is_short || (amount == 16 && rounded.is_none()) || self.cost(Opcode::Smulhi.into(), ty) != Some(1) {
            return None;
        }
        let is_signed = [true, false].into_iter().find(|&is_signed| self.are_within(&[a, b], ty, is_signed))?;
        let (args, graph) = (self.each_exactly(&[a, b], ty), &mut *self.graph);
        let high = graph.operation(if is_signed { Opcode::Smulhi } else { Opcode::Umulhi }, &args);
        let high = graph.with_constant(Opcode::Ishl, high, 16 - amount);
        let low = graph.operation(Opcode::Imul, &args);
        let mut low = graph.with_constant(Opcode::Ushr, low, amount - i64::from(rounded.is_some()));
        if rounded.is_some() {
            low = graph.with_constant(Opcode::AvgRound, low, 0);
        }
        Some(graph.operation(Opcode::Iadd, &[high, low]))
    }

    /// Half the sum of two unsigned numbers, rounded up if the sum includes a one.
    fn average(&mut self, sum: Node) -> Option<Node> {
        let (a, b) = self.graph.operands(sum, Opcode::Iadd)?;
        let split = |node: Node| self.graph.operands(node, Opcode::Iadd).map_or(vec![node], |(x, y)| vec![x, y]);
        let mut terms = [split(a), split(b)].concat();
        let one = terms.iter().position(|&term| self.graph.number(term) == Some(1)).filter(|_| terms.len() == 3);
        let rounds_up = one.map(|index| terms.remove(index)).is_some();
        let lane = self.graph.exact_type(&terms, false);
        let has_room = lane.bits() < self.graph.ty(sum).bits().min(32);
        if terms.len() != 2 || !has_room || !self.are_within(&terms, lane, false) {
            return None;
        }
        let terms = self.each_exactly(&terms, lane);
        let average = self.graph.operation(Opcode::AvgRound, &terms);
        if rounds_up {
            return Some(average);
        }
        let differences = self.graph.operation(Opcode::Bxor, &terms);
        let is_odd = self.graph.with_constant(Opcode::Band, differences, 1);
        Some(self.graph.operation(Opcode::Isub, &[average, is_odd]))
    }

    pub(super) fn multiply(&mut self, node: Node, ty: Type) -> Node {
        let (own, args) = (self.graph.ty(node), self.graph.args(node));
        if own == Type::I8 {
            let wide = [args[0], args[1]].map(|arg| self.graph.resize(arg, Type::I16, false));
            let product = self.graph.operation(Opcode::Imul, &wide);
            return self.low_bits(product, Type::I16);
        }
        if ty == Type::I64 {
            let sign = [true, false].into_iter().find(|&is_signed| self.graph.fits(node, Type::I32, is_signed));
            if let Some(is_signed) = sign.filter(|_| self.home(&args, Type::I32) == Type::I32) {
                let product = self.exactly(node, Type::I32);
                return self.resize(product, ty, is_signed);
            }
        }
        let lane = self.home(&args, narrower(wider(ty, Type::I16), own));
        let lane = if lane == Type::I64 { wider(ty, Type::I32) } else { lane };
        if let Some(product) = self.multiply_halves(&args, lane) {
            return product;
        }
        let args = self.each_exactly(&args, lane);
        self.graph.operation(Opcode::Imul, &args)
    }

    /// A product of numbers that fill only half their lanes, where the target does that faster.
    fn multiply_halves(&mut self, args: &[Node], lane: Type) -> Option<Node> {
        let all_fit = |ty: Type, is_signed: bool| args.iter().all(|&arg| self.graph.fits(arg, ty, is_signed));
        let (intrinsic, operand) = match lane {
            Type::I64 if all_fit(Type::I32, false) => (Intrinsic::MultiplyHalvesUnsigned, lane),
            Type::I64 if all_fit(Type::I32, true) => (Intrinsic::MultiplyHalvesSigned, lane),
            Type::I32 if all_fit(Type::I16, true) => (Intrinsic::DotProduct, Type::I16),
            _ => return None,
        };
        if self.intrinsic_cost(intrinsic, lane, operand)? >= self.cost(Opcode::Imul.into(), lane).unwrap_or(u32::MAX) {
            return None;
        }
        let mut factors = self.each_exactly(args, lane);
        // A dot product adds that of the high halves, so one of those must be zero.
        if lane == Type::I32 && !args.iter().any(|&arg| self.graph.range(arg).is_non_negative()) {
            let index = usize::from(!self.graph.is_uniform(args[0]));
            factors[index] = if self.home(&[args[index]], Type::I16) == Type::I16 {
                let half = self.exactly(args[index], Type::I16);
                self.resize(half, lane, false)
            } else {
                self.graph.with_constant(Opcode::Band, factors[index], 0xffff)
            };
        }
        Some(self.graph.node(Kind::Product(intrinsic), lane, &factors))
    }
}
