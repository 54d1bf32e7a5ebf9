//! Value range propagation.
//!
//! With what a [`RangeWalk`] knows, it decides comparisons and branches, finds arithmetic that cannot wrap, and turns
//! signed operations on numbers that are never negative into unsigned ones.

use crate::support::branches::{edge_taken, keep_only};
use crate::support::target::{Processor, processor};
use crate::support::values::*;
use gantry_plugin::range::exact_bounds;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::with_state("ranges", "Uses what branches and arithmetic say about the bounds of integers", |options| {
        let extensions = options.bool_option("extensions");
        // On RISC-V the sign is extended for nothing, and zeros take two instructions.
        move |f: &mut Function, _: &Module| run(f, extensions && processor(f) != Processor::Riscv64)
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
    let mut walk = Walk { known: RangeWalk::new(f), extensions, improved: 0 };
    let mut decided = Vec::new();
    for block in dominators.preorder() {
        walk.known.enter(f, block, &dominators);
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
    known: RangeWalk,
    extensions: bool,
    improved: usize,
}

impl Walk {
    /// Gives the edge that the block's branch must take.
    fn leave(&mut self, f: &mut Function, block: Block) -> Option<Edge> {
        self.known.leave(f, block);
        let branch = f.terminator(block);
        let tested = f.args(branch).first().copied().filter(|&tested| is_word(f.ty(tested)))?;
        match f.opcode(branch) {
            Opcode::Brif => Some(edge_taken(f, branch, self.known.truth(f, tested)?.into())),
            Opcode::BrTable => {
                let range = self.known.range(f, tested);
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

    fn visit(&mut self, f: &mut Function, inst: Inst) {
        let Some(range) = self.known.visit(f, inst) else { return };
        let (op, has_words) = (f.op(inst), f.args(inst).iter().all(|&arg| is_word(f.ty(arg))));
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
            self.known
                .decide(f, Condition { code, left, right: Operand::of(f, right) })
                .map(|holds| if holds { left } else { right })
        };
        match (f.opcode(inst), f.args(inst)) {
            (Opcode::Select, &[tested, a, b]) => Some(if self.known.truth(f, tested)? { a } else { b }),
            (Opcode::Smin, &[a, b]) => first_if(IntCC::Sle, a, b),
            (Opcode::Smax, &[a, b]) => first_if(IntCC::Sge, a, b),
            (Opcode::Umin, &[a, b]) => first_if(IntCC::Ule, a, b),
            (Opcode::Umax, &[a, b]) => first_if(IntCC::Uge, a, b),
            (Opcode::Urem, &[a, b]) => {
                let is_less =
                    self.known.decide(f, Condition { code: IntCC::Ult, left: a, right: Operand::of(f, b) })?;
                is_less.then_some(a)
            }
            (Opcode::Iabs, &[a]) => self.known.range(f, a).is_non_negative().then_some(a),
            (Opcode::Band, &[a, b]) => {
                let kept = f.ty(a).zero_extend(f.int_constant(b)?);
                (bits::fill_down(self.known.range(f, a).unsigned.1) & !kept == 0).then_some(a)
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
        f.args(inst)[..operands].iter().all(|&arg| self.known.range(f, arg).is_non_negative()).then_some(opcode)
    }

    fn mark_exact(&self, f: &mut Function, inst: Inst) {
        let (op, &[a, b]) = (f.op(inst), f.args(inst)) else { return };
        if !matches!(op.opcode, Opcode::Iadd | Opcode::Isub | Opcode::Imul) {
            return;
        }
        let (a, b, full, mut flags) =
            (self.known.range(f, a), self.known.range(f, b), Range::full(op.ty), f.inst_flags(inst));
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
