//! What the allocator must know of these processors.

use crate::allocate::ranges::{Point, Points, Value, Values, covers};
use crate::allocate::{Allocatable, Location, Places, Supply};
use crate::listing::Instruction;
use crate::risc::inst::{Area, Base, Inst, Op, Spot};
use crate::risc::listing::Listing;
use crate::risc::registers::{Reg, RegSet};
use gantry_machine::InstructionSet;

const SAVING_COST: f32 = 1.0;
/// An address takes two instructions, and a number mostly one.
const REMAKING_COST: f32 = 1.0;

pub fn describe(listing: &Listing, points: &Points, values: &mut Values<Reg>) {
    for inst in listing.insts() {
        for operand in &inst.operands {
            values[operand.reg.into()].unsuitable |= listing.unsuitable_for(inst, operand);
        }
    }
    for value in values.values_mut() {
        let Some(reg) = value.reg else { continue };
        value.width = listing.width_of(reg);
        value.note_constant(listing, points);
    }
}

impl Allocatable for Listing {
    fn supply(&self) -> Supply<Reg> {
        let processor = self.processor;
        let pointer = if self.needs.frame_pointer { processor.frame_pointer.into() } else { RegSet::EMPTY };
        Supply {
            usable: processor.allocatable - pointer - self.needs.reserved,
            preserved: processor.preserved,
            saving_cost: SAVING_COST,
            remaking_cost: REMAKING_COST,
            has_short_registers: processor.set == InstructionSet::Riscv64,
            // A second return must find each value where the first left it.
            shares_slots: !self.needs.returns_twice,
        }
    }

    fn in_order_of_preference(&self, regs: RegSet) -> impl Iterator<Item = Reg> {
        let is_float = regs.meets(RegSet::FLOATS);
        let numbers = self.processor.preference[usize::from(is_float)].iter();
        numbers.map(move |&number| Reg::new(number.into(), is_float)).filter(move |&reg| regs.contains(reg))
    }

    fn real_registers(&self, inst: &Inst) -> (RegSet, RegSet) {
        (inst.reads().collect(), self.clobbered_by(inst) | inst.writes().collect::<RegSet>())
    }

    fn affinity(inst: &Inst) -> Option<(Reg, Reg, f32)> {
        inst.as_copy().map(|(to, from)| (to, from, 1.0))
    }

    fn unsuitable(&self, inst: &Inst, value: &Value<Reg>) -> RegSet {
        let own = inst.operands.iter().filter(|operand| Some(operand.reg) == value.reg);
        own.fold(RegSet::EMPTY, |all, operand| all | self.unsuitable_for(inst, operand))
    }

    /// A copy becomes a load or a store.
    fn works_in_memory(inst: &Inst, _: &Value<Reg>, recipe: Option<&Inst>) -> bool {
        inst.op == Op::Copy && recipe.is_none()
    }

    fn copy(to: Reg, from: Reg, _: u8) -> Inst {
        Inst::copy(to, from)
    }

    fn load(&self, to: Reg, slot: u32, width: u8) -> Inst {
        let load = (self.processor.transfer)(Op::Load(Base::Frame(Area::Spills)), to, width.into());
        Inst { immediate: offset_of(self, slot), ..load }
    }

    fn store(&self, slot: u32, from: Reg, width: u8) -> Inst {
        let store = (self.processor.transfer)(Op::Store(Base::Frame(Area::Spills)), from, width.into());
        Inst { immediate: offset_of(self, slot), ..store }
    }

    fn remake(recipe: &Inst, to: Reg) -> Inst {
        let mut inst = Inst { origin: None, sightings: Vec::new(), ..recipe.clone() };
        inst.operands[0].reg = to;
        inst
    }

    /// What is not needed is only deleted, so that its sightings pass to the next instruction.
    fn settle(&self, mut inst: Inst, at: Point, places: &Places<Listing>) -> Option<Inst> {
        inst.sightings.retain_mut(|(_, spot)| place_spot(self, *spot, at, places).map(|place| *spot = place).is_some());
        let spilled = places.substitute(&mut inst, at);
        let does_nothing = inst.as_copy().is_some_and(|(to, from)| to == from);
        match spilled {
            _ if does_nothing => inst.delete(),
            None => {}
            Some(reg) if places.recipe(reg.into()).is_some() => inst.delete(),
            Some(reg) => {
                let (slot, width, to, from) = (places.slot(reg.into()), self.width_of(reg), inst.first(), inst.last());
                inst.become_like(if reg == to { self.store(slot, from, width) } else { self.load(to, slot, width) });
            }
        }
        Some(inst)
    }
}

fn offset_of(listing: &Listing, slot: u32) -> i64 {
    listing.needs.lifted_spills + i64::from(slot)
}

/// `None` for a register that is not live, and so may hold anything.
fn place_spot(listing: &Listing, spot: Spot, at: Point, places: &Places<Listing>) -> Option<Spot> {
    let Spot::Register(reg) = spot else { return Some(spot) };
    let value = &places.values[reg.into()];
    if value.is_untraced || !covers(&value.segments, at) || value.is_written_early_at(at) {
        return None;
    }
    Some(match places.at(reg.into(), at)? {
        Location::Register(real) => Spot::Register(real),
        Location::Slot(slot) => Spot::Spill(offset_of(listing, slot)),
    })
}
