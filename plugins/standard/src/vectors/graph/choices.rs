//! Choices between two values, and the operations that programs spell with them.

use super::{ALWAYS, Graph, Kind, NEVER, Node};
use gantry_plugin::fold::from_float;
use gantry_plugin::*;

/// How often a choice may be moved into the operands of its arms.
const MOST_MOVES: usize = 200;

impl Graph {
    pub fn select(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        if condition == ALWAYS || then == otherwise {
            return then;
        }
        if condition == NEVER {
            return otherwise;
        }
        let opposite = self.not(condition);
        let (then, otherwise) = (self.given(then, condition), self.given(otherwise, opposite));
        if then == otherwise {
            return then;
        }
        if let Some(extreme) = self.as_extreme(condition, then, otherwise) {
            return extreme;
        }
        if let Some(shared) = self.as_one_operation(condition, then, otherwise) {
            return shared;
        }
        let plain = self.node(Kind::Select, self.ty(then), &[condition, then, otherwise]);
        (self.as_clamp(plain))
            .or_else(|| self.as_difference(condition, then, otherwise))
            .or_else(|| self.as_one_choice(condition, then, otherwise))
            .or_else(|| self.as_one_choice(opposite, otherwise, then))
            .unwrap_or(plain)
    }

    /// A node without the choices that a condition settles.
    pub fn given(&mut self, mut node: Node, condition: Node) -> Node {
        while self.kind(node) == Kind::Select {
            let own = self.arg(node, 0);
            node = match self.and(condition, own) {
                NEVER => self.arg(node, 2),
                both if both == condition => self.arg(node, 1),
                _ => break,
            };
        }
        node
    }

    /// `p ? a + b : a + c` is `a + (p ? b : c)`, whose operands need no guard against exceptions.
    fn as_one_operation(&mut self, condition: Node, then: Node, otherwise: Node) -> Option<Node> {
        let Kind::Operation(opcode @ (Opcode::Fadd | Opcode::Fsub | Opcode::Fmul | Opcode::Fdiv)) = self.kind(then)
        else {
            return None;
        };
        let ((a, b), (c, d)) = (self.operands(then, opcode)?, self.operands(otherwise, opcode)?);
        let is_guarded = [a, b, c, d].iter().any(|&operand| self.kind(operand) == Kind::Select);
        if (!is_guarded && a != c && b != d) || self.moves == MOST_MOVES {
            return None;
        }
        self.moves += 1;
        let operands = [self.select(condition, a, c), self.select(condition, b, d)];
        Some(self.operation(opcode, &operands))
    }

    /// `p ? a : q ? a : b` is `p || q ? a : b`.
    fn as_one_choice(&mut self, condition: Node, then: Node, otherwise: Node) -> Option<Node> {
        if self.kind(otherwise) != Kind::Select {
            return None;
        }
        let [inner, a, b] = [0, 1, 2].map(|index| self.arg(otherwise, index));
        let (inner, other) = match then {
            _ if then == a => (inner, b),
            _ if then == b => (self.not(inner), a),
            _ => return None,
        };
        let either = self.or(condition, inner);
        Some(self.select(either, then, other))
    }

    /// The operands of a comparison of order, the one that it finds greater first, and whether it is signed.
    fn as_order(&self, condition: Node) -> Option<(Node, Node, bool)> {
        match self.as_comparison(condition)? {
            (IntCC::Eq | IntCC::Ne, ..) => None,
            (code, a, b) if code.holds(1, 0) => Some((a, b, code.is_signed())),
            (code, a, b) => Some((b, a, code.is_signed())),
        }
    }

    /// Whether a node is a number, or that number at another width.
    fn is_resized(&mut self, node: Node, number: Node, is_signed: bool) -> bool {
        let ty = self.ty(node);
        ty.is_int() && self.resize(number, ty, is_signed) == node
    }

    fn as_extreme(&mut self, condition: Node, then: Node, otherwise: Node) -> Option<Node> {
        let (greater, lesser, is_signed) = self.as_order(condition)?;
        let mut chooses =
            |a: Node, b: Node| self.is_resized(then, a, is_signed) && self.is_resized(otherwise, b, is_signed);
        let opcode = match (chooses(greater, lesser), chooses(lesser, greater), is_signed) {
            (true, _, true) => Opcode::Smax,
            (true, _, false) => Opcode::Umax,
            (_, true, true) => Opcode::Smin,
            (_, true, false) => Opcode::Umin,
            _ => return None,
        };
        let args = if self.number(greater).is_some() { [lesser, greater] } else { [greater, lesser] };
        let extreme = self.operation(opcode, &args);
        Some(self.resize(extreme, self.ty(then), is_signed))
    }

    /// `a > b ? a - b : b - a` and `a > b ? a - b : 0`.
    fn as_difference(&mut self, condition: Node, then: Node, otherwise: Node) -> Option<Node> {
        let (greater, lesser, is_signed) = self.as_order(condition)?;
        let (ty, is_zero) = (self.ty(greater), [then, otherwise].map(|arm| self.number(arm) == Some(0)));
        let mut subtracts = |node: Node, a: Node, b: Node| {
            let operands = self.operands(node, Opcode::Isub);
            operands.is_some_and(|(x, y)| self.is_resized(x, a, is_signed) && self.is_resized(y, b, is_signed))
        };
        let can_saturate = !is_signed && ty.bits() <= 16;
        let (kind, args) = match (subtracts(then, greater, lesser), subtracts(otherwise, lesser, greater)) {
            (true, true) => (Kind::Distance { is_signed }, [greater, lesser]),
            (true, _) if can_saturate && is_zero[1] => (Kind::Operation(Opcode::UsubSat), [greater, lesser]),
            (_, true) if can_saturate && is_zero[0] => (Kind::Operation(Opcode::UsubSat), [lesser, greater]),
            _ => return None,
        };
        let difference = self.node(kind, ty, &args);
        Some(self.resize(difference, self.ty(then), false))
    }

    /// The magnitude of an integer. That of a difference of bytes is a byte.
    pub fn magnitude(&mut self, node: Node) -> Node {
        let ty = self.ty(node);
        if let Some((a, b)) = self.operands(node, Opcode::Isub) {
            let readings = [false, true].map(|is_signed| (self.exact_type(&[a, b], is_signed), is_signed));
            let narrowest = readings.into_iter().min_by_key(|(narrow, _)| narrow.bits());
            if let Some((narrow, is_signed)) = narrowest.filter(|(narrow, _)| narrow.bits() < ty.bits().min(32)) {
                let args = [a, b].map(|arg| self.resize(arg, narrow, is_signed));
                let distance = self.node(Kind::Distance { is_signed }, narrow, &args);
                return self.resize(distance, ty, false);
            }
        }
        self.operation(Opcode::Iabs, &[node])
    }

    /// An operand that is zero, or one if it divides, wherever its operation would not have run. The operation then
    /// raises no floating-point exception there.
    pub fn guarded(&mut self, node: Node, condition: Node, divides: bool) -> Node {
        if !divides && self.is_zero_without(node, condition, 4) {
            return node;
        }
        let ty = self.ty(node);
        let harmless = self.constant(ty, if divides { from_float(ty, 1.0) } else { 0 });
        self.select(condition, node, harmless)
    }

    fn is_zero_without(&mut self, node: Node, condition: Node, depth: u32) -> bool {
        let args = self.args(node);
        match self.kind(node) {
            Kind::Constant(bits) => bits == 0,
            Kind::Select => self.number(args[2]) == Some(0) && self.implies(args[0], condition),
            Kind::Operation(Opcode::Fadd | Opcode::Fsub | Opcode::Fmul | Opcode::Fneg | Opcode::Fabs) if depth > 0 => {
                args.iter().all(|&arg| self.is_zero_without(arg, condition, depth - 1))
            }
            _ => false,
        }
    }
}
