//! Takes a listing to the register allocator.
//!
//! `rename` undoes Cranelift's choices, and `coalesce` removes the copies that it can. `target` tells the allocator
//! about these processors.

mod coalesce;
pub mod liveness;
mod lives;
mod rename;
mod target;
mod values;

pub use coalesce::coalesce;
pub use rename::rename;

use super::inst::Op;
use super::listing::Listing;
use super::registers::Reg;
use crate::Goal;
use crate::allocate::Shortage;
use crate::allocate::ranges::{self, Points};
use crate::error::Fault;
use crate::flow::Flow;

pub fn allocate(listing: &mut Listing, flow: &Flow, goal: Option<Goal>) -> Result<(), Fault> {
    let points = Points::new(&*listing, flow);
    let mut values = ranges::find(&*listing, flow, &points);
    target::describe(listing, &points, &mut values);
    let places = match crate::allocate::allocate(listing, flow, &points, &values, goal) {
        Ok(places) => places,
        Err(Shortage(at)) => return Err(explain_shortage(listing, points.inst(&*listing, at).op)),
    };
    listing.needs.spills += i64::from(places.spill_bytes);
    listing.exceeds_budget = places.exceeds_budget;
    listing.reg_count = Reg::REAL_COUNT;
    listing.sweep();
    // Any of the allocator's loads and stores may need the scratch register, so an operand gets there last.
    let scratch = listing.processor.scratch;
    rename::copy_fixed_operands(listing, |real| real == scratch);
    Ok(())
}

fn explain_shortage(listing: &Listing, op: Op) -> Fault {
    let Op::Assembly(number) = op else { return Fault::internal("an instruction needs more registers than there are") };
    Fault::at(listing.statements[number as usize].position, "the asm operands need more registers than there are")
}
