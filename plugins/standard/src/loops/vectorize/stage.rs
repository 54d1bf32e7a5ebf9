//! The blocks that do some of a loop's iterations in rounds of one size. Nothing leads to them at first.
//!
//! ```text
//! setup(done, end, carried...) -> body* -> finish
//! ```

use super::plan::Plan;
use super::recipe::Recipe;
use super::roles::Role;
use super::schedule::Schedule;
use super::selection;
use crate::loops::simple_loop::SimpleLoop;
use crate::support::values::*;
use crate::vectors::emit::{Code, Emitter, Lane, Step, Stream};
use crate::vectors::graph::{Kind, Node};
use crate::vectors::{Outcome, UNSUPPORTED, totals};
use gantry_plugin::*;

pub struct Stage {
    pub factor: usize,
    pub setup: Block,
    /// The placeholder that ends the last block.
    pub finish: Inst,
    /// What the carried parameters are there. A search has instead a bit for each iteration that leaves the loop.
    pub results: Values,
    /// That of one round, and that of what comes before and after the rounds.
    pub cost: u32,
    pub overhead: u32,
    blocks: Vec<Block>,
}

/// All that stages are built from.
#[derive(Clone, Copy)]
pub struct Design<'a> {
    pub this_loop: &'a SimpleLoop<'a>,
    pub plan: &'a Plan,
    pub recipe: &'a Recipe,
    pub schedule: &'a Schedule,
}

/// Adds a block that ends in a placeholder, and gives that.
pub fn open_block(f: &mut Function, after: Block, position: Position) -> Inst {
    let block = f.add_block_after(after);
    f.at_end(block).with_facts(Facts { position, ..Facts::default() }).trap(Trap::Unreachable)
}

impl Stage {
    /// Unless it `repeats`, it does one round.
    pub fn build(f: &mut Function, design: Design, after: Block, factor: usize, repeats: bool) -> Outcome<Stage> {
        let position = f.facts(design.this_loop.place(f)).position;
        let setup = open_block(f, after, position);
        let body = open_block(f, f.block_of(setup), position);
        let finish = open_block(f, f.block_of(body), position);
        let mut blocks = [setup, body, finish].map(|end| f.block_of(end)).to_vec();
        let [first, end] = [(); 2].map(|()| f.add_param(blocks[0], Type::I64));
        let mut starts = Values::from_slice(f.edge_args(design.this_loop.entry));
        design.plan.carried().for_each(|index| starts[index] = f.add_param(blocks[0], f.ty(starts[index])));

        let mut code = Code::new(f, setup, body);
        let done = code.f.add_param(blocks[1], Type::I64);
        let done = code.varying(done);
        let streams: Vec<Stream> =
            design.plan.body.streams.iter().map(|address| stream(&mut code, address, design.plan.id, done)).collect();
        for (stream, &is_changed) in streams.iter().zip(&design.schedule.is_changed) {
            if matches!(stream.step, Step::Constant(0)) && !is_changed {
                code.fixed_pointers.insert(stream.pointer);
            }
        }
        let emitter = Emitter::new(
            code,
            &design.recipe.graph,
            (factor, design.recipe.width),
            &design.plan.body.locations,
            streams,
        );
        let next = Values::new();
        let mut round = Round {
            design,
            emitter,
            header: blocks[1],
            starts,
            done: first,
            first: Values::from_slice(&[first]),
            next,
        };
        let results = round.build(done, finish);

        let Round { emitter: Emitter { code, blocks: branches, hidden_cost, .. }, first, next, .. } = round;
        if let Ok(results) = &results {
            code.f.rewrite(setup).jump(blocks[1], &first);
            let goes_on = if repeats {
                code.f.before(body).icmp(IntCC::Ne, next[0], end)
            } else {
                code.f.before(body).iconst(Type::I8, 0)
            };
            code.f.rewrite(body).brif(goes_on, (blocks[1], &next), (blocks[2], &[]));
            // This use keeps the results while what is unused goes.
            code.f.rewrite(finish).inst(Opcode::Return, results);
        }
        let insts = code.finish();
        blocks.extend(branches);
        let total = |is_in: &dyn Fn(Block) -> bool| -> Outcome<u32> {
            insts
                .iter()
                .filter(|&&inst| is_in(f.block_of(inst)))
                .map(|&inst| costs::time_cost(f, inst).ok_or(UNSUPPORTED))
                .sum()
        };
        let is_outside = |block: Block| block == blocks[0] || block == blocks[2];
        let costs = results.and_then(|results| Ok((results, total(&|block| !is_outside(block))?, total(&is_outside)?)));
        let (results, cost, overhead) =
            costs.inspect_err(|_| blocks.iter().for_each(|&block| f.remove_block(block)))?;
        let addressing = design.plan.body.streams.len() as u32;
        let cost = (cost + hidden_cost + 1).saturating_sub(addressing).max(1);
        Ok(Stage { factor, setup: blocks[0], finish, results, cost, overhead, blocks })
    }

    pub fn remove(self, f: &mut Function) {
        self.blocks.into_iter().for_each(|block| f.remove_block(block));
    }
}

fn stream(code: &mut Code, address: &Sum, id: Loop, done: Value) -> Stream {
    let (start, stride) = (code.f.before(code.setup).sum(&address.start()), address.stride(id));
    let step = stride.constant().map_or_else(|| Step::Variable(code.f.before(code.setup).sum(&stride)), Step::Constant);
    let travel = match step {
        Step::Constant(0) => return Stream { pointer: start, step },
        Step::Constant(step) => code.with_number(Opcode::Imul, done, step),
        Step::Variable(step) => code.op(Opcode::Imul, &[done, step]),
    };
    let pointer = code.op(Opcode::Iadd, &[start, travel]);
    // Addresses are scaled or stepped for nothing, so only one of these instructions is left to be counted.
    code.added.retain(|&inst| code.f.result(inst) != travel);
    Stream { pointer, step }
}

struct Round<'a> {
    design: Design<'a>,
    emitter: Emitter<'a>,
    header: Block,
    /// What each parameter is when the stage starts; for a counter, when the loop does.
    starts: Values,
    /// How many iterations came before the stage.
    done: Value,
    /// The arguments of the first round, and of the next one.
    first: Values,
    next: Values,
}

impl Round<'_> {
    /// Adds a parameter to the body. The next values are given in the same order.
    fn carry(&mut self, first: Value) -> Value {
        let code = &mut self.emitter.code;
        let param = code.f.add_param(self.header, code.ty(first));
        self.first.push(first);
        code.varying(param)
    }

    fn build(&mut self, done: Value, finish: Inst) -> Outcome<Values> {
        let Design { plan, recipe, schedule, .. } = self.design;
        let (graph, factor) = (&recipe.graph, self.emitter.factor);
        self.next.push(self.emitter.code.with_number(Opcode::Iadd, done, factor as i64));
        let counters: Vec<[Value; 2]> = recipe.nodes.iter().filter_map(|&node| self.counter(node)).collect();
        let carried: Vec<(Node, usize)> = (recipe.nodes.iter())
            .filter_map(|&node| if let Kind::Carried(index) = graph.kind(node) { Some((node, index)) } else { None })
            .collect();
        let mut awaited = Vec::new();
        for (node, index) in carried {
            awaited.push(self.parameter(node, index)?);
        }
        self.emitter.forwards_stores = schedule.stays_in_streams;
        for (store, loads) in &schedule.steps {
            self.emitter.store(&recipe.stores[*store], loads)?;
        }
        for (next, count) in awaited {
            let parts = self.emitter.parts(next, 1)?;
            self.next.extend_from_slice(&parts[parts.len() - count..]);
        }
        let (mut results, mut partials) = (self.starts.clone(), Vec::new());
        let joint = recipe.joint.as_ref().map(|addends| self.joint_totals(addends)).transpose()?;
        for index in plan.carried().filter(|_| joint.is_none()) {
            match (&plan.roles[index], recipe.nexts[index]) {
                (Role::Total(total), _) if total.is_ordered => {
                    let earlier = self.carry(self.starts[index]);
                    results[index] = totals::in_order(&mut self.emitter, &recipe.addends[index], earlier)?;
                    self.next.push(results[index]);
                }
                (_, Some(next)) => drop(self.emitter.parts(next, 1)?),
                _ => partials.extend(self.total(index)?.into_iter().map(|partial| (index, partial))),
            }
        }
        let leaves = recipe.leaves.map(|mask| self.emitter.parts(mask, 1)).transpose()?;
        // The counters move last, so that each needs only one register.
        let moved: Values = counters.iter().map(|terms| self.emitter.code.op(Opcode::Iadd, terms)).collect();
        self.next.insert_from_slice(1, &moved);

        (self.emitter.code.setup, self.emitter.code.at) = (finish, finish);
        if let Some(masks) = leaves {
            return super::search::bits(&mut self.emitter, &masks).map(|bits| Values::from_slice(&[bits]));
        }
        for (index, lane) in plan.carried().zip(joint.into_iter().flatten()) {
            results[index] = self.emitter.code.extract(lane);
        }
        for (index, partial) in partials {
            results[index] = partial.fold(&mut self.emitter.code, results[index]);
        }
        for index in plan.carried().filter(|&index| matches!(plan.roles[index], Role::Previous)) {
            let last = self.emitter.lane(recipe.nexts[index].ok_or(UNSUPPORTED)?, 1, factor - 1)?;
            results[index] = self.emitter.code.extract(last);
        }
        selection::fold(&mut self.emitter, plan, recipe, &mut results)?;
        Ok(plan.carried().map(|index| results[index]).collect())
    }

    /// Adds the vectors of a counter, and gives the terms of its next value.
    fn counter(&mut self, node: Node) -> Option<[Value; 2]> {
        let (graph, one) = (self.emitter.graph, Sum::from(1));
        let Kind::Counter(index) = graph.kind(node) else { return None };
        let (lane, factor) = (graph.ty(node), self.emitter.factor);
        let (layout, code) = (self.emitter.layout(lane, 1), &mut self.emitter.code);
        let (start, step) = match self.design.plan.roles.get(index) {
            Some(Role::Counter(step)) => (code.scalar(self.starts[index], lane), step),
            _ => (code.iconst(lane, 1), &one),
        };
        let scalar_step = code.f.before(code.setup).sum(step);
        let [scalar_step, done] = [scalar_step, self.done].map(|value| code.resize(value, lane, false));
        let travel = code.op(Opcode::Imul, &[done, scalar_step]);
        let now = code.op(Opcode::Iadd, &[start, travel]);
        let steps = |code: &mut Code, count: &dyn Fn(usize) -> usize| match step.constant() {
            Some(step) => code.constant(layout.ty, |index| step.wrapping_mul(count(index) as i64)),
            None => {
                let factors =
                    [code.splat(layout.ty, scalar_step), code.constant(layout.ty, |index| count(index) as i64)];
                code.op(Opcode::Imul, &factors)
            }
        };
        let terms = [code.splat(layout.ty, now), steps(code, &|index| index)];
        let first = code.op(Opcode::Iadd, &terms);
        let mut parts = vec![self.carry(first)];
        for count in (layout.lanes..factor).step_by(layout.lanes) {
            let ahead = steps(&mut self.emitter.code, &|_| count);
            parts.push(self.emitter.code.op(Opcode::Iadd, &[parts[0], ahead]));
        }
        self.emitter.define(node, &parts);
        Some([parts[0], steps(&mut self.emitter.code, &|_| factor)])
    }

    /// Adds the vectors of a parameter, and gives its next value and how many of the last parts of that it takes.
    fn parameter(&mut self, node: Node, index: usize) -> Outcome<(Node, usize)> {
        let next = self.design.recipe.nexts[index].ok_or(UNSUPPORTED)?;
        let (layout, code) = (self.emitter.layout(self.emitter.graph.ty(node), 1), &mut self.emitter.code);
        let start = self.starts.get(index).copied().unwrap_or_else(|| code.iconst(layout.ty.lane(), 0));
        let first = code.splat(layout.ty, start);
        if let Some(Role::Previous) = self.design.plan.roles.get(index) {
            let earlier = self.carry(first);
            self.emitter.recurrences.insert(node, (next, earlier));
            return Ok((next, 1));
        }
        let parts: Values = (0..layout.parts).map(|_| self.carry(first)).collect();
        self.emitter.define(node, &parts);
        Ok((next, layout.parts))
    }

    /// Gives the lane of each total.
    fn joint_totals(&mut self, addends: &[totals::Addend]) -> Outcome<Vec<Lane>> {
        let starts: Values = self.design.plan.carried().map(|index| self.starts[index]).collect();
        let layout = self.emitter.layout(self.emitter.code.ty(starts[0]), starts.len());
        let mut lanes = Vec::new();
        for (index, starts) in starts.chunks(layout.lanes).enumerate() {
            let first = self.emitter.code.gather(layout.ty, starts);
            let earlier = self.carry(first);
            let next = totals::jointly(&mut self.emitter, addends, index, earlier)?;
            self.next.push(next);
            lanes.extend((0..layout.lanes).map(|lane| (next, lane)));
        }
        Ok(lanes)
    }

    fn total(&mut self, index: usize) -> Outcome<Vec<totals::Partial>> {
        let mut partials = totals::of_round(&mut self.emitter, &self.design.recipe.addends[index])?;
        for partial in &mut partials {
            let code = &mut self.emitter.code;
            let earlier = code.f.add_param(self.header, code.ty(partial.vector));
            let earlier = code.varying(earlier);
            self.first.push(partial.accumulate(code, earlier));
            self.next.push(partial.vector);
        }
        Ok(partials)
    }
}
