//! What each instruction does to the values that the registers and the spill slots hold.

use super::Search;
use crate::listing::held::{self, Cell, Held, Starts};
use crate::x86_64::inst::{Area, Inst, Op, Operand, Place};
use crate::x86_64::listing::{BlockId, Listing};
use crate::x86_64::registers::RegSet;
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::Value;
use smallvec::SmallVec;

const WIDEST_VALUE: u8 = 16;

pub fn solve(listing: &Listing, search: &Search) -> Starts {
    // Tags count in the allocator's order of the blocks.
    let first_tag = |block: BlockId| listing.blocks[block].insts.iter().find_map(|inst| inst.tag.expand());
    let rank = |block: BlockId| first_tag(block).map_or(0, |tag| tag.index());
    held::solve(listing, search.parameters.clone(), rank, |held, inst| {
        approach(held, inst, search);
        execute(held, inst, search);
    })
}

/// Takes in what is known just before an instruction.
pub fn approach(held: &mut Held, inst: &Inst, search: &Search) {
    for &(cell, value) in search.sightings.at(inst) {
        cell.into_iter().for_each(|cell| sight(held, cell, value));
    }
}

pub fn execute(held: &mut Held, inst: &Inst, search: &Search) {
    let copied = copied_by(held, inst, search);
    let changed = if matches!(inst.op, Op::Bytes(_)) { RegSet::USABLE } else { inst.real_registers().1 };
    let may_write = |&operand: &usize| inst.role(operand).writes() || matches!(inst.op, Op::Special(..));
    let spill = inst.memory_operand().filter(may_write).and_then(|operand| cell_of(inst, operand));
    let mut registers = held.pairs.iter().map(|&(cell, _)| cell).take_while(|cell| matches!(cell, Cell::Register(_)));
    let changes_any = registers.any(|cell| cell.is_among(changed));
    if spill.is_some() || changes_any {
        let has_size = !matches!(inst.op, Op::Other(_) | Op::Special(..));
        let size = i32::from(if has_size { inst.size } else { inst.size.max(WIDEST_VALUE) });
        held.remove(|cell, value| match (cell, spill) {
            (Cell::Spill(offset), Some(Cell::Spill(written))) => {
                offset < written + size && written < offset + i32::from(search.plan.size(value))
            }
            _ => cell.is_among(changed),
        });
    }
    let Some(destination) = cell_of(inst, 0).filter(|_| inst.role(0).writes()) else { return };
    copied.into_iter().for_each(|value| held.add(destination, value));
    // Four bytes in a register clear the rest, but in memory they leave it.
    let written = if matches!(destination, Cell::Spill(_)) { inst.operand_size(0) } else { u8::MAX };
    for &(cell, value) in search.sightings.at(inst) {
        if cell.is_none() && search.plan.size(value) <= written {
            sight(held, destination, value);
        }
    }
}

fn copied_by(held: &Held, inst: &Inst, search: &Search) -> SmallVec<[Value; 4]> {
    let size = match inst.op {
        Op::Mov => inst.size,
        Op::Movzx(size) | Op::Movsx(size) => size,
        _ => return SmallVec::new(),
    };
    let Some(source) = cell_of(inst, 1) else { return SmallVec::new() };
    held.values_in(source).filter(|&value| search.plan.size(value) <= size).collect()
}

/// A value that turns up where no copy has put it has been computed again, and the old copies are stale.
fn sight(held: &mut Held, cell: Cell, value: Value) {
    if cell != Cell::Nowhere && held.pairs.binary_search(&(cell, value)).is_err() {
        held.remove(|_, other| other == value);
        held.add(cell, value);
    }
}

fn cell_of(inst: &Inst, operand: usize) -> Option<Cell> {
    match inst.operands[operand] {
        Operand::Reg(reg) => Some(Cell::of(reg)),
        Operand::Memory if inst.address.place == Place::Frame(Area::Spills) => Some(Cell::Spill(inst.address.offset)),
        _ => None,
    }
}
