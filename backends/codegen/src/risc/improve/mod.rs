//! The steps over a listing, in their order.

mod blocks;
mod combine;
mod constants;
mod copies;
mod dead;
mod symbols;
mod tails;
mod widths;
mod wrap;

pub use combine::Definitions;
pub use dead::remove as remove_dead;
pub use widths::{Width, Widths};

use super::allocate;
use super::listing::Listing;
use super::registers::RegSet;
use crate::Goal;
use crate::error::Fault;
use crate::flow::{self, Flow};
use crate::listing::Steps;
use crate::listing::wrap::plan;

/// To the allocator, the room that an instruction takes costs as much as running it this often for each call.
const WEIGHT_OF_SIZE: f32 = 0.2;

#[derive(Clone, Copy)]
pub struct Passes<'a>(pub Steps<'a>);

impl Passes<'_> {
    /// With the registers that hold arguments, it assigns all registers afresh. Otherwise Cranelift's stay.
    pub fn run(self, listing: &mut Listing, arguments: Option<RegSet>) -> Result<(), Fault> {
        let goal = self.0.unit.options.machine_passes;
        let (improves, rearranges) = (goal.is_some(), matches!(goal, Some(Goal::Speed | Goal::Size)));
        self.0.begin_required("machine-lift", None).end(listing)?;
        if let Some(arguments) = arguments {
            self.rename(listing, arguments)?;
            self.pass("machine-branches", improves, listing, blocks::tidy)?;
            self.pass("machine-extensions", improves, listing, |listing| {
                combine::combine(listing);
                widths::drop_extensions(listing);
            })?;
            self.coalesce(listing)?;
            self.pass("machine-combine", improves, listing, |listing| {
                blocks::tidy(listing);
                combine::combine(listing);
                dead::remove_last_stack_moves(listing);
                dead::remove(listing);
                if rearranges {
                    (listing.processor.use_flags)(listing);
                    listing.blocks.values_mut().for_each(listing.processor.polish);
                }
            })?;
            self.pass("machine-hoist-constants", goal == Some(Goal::Speed), listing, constants::hoist)?;
            self.pass("machine-combine", rearranges, listing, |listing| {
                symbols::access_directly(listing, self.0.unit)
            })?;
            self.allocate(listing, goal)?;
        }
        self.place_prologues(listing)?;
        self.pass("machine-tidy", rearranges, listing, |listing| {
            blocks::tidy(listing);
            copies::remove_repeats(listing);
            listing.blocks.values_mut().for_each(listing.processor.polish);
        })?;
        self.pass("machine-merge-tails", rearranges, listing, |listing| {
            tails::merge(listing, goal == Some(Goal::Size))
        })?;
        self.pass("machine-layout", improves, listing, |listing| {
            listing.order = flow::chain_blocks(listing, &Flow::new(listing))
        })?;
        self.pass("machine-duplicate-tails", goal == Some(Goal::Speed), listing, tails::duplicate)?;
        Ok(())
    }

    /// Runs a pass that bisection may skip.
    fn pass(
        self,
        name: &'static str,
        applies: bool,
        listing: &mut Listing,
        pass: impl FnOnce(&mut Listing),
    ) -> Result<(), Fault> {
        if applies { self.0.pass(name, listing, pass) } else { Ok(()) }
    }

    fn rename(self, listing: &mut Listing, arguments: RegSet) -> Result<(), Fault> {
        let mut step = self.0.begin_required("machine-rename", Some(&*listing));
        step.moves_only_values(listing);
        allocate::rename(listing, arguments)?;
        step.end(listing)
    }

    fn coalesce(self, listing: &mut Listing) -> Result<(), Fault> {
        let Some(mut step) = self.0.begin_optional("machine-dead-code", &*listing) else { return Ok(()) };
        dead::remove(listing);
        step.moves_only_values(listing);
        allocate::coalesce(listing, &Flow::new(listing));
        step.end(listing)
    }

    fn allocate(self, listing: &mut Listing, goal: Option<Goal>) -> Result<(), Fault> {
        let mut flow = Flow::new(listing);
        if goal.is_some() {
            listing.order.clone_from(&flow.order);
        }
        self.pass("machine-early-returns", goal == Some(Goal::Speed), listing, |listing| plan(listing, &mut flow))?;
        if goal == Some(Goal::Size) {
            flow.flatten();
        } else {
            flow.raise(WEIGHT_OF_SIZE);
        }
        let mut step = self.0.begin_required("machine-allocate", Some(&*listing));
        step.moves_only_values(listing);
        allocate::allocate(listing, &flow, goal)?;
        step.end(listing)
    }

    fn place_prologues(self, listing: &mut Listing) -> Result<(), Fault> {
        let step = self.0.begin_required("machine-prologue", Some(&*listing));
        wrap::place_prologues(listing);
        step.end(listing)
    }
}
