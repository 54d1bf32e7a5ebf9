//! Which values the registers and the spill slots hold.
//!
//! A value is in a cell at the start of a block only if it is there on every way in. No way into a loop has what the
//! loop computes, so a value from an earlier round never survives the start of the next.

use super::{Code, RegSet, Register};
use crate::flow::BlockId;
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::ir::Value;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// More are not followed, which keeps the time in proportion to the function.
const MOST_HELD: usize = 192;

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
    pub fn of(reg: impl Register) -> Cell {
        Cell::Register(reg.index() as u8)
    }

    pub fn is_among<R: Register>(self, regs: RegSet<R>) -> bool {
        matches!(self, Cell::Register(index) if regs.contains(R::real(index.into())))
    }
}

/// What is held at the start of each block that control reaches.
pub type Starts = SecondaryMap<BlockId, Option<Vec<(Cell, Value)>>>;

#[derive(Default)]
pub struct Held {
    /// In order.
    pub pairs: Vec<(Cell, Value)>,
    /// The values that have come or gone.
    pub moved: Vec<Value>,
    /// Of the cells that hold each value, the one that the debugger was told.
    shown: SecondaryMap<Value, Option<Cell>>,
}

impl Held {
    pub fn add(&mut self, cell: Cell, value: Value) {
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

    pub fn values_in(&self, cell: Cell) -> impl Iterator<Item = Value> {
        let from = &self.pairs[self.pairs.partition_point(|&(other, _)| other < cell)..];
        from.iter().take_while(move |&&(other, _)| other == cell).map(|&(_, value)| value)
    }

    /// A value that has moved, and where to show it. It stays in its cell while it can, and then takes the most lasting.
    pub fn next_move<R: Register>(&mut self, clobbered_by_calls: RegSet<R>) -> Option<(Value, Option<Cell>)> {
        let value = self.moved.pop()?;
        let rank = |&cell: &Cell| match cell {
            _ if self.shown[value] == Some(cell) => 0,
            Cell::Register(_) => 2 + u8::from(cell.is_among(clobbered_by_calls)),
            _ => 1,
        };
        let cells = self.pairs.iter().filter(|&&(_, other)| other == value).map(|&(cell, _)| cell);
        self.shown[value] = cells.min_by_key(rank);
        Some((value, self.shown[value]))
    }
}

/// `parameters` are in order. `rank` puts most blocks after all their predecessors, and is 0 where it cannot tell.
pub fn solve<L: Code>(
    listing: &L,
    parameters: Vec<(Cell, Value)>,
    rank: impl Fn(BlockId) -> usize,
    run: impl Fn(&mut Held, &L::Inst),
) -> Starts {
    let mut starts = Starts::with_capacity(listing.block_count());
    starts[listing.entry()] = Some(parameters);
    let turn = |block: BlockId| Reverse((rank(block), block));
    let (mut pending, mut is_pending) = (BinaryHeap::from([turn(listing.entry())]), vec![false; listing.block_count()]);
    let (mut later, mut held) = (BinaryHeap::new(), Held::default());
    while let Some(Reverse(current @ (_, block))) = pending.pop() {
        is_pending[block.index()] = false;
        held.pairs.clear();
        held.pairs.extend(starts[block].iter().flatten());
        for inst in listing.insts_of(block) {
            run(&mut held, inst);
            held.moved.clear();
        }
        for &next in listing.targets(block) {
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
