//! Moves a nest's outer loop to the inside: each block that has work to do gets a loop of its own over the outer
//! iterations. So the nest need not be perfect. A value that one block leaves to another, or that an inner loop carries,
//! waits in a row on the stack, and the outer iterations go in strips as long as those rows.
//!
//! ```text
//! for j { s = 0; for k { s += a[k][j] } b[j] = s }
//! for strip { for j { t[j] = 0 } for k { for j { t[j] += a[k][j] } } for j { b[j] = t[j] } }
//! ```

use super::Outcome;
use super::lockstep::{Lockstep, copy_branch};
use crate::loops::detour::{Detour, advance};
use crate::loops::induction::value_after;
use crate::support::copies::Renaming;
use crate::support::values::*;
use gantry_plugin::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The nests of a function share the rows.
const ROW_BYTES: u32 = 2048;
const MOST_ROWS: usize = 8;
/// With fewer outer iterations the new inner loops would be too short, and the original nest runs.
const FEWEST_ITERATIONS: u32 = 8;

pub struct Strips<'l> {
    pub lockstep: Lockstep<'l>,
    checks: Vec<Check>,
    /// How many iterations a strip has, if there are rows.
    length: Option<u32>,
    /// The values that follow from the outer counters by integer arithmetic. Each block computes them afresh.
    derived: FxHashSet<Value>,
    /// The row through which a block gets a parameter.
    passed: FxHashMap<Value, usize>,
    /// The row in which other blocks find a value.
    kept: FxHashMap<Value, usize>,
    row_count: usize,
}

/// What the new blocks have in common.
struct Frame<'a, 'l> {
    detour: Detour<'l>,
    slots: &'a [Slot],
    /// The values that are the same in all iterations.
    shared: Renaming,
    /// How many iterations this strip has, and the counters at its start.
    count: Value,
    starts: Values,
    /// What the last block carries into the strip, and once its sweep is made, out of it.
    carried: Values,
}

/// A loop over the iterations of a strip, in place of one block.
struct Sweep {
    block: Block,
    end: Inst,
    index: Value,
    values: Renaming,
}

impl<'l> Strips<'l> {
    pub fn of(f: &Function, lockstep: Lockstep<'l>) -> Outcome<Strips<'l>> {
        let mut leaving = Copies::of(f, &lockstep.blocks).escaping().collect::<Vec<_>>();
        leaving.extend(f.edge_args(lockstep.test.0.exit));
        let is_carried = |value: Value| lockstep.carried.iter().any(|&(_, next)| next == value);
        if leaving.into_iter().any(|value| lockstep.varies(value) && !is_carried(value)) {
            return Err("a value of its last iteration is used afterwards");
        }
        if (1..FEWEST_ITERATIONS.into()).contains(&lockstep.test.0.constant) {
            return Err("it has too few iterations");
        }
        let (derived, passed, kept) = (derived_values(f, &lockstep), FxHashMap::default(), FxHashMap::default());
        let mut strips = Strips { lockstep, checks: Vec::new(), length: None, derived, passed, kept, row_count: 0 };
        strips.lockstep.blocks.clone().into_iter().for_each(|block| strips.assign_rows(f, block));
        let types = || strips.passed.keys().chain(strips.kept.keys()).map(|&value| f.ty(value));
        if strips.row_count > MOST_ROWS || types().any(|ty| ty.bytes() > 8 || ty.is_vector() || ty == Type::F16) {
            return Err("too much would have to wait on the stack");
        }
        strips.length = types().map(|ty| ROW_BYTES / ty.bytes()).min();
        strips.checks = strips.lockstep.checks(f, strips.length.unwrap_or(u32::MAX))?;
        Ok(strips)
    }

    fn assign_rows(&mut self, f: &Function, block: Block) {
        let needs_row = |value: &Value| self.lockstep.varies(*value) && !self.derived.contains(value);
        let nest = self.lockstep.nest;
        let params: Values =
            f.params(block).iter().copied().filter(needs_row).filter(|_| block != nest.header).collect();
        let results: Values = f.insts(block).flat_map(|inst| f.results(inst)).filter(needs_row).collect();
        let mut new_row = || {
            self.row_count += 1;
            self.row_count - 1
        };
        self.passed.extend(params.iter().map(|&param| (param, new_row())));
        let own_edge = f.outgoing(block).find(|&edge| f.edge_to(edge) == block);
        let is_used_elsewhere = |&value: &Value| {
            f.uses(value).any(|at| match f.use_edge(at) {
                _ if !nest.contains(f.block_of(f.user(at))) => false,
                Some(edge) if f.edge_from(edge) == self.lockstep.latch(f) => f.edge_from(edge) != block,
                Some(edge) => !is_taken_in_sweep(f, edge) || f.edge_from(edge) != block,
                None => f.block_of(f.user(at)) != block,
            })
        };
        for value in params.iter().chain(&results).copied().filter(is_used_elsewhere) {
            // After a loop of one block, a parameter's row holds what the next iteration would have got.
            let holder = match own_edge {
                Some(edge) => {
                    f.edge_args(edge).iter().position(|&arg| arg == value).map(|index| f.params(block)[index])
                }
                None => Some(value),
            };
            let row = holder.and_then(|param| self.passed.get(&param).copied());
            self.kept.insert(value, row.unwrap_or_else(&mut new_row));
        }
    }

    pub fn carry_out(&self, f: &mut Function, slots: &mut Vec<Slot>) {
        let lockstep = &self.lockstep;
        while slots.len() < self.row_count {
            slots.push(f.add_slot(SlotData { size: ROW_BYTES, alignment: 16, ..SlotData::default() }, ""));
        }
        let mut detour = Detour::new(f, &lockstep.nest, &lockstep.test);
        let (setup, iterations) = (detour.setup, detour.iterations);
        let heads: FxHashMap<Block, Inst> =
            lockstep.blocks.iter().map(|&block| (block, detour.open_block(f))).collect();
        let (first, strip) = (heads[&lockstep.nest.header], f.block_of(heads[&lockstep.nest.header]));
        let zero = f.before(setup).iconst(Type::I64, 0);
        let mut entering: Values =
            lockstep.carried.iter().map(|&(param, _)| f.edge_args(lockstep.nest.entry)[f.value_index(param)]).collect();
        let carried = entering.iter().map(|&first| f.add_param(strip, f.ty(first))).collect();
        let (done, count) = match self.length.filter(|&length| !(1..=length.into()).contains(&lockstep.test.0.constant))
        {
            Some(length) => {
                let done = f.add_param(strip, Type::I64);
                let left = f.before(first).isub(iterations, done);
                entering.push(zero);
                (done, f.before(first).binary_imm(Opcode::Umin, left, length.into()))
            }
            None => (zero, iterations),
        };
        f.rewrite(setup).jump(strip, &entering);
        let counters = lockstep.counters.iter();
        let starts =
            counters.map(|counter| value_after(f, first, *counter, lockstep.nest.start(f, *counter), done)).collect();
        let mut frame = Frame { detour, slots, shared: Renaming::default(), count, starts, carried };
        let ends: Vec<Inst> =
            lockstep.blocks.iter().map(|&block| self.fill(f, &mut frame, block, heads[&block])).collect();

        let finish = frame.detour.open_block(f);
        let after = f.block_of(finish);
        for (&block, end) in lockstep.blocks.iter().zip(ends) {
            if block != lockstep.latch(f) {
                self.branch(f, &mut frame, block, end, &heads);
            } else if done == zero {
                f.rewrite(end).jump(after, &[]);
            } else {
                let next = f.before(end).iadd(done, count);
                let goes_on = f.before(end).icmp(IntCC::Ne, next, iterations);
                let args: Values = frame.carried.iter().copied().chain([next]).collect();
                f.rewrite(end).brif(goes_on, (strip, &args), (after, &[]));
            }
        }
        frame.shared.0.extend(lockstep.carried.iter().map(|&(_, next)| next).zip(frame.carried));
        let exit = f.edge_to(lockstep.test.0.exit);
        f.rewrite(finish).jump(exit, &[]);
        let may_start = frame.detour.entry_test(f, FEWEST_ITERATIONS, &self.checks);
        frame.detour.attach(f, may_start, after, &frame.shared);
    }

    /// Does a block's work before `head`, and gives the placeholder that follows it.
    fn fill(&self, f: &mut Function, frame: &mut Frame, block: Block, head: Inst) -> Inst {
        for param in Values::from_slice(f.params(block)).into_iter().filter(|&param| !self.lockstep.varies(param)) {
            frame.shared.0.insert(param, f.add_param(f.block_of(head), f.ty(param)));
        }
        let (shared, mut repeated) = self.lockstep.split(f, block);
        shared.into_iter().for_each(|inst| _ = frame.shared.copy(f, inst, head));
        repeated.retain(|&inst| !self.derived.contains(&f.result(inst)));
        let defined = f.params(block).iter().copied().chain(repeated.iter().flat_map(|&inst| f.results(inst)));
        let mut stores: Vec<(Value, usize)> =
            defined.filter_map(|value| Some((value, *self.kept.get(&value)?))).collect();
        stores.retain(|(_, row)| !f.params(block).iter().any(|param| self.passed.get(param) == Some(row)));
        stores.extend(
            f.outgoing(block).filter(|&edge| is_taken_in_sweep(f, edge)).flat_map(|edge| self.passing(f, edge)),
        );
        self.sweep(f, frame, (block, head), &repeated, &stores)
    }

    /// The arguments of an edge that go into rows.
    fn passing(&self, f: &Function, edge: Edge) -> Vec<(Value, usize)> {
        let passed = f.edge_args(edge).iter().zip(f.params(f.edge_to(edge)));
        passed.filter_map(|(&arg, param)| Some((arg, *self.passed.get(param)?))).collect()
    }

    fn branch(&self, f: &mut Function, frame: &mut Frame, block: Block, end: Inst, heads: &FxHashMap<Block, Inst>) {
        let mut edges = Vec::new();
        for edge in f.outgoing(block) {
            let passed = f.edge_args(edge).iter().zip(f.params(f.edge_to(edge)));
            let args: Values = passed
                .filter(|&(_, &param)| !self.lockstep.varies(param))
                .map(|(&arg, _)| frame.shared.get(arg))
                .collect();
            let (to, stores) = (f.block_of(heads[&f.edge_to(edge)]), self.passing(f, edge));
            if stores.is_empty() || is_taken_in_sweep(f, edge) {
                edges.push((to, args));
                continue;
            }
            let between = frame.detour.open_block(f);
            let onward = self.sweep(f, frame, (Block::NONE, between), &[], &stores);
            f.rewrite(onward).jump(to, &args);
            edges.push((f.block_of(between), Values::new()));
        }
        let branch = f.terminator(block);
        copy_branch(f, end, branch, f.args(branch).first().map(|&tested| frame.shared.get(tested)), &edges);
    }

    /// Makes `head` lead to a loop that runs some instructions and then stores some values in their rows. Gives the
    /// placeholder after it.
    fn sweep(
        &self,
        f: &mut Function,
        frame: &mut Frame,
        (block, head): (Block, Inst),
        insts: &[Inst],
        stores: &[(Value, usize)],
    ) -> Inst {
        let carried = if block == self.lockstep.latch(f) { &self.lockstep.carried[..] } else { &[] };
        if insts.is_empty() && stores.is_empty() && carried.is_empty() {
            return head;
        }
        let (end, onward) = (frame.detour.open_block(f), frame.detour.open_block(f));
        let (body, after) = (f.block_of(end), f.block_of(onward));
        let mut sweep = Sweep { block, end, index: f.add_param(body, Type::I64), values: frame.shared.clone() };
        // A narrow counter is of use in an address only while it is known not to wrap, so it stays a counter.
        let mut narrow = Vec::new();
        for (counter, &start) in self.lockstep.counters.iter().zip(&frame.starts) {
            let ty = f.ty(counter.param);
            let value =
                if ty == Type::I64 { value_after(f, end, *counter, start, sweep.index) } else { f.add_param(body, ty) };
            narrow.extend((ty != Type::I64).then_some((counter, start, value)));
            sweep.values.0.insert(counter.param, value);
        }
        for &(param, _) in carried {
            sweep.values.0.insert(param, f.add_param(body, f.ty(param)));
        }
        insts.iter().for_each(|&inst| self.copy(f, frame, &mut sweep, inst));
        carried.iter().for_each(|&(_, next)| self.fetch(f, frame, &mut sweep, next));
        // A row may be read for one argument and written for another.
        stores.iter().for_each(|&(value, _)| self.fetch(f, frame, &mut sweep, value));
        for &(value, row) in stores {
            let address = sweep.element(f, frame.slots[row], f.ty(value));
            f.before(end).store(MemFlags::NO_TRAP, sweep.values.get(value), address, 0);
        }
        let mut first: Values = [f.before(head).iconst(Type::I64, 0)].into_iter().collect();
        first.extend(narrow.iter().map(|&(_, start, _)| start));
        first.extend_from_slice(&frame.carried[..carried.len()]);
        f.rewrite(head).jump(body, &first);
        let mut next: Values = [f.before(end).binary_imm(Opcode::Iadd, sweep.index, 1)].into_iter().collect();
        next.extend(narrow.iter().map(|&(counter, _, value)| advance(f, end, counter, value, 1)));
        for (&(_, passed), last) in carried.iter().zip(&mut frame.carried) {
            *last = sweep.values.get(passed);
            next.push(*last);
        }
        let goes_on = f.before(end).icmp(IntCC::Ne, next[0], frame.count);
        f.rewrite(end).brif(goes_on, (body, &next), (after, &[]));
        onward
    }

    fn copy(&self, f: &mut Function, frame: &Frame, sweep: &mut Sweep, inst: Inst) {
        Values::from_slice(f.args(inst)).into_iter().for_each(|arg| self.fetch(f, frame, sweep, arg));
        sweep.values.copy(f, inst, sweep.end);
    }

    /// Makes sure that a sweep has a value.
    fn fetch(&self, f: &mut Function, frame: &Frame, sweep: &mut Sweep, value: Value) {
        if !self.lockstep.varies(value) || sweep.values.0.contains_key(&value) {
            return;
        }
        if let Some(def) = f.def(value).filter(|_| self.derived.contains(&value)) {
            return self.copy(f, frame, sweep, def);
        }
        let (rows, ty) = (if f.value_block(value) == sweep.block { &self.passed } else { &self.kept }, f.ty(value));
        let address = sweep.element(f, frame.slots[rows[&value]], ty);
        sweep.values.0.insert(value, f.before(sweep.end).load(ty, MemFlags::NO_TRAP, address, 0));
    }
}

impl Sweep {
    fn element(&self, f: &mut Function, row: Slot, ty: Type) -> Value {
        let start = f.before(self.end).stack_addr(row, 0);
        let offset = f.before(self.end).binary_imm(Opcode::Ishl, self.index, ty.bytes().ilog2().into());
        let address = f.before(self.end).iadd(start, offset);
        inherit_object(f, address, InstFlags::IN_OBJECT);
        address
    }
}

/// Whether a block's own sweep stores an edge's arguments. Those of other edges get a sweep to themselves.
fn is_taken_in_sweep(f: &Function, edge: Edge) -> bool {
    f.opcode(f.edge_branch(edge)) == Opcode::Jump || f.edge_from(edge) == f.edge_to(edge)
}

fn derived_values(f: &Function, lockstep: &Lockstep) -> FxHashSet<Value> {
    use Opcode as O;
    let mut derived: FxHashSet<Value> = lockstep.counters.iter().map(|counter| counter.param).collect();
    for inst in lockstep.blocks.iter().flat_map(|&block| f.insts(block)) {
        let is_cheap =
            matches!(f.opcode(inst), O::Iadd | O::Isub | O::Imul | O::Ishl | O::Sextend | O::Uextend | O::Ireduce);
        let is_known = |arg: &Value| derived.contains(arg) || !lockstep.varies(*arg);
        if is_cheap && lockstep.varies(f.result(inst)) && f.args(inst).iter().all(is_known) {
            derived.insert(f.result(inst));
        }
    }
    derived
}
