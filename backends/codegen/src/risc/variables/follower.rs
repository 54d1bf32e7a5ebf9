//! Follows the sighted values through the final code, and tells the tracer where they are.

use crate::flow::BlockId;
use crate::risc::frame::Frame;
use crate::risc::inst::{Area, Base, Inst, Op, Spot};
use crate::risc::listing::Listing;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::Value;
use gantry_dwarf::locations::{Lists, Place, Traced, Tracer};
use gantry_ir::bindings::State;
use gantry_ir::facts::Facts;
use gantry_machine::{Expr, Fragment};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

/// Each spot and a value that it holds.
type Held = BTreeSet<(Spot, Value)>;

pub struct Follower<'a> {
    tracer: Tracer<'a>,
    lists: Lists,
    listing: &'a Listing,
    frame: &'a Frame,
    facts: &'a Facts,
    entering: SecondaryMap<BlockId, Option<Held>>,
    held: Held,
    /// What the tracer has been told.
    told: BTreeMap<Value, Spot>,
}

fn values_in(held: &Held, spot: Spot) -> Vec<Value> {
    held.range((spot, Value::from_u32(0))..).take_while(|it| it.0 == spot).map(|it| it.1).collect()
}

fn sight(held: &mut Held, inst: &Inst) {
    held.extend(inst.sightings.iter().map(|&(value, spot)| (spot, value)));
}

fn run(held: &mut Held, listing: &Listing, inst: &Inst) {
    const SPILLS: Base = Base::Frame(Area::Spills);
    let data = inst.operands.first().map(|operand| Spot::Register(operand.reg));
    let (to, from) = match inst.op {
        Op::Copy => (data, Some(Spot::Register(inst.last()))),
        Op::Load(SPILLS) => (data, Some(Spot::Spill(inst.immediate))),
        Op::Store(SPILLS) => (Some(Spot::Spill(inst.immediate)), data),
        _ => (None, None),
    };
    let moved = from.map(|from| values_in(held, from)).unwrap_or_default();
    let lost = inst.writes().fold(listing.clobbered_by(inst) | listing.processor.scratch, |set, reg| set | reg);
    held.retain(|&(spot, _)| match spot {
        Spot::Register(reg) => !lost.contains(reg),
        // A store of a pair takes two slots.
        Spot::Spill(offset) if inst.op == Op::Store(SPILLS) => {
            let size = if listing.needs.has_wide_floats { 16 } else { 8 };
            offset != inst.immediate && !(inst.operands.len() > 1 && (0..=size).contains(&(offset - inst.immediate)))
        }
        Spot::Spill(_) => true,
    });
    held.extend(to.into_iter().flat_map(|to| moved.iter().map(move |&value| (to, value))));
}

impl<'a> Follower<'a> {
    /// A value's definition dominates its sightings, so none from an earlier round of a loop survives a merge.
    pub fn new(tracer: Tracer<'a>, lists: Lists, listing: &'a Listing, frame: &'a Frame, facts: &'a Facts) -> Self {
        let mut entering: SecondaryMap<BlockId, Option<Held>> = SecondaryMap::new();
        entering[listing.order[0]] = Some(listing.parameters.iter().map(|&(value, spot)| (spot, value)).collect());
        let mut pending = BTreeSet::from([listing.order[0]]);
        while let Some(block) = pending.pop_first() {
            let mut held = entering[block].clone().unwrap_or_default();
            for inst in &listing.blocks[block].insts {
                sight(&mut held, inst);
                run(&mut held, listing, inst);
            }
            for &successor in &listing.blocks[block].successors {
                let common = entering[successor].as_ref().map_or_else(|| held.clone(), |known| known & &held);
                if entering[successor].as_ref().is_none_or(|known| known.len() != common.len()) {
                    entering[successor] = Some(common);
                    pending.insert(successor);
                }
            }
        }
        Follower { tracer, lists, listing, frame, facts, entering, held: Held::new(), told: BTreeMap::new() }
    }

    pub fn begin(&mut self, out: &mut Fragment) {
        self.tracer.begin(out.here().into());
        self.enter(self.listing.order[0], out);
    }

    pub fn enter(&mut self, block: BlockId, out: &mut Fragment) {
        self.held = self.entering[block].clone().unwrap_or_default();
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
            let preserved = self.listing.processor.preserved;
            self.held.retain(|(spot, _)| matches!(*spot, Spot::Register(reg) if !preserved.contains(reg)));
            self.tracer.set_frame(inst.op == Op::Return);
            self.commit(|| Expr::from(out.here()).plus(1));
        }
    }

    pub fn after(&mut self, inst: &Inst, out: &mut Fragment) {
        run(&mut self.held, self.listing, inst);
        let (Op::Call(callee) | Op::TailCall(callee)) = inst.op else { return };
        let (end, is_tail) = (Expr::from(out.here()), inst.ends_block());
        if is_tail {
            self.held.clear();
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

    /// A value stays where it was told to be for as long as it can.
    fn commit(&mut self, address: impl FnMut() -> Expr) {
        for (value, _) in self.told.extract_if(.., |&value, spot| !self.held.contains(&(*spot, value))) {
            self.tracer.set_place(value, None);
        }
        for &(spot, value) in self.held.iter().rev() {
            if let Entry::Vacant(entry) = self.told.entry(value) {
                entry.insert(spot);
                self.tracer.set_place(value, self.place(spot));
            }
        }
        self.tracer.commit(address);
    }

    fn place(&self, spot: Spot) -> Option<Place> {
        Some(match spot {
            Spot::Register(reg) if reg.is_float() => Place::Vector(self.listing.processor.dwarf_number(reg)),
            Spot::Register(reg) => Place::Register(self.listing.processor.dwarf_number(reg)),
            Spot::Spill(offset) => {
                let (register, offset) = self.frame.describe(Area::Spills, offset)?;
                Place::Memory { register, offset }
            }
        })
    }
}
