//! The ranges of words, as a walk down the dominator tree finds them.

use super::condition;
use super::range::exact_bounds;
use super::values::*;
use crate::*;

/// How many of the latest relations are searched.
pub(super) const RELATIONS_SEARCHED: usize = 24;
/// A block with more incoming edges learns nothing from them.
const MOST_EDGES: usize = 16;

/// An interval for each word, narrowed by the branches that lead to the current block, and the comparisons between
/// values that those branches made. It is for a pass that edits instructions as it goes; [`Ranges`] is simpler.
///
/// For each block of [`Dominators::preorder`], call `enter`, then `visit` for each instruction, and then `leave`.
pub struct RangeWalk {
    known: Map<Value, Option<Range>>,
    /// For a parameter, how many edges have been seen to give it a value, and the range of those values.
    passed: Map<Value, (usize, Option<Range>)>,
    undo: Vec<(Value, Option<Range>)>,
    relations: Vec<Condition>,
    /// The current block and its dominators, each with the lengths that the two lists had before it.
    open: Vec<(Block, usize, usize)>,
}

impl RangeWalk {
    /// A walk that knows nothing yet.
    pub fn new(f: &Function) -> RangeWalk {
        let (known, passed) = (Map::new(f.value_count(), None), Map::new(f.value_count(), (0, None)));
        RangeWalk { known, passed, undo: Vec::new(), relations: Vec::new(), open: Vec::new() }
    }

    /// The range of a word in the current block.
    #[inline]
    pub fn range(&self, f: &Function, value: Value) -> Range {
        match f.int_constant(value) {
            Some(constant) => Range::constant(f.ty(value), constant),
            None => self.known[value].unwrap_or_else(|| Range::full(f.ty(value))),
        }
    }

    fn operand_range(&self, f: &Function, ty: Type, operand: Operand) -> Range {
        match operand {
            Operand::Value(value) => self.range(f, value),
            Operand::Constant(constant) => Range::constant(ty, constant),
        }
    }

    fn forget(&mut self, undo: usize, relations: usize) {
        for (value, range) in self.undo.drain(undo..).rev() {
            self.known[value] = range;
        }
        self.relations.truncate(relations);
    }

    fn assume_edge(&mut self, f: &Function, edge: Edge) {
        condition::on_edge(f, edge, &mut |condition| {
            for side in [Some(condition), condition.swapped()].into_iter().flatten() {
                let ty = f.ty(side.left);
                self.narrow(
                    f,
                    side.left,
                    self.range(f, side.left).given(ty, side.code, self.operand_range(f, ty, side.right)),
                );
            }
            if condition.code == IntCC::Ne || matches!(condition.right, Operand::Value(_)) {
                self.relations.push(condition);
            }
        });
    }

    /// Also narrows what the value was computed from, where that can be told from it.
    fn narrow(&mut self, f: &Function, mut value: Value, mut range: Range) {
        for _ in 0..3 {
            range = self.range(f, value).intersect(f.ty(value), range);
            self.undo.push((value, self.known[value].replace(range)));
            let (op, args) = f.definition(value);
            (value, range) = match (op.opcode, args) {
                (Opcode::Uextend, &[x]) => (x, Range::wrapping(f.ty(x), range.as_unsigned())),
                (Opcode::Sextend, &[x]) => (x, Range::wrapping(f.ty(x), range.as_signed())),
                (Opcode::Iadd, &[x, y]) => {
                    let Some(added) = f.int_constant(y) else { return };
                    let less = |bounds| {
                        Range::wrapping(op.ty, exact_bounds(Opcode::Isub, bounds, (added.into(), added.into())))
                    };
                    (x, less(range.as_signed()).intersect(op.ty, less(range.as_unsigned())))
                }
                _ => return,
            };
        }
    }

    /// Goes on to the next block in preorder, which comes after all that reach it by forward edges.
    pub fn enter(&mut self, f: &Function, block: Block, dominators: &Dominators) {
        while let Some((_, undo, relations)) = self.open.pop_if(|(outer, ..)| !dominators.dominates(*outer, block)) {
            self.forget(undo, relations);
        }
        self.open.push((block, self.undo.len(), self.relations.len()));
        let mut forward = f.incoming(block).filter(|&edge| !dominators.dominates(block, f.edge_from(edge)));
        if let (Some(edge), None) = (forward.next(), forward.next()) {
            self.assume_edge(f, edge);
        }
        for (index, &param) in f.params(block).iter().enumerate() {
            if let (seen, Some(range)) = self.passed[param] {
                self.known[param] = if seen == f.incoming_count(block) {
                    Some(range)
                } else {
                    self.counter_range(f, block, index, range, dominators)
                };
            }
        }
    }

    /// The range of a loop's parameter that starts within `start` and only counts up, or only down.
    fn counter_range(
        &self,
        f: &Function,
        header: Block,
        index: usize,
        start: Range,
        dominators: &Dominators,
    ) -> Option<Range> {
        let (param, ty) = (f.params(header)[index], f.ty(f.params(header)[index]));
        let back_edges = || f.incoming(header).filter(|&edge| dominators.dominates(header, f.edge_from(edge)));
        if self.passed[param].0 + back_edges().count() != f.incoming_count(header) {
            return None;
        }
        let mut range = start;
        for edge in back_edges() {
            let next = f.edge_args(edge)[index];
            let mut passed = if next == param { start } else { Range::of_value(f, next, 2) };
            if let Some((_, step)) = with_constant(f, next, Opcode::Iadd).filter(|&(from, _)| from == param)
                && value_flags(f, next).contains(InstFlags::NO_SIGNED_WRAP)
            {
                let (least, most) = Range::full(ty).as_signed();
                let onward = if step > 0 { (start.signed.0.into(), most) } else { (least, start.signed.1.into()) };
                // This holds by induction only if no other edge starts the count anew.
                if back_edges().all(|other| [next, param].contains(&f.edge_args(other)[index])) {
                    passed = Range::wrapping(ty, onward);
                }
            }
            for condition in condition::leading_to(f, edge) {
                let sides = [Some(condition), condition.swapped()].into_iter().flatten();
                for side in sides.filter(|side| side.left == next) {
                    // Only what is defined before the loop has a range yet.
                    passed = passed.given(ty, side.code, self.operand_range(f, ty, side.right));
                }
            }
            range = range.union(passed);
        }
        Some(range)
    }

    /// Notes the range of an instruction's first result, and gives it if that is a word which it computes from others.
    pub fn visit(&mut self, f: &Function, inst: Inst) -> Option<Range> {
        let op = f.op(inst);
        if !is_word(op.ty) || op.opcode.is_constant() || op.opcode.is_call() || op.opcode.address_index().is_some() {
            return None;
        }
        let result = f.result(inst);
        let mut range = Range::of_result(f, inst, |arg| self.range(f, arg));
        if op.opcode == Opcode::Icmp
            && is_word(f.ty(f.args(inst)[0]))
            && let Some(holds) = self.decide(f, Condition::of(f, result))
        {
            range = Range::constant(op.ty, holds.into());
        }
        self.known[result] = Some(range);
        Some(range)
    }

    /// Notes what the block's edges pass on.
    pub fn leave(&mut self, f: &Function, block: Block) {
        for edge in f.outgoing(block) {
            let to = f.edge_to(edge);
            if f.params(to).is_empty() || f.incoming_count(to) > MOST_EDGES {
                continue;
            }
            let marks = (self.undo.len(), self.relations.len());
            self.assume_edge(f, edge);
            for (&param, &arg) in f.params(to).iter().zip(f.edge_args(edge)).filter(|&(_, &arg)| is_word(f.ty(arg))) {
                let (range, (seen, so_far)) = (self.range(f, arg), self.passed[param]);
                self.passed[param] = (seen + 1, Some(so_far.map_or(range, |so_far| so_far.union(range))));
            }
            self.forget(marks.0, marks.1);
        }
    }

    /// Whether a word is nonzero in the current block, if that is known.
    pub fn truth(&self, f: &Function, tested: Value) -> Option<bool> {
        self.range(f, tested).truth().or_else(|| self.decide(f, Condition::of(f, tested)))
    }

    /// Whether a condition holds in the current block, if that is known.
    pub fn decide(&self, f: &Function, asked: Condition) -> Option<bool> {
        let right = self.operand_range(f, f.ty(asked.left), asked.right);
        let by_relation =
            || self.relations.iter().rev().take(RELATIONS_SEARCHED).find_map(|known| known.decides(asked));
        self.range(f, asked.left).compare(asked.code, right).or_else(by_relation)
    }

    /// The words that the edge into the current block narrowed, and the relations that it added.
    pub(super) fn learnt(&self) -> (impl Iterator<Item = Value>, &[Condition]) {
        let (_, undo, relations) = self.open.last().copied().unwrap_or_default();
        (self.undo[undo..].iter().map(|&(value, _)| value), &self.relations[relations..])
    }
}
