//! Folds instructions into those that use their results: copies, constants, addresses and loads.

mod addresses;
mod differences;
mod vectors;

use super::usage::Usage;
use crate::Goal;
use crate::x86_64::flow::Flow;
use crate::x86_64::inst::{Address, Alu, Area, Inst, Op, Operand, Place, Role};
use crate::x86_64::listing::{BlockId, Listing};
use crate::x86_64::liveness::flags_before;
use crate::x86_64::registers::Reg;

struct Combiner<'a> {
    listing: &'a mut Listing,
    flow: &'a Flow,
    usage: &'a mut Usage,
    goal: Goal,
    block: BlockId,
    /// For each register, where it was last written in the order of the walk.
    written: Vec<Option<(BlockId, usize)>>,
    /// Loads before this index cannot move down to the current instruction.
    fence: usize,
    /// After each instruction of the block.
    flags_are_live: Vec<bool>,
}

pub fn combine(listing: &mut Listing, flow: &Flow, usage: &mut Usage, goal: Goal) {
    let (block, written) = (listing.entry(), vec![None; listing.reg_count]);
    let mut combiner = Combiner { listing, flow, usage, goal, block, written, fence: 0, flags_are_live: Vec::new() };
    for position in 0..combiner.listing.order.len() {
        combiner.walk(combiner.listing.order[position]);
    }
}

impl Combiner<'_> {
    fn inst(&self, index: usize) -> &Inst {
        &self.listing.blocks[self.block].insts[index]
    }

    fn replace(&mut self, index: usize, new: Inst) {
        let new = new.like(self.inst(index));
        self.usage.replace(self.listing, self.block, index, new);
    }

    fn walk(&mut self, block: BlockId) {
        (self.block, self.fence) = (block, 0);
        let mut live = self.usage.liveness.at_exit(self.listing, block).flags;
        self.flags_are_live.clear();
        for inst in self.listing.blocks[block].insts.iter().rev() {
            self.flags_are_live.push(live);
            live = flags_before(inst, live);
        }
        self.flags_are_live.reverse();
        for index in 0..self.flags_are_live.len() {
            if self.inst(index).op == Op::Deleted {
                continue;
            }
            self.propagate_copies(index);
            self.propagate_constant(index);
            while self.fold_address(index) {}
            self.simplify(index);
            self.cancel_differences(index);
            self.commute_load(index);
            if let Op::Other(_) = self.inst(index).op {
                self.commute_sources(index);
                self.fold_broadcast(index);
            }
            self.fold_load(index);
            self.fold_update(index);
            self.fold_extraction(index);
            let inst = *self.inst(index);
            inst.visit(|reg, role| {
                if role.writes() {
                    self.written[reg.index()] = Some((block, index));
                }
            });
            self.fence = if inst.may_write_memory() { index + 1 } else { self.fence };
        }
        // Only now is it known that these loads are no part of an update in memory.
        (1..self.flags_are_live.len()).for_each(|index| self.fold_addend(index));
    }

    /// The index of the last instruction to write the register, if that is earlier in this block.
    fn written_at(&self, reg: Reg) -> Option<usize> {
        self.written[reg.index()].filter(|&(block, _)| block == self.block).map(|(_, index)| index)
    }

    fn is_unchanged_since(&self, reg: Reg, index: usize) -> bool {
        !reg.is_real() && self.written_at(reg).is_none_or(|written| written < index)
    }

    /// A register's definition, if what that read still has the same value.
    fn available(&self, reg: Reg) -> Option<&Inst> {
        let definition = self.usage.definition(self.listing, reg)?;
        // The newest allocation is found from the stack pointer, which the next one moves.
        let mut is_available = definition.address.place != Place::Frame(Area::Dynamic);
        definition.visit(|source, role| {
            let is_unchanged = || self.written_at(reg).is_some_and(|index| self.is_unchanged_since(source, index));
            is_available &= role.writes() || self.usage.is_stable(source) || is_unchanged();
        });
        is_available.then_some(definition)
    }

    fn propagate_copies(&mut self, index: usize) {
        let (mut inst, mut is_changed) = (*self.inst(index), false);
        inst.visit_mut(|reg, role| {
            if let Some((_, source)) = (role == Role::Use).then(|| self.available(*reg)?.as_copy()).flatten() {
                (*reg, is_changed) = (source, true);
            }
        });
        if is_changed {
            self.replace(index, inst);
        }
    }

    fn propagate_constant(&mut self, index: usize) {
        let inst = *self.inst(index);
        let source = inst.operands[1].reg().and_then(|reg| self.usage.definition(self.listing, reg));
        let Some(&constant) = source.filter(|definition| definition.is_constant()) else { return };
        let is_small = constant.op == Op::Mov
            && constant.operands[1] == Operand::Immediate
            && i32::try_from(constant.immediate).is_ok();
        if let Some((to, _)) = inst.as_copy() {
            let mut remade = constant;
            remade.operands[0] = to.into();
            self.replace(index, remade);
        } else if is_small
            && inst.size >= 4
            && (matches!(inst.op, Op::Alu(_) | Op::Cmp) || inst.operands[0] == Operand::Memory && inst.op == Op::Mov)
        {
            self.replace(
                index,
                Inst::with_immediate(inst.op, inst.size, inst.operands[0], constant.immediate).at(inst.address),
            );
        }
    }

    /// The source of the copy that makes the register which this instruction modifies.
    fn modified_source(&self, index: usize) -> Option<Reg> {
        let (made, source) = self.inst(index.checked_sub(1)?).as_copy()?;
        let inst = self.inst(index);
        (inst.operands[0] == made.into() && inst.operands[1] != made.into() && inst.role(0) == Role::Both)
            .then_some(source)
    }

    /// Prefers forms that leave their source alone, and so need no copy.
    fn simplify(&mut self, index: usize) {
        let inst = *self.inst(index);
        let Some(to) = inst.operands[0].reg().filter(|_| inst.size >= 4 && !self.flags_are_live[index]) else { return };
        let lea = |address| Inst { size: inst.size, ..Inst::lea(to, address) };
        if let (Op::ImulImmediate, Operand::Reg(source), 3 | 5 | 9) = (inst.op, inst.operands[1], inst.immediate) {
            let scale = inst.immediate as u8 - 1;
            return self.replace(index, lea(Address { index: Some(source), scale, ..Address::based(source, 0) }));
        }
        let constant = match inst.operands[1] {
            Operand::Immediate => Some(inst.immediate),
            Operand::Reg(reg) if inst.op == Op::Alu(Alu::And) => self.number_in(reg),
            _ => None,
        };
        let Some((source, constant)) = self.modified_source(index).zip(constant) else { return };
        let simpler = match (inst.op, constant) {
            (Op::Alu(Alu::And), 0xffff_ffff) => Inst::new(Op::Mov, 4, to, source),
            (Op::Alu(Alu::And), 0xff) => Inst::new(Op::Movzx(1), 4, to, source),
            (Op::Alu(Alu::And), 0xffff) => Inst::new(Op::Movzx(2), 4, to, source),
            (Op::Alu(Alu::Sub), amount) if let Ok(offset) = i32::try_from(-amount) => {
                lea(Address::based(source, offset))
            }
            _ => return,
        };
        self.replace(index - 1, Inst::deleted());
        self.replace(index, simpler);
    }

    fn number_in(&self, reg: Reg) -> Option<i64> {
        let definition = self.usage.definition(self.listing, reg)?;
        let number = if definition.size == 4 { i64::from(definition.immediate as u32) } else { definition.immediate };
        (definition.op == Op::Mov && definition.operands[1] == Operand::Immediate && definition.size >= 4)
            .then_some(number)
    }

    /// The load that sets a register, and its size, if it may move down to the register's `reads` uses.
    fn movable_load(&self, reg: Reg, reads: u32) -> Option<(Inst, u8)> {
        let load = self.available(reg).filter(|load| !load.is_pinned && self.usage[reg].reads == reads)?;
        let (_, size) = load.as_load()?;
        let is_near = self.written_at(reg).is_some_and(|index| index >= self.fence);
        (is_near || matches!(load.address.place, Place::Constant(_))).then_some((*load, size))
    }

    fn remove_definition(&mut self, reg: Reg) {
        if let Some((block, index)) = self.usage[reg].site {
            self.usage.replace(self.listing, block, index as usize, Inst::deleted());
        }
    }

    /// Only the second operand can be in memory.
    fn commute_load(&mut self, index: usize) {
        let inst = *self.inst(index);
        let Some((left, right)) =
            inst.is_commutative().then(|| self.modified_source(index).zip(inst.operands[1].reg())).flatten()
        else {
            return;
        };
        // An integer load may rather become part of an update in memory.
        if matches!(inst.op, Op::Other(_))
            && self.usage[right].reads == 1
            && self.movable_load(right, 1).is_none()
            && self.movable_load(left, 1).is_some()
        {
            let (mut copy, mut swapped) = (*self.inst(index - 1), inst);
            (copy.operands[1], swapped.operands[1]) = (right.into(), left.into());
            self.replace(index - 1, copy);
            self.replace(index, swapped);
        }
    }

    fn fold_load(&mut self, index: usize) {
        let mut inst = *self.inst(index);
        if inst.memory_operand().is_some() || inst.op == Op::Mov && inst.size >= 8 {
            return;
        }
        let tests_itself = inst.op == Op::Test && inst.operands[0] == inst.operands[1];
        if tests_itself {
            inst = Inst::with_immediate(Op::Cmp, inst.size, inst.operands[0], 0);
        }
        for operand in (0..inst.operands.len()).rev().filter(|&operand| inst.role(operand) == Role::Use) {
            let Some(reg) = inst.operands[operand].reg() else { continue };
            let Some((load, size)) = self.movable_load(reg, 1 + u32::from(tests_itself)) else { continue };
            // In a loop a vector had better stay in a register. If there is none, the allocator folds it.
            if size >= 16 && load.is_constant() && self.flow.nodes[self.block].header.is_some() {
                continue;
            }
            let is_fit = size < 16 || load.is_aligned() || matches!(inst.op, Op::Other(form) if !form.needs_alignment);
            let Some(mut folded) = narrow(inst, &load, operand, size).filter(|_| is_fit) else { continue };
            folded.operands[operand] = Operand::Memory;
            self.replace(index, folded.at(load.address));
            return self.remove_definition(reg);
        }
    }

    /// Cranelift adds with `lea`, which cannot read memory.
    fn fold_addend(&mut self, index: usize) {
        let (sum, load) = (*self.inst(index), *self.inst(index - 1));
        let (Op::Lea, Address { place: Place::Zero, offset: 0, base: Some(left), index: Some(right), scale: 1 }) =
            (sum.op, sum.address)
        else {
            return;
        };
        let (Some(to), Some((loaded, size))) = (sum.result(), load.as_load()) else { return };
        let other = if loaded == left { right } else { left };
        let is_plain = load.op == Op::Mov && size == sum.size && !load.is_pinned && !self.flags_are_live[index];
        let is_single = |reg: Reg| self.usage.is_stable(reg) && self.usage[reg].reads == 1;
        if is_plain
            && [left, right].contains(&loaded)
            && is_single(loaded)
            && is_single(other)
            && self.usage.is_stable(to)
        {
            self.replace(index - 1, Inst::copy(to, other));
            self.replace(index, Inst::new(Op::Alu(Alu::Add), size, to, Operand::Memory).at(load.address));
        }
    }

    /// A load, an operation on it and a store back become one instruction.
    fn fold_update(&mut self, index: usize) {
        let store = *self.inst(index);
        let (Op::Mov, [Operand::Memory, Operand::Reg(result), ..]) = (store.op, store.operands) else { return };
        let is_single = self.usage.is_stable(result) && self.usage[result].reads == 1 && store.size <= 8;
        let Some(at) =
            self.written_at(result).filter(|&at| is_single && !self.flags_are_live[at] && !self.flags_are_live[index])
        else {
            return;
        };
        let operation = *self.inst(at);
        let register = |reg: Option<Reg>| reg.map(Operand::Reg);
        let (op, sides, immediate) = match (operation.op, operation.address) {
            (Op::Lea, Address { place: Place::Zero, offset, base, index: None, .. }) => {
                (Op::Alu(Alu::Add), [register(base), Some(Operand::Immediate)], offset.into())
            }
            (Op::Lea, Address { place: Place::Zero, offset: 0, base, index, scale: 1 }) => {
                (Op::Alu(Alu::Add), [base, index].map(register), 0)
            }
            (Op::Alu(Alu::Add | Alu::Sub | Alu::And | Alu::Or | Alu::Xor), _)
                if operation.memory_operand().is_none() =>
            {
                (operation.op, [register(self.modified_source(at)), Some(operation.operands[1])], operation.immediate)
            }
            _ => return,
        };
        let [Some(left), Some(right)] = sides else { return };
        for (loaded, other) in
            [(left, right), (right, left)].into_iter().take(if op == Op::Alu(Alu::Sub) { 1 } else { 2 })
        {
            let Some((reg, (load, size))) = loaded.reg().and_then(|reg| Some((reg, self.movable_load(reg, 1)?))) else {
                continue;
            };
            let is_steady = other.reg().is_none_or(|other| self.is_unchanged_since(other, at));
            if load.address == store.address && size == store.size && operation.size >= size && is_steady {
                let spare = 64 - 8 * u32::from(size);
                let update =
                    Inst { immediate: (immediate << spare) >> spare, ..Inst::new(op, size, Operand::Memory, other) };
                self.replace(index, update.at(store.address));
                self.replace(at, Inst::deleted());
                if operation.op != Op::Lea {
                    self.replace(at - 1, Inst::deleted());
                }
                return self.remove_definition(reg);
            }
        }
    }
}

/// The instruction in a form whose operand has the load's size.
fn narrow(inst: Inst, load: &Inst, operand: usize, size: u8) -> Option<Inst> {
    let is_zero_extended = matches!(load.op, Op::Movzx(_));
    match inst.size_in_memory(operand)? {
        own if own == size || (own < size && (size >= 16 || !matches!(inst.op, Op::Other(_)))) => Some(inst),
        // Extending what is already extended.
        own if own > size && is_zero_extended && matches!(inst.op, Op::Mov | Op::Movzx(_) | Op::Movsx(_)) => {
            Some(Inst { op: load.op, size: 4, ..inst })
        }
        own if own > size && matches!((inst.op, load.op), (Op::Movsx(_), Op::Movsx(_))) => {
            Some(Inst { op: load.op, ..inst })
        }
        // Neither form sets the sign flag.
        own if own > size && is_zero_extended && inst.op == Op::Test && inst.operands[1] == Operand::Immediate => {
            (0..1 << (8 * size - 1)).contains(&inst.immediate).then_some(Inst { size, ..inst })
        }
        _ => None,
    }
}
