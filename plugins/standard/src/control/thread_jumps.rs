//! Jump threading: where the way into a small block decides the branch that ends it, that way gets a copy of the block
//! which goes straight on.

use crate::support::branches::{edge_args, edge_taken, incoming, redirect};
use crate::support::heat::Heat;
use crate::support::values::*;
use gantry_plugin::condition::{Condition, Operand, leading_to};
use gantry_plugin::copies::can_copy;
use gantry_plugin::*;

const DEPTH: u32 = 5;
/// A block that a profile shows to be hot may be this many times as large.
const HOT_FACTOR: usize = 3;

pub fn pass() -> Pass {
    Pass::with_state("thread-jumps", "Skips branches whose outcome the path decides", |options| {
        let limit = options.int_option("size").max(0) as usize;
        move |f: &mut Function, _: &Module| run(f, limit)
    })
    .int_option("size", 6, "the most instructions to copy, besides the test and the branch")
    .parallel()
}

fn run(f: &mut Function, limit: usize) {
    f.remove_unreachable_blocks();
    let (dominators, heat) = (f.dominators(), Heat::of(f));
    // A way past a loop's header would be a second entry to the loop.
    let is_header = |block: Block| f.predecessors(block).any(|from| dominators.rank(from) >= dominators.rank(block));
    let candidates: Vec<Block> = dominators.order().iter().copied().filter(|&block| !is_header(block)).collect();
    let (mut threaded, most) = (0, f.size() + f.size() / 2 + 200);
    for block in candidates {
        let branch = f.terminator(block);
        let &[tested] = f.args(branch) else { continue };
        let limit = match heat.is_hot(block) {
            true => HOT_FACTOR * limit,
            false if heat.is_idle(block) => 0,
            false => limit,
        };
        let is_choice = matches!(f.opcode(branch), Opcode::Brif | Opcode::BrTable) && is_word(f.ty(tested));
        if !is_choice || f.incoming_count(block) < 2 || !is_small(f, block, limit) || !can_copy(f, block) {
            continue;
        }
        if f.size() > most {
            f.missed(branch, "no more jumps are threaded: the function's growth exceeds the budget");
            break;
        }
        let outcome = |edge: Edge| {
            Some((Path { f, block, edge, conditions: leading_to(f, edge) }.outcome(branch, tested)?, edge))
        };
        let mut decided: Vec<_> = incoming(f, block).into_iter().filter_map(outcome).collect();
        if decided.is_empty() {
            continue;
        }
        decided.sort_unstable();
        if let Some(frequencies) = heat.frequencies() {
            discount(f, frequencies, branch, &decided);
        }
        let mut copies = Copies::of(f, &[block]);
        for group in decided.chunk_by(|a, b| a.0 == b.0 && a.0.is_some()) {
            let copy = copies.add(f)[0];
            if let Some(index) = group[0].0 {
                // The test stays until the end, since other blocks may use the copy of its result.
                let (branch, taken) = (f.terminator(copy), f.edge(f.terminator(copy), index));
                let (to, args) = (f.edge_to(taken), edge_args(f, taken));
                f.rewrite(branch).jump(to, &args);
            }
            group.iter().for_each(|&(_, edge)| redirect(f, edge, copy));
        }
        f.remark(branch, format_args!("paths that skip this branch: {}", decided.len()));
        threaded += decided.len();
        copies.mend(f);
    }
    if threaded > 0 {
        f.remove_unreachable_blocks();
    }
    count(c"threaded", threaded);
}

/// Takes the paths that skip a branch out of its weights.
fn discount(f: &mut Function, frequencies: &Frequencies, branch: Inst, decided: &[(Option<usize>, Edge)]) {
    let mut remaining = frequencies.block(f.block_of(branch));
    for &(index, edge) in decided {
        let diverted = frequencies.edge(edge);
        if let Some(index) = index.filter(|_| diverted > 0.0 && remaining > 0.0) {
            f.divert(f.edge(branch, index), (diverted / remaining).min(1.0));
            remaining -= diverted;
        }
    }
}

fn is_small(f: &Function, block: Block, limit: usize) -> bool {
    let branch = f.terminator(block);
    f.edges(branch).len() < 300 && costs_at_most(f, block, limit + 1 + cost(f, branch))
}

/// One way into a block.
struct Path<'f> {
    f: &'f Function,
    block: Block,
    edge: Edge,
    conditions: Vec<Condition>,
}

impl Path<'_> {
    /// The index of the edge that the branch takes. An inner `None` leaves the branch open, but asks for a copy of it
    /// next to the comparison that it tests.
    fn outcome(&self, branch: Inst, tested: Value) -> Option<Option<usize>> {
        let f = self.f;
        let constant = match f.opcode(branch) {
            Opcode::Brif => self.truth(tested).map(i64::from),
            _ => self.range(tested, true, DEPTH).single(),
        };
        if let Some(constant) = constant {
            return Some(Some(f.edge_index(edge_taken(f, branch, constant))));
        }
        let passed = self.passed(tested).filter(|&passed| passed != tested && f.opcode(branch) == Opcode::Brif)?;
        let passed = unary(f, passed, Opcode::Uextend).unwrap_or(passed);
        let is_comparison = matches!(f.definition(passed).0.opcode, Opcode::Icmp | Opcode::Fcmp);
        (is_comparison && costs_at_most(f, self.block, 1)).then_some(None)
    }

    /// What a value is called before the edge, unless the block computes it.
    fn passed(&self, value: Value) -> Option<Value> {
        match self.f.param_of(value) {
            Some((block, index)) if block == self.block => Some(self.f.edge_args(self.edge)[index]),
            _ => (self.f.value_block(value) != self.block).then_some(value),
        }
    }

    fn truth(&self, tested: Value) -> Option<bool> {
        self.range(tested, true, DEPTH).truth().or_else(|| {
            let asked = match self.passed(tested) {
                Some(passed) => Condition::of(self.f, passed),
                None => self.before_edge(Condition::of(self.f, tested))?,
            };
            self.conditions.iter().find_map(|known| known.decides(asked))
        })
    }

    fn before_edge(&self, condition: Condition) -> Option<Condition> {
        let right = match condition.right {
            Operand::Value(value) => Operand::of(self.f, self.passed(value)?),
            constant => constant,
        };
        Some(Condition { left: self.passed(condition.left)?, right, ..condition })
    }

    /// `is_inside` says whether the value is meant as it is after the edge, rather than before it.
    fn range(&self, value: Value, is_inside: bool, depth: u32) -> Range {
        let (f, ty) = (self.f, self.f.ty(value));
        let (value, is_inside) = match self.passed(value) {
            Some(passed) if is_inside => (passed, false),
            _ => (value, is_inside),
        };
        let mut range = match f.def(value) {
            Some(def) if (depth > 0 || f.opcode(def) == Opcode::Iconst) && f.result(def) == value => {
                Range::of_result(f, def, |arg| {
                    self.range(arg, is_inside, if is_inside { depth - 1 } else { (depth - 1).min(2) })
                })
            }
            _ => Range::full(ty),
        };
        for condition in self.conditions.iter().filter(|condition| !is_inside && condition.left == value) {
            if let Operand::Constant(constant) = condition.right {
                range = range.given(ty, condition.code, Range::constant(ty, constant));
            }
        }
        range
    }
}
