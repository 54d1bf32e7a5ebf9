//! The steps over a listing, in their order.

mod blocks;
mod combine;
mod constants;
mod copies;
mod dead;
mod tails;
mod widths;
mod wrap;

pub use combine::Definitions;
pub use widths::Width;

use super::allocate;
use super::listing::Listing;
use super::registers::RegSet;
use crate::error::Fault;
use crate::flow::{self, Flow};
use crate::unit::Unit;
use crate::{Goal, MACHINE_STEPS, Printing};
use gantry_ir::SymbolId;

#[derive(Clone, Copy)]
pub struct Steps<'a> {
    pub unit: &'a Unit<'a>,
    pub id: SymbolId,
}

impl Steps<'_> {
    /// With the registers that hold arguments, it assigns all registers afresh. Otherwise Cranelift's stay.
    pub fn run(self, listing: &mut Listing, arguments: Option<RegSet>) -> Result<(), Fault> {
        let goal = self.unit.options.machine_passes;
        let (improves, rearranges) = (goal.is_some(), matches!(goal, Some(Goal::Speed | Goal::Size)));
        self.require("machine-lift", listing, |_| Ok(()))?;
        if let Some(arguments) = arguments {
            self.require("machine-rename", listing, |listing| allocate::rename(listing, arguments))?;
            self.pass("machine-branches", improves, listing, blocks::tidy);
            self.pass("machine-extensions", improves, listing, |listing| {
                combine::combine(listing);
                widths::drop_extensions(listing);
            });
            self.pass("machine-dead-code", true, listing, |listing| {
                dead::remove(listing);
                allocate::coalesce(listing, &Flow::new(listing));
            });
            self.pass("machine-combine", improves, listing, |listing| {
                blocks::tidy(listing);
                combine::combine(listing);
                dead::remove(listing);
                listing.blocks.values_mut().filter(|_| rearranges).for_each(listing.processor.polish);
            });
            self.pass("machine-hoist-constants", goal == Some(Goal::Speed), listing, constants::hoist);
            self.pass("machine-early-returns", goal == Some(Goal::Speed), listing, wrap::split);
            self.require("machine-allocate", listing, |listing| {
                let mut flow = Flow::new(listing);
                if goal == Some(Goal::Size) {
                    flow.flatten();
                }
                allocate::allocate(listing, &flow, self.unit.options.verify)
            })?;
        }
        self.require("machine-prologue", listing, wrap::place_prologues)?;
        self.pass("machine-tidy", rearranges, listing, |listing| {
            blocks::tidy(listing);
            copies::remove_repeats(listing);
            listing.blocks.values_mut().for_each(listing.processor.polish);
        });
        self.pass("machine-merge-tails", rearranges, listing, |listing| {
            tails::merge(listing, goal == Some(Goal::Size))
        });
        self.pass("machine-layout", improves, listing, |listing| {
            listing.order = flow::chain_blocks(listing, &Flow::new(listing))
        });
        self.pass("machine-duplicate-tails", goal == Some(Goal::Speed), listing, tails::duplicate);
        Ok(())
    }

    /// Runs a pass that bisection may skip.
    fn pass(self, name: &'static str, applies: bool, listing: &mut Listing, pass: impl FnOnce(&mut Listing)) {
        if applies {
            self.watch(name, true, listing, pass);
        }
    }

    fn require(
        self,
        name: &'static str,
        listing: &mut Listing,
        step: impl FnOnce(&mut Listing) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.watch(name, false, listing, step).expect("only an optional step is skipped")
    }

    fn watch<T>(
        self,
        name: &str,
        is_optional: bool,
        listing: &mut Listing,
        step: impl FnOnce(&mut Listing) -> T,
    ) -> Option<T> {
        debug_assert!(MACHINE_STEPS.contains(&name));
        let Some(watcher) = self.unit.watcher else { return Some(step(listing)) };
        let function = self.unit.module.symbols[self.id].name();
        let Printing { before, after } = watcher.begin(name, function, is_optional)?;
        let print = |when: &str, listing: &Listing| {
            watcher.log(&format!("; *** IR {when} {name} on {function} ***\n{}\n", listing.text(self.unit.module)));
        };
        if before {
            print("before", listing);
        }
        let outcome = step(listing);
        if after {
            print("after", listing);
        }
        Some(outcome)
    }
}
