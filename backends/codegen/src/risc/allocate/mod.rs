//! Gantry's register allocator for these processors.
//!
//! `rename` undoes Cranelift's choices, and `coalesce` removes the copies that it can. Then `assign` and `spill` take
//! turns until every virtual register has a real one.

mod assign;
mod check;
mod coalesce;
pub mod liveness;
mod ranges;
mod rename;
mod spill;
mod values;

pub use coalesce::coalesce;
pub use rename::rename;

use super::inst::{Op, Spot};
use super::listing::Listing;
use super::registers::Reg;
use crate::error::Fault;
use crate::flow::Flow;
use gantry_ir::Position;
use ranges::Ranges;
use spill::Spiller;

/// After so many rounds, what is spilled is spilled for good.
const PATIENT_ROUNDS: usize = 6;

pub fn allocate(listing: &mut Listing, flow: &Flow, verifies: bool) -> Result<(), Fault> {
    let mut spiller = Spiller::default();
    for round in 0.. {
        let live_in = liveness::find(listing);
        let entering = values::all_distinct(listing, &live_in);
        let ranges = Ranges::new(listing, flow, &live_in, &entering);
        let (homes, homeless) = assign::assign(listing, &ranges, |reg| spiller.is_minimal(reg));
        if homeless.is_empty() {
            if verifies {
                check::check(listing, &live_in, &homes)?;
            }
            substitute(listing, &homes);
            break;
        }
        if homeless.iter().any(|&reg| spiller.is_minimal(reg)) {
            let position = listing.statements.iter().max_by_key(|it| it.operand_count()).map(|it| it.position);
            let message = "the asm operands need more registers than there are";
            return Err(Fault::at(position.unwrap_or(Position::default()), message));
        }
        spiller.spill(listing, &ranges, &live_in, &homeless, round >= PATIENT_ROUNDS);
    }
    Ok(())
}

fn substitute(listing: &mut Listing, homes: &[Option<Reg>]) {
    let substitute = |reg: &mut Reg| *reg = homes[reg.index()].expect("each live register has a home");
    for inst in listing.insts_mut() {
        inst.operands.iter_mut().for_each(|operand| substitute(&mut operand.reg));
        for (_, spot) in &mut inst.sightings {
            if let Spot::Register(reg) = spot {
                substitute(reg);
            }
        }
        if inst.op == Op::Copy && inst.first() == inst.last() {
            inst.delete();
        }
    }
    listing.reg_count = Reg::REAL_COUNT;
    listing.sweep();
}
