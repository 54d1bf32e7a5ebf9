//! Which values the registers and the spill slots hold.
//!
//! A value is in a cell at the start of a block only if it is there on every way in. No way into a loop has what the
//! loop computes, so a value from an earlier round never survives the start of the next.

use super::Search;
use crate::allocate::Location;
use crate::x86_64::inst::{Area, Inst, Op, Operand, Place};
use crate::x86_64::listing::{BlockId, Listing};
use crate::x86_64::registers::{Reg, RegSet};
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::ir::Value;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// More are not followed, which keeps the time in proportion to the function.
const MOST_HELD: usize = 192;
const WIDEST_VALUE: u8 = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    Register(u8),
    Spill(i32),
    /// A parameter's place on the stack.
    Argument(i32),
    /// The value is the address of that place.
    ArgumentAddress(i32),
    Nowhere,
}

impl Cell {
    pub fn of(reg: Reg) -> Cell {
        Cell::Register(reg.index() as u8)
    }

    pub fn at(location: Location<Reg>) -> Cell {
        match location {
            Location::Register(reg) => Cell::of(reg),
            Location::Slot(offset) => Cell::Spill(offset as i32),
        }
    }

    fn of_operand(inst: &Inst, operand: usize) -> Option<Cell> {
        match inst.operands[operand] {
            Operand::Reg(reg) => Some(Cell::of(reg)),
            Operand::Memory if inst.address.place == Place::Frame(Area::Spills) => {
                Some(Cell::Spill(inst.address.offset))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
pub struct Held {
    /// In order.
    pub pairs: Vec<(Cell, Value)>,
    /// The values that have come or gone.
    pub moved: Vec<Value>,
}

impl Held {
    fn add(&mut self, cell: Cell, value: Value) {
        let has_room =
            self.pairs.len() < MOST_HELD || matches!(cell, Cell::Register(_)) && self.pairs.len() < 2 * MOST_HELD;
        if let (Err(index), true) = (self.pairs.binary_search(&(cell, value)), has_room) {
            self.pairs.insert(index, (cell, value));
            self.moved.push(value);
        }
    }

    pub fn remove(&mut self, mut is_gone: impl FnMut(Cell, Value) -> bool) {
        self.pairs.retain(|&(cell, value)| {
            let is_gone = is_gone(cell, value);
            self.moved.extend(is_gone.then_some(value));
            !is_gone
        });
    }

    pub fn replace(&mut self, pairs: &[(Cell, Value)]) {
        let mut new = pairs.iter().peekable();
        for old in &self.pairs {
            while let Some(&(_, value)) = new.next_if(|&pair| pair < old) {
                self.moved.push(value);
            }
            if new.next_if_eq(&old).is_none() {
                self.moved.push(old.1);
            }
        }
        self.moved.extend(new.map(|&(_, value)| value));
        pairs.clone_into(&mut self.pairs);
    }

    /// A value that turns up where no copy has put it has been computed again, and the old copies are stale.
    fn sight(&mut self, cell: Cell, value: Value) {
        if cell != Cell::Nowhere && self.pairs.binary_search(&(cell, value)).is_err() {
            self.remove(|_, other| other == value);
            self.add(cell, value);
        }
    }

    /// Takes in what is known just before an instruction.
    pub fn approach(&mut self, inst: &Inst, search: &Search) {
        for &(cell, value) in search.sightings.at(inst) {
            cell.into_iter().for_each(|cell| self.sight(cell, value));
        }
    }

    pub fn execute(&mut self, inst: &Inst, search: &Search) {
        let copied = self.copied_by(inst, search);
        let changed = if matches!(inst.op, Op::Bytes(_)) { RegSet::USABLE } else { inst.real_registers().1 };
        let may_write = |&operand: &usize| inst.role(operand).writes() || matches!(inst.op, Op::Special(..));
        let spill = inst.memory_operand().filter(may_write).and_then(|operand| Cell::of_operand(inst, operand));
        if spill.is_some() || self.registers().any(|reg| changed.contains(reg)) {
            let has_size = !matches!(inst.op, Op::Other(_) | Op::Special(..));
            let size = i32::from(if has_size { inst.size } else { inst.size.max(WIDEST_VALUE) });
            self.remove(|cell, value| match (cell, spill) {
                (Cell::Register(index), _) => changed.contains(Reg::real(index.into())),
                (Cell::Spill(offset), Some(Cell::Spill(written))) => {
                    offset < written + size && written < offset + i32::from(search.plan.size(value))
                }
                _ => false,
            });
        }
        let Some(destination) = Cell::of_operand(inst, 0).filter(|_| inst.role(0).writes()) else { return };
        copied.into_iter().for_each(|value| self.add(destination, value));
        // Four bytes in a register clear the rest, but in memory they leave it.
        let written = if matches!(destination, Cell::Spill(_)) { inst.operand_size(0) } else { u8::MAX };
        for &(cell, value) in search.sightings.at(inst) {
            if cell.is_none() && search.plan.size(value) <= written {
                self.sight(destination, value);
            }
        }
    }

    fn registers(&self) -> impl Iterator<Item = Reg> {
        let reg = |&(cell, _): &(Cell, Value)| if let Cell::Register(index) = cell { Some(index) } else { None };
        self.pairs.iter().map_while(reg).map(|index| Reg::real(index.into()))
    }

    fn copied_by(&self, inst: &Inst, search: &Search) -> SmallVec<[Value; 4]> {
        let size = match inst.op {
            Op::Mov => inst.size,
            Op::Movzx(size) | Op::Movsx(size) => size,
            _ => return SmallVec::new(),
        };
        let Some(source) = Cell::of_operand(inst, 1) else { return SmallVec::new() };
        let there = self.pairs[self.pairs.partition_point(|&(cell, _)| cell < source)..].iter();
        let values = there.take_while(|&&(cell, _)| cell == source).map(|&(_, value)| value);
        values.filter(|&value| search.plan.size(value) <= size).collect()
    }
}

/// What is held at the start of each block.
pub fn solve(listing: &Listing, search: &Search) -> SecondaryMap<BlockId, Option<Vec<(Cell, Value)>>> {
    let mut starts = SecondaryMap::<BlockId, Option<Vec<(Cell, Value)>>>::with_capacity(listing.blocks.len());
    starts[listing.entry()] = Some(search.parameters.clone());
    // The allocator's order of the blocks puts most after all their predecessors.
    let first_tag = |block: BlockId| listing.blocks[block].insts.iter().find_map(|inst| inst.tag.expand());
    let turn = |block: BlockId| Reverse((first_tag(block).map_or(0, |tag| tag.index()), block));
    let (mut pending, mut is_pending) = (BinaryHeap::from([turn(listing.entry())]), vec![false; listing.blocks.len()]);
    let (mut later, mut held) = (BinaryHeap::new(), Held::default());
    while let Some(Reverse(current @ (_, block))) = pending.pop() {
        is_pending[block.index()] = false;
        held.pairs.clear();
        held.pairs.extend(starts[block].iter().flatten());
        for inst in &listing.blocks[block].insts {
            held.approach(inst, search);
            held.execute(inst, search);
            held.moved.clear();
        }
        for &next in listing.successors(block) {
            let is_changed = match &mut starts[next] {
                Some(known) => keep_common(known, &held.pairs),
                unknown => unknown.replace(held.pairs.clone()).is_none(),
            };
            if is_changed && !std::mem::replace(&mut is_pending[next.index()], true) {
                let Reverse(next @ (rank, _)) = turn(next);
                if next > current || rank == 0 { &mut pending } else { &mut later }.push(Reverse(next));
            }
        }
        if pending.is_empty() {
            std::mem::swap(&mut pending, &mut later);
        }
    }
    starts
}

/// Says whether that dropped any.
fn keep_common(known: &mut Vec<(Cell, Value)>, other: &[(Cell, Value)]) -> bool {
    let (count, mut other) = (known.len(), other.iter().peekable());
    known.retain(|pair| {
        while other.next_if(|&next| next < pair).is_some() {}
        other.peek() == Some(&pair)
    });
    known.len() != count
}
