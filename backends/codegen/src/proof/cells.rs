//! The places that hold values, and which of them are live. The allocator finds that in another way.

use super::Provable;
use crate::flow::BlockId;
use crate::listing::liveness::{self, Event};
use crate::listing::{Register, Role};
use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell {
    /// By its index.
    Reg(u32),
    /// A spill slot, by its offset.
    Slot(i32),
    Flags,
}

impl<R: Register> From<R> for Cell {
    fn from(reg: R) -> Cell {
        Cell::Reg(reg.index() as u32)
    }
}

impl Cell {
    pub fn name<L: Provable>(self) -> String {
        match self {
            Cell::Reg(index) => L::register_name(index as usize),
            Cell::Slot(offset) => format!("[spills{offset:+}]"),
            Cell::Flags => "the flags register".to_owned(),
        }
    }
}

/// For each block, in order, the cells that may be read before they are written from its start on.
pub fn live_at_entries(listing: &impl Provable) -> SecondaryMap<BlockId, Vec<Cell>> {
    let (mut events, mut written) = (Vec::new(), FxHashSet::default());
    for &block in listing.order() {
        let mut note = |cell: Cell, role: Role| {
            let is_news = if role.writes() { written.insert(cell) } else { !written.contains(&cell) };
            if is_news {
                events.push(Event { place: cell, is_write: role.writes(), block });
            }
        };
        listing.insts_of(block).iter().for_each(|inst| listing.visit_cells(inst, &mut note));
        if listing.flag_test(block).is_some() {
            note(Cell::Flags, Role::Use);
        }
        written.clear();
    }
    liveness::at_entries(listing, events)
}
