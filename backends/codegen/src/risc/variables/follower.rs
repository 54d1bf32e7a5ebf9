//! Follows the sighted values through the final code, and tells the tracer where they are.

use crate::flow::BlockId;
use crate::listing::held::{Cell, Held, Starts, solve};
use crate::risc::frame::Frame;
use crate::risc::inst::{Area, Base, Inst, Op, Spot};
use crate::risc::listing::Listing;
use crate::risc::registers::{Reg, RegSet};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::Value;
use gantry_dwarf::locations::{Lists, Place, Traced, Tracer};
use gantry_ir::bindings::State;
use gantry_ir::facts::Facts;
use gantry_machine::{Expr, Fragment};
use smallvec::SmallVec;

pub struct Follower<'a> {
    tracer: Tracer<'a>,
    lists: Lists,
    listing: &'a Listing,
    frame: &'a Frame,
    facts: &'a Facts,
    starts: Starts,
    held: Held,
}

fn cell_at(spot: Spot) -> Cell {
    match spot {
        Spot::Register(reg) => Cell::of(reg),
        Spot::Spill(offset) => i32::try_from(offset).map_or(Cell::Nowhere, Cell::Spill),
    }
}

fn sight(held: &mut Held, inst: &Inst) {
    inst.sightings.iter().for_each(|&(value, spot)| held.add(cell_at(spot), value));
}

fn run(held: &mut Held, listing: &Listing, inst: &Inst) {
    const SPILLS: Base = Base::Frame(Area::Spills);
    let (data, slot) =
        (inst.operands.first().map(|operand| Cell::of(operand.reg)), cell_at(Spot::Spill(inst.immediate)));
    let (to, from) = match inst.op {
        Op::Copy => (data, Some(Cell::of(inst.last()))),
        Op::Load(SPILLS) => (data, Some(slot)),
        Op::Store(SPILLS) => (Some(slot), data),
        _ => (None, None),
    };
    let moved: SmallVec<[Value; 4]> = from.into_iter().flat_map(|from| held.values_in(from)).collect();
    let lost = inst.writes().fold(listing.clobbered_by(inst) | listing.processor.scratch, |set, reg| set | reg);
    // A store of a pair takes two slots.
    let second_slot = inst.operands.get(1).map_or(0, |operand| listing.width_of(operand.reg).into());
    held.remove(|cell, _| match cell {
        Cell::Spill(offset) if inst.op == Op::Store(SPILLS) => {
            (0..=second_slot).contains(&(i64::from(offset) - inst.immediate))
        }
        _ => cell.is_among(lost),
    });
    if let Some(to) = to {
        moved.into_iter().for_each(|value| held.add(to, value));
    }
}

impl<'a> Follower<'a> {
    /// A value's definition dominates its sightings, so none from an earlier round of a loop survives a merge.
    pub fn new(tracer: Tracer<'a>, lists: Lists, listing: &'a Listing, frame: &'a Frame, facts: &'a Facts) -> Self {
        let mut parameters: Vec<_> = listing.parameters.iter().map(|&(value, spot)| (cell_at(spot), value)).collect();
        parameters.sort_unstable();
        parameters.dedup();
        let mut ranks: SecondaryMap<BlockId, usize> = SecondaryMap::new();
        listing.order.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
        let step = |held: &mut Held, inst: &Inst| {
            sight(held, inst);
            run(held, listing, inst);
        };
        let starts = solve(listing, parameters, |block| ranks[block], step);
        Follower { tracer, lists, listing, frame, facts, starts, held: Held::default() }
    }

    pub fn begin(&mut self, out: &mut Fragment) {
        self.tracer.begin(out.here().into());
        self.enter(self.listing.order[0], out);
    }

    pub fn enter(&mut self, block: BlockId, out: &mut Fragment) {
        self.held.replace(self.starts[block].as_deref().unwrap_or_default());
        self.tracer.set_frame(true);
        let state = self.listing.blocks[block].insts.iter().find_map(|inst| self.state_of(inst));
        self.tracer.enter(state.unwrap_or_default());
        self.commit(|| out.here().into());
    }

    fn state_of(&self, inst: &Inst) -> Option<State> {
        if inst.is_shared {
            return Some(State::default());
        }
        let origin = inst.origin.filter(|&origin| self.facts.insts[origin].position.is_known())?;
        Some(self.facts.bindings.as_ref()?.state(origin.as_u32()))
    }

    pub fn before(&mut self, inst: &Inst, out: &mut Fragment) {
        sight(&mut self.held, inst);
        if let Some(state) = self.state_of(inst) {
            self.tracer.enter(state);
        }
        self.commit(|| out.here().into());
        // An epilogue restores registers, and frees the slots.
        if matches!(inst.op, Op::Return | Op::TailCall(_)) && self.frame.size() > 0 {
            let untouched = RegSet::ALL - self.listing.processor.preserved;
            self.held.remove(|cell, _| !cell.is_among(untouched));
            self.tracer.set_frame(inst.op == Op::Return);
            self.commit(|| Expr::from(out.here()).plus(1));
        }
    }

    pub fn after(&mut self, inst: &Inst, out: &mut Fragment) {
        run(&mut self.held, self.listing, inst);
        let (Op::Call(callee) | Op::TailCall(callee)) = inst.op else { return };
        let (end, is_tail) = (Expr::from(out.here()), inst.ends_block());
        if is_tail {
            self.held.replace(&[]);
        }
        // A debugger looks at a caller's last byte.
        self.commit(|| end.plus(-1));
        self.tracer.add_call(end, inst.origin.filter(|_| !inst.is_shared), callee, is_tail);
    }

    pub fn end(&mut self, out: &mut Fragment) {
        self.tracer.end(out.here().into());
    }

    pub fn finish(self, out: &mut Fragment) -> Traced {
        self.tracer.finish(self.lists, out)
    }

    fn commit(&mut self, address: impl FnMut() -> Expr) {
        while let Some((value, cell)) = self.held.next_move(self.listing.clobbered_by_calls()) {
            self.tracer.set_place(value, cell.and_then(|cell| self.place(cell)));
        }
        self.tracer.commit(address);
    }

    fn place(&self, cell: Cell) -> Option<Place> {
        match cell {
            Cell::Register(index) => {
                let reg = Reg::from_index(index.into());
                let number = self.listing.processor.dwarf_number(reg);
                Some(if reg.is_float() { Place::Vector(number) } else { Place::Register(number) })
            }
            Cell::Spill(offset) => {
                let (register, offset) = self.frame.describe(Area::Spills, offset.into())?;
                Some(Place::Memory { register, offset })
            }
            _ => None,
        }
    }
}
