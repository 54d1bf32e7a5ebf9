//! The layout of the stack.
//!
//! The prologue takes a first step down, saves registers, and may take a second. A small frame needs only the first.
//! The frame pointer, if there is one, points at its own saved value, which the return address follows.

use super::Processor;
use super::inst::{Area, Inst};
use super::listing::{FrameNeeds, Listing};
use super::registers::{Reg, RegSet};
use super::variadic::ARGUMENT_REGISTERS;

/// Every form of a save reaches this far.
const SMALL_FRAME: i64 = 496;
pub const SAVE_BYTES: i64 = 8;

pub struct Frame {
    processor: &'static Processor,
    pub needs: FrameNeeds,
    /// In the order of their addresses.
    pub saved: Vec<Reg>,
    pub first_step: i64,
    pub second_step: i64,
    /// From the stack pointer after the first step.
    pub saves_at: i64,
    pub has_pointer: bool,
    /// From the stack pointer after both.
    spills_at: i64,
    locals_at: i64,
}

fn aligned(bytes: i64) -> i64 {
    (bytes + 15) & -16
}

/// What a function must save if it has this instruction.
pub fn registers_to_save(processor: &Processor, inst: &Inst) -> RegSet {
    let written = inst.writes().filter(|reg| reg.is_real()).fold(inst.clobbers, |set, reg| set | reg);
    let written = if inst.calls() { written | processor.link } else { written };
    written - (RegSet::ALL - processor.preserved - processor.link)
}

impl Frame {
    pub fn new(listing: &Listing) -> Frame {
        let (processor, needs) = (listing.processor, listing.needs);
        let mut to_save = listing.insts().fold(RegSet::EMPTY, |set, inst| set | registers_to_save(processor, inst));
        to_save = if needs.is_naked { RegSet::EMPTY } else { to_save - needs.reserved };
        let record = RegSet::from(processor.frame_pointer) | processor.link;
        let has_pointer = needs.frame_pointer || (processor.chains_frames && to_save.meets(record));
        let mut saved = Vec::new();
        if has_pointer {
            saved.extend([processor.frame_pointer, processor.link]);
            to_save = to_save - record;
        }
        saved.extend((to_save - RegSet::FLOATS).iter().chain((to_save & RegSet::FLOATS).iter()));

        let arguments = if needs.saves_arguments { i64::from(ARGUMENT_REGISTERS) * SAVE_BYTES } else { 0 };
        let saves = aligned(saved.len() as i64 * SAVE_BYTES);
        let (outgoing, spills) = (aligned(needs.outgoing), aligned(needs.spills));
        let body = outgoing + spills + aligned(needs.locals);
        let is_small = arguments + saves + body <= SMALL_FRAME && !needs.is_dynamic;
        // Where a store can move the stack pointer too, the saves go at the bottom.
        let (first_step, saves_at, spills_at) = match (is_small, processor.chains_frames) {
            (true, true) if outgoing == 0 => (saves + body, 0, saves),
            (true, false) => (arguments + saves + body, body, outgoing),
            _ => (arguments + saves, 0, outgoing),
        };
        let second_step = arguments + saves + body - first_step;
        let locals_at = spills_at + spills;
        Frame { processor, needs, saved, first_step, second_step, saves_at, has_pointer, spills_at, locals_at }
    }

    pub fn size(&self) -> i64 {
        self.first_step + self.second_step
    }

    fn above_stack_pointer(&self, area: Area) -> i64 {
        match area {
            Area::Outgoing => 0,
            Area::Dynamic => aligned(self.needs.outgoing),
            Area::Spills => self.spills_at,
            Area::Locals => self.locals_at,
            Area::Incoming => self.size(),
        }
    }

    /// The number of a register, and an offset from it, for code to use.
    pub fn locate(&self, area: Area, offset: i64) -> (u32, i64) {
        let moves_with_stack = matches!(area, Area::Outgoing | Area::Dynamic);
        self.relative_to(self.needs.is_dynamic && !moves_with_stack, area, offset)
    }

    /// The same for a debugger or an unwinder, with DWARF's number.
    pub fn describe(&self, area: Area, offset: i64) -> Option<(u16, i32)> {
        let (register, offset) = self.relative_to(self.needs.frame_pointer, area, offset);
        Some((register as u16, offset.try_into().ok()?))
    }

    fn relative_to(&self, uses_pointer: bool, area: Area, offset: i64) -> (u32, i64) {
        let offset = self.above_stack_pointer(area) + offset;
        if uses_pointer {
            return (self.processor.frame_pointer.number(), offset - self.second_step - self.saves_at);
        }
        (self.processor.stack_pointer, offset)
    }
}
