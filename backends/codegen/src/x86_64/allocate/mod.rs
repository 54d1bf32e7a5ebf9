//! Gantry's register allocator, which works on the output of Cranelift's quickest.
//!
//! Cranelift's own allocators know nothing of how often a block runs, never use `rbp`, and can neither recompute a
//! constant nor read a spilled value where it lies. So `rename` turns their registers and spill slots back into
//! values. `ranges` finds where each value is live, and `coalesce` joins those that copies connect. `assign` gives
//! out registers, the longest range first, letting a busier range evict an idler one, much as LLVM's greedy allocator
//! does. A range that gets none is cut up by `split` and `region`. `rewrite` puts the result into the code.

mod assign;
mod coalesce;
mod occupancy;
mod ranges;
mod region;
mod rename;
mod rewrite;
mod split;

pub use coalesce::as_addition;

use super::flow::Flow;
use super::improve;
use super::listing::Listing;
use crate::Goal;
use crate::error::Fault;

/// `may_wrap` says whether the object's unwind tables can describe a prologue that is not at the start.
pub fn reallocate(listing: &mut Listing, goal: Option<Goal>, may_wrap: bool) -> Result<(), Fault> {
    rename::rename(listing);
    let mut flow = Flow::new(listing);
    listing.order.clone_from(&flow.order);
    if let Some(goal) = goal {
        improve::prepare(listing, &flow, goal);
    }
    if goal == Some(Goal::Speed) && may_wrap && improve::plan_shrink_wrapping(listing, &flow) {
        flow = Flow::new(listing);
        listing.order.sort_by_key(|&block| (!listing.blocks[block].is_frameless, flow.nodes[block].rank));
    }
    if goal == Some(Goal::Size) {
        flow.flatten();
    }
    let points = ranges::Points::new(listing, &flow);
    let mut values = ranges::find(listing, &flow, &points);
    coalesce::coalesce(listing, &points, &mut values);
    let assignment = assign::assign(listing, &flow, &points, &mut values, goal)?;
    listing.exceeds_budget = assignment.exceeds_budget || values.iter().any(|value| value.is_untraced);
    rewrite::rewrite(listing, &flow, &points, &values, &assignment);
    listing.skip_empty_blocks();
    Ok(())
}
