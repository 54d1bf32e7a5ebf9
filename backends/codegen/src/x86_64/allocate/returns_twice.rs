//! Keeps what is live across a call like `setjmp` in cells of its own. By the second return, the registers and spill
//! slots that held it may have been given to other values.

use super::coalesce::describe;
use crate::allocate::ranges::{self, Points, covers};
use crate::x86_64::flow::Flow;
use crate::x86_64::inst::{Address, Area, Inst, Special};
use crate::x86_64::listing::Listing;
use gantry_ir::InstFlags;
use gantry_ir::facts::Facts;

pub fn save_live_values(listing: &mut Listing, flow: &Flow, facts: &Facts) {
    let returns_twice = |inst: &Inst| {
        let is_marked =
            inst.origin.expand().is_some_and(|call| facts.insts[call].flags.contains(InstFlags::RETURNS_TWICE));
        inst.is(Special::SetJump) || (inst.is(Special::Call) && is_marked)
    };
    let points = Points::new(listing, flow);
    let mut values = ranges::find(listing, flow, &points);
    describe(listing, &points, &mut values);
    for &block in &listing.order {
        let insts = std::mem::take(&mut listing.blocks[block].insts);
        for (inst, at) in insts.into_iter().zip((points.extents[block].start..).step_by(2)) {
            let mut reloads = Vec::new();
            let candidates = returns_twice(&inst).then(|| values.values()).into_iter().flatten();
            for value in candidates.filter(|value| covers(&value.segments, at) && covers(&value.segments, at + 1)) {
                let Some(reg) = value.reg.filter(|reg| !reg.is_real()) else { continue };
                listing.needs.locals.0 += u32::from(value.width).next_multiple_of(16);
                let cell = Address::frame(Area::Locals, -(listing.needs.locals.0 as i32));
                listing.blocks[block].insts.push(Inst { size: value.width, ..Inst::store(cell, reg) });
                reloads.push(Inst { size: value.width, is_pinned: true, ..Inst::load(reg, cell) });
            }
            listing.blocks[block].insts.push(inst);
            listing.blocks[block].insts.append(&mut reloads);
        }
    }
}
