//! Sparse conditional constant propagation.
//!
//! It assumes that a block never runs and that a value is constant until it finds otherwise, and so finds the
//! constants that go round loops, which `simplify` cannot.

use crate::support::branches::{edge_taken, keep_only};
use crate::support::values::is_literal;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::function("sccp", "Propagates constants through branches and loops", run).parallel()
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Constant(i64),
    Varying,
}

struct Solver<'f> {
    f: &'f Function,
    states: Map<Value, State>,
    runs: Map<Block, bool>,
    is_taken: Map<Edge, bool>,
    new_blocks: Vec<Block>,
    changed_values: Vec<Value>,
}

fn run(f: &mut Function, _: &Module) {
    let (states, runs) = Solver::solve(f);
    let mut found = 0;
    for block in f.blocks().filter(|&block| runs[block]).collect::<Vec<_>>() {
        for index in 0..f.params(block).len() {
            let param = f.params(block)[index];
            if let (State::Constant(constant), Some(first)) = (states[param], f.first_inst(block))
                && f.use_count(param) > 0
            {
                let value = fold::build(f, first, f.ty(param), constant);
                f.replace_uses(param, value);
                f.remark(first, format_args!("a parameter of {block} is constant"));
                found += 1;
            }
        }
        let mut cursor = f.first_inst(block);
        while let Some(inst) = cursor {
            cursor = f.next_inst(inst);
            if let Some(constant) = states[f.result(inst)].constant().filter(|_| !is_literal(f.opcode(inst))) {
                let ty = f.op(inst).ty;
                f.rewrite(inst).constant_bits(ty, ty.zero_extend(constant).into());
                found += 1;
            }
        }
        let branch = f.terminator(block);
        if let &[tested] = f.args(branch)
            && f.opcode(branch).is_branch()
            && let Some(constant) = f.int_constant(tested).or(states[tested].constant())
        {
            f.remark(branch, "a branch always goes the same way");
            keep_only(f, edge_taken(f, branch, constant));
            found += 1;
        }
    }
    if found > 0 {
        f.remove_unreachable_blocks();
    }
    count(c"constants", found);
}

impl State {
    fn constant(self) -> Option<i64> {
        if let State::Constant(constant) = self { Some(constant) } else { None }
    }
}

impl Solver<'_> {
    fn solve(f: &Function) -> (Map<Value, State>, Map<Block, bool>) {
        let mut solver = Solver {
            f,
            states: Map::new(f.value_count(), State::Unseen),
            runs: Map::new(f.block_count(), false),
            is_taken: Map::new(f.edge_count(), false),
            new_blocks: vec![f.entry()],
            changed_values: Vec::new(),
        };
        f.params(f.entry()).iter().for_each(|&param| solver.states[param] = State::Varying);
        loop {
            if let Some(value) = solver.changed_values.pop() {
                f.uses(value).for_each(|at| solver.revisit(at));
            } else if let Some(block) = solver.new_blocks.pop() {
                if !std::mem::replace(&mut solver.runs[block], true) {
                    f.insts(block).for_each(|inst| solver.visit(inst));
                }
            } else {
                return (solver.states, solver.runs);
            }
        }
    }

    fn lower(&mut self, value: Value, state: State) {
        match self.states[value] {
            // Its users have not been visited either.
            State::Unseen => self.states[value] = state,
            old @ State::Constant(_) if old != state => {
                self.states[value] = State::Varying;
                self.changed_values.push(value);
            }
            _ => {}
        }
    }

    fn revisit(&mut self, at: Use) {
        let f = self.f;
        match f.use_edge(at) {
            Some(edge) if self.is_taken[edge] => self.lower(f.params(f.edge_to(edge))[f.use_index(at)], State::Varying),
            None if self.runs[f.block_of(f.user(at))] => self.visit(f.user(at)),
            _ => {}
        }
    }

    fn visit(&mut self, inst: Inst) {
        let (f, opcode) = (self.f, self.f.opcode(inst));
        let constant = |value: Value| self.states[value].constant();
        let result = match *f.args(inst) {
            [tested]
                if opcode.is_branch()
                    && let Some(constant) = constant(tested) =>
            {
                return self.take(edge_taken(f, inst, constant));
            }
            _ if opcode.is_branch() => return f.edges(inst).for_each(|edge| self.take(edge)),
            [] if is_literal(opcode) => fold::constant(f, f.result(inst)),
            [tested, a, b] if opcode == Opcode::Select => match constant(tested) {
                Some(truth) => constant(if truth != 0 { a } else { b }),
                None => constant(a).filter(|_| constant(a) == constant(b)),
            },
            [a, b]
                if matches!(opcode, Opcode::Band | Opcode::Imul) && [constant(a), constant(b)].contains(&Some(0)) =>
            {
                Some(0)
            }
            _ => fold::evaluate(f, inst, constant),
        };
        f.results(inst).for_each(|value| self.lower(value, result.map_or(State::Varying, State::Constant)));
    }

    fn take(&mut self, edge: Edge) {
        if !std::mem::replace(&mut self.is_taken[edge], true) {
            let (f, to) = (self.f, self.f.edge_to(edge));
            f.params(to).iter().zip(f.edge_args(edge)).for_each(|(&param, &arg)| self.lower(param, self.states[arg]));
            self.new_blocks.push(to);
        }
    }
}
