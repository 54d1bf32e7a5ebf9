//! Takes the output of Cranelift's quickest register allocator to Gantry's.
//!
//! `rename` turns registers and spill slots back into values, and `coalesce` joins those that copies connect. `target`
//! tells the allocator about x86-64.

mod alignment;
mod coalesce;
mod rename;
mod returns_twice;
mod target;

pub use coalesce::as_addition;

use super::flow::Flow;
use super::listing::{Allocation, Listing};
use super::registers::{REG_LIMIT, Reg};
use super::variables::{Search, Watch};
use super::{Subject, improve};
use crate::Goal;
use crate::allocate::{allocate, ranges};
use crate::error::Fault;
use gantry_ir::FunctionFlags;
use gantry_ir::facts::Facts;

pub type Values = ranges::Values<Reg>;

pub fn reallocate(
    subject: Subject,
    listing: &mut Listing,
    facts: &Facts,
    search: Option<&mut Search>,
) -> Result<(), Fault> {
    // Each instruction may bring a few registers, and their numbers are limited.
    if listing.insts().count() >= REG_LIMIT / 16 {
        listing.exceeds_budget = true;
        return Ok(());
    }
    let Some(mut allocating) = subject.steps().begin_optional("machine-allocate", &*listing) else { return Ok(()) };
    let mut renaming = subject.steps().begin_required("machine-rename", Some(&*listing));
    renaming.moves_only_values(listing);
    rename::rename(listing);
    listing.allocation = Allocation::Virtual;
    renaming.end(listing)?;
    let mut watch = search.map(|search| Watch::new(search, listing));

    let goal = subject.unit.options.machine_passes;
    let mut flow = Flow::new(listing);
    listing.order.clone_from(&flow.order);
    if let Some(goal) = goal {
        improve::prepare(subject, listing, &mut flow, goal)?;
    }
    if goal == Some(Goal::Size) {
        flow.flatten();
    }
    if subject.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE) {
        returns_twice::save_live_values(listing, &flow, facts);
    }
    let points = ranges::Points::new(listing, &flow);
    let mut values = ranges::find(listing, &flow, &points);
    coalesce::commute(listing, &points, &mut values);
    allocating.moves_only_values(listing);
    watch.iter_mut().for_each(|watch| watch.note_lives(listing, &points, &values));
    let leaders = coalesce::coalesce(listing, &points, &mut values);
    let unaligned = alignment::align_wide_spills(listing, &values);
    let places = allocate(listing, &flow, &points, &values, goal)
        .map_err(|_| Fault::internal("an instruction needs more registers than there are"))?;
    (listing.needs.spills.1, listing.exceeds_budget) = (places.spill_bytes, places.exceeds_budget);
    if let Some(watch) = watch {
        watch.finish(listing, &points, |reg, at| {
            let value = coalesce::leader(&leaders, reg.into());
            Some((places.at(value, at)?, values[value].width))
        });
    }
    if let Some(needs) = unaligned.filter(|_| listing.needs.spills.1 == 0) {
        listing.needs = needs;
    }
    listing.allocation = Allocation::Gantry;
    allocating.end(listing)?;
    listing.skip_empty_blocks();
    Ok(())
}
