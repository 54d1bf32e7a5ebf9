//! What the allocator must know of x86-64.

use crate::allocate::ranges::{Point, Value};
use crate::allocate::{Allocatable, Places, Supply};
use crate::x86_64::inst::{Address, Area, Inst, Op, Operand};
use crate::x86_64::listing::Listing;
use crate::x86_64::registers::{Class, RBP, Reg, RegSet};

/// Those that need no prefix come first.
const PREFERENCE: [u8; 15] = [0, 2, 1, 6, 7, 8, 9, 10, 11, 3, 5, 14, 15, 13, 12];
/// A push and a pop are short, and nothing waits for them.
const SAVING_COST: f32 = 0.6;
const REMAKING_COST: f32 = 0.5;

impl Allocatable for Listing {
    fn supply(&self) -> Supply<Reg> {
        Supply {
            usable: if self.needs.frame_pointer { self.needs.registers - RBP } else { self.needs.registers },
            preserved: RegSet::USABLE - RegSet::clobbered_by(self.needs.convention),
            saving_cost: SAVING_COST,
            remaking_cost: REMAKING_COST,
            has_short_registers: false,
            shares_slots: true,
        }
    }

    fn in_order_of_preference(&self, regs: RegSet) -> impl Iterator<Item = Reg> {
        let general = PREFERENCE.into_iter().map(|index| Reg::real(index.into()));
        general.filter(move |&reg| regs.contains(reg)).chain((regs - RegSet::of_class(Class::General)).iter())
    }

    #[inline]
    fn real_registers(&self, inst: &Inst) -> (RegSet, RegSet) {
        inst.real_registers()
    }

    fn affinity(inst: &Inst) -> Option<(Reg, Reg, f32)> {
        match inst.as_copy() {
            Some((to, from)) => Some((to, from, 1.0)),
            None if inst.op == Op::Lea => Some((inst.result()?, inst.address.base?, 0.05)),
            None => None,
        }
    }

    fn unsuitable(&self, _: &Inst, value: &Value<Reg>) -> RegSet {
        value.unsuitable
    }

    fn works_in_memory(inst: &Inst, value: &Value<Reg>, recipe: Option<&Inst>) -> bool {
        let is_in_memory = match (recipe, inst.op) {
            (None, _) => true,
            // A vector among the constants is read where it lies.
            (Some(load), Op::Other(form)) if load.op == Op::Mov && load.size >= 16 => {
                form.in_memory.is_some_and(|(_, size)| size.get() == load.size)
            }
            _ => false,
        };
        is_in_memory && value.reg.is_some_and(|reg| takes_memory(inst, reg, value.width))
    }

    fn copy(to: Reg, from: Reg, width: u8) -> Inst {
        Inst { size: width, ..Inst::copy(to, from) }
    }

    fn load(&self, to: Reg, slot: u32, width: u8) -> Inst {
        Inst { size: width, ..Inst::load(to, address_of(slot)) }
    }

    fn store(&self, slot: u32, from: Reg, width: u8) -> Inst {
        Inst { size: width, ..Inst::store(address_of(slot), from) }
    }

    fn remake(recipe: &Inst, to: Reg) -> Inst {
        let mut inst = Inst { origin: None.into(), tag: None.into(), ..*recipe };
        inst.operands[0] = to.into();
        inst
    }

    #[inline]
    fn settle(&self, mut inst: Inst, at: Point, places: &Places<Listing>) -> Option<Inst> {
        let (original, width_of) = (inst, |reg: Reg| places.values[reg.into()].width);
        let spilled = places.substitute(&mut inst, at);
        if inst.op == Op::Deleted || inst.as_copy().is_some_and(|(to, from)| to == from) {
            return None;
        }
        match original.as_copy() {
            Some((to, _)) if !to.is_real() => inst.size = width_of(to),
            Some((_, from)) if !from.is_real() && width_of(from) == 4 => inst.size = 4,
            _ => {}
        }
        let Some(reg) = spilled else { return Some(inst) };
        if inst.op == Op::Mov && inst.operands[0] == reg.into() {
            inst.size = inst.size.min(width_of(reg));
        }
        if inst.op == Op::Test && inst.operands[0] == inst.operands[1] {
            inst = Inst::with_immediate(Op::Cmp, inst.size, reg, 0).like(&inst);
        }
        for operand in inst.operands.iter_mut().filter(|operand| **operand == reg.into()) {
            *operand = Operand::Memory;
        }
        match places.recipe(reg.into()) {
            None => Some(inst.at(address_of(places.slot(reg.into())))),
            Some(recipe) => (original.result() != Some(reg)).then_some(inst.at(recipe.address)),
        }
    }
}

fn address_of(slot: u32) -> Address {
    Address::frame(Area::Spills, slot as i32)
}

/// Whether the instruction can take the value from a slot of `width` bytes.
fn takes_memory(inst: &Inst, reg: Reg, width: u8) -> bool {
    let mut positions = (0..inst.operands.len()).filter(|&operand| inst.operands[operand] == reg.into());
    match (positions.next(), positions.next()) {
        _ if inst.address.regs().any(|other| other == reg) => false,
        (Some(_), Some(_)) => inst.op == Op::Test,
        // Writing 4 bytes would not clear the upper half of a slot.
        (Some(operand), None) => {
            inst.size_in_memory(operand).is_some_and(|size| !inst.role(operand).writes() || size >= width)
        }
        (None, _) => false,
    }
}
