//! Gives every value that passes through a register or a spill slot a virtual register of its own.
//!
//! Afterwards a real register lives only from a copy to the instruction that demands it, or from such an instruction
//! to a copy. An instruction that modifies a register comes right after a copy that makes the register. So a virtual
//! register never changes once it is complete, unless it stands for a block's parameter: those are set only by copies.

use crate::x86_64::inst::{Address, Area, Fixed, Inst, Op, Operand, Place, Role};
use crate::x86_64::listing::{Constants, Listing};
use crate::x86_64::liveness::Liveness;
use crate::x86_64::registers::{Class, REAL_COUNT, Reg, RegSet};
use cranelift_codegen::entity::EntityRef;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Default)]
struct Slot {
    reg: Option<Reg>,
    stores: u32,
}

struct Renamer<'a> {
    constants: &'a Constants,
    slots: Vec<Slot>,
    /// The offset of the first slot.
    lowest: i32,
    /// For each virtual register, whether it changes, and another that it turned out to equal.
    is_variable: Vec<bool>,
    aliases: Vec<Option<Reg>>,
    /// The value in each real register.
    current: [Option<Reg>; REAL_COUNT],
    /// The real registers that really hold theirs, because the last instruction demanded or set them.
    loaded: RegSet,
    out: Vec<Inst>,
}

pub fn rename(listing: &mut Listing) {
    let arguments = confine_to_blocks(listing);
    let (below, above) = std::mem::take(&mut listing.needs.spills);
    let mut renamer = Renamer {
        constants: &listing.constants,
        slots: vec![Slot::default(); (below + above) as usize / 8 + 1],
        lowest: -(below as i32),
        is_variable: vec![false; REAL_COUNT],
        aliases: vec![None; REAL_COUNT],
        current: [None; REAL_COUNT],
        loaded: RegSet::EMPTY,
        out: Vec::new(),
    };
    for inst in listing.insts().filter(|inst| is_spill(inst) && inst.operands[0] == Operand::Memory) {
        renamer.slot(inst.address).stores += 1;
    }
    renamer.receive(arguments, &Inst::deleted());
    for &block in &listing.order {
        let insts = &mut listing.blocks[block].insts;
        insts.iter().for_each(|inst| renamer.translate(*inst));
        insts.clear();
        insts.append(&mut renamer.out);
        (renamer.current, renamer.loaded) = ([None; REAL_COUNT], RegSet::EMPTY);
    }
    for &block in &listing.order {
        for inst in &mut listing.blocks[block].insts {
            inst.visit_mut(|reg, _| *reg = renamer.resolve(*reg));
        }
    }
    listing.reg_count = renamer.aliases.len();
}

fn is_spill(inst: &Inst) -> bool {
    inst.address.place == Place::Frame(Area::Spills)
}

/// Sends through a new spill slot whatever a register carries from one block to another, which happens within some of
/// Cranelift's fixed sequences. Returns the registers that are live when the function starts.
fn confine_to_blocks(listing: &mut Listing) -> RegSet {
    let liveness = Liveness::new(listing);
    // All of a block's successors must look in the same slot. Each entry leads to another, or to itself.
    let mut leaders: FxHashMap<(usize, Reg), usize> = FxHashMap::default();
    let find = |leaders: &FxHashMap<(usize, Reg), usize>, block: usize, reg: Reg| {
        std::iter::successors(Some(block), |&block| leaders.get(&(block, reg)).copied()).last().unwrap_or(block)
    };
    let mut stores = Vec::new();
    for &block in &listing.order {
        for reg in liveness.at_exit(listing, block).regs.iter() {
            let readers = listing.successors(block).iter().filter(|&&next| liveness.at_entry[next].regs.contains(reg));
            let mut first = None;
            for reader in readers {
                let leader = find(&leaders, reader.index(), reg);
                if *first.get_or_insert(leader) != leader {
                    leaders.extend(first.map(|first| ((leader, reg), first)));
                }
            }
            stores.extend(first.map(|first| (block, first, reg)));
        }
    }
    let mut offsets = FxHashMap::default();
    let mut slot = |block: usize, reg: Reg| {
        let end = &mut listing.needs.spills.1;
        let offset =
            *offsets.entry((find(&leaders, block, reg), reg)).or_insert_with(|| std::mem::replace(end, *end + 16));
        Address::frame(Area::Spills, offset as i32)
    };
    for (block, reader, reg) in stores {
        listing.blocks[block].append(Inst::store(slot(reader, reg), reg));
    }
    for &block in listing.order[1..].iter().filter(|&&block| !liveness.at_entry[block].regs.is_empty()) {
        let loads = liveness.at_entry[block].regs.iter().map(|reg| Inst::load(reg, slot(block.index(), reg)));
        listing.blocks[block].insts.splice(0..0, loads);
    }
    liveness.at_entry[listing.entry()].regs
}

impl Renamer<'_> {
    fn fresh(&mut self, class: Class) -> Reg {
        self.is_variable.push(false);
        self.aliases.push(None);
        Reg::new(self.aliases.len() - 1, class)
    }

    fn resolve(&self, mut reg: Reg) -> Reg {
        while let Some(alias) = self.aliases[reg.index()] {
            reg = alias;
        }
        reg
    }

    fn slot(&mut self, address: Address) -> &mut Slot {
        &mut self.slots[(address.offset - self.lowest) as usize / 8]
    }

    fn slot_reg(&mut self, address: Address, class: Class) -> Reg {
        let Slot { reg, stores } = *self.slot(address);
        reg.unwrap_or_else(|| {
            let reg = self.fresh(class);
            self.is_variable[reg.index()] = stores > 1;
            *self.slot(address).reg.insert(reg)
        })
    }

    fn push(&mut self, inst: Inst) {
        self.loaded = RegSet::EMPTY;
        self.out.push(inst);
    }

    fn set(&mut self, real: Reg, value: Reg) {
        self.current[real.index()] = Some(value);
        self.loaded = self.loaded - real;
    }

    /// Cranelift reads an unset register where the contents do not matter.
    fn read(&mut self, real: Reg) -> Reg {
        self.current[real.index()].unwrap_or_else(|| {
            let value = self.fresh(real.class);
            self.push(zero(value));
            *self.current[real.index()].insert(value)
        })
    }

    fn duplicate(&mut self, value: Reg, model: &Inst) -> Reg {
        let copy = self.fresh(value.class);
        self.out.push(Inst::copy(copy, value).like(model));
        copy
    }

    fn receive(&mut self, reals: RegSet, model: &Inst) {
        for real in reals.iter() {
            self.current[real.index()] = Some(self.duplicate(real, model));
        }
    }

    fn translate(&mut self, inst: Inst) {
        match (inst.op, inst.operands) {
            (Op::Mov, [Operand::Reg(to), Operand::Reg(from), ..]) if inst.size >= 8 => {
                let value = self.read(from);
                self.set(to, value);
            }
            (Op::Mov, [Operand::Reg(to), Operand::Memory, ..]) if inst.size >= 8 && is_spill(&inst) => {
                let value = self.slot_reg(inst.address, to.class);
                self.set(to, value);
            }
            (Op::Mov, [Operand::Memory, Operand::Reg(from), ..]) if is_spill(&inst) => {
                let (slot, value) = (self.slot_reg(inst.address, from.class), self.read(from));
                self.store(slot, value, &inst);
            }
            (Op::Zero, [Operand::Reg(to), ..]) => self.translate_operands(zero(to).like(&inst)),
            _ => self.translate_operands(inst),
        }
    }

    fn store(&mut self, slot: Reg, value: Reg, model: &Inst) {
        if self.resolve(value) == slot {
            return;
        }
        if !self.is_variable[slot.index()] && !self.is_variable[value.index()] {
            self.aliases[slot.index()] = Some(value);
            return;
        }
        if self.current.contains(&Some(slot)) {
            let old = self.duplicate(slot, model);
            self.current.iter_mut().filter(|held| **held == Some(slot)).for_each(|held| *held = Some(old));
        }
        self.push(Inst::copy(slot, value).like(model));
    }

    /// Cranelift reads an integer from memory where the instruction takes no immediate. A register is smaller, and
    /// shows the passes what the value is.
    fn unpool_constant(&mut self, inst: &mut Inst) {
        let (Some(number), Some(operand)) = (inst.pooled_number(self.constants), inst.memory_operand()) else { return };
        let reg = self.fresh(Class::General);
        self.push(Inst::constant(reg, number).like(inst));
        (inst.operands[operand], inst.address) = (reg.into(), Address::NONE);
    }

    fn translate_operands(&mut self, mut inst: Inst) {
        let (model, fixed) = (inst, inst.fixed());
        let mut written: [Option<(Reg, Reg)>; 2] = [None; 2];
        let mut modified: [Option<(Reg, Reg)>; 2] = [None; 2];
        inst.visit_mut(|reg, role| {
            let real = *reg;
            *reg = if role == Role::Use { self.read(real) } else { self.fresh(real.class) };
            if role == Role::Both {
                modified = [modified[1], Some((*reg, self.read(real)))];
            }
            if role.writes() {
                written = [written[1], Some((real, *reg))];
            }
        });
        if let Some(operand) = inst.memory_operand().filter(|_| is_spill(&inst)) {
            inst.operands[operand] = self.slot_reg(inst.address, Class::General).into();
            inst.address = Address::NONE;
        }
        self.unpool_constant(&mut inst);
        // A register that is still loaded would stay reserved while the others are set.
        let missing = if (fixed.reads - self.loaded).len() <= 1 { fixed.reads - self.loaded } else { fixed.reads };
        for real in missing.iter() {
            let value = self.read(real);
            self.push(Inst::copy_sized(real, value, model.fixed_size(real)).like(&model));
        }
        for (new, old) in modified.into_iter().flatten() {
            self.push(Inst::copy(new, old).like(&model));
            inst.operands
                .iter_mut()
                .filter(|operand| **operand == old.into())
                .for_each(|operand| *operand = new.into());
        }
        self.push(inst);
        written.into_iter().flatten().for_each(|(real, value)| self.set(real, value));
        if fixed != Fixed::default() {
            fixed.clobbers.iter().for_each(|real| self.current[real.index()] = None);
            self.receive(fixed.writes, &model);
            let explicit: RegSet = written.into_iter().flatten().map(|(real, _)| real).collect();
            self.loaded = ((fixed.reads - fixed.clobbers) | fixed.writes) - explicit;
        }
    }
}

/// Without changing the flags.
fn zero(reg: Reg) -> Inst {
    match reg.class {
        Class::General => Inst::constant(reg, 0),
        Class::Vector | Class::Mask => Inst::new(Op::Zero, 16, reg, Operand::None),
    }
}
