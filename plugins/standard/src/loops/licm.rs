//! Loop-invariant code motion: what every iteration computes or loads alike is done once, ahead of the loop.

use super::simple_loop::{SimpleLoop, for_each_loop};

use crate::support::memory::*;
use crate::support::values::*;
use gantry_plugin::*;

/// In a larger loop, or one with calls, what runs only now and then is not worth a register.
const SMALL_LOOP: usize = 120;
/// A loop with more writes keeps its loads.
const MOST_WRITES: usize = 100;

pub fn pass() -> Pass {
    Pass::function("licm", "Moves invariant computations and loads out of loops", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let (mut analyses, mut hoisted) = (None, 0);
    for_each_loop(f, |f, this_loop| {
        let (dominators, memory) = analyses.get_or_insert_with(|| (f.dominators(), Memory::new(f)));
        hoisted += Hoister::new(f, this_loop, dominators, memory).run(f);
        None
    });
    count(c"hoisted", hoisted);
}

struct Hoister<'a> {
    this_loop: SimpleLoop<'a>,
    dominators: &'a Dominators,
    memory: &'a mut Memory,
    writes: Vec<Touch>,
    /// Whether anything in the loop may keep the rest of an iteration from running.
    may_stop: bool,
    has_calls: bool,
    is_small: bool,
}

impl<'a> Hoister<'a> {
    fn new(f: &Function, this_loop: SimpleLoop<'a>, dominators: &'a Dominators, memory: &'a mut Memory) -> Hoister<'a> {
        memory.enter_loop(f, this_loop.blocks());
        let (mut writes, mut may_stop, mut has_calls) = (Vec::new(), false, false);
        for inst in this_loop.insts(f).filter(|&inst| !f.opcode(inst).is_load() || is_volatile(f, inst)) {
            if let Some(event) = memory.event(f, inst) {
                may_stop |= event.is_ordered;
                has_calls |= is_real_call(f, inst);
                writes.extend(Some(event.writes).filter(|touch| !matches!(touch, Touch::Nothing)));
            }
        }
        Hoister {
            this_loop,
            dominators,
            memory,
            writes,
            may_stop,
            has_calls,
            is_small: this_loop.cost(f) <= SMALL_LOOP,
        }
    }

    fn run(&mut self, f: &mut Function) -> usize {
        let (this_loop, dominators) = (self.this_loop, self.dominators);
        let last_certain = this_loop.last_certain_block(f, dominators);
        let latches = this_loop.loops.back_edges(f, this_loop.id).into_iter().map(|edge| f.edge_from(edge));
        let last_usual = latches.reduce(|a, b| dominators.common(a, b)).unwrap_or(this_loop.header);
        let first_doubt = this_loop.first_endless_rank(f, dominators);
        let mut hoisted = 0;
        for &block in this_loop.blocks().iter().filter(|&&block| this_loop.loops.loop_of(block) == Some(this_loop.id)) {
            let is_usual = dominators.dominates(block, last_usual);
            if f.is_cold(block) || !(is_usual || (self.is_small && !self.has_calls)) {
                continue;
            }
            let is_reached = dominators.dominates(block, last_certain) && dominators.rank(block) < first_doubt;
            let mut is_certain = block == this_loop.header || (!self.may_stop && is_reached);
            let mut cursor = f.first_inst(block);
            while let Some(mut inst) = cursor {
                cursor = f.next_inst(inst);
                if is_literal(f.opcode(inst)) {
                    continue;
                }
                if let Some(first) = self.distribute(f, inst) {
                    cursor = Some(first);
                    continue;
                }
                inst = self.regroup(f, inst).unwrap_or(inst);
                if f.args(inst).iter().all(|&arg| this_loop.is_invariant(f, arg))
                    && self.should_hoist(f, inst, is_certain)
                {
                    self.hoist(f, inst, is_certain);
                    hoisted += 1;
                } else if is_certain && self.may_stop {
                    is_certain = !f.effects(inst).contains(Effects::ORDERED);
                }
            }
        }
        hoisted
    }

    /// Turns `base + ((row + varying) << n)` into `(base + (row << n)) + (varying << n)`, and gives the first new
    /// instruction.
    fn distribute(&self, f: &mut Function, inst: Inst) -> Option<Inst> {
        let (Opcode::Iadd, Type::I64, &[base, scaled]) = (f.opcode(inst), f.op(inst).ty, f.args(inst)) else {
            return None;
        };
        let is_fixed = |value: Value| self.this_loop.is_invariant(f, value) && f.int_constant(value).is_none();
        let (index, amount) = shifted(f, scaled, Opcode::Ishl).filter(|&(_, amount)| amount <= 3 && !self.has_calls)?;
        let (x, y) =
            binary(f, index, Opcode::Iadd).filter(|_| is_fixed(base) && !self.this_loop.is_invariant(f, index))?;
        let (varying, row) = [(x, y), (y, x)].into_iter().find(|&(_, row)| is_fixed(row))?;
        let flags = f.inst_flags(inst);
        let mut build = f.before(inst);
        let row = build.binary_imm(Opcode::Ishl, row, amount.into());
        let (start, step) = (build.iadd(base, row), build.binary_imm(Opcode::Ishl, varying, amount.into()));
        let address = f.rewrite(inst).iadd(start, step);
        inherit_object(f, start, flags);
        inherit_object(f, address, flags);
        remove_unused(f, [scaled].into_iter().collect());
        f.def(row)
    }

    /// Turns `(varying + a) + b` into `varying + (a + b)`, and gives the new invariant sum.
    fn regroup(&self, f: &mut Function, inst: Inst) -> Option<Inst> {
        let (Opcode::Iadd, Type::I64, &[left, right]) = (f.opcode(inst), f.op(inst).ty, f.args(inst)) else {
            return None;
        };
        let is_fixed = |value: Value| self.this_loop.is_invariant(f, value) && f.int_constant(value).is_none();
        let (sum, b) = [(left, right), (right, left)]
            .into_iter()
            .find(|&(sum, b)| is_fixed(b) && !self.this_loop.is_invariant(f, sum))?;
        let (x, y) = binary(f, sum, Opcode::Iadd).filter(|_| f.use_count(sum) == 1 && !self.has_calls)?;
        let (varying, a) = [(x, y), (y, x)].into_iter().find(|&(_, a)| is_fixed(a))?;
        // The inner sum is an index if the outer one adds it to an address, and otherwise may be the pointer.
        let inner_flags = if literal(f, b).is_some() { InstFlags::IN_OBJECT } else { value_flags(f, sum) };
        let flags = f.inst_flags(inst) & inner_flags;
        let fixed = if b == left { f.before(inst).iadd(b, a) } else { f.before(inst).iadd(a, b) };
        let address = f.rewrite(inst).iadd(fixed, varying);
        inherit_object(f, fixed, flags);
        inherit_object(f, address, flags);
        remove_unused(f, [sum].into_iter().collect());
        f.def(fixed)
    }

    fn should_hoist(&mut self, f: &Function, inst: Inst, is_certain: bool) -> bool {
        if f.opcode(inst) == Opcode::Load {
            return self.is_invariant_load(f, inst, is_certain);
        }
        // Across a call a register is dear, and adding a constant is as cheap as copying one.
        let is_trivial = self.has_calls && f.opcode(inst) == Opcode::Iadd && f.int_constant(f.args(inst)[1]).is_some();
        let is_pure = || {
            let effects = f.effects(inst) - Effects::MAY_FAULT;
            effects == Effects::EMPTY
                || (effects == Effects::READS && f.opcode(inst).is_call() && self.writes.is_empty())
        };
        f.results(inst).len() > 0 && !is_trivial && (is_speculatable(f, inst) || (is_certain && is_pure()))
    }

    fn is_invariant_load(&mut self, f: &Function, load: Inst, is_certain: bool) -> bool {
        let Some(Event { reads: Touch::Region(region), is_ordered: false, .. }) = self.memory.event(f, load) else {
            return false;
        };
        let is_readable = |size: u32| is_always_readable(f, &self.memory.address(&region), size);
        let why = if !is_certain && !region.size.is_some_and(is_readable) {
            "which does not always run it"
        } else if region.is_constant() {
            return true;
        } else if self.writes.len() > MOST_WRITES {
            "whose writes exceed the budget"
        } else if self.writes.iter().any(|touch| self.memory.touches(touch, &region)) {
            "which may change the memory"
        } else {
            return true;
        };
        f.missed(load, format_args!("the load stays in the loop, {why}"));
        false
    }

    fn hoist(&self, f: &mut Function, inst: Inst, is_certain: bool) {
        for index in 0..f.args(inst).len() {
            let arg = f.args(inst)[index];
            if self.this_loop.contains(f.value_block(arg)) {
                let copy = self.this_loop.outside(f, arg);
                f.set_arg(inst, index, copy);
            }
        }
        f.remark(inst, "moved an invariant instruction out of a loop");
        let at = self.this_loop.before(f);
        if is_certain { f.move_inst(inst, Place::before(at)) } else { move_speculatively(f, inst, at) }
    }
}
