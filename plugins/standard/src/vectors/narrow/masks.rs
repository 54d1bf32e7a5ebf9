//! Conditions as masks, and choices by them.

use super::{Narrower, narrower};
use crate::support::values::int_like;
use crate::vectors::graph::{ALWAYS, Kind, NEVER, Node};
use gantry_plugin::*;

/// All ones in the lanes where a condition holds, or where it does not.
#[derive(Clone, Copy)]
pub struct Mask {
    node: Node,
    is_inverted: bool,
}

impl std::ops::Not for Mask {
    type Output = Mask;

    fn not(self) -> Mask {
        Mask { is_inverted: !self.is_inverted, ..self }
    }
}

impl Narrower<'_> {
    /// All ones where a condition holds, in lanes of a type's size.
    pub fn mask_for(&mut self, condition: Node, ty: Type) -> Node {
        let Mask { node, is_inverted } = self.mask(condition);
        let node = self.resize(node, int_like(ty), true);
        if is_inverted { self.graph.operation(Opcode::Bnot, &[node]) } else { node }
    }

    /// The same in the lanes that its comparisons have.
    pub fn natural_mask(&mut self, condition: Node) -> Node {
        let node = self.mask(condition).node;
        self.mask_for(condition, self.graph.ty(node))
    }

    fn mask(&mut self, condition: Node) -> Mask {
        if let Some(&known) = self.masks.get(&condition) {
            return known;
        }
        let [test, then, otherwise] = self.graph.args(condition)[..] else {
            return Mask { node: condition, is_inverted: false };
        };
        let test = self.comparison(test);
        let mut arm = |taken: Mask, rest: Node| match rest {
            NEVER => None,
            ALWAYS => Some(taken),
            _ => {
                let rest = self.mask(rest);
                let is_implied = then == ALWAYS || otherwise == ALWAYS;
                Some(if is_implied { rest } else { self.both(taken, rest) })
            }
        };
        let mask = match (arm(test, then), arm(!test, otherwise)) {
            (Some(a), Some(b)) => !self.both(!a, !b),
            (a, b) => a.or(b).expect("the arms of a branch differ"),
        };
        self.masks.insert(condition, mask);
        mask
    }

    fn both(&mut self, a: Mask, b: Mask) -> Mask {
        let (own, other) = (self.graph.ty(a.node), self.graph.ty(b.node));
        let ty = match (self.graph.is_uniform(a.node), self.graph.is_uniform(b.node)) {
            (true, false) => other,
            (false, true) => own,
            _ => narrower(own, other),
        };
        let [x, y] = [a, b].map(|mask| self.resize(mask.node, ty, true));
        let node = match (a.is_inverted, b.is_inverted) {
            (false, false) => self.graph.operation(Opcode::Band, &[x, y]),
            (false, true) => self.cleared(x, y),
            (true, false) => self.cleared(y, x),
            (true, true) => self.graph.operation(Opcode::Bor, &[x, y]),
        };
        Mask { node, is_inverted: a.is_inverted && b.is_inverted }
    }

    fn cleared(&mut self, node: Node, mask: Node) -> Node {
        let kept = self.graph.operation(Opcode::Bnot, &[mask]);
        self.graph.operation(Opcode::Band, &[node, kept])
    }

    fn comparison(&mut self, test: Node) -> Mask {
        let Kind::Compare(code) = self.graph.kind(test) else {
            return Mask { node: self.unchanged(test), is_inverted: false };
        };
        let args = self.graph.args(test);
        // Equality survives any reading under which both operands fit.
        let prefers_signed = self.graph.exact_type(&args, true).bits() <= self.graph.exact_type(&args, false).bits();
        let is_signed = if code == IntCC::Eq { prefers_signed } else { code.is_signed() };
        let compare = |reading: bool| Op { code: recoded(code, reading).0.0, ..Opcode::Icmp.into() };
        let (home, is_signed) = self.ordered_lanes(&args, is_signed, compare);
        let (code, is_inverted) = recoded(code, is_signed);
        let args = self.each_exactly(&args, home);
        Mask { node: self.graph.node(Kind::Compare(code), home, &args), is_inverted }
    }

    pub(super) fn select(&mut self, args: &[Node], ty: Type) -> Node {
        let Mask { node: mask, is_inverted } = self.mask(args[0]);
        let arms = if is_inverted { [args[2], args[1]] } else { [args[1], args[2]] };
        let are_uniform = arms.iter().all(|&arm| self.graph.is_uniform(arm));
        let mask_lane = self.graph.ty(mask);
        let follows_mask = are_uniform && ty.is_int() && mask_lane.bits() > ty.bits() && !self.graph.is_uniform(mask);
        let lane = if follows_mask { narrower(mask_lane, self.graph.ty(arms[0])) } else { ty };
        let arms = self.together(&arms, lane);
        let (then, otherwise, lane) = (arms[0], arms[1], self.graph.ty(arms[0]));
        let mask = self.resize(mask, int_like(lane), true);
        if let Kind::CompareFloats(code @ (FloatCC::Lt | FloatCC::Gt)) = self.graph.kind(mask) {
            // These are minima and maxima, which take the first operand if the comparison holds.
            let compared = self.graph.args(mask);
            let code = if compared[..] == [otherwise, then] { code.swapped() } else { code };
            if compared.contains(&then) && compared.contains(&otherwise) {
                let mask = self.graph.node(Kind::CompareFloats(code), int_like(lane), &arms);
                return self.graph.node(Kind::Select, lane, &[mask, then, otherwise]);
            }
        }
        let bits = if lane.is_int() { mask } else { self.graph.node(Kind::Operation(Opcode::Bitcast), lane, &[mask]) };
        let added = |sum: Node, base: Node| self.graph.operands(sum, Opcode::Iadd).filter(|terms| terms.0 == base);
        match (self.graph.number(then), self.graph.number(otherwise), added(then, otherwise)) {
            (Some(-1), Some(0), _) => bits,
            (_, Some(0), _) => self.graph.operation(Opcode::Band, &[then, bits]),
            (Some(0), ..) => self.cleared(otherwise, bits),
            (Some(-1), ..) => self.graph.operation(Opcode::Bor, &[otherwise, bits]),
            (.., Some((base, term))) => {
                let term = self.graph.operation(Opcode::Band, &[term, bits]);
                self.graph.operation(Opcode::Iadd, &[base, term])
            }
            _ => self.graph.node(Kind::Select, lane, &[mask, then, otherwise]),
        }
    }
}

/// The signed or unsigned comparison that does the work of one, and whether its result is the opposite.
fn recoded(code: IntCC, is_signed: bool) -> (IntCC, bool) {
    match (code, is_signed) {
        (IntCC::Sgt, false) => (IntCC::Ule, true),
        (IntCC::Slt, false) => (IntCC::Uge, true),
        (IntCC::Ule, true) => (IntCC::Sgt, true),
        (IntCC::Uge, true) => (IntCC::Slt, true),
        _ => (code, false),
    }
}
