//! The places that hold values, and which of them are live. It shares nothing with the allocator, which it checks.

use crate::x86_64::inst::{Access, Area, Inst, Op, Operand, Place};
use crate::x86_64::listing::{BlockId, Exit, Listing};
use crate::x86_64::print::lower;
use crate::x86_64::registers::{Class, REAL_COUNT, Reg};
use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashSet;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell {
    /// By its index.
    Reg(u32),
    /// A spill slot, by its offset.
    Slot(i32),
    Flags,
}

impl From<Reg> for Cell {
    fn from(reg: Reg) -> Cell {
        Cell::Reg(reg.index() as u32)
    }
}

impl Cell {
    pub fn of_operand(inst: &Inst, operand: usize) -> Option<Cell> {
        match inst.operands[operand] {
            Operand::Reg(reg) => Some(reg.into()),
            Operand::Memory if inst.address.place == Place::Frame(Area::Spills) => {
                Some(Cell::Slot(inst.address.offset))
            }
            _ => None,
        }
    }

    pub fn is_real_register(self) -> bool {
        matches!(self, Cell::Reg(index) if (index as usize) < REAL_COUNT)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Cell::Reg(index) if self.is_real_register() => formatter.write_str(&lower(Reg::real(index as usize))),
            Cell::Reg(index) => formatter.write_str(&lower(Reg::new(index as usize, Class::General))),
            Cell::Slot(offset) => write!(formatter, "[spills{offset:+}]"),
            Cell::Flags => formatter.write_str("the flags register"),
        }
    }
}

/// Visits what the instruction reads, and then what it changes.
fn visit(inst: &Inst, mut visit: impl FnMut(Cell, Access)) {
    if inst.op == Op::Deleted {
        return;
    }
    let fixed = inst.fixed();
    let named =
        || (0..inst.operands.len()).filter_map(|index| Some((Cell::of_operand(inst, index)?, inst.access(index))));
    inst.address.regs().chain(fixed.reads.iter()).for_each(|reg| visit(reg.into(), Access::Read));
    named().filter(|(_, access)| access.reads()).for_each(|(cell, _)| visit(cell, Access::Read));
    if inst.reads_flags() {
        visit(Cell::Flags, Access::Read);
    }
    (fixed.writes | fixed.clobbers).iter().for_each(|reg| visit(reg.into(), Access::Write));
    named().filter(|(_, access)| access.writes()).for_each(|(cell, _)| visit(cell, Access::Write));
    if inst.writes_flags() {
        visit(Cell::Flags, Access::Write);
    }
}

/// For each block, in order, the cells that may be read before they are written from its start on.
pub fn live_at_entries(listing: &Listing) -> SecondaryMap<BlockId, Vec<Cell>> {
    let mut predecessors: SecondaryMap<BlockId, Vec<BlockId>> = SecondaryMap::new();
    // Each is a cell that a block writes, or else reads before it writes it.
    let mut events: Vec<(Cell, bool, BlockId)> = Vec::new();
    let mut written = FxHashSet::default();
    for &block in &listing.order {
        for &next in listing.successors(block) {
            if predecessors[next].last() != Some(&block) {
                predecessors[next].push(block);
            }
        }
        let mut note = |cell: Cell, access: Access| {
            let is_news = if access.writes() { written.insert(cell) } else { !written.contains(&cell) };
            if is_news {
                events.push((cell, access.writes(), block));
            }
        };
        listing.blocks[block].insts.iter().for_each(|inst| visit(inst, &mut note));
        if let Exit::Branch { .. } = listing.blocks[block].exit {
            note(Cell::Flags, Access::Read);
        }
        written.clear();
    }
    events.sort_unstable();

    let mut live: SecondaryMap<BlockId, Vec<Cell>> = SecondaryMap::new();
    let mut writes: SecondaryMap<BlockId, Option<Cell>> = SecondaryMap::new();
    let mut pending = Vec::new();
    for events in events.chunk_by(|left, right| left.0 == right.0) {
        let cell = events[0].0;
        for &(_, is_write, block) in events {
            if is_write { writes[block] = Some(cell) } else { pending.push(block) }
        }
        while let Some(block) = pending.pop() {
            if live[block].last() != Some(&cell) {
                live[block].push(cell);
                pending.extend(predecessors[block].iter().filter(|&&source| writes[source] != Some(cell)));
            }
        }
    }
    live
}
