//! Finds where the SSA values that a debugger wants are in the finished code.
//!
//! `names` works out the virtual register of each. When the allocator has placed those, `sightings` notes a few
//! instructions at which a value is certainly somewhere. From there the `follower` traces it through the final listing, copy by
//! copy, until it is overwritten. So no pass over machine code keeps anything up to date: one that drops an instruction
//! loses only its sightings, and `merges` finds the code that a pass has made stand for two places in the source.
//! Nothing here changes an instruction but for its tag.

mod effects;
mod follower;
mod merges;
mod names;
mod sightings;

pub use follower::Follower;
pub use sightings::Watch;

use super::Subject;
use super::disguise::{Notes, ParameterPlace, parameter_places};
use super::listing::{Allocation, Listing};
use super::registers::{Class, Reg};
use crate::listing::held::Cell;
use cranelift_codegen::ir::{self, Function, Signature, Value};
use gantry_dwarf::locations::Plan;
use gantry_ir::Body;
use gantry_machine::dwarf_register;
use rustc_hash::FxHashMap;
use sightings::Sightings;

/// All that is known of one function's values.
pub struct Search {
    pub plan: Plan,
    /// Where the parameters are when it starts.
    parameters: Vec<(Cell, Value)>,
    /// Each wanted value, with the one that stands for it in the disguised function.
    disguised: Vec<(Value, Value)>,
    /// What the calls that stand for operations give.
    operation_results: FxHashMap<ir::Inst, Value>,
    /// The disguised function, from selecting its instructions until it has been named.
    pub func: Option<Function>,
    sightings: Sightings,
}

impl Search {
    /// `None` unless the function is for a debugger and has bindings.
    pub fn plan(subject: Subject, body: &Body) -> Option<Search> {
        let registers = |signature: &Signature| {
            let number = |place| match place {
                ParameterPlace::Register(reg) if reg.class == Class::General => number(reg),
                _ => None,
            };
            parameter_places(signature).into_iter().map(number).collect()
        };
        let plan = subject.unit.plan_locations(body, registers)?;
        let params = body.func.dfg.block_params(body.func.layout.entry_block()?);
        let mut parameters = Vec::new();
        for (&value, place) in params.iter().zip(parameter_places(&body.func.signature)) {
            let cell = match place {
                _ if !(1..=16).contains(&plan.size(value)) => continue,
                ParameterPlace::Register(reg) => Cell::of(reg),
                _ if subject.hardening.realigns_stack => continue,
                ParameterPlace::Stack(offset) => Cell::Argument(offset),
                ParameterPlace::Copy(offset) => Cell::ArgumentAddress(offset),
            };
            parameters.push((cell, value));
        }
        parameters.sort_unstable();
        Some(Search {
            plan,
            parameters,
            disguised: Vec::new(),
            operation_results: FxHashMap::default(),
            func: None,
            sightings: Sightings::default(),
        })
    }

    /// Cranelift's allocators vouch for nothing, which leaves the parameters and what is made of them.
    pub fn accept_allocation(&mut self, listing: &mut Listing) {
        if listing.allocation == Allocation::Cranelift {
            self.sightings = Sightings::new(listing, Vec::new());
        }
    }

    /// Before Cranelift forgets the aliases.
    pub fn see_through_disguise(&mut self, func: &Function, notes: &Notes) {
        notes.replaced_calls.iter().for_each(|&(old, new)| self.plan.replace_call(old, new));
        self.operation_results.extend(notes.sole_results.iter().copied());
        let pairs = self.plan.wanted().iter().map(|&value| (value, func.dfg.resolve_aliases(value)));
        let is_whole = |&(value, stand_in): &(Value, Value)| {
            let ty = func.dfg.value_type(stand_in);
            ty.bytes() == u32::from(self.plan.size(value)) && ty.bytes() <= if ty.is_int() { 8 } else { 16 }
        };
        self.disguised = pairs.filter(is_whole).collect();
    }
}

/// DWARF's number for a register.
fn number(reg: Reg) -> Option<u16> {
    dwarf_register(reg.to_iced(reg.width()))
}
