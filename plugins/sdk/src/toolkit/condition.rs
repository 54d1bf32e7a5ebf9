//! What taking an edge says about integers.

use super::bits::is_boolean;
use super::values::*;
use crate::*;

/// The right side of a [`Condition`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A value that is no `iconst`.
    Value(Value),
    /// A number, sign-extended.
    Constant(i64),
}

impl Operand {
    /// A value, or its number if it is an `iconst`.
    #[inline]
    pub fn of(f: &Function, value: Value) -> Operand {
        f.int_constant(value).map_or(Operand::Value(value), Operand::Constant)
    }
}

/// `left code right`, on words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    /// The comparison.
    pub code: IntCC,
    /// Its left side.
    pub left: Value,
    /// Its right side.
    pub right: Operand,
}

impl Condition {
    /// What it means for a word to be nonzero.
    #[inline]
    pub fn of(f: &Function, value: Value) -> Condition {
        match f.definition(value) {
            (op, &[left, right]) if op.opcode == Opcode::Icmp && is_word(f.ty(left)) => {
                Condition { code: op.int_cc(), left, right: Operand::of(f, right) }
            }
            _ => Condition { code: IntCC::Ne, left: value, right: Operand::Constant(0) },
        }
    }

    /// What holds when this does not.
    #[inline]
    pub fn inverse(self) -> Condition {
        Condition { code: self.code.inverse(), ..self }
    }

    /// The same with the operands exchanged, unless the right one is a constant.
    #[inline]
    pub fn swapped(self) -> Option<Condition> {
        let Operand::Value(left) = self.right else { return None };
        Some(Condition { code: self.code.swapped(), left, right: Operand::Value(self.left) })
    }

    /// Whether another comparison of the same operands holds, given that this one does.
    pub fn decides(self, other: Condition) -> Option<bool> {
        let other = if other.left == self.left { other } else { other.swapped()? };
        if (other.left, other.right) != (self.left, self.right) {
            return None;
        }
        let (known, asked) = (outcomes(self.code), outcomes(other.code));
        if known & !asked == 0 { Some(true) } else { (known & asked == 0).then_some(false) }
    }
}

/// The set of the five ways in which two words can be ordered, signed and unsigned, that satisfy a condition.
fn outcomes(code: IntCC) -> u8 {
    let samples = [(0, 0), (0, 1), (1, 0), (-1, 0), (0, -1)];
    samples.iter().enumerate().map(|(bit, &(a, b))| u8::from(code.holds(a, b)) << bit).sum()
}

/// Calls `found` with each condition that holds when an edge is taken.
pub fn on_edge(f: &Function, edge: Edge, found: &mut impl FnMut(Condition)) {
    let (branch, index) = (f.edge_branch(edge), f.edge_index(edge));
    match (f.opcode(branch), f.args(branch)) {
        (Opcode::Brif, &[tested]) if is_word(f.ty(tested)) => assume(f, tested, index == 0, 3, found),
        (Opcode::BrTable, &[left]) if index > 0 => {
            found(Condition { code: IntCC::Eq, left, right: Operand::Constant(index as i64 - 1) });
        }
        _ => {}
    }
}

fn assume(f: &Function, value: Value, truth: bool, depth: u32, found: &mut impl FnMut(Condition)) {
    let condition = Condition::of(f, value);
    found(if truth { condition } else { condition.inverse() });
    let parts = binary(f, value, if truth { Opcode::Band } else { Opcode::Bor });
    if let Some((a, b)) = parts.filter(|&(a, _)| depth > 0 && is_boolean(f, a)) {
        assume(f, a, truth, depth - 1, found);
        assume(f, b, truth, depth - 1, found);
    }
}

/// The edge into a block that has only one.
#[inline]
pub fn only_entry(f: &Function, block: Block) -> Option<Edge> {
    f.incoming(block).next().filter(|_| f.incoming_count(block) == 1)
}

/// The conditions of an edge and of the last few edges that every path to it takes.
pub fn leading_to(f: &Function, edge: Edge) -> Vec<Condition> {
    let mut conditions = Vec::new();
    let path = std::iter::successors(Some(edge), |&edge| only_entry(f, f.edge_from(edge)));
    path.take(6).for_each(|edge| on_edge(f, edge, &mut |condition| conditions.push(condition)));
    conditions
}

/// The value, least and most of two conditions that bound one value from both sides by constants.
pub fn interval(f: &Function, a: Condition, b: Condition) -> Option<(Value, i64, i64)> {
    if a.left != b.left || a.code.is_signed() != b.code.is_signed() {
        return None;
    }
    let ty = f.ty(a.left);
    let bounds = |condition: Condition| {
        let Operand::Constant(bound) = condition.right else { return None };
        let bound = if a.code.is_signed() { i128::from(bound) } else { ty.zero_extend(bound).into() };
        match condition.code {
            IntCC::Sge | IntCC::Uge => Some((Some(bound), None)),
            IntCC::Sgt | IntCC::Ugt => Some((Some(bound + 1), None)),
            IntCC::Sle | IntCC::Ule => Some((None, Some(bound))),
            IntCC::Slt | IntCC::Ult => Some((None, Some(bound - 1))),
            _ => None,
        }
    };
    let (first, second) = (bounds(a)?, bounds(b)?);
    let (low, high) = (first.0.xor(second.0)?, first.1.xor(second.1)?);
    (low <= high).then_some((a.left, low as i64, high as i64))
}
