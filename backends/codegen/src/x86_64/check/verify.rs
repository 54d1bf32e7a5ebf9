//! What every listing must satisfy.

use crate::proof::{Cell, Flaw, check_definitions, check_graph};
use crate::x86_64::inst::{Area, Inst, Op, Place, Special};
use crate::x86_64::listing::{Allocation, BlockId, Exit, Listing};
use crate::x86_64::liveness::Liveness;
use crate::x86_64::print::lower;
use crate::x86_64::registers::{RBP, REAL_COUNT, RSP, RegSet};

type Checked = Result<(), Flaw>;

pub fn verify(listing: &Listing) -> Checked {
    check_graph(listing)?;
    check_exits(listing)?;
    check_alignment(listing)?;
    // Only real registers hold anything when the function starts.
    check_definitions(listing, |cell| !matches!(cell, Cell::Reg(index) if (index as usize) < REAL_COUNT))?;
    if listing.allocation != Allocation::Virtual {
        check_registers_are_real(listing)?;
    }
    check_survival(listing)?;
    listing.order.iter().try_for_each(|&block| check_stack(listing, block))
}

/// Whoever put an operand in memory, Cranelift or a pass, it must be aligned if its instruction needs that.
pub fn check_alignment(listing: &Listing) -> Checked {
    for &block in &listing.order {
        if let Some(index) = listing.blocks[block].insts.iter().position(Inst::lacks_alignment) {
            return Err(Flaw::new(block, index, "the operand in memory may not be aligned"));
        }
    }
    Ok(())
}

fn check_exits(listing: &Listing) -> Checked {
    for &id in &listing.order {
        let block = &listing.blocks[id];
        for (index, inst) in block.insts.iter().enumerate() {
            let suits_exit = match inst.op {
                Op::Special(Special::Return | Special::TailCall | Special::Trap, _) => block.exit == Exit::End,
                Op::Special(Special::Jump, _) => matches!(block.exit, Exit::Table(_)),
                _ => continue,
            };
            if !suits_exit || index + 1 != block.insts.len() {
                return Err(Flaw::new(id, index, "control leaves the block before its exit"));
            }
        }
        if matches!(block.exit, Exit::Table(_)) && !block.insts.last().is_some_and(|inst| inst.is(Special::Jump)) {
            return Err(Flaw::at_exit(id, "nothing jumps through the table"));
        }
    }
    Ok(())
}

fn check_registers_are_real(listing: &Listing) -> Checked {
    for &block in &listing.order {
        for (index, inst) in listing.blocks[block].insts.iter().enumerate() {
            let mut stray = None;
            inst.visit(|reg, _| {
                if !reg.is_real() {
                    stray = Some(reg);
                }
            });
            if let Some(reg) = stray {
                return Err(Flaw::new(block, index, format!("{} has no real register", lower(reg))));
            }
        }
    }
    Ok(())
}

/// Nothing reads what an instruction has merely destroyed.
fn check_survival(listing: &Listing) -> Checked {
    let liveness = Liveness::new(listing);
    for &block in &listing.order {
        let mut live = liveness.at_exit(listing, block);
        for (index, inst) in listing.blocks[block].insts.iter().enumerate().rev() {
            if live.flags && inst.writes_flags() && matches!(inst.op, Op::Special(..) | Op::Zero | Op::Ones) {
                return Err(Flaw::new(block, index, "the flags are destroyed while they are live"));
            }
            let fixed = inst.fixed();
            // Cranelift reads an unset register where the contents do not matter.
            if listing.allocation != Allocation::Cranelift
                && let Some(reg) = (live.regs & (fixed.clobbers - fixed.writes)).iter().next()
            {
                return Err(Flaw::new(block, index, format!("{} is clobbered while it is live", lower(reg))));
            }
            live.step_back(inst);
        }
    }
    Ok(())
}

/// Every path sets the frame up once, before it is needed, and nothing else moves the stack pointer unannounced.
fn check_stack(listing: &Listing, id: BlockId) -> Checked {
    let (block, needs) = (&listing.blocks[id], &listing.needs);
    let volatile = RegSet::clobbered_by(needs.convention);
    let mut is_framed = !block.is_frameless;
    for (index, inst) in block.insts.iter().enumerate() {
        let changes = inst.real_registers().1;
        let offset = i64::from(inst.address.offset);
        let is_outside = |(below, above): (u32, u32)| !(-i64::from(below)..i64::from(above)).contains(&offset);
        let message = match (inst.op, inst.address.place) {
            (Op::Special(Special::Prologue, _), _) if is_framed => "the frame is set up twice",
            (Op::Special(Special::Prologue, _), _) => {
                is_framed = true;
                continue;
            }
            _ if !is_framed && inst.needs_frame(volatile) => "the frame is needed before it is set up",
            _ if changes.contains(RSP) => "the stack pointer is changed",
            // Inline assembly that does so gets an error of its own.
            _ if changes.contains(RBP) && needs.frame_pointer && listing.statements.is_empty() => {
                "the frame pointer is changed"
            }
            (Op::Special(Special::GrowStack | Special::RestoreStack, _), _) if !needs.is_dynamic => {
                "the stack pointer moves, and the epilogue does not expect that"
            }
            (_, Place::Frame(Area::Spills)) if is_outside(needs.spills) => "the spill slot is outside the frame",
            _ => continue,
        };
        return Err(Flaw::new(id, index, message));
    }
    match listing.successors(id).iter().find(|&&next| listing.blocks[next].is_frameless == is_framed) {
        Some(next) => Err(Flaw::at_exit(id, format!("the stack is not as {next} expects it"))),
        None => Ok(()),
    }
}
