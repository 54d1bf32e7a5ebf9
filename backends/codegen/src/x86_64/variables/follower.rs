//! Walks beside the emitter, and tells the tracer what changes at each instruction.

use super::merges::Merges;
use super::{Search, effects, number};
use crate::listing::held::{Cell, Held, Starts};
use crate::x86_64::frame::Frame;
use crate::x86_64::inst::{Address, Area, Inst, Op, Place as Memory, Special};
use crate::x86_64::listing::{BlockId, Listing};
use crate::x86_64::registers::{Class, RSP, Reg, RegSet};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{self, StackSlot};
use gantry_dwarf::Location;
use gantry_dwarf::locations::{Lists, Place, Traced, Tracer};
use gantry_ir::SymbolId;
use gantry_ir::bindings::State;
use gantry_ir::facts::Facts;
use gantry_machine::{Expr, Fragment, Object};

const RETURN_ADDRESS_SIZE: i32 = 8;

pub struct Follower<'a> {
    search: &'a Search,
    listing: &'a Listing,
    frame: &'a Frame,
    facts: &'a Facts,
    lists: Lists,
    tracer: Tracer<'a>,
    starts: Starts,
    /// How many edges lead to each block, and where one of them is from.
    entries: SecondaryMap<BlockId, (u32, Option<BlockId>)>,
    merges: Merges,
    held: Held,
    is_framed: bool,
    /// Whether the last instruction stands for several.
    is_shared: bool,
}

impl<'a> Follower<'a> {
    pub fn new(
        search: &'a mut Search,
        (listing, frame, facts): (&'a Listing, &'a Frame, &'a Facts),
        slots: &[(StackSlot, Location, u32)],
        lists: Lists,
    ) -> Option<Follower<'a>> {
        search.sightings.follow_renaming(listing);
        let mut entries = SecondaryMap::<BlockId, (u32, _)>::with_capacity(listing.blocks.len());
        for &block in &listing.order {
            listing.successors(block).iter().for_each(|&next| entries[next] = (entries[next].0 + 1, Some(block)));
        }
        let mut tracer = Tracer::new(&search.plan, facts, slots, lists.version)?;
        if listing.insts().any(|inst| inst.is(Special::TailCall)) {
            tracer.trace_all_slots(slots);
        }
        Some(Follower {
            entries,
            tracer,
            starts: effects::solve(listing, search),
            merges: Merges::find(listing, &search.sightings),
            search,
            listing,
            frame,
            facts,
            lists,
            held: Held::default(),
            is_framed: false,
            is_shared: false,
        })
    }

    /// Starts the function, before any prologue, or the part of it that has this first block.
    pub fn begin(&mut self, first: Option<BlockId>, out: &mut Fragment) {
        let start = Expr::from(out.here());
        self.tracer.begin(start);
        self.enter(first.unwrap_or(self.listing.entry()));
        self.update(false);
        self.tracer.commit(|| start);
    }

    pub fn end(&mut self, out: &mut Fragment) {
        self.tracer.end(out.here().into());
    }

    pub fn enter(&mut self, id: BlockId) {
        let block = &self.listing.blocks[id];
        self.held.replace(self.starts[id].as_deref().unwrap_or_default());
        self.is_shared = block.insts.first().is_some_and(|inst| self.stands_for_several(inst));
        // The allocator's own moves have no origin. A block of nothing else is still at the branch that leads to it.
        let mut origins = block.insts.iter().map(|inst| inst.origin).chain([block.origin]);
        let own = origins.find_map(|origin| self.state_of(origin.expand()));
        let state = own.or_else(|| self.state_at_branch_to(id));
        self.tracer.enter(state.filter(|_| !self.is_shared).unwrap_or_default());
    }

    fn state_at_branch_to(&self, block: BlockId) -> Option<State> {
        let (1, Some(from)) = self.entries[block] else { return None };
        let from = &self.listing.blocks[from];
        let is_shared = from.insts.last().is_some_and(|inst| self.stands_for_several(inst));
        self.state_of(from.origin.expand()).filter(|_| !is_shared)
    }

    pub fn before(&mut self, inst: &Inst, is_framed: bool, out: &mut Fragment) {
        self.is_shared = self.stands_for_several(inst);
        effects::approach(&mut self.held, inst, self.search);
        self.step(inst.origin.expand(), is_framed, out);
        // The first instruction of an epilogue may already restore a register, and a prologue moves the stack pointer.
        if let Op::Special(special @ (Special::Return | Special::TailCall | Special::Prologue), _) = inst.op {
            let restores = special != Special::Prologue && is_framed;
            let kept = RegSet::clobbered_by(self.listing.needs.convention);
            let held = self.held.pairs.clone();
            self.held.remove(|cell, _| match cell {
                Cell::Register(_) => restores && !cell.is_among(kept),
                _ => restores || special == Special::Prologue,
            });
            self.update(is_framed);
            self.tracer.set_frame(special != Special::TailCall);
            self.tracer.commit(|| Expr::from(out.here()).plus(1));
            self.tracer.set_frame(true);
            self.held.replace(&held);
        }
    }

    pub fn after(&mut self, inst: &Inst, out: &mut Fragment) {
        effects::execute(&mut self.held, inst, self.search);
        let is_tail = inst.is(Special::TailCall);
        if !is_tail && !inst.is(Special::Call) {
            return;
        }
        let return_address = Expr::from(out.here());
        if !is_tail {
            // A debugger looks up a caller's variables within its call, and must not find those that the callee overwrites.
            self.update(self.is_framed);
            self.tracer.commit(|| return_address.plus(-1));
        }
        let callee = match inst.address.place {
            Memory::Symbol(symbol, _) if inst.operands[0].reg().is_none() => Some(SymbolId::from_u32(symbol.as_u32())),
            _ => None,
        };
        let origin = inst.origin.expand().filter(|_| !self.is_shared);
        self.tracer.add_call(return_address, origin, callee, is_tail);
    }

    /// Before an instruction, or the jumps that end a block.
    pub fn step(&mut self, origin: Option<ir::Inst>, is_framed: bool, out: &mut Fragment) {
        let state = if self.is_shared { Some(State::default()) } else { self.state_of(origin) };
        state.into_iter().for_each(|state| self.tracer.enter(state));
        self.update(is_framed);
        self.tracer.commit(|| out.here().into());
    }

    /// `object` is given if the code is final: no assembler will lay it out again, and no inline assembly will join it.
    pub fn finish(self, out: &mut Fragment, object: Option<&Object>) -> Traced {
        let offsets = object.and_then(|object| out.measure(object).ok()).unwrap_or_default();
        self.tracer.finish_measured(self.lists, &offsets, out)
    }

    fn stands_for_several(&self, inst: &Inst) -> bool {
        inst.tag.expand().map_or(self.is_shared, |tag| self.merges.is_shared(tag, &self.search.sightings))
    }

    /// `None` for code that has no position, and so goes on with the line before it.
    fn state_of(&self, origin: Option<ir::Inst>) -> Option<State> {
        let origin = origin.filter(|&origin| self.facts.insts[origin].position.is_known())?;
        Some(self.facts.bindings.as_ref()?.state(origin.as_u32()))
    }

    /// Tells the tracer of the values that have moved.
    fn update(&mut self, is_framed: bool) {
        if std::mem::replace(&mut self.is_framed, is_framed) != is_framed {
            self.held.moved.extend(self.held.pairs.iter().map(|&(_, value)| value));
        }
        let clobbered = RegSet::clobbered_by(self.listing.needs.convention);
        while let Some((value, cell)) = self.held.next_move(clobbered) {
            self.tracer.set_place(value, cell.and_then(|cell| self.place(cell)));
        }
    }

    fn place(&self, cell: Cell) -> Option<Place> {
        let resolve = |area, offset| {
            let address = match area {
                _ if self.is_framed => self.frame.resolve(Address::frame(area, offset)),
                Area::Incoming => Address::based(RSP, RETURN_ADDRESS_SIZE + offset),
                _ => return None,
            };
            Some((number(address.base?)?, address.offset))
        };
        let memory = |(register, offset)| Place::Memory { register, offset };
        match cell {
            Cell::Register(index) => {
                let reg = Reg::real(index.into());
                number(reg).map(if reg.class == Class::General { Place::Register } else { Place::Vector })
            }
            Cell::Spill(offset) => resolve(Area::Spills, offset).map(memory),
            Cell::Argument(offset) => resolve(Area::Incoming, offset).map(memory),
            Cell::ArgumentAddress(offset) => {
                resolve(Area::Incoming, offset).map(|(register, offset)| Place::Address { register, offset })
            }
            Cell::Nowhere => None,
        }
    }
}
