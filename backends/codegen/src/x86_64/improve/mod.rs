//! The machine passes. None reads an instruction's origin, so line marks cannot change the code.

mod branches;
mod combine;
mod constants;
mod extensions;
mod layout;
mod tails;
mod tidy;
mod usage;
mod wrap;

pub use wrap::plan as plan_shrink_wrapping;

use super::flow::Flow;
use super::listing::Listing;
use crate::Goal;

/// While the registers are virtual, as `rename` leaves them. No block or edge changes.
pub fn prepare(listing: &mut Listing, flow: &Flow, goal: Goal) {
    let mut usage = usage::Usage::new(listing);
    usage.remove_dead(listing);
    extensions::remove_needless(listing);
    combine::combine(listing, &mut usage);
    branches::improve(listing, &mut usage);
    usage.remove_dead(listing);
    if goal == Goal::Speed {
        constants::hoist(listing, flow, &usage);
    }
    listing.blocks.values_mut().for_each(|block| block.sweep());
}

/// Once the registers are real.
pub fn finish(listing: &mut Listing, goal: Goal) {
    wrap::place_prologue(listing);
    tidy::tidy(listing);
    tails::merge(listing, goal);
    let flow = Flow::new(listing);
    layout::lay_out(listing, &flow, goal);
    if goal == Goal::Speed {
        tails::duplicate(listing);
    }
}
