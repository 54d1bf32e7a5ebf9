//! Value range propagation.
//!
//! A walk down the dominator tree keeps an interval for each integer, narrowed by the branches that lead to the
//! current block, and the comparisons between pairs of values that those branches made. It decides comparisons and
//! branches, finds arithmetic that cannot wrap, and turns signed operations on numbers that are never negative into
//! unsigned ones.

use crate::support::branches::{edge_taken, keep_only};
use crate::support::condition::{self, Condition, Conditions, Operand};
use crate::support::range::{Range, exact_bounds};
use crate::support::values::*;
use gantry_plugin::*;

/// How many of the latest relations are searched.
const RELATIONS_SEARCHED: usize = 24;
/// A block with more incoming edges learns nothing from them.
const MOST_EDGES: usize = 16;

pub fn pass() -> Pass {
    Pass::with_state("ranges", "Uses what branches and arithmetic say about the bounds of integers", |options| {
        let extensions = options.bool_option("extensions");
        move |f: &mut Function, _: &Module| run(f, extensions)
    })
    .bool_option(
        "extensions",
        false,
        "also turn sign extensions into zero extensions, which hides indices from later passes",
    )
    .parallel()
}

fn run(f: &mut Function, extensions: bool) {
    let dominators = f.dominators();
    let mut walk = Walk {
        known: Map::new(f.value_count(), None),
        passed: Map::new(f.value_count(), (0, None)),
        undo: Vec::new(),
        relations: Vec::new(),
        extensions,
        improved: 0,
    };
    // Children are visited in reverse postorder, so a block comes after all that reach it by forward edges.
    let mut open: Vec<(Block, usize, usize)> = Vec::new();
    let mut decided = Vec::new();
    for block in dominators.preorder() {
        while let Some((_, undo, relations)) = open.pop_if(|(outer, ..)| !dominators.dominates(*outer, block)) {
            walk.forget(undo, relations);
        }
        open.push((block, walk.undo.len(), walk.relations.len()));
        walk.enter(f, block, &dominators);
        let mut cursor = f.first_inst(block);
        while let Some(inst) = cursor {
            cursor = f.next_inst(inst);
            walk.visit(f, inst);
        }
        decided.extend(walk.leave(f, block));
    }
    for &edge in &decided {
        f.remark(f.edge_branch(edge), "a branch always goes the same way here");
        keep_only(f, edge);
    }
    if !decided.is_empty() {
        f.remove_unreachable_blocks();
    }
    count(c"branches", decided.len());
    count(c"instructions", walk.improved);
}

struct Walk {
    known: Map<Value, Option<Range>>,
    /// For a parameter, how many edges have been seen to give it a value, and the range of those values.
    passed: Map<Value, (usize, Option<Range>)>,
    undo: Vec<(Value, Option<Range>)>,
    relations: Vec<Condition>,
    extensions: bool,
    improved: usize,
}

impl Walk {
    fn range(&self, f: &Function, value: Value) -> Range {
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
        let mut conditions = Conditions::new();
        condition::on_edge(f, edge, &mut conditions);
        for condition in conditions {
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
        }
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
                (Opcode::Iadd, &[x, y]) if let Some(added) = f.int_constant(y) => {
                    let less = |bounds| {
                        Range::wrapping(op.ty, exact_bounds(Opcode::Isub, bounds, (added.into(), added.into())))
                    };
                    (x, less(range.as_signed()).intersect(op.ty, less(range.as_unsigned())))
                }
                _ => return,
            };
        }
    }

    fn enter(&mut self, f: &Function, block: Block, dominators: &Dominators) {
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

    /// Notes what the block's edges pass on, and gives the edge that its branch must take.
    fn leave(&mut self, f: &mut Function, block: Block) -> Option<Edge> {
        let branch = f.terminator(block);
        for edge in f.edges(branch) {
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
        let tested = f.args(branch).first().copied().filter(|&tested| is_word(f.ty(tested)))?;
        match f.opcode(branch) {
            Opcode::Brif => Some(edge_taken(f, branch, self.truth(f, tested)?.into())),
            Opcode::BrTable => {
                let range = self.range(f, tested);
                if range.unsigned.1 + 1 < f.edges(branch).len() as u64
                    && !f.inst_flags(branch).contains(InstFlags::INDEX_IN_RANGE)
                {
                    f.set_inst_flags(branch, InstFlags::INDEX_IN_RANGE);
                }
                Some(edge_taken(f, branch, range.single()?))
            }
            _ => None,
        }
    }

    fn truth(&self, f: &Function, tested: Value) -> Option<bool> {
        self.range(f, tested).truth().or_else(|| self.decide(f, Condition::of(f, tested)))
    }

    fn decide(&self, f: &Function, asked: Condition) -> Option<bool> {
        let right = self.operand_range(f, f.ty(asked.left), asked.right);
        let by_relation =
            || self.relations.iter().rev().take(RELATIONS_SEARCHED).find_map(|known| known.decides(asked));
        self.range(f, asked.left).compare(asked.code, right).or_else(by_relation)
    }

    fn visit(&mut self, f: &mut Function, inst: Inst) {
        let op = f.op(inst);
        if !is_word(op.ty) || op.opcode.is_constant() || op.opcode.is_call() || op.opcode.address_index().is_some() {
            return;
        }
        let result = f.result(inst);
        let mut range = Range::of_result(f, inst, |arg| self.range(f, arg));
        let has_words = f.args(inst).iter().all(|&arg| is_word(f.ty(arg)));
        if op.opcode == Opcode::Icmp
            && has_words
            && let Some(holds) = self.decide(f, Condition::of(f, result))
        {
            range = Range::constant(op.ty, holds.into());
        }
        self.known[result] = Some(range);
        if !has_words || f.results(inst).len() > 1 {
            return;
        }
        if let Some(constant) = range.single() {
            f.rewrite(inst).iconst(op.ty, constant);
        } else if let Some(value) = self.equal_operand(f, inst) {
            f.replace_inst(inst, value);
        } else if let Some(opcode) = self.unsigned_form(f, inst) {
            f.set_op(inst, Op { opcode, ..op });
        } else {
            return self.mark_exact(f, inst);
        }
        f.remark(inst, "simplified an instruction by the ranges of its operands");
        self.improved += 1;
    }

    fn equal_operand(&self, f: &Function, inst: Inst) -> Option<Value> {
        let first_if = |code: IntCC, left: Value, right: Value| {
            self.decide(f, Condition { code, left, right: Operand::of(f, right) })
                .map(|holds| if holds { left } else { right })
        };
        match (f.opcode(inst), f.args(inst)) {
            (Opcode::Select, &[tested, a, b]) => Some(if self.truth(f, tested)? { a } else { b }),
            (Opcode::Smin, &[a, b]) => first_if(IntCC::Sle, a, b),
            (Opcode::Smax, &[a, b]) => first_if(IntCC::Sge, a, b),
            (Opcode::Umin, &[a, b]) => first_if(IntCC::Ule, a, b),
            (Opcode::Umax, &[a, b]) => first_if(IntCC::Uge, a, b),
            (Opcode::Urem, &[a, b]) => {
                let is_less = self.decide(f, Condition { code: IntCC::Ult, left: a, right: Operand::of(f, b) })?;
                is_less.then_some(a)
            }
            (Opcode::Iabs, &[a]) => self.range(f, a).is_non_negative().then_some(a),
            (Opcode::Band, &[a, b]) => {
                let kept = f.ty(a).zero_extend(f.int_constant(b)?);
                (crate::support::bits::fill_down(self.range(f, a).unsigned.1) & !kept == 0).then_some(a)
            }
            _ => None,
        }
    }

    fn unsigned_form(&self, f: &Function, inst: Inst) -> Option<Opcode> {
        let (opcode, operands) = match f.opcode(inst) {
            Opcode::Sdiv => (Opcode::Udiv, 2),
            Opcode::Srem => (Opcode::Urem, 2),
            Opcode::Sextend if self.extensions => (Opcode::Uextend, 1),
            _ => return None,
        };
        f.args(inst)[..operands].iter().all(|&arg| self.range(f, arg).is_non_negative()).then_some(opcode)
    }

    fn mark_exact(&self, f: &mut Function, inst: Inst) {
        let (op, &[a, b]) = (f.op(inst), f.args(inst)) else { return };
        if !matches!(op.opcode, Opcode::Iadd | Opcode::Isub | Opcode::Imul) {
            return;
        }
        let (a, b, full, mut flags) = (self.range(f, a), self.range(f, b), Range::full(op.ty), f.inst_flags(inst));
        let views = [
            (Range::as_signed as fn(Range) -> _, InstFlags::NO_SIGNED_WRAP),
            (Range::as_unsigned, InstFlags::NO_UNSIGNED_WRAP),
        ];
        for (view, flag) in views {
            let ((low, high), (least, most)) = (exact_bounds(op.opcode, view(a), view(b)), view(full));
            if least <= low && high <= most {
                flags |= flag;
            }
        }
        if flags != f.inst_flags(inst) {
            f.set_inst_flags(inst, flags);
        }
    }
}
