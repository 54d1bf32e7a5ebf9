//! Proves an assignment without the ranges that made it: each register that is read or leaves a block is still in its home.

use super::liveness::{self, LiveIn};
use crate::error::Fault;
use crate::risc::inst::Role;
use crate::risc::listing::Listing;
use crate::risc::registers::{Reg, RegSet};

pub fn check(listing: &Listing, live_in: &LiveIn, homes: &[Option<Reg>]) -> Result<(), Fault> {
    let home = |reg: Reg| homes[reg.index()].expect("each live register has a home").index();
    for &block in &listing.order {
        let mut holders = [None; Reg::REAL_COUNT];
        let require = |holders: &[Option<Reg>], reg: Reg| match holders[home(reg)] {
            Some(holder) if holder == reg => Ok(()),
            _ => Err(Fault::internal(format!("the allocation loses {reg:?} in {block}"))),
        };
        live_in[block].iter().for_each(|&reg| holders[home(reg)] = Some(reg));
        for inst in &listing.blocks[block].insts {
            let with_role = |role: Role| inst.operands.iter().filter(move |it| it.role == role).map(|it| it.reg);
            with_role(Role::Early).for_each(|reg| holders[home(reg)] = Some(reg));
            inst.reads().try_for_each(|reg| require(&holders, reg))?;
            let clobbered = listing.clobbered_by(inst);
            if clobbered != RegSet::EMPTY {
                clobbered.iter().for_each(|reg| holders[reg.index()] = None);
            }
            inst.writes().for_each(|reg| holders[home(reg)] = Some(reg));
            inst.writes().try_for_each(|reg| require(&holders, reg))?;
        }
        liveness::live_out(listing, live_in, block).try_for_each(|reg| require(&holders, reg))?;
    }
    Ok(())
}
