//! The machine passes. None reads an instruction's origin, so line marks cannot change the code.

mod branches;
mod combine;
mod constants;
mod extensions;
mod layout;
mod saved;
mod size;
mod tails;
mod tidy;
mod usage;
mod wrap;

use super::Subject;
use super::flow::Flow;
use super::frame::Frame;
use super::listing::Listing;
use crate::Goal;
use crate::error::Fault;
use gantry_ir::SymbolFlags;
use gantry_machine::Format;

/// While the registers are virtual, as `rename` leaves them. It keeps the flow up to date.
pub fn prepare(subject: Subject, listing: &mut Listing, flow: &mut Flow, goal: Goal) -> Result<(), Fault> {
    let (steps, mut usage) = (subject.steps(), usage::Usage::new(listing));
    steps.pass("machine-dead-code", listing, |listing| usage.remove_dead(listing))?;
    steps.pass("machine-extensions", listing, extensions::remove_needless)?;
    steps.pass("machine-combine", listing, |listing| combine::combine(listing, flow, &mut usage, goal))?;
    steps.pass("machine-branches", listing, |listing| branches::improve(listing, &mut usage))?;
    steps.pass("machine-dead-code", listing, |listing| usage.remove_dead(listing))?;
    if goal == Goal::Speed {
        steps.pass("machine-hoist-constants", listing, |listing| constants::hoist(listing, flow, &usage))?;
    }
    listing.blocks.values_mut().for_each(|block| block.sweep());
    let may_delay_prologue = match subject.unit.object.format {
        Format::Elf => goal == Goal::Speed,
        // The unwind tables can describe a prologue only at the start.
        Format::Coff => false,
    };
    if may_delay_prologue {
        steps.pass("machine-early-returns", listing, |listing| crate::listing::wrap::plan(listing, flow))?;
    }
    Ok(())
}

/// Once the registers are real.
pub fn finish(subject: Subject, listing: &mut Listing, goal: Goal) -> Result<(), Fault> {
    let steps = subject.steps();
    if listing.blocks[listing.entry()].is_early {
        steps.pass("machine-prologue", listing, wrap::place_prologue)?;
    }
    steps.pass("machine-tidy", listing, tidy::tidy)?;
    let has_distinct_calls = subject.unit.module.symbols[subject.id].flags.contains(SymbolFlags::DISTINCT_CALLS);
    if !has_distinct_calls && goal != Goal::Debugging {
        steps.pass("machine-merge-tails", listing, |listing| tails::merge(listing, goal))?;
    }
    steps.pass("machine-rank-registers", listing, saved::rank)?;
    if goal == Goal::Size {
        return finish_small(subject, listing);
    }
    steps.pass("machine-layout", listing, |listing| {
        let flow = Flow::new(listing);
        layout::lay_out(listing, &flow);
    })?;
    steps.pass("machine-duplicate-tails", listing, tails::duplicate)
}

fn finish_small(subject: Subject, listing: &mut Listing) -> Result<(), Fault> {
    let steps = subject.steps();
    steps.pass("machine-merge-heads", listing, size::heads::merge)?;
    steps.pass("machine-shrink", listing, size::shrink::shrink)?;
    let lengths = size::Lengths::new(listing, &Frame::new(subject, listing)?);
    steps.pass("machine-layout", listing, |listing| {
        listing.skip_empty_blocks();
        let flow = Flow::new(listing);
        size::order::lay_out(listing, &flow, &lengths);
    })?;
    steps.pass("machine-relay-jumps", listing, |listing| size::relays::relay(listing, &lengths))
}
